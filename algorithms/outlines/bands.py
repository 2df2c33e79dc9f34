"""Sweeping a traced map from top to bottom, in bands that each have about the same length of boundary.

A boundary belongs to the band in which it ends, and is never cut. The bands depend on the map alone, and not on the
tiles in which it was traced.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from ..kernel import Array, kernel
from .pixel_edges import CENTRED, RUN, STEP_X, STEP_Y, Boundaries, region_areas, swept_areas
from .ragged import bounds_of, ranges
from .stitching import stitch
from .tracing import RegionNumbers, Traced

BAND_EDGES = 400_000
"""Pixel edges in a band. Drawing them takes about 100 MB, and two are drawn at a time."""
REACH = 32
"""Pixels. No boundary is drawn further than this from its pixel edges."""
WEST, NORTH, EAST, SOUTH = range(4)


class Shelf(Protocol):
    """Where arrays wait for their turn: a list, or a file that gives them back in order."""

    def append(self, arrays: tuple[Array, ...], /) -> None:
        """Put them last."""

    def __iter__(self) -> Iterator[tuple[Array, ...]]: ...


class Regions(NamedTuple):
    """Each region's class, its area and perimeter in pixels, and the last row of corners that it reaches."""

    classes: Array
    areas: Array
    perimeters: Array
    bottoms: Array


class Band(NamedTuple):
    """The whole boundaries that end above the row `limit`, and those near them that are left `waiting`.

    Nodes have the numbers of their corners, and regions those of the whole map. At the `shared` nodes, the boundaries
    meet those of other bands.
    """

    boundaries: Boundaries
    waiting: Boundaries
    limit: int
    shared: Array


@kernel
def _walk(runs: Array, edges: Array, rows: Array) -> Array:
    boxes = np.empty((len(runs), 4), np.int32)
    for i, run in enumerate(runs):
        x, y = np.int64(run.x), np.int64(run.y)
        west, north, east, south = x, y, x, y
        for edge in edges[run.begin : run.begin + run.count]:
            if len(rows):
                rows[y + min(STEP_Y[edge & 3], 0)] += 1
            x, y = x + STEP_X[edge & 3], y + STEP_Y[edge & 3]
            west, north, east, south = min(west, x), min(north, y), max(east, x), max(south, y)
        boxes[i, WEST], boxes[i, NORTH], boxes[i, EAST], boxes[i, SOUTH] = west, north, east, south
    return boxes


def run_boxes(runs: Array, edges: Array) -> Array:
    """West, north, east and south of each run."""
    return _walk(runs, edges, np.empty(0, np.int64))


@kernel
def count_bumps(runs: Array, edges: Array) -> tuple[int, int]:
    """Bumps and dents one or two pixels wide on the longer boundaries, and their pixel edges. Clean ones have none."""
    bumps = total = 0
    for run in runs:
        if run.count >= 20:
            own = edges[run.begin : run.begin + run.count]
            total += run.count
            for i in range(3, run.count):
                bumps += (own[i] ^ own[i - 2]) & 3 == 2 or (own[i] ^ own[i - 3]) & 3 == 2
    return bumps, total


def only(boundaries: Boundaries, chosen: Array) -> Boundaries:
    """Some of the runs, with just their own edges."""
    runs = boundaries.runs[chosen]
    edges = boundaries.edges[ranges(runs["begin"], runs["count"])]
    runs["begin"] = bounds_of(runs["count"])[:-1]
    return Boundaries(runs, edges, boundaries.classes)


def together(parts: list[Boundaries]) -> Boundaries:
    """The runs of several parts of one map."""
    runs = np.concatenate([part.runs for part in parts])
    offsets = bounds_of(np.array([len(part.edges) for part in parts]))[:-1]
    runs["begin"] += np.repeat(offsets, [len(part.runs) for part in parts])
    return Boundaries(runs, np.concatenate([part.edges for part in parts]), parts[0].classes)


