"""Finding where drawn boundaries cross or touch."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, int64, kernel

BUCKET = 6.0
TOUCH = 1e-4
"""Nearer than this, in pixels, two sides might cross once they are rounded to map coordinates."""
STRANGER = 1 << 40
"""The number of any node or region of an obstacle that the spans do not have."""


class Obstacles(NamedTuple):
    """Boundaries that cannot give way: their vertices, where each begins, its two nodes and its two regions."""

    vertices: Array = np.empty((0, 2))
    starts: Array = np.zeros(1, np.int64)
    ends: Array = np.empty((0, 2), np.int64)
    beside: Array = np.empty((0, 2), np.int64)

    def after(self, vertices: Array, starts: Array) -> tuple[Array, Array]:
        """The vertices and the starts of some spans, and then of these."""
        return np.concatenate([vertices, self.vertices]), np.r_[starts[:-1], self.starts + len(vertices)]

    def crossings(self, vertices: Array, starts: Array, ends: Array) -> Array:
        """`find_crossings` of spans, with one another and with these."""
        return find_crossings(*self.after(vertices, starts), np.concatenate([ends, self.ends]))[: len(ends)]


@kernel
def _buckets(vertices: Array, last: Array) -> tuple[Array, Array]:
    """The sides near each bucket of a spatial hash. A side is named by its first vertex."""
    size = 2 * len(vertices) + 1 + int(np.abs(vertices[1:] - vertices[:-1])[~last[:-1]].sum() / BUCKET)
    starts, sides = np.zeros(size + 2, np.int64), np.empty(0, np.int32)
    for filling in (False, True):
        for side in np.flatnonzero(~last):
            x, y = vertices[side, 0] / BUCKET + 1.3, vertices[side, 1] / BUCKET + 1.3
            dx, dy = (
                (vertices[side + 1, 0] - vertices[side, 0]) / BUCKET,
                (vertices[side + 1, 1] - vertices[side, 1]) / BUCKET,
            )
            for row in range(int(min(y, y + dy) - TOUCH), int(max(y, y + dy) + TOUCH) + 1):
                enter, leave = 0.0, 1.0
                if abs(dy) > 0.5:
                    enter, leave = min(max((row - y) / dy, 0.0), 1.0), min(max((row + 1 - y) / dy, 0.0), 1.0)
                low, high = x + min(enter * dx, leave * dx), x + max(enter * dx, leave * dx)
                for column in range(int(low - TOUCH), int(high + TOUCH) + 1):
                    bucket = (row * 40_009 + column) % size
                    if filling:
                        sides[starts[bucket + 1]] = side
                    starts[bucket + 2 - filling] += 1
        if not filling:
            starts = np.cumsum(starts)
            sides = np.empty(starts[-1], np.int32)
    return starts, sides


@inline
def _against(vertices: Array, side: int, point: int) -> tuple[float, bool]:
    """On which hand of a side a vertex lies, and whether it touches it."""
    dx, dy = vertices[side + 1, 0] - vertices[side, 0], vertices[side + 1, 1] - vertices[side, 1]
    u, v = vertices[point, 0] - vertices[side, 0], vertices[point, 1] - vertices[side, 1]
    along = min(max((u * dx + v * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
    return dx * v - dy * u, (u - along * dx) ** 2 + (v - along * dy) ** 2 < TOUCH * TOUCH


@kernel
def find_crossings(vertices: Array, starts: Array, ends: Array) -> Array:
    """For each span of `flatten`, a place (x, y) where it crosses or touches another away from a knot, or NaN."""
    last, names = np.zeros(len(vertices), np.bool_), -1 - np.arange(len(vertices))
    last[starts[1:] - 1] = True
    names[starts[:-1]], names[starts[1:] - 1] = ends[:, 0], ends[:, 1]
    faults = np.full((len(ends), 2), np.nan)
    bounds, sides = _buckets(vertices, last)
    for bucket in range(len(bounds) - 2):
        for i in range(bounds[bucket], bounds[bucket + 1]):
            a = int64(sides[i])
            west, east = (
                min(vertices[a, 0], vertices[a + 1, 0]) - TOUCH,
                max(vertices[a, 0], vertices[a + 1, 0]) + TOUCH,
            )
            north, south = (
                min(vertices[a, 1], vertices[a + 1, 1]) - TOUCH,
                max(vertices[a, 1], vertices[a + 1, 1]) + TOUCH,
            )
            for k in range(bounds[bucket], i):
                b = int64(sides[k])
                x0, y0, x1, y1 = vertices[b, 0], vertices[b, 1], vertices[b + 1, 0], vertices[b + 1, 1]
                if (
                    (a == b)
                    | (max(x0, x1) < west)
                    | (min(x0, x1) > east)
                    | (max(y0, y1) < north)
                    | (min(y0, y1) > south)
                ):
                    continue
                shared, touching = 0, -1
                for side, point in ((a, b), (a, b + 1), (b, a), (b, a + 1)):
                    if names[point] == names[side] or names[point] == names[side + 1]:
                        shared += 1
                    elif _against(vertices, side, point)[1]:
                        touching = point
                h0, h1 = _against(vertices, a, b)[0], _against(vertices, a, b + 1)[0]
                x, y = x0, y0
                if touching >= 0:
                    x, y = vertices[touching, 0], vertices[touching, 1]
                elif shared == 0 and h0 * h1 < 0 and _against(vertices, b, a)[0] * _against(vertices, b, a + 1)[0] < 0:
                    x, y = x0 + (x1 - x0) * h0 / (h0 - h1), y0 + (y1 - y0) * h0 / (h0 - h1)
                elif shared < 4:
                    continue
                for side in (a, b):
                    span = np.searchsorted(starts, side, "right") - 1
                    if np.isnan(faults[span, 0]) or (x, y) > (faults[span, 0], faults[span, 1]):  # In any order.
                        faults[span, 0], faults[span, 1] = x, y
    return faults
