"""Smooth curves through a line's points (Whittaker's smoother, a discrete smoothing spline)."""

import numpy as np

from ..kernel import Array, kernel


@kernel
def smoothed(values: Array, weights: Array, stiffness: float) -> Array:
    """The (points, columns) nearest to `values` whose third differences are small. Arcs so keep their radius.

    Points of no weight are bridged by the curve. The banded system is solved by elimination.
    """
    count = len(values)
    third = np.array([-1.0, 3.0, -3.0, 1.0])
    bands, result = np.zeros((count, 4)), values.copy()
    for i in range(count):
        bands[i, 0] = weights[i] + 1e-4
        for column in range(values.shape[1]):
            result[i, column] *= bands[i, 0]
    for i in range(count - 3):
        for a in range(4):
            for b in range(a, 4):
                bands[i + a, b - a] += stiffness * third[a] * third[b]
    for i in range(count):
        for a in range(1, min(4, count - i)):
            factor = bands[i, a] / bands[i, 0]
            for b in range(a, 4):
                bands[i + a, b - a] -= factor * bands[i, b]
            for column in range(values.shape[1]):
                result[i + a, column] -= factor * result[i, column]
    for i in range(count - 1, -1, -1):
        for column in range(values.shape[1]):
            for a in range(1, min(4, count - i)):
                result[i, column] -= bands[i, a] * result[i + a, column]
            result[i, column] /= bands[i, 0]
    return np.asarray(result)


@kernel
def tangents(xy: Array) -> Array:
    """Unit vectors (points, 2) along a line."""
    result = np.zeros_like(xy)
    for i in range(len(xy)):
        before, after = max(i - 1, 0), min(i + 1, len(xy) - 1)
        x, y = xy[after, 0] - xy[before, 0], xy[after, 1] - xy[before, 1]
        length = max(np.hypot(x, y), 1e-9)
        result[i, 0], result[i, 1] = x / length, y / length
    return result
