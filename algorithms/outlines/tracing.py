"""Tracing the boundaries of one tile, and putting the tiles' regions together."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, kernel
from ..regions import FALLING, diagonal_links, label_regions, number_sets, unite
from .pixel_edges import CENTRED, RUN, STEP_X, STEP_Y, Boundaries

MARGIN = 2
"""Pixels of the neighbouring tiles that tracing needs on every side."""


class Traced(NamedTuple):
    """A tile's boundaries, each region's first pixel, and the regions along its top, bottom, left and right."""

    corner: tuple[int, int]
    boundaries: Boundaries
    first: Array
    rims: tuple[Array, Array, Array, Array]


@inline
def _sides(y: int, x: int, direction: int) -> tuple[int, int, int, int]:
    """Row and column of the pixels left and right of the edge that leaves corner (x, y)."""
    return y - (direction >= 2), x - (0 < direction < 3), y - (direction % 3 == 0), x - (direction >= 2)


@inline
def _bend(link: int, direction: int) -> int:
    """The edge with which the one in `direction` pairs, at a corner where two pixels are joined diagonally."""
    return 3 - direction if link == FALLING else direction ^ 1


@inline
def _node(links: Array, y: int, x: int, direction: int, top: int, left: int) -> int:
    """A number for a corner of the raster. The two boundaries that pass a diagonal link get one each."""
    link = links[y, x]
    passage = 1 + (min(direction, _bend(link, direction)) > 0) if link else 0
    return ((y + top) << 28 | (x + left)) << 2 | passage


@kernel
def _open_edges(labels: Array) -> tuple[Array, int]:
    """For each corner, a bit for every direction in which one of this tile's edges leaves it."""
    height, width = labels.shape
    exits, count = np.zeros((height, width), np.uint8), 0
    for y in range(MARGIN, height - MARGIN):
        for x in range(MARGIN, width - MARGIN):
            if labels[y, x] != labels[y - 1, x]:
                exits[y, x] |= 1
                exits[y, x + 1] |= 4
                count += 1
            if labels[y, x] != labels[y, x - 1]:
                exits[y, x] |= 2
                exits[y + 1, x] |= 8
                count += 1
    return exits, count


@inline
def _onward(exits: Array, links: Array, y: int, x: int, back: int) -> int:
    """The way on from a corner that was reached from `back`, or -1 at a junction or the tile's rim."""
    if min(y, x) == MARGIN or y == exits.shape[0] - MARGIN or x == exits.shape[1] - MARGIN:
        return -1
    others = exits[y, x] & ~(1 << back)
    if links[y, x]:
        return _bend(links[y, x], back)
    return 0 if others == 1 else 1 if others == 2 else 2 if others == 4 else 3 if others == 8 else -1


@kernel
def _follow(
    labels: Array, coverage: Array, links: Array, regions: Array, top: int, left: int, shape: Array
) -> tuple[Array, Array]:
    exits, total = _open_edges(labels)
    unused = exits.copy()
    runs, edges = np.empty(total, RUN), np.empty(total, np.uint8)
    made = filled = 0
    for loops in (False, True):
        for corner in np.flatnonzero(unused):
            for first in range(4):
                y, x = divmod(corner, labels.shape[1])
                framed = y + top in (0, shape[0]) or x + left in (0, shape[1])
                if not unused[y, x] >> first & 1 or not (loops or framed or _onward(exits, links, y, x, first) < 0):
                    continue
                run, direction = runs[made], first
                run.x, run.y, run.begin, run.head = x + left, y + top, filled, _node(links, y, x, first, top, left)
                ly, lx, ry, rx = _sides(y, x, first)
                run.left, run.right = regions[ly - 1, lx - 1], regions[ry - 1, rx - 1]
                while direction >= 0 and unused[y, x] >> direction & 1:
                    ly, lx, ry, rx = _sides(y, x, direction)
                    shift = 0
                    if coverage.size and min(labels[ly, lx], labels[ry, rx]) >= 0:
                        before, after = (
                            coverage[min(ly, ry), min(lx, rx)] + 0.5,
                            coverage[max(ly, ry), max(lx, rx)] + 0.5,
                        )
                        shift = round(30 * (before - after) / (before + after))
                    edges[filled] = (CENTRED + shift) << 2 | direction
                    filled += 1
                    unused[y, x] ^= 1 << direction
                    y, x, back = y + STEP_Y[direction], x + STEP_X[direction], direction ^ 2
                    unused[y, x] ^= 1 << back
                    framed = y + top in (0, shape[0]) or x + left in (0, shape[1])
                    direction = -1 if framed else _onward(exits, links, y, x, back)
                run.count, run.tail = filled - run.begin, _node(links, y, x, back, top, left)
                made += 1
    return runs[:made].copy(), edges


