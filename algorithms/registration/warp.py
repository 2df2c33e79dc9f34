"""Resampling bands that have gaps, under a projective transformation or any smooth one.

scikit-image's `warp` takes one band at a time, and the mask as one more. It measured 14 times as long for a class map,
1.7 times for a cube of 100 bands, and 1.15 times for a photograph.
"""

from collections.abc import Callable

import numpy as np

from ..kernel import Array, inline, kernel

STEP = 4
"""The pixels between the places that `remap` is given."""


@inline
def _sample(
    values: Array, valid: Array, x: float, y: float, nearest: bool, found: Array, row: int, column: int
) -> float:
    """Interpolate into a pixel of `found`, and give the weight of the valid neighbours."""
    if nearest:
        x, y = np.floor(x + 0.5), np.floor(y + 0.5)
    total = 0.0
    if -1 < x < valid.shape[1] and -1 < y < valid.shape[0]:
        left, top = int(np.floor(x)), int(np.floor(y))
        for i in range(max(top, 0), min(top + 2, valid.shape[0])):
            for j in range(max(left, 0), min(left + 2, valid.shape[1])):
                if valid[i, j]:
                    weight = (1 - abs(y - i)) * (1 - abs(x - j))
                    total += weight
                    for band in range(len(values)):
                        found[band, row, column] += weight * values[band, i, j]
        for band in range(len(values)):
            found[band, row, column] /= max(total, 1e-9)
    return total


@kernel
def _warp(values: Array, valid: Array, matrix: Array, height: int, width: int, nearest: bool) -> tuple[Array, Array]:
    found, weights = np.zeros((len(values), height, width)), np.zeros((height, width))
    for row in range(height):
        for column in range(width):
            depth = matrix[2, 0] * column + matrix[2, 1] * row + matrix[2, 2]
            x = (matrix[0, 0] * column + matrix[0, 1] * row + matrix[0, 2]) / depth
            y = (matrix[1, 0] * column + matrix[1, 1] * row + matrix[1, 2]) / depth
            weights[row, column] = _sample(values, valid, x, y, nearest, found, row, column)
    return found, weights


@kernel
def _remap(values: Array, valid: Array, lattice: Array, height: int, width: int, nearest: bool) -> tuple[Array, Array]:
    found, weights = np.zeros((len(values), height, width)), np.zeros((height, width))
    for row in range(height):
        above = row // STEP
        line = lattice[above] + (lattice[above + 1] - lattice[above]) * (row % STEP / STEP)
        for column in range(width):
            left, share = column // STEP, column % STEP / STEP
            x = line[left, 0] + (line[left + 1, 0] - line[left, 0]) * share
            y = line[left, 1] + (line[left + 1, 1] - line[left, 1]) * share
            weights[row, column] = _sample(values, valid, x, y, nearest, found, row, column)
    return found, weights


def _resampled(
    loop: Callable[..., tuple[Array, Array]], values: Array, valid: Array, *arguments: object
) -> tuple[Array, Array]:
    bands, weights = loop(np.array(values, float, order="C"), np.array(valid, order="C"), *arguments)
    return (bands if values.dtype.kind == "f" else bands.round()).astype(values.dtype), weights >= 0.5


def warp(values: Array, valid: Array, matrix: Array, shape: tuple[int, int], nearest: bool) -> tuple[Array, Array]:
    """Bands of this `shape`, and their validity. `matrix` takes its (column, row) to those of `values`.

    Interpolation is bilinear, among the valid pixels alone.
    """
    return _resampled(_warp, values, valid, matrix, *shape, nearest)


def lattice_of(shape: tuple[int, int]) -> Array:
    """The (column, row) of every `STEP`th pixel of a picture, and of one more beyond it: (rows, columns, 2)."""
    return np.stack(np.meshgrid(*(np.arange(0.0, side + STEP, STEP) for side in shape[::-1])), -1)


def remap(values: Array, valid: Array, lattice: Array, shape: tuple[int, int], nearest: bool) -> tuple[Array, Array]:
    """As `warp`, given where in `values` each place of the `lattice_of` this shape lies, or NaN for nowhere."""
    return _resampled(_remap, values, valid, np.ascontiguousarray(lattice), *shape, nearest)
