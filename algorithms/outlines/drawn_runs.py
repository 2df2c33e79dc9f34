"""Boundaries that are drawn, and wait until the regions on both their sides are complete."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .bands import EAST, NORTH, REACH, SOUTH, WEST, nodes_of, only, run_boxes, together
from .crossings import STRANGER, Obstacles
from .knots import HAIR
from .pixel_edges import STEP_X, STEP_Y, Boundaries
from .ragged import bounds_of, chosen_lists, joined_bounds
from .stitching import are_loops


class DrawnRuns(NamedTuple):
    """Runs with their `run_boxes`, and their vertices. Those of run i, both ends included, begin at `bounds[i]`."""

    boundaries: Boundaries
    boxes: Array
    vertices: Array
    bounds: Array

    def only(self, chosen: Array) -> "DrawnRuns":
        """Those for which `chosen` is true."""
        if chosen.all():
            return self
        vertices, bounds = chosen_lists(self.vertices, self.bounds, chosen)
        return DrawnRuns(only(self.boundaries, chosen), self.boxes[chosen], vertices, bounds)

    def around(self, regions: Array) -> "DrawnRuns":
        """Those that bound a region for which `regions` is true."""
        runs = self.boundaries.runs
        return self.only(regions[runs["left"]] | regions[runs["right"]])


def all_of(parts: list[DrawnRuns]) -> DrawnRuns:
    """Several parts of one map as one."""
    boundaries, boxes, vertices, bounds = zip(*parts, strict=True)
    return DrawnRuns(together(list(boundaries)), np.concatenate(boxes), np.concatenate(vertices), joined_bounds(bounds))


@kernel
def _corners(runs: Array, edges: Array, loops: Array) -> Array:
    corners, made = np.empty((runs["count"].sum() + len(runs), 2)), 0
    for i, run in enumerate(runs):
        own, x, y = edges[run.begin : run.begin + run.count], np.int64(run.x), np.int64(run.y)
        for k in range(run.count + 1):
            before, after = own[k - 1] & 3, own[k % run.count] & 3
            cut = HAIR if loops[i] or 0 < k < run.count else 0.0
            corners[made, 0] = x + cut * (STEP_X[after] - STEP_X[before])
            corners[made, 1] = y + cut * (STEP_Y[after] - STEP_Y[before])
            x, y, made = x + STEP_X[after], y + STEP_Y[after], made + 1
    return corners


def on_pixel_edges(boundaries: Boundaries) -> DrawnRuns:
    """As they are drawn if all else fails."""
    runs, edges, _ = boundaries
    corners = _corners(runs, edges, are_loops(runs))
    return DrawnRuns(boundaries, run_boxes(runs, edges), corners, bounds_of(runs["count"] + 1))


def near(parts: list[DrawnRuns], boundaries: Boundaries, shape: tuple[int, int]) -> list[DrawnRuns]:
    """Of each part, the runs that may come within `REACH` of the `boundaries`."""
    if not parts:
        return []
    columns, rows = (on_pixel_edges(boundaries).vertices / REACH).astype(np.int64).T
    cells = np.zeros((shape[0] // REACH + 5, shape[1] // REACH + 5), np.int32)
    cells[rows + 2, columns + 2] = 1
    sums = cells.cumsum(0).cumsum(1)
    found = []
    for part in parts:
        box = part.boxes.T // REACH
        west, north, east, south = box[WEST], box[NORTH], box[EAST] + 3, box[SOUTH] + 3
        found.append(part.only(sums[south, east] - sums[north, east] - sums[south, west] + sums[north, west] > 0))
    return found


def as_obstacles(drawn: DrawnRuns, nodes: Array, regions: Array) -> Obstacles:
    """For a band that numbers its `nodes` and `regions`, which are in order, from 0."""

    def own_numbers(values: Array, known: Array) -> Array:
        places = np.searchsorted(known, values).clip(max=len(known) - 1)
        return np.where(known[places] == values, places, STRANGER)

    runs = drawn.boundaries.runs
    beside = own_numbers(np.stack([runs["left"], runs["right"]], 1), regions)
    return Obstacles(drawn.vertices, drawn.bounds, own_numbers(nodes_of(runs), nodes), beside)
