"""Putting shared boundaries together into the rings of polygons."""

import numpy as np
import shapely

from ..kernel import Array, kernel
from .pixel_edges import Boundaries, swept_areas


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
    sides: Array, bounds: Array, order: Array, firsts: Array, vertices: Array, starts: Array
) -> tuple[Array, Array]:
    points, offsets = np.empty((2 * len(vertices) + len(order), 2)), np.zeros(len(order) + 1, np.int64)
    filled = 0
    for made, ring in enumerate(order):
        for side in sides[bounds[ring] : bounds[ring + 1]]:
            first, last = firsts[side // 2], firsts[side // 2 + 1]
            for k in range(last - first):
                span = last - 1 - k if side % 2 else first + k
                for step in range(starts[span + 1] - starts[span] - 1):
                    vertex = starts[span + 1] - 1 - step if side % 2 else starts[span] + step
                    points[filled, 0], points[filled, 1], filled = vertices[vertex, 0], vertices[vertex, 1], filled + 1
        points[filled] = points[offsets[made]]
        offsets[made + 1] = filled = filled + 1
    return points[:filled], offsets


def assemble(boundaries: Boundaries, span_runs: Array, vertices: Array, starts: Array) -> Array:
    """A polygon for each region, from the vertices of its boundaries' spans. The outside gets a wide frame."""
    runs, edges, classes = boundaries
    sides, bounds, regions = _link(runs, edges)
    swept = np.outer(swept_areas(runs, edges)[0], (1, -1)).ravel()
    order = np.lexsort((np.add.reduceat(swept[sides], bounds[:-1]) < 0, regions))  # Shells before holes.
    firsts = np.searchsorted(span_runs, np.arange(len(runs) + 1))
    points, offsets = _gather(sides, bounds, order, firsts, vertices, starts)
    frame = shapely.get_coordinates(shapely.box(*(vertices.min(0) - 9), *(vertices.max(0) + 9)))
    rings = np.r_[0, 1 + np.searchsorted(regions[order], np.arange(1, len(classes) + 1))]
    return np.asarray(
        shapely.from_ragged_array(shapely.GeometryType.POLYGON, np.r_[frame, points], (np.r_[0, offsets + 5], rings))
    )
