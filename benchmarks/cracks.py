"""`map_cracks` on walls that people have labelled, on drawn cracks, and on large pictures. Needs GNU time.

The parts are plain, taught, one_sided, widths and large. The even-numbered pictures, counted from 0, were used in
choosing the constants. The odd ones were used only for the rule by which sound samples rule out a line.
"""

import importlib
import warnings
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import shapely
from bench import DATA, WORK, heading, ours, row, run_chosen, timed
from PIL import Image, ImageDraw
from scipy import ndimage

yardstick, real_photos = map(importlib.import_module, ("lines", "real_photos"))
PHOTO, SAMPLES, OUT = WORK / "cracks.tif", WORK / "crack-samples.gpkg", WORK / "cracks.gpkg"
warnings.filterwarnings("ignore", "'crs' was not provided")


def _clicks(true: np.ndarray) -> Path:
    """Fifteen on the cracks, and fifteen anywhere else."""
    rows, columns, classes = real_photos.clicks(true.astype("u1") + 1).T
    names = np.where(classes == 2, "crack", "sound")
    gpd.GeoDataFrame({"name": names}, geometry=gpd.points_from_xy(columns + 0.5, -rows - 0.5)).to_file(SAMPLES)
    return SAMPLES


def _mapped(rgb: np.ndarray, samples: Path | None = None) -> gpd.GeoDataFrame:
    Image.fromarray(rgb).save(PHOTO)
    danqing.map_cracks(input=PHOTO, samples=samples, output=OUT)
    return gpd.read_file(OUT)


def _score(name: str, with_clicks: bool) -> None:
    counts = []
    for rgb, true in yardstick.crack_pairs(DATA / "labelled" / name):
        found = _mapped(rgb, _clicks(true) if with_clicks else None)
        counts.append(yardstick.counts(yardstick.drawn(found.geometry, true.shape), true))
    heading("Set", "Pictures", "F1", "Precision", "Recall")
    for part, some in {"even": counts[::2], "odd": counts[1::2], "all": counts}.items():
        total = sum(some)
        row([name, part, yardstick.f1(total), *(f"{100 * share:.1f}" for share in total[::2] / total[1::2])])


def plain() -> None:
    """With no samples."""
    _score("cracks", with_clicks=False)
    _score("hairlines", with_clicks=False)


def taught() -> None:
    """With fifteen clicks a class."""
    _score("hairlines", with_clicks=True)


def one_sided() -> None:
    """Each wall beside itself, turned by a right angle, with the clicks on cracks all in the first half."""
    counts = []
    for rgb, true in list(yardstick.crack_pairs(DATA / "labelled/hairlines"))[::3]:
        samples = _clicks(true)
        rgb, true = (np.hstack([one, np.rot90(one)]) for one in (rgb, true))
        found = yardstick.drawn(_mapped(rgb, samples).geometry, true.shape)
        counts.append(yardstick.counts(found[:, len(true) :], true[:, len(true) :]))
    heading("F1 in the half without clicks", "Precision", "Recall")
    total = sum(counts)
    row([yardstick.f1(total), *(f"{100 * share:.1f}" for share in total[::2] / total[1::2])])


def _drawn(width: float, inside: float, blur: float) -> np.ndarray:
    """A crack on a ground of 190, drawn eight times too large and reduced."""
    rng = np.random.default_rng(int(10 * width))
    turns = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.35, 20)
    xy = np.cumsum(12 * np.c_[np.cos(turns), np.sin(turns)], 0)
    outline = shapely.LineString(8 * (xy - xy.mean(0) + 150)).buffer(4 * width - 0.5).exterior
    cover = Image.new("F", (2400, 2400))
    ImageDraw.Draw(cover).polygon(list(outline.coords), 1)
    grey = ndimage.gaussian_filter(190 + (inside - 190) * np.asarray(cover.reduce(8)), blur)
    return (grey[..., None] + rng.normal(0, 4, (300, 300, 3))).clip(0, 255).astype("u1")


def widths() -> None:
    """The error of the mean width, in pixels."""
    drawn = 1, 1.5, 2, 3, 4, 5, 7, 10
    heading("Grey inside", "Blur", *map(str, drawn))
    for inside, blur in ((10, 0.7), (40, 0), (40, 0.7), (40, 1.0), (60, 0.7), (100, 0.7)):
        errors = [_mapped(_drawn(width, inside, blur))["width"].mean() - width for width in drawn]
        row([inside, blur, *("not found" if np.isnan(error) else f"{error:+.2f}" for error in errors)])


def large() -> None:
    """The whole command, on one of the walls mirrored to size."""
    rgb, true = next(yardstick.crack_pairs(DATA / "labelled/hairlines"))
    heading("MP", "Samples", "Seconds", "GB")
    for height, width, with_clicks in ((2000, 3000, False), (4000, 6000, False), (4000, 6000, True)):
        more = (0, height - len(rgb)), (0, width - rgb.shape[1])
        Image.fromarray(np.pad(rgb, (*more, (0, 0)), "symmetric")).save(PHOTO)
        samples = {"samples": _clicks(np.pad(true, more, "symmetric"))} if with_clicks else {}
        seconds, gigabytes = timed(*ours("map_cracks", input=PHOTO, output=OUT, **samples))
        row([height * width // 10**6, "yes" if samples else "no", f"{seconds:.1f}", f"{gigabytes:.2f}"])


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    run_chosen(plain, taught, one_sided, widths, large)
