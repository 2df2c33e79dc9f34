"""Boundaries as runs of pixel edges, each of which is one side of a pixel.

x runs along a row and y down a column, and pixel corners are whole numbers. An edge is one byte: its direction
(0 to 3 for +x, +y, -x, -y) and, in the upper six bits, how far the true boundary lies from it towards +x or +y.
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
"""A run: its first corner, its edges, the regions on both sides, and the nodes at its start and end."""


class Boundaries(NamedTuple):
    """The runs, the pixel edges that they index, and each region's class (-1 for no-data). Region 0 is the outside."""

    runs: Array
    edges: Array
    classes: Array


@inline
def offset(edge: int) -> float:
    """How far the true boundary lies from a pixel edge, in pixels, towards +x or +y."""
    return ((edge >> 2) - CENTRED) / 64


@kernel
def boundary_points(edges: Array, x: int, y: int) -> Array:
    """Where the true boundary passes each pixel edge of a run that starts at (x, y)."""
    points = np.empty((len(edges), 2))
    for i, edge in enumerate(edges):
        dx, dy = STEP_X[edge & 3], STEP_Y[edge & 3]
        points[i, 0], points[i, 1] = x + dx / 2 + abs(dy) * offset(edge), y + dy / 2 + abs(dx) * offset(edge)
        x, y = x + dx, y + dy
    return points


@kernel
def corner_after(edges: Array, x: int, y: int) -> tuple[int, int]:
    """Where a run that starts at (x, y) ends."""
    for edge in edges:
        x, y = x + STEP_X[edge & 3], y + STEP_Y[edge & 3]
    return x, y


@kernel
def swept_areas(runs: Array, edges: Array) -> Array:
    """What each run adds to the area on its left, (2, runs): by whole pixels, and out to the true boundary."""
    swept = np.zeros((2, len(runs)))
    for i, run in enumerate(runs):
        x, whole, beyond = np.int64(run.x), 0.0, 0.0
        for edge in edges[run.begin : run.begin + run.count]:
            dx, dy = STEP_X[edge & 3], STEP_Y[edge & 3]
            whole, beyond, x = whole + x * dy, beyond + (dy - dx) * offset(edge), x + dx
        swept[0, i], swept[1, i] = whole, whole + beyond
    return swept


def on_frame(boundaries: Boundaries, shape: tuple[int, int]) -> Array:
    """Which runs lie along the frame of the raster."""
    runs, edges, _ = boundaries
    return np.where(edges[runs["begin"]] & 1, np.isin(runs["x"], (0, shape[1])), np.isin(runs["y"], (0, shape[0])))


def region_areas(boundaries: Boundaries, swept: Array) -> Array:
    """Each region's area, from what each run adds to the area on its left."""
    runs, count = boundaries.runs, len(boundaries.classes)
    return np.bincount(runs["left"], swept, count) - np.bincount(runs["right"], swept, count)
