"""Putting shared boundaries together into the rings of polygons."""

from typing import NamedTuple

import numpy as np
import shapely

from ..kernel import Array, kernel
from .pixel_edges import Boundaries, swept_areas
from .ragged import bounds_of


class Rings(NamedTuple):
    """Polygons as arrays. Ring i begins at `xy[bounds[i]]` and is closed, and polygon k begins at ring `shells[k]`.

    Boundaries meet at the vertices that `are_nodes`. Of the two rings that share a side, just one `draws` it, which is
    stated at the vertex that the side leaves.
    """

    xy: Array
    bounds: Array
    shells: Array
    are_nodes: Array
    draws: Array

    def polygons(self) -> Array:
        """As geometries."""
        return np.asarray(shapely.from_ragged_array(shapely.GeometryType.POLYGON, self.xy, (self.bounds, self.shells)))

    def part(self, first: int, end: int) -> "Rings":
        """Some of the rings. The first and the last polygon may lack rings."""
        own = slice(self.bounds[first], self.bounds[end])
        shells = np.unique(self.shells.clip(first, end)) - first
        return Rings(
            self.xy[own], self.bounds[first : end + 1] - own.start, shells, self.are_nodes[own], self.draws[own]
        )

    def areas(self) -> Array:
        """Of the polygons."""
        areas = _ring_areas(self.xy, self.bounds)
        return np.asarray(2 * areas[self.shells[:-1]] - np.add.reduceat(areas, self.shells[:-1]))


@kernel
def _ring_areas(xy: Array, bounds: Array) -> Array:
    areas = np.zeros(len(bounds) - 1)
    for ring in range(len(areas)):
        for i in range(bounds[ring], bounds[ring + 1] - 1):
            areas[ring] += (xy[i, 0] + xy[i + 1, 0] - 2 * xy[bounds[ring], 0]) * (xy[i + 1, 1] - xy[i, 1]) / 2
    return np.abs(areas)


@kernel
def _link(runs: Array, edges: Array) -> tuple[Array, Array, Array]:
    """Rings as lists of sides (2i is run i forwards, 2i + 1 backwards), where each ends, and each one's region."""
    leaving = np.full((max(runs["head"].max(), runs["tail"].max()) + 1, 4), -1)
    for i, run in enumerate(runs):
        leaving[run.head, edges[run.begin] & 3] = 2 * i
        leaving[run.tail, edges[run.begin + run.count - 1] & 3 ^ 2] = 2 * i + 1
    owners = np.stack((runs["left"], runs["right"]), 1).ravel()
    sides, used = np.empty(len(owners), np.int64), np.zeros(len(owners), np.bool_)
    bounds, filled = [0], 0
    for side in range(len(owners)):
        while not used[side]:
            sides[filled], used[side], filled = side, True, filled + 1
            run = runs[side // 2]
            node = run.head if side % 2 else run.tail
            heading = edges[run.begin] & 3 ^ 2 if side % 2 else edges[run.begin + run.count - 1] & 3
            # Turning away from the region first makes a shell and a hole of a ring that would touch itself.
            for turn in (3, 0, 1):
                onward = leaving[node, (heading + turn) % 4]
                if onward >= 0 and owners[onward] == owners[side]:
                    side = onward
                    break
        if filled > bounds[-1]:
            bounds.append(filled)
    ends = np.array(bounds)
    return sides, ends, owners[sides[ends[:-1]]]


def ring_of_sides(boundaries: Boundaries) -> Array:
    """For each run, the numbers of the rings on its left and on its right."""
    sides, bounds, _ = _link(boundaries.runs, boundaries.edges)
    rings = np.empty(len(sides), np.int64)
    rings[sides] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    return rings.reshape(-1, 2)


@kernel
def _gather(
    sides: Array, bounds: Array, order: Array, vertices: Array, starts: Array, loops: Array, drawn_sides: Array
) -> tuple[Array, Array, Array, Array]:
    offsets = np.zeros(len(order) + 1, np.int64)
    for made, ring in enumerate(order):
        offsets[made + 1] = offsets[made] + 1
        for side in sides[bounds[ring] : bounds[ring + 1]]:
            offsets[made + 1] += starts[side // 2 + 1] - starts[side // 2] - 1
    xy, are_nodes, draws = np.empty((offsets[-1], 2)), np.zeros(offsets[-1], np.bool_), np.zeros(offsets[-1], np.bool_)
    for made, ring in enumerate(order):
        first = filled = offsets[made]
        for side in sides[bounds[ring] : bounds[ring + 1]]:
            run = side // 2
            are_nodes[filled] = not loops[run]
            for step in range(starts[run + 1] - starts[run] - 1):
                vertex = starts[run + 1] - 1 - step if side % 2 else starts[run] + step
                xy[filled, 0], xy[filled, 1], draws[filled] = (
                    vertices[vertex, 0],
                    vertices[vertex, 1],
                    drawn_sides[side],
                )
                filled += 1
        xy[filled, 0], xy[filled, 1], are_nodes[filled] = xy[first, 0], xy[first, 1], are_nodes[first]
    return xy, offsets, are_nodes, draws


def with_own_nodes(runs: Array) -> tuple[Array, Array]:
    """A copy of runs with their nodes numbered from 0, and the old number of each node."""
    runs = runs.copy()
    nodes, numbers = np.unique([runs["head"], runs["tail"]], return_inverse=True)
    runs["head"], runs["tail"] = numbers.reshape(2, -1)
    return runs, nodes


def assemble(boundaries: Boundaries, loops: Array, vertices: Array, starts: Array, wanted: Array) -> Rings:
    """A polygon for each region that is `wanted`, from all the runs around it, which begin at `starts`."""
    runs, edges, classes = boundaries
    sides, bounds, regions = _link(with_own_nodes(runs)[0], edges)
    swept = np.outer(swept_areas(runs, edges)[0], (1, -1)).ravel()
    order = np.lexsort((np.add.reduceat(swept[sides], bounds[:-1]) < 0, regions))  # Shells before holes.
    order = order[wanted[regions[order]]]
    right_draws = classes[runs["right"]] >= 0
    drawn_sides = np.stack([~right_draws, right_draws], 1).ravel()
    xy, offsets, are_nodes, draws = _gather(sides, bounds, order, vertices, starts, loops, drawn_sides)
    return Rings(xy, offsets, bounds_of(np.unique(regions[order], return_counts=True)[1]), are_nodes, draws)
