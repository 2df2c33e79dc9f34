"""Pigment maps beside their peers. Name parts to run only those; the networks take most of an hour."""

import importlib
import sys
import time
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import rasterio
import torch
from bench import DATA, WORK, YARDSTICK, heading, ours, row, run_chosen, score, spectral_scene, timed
from danqing.algorithms.networks.base import windows
from danqing.algorithms.networks.model import NETWORKS, NetworkClassifier

OUT = WORK / "pigments.tif"


def command(method: str, cube: Path, samples: Path, **options: object) -> tuple[object, ...]:
    """One of our methods, or `Script, x` for the yardstick's."""
    if method.startswith("Script"):
        return sys.executable, YARDSTICK / "spectral_peers.py", method.split()[1], cube, samples, OUT
    tool, options = (
        (f"classify_{method}", options)
        if method in ("ssjf", "attention_vit")
        else ("classify_pigments", {"method": method, **options})
    )
    return ours(tool, input=cube, samples=samples, output=OUT, **options)


def murals() -> None:
    """Percent right, and in brackets the percent of the unsampled pigment that is unknown."""
    scenes = [spectral_scene("mural", seed) for seed in (1, 11)] + [spectral_scene("mural", 13, bands=186)]
    heading("Mural", "Seed 1", "Seed 11", "Seed 13, 186 bands", "Seconds, seed 1", "Seconds, 186 bands")
    for method in ("auto", "ssjf", "attention_vit", "Script, svm", "Script, sam"):
        figures, seconds = [], []
        for folder in scenes:
            seconds.append(timed(*command(method, folder / "cube.tif", folder / "samples.gpkg"))[0])
            unknown = (score.band(OUT) == 254)[score.band(folder / "truth.tif") == 15].mean()
            figures.append(f"{score.accuracy(OUT, folder / 'truth.tif'):.2f} ({100 * unknown:.0f})")
        row([method, *figures, f"{seconds[0]:.1f}", f"{seconds[-1]:.1f}"])


def matching() -> None:
    """Percent of pixels that get their pigment's own number, in the Kremer library; and of the small disc."""
    numbers = importlib.import_module("spectral_scenes").PIGMENTS.values()
    scenes = [spectral_scene("mural", seed) for seed in (1, 11)] + [spectral_scene("mural", 13, bands=186)]
    library = DATA / "pigment_library" / "__speclib_averages.hdr"
    heading("Match a library", "Seed 1", "Seed 11", "Seed 13, 186 bands")
    for measure in ("auto", "sam"):
        figures = []
        for folder in scenes:
            results = danqing.match_library(input=folder / "cube.tif", library=library, measure=measure, output=OUT)
            codes = {entry["name"].rpartition("(")[2][:-1]: entry["class"] for entry in results["classes"]}
            truth = score.band(folder / "truth.tif")
            right = score.band(OUT) == np.array([-1, *(codes.get(number, -1) for number in numbers)])[truth]
            figures.append(f"{100 * right[truth > 0].mean():.1f} ({100 * right[truth == 15].mean():.0f})")
        row([measure, *figures])


def _pines(methods: tuple[str, ...], seeds: tuple[int, ...]) -> None:
    heading("Indian Pines", *(f"Random tenth, seed {seed}" for seed in seeds), "Blocks")
    cases = [*((seed, "samples", "truth") for seed in seeds), (1, "blocks", "blocks_truth")]
    for method in methods:
        figures = []
        for seed, samples, truth in cases:
            folder = spectral_scene("pines", seed)
            timed(*command(method, folder / "cube.tif", folder / f"{samples}.gpkg"))
            figures.append(f"{score.accuracy(OUT, folder / f'{truth}.tif'):.2f}")
        row([method, *figures])


def pines() -> None:
    """The default and the best peer."""
    _pines(("auto", "Script, svm"), (1, 11, 12, 13))


def pines_networks() -> None:
    """With their default schedules."""
    _pines(("ssjf", "attention_vit", "ssrn", "hybridsn"), (1,))


def sharing() -> None:
    """Mapping 256 by 256 pixels of 16 bands on one core, against batches of 256 patches."""
    heading("Network", "Shared, seconds", "Patch by patch, seconds", "Ratio")
    bands = np.random.default_rng(0).random((16, 256, 256), np.float32)
    for name in ("ssjf", "attention_vit"):
        model = NetworkClassifier(NETWORKS[name](torch.eye(16), 14).eval(), np.eye(16), np.zeros(16))
        side, start = model.network.side, time.perf_counter()
        model.label(bands, np.ones(bands.shape[1:], bool))
        shared, padded = time.perf_counter() - start, np.pad(bands, [(0, 0), *[(side // 2, (side - 1) // 2)] * 2])
        for top in range(256):
            model.network.shares(windows(torch.from_numpy(padded[None, :, top : top + side]), side).numpy())
        looped = time.perf_counter() - start - shared
        row([name, f"{shared:.2f}", f"{looped:.2f}", f"{looped / shared:.1f}"])


def large_cubes() -> None:
    """A mural of 300 bands, and the same as 4 GB of ENVI BIL."""
    folder = spectral_scene("mural", 14, bands=300, width=1000, height=840)
    cube, samples = folder / "cube.tif", folder / "samples.gpkg"
    heading("300 bands", "Seconds", "GB")
    for name, run in (
        ("Script, sam", command("Script, sam", cube, samples)),
        ("sam, unknown=no", command("sam", cube, samples, unknown="no")),
        ("sam", command("sam", cube, samples)),
    ):
        row([f"1 GB: {name}", *np.round(timed(*run, repeats=3), 2)])
    with rasterio.open(cube) as source, (WORK / "large.raw").open("wb") as file:
        lines = source.read().transpose(1, 0, 2)
        for line in (*lines, *lines):
            np.tile(line, 2).tofile(file)
    (WORK / "large.hdr").write_text("ENVI\nsamples=2000\nlines=1680\nbands=300\ndata type=4\ninterleave=bil")
    spots = gpd.read_file(samples)
    spots.set_geometry(spots.translate(-573200, -2781900).scale(1000, 1000, origin=(0, 0))).to_file(WORK / "large.gpkg")
    for method in ("sam", "auto"):
        row([f"4 GB: {method}", *np.round(timed(*command(method, WORK / "large.raw", WORK / "large.gpkg")), 2)])
    (WORK / "large.raw").unlink()


if __name__ == "__main__":
    run_chosen(murals, matching, pines, sharing, large_cubes, pines_networks)
