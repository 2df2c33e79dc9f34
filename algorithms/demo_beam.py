"""A drawn beam in the whirling-flower style, with known classes: the demo, and a scene for tests and benchmarks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from rasterio import Affine, features
from scipy import ndimage
from shapely import affinity

from .kernel import Array

PAINTS = {
    "blue": (38, 66, 128),
    "light blue": (112, 148, 188),
    "green": (40, 118, 98),
    "light green": (132, 176, 148),
    "red": (172, 52, 42),
    "gold": (204, 160, 66),
    "white": (226, 222, 210),
    "ink": (32, 30, 34),
    "paint loss": (142, 112, 88),
}
BLUE, LIGHT_BLUE, GREEN, LIGHT_GREEN, RED, GOLD, WHITE, INK, LOSS = range(9)
GILDING = ((150, 104, 40), (204, 160, 66), (244, 218, 140))
Stroke = tuple[shapely.Geometry, int]


@dataclass(frozen=True)
class Beam:
    """The photograph (3, rows, columns), each pixel's index in `PAINTS`, and the strokes from bottom to top."""

    rgb: Array
    truth: Array
    strokes: list[Stroke]

    def clicks(self, count: int = 15, seed: int = 0) -> tuple[Array, Array, Array]:
        """Rows, columns and classes of `count` points inside each paint."""
        rng = np.random.default_rng(seed)
        inside = ndimage.minimum_filter(self.truth, 3) == ndimage.maximum_filter(self.truth, 3)
        pools = [np.flatnonzero(inside & (self.truth == paint)) for paint in np.unique(self.truth[inside])]
        picked = np.concatenate([rng.choice(pool, count) for pool in pools])
        rows, columns = np.unravel_index(picked, self.truth.shape)
        return rows, columns, self.truth[rows, columns]


def _disc(x: float, y: float, radius: float) -> shapely.Geometry:
    return shapely.Point(x, y).buffer(radius, quad_segs=40)


def _graded(shape: shapely.Geometry, deep: int, edge: int = INK) -> Iterator[Stroke]:
    """Outline, white line, light tone, deep tone: the graded colouring of official-style painting."""
    for inset, paint in ((0, edge), (3.4, WHITE), (6.6, deep + 1), (13.3, deep)):
        yield shape.buffer(-inset, join_style="mitre"), paint


def _flower(rng: np.random.Generator, x: float, y: float, radius: float) -> Iterator[Stroke]:
    for reach, petals, deep in ((0.76, 11, GREEN), (0.42, 7, BLUE)):
        for angle in rng.uniform(0, 7) + np.linspace(0, 2 * np.pi, petals, endpoint=False):
            petal = _disc(x + reach * radius * np.cos(angle), y + reach * radius * np.sin(angle), radius * 0.23)
            yield from _graded(petal, deep)
    for share, paint in ((0.27, INK), (0.25, GOLD), (0.12, RED)):
        yield _disc(x, y, share * radius), paint


def _bay(rng: np.random.Generator) -> Iterator[Stroke]:
    """One repeat of the pattern, 1200 by 400 pixels."""
    yield shapely.box(0, 0, 1200, 400), RED
    yield from _graded(shapely.box(4.3, 24.2, 70.6, 375.7), BLUE, GOLD)
    for pearl in range(60, 350, 20):
        yield _disc(37.5, pearl, 4.5), WHITE
    yield from _graded(shapely.Polygon([(74, 24), (470, 24), (400, 200), (470, 376), (74, 376)]), BLUE)
    yield from _flower(rng, 242 + rng.uniform(-3, 3), 200, 150)
    heart = shapely.Polygon([(500, 24), (1120, 24), (1190, 200), (1120, 376), (500, 376), (430, 200)])
    yield from _graded(heart, GREEN, GOLD)
    yield from _graded(heart.buffer(-48, join_style="mitre"), BLUE, GOLD)
    x = np.linspace(550, 1070, 400)
    yield shapely.LineString(np.c_[x, 200 + 42 * np.sin((x - 550) / 41.4)]).buffer(11), GOLD
    turn = np.linspace(1.5, rng.uniform(10, 12), 240)
    for i, centre in enumerate(np.arange(615, 1070, 130)):
        side = 1 if i % 2 else -1
        curl = np.c_[centre + 3.6 * turn * np.cos(turn), 200 + side * (48 + 3.6 * turn * np.sin(turn))]
        yield shapely.LineString(curl).buffer(2.4), WHITE if i % 2 else GOLD
    for y in (11.6, 388.3):
        yield shapely.box(0, y - 1, 1200, y + 1), WHITE


def _losses(rng: np.random.Generator, width: int, height: int) -> Iterator[Stroke]:
    for _ in range(width * height // 9000):
        radius = min(2.2 / rng.uniform(0.02, 1) ** 0.6, 22)
        x, y = rng.uniform(0, width), rng.uniform(0, height)
        flakes = [_disc(x + dx, y + dy, radius) for dx, dy in rng.normal(0, radius / 2.5, (3, 2))]
        yield shapely.union_all(flakes), LOSS


def _waves(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Array:
    coarse = rng.standard_normal([int(n / grain) + 3 for n in shape], np.float32)
    return np.asarray(ndimage.zoom(coarse, grain, order=2)[: shape[0], : shape[1]])


def draw_beam(width: int = 2400, height: int = 400, seed: int = 0, shadow: float = 0.3, blur: float = 0.7) -> Beam:
    """Paint a beam and photograph it. One end is darker by the share `shadow`; `blur` is the lens's, in pixels."""
    rng, shape = np.random.default_rng(seed), (height, width)
    corners = [(x, y) for y in range(0, height, 400) for x in range(0, width, 1200)]
    strokes = [(affinity.translate(g, x, y), paint) for x, y in corners for g, paint in _bay(rng) if not g.is_empty]
    strokes += _losses(rng, width, height)
    fine = features.rasterize(strokes, (3 * height, 3 * width), transform=Affine.scale(1 / 3), dtype="uint8")
    leaf = 1 + 0.9 * _waves(rng, shape, 14)
    dust = np.clip(0.08 + 0.06 * _waves(rng, shape, 50), 0, 1)
    light = np.linspace(1.05, 1.05 - shadow, width) + 0.04 * _waves(rng, shape, 160)
    flecks = _waves(rng, shape, 1.6) > 2.5
    gold = (fine == GOLD).reshape(height, 3, width, 3).mean((1, 3))
    bands = []
    for paints, gilding in zip(np.array(list(PAINTS.values())).T, np.array(GILDING).T, strict=True):
        band = paints.astype(np.uint8)[fine].reshape(height, 3, width, 3).mean((1, 3))
        band += gold * (np.interp(leaf, (0, 1, 2), gilding) - paints[GOLD])
        band = np.where(flecks, 200, band + dust * (140 - band)) * light
        bands.append(ndimage.gaussian_filter(band, blur) + rng.normal(0, 3, shape))
    return Beam(np.stack(bands).clip(0, 255).round().astype(np.uint8), fine[1::3, 1::3].copy(), strokes)
