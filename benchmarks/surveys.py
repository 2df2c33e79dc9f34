"""Whole façades and whole surveys beside Orfeo ToolBox. Needs what beams.py does. Name parts to run only those."""

import os
import shutil
from pathlib import Path

import pyogrio
import rasterio
from beams import OUT, commands, quality
from bench import DANQING, WORK, heading, ours, row, run_chosen, scene, timed


def mosaic(beam: Path) -> Path:
    """A VRT of a 96 MP beam, three by three and a half times."""
    with rasterio.open(beam / "ortho.tif") as source:
        (height, width), transform, crs = source.shape, source.transform, source.crs
    tiles = [(column * width, line * height) for line in range(4) for column in range(3)]
    bands = (
        f'<VRTRasterBand dataType="Byte" band="{band}"><ColorInterp>{colour}</ColorInterp>'
        + "".join(
            f"<SimpleSource><SourceFilename>{beam / 'ortho.tif'}</SourceFilename><SourceBand>{band}</SourceBand>"
            f'<SrcRect xOff="0" yOff="0" xSize="{width}" ySize="{height}"/>'
            f'<DstRect xOff="{x}" yOff="{y}" xSize="{width}" ySize="{height}"/></SimpleSource>'
            for x, y in tiles
        )
        + "</VRTRasterBand>"
        for band, colour in enumerate(("Red", "Green", "Blue"), 1)
    )
    place = f"<SRS>{crs}</SRS><GeoTransform>{', '.join(map(str, transform.to_gdal()))}</GeoTransform>"
    size = f'rasterXSize="{3 * width}" rasterYSize="{7 * height // 2}"'
    (path := WORK / "mosaic.vrt").write_text(f"<VRTDataset {size}>{place}{''.join(bands)}</VRTDataset>")
    return path


def facades() -> None:
    """From the file to raster and polygons."""
    beam = scene(31, 12000, 8000)
    heading("Façade", "Seconds", "GB", "Accuracy (polygons)")
    auto, orfeo = commands(beam)["`auto`"], commands(beam)["Orfeo SVM"]
    core = ("taskset", "-c", min(os.sched_getaffinity(0)))
    for name, command in (
        ("96 MP, Orfeo SVM", orfeo),
        ("96 MP, `auto`", auto),
        ("96 MP, `auto` on one core", (*core, *auto, "--workers=1")),
    ):
        seconds, memory = timed(*command)
        row([name, f"{seconds:.1f}", f"{memory:.2f}", quality(beam)])
    seconds, memory = timed(*auto, f"--input={mosaic(beam)}")
    row(
        [
            "1,008 MP mosaic, `auto`",
            f"{seconds:.1f}",
            f"{memory:.2f}",
            f"({pyogrio.read_info(OUT / 'polygons.gpkg')['features']})",
        ]
    )


def photographs() -> None:
    """A hundred of 2 MP, to raster and polygons: ten beams, ten times each. Orfeo's script trains on each."""
    beams, folder = [scene(seed) for seed in range(40, 50)], WORK / "survey"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "in").mkdir(parents=True)
    for number in range(100):
        os.link(beams[number % 10] / "ortho.tif", folder / "in" / f"{number}.tif")
    command = (
        *ours("batch", input=folder / "in", output=folder / "out", samples=beams[0] / "samples.gpkg"),
        "--tool=segment_painting",
        "--polygons=yes",
    )
    heading("100 photographs", "Seconds", "Mean accuracy")
    seconds, right = timed(*command)[0], []
    for number, beam in enumerate(beams):
        shutil.copy(folder / "out" / f"{number}.tif", OUT / "classes.tif")
        right.append(float(quality(beam).split()[0]))
    row(["`batch`", f"{seconds:.0f}", f"{sum(right) / 10:.2f}"])
    row(["`batch` again, with nothing to do", f"{timed(*command)[0]:.1f}", ""])
    runs = [(timed(*commands(beam)["Orfeo SVM"])[0], float(quality(beam).split()[0])) for beam in beams]
    row(
        [
            "Orfeo SVM, ten times its time for the ten",
            f"{10 * sum(run[0] for run in runs):.0f}",
            f"{sum(run[1] for run in runs) / 10:.2f}",
        ]
    )


def start_up() -> None:
    """Of the command."""
    heading("Start-up", "Seconds")
    row(["`danqing --help`", f"{timed(*DANQING, '--help', repeats=5)[0]:.2f}"])


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    run_chosen(facades, photographs, start_up)