class Sweep:
    """Takes in all the tiles, which wait on the `shelf`, and keeps only a few numbers for each of the `regions`."""

    is_measured = False
    """Whether any edge was placed between pixels."""

    def __init__(self, tiles: Iterable[Traced], shape: tuple[int, int], shelf: Shelf) -> None:
        self.shape, self._shelf, self._rows = shape, shelf, np.zeros(shape[0] + 1, np.int64)
        numbering = RegionNumbers()
        parts = [self._shelved(tile, numbering) for tile in tiles]
        self._numbers = numbers = numbering.final()
        classes, areas, perimeters, bottoms = map(np.concatenate, zip(*parts, strict=True))
        count = numbers.max() + 1
        self.regions = Regions(
            np.empty(count, np.int16),
            np.bincount(numbers, areas),
            np.bincount(numbers, perimeters),
            np.zeros(count, np.int32),
        )
        self.regions.classes[numbers] = classes
        np.maximum.at(self.regions.bottoms, numbers, bottoms)

    def _shelved(self, tile: Traced, numbering: RegionNumbers) -> Regions:
        runs, edges, classes = tile.boundaries
        sides, bottoms = np.r_[runs["left"], runs["right"]], np.zeros(len(classes), np.int32)
        np.maximum.at(bottoms, sides, np.tile(_walk(runs, edges, self._rows)[:, SOUTH], 2))
        areas = region_areas(tile.boundaries, swept_areas(runs, edges)[0])
        perimeters = np.bincount(sides, np.tile(runs["count"], 2), len(classes))
        self.is_measured |= bool((edges >> 2 != CENTRED).any())
        numbering.add(tile)
        self._shelf.append((np.array(tile.corner), runs, edges))
        return Regions(classes, areas, perimeters, bottoms)

    def _limits(self, most_edges: float) -> list[int]:
        passed = np.cumsum(self._rows)
        count = int(np.ceil(passed[-1] / most_edges))
        rows = np.searchsorted(passed, passed[-1] * np.arange(1, count) / max(count, 1))
        return [*np.unique(rows).tolist(), self.shape[0] + 1]

    def bands(self, most_edges: float) -> Iterator[Band]:
        """Those that have any boundaries, from the top down."""
        classes, tiles = self.regions.classes, iter(self._shelf)
        pool = [Boundaries(np.empty(0, RUN), np.empty(0, np.uint8), classes)]
        junctions, loaded = np.empty(0, np.int64), -1
        for limit in self._limits(most_edges):
            horizon = limit + REACH
            while loaded <= horizon and (tile := next(tiles, None)):
                (loaded, _), runs, edges = tile
                runs = runs.copy()  # The shelf may be read again.
                runs["left"], runs["right"] = self._numbers[runs["left"]], self._numbers[runs["right"]]
                pool.append(Boundaries(runs, edges, classes))
            pieces = together(pool)
            is_near = run_boxes(pieces.runs, pieces.edges)[:, NORTH] < horizon
            pool = [only(pieces, ~is_near)]
            whole = stitch(pieces._replace(runs=pieces.runs[is_near]), self.shape, horizon, junctions)
            del pieces
            ends_here = run_boxes(whole.runs, whole.edges)[:, SOUTH] < limit
            own, waiting = only(whole, ends_here), only(whole, ~ends_here)
            pool.append(waiting)
            shared = np.intersect1d(np.r_[junctions, nodes_of(waiting.runs).ravel()], nodes_of(own.runs))
            # Where a boundary has gone from a junction, the other two must not be taken for one.
            junctions = np.intersect1d(np.r_[junctions, nodes_of(own.runs).ravel()], nodes_of(waiting.runs))
            if len(own.runs):
                yield Band(own, waiting, limit, shared)


def nodes_of(runs: Array) -> Array:
    """The head and the tail (n, 2) of each run."""
    return np.stack([runs["head"], runs["tail"]], 1)
