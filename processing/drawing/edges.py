"""The edges of polygons as a line drawing, in which nothing is drawn twice."""

from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ...algorithms.outlines.rings import Rings
from ...algorithms.outlines.sharing import rings_of

CROSSING = 4
"""In reaches. An edge that is near a stroke for less than this length only crosses it."""
STRAYING, STRAYING_LENGTH = 1.6, 6
"""In reaches. A stroke's border may stray this far from it, for this length. One that does more is another edge."""
BLOCK = 20_000
"""How many edges are sampled at a time."""


class Remains(NamedTuple):
    """Lines that are left of some edges, the index of the edge of each, and whether each is that edge, `whole`."""

    lines: Array
    owners: Array
    whole: Array


def shared_edges(polygons: Array) -> Array:
    """The boundaries of single polygons as lines, with each side that two of them share only once."""
    return drawn_edges(rings_of(polygons)) if len(polygons) else np.empty(0, object)


def drawn_edges(rings: Rings) -> Array:
    """The sides that these rings draw, as lines from node to node."""
    sides = np.flatnonzero(rings.draws)
    if not len(sides):
        return np.empty(0, object)
    return _chains(rings.xy, sides, (np.diff(sides, prepend=-2) > 1) | rings.are_nodes[sides])


def _chains(xy: Array, sides: Array, begins: Array) -> Array:
    """Lines from the `sides` between `xy[i]` and `xy[i + 1]`. Each runs on until the next side that `begins` one."""
    after = np.r_[np.flatnonzero(begins)[1:], len(sides)]
    vertices = np.insert(sides, after, sides[after - 1] + 1)
    owners = np.repeat(np.arange(len(after)), np.diff(after, prepend=0) + 1)
    return np.asarray(shapely.linestrings(xy[vertices], indices=owners))


def _samples(lines: Array, step: float | Array) -> tuple[Array, Array, Array]:
    """Points at most a `step` apart along lines, the index of each one's line, and which of them are vertices."""
    xy, owners = shapely.get_coordinates(lines, return_index=True)
    sides = np.diff(xy, axis=0, append=xy[-1:]) * (np.diff(owners, append=-1) == 0)[:, None]
    counts = np.maximum(np.ceil(np.hypot(*sides.T) / np.broadcast_to(step, len(lines))[owners]), 1).astype(np.int64)
    vertex = np.repeat(np.arange(len(xy)), counts)
    along = (np.arange(len(vertex)) - (np.cumsum(counts) - counts)[vertex]) / counts[vertex]
    return xy[vertex] + along[:, None] * sides[vertex], owners[vertex], along == 0


def _runs(values: Array, owners: Array) -> tuple[Array, Array]:
    """The first and the last index of each run of equal values on one line."""
    first = np.flatnonzero(np.r_[True, (values[1:] != values[:-1]) | (owners[1:] != owners[:-1])])
    return first, np.r_[first[1:], len(values)] - 1


class Strokes:
    """Centre lines, each of which stands for all edges that run along it within its reach."""

    def __init__(self, lines: Array, reaches: Array) -> None:
        from scipy.spatial import KDTree  # It is slow to import, and most drawings have no lines.

        self.step = float(np.median(reaches)) / 2
        self.points, owners, _ = _samples(lines, np.minimum(reaches / 2, self.step).clip(self.step / 4))
        self.reaches = reaches[owners]
        self.tree = KDTree(self.points)

    def remains(self, edges: Array) -> Remains:
        """What the strokes leave of the edges. One that runs into a stroke is carried on to its centre line."""
        blocks = [self._remains(edges[start : start + BLOCK], start) for start in range(0, len(edges), BLOCK)]
        return Remains(*map(np.concatenate, zip(*blocks, strict=True)))

    def _drawn(self, xy: Array, owners: Array) -> tuple[Array, Array]:
        """For points along edges: whether a stroke draws them, and the index of the nearest point on a stroke."""
        distances, nearest = self.tree.query(xy, distance_upper_bound=STRAYING * self.reaches.max())
        nearest = nearest.clip(max=len(self.points) - 1)
        reaches = self.reaches[nearest]
        away = distances / reaches
        travelled = np.r_[0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T))]

        near = away <= 1
        first, last = _runs(near, owners)
        is_whole = (np.diff(owners, prepend=-1)[first] != 0) & (np.diff(owners, append=-1)[last] != 0)
        is_brief = travelled[last] - travelled[first] < STRAYING_LENGTH * reaches[first]
        near |= np.repeat((np.maximum.reduceat(away, first) <= STRAYING) & is_brief & ~is_whole, last - first + 1)

        first, last = _runs(near, owners)
        is_inner = (np.diff(owners, prepend=-1)[first] == 0) & (np.diff(owners, append=-1)[last] == 0)
        crosses = is_inner & (travelled[last] - travelled[first] < CROSSING * reaches[first])
        return near & ~np.repeat(crosses, last - first + 1), nearest

    def _remains(self, edges: Array, offset: int) -> Remains:
        xy, owners, is_vertex = _samples(edges, self.step)
        drawn, nearest = self._drawn(xy, owners)
        first, last = _runs(drawn, owners)
        first, last = first[~drawn[first]], last[~drawn[first]]
        joins_before = np.diff(owners, prepend=-1)[first] == 0
        joins_after = np.diff(owners, append=-1)[last] == 0

        is_vertex[first] = is_vertex[last] = True
        kept = np.flatnonzero(is_vertex & ~drawn)
        before, after = first[joins_before], last[joins_after]
        points = np.r_[xy[kept], self.points[nearest[before - 1]], self.points[nearest[after + 1]]]
        order = np.argsort(np.r_[kept, before - 0.25, after + 0.25], kind="stable")
        pieces = np.searchsorted(first, np.r_[kept, before, after][order], "right") - 1
        lines = shapely.linestrings(points[order], indices=pieces) if len(first) else np.empty(0, object)
        return Remains(np.asarray(lines), owners[first] + offset, ~joins_before & ~joins_after)
