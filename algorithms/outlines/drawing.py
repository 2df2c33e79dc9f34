"""From traced tiles to a gap-free set of polygons."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from ..kernel import Array
from .arcs import flatten
from .balance import Balance
from .boxes import BLOCK, blocks_of
from .crossings import find_crossings
from .curves import Tolerance
from .fillets import round_kinks
from .knots import Knots, anchor_spans, place_knots
from .margins import trace_padded, with_margins
from .mending import mend, stray_ends
from .pixel_edges import CENTRED, Boundaries
from .rings import assemble
from .spans import EXACT, fit_spans, roughness
from .specks import absorb_specks
from .stitching import stitch
from .tracing import Traced, join_tiles

AREA_ERROR = 0.003
BATCH = 100_000
Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


def _tolerance(boundaries: Boundaries, smoothing: float) -> Tolerance:
    """Edges that were measured between pixels are followed more closely, and ragged ones more loosely."""
    measured = bool((boundaries.edges >> 2 != CENTRED).any())
    ragged = 0 if measured else min(roughness(boundaries.runs, boundaries.edges), 0.1)
    blur, *allowed = (
        (0.3, 0.12, 0.008, 0.6) if measured else (0.5, 0.06 + 3 * ragged, 0.0005 + 0.8 * ragged, 0.22 + 30 * ragged)
    )
    return Tolerance(blur * min(smoothing, 1), *(limit * smoothing**2 for limit in allowed))


def _fitted(boundaries: Boundaries, loops: Array, smoothing: float, each: Map) -> Array:
    runs, edges, _ = boundaries
    tolerance = _tolerance(boundaries, smoothing)
    cuts = np.r_[0, 1 + np.flatnonzero(np.diff(np.cumsum(runs["count"]) // BATCH)), len(runs)]
    return np.concatenate(
        list(each(lambda batch: fit_spans(runs, loops, edges, batch[0], batch[1], tolerance), list(pairwise(cuts))))
    )


def _leaps(polygons: Array, knots: Knots) -> Array:
    """Faults for the lines and arcs near an island that one of them has swept past without touching it."""
    faults = np.full((len(knots.ends), 2), np.nan)
    for reason in shapely.is_valid_reason(polygons[~shapely.is_valid(polygons)]):
        place = np.array(re.findall(r"-?[\d.]+(?:e-?\d+)?", reason)[-2:], float)
        first, second = knots.places[knots.ends.T]
        reach = 4 + np.hypot(*(second - first).T) * (0.5 + np.abs(knots.bulges))
        faults[np.hypot(*((first + second) / 2 - place).T) < reach] = place
    return faults


class _Draft:
    """Spans on their way to being valid polygons."""

    def __init__(self, boundaries: Boundaries, loops: Array, spans: Array, shape: tuple[int, int]) -> None:
        self.boundaries, self.loops, self.shape = boundaries, loops, shape
        self.balance = Balance(boundaries, shape)
        self.take(spans)

    def take(self, spans: Array) -> None:
        self.spans, self.anchors = spans, anchor_spans(spans, self.boundaries.runs, self.loops, self.boundaries.edges)
        self.draw()

    def draw(self) -> None:
        self.sharp = place_knots(self.spans, self.anchors, self.shape)
        self.knots = round_kinks(self.spans, self.loops, self.sharp)

    def shift(self, *steps: Callable[[Array, Knots], None]) -> None:
        for step in steps:
            step(self.spans, self.knots)
            self.draw()

    def around(self, regions: Array) -> Array:
        """Which spans bound the chosen regions."""
        runs = self.boundaries.runs
        return np.asarray((regions[runs["left"]] | regions[runs["right"]])[self.spans["run"]])

    def mend(self, faults: Array | None = None, freeze: Array | bool = False) -> None:
        """Mend at `faults`, one for each line or arc, and at stray ends; put the spans `freeze` on their pixels."""
        places = np.full((len(self.spans), 2), np.nan)
        if faults is not None:
            found = ~np.isnan(faults[:, 0])
            places[self.knots.owners[found]] = faults[found]
        stray = stray_ends(self.spans, self.sharp.places, self.sharp.ends)
        self.take(mend(self.spans, self.boundaries.edges, places, stray, np.where(freeze, EXACT, self.spans["hold"])))

    def polygons(self) -> Array:
        balance, tries = self.balance, 0
        self.mend()
        self.shift(balance.fit_regions, balance.fit_regions, balance.fit_classes, balance.fit_classes)
        while True:
            knots, areas = self.knots, balance.areas(self.spans, self.knots)
            vertices, starts = flatten(knots.places, knots.ends, knots.bulges)
            faults = find_crossings(vertices, starts, knots.ends)
            inverted = self.around(np.r_[False, areas[1:] < 0.02])[knots.owners]
            faults[inverted] = self.anchors[1][knots.owners[inverted]]
            wrong = balance.errors(areas) > AREA_ERROR
            if not np.isnan(faults).all():
                self.mend(faults)
            elif wrong.any() and (tries := tries + 1) % 4:
                self.shift(balance.fit_classes)
            elif wrong.any():  # A class of a few pixels may have no smooth outline of the right area.
                self.mend(freeze=self.around(wrong[balance.kinds]))
            else:
                polygons = assemble(self.boundaries, self.spans["run"][knots.owners], vertices, starts)
                faults = _leaps(polygons, knots)
                if np.isnan(faults).all():
                    return polygons
                self.mend(faults)


def draw_polygons(
    tiles: Iterable[Traced], shape: tuple[int, int], *, smoothing: float = 1, min_area: float = 0,
    colours: Array | None = None, each: Map = map,
) -> tuple[Array, Array]:  # fmt: skip
    """Polygons, in pixel coordinates, and their classes, from `tiles` that were traced `exact` if `smoothing` is 0.

    They form a valid coverage, and each class has the area of its pixels to within `AREA_ERROR`. Regions of fewer
    than `min_area` pixels are absorbed first, with the help of the classes' `colours`. `each` may run in threads.
    """
    boundaries = join_tiles(tiles)
    if not len(boundaries.runs):
        return np.empty(0, object), np.empty(0, np.int16)
    if min_area > 1:
        colours = np.zeros((boundaries.classes.max() + 1, 3)) if colours is None else colours
        boundaries = absorb_specks(boundaries, float(min_area), colours)
    boundaries, loops = stitch(boundaries, shape)
    spans = _fitted(boundaries, loops, float(smoothing), each)
    if smoothing:
        polygons = _Draft(boundaries, loops, spans, shape).polygons()
    else:
        ends, _, corners, _ = anchor_spans(spans, boundaries.runs, loops, boundaries.edges)
        polygons = assemble(boundaries, spans["run"], *flatten(corners, ends, np.zeros(len(spans))))
    painted = boundaries.classes >= 0
    return polygons[painted], boundaries.classes[painted]


def trace_array(
    labels: Array, *, coverage: Array | None = None, exact: bool = False, tile: int = BLOCK
) -> Iterator[Traced]:
    """The traced tiles of a class map that is in memory."""
    chunks = (
        (box.corner, labels[box], None if coverage is None else coverage[box]) for box in blocks_of(labels.shape, tile)
    )
    return (trace_padded(padded, labels.shape, exact) for padded in with_margins(chunks, labels.shape))
