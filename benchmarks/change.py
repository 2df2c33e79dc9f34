"""Map change on second dates that are made from real photographs, and on a pair of 24 megapixels.

python benchmarks/change.py TWO_DATES_PY PHOTO... [--seed N] [--peer] [--megapixels 6 24]

TWO_DATES_PY is the yardstick's script, which makes the scenes. Its `--peer` needs opencv-python-headless.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import danqing
import numpy as np
import rasterio
from danqing.algorithms.kernel import Array
from danqing.algorithms.registration.deformation import Deformation, deformed, middles
from danqing.processing.framework.options import LightOptions
from danqing.processing.framework.workspace import Workspace
from danqing.processing.images.colours import as_colours
from danqing.processing.images.opening import open_source
from danqing.processing.imaging.two_dates import TwoDates
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import transform


def changed_in(folder: Path) -> tuple[Array, dict[str, Any]]:
    results = danqing.map_change(input=folder / "after.jpg", reference=folder / "before.png", output=folder / "c.tif")
    with rasterio.open(folder / "c.tif") as source:
        return source.read(1) == 1, results


def alignment_errors(folder: Path, true_places: Array, seen: Array) -> Array:
    """In pixels: each is taken to the later picture as was found, and back as the scene was made."""
    workspace, light = Workspace(), LightOptions(illuminant="d65", observer="2")
    with workspace.stack:
        dates = TwoDates(
            *(as_colours(open_source(str(folder / n), workspace), light) for n in ("before.png", "after.jpg"))
        )
        places = dates.placement(True).deformation.places(middles(0, seen.shape[1]), middles(0, seen.shape[0]))
        workspace.stop()
    back = [ndimage.map_coordinates(part, places[::-1] - 0.5, order=1) for part in true_places]
    return np.hypot(*(back - np.indices(seen.shape)))[seen]


def score(yardstick: dict[str, Any], photo: Path, seed: int, with_peer: bool, folder: Path) -> dict[str, float]:
    with Image.open(photo) as image:
        small = image.convert("RGB")
    small.thumbnail((1000, 1000))
    small.save(folder / "photo.png")
    with mock.patch.object(transform, "warp", wraps=transform.warp) as warp:
        yardstick["scene"](folder / "photo.png", folder, seed)
    truth = np.array(Image.open(folder / "truth.png"))
    changed, results = changed_in(folder)
    errors = alignment_errors(folder, warp.call_args_list[0].args[1][:2, ..., 0], truth > 0)
    row = {
        "IoU": yardstick["overlap"](changed, truth),
        "area, % of true": 100 * (changed & (truth > 0)).sum() / (truth == 2).sum(),
        "mean px": errors.mean(),
        "95% px": np.quantile(errors, 0.95),
        "least ΔE": results["least_difference"] or np.nan,
        "peer": yardstick["peer"](folder) if with_peer else np.nan,
    }
    with mock.patch.object(np, "hypot", return_value=np.inf):  # No pixel is then near a loss.
        yardstick["scene"](folder / "photo.png", folder, seed)
    return row | {"no loss, %": 100 * changed_in(folder)[1]["changed_share"]}


def large_pair(photos: list[Path], megapixels: float, folder: Path) -> None:
    """Pieces of the photographs, each turned its own way, from two places and with 200 new losses."""
    rng = np.random.default_rng(0)
    height = round(1000 * (megapixels / 1.5) ** 0.5)
    wall = Image.new("RGB", (height * 3 // 2, height))
    images = [Image.open(photo).convert("RGB") for photo in photos]
    for y, x in np.ndindex(height // 400 + 1, wall.width // 400 + 1):
        piece = images[rng.integers(len(images))].rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC)
        left, top = (size // 2 - 200 + int(rng.integers(-30, 30)) for size in piece.size)
        wall.paste(piece.crop((left, top, left + 400, top + 400)), (400 * x, 400 * y))
    wall.save(folder / "before.jpg", quality=95)
    pen = ImageDraw.Draw(wall)
    for x, y, radius in rng.uniform((0.1, 0.1, 4), (0.9, 0.9, 40), (200, 3)):
        pen.circle((x * wall.width, y * height), radius, (150, 130, 105))
    relief = 25 * ndimage.gaussian_filter(rng.normal(size=(2, height // 50, wall.width // 50)), (0, 4, 4))
    view = Deformation(np.array([[1.02, 0.03, -90], [-0.02, 0.99, 60], [3e-6, -2e-6, 1]]), relief.astype("f4"), 50.0)
    values = np.moveaxis(np.array(wall), -1, 0)
    later = deformed(values, np.ones(values.shape[1:], bool), view, values.shape[1:])[0]
    later *= np.float32([0.95, 0.9, 0.8])[:, None, None] * np.linspace(0.8, 1.05, wall.width, dtype="f4")
    Image.fromarray(np.moveaxis(later.clip(0, 255).astype("u1"), 0, -1)).save(folder / "after.jpg", quality=90)


def timed(folder: Path) -> str:
    """The whole command, with polygons and a report."""
    given = {
        "input": "after.jpg",
        "reference": "before.jpg",
        "output": "c.tif",
        "polygons": "c.gpkg",
        "report": "c.html",
    }
    # A child's peak from getrusage would include this process's.
    script = (
        f"import danqing; results = danqing.map_change(**{json.dumps(given)});"
        "print(results['polygon_count'], 'polygons;', [row for row in open('/proc/self/status') if 'VmHWM' in row][0])"
    )
    start, before = time.perf_counter(), sum(os.times()[2:4])
    said = subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True, text=True).stdout
    return (
        f"{time.perf_counter() - start:.1f} s, {sum(os.times()[2:4]) - before:.1f} s of CPU, {' '.join(said.split())}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick")
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=11, help="Of the first photograph. Each has the next.")
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--megapixels", type=float, nargs="*", default=[6, 24])
    given = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    yardstick, rows = runpy.run_path(given.yardstick), []
    with tempfile.TemporaryDirectory() as name:
        for seed, photo in enumerate(given.photos, given.seed):
            rows.append(score(yardstick, photo, seed, given.peer, Path(name)))
            print(photo.stem, *(f"{key} {value:.3g};" for key, value in rows[-1].items()), flush=True)
        print("Mean", *(f"{key} {np.mean([row[key] for row in rows]):.3g};" for key in rows[0]))
        for megapixels in given.megapixels:
            large_pair(given.photos, megapixels, Path(name))
            print(f"{megapixels:g} MP:", timed(Path(name)), flush=True)


if __name__ == "__main__":
    main()
