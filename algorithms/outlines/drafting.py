"""Polygons as a draughtsman holds them: rings of lines, true arcs and splines, and each shared edge once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from ..kernel import Array, inline, kernel
from .arc_recognition import inside_arcs
from .arcs import RULED_SAG, find_arcs
from .ragged import bounds_of, ranges
from .rings import Rings
from .sharing import rings_of, vertex_names
from .splines import BETWEEN, KNOT, LEAST_SPANS, spline_marks

LEEWAY = 0.01
"""Pixels. Rounding moves a coordinate, or the middle of an arc, by no more than this."""
BULGE_DIGITS = 7


@dataclass(frozen=True)
class Paths:
    """Each path is the rows from one of the `firsts` to one of the `lasts`, which is its end.

    A row of the `table` is (x, y, bulge, mark), in which the mark is 1 for a vertex between the ends of a spline.
    """

    table: Array
    firsts: Array
    lasts: Array

    def __len__(self) -> int:
        return len(self.firsts)

    def __getitem__(self, index: int) -> Array:
        return self.table[self.firsts[index] : self.lasts[index] + 1]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def only(self, chosen: Array) -> "Paths":
        """Some of them, in the same table."""
        return Paths(self.table, self.firsts[chosen], self.lasts[chosen])

    def have(self, rows: Array) -> Array:
        """Which paths have any of the rows for which `rows` is true, but for their ends."""
        passed = bounds_of(rows)
        return np.asarray(passed[self.lasts] > passed[self.firsts])

    def have_splines(self) -> Array:
        """Which paths have one."""
        return np.asarray(self.have(self.table[:, 3] > 0) & (self.lasts - self.firsts >= 2 * LEAST_SPANS))

    def are_closed(self) -> Array:
        """Which paths end where they begin."""
        return np.asarray((self.table[self.firsts, :2] == self.table[self.lasts, :2]).all(1))

    def circles(self) -> Array:
        """`circle_of` each path, (n, 3)."""
        return _circles(self.table, self.firsts, self.lasts, self.are_closed())


@dataclass(frozen=True)
class Drafted:
    """The `outlines` of the rings, of which polygon k begins at `shells[k]`, and the `edges`, in the same table.

    `sides` has each edge as the polygons hold it. `pixel` is the size that the arcs suggest, or 0 if there are none.
    """

    outlines: Paths
    shells: Array
    edges: Paths
    sides: Paths
    pixel: float

    @property
    def rings(self) -> list[list[Array]]:
        """For each polygon its rings, shell first and without their ends."""
        return [[self.outlines[i][:-1] for i in range(*own)] for own in pairwise(self.shells)]

    def edge_lines(self) -> Array:
        """The edges as lines."""
        counts = self.sides.lasts - self.sides.firsts + 1
        owners = np.repeat(np.arange(len(counts)), counts)
        return np.asarray(shapely.linestrings(self.sides.table[ranges(self.sides.firsts, counts)], indices=owners))


@kernel
def _turns(points: Array, bounds: Array) -> Array:
    turns = np.empty(len(points))
    for ring in range(len(bounds) - 1):
        first, last = bounds[ring], bounds[ring + 1] - 1
        for i in range(first, last):
            turns[i] = np.angle(
                (points[i + 1] - points[i]) * np.conj(points[i] - points[i - 1 if i > first else last - 1])
            )
        turns[last] = turns[first]
    return turns


@kernel
def circle_of(ring: Array) -> tuple[float, float, float]:
    """The centre and the radius of a ring that is a whole circle. For any other, the radius is 0."""
    first, radius = 0j, 0.0
    for i in range(len(ring)):
        start, bulge = complex(ring[i - 1, 0], ring[i - 1, 1]), ring[i - 1, 2]
        if not bulge:
            return 0.0, 0.0, 0.0
        centre = start + (complex(ring[i, 0], ring[i, 1]) - start) * complex(0.5, (1 / bulge - bulge) / 4)
        first, radius = (first, radius) if i else (centre, abs(start - centre))
        if abs(centre - first) > 1e-4 * radius:
            return 0.0, 0.0, 0.0
    return first.real, first.imag, radius


@kernel
def _circles(table: Array, firsts: Array, lasts: Array, closed: Array) -> Array:
    circles = np.zeros((len(firsts), 3))
    for i in np.flatnonzero(closed):
        circles[i, 0], circles[i, 1], circles[i, 2] = circle_of(table[firsts[i] : lasts[i]])
    return circles


@kernel
def _start(xy: Array, turns: Array, openness: Array, are_nodes: Array, draws: Array) -> int:
    """Where a ring without its end should begin: on a node, and if possible on one from which it draws.

    A loop begins where its turning changes most, which the ring on its other side finds too.
    """
    start, count = -1, len(xy)
    for i in range(count):
        if are_nodes[i] and draws[i] and not draws[i - 1]:
            return i
        start = i if are_nodes[i] and start < 0 else start
    best = (-1, 0.0, 0.0, 0.0)
    for i in range(count if start < 0 else 0):
        change = round(abs(turns[i - 1] + turns[i + 1 - count] - 2 * turns[i]), 3)
        if (openness[i], change, xy[i, 0], xy[i, 1]) > best:
            start, best = i, (openness[i], change, xy[i, 0], xy[i, 1])
    return start


@inline
def _add_row(table: Array, made: int, x: float, y: float, bulge: float, mark: float) -> int:
    """An arc of over 180° that ends here is halved first, as GDAL, and so QGIS, misreads it in DXF."""
    before = table[made - 1, 2] if made else 0.0
    if abs(before) > 1:
        x0, y0 = table[made - 1, 0], table[made - 1, 1]
        table[made, 0], table[made, 1] = x0 + (x - x0 + (y - y0) * before) / 2, y0 + (y - y0 - (x - x0) * before) / 2
        table[made - 1, 2] = table[made, 2] = np.tan(np.arctan(before) / 2)
        table[made, 3], made = 0.0, made + 1
    table[made, 0], table[made, 1], table[made, 2], table[made, 3] = x, y, bulge, mark
    return made + 1


@kernel
def _draft(
    xy: Array, bounds: Array, are_nodes: Array, draws: Array, turns: Array, marks: Array, in_arc: Array, openness: Array
) -> tuple[Array, Array, Array, Array]:
    """The table and where each ring begins in it; the turned rings' vertices; and each edge's ends in both."""
    table, ring_bounds = np.empty((len(xy), 4)), np.zeros(len(bounds), np.int64)
    turned, edges = np.empty_like(xy), np.empty((len(xy), 4), np.int64)
    longest = np.diff(bounds).max()
    own_turns, fixed = np.empty(longest), np.empty(longest, np.bool_)
    made = found = 0
    for ring in range(len(bounds) - 1):
        first, count = bounds[ring], bounds[ring + 1] - 1 - bounds[ring]
        own = slice(first, first + count)
        start = _start(xy[own], turns[own], openness[own], are_nodes[own], draws[own])
        for k in range(count + 1):
            i = first + (start + k) % count
            turned[first + k, 0], turned[first + k, 1] = xy[i, 0], xy[i, 1]
            own_turns[k], fixed[k] = turns[i], k == 0 or k == count or are_nodes[i] or not in_arc[i]
        bulges, is_drawing = find_arcs(turned[first : first + count + 1], own_turns, fixed), False
        for k in range(count + 1):
            i = first + (start + k) % count
            if not np.isnan(bulges[k]):
                made = _add_row(table, made, xy[i, 0], xy[i, 1], bulges[k], 1.0 if k < count and marks[i] > 0 else 0.0)
            if k == 0 or k == count or are_nodes[i]:
                if is_drawing:
                    edges[found, 1], edges[found, 3], found = made - 1, first + k, found + 1
                edges[found, 0], edges[found, 2], is_drawing = made - 1, first + k, draws[i]
        ring_bounds[ring + 1] = made
    return table[:made], ring_bounds, turned, edges[:found].copy()


def _joined(edges: Paths) -> Array:
    """The first of each chain of edges that follow one another. A spline would turn all its chain into one."""
    are_plain = ~edges.have_splines()
    follows = (edges.firsts[1:] == edges.lasts[:-1]) & are_plain[1:] & are_plain[:-1]
    return np.flatnonzero(np.r_[True, ~follows][: len(edges)])


def draft_rings(rings: Rings, joined: bool = False) -> Drafted:
    """Find the arcs and splines that we drew. Any other run of sides stays as it is, however round it looks.

    Edges end at every node, unless they are `joined` into as few as a pen would draw without being lifted.
    """
    xy, bounds, shells, are_nodes, draws = rings
    points = xy.view(complex).ravel()
    turns = _turns(points, bounds)
    marks = spline_marks(points, turns, are_nodes, bounds)
    in_arc = inside_arcs(points, turns, are_nodes | (marks != 0), bounds)
    openness = np.select([in_arc | (marks == BETWEEN), marks == KNOT], [0, 1], 2)
    table, ring_bounds, turned, ends = _draft(xy, bounds, are_nodes, draws, turns, marks, in_arc, openness)
    if joined and len(ends):
        heads = _joined(Paths(table, ends[:, 0], ends[:, 1]))
        tails = np.r_[heads[1:], len(ends)] - 1
        ends = np.c_[ends[heads, 0], ends[tails, 1], ends[heads, 2], ends[tails, 3]]
    curved = np.flatnonzero(in_arc[:-1] & in_arc[1:] & np.isin(np.arange(1, len(xy)), bounds, invert=True))
    sags = np.abs(points[curved + 1] - points[curved]) * np.abs(turns[curved]) / 8
    pixel = float(np.quantile(sags, 0.99)) / RULED_SAG if len(sags) else 0
    firsts, lasts, first_vertices, last_vertices = ends.T.copy()
    outlines = Paths(table, ring_bounds[:-1], ring_bounds[1:] - 1)
    return Drafted(outlines, shells, Paths(table, firsts, lasts), Paths(turned, first_vertices, last_vertices), pixel)


def draft(polygons: Array, joined: bool = False) -> Drafted:
    """`draft_rings` of single polygons that share their vertices."""
    if not len(polygons):
        none = Paths(np.empty((0, 4)), np.empty(0, np.int64), np.empty(0, np.int64))
        return Drafted(none, np.zeros(1, np.int64), none, none, 0)
    return draft_rings(rings_of(polygons), joined)


def decimals_for(pixel: float) -> int:
    """The fewest that keep a coordinate within `LEEWAY`, where a pixel has this length."""
    return max(int(np.ceil(-np.log10(2 * LEEWAY * pixel))), 0)


def rounded(drafted: Drafted, pixel: float, is_all_ours: bool) -> Drafted:
    """Without the digits that would only lengthen a file, where a `pixel` has this length.

    Unless it `is_all_ours`, only the rings that have our arcs are rounded, and what a user drew stays exact.
    """
    if not pixel:
        return drafted
    table, outlines = drafted.outlines.table.copy(), drafted.outlines
    is_ours = table[:, 3] == 0  # A spline's control points would magnify the rounding of its vertices.
    if not is_all_ours:
        names, is_named = vertex_names(table[:, :2]), np.zeros(len(table), bool)
        is_named[names[np.repeat(outlines.have(table[:, 2] != 0), outlines.lasts - outlines.firsts + 1)]] = True
        is_ours &= is_named[names]
    arcs = np.flatnonzero(table[:, 2])
    chords = np.hypot(*(table[arcs + 1, :2] - table[arcs, :2]).T)
    steps = 10 ** np.ceil(np.log10(chords / (4 * LEEWAY * pixel))).clip(2, BULGE_DIGITS)
    table[arcs, 2] = np.round(table[arcs, 2] * steps) / steps
    table[:, :2] = np.where(is_ours[:, None], table[:, :2].round(decimals_for(pixel)), table[:, :2])
    table[arcs[(table[arcs + 1, :2] == table[arcs, :2]).all(1)], 2] = 0  # No arc joins a point to itself.
    return replace(
        drafted, outlines=replace(outlines, table=table), edges=replace(drafted.edges, table=table), pixel=pixel
    )
