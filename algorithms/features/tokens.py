"""A photograph as a pyramid of tokens: squares of it, each with features that describe it in its surroundings."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..kernel import Array

TOKEN = 14
"""The side of a token, in the pixels that a feature extractor is shown."""
TILE, OVERLAP = 44, 6
"""In tokens: the most that an extractor sees at once, and the strip in which two tiles are blended."""
FEWEST_TOKENS, MOST_TOKENS = 6400, 65_536
"""Of the finest level."""
SMALLEST_SIDE, USUAL_SIDE = 4.0, 40.0
"""Of the finest tokens, in a photograph's pixels."""
AT_ONCE = 128
"""Pixels whose features fit in the processor's cache."""
NETWORK, FILTER_BANK = "dinov2", "filter_bank"
"""The extractors, as model files name them."""

Extractor = Callable[[Array], Array]
"""From sRGB bytes (rows · TOKEN, columns · TOKEN, 3) to features (rows, columns, n)."""
Tile = tuple[int, slice, slice]
"""A level of the pyramid, and rows and columns of its tokens."""


def token_sides(shape: tuple[int, int]) -> Array:
    """The side in pixels of each level's tokens, the finest first, for a photograph of this `shape`.

    A small photograph is enlarged, since a token is coarser than the parts that people mark. A large one gets a third
    level, so that the coarsest still sees whole things.
    """
    area = shape[0] * shape[1]
    count = np.clip(area / USUAL_SIDE**2, FEWEST_TOKENS, MOST_TOKENS)
    finest = max((area / count) ** 0.5, SMALLEST_SIDE)
    return np.asarray(finest * 2.0 ** np.arange(3 if count > 1.5 * FEWEST_TOKENS else 2))


def neighbours(places: Array, length: int, count: int) -> tuple[Array, Array, Array]:
    """For pixels along an axis of this `length` and `count` of tokens: the two nearest, and the second's weight."""
    position = np.clip((places + 0.5) * count / length - 0.5, 0, count - 1)
    first = position.astype(np.int64)
    return first, np.minimum(first + 1, count - 1), (position - first).astype(np.float32)


def interpolated(level: Array, rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """The values (n, ...) of tokens (rows, columns, values) at n pixels of a photograph of this `shape`."""
    above, below, down = neighbours(rows, shape[0], level.shape[0])
    left, right, across = neighbours(columns, shape[1], level.shape[1])
    down, across = down[:, None], across[:, None]
    upper = level[above, left] * (1 - across) + level[above, right] * across
    lower = level[below, left] * (1 - across) + level[below, right] * across
    return np.asarray(upper * (1 - down) + lower * down)


class Tokens(NamedTuple):
    """Each level's features (rows, columns, n), over the whole of a photograph of this `shape`."""

    levels: Sequence[Array]
    shape: tuple[int, int]

    def at(self, rows: Array, columns: Array) -> Array:
        """The features (pixels, levels, n) at some pixels."""
        features = np.empty((len(rows), len(self.levels), self.levels[0].shape[2]), np.float32)
        for first, (index, level) in product(range(0, len(rows), AT_ONCE), enumerate(self.levels)):
            own = slice(first, first + AT_ONCE)
            features[own, index] = interpolated(level, rows[own], columns[own], self.shape)
        return features

    def around(self, level: int, part: tuple[slice, slice]) -> list[slice]:
        """The rows and columns of a level's tokens that bear on a `part` of the photograph."""
        axes = zip(part, self.shape, self.levels[level].shape, strict=False)
        return [
            slice(max(span.start * count // length - 3, 0), min(span.stop * count // length + 4, count))
            for span, length, count in axes
        ]

    def of_view(self, part: tuple[slice, slice], shape: tuple[int, int], most: int) -> "Tokens":
        """About `most` tokens at most, for a `part` of the photograph that is shown at another `shape`."""
        lengths = np.array([span.stop - span.start for span in part])
        counts = lengths * self.levels[0].shape[:2] / self.shape
        down, across = np.ceil(counts * min((most / counts.prod()) ** 0.5, 1)).astype(int)
        middles = (np.indices((down, across)).reshape(2, -1).T + 0.5) / (down, across) * lengths
        features = self.at(*(middles + [span.start - 0.5 for span in part]).T)
        return Tokens([level.reshape(down, across, -1) for level in features.swapaxes(0, 1)], shape)


def _spans(count: int) -> list[slice]:
    """The fewest equal tiles that cover `count` tokens, with their overlaps."""
    tiles = max(-(-(count - OVERLAP) // (TILE - OVERLAP)), 1)
    length = -(-(count + OVERLAP * (tiles - 1)) // tiles)
    return [slice(start, start + length) for start in np.linspace(0, count - length, tiles).round().astype(int)]


def _blend(span: slice, count: int) -> Array:
    """A tile's weights along one axis. They fall towards its ends, and those of all tiles sum to 1."""

    def ramp(one: slice) -> Array:
        middles = np.arange(count) + 0.5
        return np.asarray(np.minimum(middles - one.start, one.stop - middles).clip(0, OVERLAP))

    return np.asarray((ramp(span) / sum(map(ramp, _spans(count))))[span], np.float32)


def find_tokens(
    small: Image.Image,
    factor: int,
    shape: tuple[int, int],
    sides: Array,
    extract: Extractor,
    each: Callable[[Callable[[Tile], Array], list[Tile]], Iterable[Array]] = map,
) -> Tokens:
    """The pyramid of a photograph of this `shape`, from an RGB copy that is `factor` times smaller.

    The tiles follow from the shape alone. `each` may run them side by side.
    """
    counts = [(max(round(shape[0] / side), 1), max(round(shape[1] / side), 1)) for side in sides]
    tiles = [
        (level, rows, columns)
        for level, (down, across) in enumerate(counts)
        for rows, columns in product(_spans(down), _spans(across))
    ]

    def features(tile: Tile) -> Array:
        level, rows, columns = tile
        down, across = counts[level]
        high, wide = shape[0] / factor / down, shape[1] / factor / across
        right, bottom = min(columns.stop * wide, small.width), min(rows.stop * high, small.height)
        size = TOKEN * (columns.stop - columns.start), TOKEN * (rows.stop - rows.start)
        seen = small.resize(size, Image.Resampling.BICUBIC, (columns.start * wide, rows.start * high, right, bottom))
        return np.asarray(extract(np.asarray(seen)) * np.outer(_blend(rows, down), _blend(columns, across))[..., None])

    levels: list[Array] = []
    for (level, rows, columns), found in zip(tiles, each(features, tiles), strict=True):
        if level == len(levels):
            levels.append(np.zeros((*counts[level], found.shape[-1]), np.float16))
        levels[level][rows, columns] += found
    return Tokens(levels, shape)
