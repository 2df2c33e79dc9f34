"""Accuracy and speed of `segment_painting` beside its peers. Needs Debian's otb-bin, gdal-bin, python3-gdal, time."""

import sys
from pathlib import Path

import pyogrio
from bench import DANQING, WORK, YARDSTICK, heading, row, scene, score, timed

OUT = WORK / "out"


def commands(beam: Path) -> dict[str, tuple[object, ...]]:
    """Each writes classes.tif and, but for LDA, polygons.gpkg."""
    files = {"input": beam / "ortho.tif", "output": OUT / "classes.tif", "polygons": OUT / "polygons.gpkg"}
    ours = (
        *DANQING,
        "segment-painting",
        *(f"--{name}={path}" for name, path in files.items()),
        f"--samples={beam / 'samples.gpkg'}",
    )
    return {
        "`auto`": ours,
        "`missa_svm`": (*ours, "--method=missa_svm"),
        "Stock script": (sys.executable, YARDSTICK / "beam_stock.py", beam, OUT),
        "Orfeo SVM": (YARDSTICK / "beam_otb.sh", beam, OUT),
        "Orfeo Bayes": (YARDSTICK / "beam_otb.sh", beam, OUT, "bayes"),
        "LDA": (
            sys.executable,
            YARDSTICK / "spectral_peers.py",
            "lda",
            files["input"],
            beam / "samples.gpkg",
            files["output"],
        ),
    }


def quality(beam: Path) -> str:
    """Percent of pixels right and, in brackets, the polygons, of the last command."""
    polygons = OUT / "polygons.gpkg"
    count = f" ({pyogrio.read_info(polygons)['features']})" if polygons.exists() else ""
    polygons.unlink(missing_ok=True)
    return f"{score.accuracy(OUT / 'classes.tif', beam / 'truth.tif'):.2f}{count}"


if __name__ == "__main__":
    heading("2 MP beam", "True polygons", *commands(WORK))
    for seed, palette in ((1, ""), (21, ""), (22, ""), (23, "faded"), (24, "vivid"), (25, "dark")):
        beam = scene(seed, palette=palette)
        cells = [timed(*command) and quality(beam) for command in commands(beam).values()]
        true = len(pyogrio.read_dataframe(beam / "truth.gpkg").dissolve("class").explode())
        row([f"Seed {seed} {palette}".strip(), true, *cells])
    heading("24 MP beam", "Seconds", "GB", "Accuracy (polygons)")
    beam = scene(2, 6000, 4000)
    for name, command in commands(beam).items():
        seconds, memory = timed(*command, repeats=3 if name in ("`auto`", "Orfeo SVM") else 1)
        row([name, f"{seconds:.1f}", f"{memory:.2f}", quality(beam)])
