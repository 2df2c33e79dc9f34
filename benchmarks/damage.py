"""The area of paint loss that `map_damage` finds, on demo beams and on the flakes of the yardstick's walls."""

import inspect

import danqing
import geopandas as gpd
import numpy as np
from bench import WORK, heading, row, run_chosen, score
from danqing.algorithms.demo_beam import PAINTS, draw_beam
from PIL import Image

lines, real_photos = __import__("lines"), __import__("real_photos")
LOSS = list(PAINTS).index("paint loss")


def _found(rgb: np.ndarray, lost: np.ndarray, points: np.ndarray, names: np.ndarray) -> str:
    """The error of the area in percent, and in brackets the IoU."""
    Image.fromarray(rgb).save(WORK / "photo.png")
    samples = gpd.GeoDataFrame({"name": names}, geometry=gpd.points_from_xy(points[:, 1] + 0.5, -points[:, 0] - 0.5))
    results = danqing.map_damage(input=WORK / "photo.png", samples=samples, output=WORK / "damage.tif")
    found = score.band(WORK / "damage.tif") == results["classes"][1]["class"]
    return f"{100 * (found.sum() / lost.sum() - 1):+.1f} ({100 * (found & lost).sum() / (found | lost).sum():.0f})"


def _with_few(rgb: np.ndarray, lost: np.ndarray, count: int = 15) -> str:
    points = real_photos.clicks(lost + 1, count)
    return _found(rgb, lost, points, np.where(points[:, 2] == 2, "paint loss", "sound"))


def beams() -> None:
    """On seeds that no tuning saw."""
    heading("Demo beam", "15 clicks on each paint, by its name", "The same, as one class", "15 on all sound paint")
    for seed in (31, 32, 33, 34):
        beam = draw_beam(2000, 400, seed=seed)
        rgb, lost, points = beam.rgb.transpose(1, 2, 0), beam.truth == LOSS, np.c_[beam.clicks()]
        names = np.array(list(PAINTS))[points[:, 2]]
        as_one = np.where(points[:, 2] == LOSS, names, "sound")
        row([seed, _found(rgb, lost, points, names), _found(rgb, lost, points, as_one), _with_few(rgb, lost)])


def walls() -> None:
    """On seeds that no tuning saw."""
    exec(inspect.getsource(lines.scene) + "    return flakes\n", vars(lines))  # The yardstick keeps them to itself.
    heading("Wall", "15 clicks a class", "60 clicks a class")
    for seed in (31, 32, 33, 34):
        flakes = lines.scene(WORK / "wall", seed, 800, 600)
        rgb = np.array(Image.open(WORK / "wall" / "photo.png"))
        row([seed, _with_few(rgb, flakes), _with_few(rgb, flakes, 60)])


if __name__ == "__main__":
    run_chosen(beams, walls)
