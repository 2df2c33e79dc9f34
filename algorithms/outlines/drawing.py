"""From traced tiles to a gap-free set of polygons."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..kernel import Array
from .arcs import flatten
from .balance import Balance
from .boxes import BLOCK, blocks_of
from .crossings import find_crossings
from .curves import Tolerance
from .fillets import round_kinks
from .free_curves import Sides, with_splines
from .knots import Knots, anchor_spans, place_knots
from .margins import trace_padded, with_margins
from .mending import mend, stray_ends
from .pixel_edges import CENTRED, Boundaries
from .regularising import Ruling, rule_boundaries
from .rings import assemble
from .ruled_knots import Departure, departure_of, ends_off_rules, ruled_knots
from .spans import EXACT, ROUNDED, UNRULED, fit_spans, roughness
from .specks import absorb_specks
from .stitching import stitch
from .tracing import Traced, join_tiles

AREA_ERROR = 0.003
BATCH = 100_000
PATIENCE = 3
"""The rounds of mending in which only free spans give way."""
Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


def _tolerance(boundaries: Boundaries, smoothing: float) -> Tolerance:
    """Edges that were measured between pixels are followed more closely, and ragged ones more loosely."""
    measured = bool((boundaries.edges >> 2 != CENTRED).any())
    ragged = 0 if measured else min(roughness(boundaries.runs, boundaries.edges), 0.1)
    blur, *allowed = (
        (0.3, 0.12, 0.008, 0.6) if measured else (0.5, 0.06 + 3 * ragged, 0.0005 + 0.8 * ragged, 0.22 + 30 * ragged)
    )
    return Tolerance(blur * min(smoothing, 1), *(limit * smoothing**2 for limit in allowed))


def _fitted(runs: Array, loops: Array, edges: Array, tolerance: Tolerance, each: Map) -> Array:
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
    """Spans on their way to being valid polygons, in which each class has the area of its pixels."""

    drift: Array = np.empty(0, np.complex64)

    def __init__(self, boundaries: Boundaries, loops: Array, spans: Array, shape: tuple[int, int]) -> None:
        self.boundaries, self.loops, self.shape, self.tries = boundaries, loops, shape, 0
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

    def stray(self) -> Array:
        return stray_ends(self.spans, self.sharp.places, self.sharp.ends)

    def mend(self, faults: Array | None = None, freeze: Array | bool = False) -> None:
        """Mend at `faults`, one for each line or arc, and at stray ends; put the spans `freeze` on their pixels."""
        places = np.full((len(self.spans), 2), np.nan)
        if faults is not None:
            found = ~np.isnan(faults[:, 0])
            places[self.knots.owners[found]] = faults[found]
        holds = np.where(freeze, EXACT, self.spans["hold"])
        self.take(mend(self.spans, self.boundaries.edges, places, self.stray(), holds))

    def begin(self) -> None:
        self.mend()
        balance = self.balance
        self.shift(balance.fit_regions, balance.fit_regions, balance.fit_classes, balance.fit_classes)

    def improve(self, areas: Array) -> bool:
        """Whether anything was left to do for spans that do not cross."""
        wrong = self.balance.errors(areas) > AREA_ERROR
        self.tries += bool(wrong.any())
        if wrong.any() and self.tries % 4:
            self.shift(self.balance.fit_classes)
        elif wrong.any():  # A class of a few pixels may have no smooth outline of the right area.
            self.mend(freeze=self.around(wrong[self.balance.kinds]))
        return bool(wrong.any())

    def polygons(self, tolerance: Tolerance) -> Array:
        self.begin()
        while True:
            spans, knots, areas = self.spans, self.knots, self.balance.areas(self.spans, self.knots)
            ruled = spans["rule"][knots.owners] != UNRULED
            sides = Sides(
                *flatten(knots.places, knots.ends, knots.bulges, ruled), knots.ends, spans["run"][knots.owners]
            )
            faults = find_crossings(sides.vertices, sides.starts, sides.ends)
            inverted = self.around(np.r_[False, areas[1:] < 0.02])[knots.owners]
            faults[inverted] = self.anchors[1][knots.owners[inverted]]
            if not np.isnan(faults).all():
                self.mend(faults)
            elif not self.improve(areas):
                sides = with_splines(
                    sides, spans, self.sharp, knots.owners, self.boundaries, self.loops, self.drift, tolerance
                )
                polygons = assemble(self.boundaries, sides.runs, sides.vertices, sides.starts)
                faults = _leaps(polygons, knots)
                if np.isnan(faults).all():
                    return polygons
                self.mend(faults)


class _RuledDraft(_Draft):
    """The same with spans that follow rules, which matter more than the areas."""

    def __init__(self, boundaries: Boundaries, loops: Array, ruling: Ruling, shape: tuple[int, int]) -> None:
        self.ruling, self.drift = ruling, ruling.drift
        super().__init__(boundaries, loops, ruling.spans, shape)

    def draw(self) -> None:
        self.unmoved = place_knots(self.spans, self.anchors, self.shape)
        self.sharp = ruled_knots(self.ruling, self.spans, self.anchors, self.unmoved, self.shape)
        self.knots = round_kinks(self.spans, self.loops, self.sharp)

    def stray(self) -> Array:
        off = ends_off_rules(self.spans, self.sharp.places, self.sharp.ends)
        return np.asarray(off | stray_ends(self.spans, self.unmoved.places, self.unmoved.ends))

    def mend(self, faults: Array | None = None, freeze: Array | bool = False) -> None:
        """Free spans give way first, then the rules. In the end, spans go back to where their pixels are."""
        if faults is not None:
            self.tries, owners = self.tries + 1, self.knots.owners
            if self.tries <= PATIENCE:
                faults = np.where((self.spans["rule"] == UNRULED)[owners, None], faults, np.nan)
            elif self.tries > 2 * PATIENCE:
                # Each round goes over the whole map, so the last few faults are ended in ever larger steps.
                is_spent = (self.spans["hold"] >= ROUNDED) | (self.spans["count"] < 4 * (self.tries - 3 * PATIENCE))
                freeze = is_spent & (np.bincount(owners, ~np.isnan(faults[:, 0])) > 0)
        super().mend(faults, freeze)

    def begin(self) -> None:
        self.mend()
        self.shift(self.balance.fit_regions, self.balance.fit_regions)

    def improve(self, areas: Array) -> bool:
        is_off = bool(ends_off_rules(self.spans, self.sharp.places, self.sharp.ends).any())
        if is_off:
            self.mend()
        return is_off


class Outlines(NamedTuple):
    """Polygons in pixel coordinates, their classes, and how far regularising took them from the pixels."""

    polygons: Array
    classes: Array
    departure: Departure = Departure()


def draw_outlines(
    tiles: Iterable[Traced], shape: tuple[int, int], *, smoothing: float = 1, min_area: float = 0,
    regularise: bool = False, colours: Array | None = None, each: Map = map,
) -> Outlines:  # fmt: skip
    """A valid coverage, from `tiles` that were traced `exact` if `smoothing` is 0.

    Each class has the area of its pixels to within `AREA_ERROR`, unless you `regularise`. That makes straight and round
    what nearly is, and needs some `smoothing`. Regions of fewer than `min_area` pixels are absorbed first, with the
    help of the classes' `colours`. `each` may run in threads.
    """
    boundaries = join_tiles(tiles)
    if not len(boundaries.runs):
        return Outlines(np.empty(0, object), np.empty(0, np.int16))
    if min_area > 1:
        colours = np.zeros((boundaries.classes.max() + 1, 3)) if colours is None else colours
        boundaries = absorb_specks(boundaries, float(min_area), colours)
    boundaries, loops = stitch(boundaries, shape)
    runs, edges, classes = boundaries
    tolerance, departure = _tolerance(boundaries, float(smoothing)), Departure()
    fit = partial(_fitted, edges=edges, tolerance=tolerance, each=each)
    if not smoothing:
        spans = fit(runs, loops)
        ends, _, corners, _ = anchor_spans(spans, runs, loops, edges)
        polygons = assemble(boundaries, spans["run"], *flatten(corners, ends, np.zeros(len(spans))))
    elif regularise and (ruling := rule_boundaries(boundaries, loops, shape, float(smoothing), fit)):
        draft = _RuledDraft(boundaries, loops, ruling, shape)
        polygons = draft.polygons(tolerance)
        departure = departure_of(draft.spans, edges, draft.sharp, draft.balance.framed)
    else:
        polygons = _Draft(boundaries, loops, fit(runs, loops), shape).polygons(tolerance)
    return Outlines(polygons[classes >= 0], classes[classes >= 0], departure)


def draw_polygons(tiles: Iterable[Traced], shape: tuple[int, int], **options: Any) -> tuple[Array, Array]:
    """The polygons and the classes of `draw_outlines`."""
    return draw_outlines(tiles, shape, **options)[:2]


def trace_array(
    labels: Array, *, coverage: Array | None = None, exact: bool = False, tile: int = BLOCK
) -> Iterator[Traced]:
    """The traced tiles of a class map that is in memory."""
    chunks = (
        (box.corner, labels[box], None if coverage is None else coverage[box]) for box in blocks_of(labels.shape, tile)
    )
    return (trace_padded(padded, labels.shape, exact) for padded in with_margins(chunks, labels.shape))
