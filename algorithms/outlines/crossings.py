"""Finding where drawn boundaries cross or touch."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, int64, kernel, unsigned
from .ragged import chosen_lists

BUCKET, CELL = 6.0, 32.0
"""In pixels: the squares by which sides find their neighbours, and those by which whole spans do."""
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


class CrossingSearch:
    """`find_crossings` of spans that are mended round after round, with one another and with some `obstacles`.

    Two spans that crossed nothing the last time do not cross now, so it looks only near the others.
    """

    def __init__(self, obstacles: Obstacles) -> None:
        self.obstacles, self._clear = obstacles, np.empty(0, np.int64)

    def __call__(self, vertices: Array, starts: Array, ends: Array) -> Array:
        """For each span a place where it crosses, or NaN."""
        vertices, starts = self.obstacles.after(vertices, starts)
        boxes, digests = _summaries(vertices, starts)
        digests = digests[: len(ends)]
        near = _near(boxes, np.flatnonzero(~_are_among(digests, self._clear)))
        faults = np.full((len(boxes), 2), np.nan)
        if near.any():
            knots = np.concatenate([ends, self.obstacles.ends])[near]
            faults[near] = find_crossings(*chosen_lists(vertices, starts, near), knots)
        self._clear = digests[np.isnan(faults[: len(ends), 0])]
        return faults[: len(ends)]


@kernel
def _summaries(vertices: Array, starts: Array) -> tuple[Array, Array]:
    """Of each span: the cells at the two corners of its box, and a digest of its vertices that is never 0."""
    boxes, digests = np.empty((len(starts) - 1, 4), np.int32), np.empty(len(starts) - 1, np.int64)
    bits = vertices.view(np.int64)
    for span in range(len(digests)):
        west, north, east, south, digest = np.inf, np.inf, -np.inf, -np.inf, 0
        for i in range(starts[span], starts[span + 1]):
            x, y = vertices[i, 0], vertices[i, 1]
            west, north, east, south = min(west, x), min(north, y), max(east, x), max(south, y)
            for axis in range(2):
                digest = (digest ^ bits[i, axis]) * 0x2545F4914F6CDD1D + 1
                digest ^= digest >> 32 & 0xFFFFFFFF
        for k, side in enumerate((west - TOUCH, north - TOUCH, east + TOUCH, south + TOUCH)):
            boxes[span, k] = np.floor(side / CELL)
        digests[span] = digest | 1
    return boxes, digests


@kernel
def _are_among(digests: Array, known: Array) -> Array:
    """A hash table, since sorting is slow."""
    table, found = np.zeros(2 * len(known) + 1, np.int64), np.empty(len(digests), np.bool_)
    for i in range(-len(known), len(digests)):
        digest = known[i] if i < 0 else digests[i]
        slot = (digest >> 1) % len(table)
        while table[slot] and table[slot] != digest:
            slot = (slot + 1) % len(table)
        if i < 0:
            table[slot] = digest
        else:
            found[i] = table[slot] != 0
    return found


@kernel
def _near(boxes: Array, chosen: Array) -> Array:
    """Which boxes share a cell with any of the `chosen`."""
    left, top = boxes[:, 0].min(), boxes[:, 1].min()
    sums = np.zeros((boxes[:, 3].max() - top + 3, boxes[:, 2].max() - left + 3), np.int32)
    corners = boxes - np.array((left, top, left - 1, top - 1), np.int32)
    for west, north, east, south in corners[chosen]:
        for row, column, sign in ((north, west, 1), (north, east, -1), (south, west, -1), (south, east, 1)):
            sums[row + 1, column + 1] += sign
    for is_covered in (False, True):  # First how many boxes cover each cell, then how many covered cells precede it.
        for row in range(1, sums.shape[0]):
            total = 0
            for column in range(1, sums.shape[1]):
                total += min(sums[row, column], 1) if is_covered else sums[row, column]
                sums[row, column] = sums[row - 1, column] + total
    near = np.empty(len(boxes), np.bool_)
    for i, (west, north, east, south) in enumerate(corners):
        near[i] = sums[south, east] - sums[north, east] - sums[south, west] + sums[north, west] > 0
    return near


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


@inline
def _lead_apart(vertices: Array, shared: int, one: int, other: int) -> bool:
    """Whether the sides from one vertex to two others make an obtuse angle, and are not so short as to touch."""
    x, y = vertices[shared, 0], vertices[shared, 1]
    dx, dy, u, v = vertices[one, 0] - x, vertices[one, 1] - y, vertices[other, 0] - x, vertices[other, 1] - y
    return bool((dx * u + dy * v < 0) & (min(dx * dx + dy * dy, u * u + v * v) > 4 * TOUCH * TOUCH))


@kernel
def find_crossings(vertices: Array, starts: Array, ends: Array) -> Array:
    """For each span of `flatten`, a place (x, y) where it crosses or touches another away from a knot, or NaN."""
    last, names = np.zeros(len(vertices), np.bool_), -1 - np.arange(len(vertices))
    last[starts[1:] - 1] = True
    names[starts[:-1]], names[starts[1:] - 1] = ends[:, 0], ends[:, 1]
    faults = np.full((len(ends), 2), np.nan)
    bounds, sides = _buckets(vertices, last)
    boxes = np.empty((4, np.diff(bounds).max()))
    near = np.empty(boxes.shape[1] + 1, np.int64)
    for bucket in range(len(bounds) - 2):
        first = bounds[bucket]
        for i in range(bounds[bucket + 1] - first):
            a, count = int64(sides[first + i]), 0
            x0, y0, x1, y1 = vertices[a, 0], vertices[a, 1], vertices[a + 1, 0], vertices[a + 1, 1]
            boxes[0, i], boxes[1, i], boxes[2, i], boxes[3, i] = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
            west, north, east, south = (
                boxes[0, i] - TOUCH,
                boxes[1, i] - TOUCH,
                boxes[2, i] + TOUCH,
                boxes[3, i] + TOUCH,
            )
            for k in range(i):
                near[unsigned(count)] = k
                count += (boxes[2, k] >= west) & (boxes[0, k] <= east) & (boxes[3, k] >= north) & (boxes[1, k] <= south)
            for k in range(count):
                b = int64(sides[first + near[k]])
                if a == b or (names[b + 1] == names[a] and _lead_apart(vertices, a, a + 1, b)):
                    continue
                x0, y0, x1, y1 = vertices[b, 0], vertices[b, 1], vertices[b + 1, 0], vertices[b + 1, 1]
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
