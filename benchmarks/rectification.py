"""Errors of `rectify` on simulated cameras of 24 MP, between the control points.

Points are marked to 1 pixel and taped to 0.5 mm. The argument is the seed. Give `time` to time it on a photograph.
"""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from bench import ROOT, WORK, heading, ours, row, timed
from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.messages import UserError
from danqing.processing.rectification.fitting import fitted_transformation
from danqing.processing.rectification.options import ControlOptions
from danqing.processing.rectification.photograph import photograph_under
from PIL import Image

sys.path.append(str(ROOT / "tests"))
cameras = importlib.import_module("pinhole")
SIZE, TRIALS = (6000, 4000), 30
POINTS = WORK / "points.csv"


class Notes(list):
    """Stands in for the progress."""

    def note(self, text: str, **values: object) -> None:
        """Keep a note."""
        self.append(text.format(**values))


def wall(rng: np.random.Generator, count: int, barrel: float) -> tuple[Any, np.ndarray, np.ndarray]:
    """A camera before a flat wall, and control and check points that are spread over its picture."""
    first = -barrel * rng.uniform(0.6, 1.4)
    lens = {"barrel": (first, -first * rng.uniform(0, 0.25)), "centre": rng.normal(0, 0.005, 2)}
    camera = cameras.Camera(2.5, rng.uniform(-1, 1, 3) * (0.3, 0.3, 0.05), rng.uniform(24, 50), size=SIZE, **lens)
    spread = np.resize(cameras.lattice(0.8, 0.8, 3, 3)[[0, 2, 6, 8, 1, 7, 4, 3, 5]], (count, 2))
    spread += rng.uniform(-0.06, 0.06, spread.shape)
    spread[9:] = rng.uniform(-0.45, 0.45, spread[9:].shape)
    return camera, *(camera.wall((shares + 0.5) * SIZE) for shares in (spread, cameras.lattice(0.8, 0.8, 12, 12)))


def beam(rng: np.random.Generator, columns: int, rows: int, barrel: float) -> tuple[Any, np.ndarray, np.ndarray]:
    """A camera before 1.6 m of a round beam, and points over 100 degrees of it."""
    focal, radius = rng.uniform(24, 70), rng.uniform(0.15, 0.3)
    angles = rng.uniform(-1, 1, 3) * (0.25, 0.25, 0.05)
    camera = cameras.Camera(focal / 17, angles, focal, (-barrel, 0), rng.normal(0, 0.005, 2), radius, size=SIZE)
    return camera, cameras.lattice(1.6, 1.75 * radius, columns, rows), cameras.lattice(1.6, 1.75 * radius, 12, 12)


def measure(
    name: str, scene: Callable[..., Any], rng: np.random.Generator, slip: float = 0, focal: bool = False
) -> None:
    """A row of medians: the error of a homography, ours, and that stated; and how often a lens or a slip was found."""
    found = []
    for _ in range(TRIALS):
        camera, control, checks = scene(rng)
        taped = control + rng.normal(0, 5e-4, control.shape)
        wrong = rng.integers(len(control))
        taped[wrong] += slip * np.array([0.6, 0.8]) * rng.choice([-1, 1], 2)
        cameras.write_points(camera.pixels(control) + rng.normal(0, 1, control.shape), taped, POINTS)
        under = photograph_under(np.array([0, -SIZE[1], SIZE[0], 0]), None)._replace(guessed=False)
        errors = []
        for given in (
            {"lens": False},
            {"radius": camera.radius or None, "focal_length": camera.focal if focal else None},
        ):
            values = all_tools()["rectify"].checked({"input": "a", "output": "b.tif", "points": POINTS, **given})
            try:
                fit = fitted_transformation(ControlOptions(**values), under, notes := Notes())
            except UserError:
                errors.append(np.nan)
                continue
            off = fit.to_wall(camera.pixels(checks) * (1, -1)) - checks
            errors.append(1000 * np.sqrt((off**2).sum(1).mean()))
        named = any(f"oint {wrong + 1}," in note if slip else "oint " in note for note in notes)
        found.append([*errors, 1000 * (fit.expected_error or 0), fit.lens_distortion != 0, named])
    plain, new, stated, lens, named = np.array(found).T
    figures = np.nanmedian(plain), np.median(new), new.max(), np.median(stated)
    shares = lens, named, new > 1.1 * plain
    row([name, *(f"{figure:.1f}" for figure in figures), *(f"{share.mean():.0%}" for share in shares)])


def accuracy(seed: int) -> None:
    """Print the table of errors."""
    rng = np.random.default_rng(seed)
    heading("RMS in mm", "Homography", "Rectify", "At worst", "Stated", "Lens found", "Point named", "Made worse")
    for barrel, count in (0, 8), (0, 20), (0.01, 12), (0.04, 7), (0.04, 9), (0.04, 20), (0.1, 20):
        measure(f"Wall, {barrel:.0%} barrel, {count} points", partial(wall, count=count, barrel=barrel), rng)
    for barrel in 0, 0.04:
        measure(f"Wall, {barrel:.0%}, 12 points, one 30 mm out", partial(wall, count=12, barrel=barrel), rng, 0.03)
    corners = partial(beam, columns=2, rows=2, barrel=0)
    measure("Beam, 4 corners", corners, rng)
    measure("Beam, 4 corners and the focal length", corners, rng, focal=True)
    measure("Beam, 6 points", partial(beam, columns=2, rows=3, barrel=0), rng)
    measure("Beam, 4% barrel, 12 points", partial(beam, columns=4, rows=3, barrel=0.04), rng)
    measure("Beam, 12 points, one 30 mm out", partial(beam, columns=4, rows=3, barrel=0), rng, 0.03)


def speed() -> None:
    """Print the times for 24 MP, with and without the lens."""
    camera, control, _ = wall(np.random.default_rng(0), 12, 0.04)
    cameras.write_points(camera.pixels(control), control, POINTS)
    Image.effect_noise(SIZE, 30).convert("RGB").save(WORK / "photo.tif")
    heading("24 MP", "Seconds", "GB")
    for lens in "no", "yes":
        seconds, memory = timed(
            *ours("rectify", input=WORK / "photo.tif", points=POINTS, lens=lens, output=WORK / "r.tif")
        )
        row([f"Lens: {lens}", f"{seconds:.1f}", f"{memory:.2f}"])


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    speed() if sys.argv[1:] == ["time"] else accuracy(int(sys.argv[1]) if sys.argv[1:] else 100)
