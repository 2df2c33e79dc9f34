"""`trace_lines` on the yardstick's worn walls, beside Sato's filter and thinning. Needs GNU time.

The parts are accuracy, speed and large. Seeds 1 to 8 were used in choosing the constants, and these were not.
"""

import importlib
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import rasterio
import shapely
from bench import DATA, WORK, heading, ours, row, run_chosen, timed
from PIL import Image
from skimage import color, filters, morphology

yardstick = importlib.import_module("lines")
SEEDS = range(101, 111)
OUT = WORK / "lines.gpkg"
warnings.filterwarnings("ignore", "'crs' was not provided")


def wall(seed: int) -> Path:
    """The folder of a scene."""
    folder = WORK / f"lines-{seed}"
    if not (folder / "truth.gpkg").exists():
        yardstick.scene(folder, seed)
    return folder


def _width_errors(found: gpd.GeoDataFrame, truth: gpd.GeoDataFrame) -> np.ndarray:
    """Each stroke's, as a share of the width of the true line that it runs along."""
    seen = found[~found["inferred"]]
    points = shapely.line_interpolate_point(seen.geometry.to_numpy()[:, None], np.linspace(0, 1, 9), normalized=True)
    nearest = shapely.distance(points[..., None], truth.geometry.to_numpy()).mean(1).argmin(1)
    return np.abs(seen["width"].to_numpy() / truth["width"].to_numpy()[nearest] - 1)


def accuracy() -> None:
    """With the default settings."""
    heading("Seed", "F1", "Strokes", "Features", "True strokes", "Median error of width", "Widths within 25%")
    total = np.zeros(4)
    for seed in SEEDS:
        results = danqing.trace_lines(input=wall(seed) / "photo.png", output=OUT)
        found, truth = gpd.read_file(OUT), gpd.read_file(wall(seed) / "truth.gpkg")
        counts = yardstick.counts(*(yardstick.drawn(layer.geometry, (900, 1200)) for layer in (found, truth)))
        errors, total = _width_errors(found, truth), total + counts
        widths = f"{np.median(errors):.0%}", f"{np.mean(errors <= 0.25):.0%}"
        row([seed, yardstick.f1(counts), results["line_count"], len(found), len(truth), *widths])
    row(["All", yardstick.f1(total), *[""] * 5])


def _peer(photo: Path) -> None:
    """One run, with the setting that is best on these scenes. It makes no strokes and writes nothing."""
    ridge = filters.sato(np.log(color.rgb2gray(np.array(Image.open(photo))) + 0.1), (1, 2))
    high = np.quantile(ridge, 0.99)
    morphology.skeletonize(filters.apply_hysteresis_threshold(ridge, 0.75 * high, high))


def _seconds(job: Callable[[Path], object], photo: Path, repeats: int) -> list[str]:
    """The least wall time and processor time."""
    times = []
    for _ in range(repeats):
        photo.touch()  # Or the process would keep its strokes from the last run.
        start = np.array([time.perf_counter(), time.process_time()])
        job(photo)
        times.append((time.perf_counter(), time.process_time()) - start)
    return [f"{seconds:.2f}" for seconds in np.min(times, 0)]


def mirrored(photo: Path, width: int, height: int) -> Path:
    """A tiled GeoTIFF of that size, with pixels of a millimetre."""
    path = WORK / f"lines-{photo.stem}-{width}x{height}.tif"
    if not path.exists():
        rgb = np.array(Image.open(photo))
        large = np.pad(rgb, ((0, height - rgb.shape[0]), (0, width - rgb.shape[1]), (0, 0)), "symmetric")
        place = rasterio.Affine(0.001, 0, 0, 0, -0.001, 0)
        with rasterio.open(path, "w", "GTiff", width, height, 3, "EPSG:4543", place, "uint8", tiled=True) as target:
            target.write(large.transpose(2, 0, 1))
    return path


def speed() -> None:
    """From the file to the layer, in a process that has run once before."""
    heading("Picture", "Danqing, s", "Its processor time", "Peer, s", "Its processor time")
    photo, ceiling = wall(SEEDS[0]) / "photo.png", DATA / "photos/baohedian_ceiling1000.jpg"
    pictures = {"Wall, 1 MP": photo, "Wall, 6 MP": mirrored(photo, 3000, 2000)}
    for name, path in (pictures | {"Ceiling, 6 MP": mirrored(ceiling, 3000, 2000)}).items():
        own = _seconds(lambda path: danqing.trace_lines(input=path, output=OUT), path, 3)
        row([name, *own, *_seconds(_peer, path, 2)])


def large() -> None:
    """The whole command on 100 MP. Without breaks, strokes end at blocks' borders no more often than elsewhere."""
    photo = mirrored(wall(SEEDS[0]) / "photo.png", 10_000, 10_000)
    seconds, gigabytes = timed(*ours("trace_lines", input=photo, output=OUT))
    strokes = gpd.read_file(OUT).dissolve("stroke").line_merge()
    pixels = np.abs(shapely.get_coordinates(strokes.boundary)) * 1000
    near = (np.abs((pixels + 512) % 1024 - 512) < 52) & (pixels > 512)
    heading("Seconds", "GB", "Strokes", "Ends within 52 px of a border", "Share of the picture that is")
    row([f"{seconds:.0f}", f"{gigabytes:.2f}", len(strokes), f"{near.mean():.1%}", f"{9 * 104 / 10_000:.1%}"])


if __name__ == "__main__":
    run_chosen(accuracy, speed, large)