def trace_tile(
    labels: Array,
    corner: tuple[int, int],
    shape: tuple[int, int],
    *,
    coverage: Array | None = None,
    exact: bool = False,
) -> Traced:
    """Trace a tile whose first pixel is at `corner` (row, column) in a raster of `shape`.

    `labels` and `coverage` include a `MARGIN` on every side, and labels are -1 for no-data and beyond the raster.
    With `exact`, pixels that touch only at a corner are not joined.
    """
    # The raster's last edges belong to one more row and column of no-data.
    grow = [
        (0, int(start + size - 2 * MARGIN == end)) for start, size, end in zip(corner, labels.shape, shape, strict=True)
    ]
    labels = np.pad(labels.astype(np.int16), grow, constant_values=-1)
    coverage = np.zeros((0, 0), np.uint8) if coverage is None or exact else np.pad(coverage, grow)
    links = np.zeros(labels.shape, np.uint8) if exact else diagonal_links(labels, -1)
    core = np.s_[MARGIN - 1 : -MARGIN, MARGIN - 1 : -MARGIN]
    inner = labels[core].copy()
    regions, _, first = label_regions(inner, links[core].copy())
    runs, edges = _follow(labels, coverage, links, regions, corner[0] - MARGIN, corner[1] - MARGIN, np.array(shape))
    rows, columns = np.divmod(first, inner.shape[1])
    rims = regions[0].copy(), regions[-1].copy(), regions[:, 0].copy(), regions[:, -1].copy()
    return Traced(
        corner, Boundaries(runs, edges, inner.flat[first]), (rows + corner[0]) << 28 | columns + corner[1], rims
    )


@kernel
def join_pairs(count: int, pairs: Array) -> Array:
    """Number the groups that `pairs` (n, 2) make of `count` things, in the order of their first members."""
    parent = np.arange(count)
    for a, b in pairs:
        unite(parent, a, b)
    return number_sets(parent)


class RegionNumbers:
    """Finds which regions of tiles in reading order are one. They are numbered by their first pixels."""

    def __init__(self) -> None:
        self._count = 0
        self._firsts: list[Array] = []
        self._pairs = [np.empty((0, 2), np.int64)]
        self._bottoms: dict[int, Array] = {}
        self._right: Array = np.empty(0)

    def add(self, tile: Traced) -> None:
        """The regions in the tile's runs are given numbers that follow those of the tiles before it."""
        row, column = tile.corner
        top, bottom, left, right = (rim + np.int64(self._count) for rim in tile.rims)
        if row:
            self._join(top, self._bottoms[column])
        if column:
            self._join(left, self._right)
        self._bottoms[column], self._right = bottom, right
        tile.boundaries.runs["left"] += self._count
        tile.boundaries.runs["right"] += self._count
        self._firsts.append(tile.first)
        self._count += len(tile.first)

    def _join(self, rim: Array, other: Array) -> None:
        pairs = np.c_[rim, other]
        self._pairs.append(pairs[np.diff(pairs, axis=0, prepend=-1).any(1)])

    def final(self) -> Array:
        """For each of those numbers, that of the whole region."""
        rank = np.argsort(np.argsort(np.concatenate(self._firsts), kind="stable"))
        return np.asarray(join_pairs(self._count, rank[np.concatenate(self._pairs)])[rank])


def join_tiles(tiles: Iterable[Traced]) -> Boundaries:
    """One set of boundaries from tiles in reading order."""
    numbering, parts, filled = RegionNumbers(), [], 0
    for tile in tiles:
        numbering.add(tile)
        tile.boundaries.runs["begin"] += filled
        parts.append(tile.boundaries)
        filled += len(tile.boundaries.edges)
    return renumbered(Boundaries(*map(np.concatenate, zip(*parts, strict=True))), numbering.final())


def as_one_tile(boundaries: Boundaries) -> Traced:
    """The boundaries of a whole map, which has no neighbours."""
    rim = np.empty(0, np.int64)
    return Traced((0, 0), boundaries, np.arange(len(boundaries.classes)), (rim, rim, rim, rim))


def renumbered(boundaries: Boundaries, numbers: Array) -> Boundaries:
    """Give regions new `numbers`, and drop the runs between those that share one."""
    runs, edges, old = boundaries
    runs["left"], runs["right"] = numbers[runs["left"]], numbers[runs["right"]]
    classes = np.empty(numbers.max() + 1, np.int16)
    classes[numbers] = old
    return Boundaries(runs[runs["left"] != runs["right"]], edges, classes)
