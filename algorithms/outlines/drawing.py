"""From traced tiles to a gap-free set of polygons."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..kernel import Array
from .arcs import flatten
from .balance import Balance
from .bands import BAND_EDGES, Band, Shelf, Sweep, count_bumps, run_boxes
from .boxes import BLOCK, blocks_of
from .crossings import CrossingSearch, Obstacles
from .curves import Tolerance
from .drawn_runs import DrawnRuns, all_of, as_obstacles, near, on_pixel_edges
from .fillets import round_kinks
from .free_curves import Sides, with_splines
from .knots import Knots, anchor_spans, place_knots
from .leaps import find_leaps
from .margins import trace_padded, with_margins
from .mending import mend, stray_ends
from .pixel_edges import Boundaries
from .ragged import bounds_of
from .regularising import Ruling, rule_boundaries
from .rings import Rings, assemble, with_own_nodes
from .ruled_knots import Departure, departure_of, ends_off_rules, ruled_knots
from .spans import EXACT, ROUNDED, UNRULED, fit_spans
from .specks import absorb_specks
from .stitching import are_loops
from .tracing import Traced, as_one_tile, join_tiles

AREA_ERROR = 0.003
BATCH = 100_000
PATIENCE = 3
"""The rounds of mending in which only free spans give way."""
Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
Ahead = Callable[[Iterator[Any]], Iterator[Any]]


def _roughness(bands: Iterable[Band]) -> float:
    """Of the whole map."""
    bumps = total = 0
    for band in bands:
        own_bumps, own_total = count_bumps(band.boundaries.runs, band.boundaries.edges)
        bumps, total = bumps + own_bumps, total + own_total
    return bumps / (total + 200)


def _tolerance(sweep: Sweep, smoothing: float) -> Tolerance:
    """Edges that were measured between pixels are followed more closely, and ragged ones more loosely."""
    measured = sweep.is_measured
    ragged = 0 if measured or not smoothing else min(_roughness(sweep.bands(BAND_EDGES)), 0.1)
    blur, *allowed = (
        (0.3, 0.12, 0.008, 0.6) if measured else (0.5, 0.06 + 3 * ragged, 0.0005 + 0.8 * ragged, 0.22 + 30 * ragged)
    )
    return Tolerance(blur * min(smoothing, 1), *(limit * smoothing**2 for limit in allowed))


def _fitted(runs: Array, loops: Array, edges: Array, tolerance: Tolerance, each: Map) -> Array:
    cuts = np.r_[0, 1 + np.flatnonzero(np.diff(np.cumsum(runs["count"]) // BATCH)), len(runs)]
    return np.concatenate(
        list(each(lambda batch: fit_spans(runs, loops, edges, batch[0], batch[1], tolerance), list(pairwise(cuts))))
    )


def _faults_near(places: Array, knots: Knots) -> Array:
    """Faults for the lines and arcs near some places."""
    faults = np.full((len(knots.ends), 2), np.nan)
    first, second = knots.places[knots.ends.T]
    x, y = ((first + second) / 2).T
    reach = 4 + np.hypot(*(second - first).T) * (0.5 + np.abs(knots.bulges))
    for place in np.unique(places.round(), axis=0):
        level = np.flatnonzero(np.abs(y - place[1]) < reach)
        faults[level[np.hypot(x[level] - place[0], y[level] - place[1]) < reach[level]]] = place
    return faults


class _Draft:
    """Spans on their way to being valid polygons, in which each class has the area of its pixels.

    The `pinned` knots stay on their pixel corners, where they meet other bands.
    """

    drift: Array = np.empty(0, np.complex64)

    def __init__(
        self, balance: Balance, loops: Array, spans: Array, shape: tuple[int, int], pinned: Array | None = None
    ) -> None:
        self.boundaries, self.loops, self.shape, self.tries = balance.boundaries, loops, shape, 0
        self.balance, self.pinned = balance, pinned
        self.take(spans)
        self.begin()

    def take(self, spans: Array) -> None:
        self.spans, self.anchors = spans, anchor_spans(spans, self.boundaries.runs, self.loops, self.boundaries.edges)
        self.draw()

    def draw(self) -> None:
        self.sharp = place_knots(self.spans, self.anchors, self.shape, self.pinned)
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
            is_faulty = ~np.isnan(places[:, 0])
            if (self.spans["hold"][is_faulty] >= ROUNDED).all():  # Obstacles leave room only for the very pixel edges.
                freeze = freeze | is_faulty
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

    def leaps(self, sides: Sides, obstacles: Obstacles) -> Array:
        runs = self.boundaries.runs
        beside = np.concatenate([np.c_[runs["left"], runs["right"]][sides.runs], obstacles.beside])
        return find_leaps(*obstacles.after(sides.vertices, sides.starts), beside, len(sides.runs))

    def sides(self, tolerance: Tolerance, obstacles: Obstacles) -> Sides:
        crossings = CrossingSearch(obstacles)
        while True:
            spans, knots, areas = self.spans, self.knots, self.balance.areas(self.spans, self.knots)
            ruled = spans["rule"][knots.owners] != UNRULED
            sides = Sides(
                *flatten(knots.places, knots.ends, knots.bulges, ruled), knots.ends, spans["run"][knots.owners]
            )
            faults = crossings(sides.vertices, sides.starts, sides.ends)
            inverted = self.around(np.r_[False, areas[1:] < 0.02])[knots.owners]
            faults[inverted] = self.anchors[1][knots.owners[inverted]]
            if not np.isnan(faults).all():
                self.mend(faults)
            elif not self.improve(areas):
                sides = with_splines(
                    sides,
                    spans,
                    self.sharp,
                    knots.owners,
                    self.boundaries,
                    self.loops,
                    self.drift,
                    tolerance,
                    crossings,
                )
                if not len(leaps := self.leaps(sides, obstacles)):
                    return sides
                self.mend(_faults_near(leaps, knots))


class _RuledDraft(_Draft):
    """The same with spans that follow rules, which matter more than the areas."""

    def __init__(self, balance: Balance, loops: Array, ruling: Ruling, shape: tuple[int, int]) -> None:
        self.ruling, self.drift = ruling, ruling.drift
        super().__init__(balance, loops, ruling.spans, shape)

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


def _by_run(sides: Sides) -> tuple[Array, Array]:
    """The vertices of whole runs, and where those of each begin."""
    is_kept = np.ones(len(sides.vertices), bool)
    is_kept[sides.starts[1:-1][np.diff(sides.runs) == 0]] = False
    return sides.vertices.compress(is_kept, axis=0), bounds_of(np.bincount(sides.runs, np.diff(sides.starts) - 1) + 1)


class _Begun(NamedTuple):
    """A band, the numbers of its `nodes` and `regions` in the whole map, and as much as can be drawn of it alone."""

    band: Band
    runs: Array
    nodes: Array
    regions: Array
    draft: _Draft | Sides


class Outlining:
    """Draws a valid coverage, band by band, from `tiles` that were traced `exact` if `smoothing` is 0.

    Each class has the area of its pixels to within `AREA_ERROR`, unless you `regularise`. That makes straight and round
    what nearly is, needs some `smoothing`, and takes the map as one band. Regions of fewer than `min_area` pixels are
    absorbed first, with the help of the classes' `colours`. `each` may run in threads, and `ahead` may begin the
    next band meanwhile.

    A band keeps clear of the boundaries that are drawn already, and of the pixel edges of those that are not. So the
    next band can always fall back on its pixel edges, and nothing that is drawn is ever changed.
    """

    departure = Departure()

    def __init__(
        self, tiles: Iterable[Traced], shape: tuple[int, int], *, smoothing: float = 1, min_area: float = 0,
        regularise: bool = False, colours: Array | None = None, each: Map = map, shelf: Shelf | None = None,
        band_edges: float = BAND_EDGES, ahead: Ahead = iter,
    ) -> None:  # fmt: skip
        if min_area > 1:
            boundaries = join_tiles(tiles)
            colours = np.zeros((boundaries.classes.max() + 1, 3)) if colours is None else colours
            if len(boundaries.runs):
                boundaries = absorb_specks(boundaries, float(min_area), colours)
            tiles = [as_one_tile(boundaries)]
        self._sweep = Sweep(tiles, shape, [] if shelf is None else shelf)
        self._shape, self._smoothing, self._regularise, self._each = shape, float(smoothing), regularise, each
        self._band_edges, self._ahead = np.inf if regularise else band_edges, ahead
        self._tolerance = _tolerance(self._sweep, self._smoothing)
        classes, self._areas, perimeters, _ = self._sweep.regions
        self._allowances = np.bincount(classes + 1, self._areas) / np.bincount(classes + 1, perimeters).clip(1)
        self._changes = np.zeros(len(classes))

    def _begin(self, band: Band) -> _Begun:
        """It neither reads nor changes what `_finish` does, so the two may run side by side."""
        whole, shape = band.boundaries, self._shape
        loops, edges = are_loops(whole.runs), whole.edges
        runs, nodes = with_own_nodes(whole.runs)
        regions, numbers = np.unique(np.r_[0, runs["left"], runs["right"]], return_inverse=True)
        runs["left"], runs["right"] = numbers[1:].reshape(2, -1)
        own = Boundaries(runs, edges, whole.classes[regions])
        fit = partial(_fitted, edges=edges, tolerance=self._tolerance, each=self._each)
        balance = Balance(own, shape, self._areas[regions], self._allowances)
        draft: _Draft | Sides
        if not self._smoothing:
            spans = fit(runs, loops)
            ends, _, corners, _ = anchor_spans(spans, runs, loops, edges)
            draft = Sides(*flatten(corners, ends, np.zeros(len(spans))), ends, spans["run"])
        elif self._regularise and (ruling := rule_boundaries(own, loops, shape, self._smoothing, fit)):
            draft = _RuledDraft(balance, loops, ruling, shape)
        else:
            draft = _Draft(balance, loops, fit(runs, loops), shape, np.searchsorted(nodes, band.shared))
        whole.runs["x"], whole.runs["y"] = runs["x"], runs["y"]  # Fitting turns the loops.
        return _Begun(band, runs, nodes, regions, draft)

    def _finish(self, begun: _Begun, held: list[DrawnRuns]) -> DrawnRuns:
        band, runs, nodes, regions, draft = begun
        whole = band.boundaries
        if isinstance(draft, Sides):
            sides = draft
        else:
            others = all_of([on_pixel_edges(band.waiting), *near(held, whole, self._shape)])
            draft.balance.restate(self._changes[regions])
            sides = draft.sides(self._tolerance, as_obstacles(others, nodes, regions))
            self._changes[regions] = draft.balance.areas(draft.spans, draft.knots) - self._areas[regions]
        if isinstance(draft, _RuledDraft):
            self.departure = departure_of(draft.spans, whole.edges, draft.sharp, draft.balance.framed)
        return DrawnRuns(whole, run_boxes(runs, whole.edges), *_by_run(sides))

    def __iter__(self) -> Iterator[tuple[Rings, Array]]:
        """Once only: the polygons that each band completes, in pixel coordinates, and their classes."""
        classes, _, _, bottoms = self._sweep.regions
        held: list[DrawnRuns] = []
        above = 0
        for begun in self._ahead(map(self._begin, self._sweep.bands(self._band_edges))):
            held.append(self._finish(begun, held))
            complete = (above <= bottoms) & (bottoms < begun.band.limit) & (classes >= 0)
            above = begun.band.limit
            del begun
            around = [part.around(complete) for part in held]
            held = [rest for part in held if len((rest := part.around(bottoms >= above)).boxes)]
            if complete.any():
                boundaries, _, vertices, starts = all_of(around)
                del around  # One region may have much of the map's boundaries.
                rings = assemble(boundaries, are_loops(boundaries.runs), vertices, starts, complete)
                del boundaries, vertices
                yield rings, classes[complete]


def draw_outlines(tiles: Iterable[Traced], shape: tuple[int, int], **options: Any) -> Outlines:
    """All the polygons of an `Outlining`, which takes the `options`."""
    outlining = Outlining(tiles, shape, **options)
    bands = [(np.empty(0, object), np.empty(0, np.int16)), *((rings.polygons(), own) for rings, own in outlining)]
    polygons, classes = map(np.concatenate, zip(*bands, strict=True))
    return Outlines(polygons, classes, outlining.departure)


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
