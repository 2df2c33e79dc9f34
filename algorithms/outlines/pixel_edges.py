"""Boundaries as runs of cracks, a crack being one side of a pixel.

x runs along a row and y down a column, and pixel corners are whole numbers. A crack is one byte: its direction
(0 to 3 for +x, +y, -x, -y) and, in the upper six bits, how far the true edge lies from it towards +x or +y.
The left of direction d is direction d + 1, so a ring with its region on the left has a positive area.
"""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, kernel

STEP_X, STEP_Y = np.array([1, 0, -1, 0]), np.array([0, 1, 0, -1])
CENTRED = 32

RUN = np.dtype(
    [
        ("x", "i4"), ("y", "i4"), ("begin", "i8"), ("count", "i8"),
        ("left", "i8"), ("right", "i8"), ("head", "i8"), ("tail", "i8"),
    ]
)  # fmt: skip
"""A run: its first corner, its cracks, the regions on both sides, and the nodes at its start and end."""


class Boundaries(NamedTuple):
    """The runs, the cracks that they index, and each region's class (-1 for no-data). Region 0 is the outside."""

    runs: Array
    cracks: Array
    classes: Array


@inline
def offset(crack: int) -> float:
    """How far the true edge lies from a crack, in pixels, towards +x or +y."""
    return ((crack >> 2) - CENTRED) / 64


@kernel
def edge_points(cracks: Array, x: int, y: int) -> Array:
    """Where the edge crosses each crack of a run that starts at (x, y)."""
    points = np.empty((len(cracks), 2))
    for i, crack in enumerate(cracks):
        dx, dy = STEP_X[crack & 3], STEP_Y[crack & 3]
        points[i, 0], points[i, 1] = x + dx / 2 + abs(dy) * offset(crack), y + dy / 2 + abs(dx) * offset(crack)
        x, y = x + dx, y + dy
    return points


@kernel
def corner_after(cracks: Array, x: int, y: int) -> tuple[int, int]:
    """Where a run that starts at (x, y) ends."""
    for crack in cracks:
        x, y = x + STEP_X[crack & 3], y + STEP_Y[crack & 3]
    return x, y


@kernel
def swept_areas(runs: Array, cracks: Array) -> Array:
    """What each run adds to the area on its left, (2, runs): by whole pixels, and out to the true edge."""
    swept = np.zeros((2, len(runs)))
    for i, run in enumerate(runs):
        x, whole, beyond = np.int64(run.x), 0.0, 0.0
        for crack in cracks[run.begin : run.begin + run.count]:
            dx, dy = STEP_X[crack & 3], STEP_Y[crack & 3]
            whole, beyond, x = whole + x * dy, beyond + (dy - dx) * offset(crack), x + dx
        swept[0, i], swept[1, i] = whole, whole + beyond
    return swept


def region_areas(boundaries: Boundaries, swept: Array) -> Array:
    """Each region's area, from what each run adds to the area on its left."""
    runs, count = boundaries.runs, len(boundaries.classes)
    return np.bincount(runs["left"], swept, count) - np.bincount(runs["right"], swept, count)
