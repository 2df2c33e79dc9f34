"""Putting one spline in the place of the many short arcs that a free curve takes.

A spline has the ends and the area of the arcs that it replaces, so it can be taken or left without harm to the rest.
"""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, kernel
from .crossings import CrossingSearch
from .curves import Tolerance
from .fillets import LEG
from .knots import Knots
from .pixel_edges import STEP_X, STEP_Y, Boundaries, boundary_points
from .rings import ring_of_sides
from .spans import ROUNDED, UNRULED
from .spline_fitting import fit_spline, spread_parameters, swept_area

FEWEST_SPANS = 4
SHORTEST = 32
"""Pixel edges. Anything shorter is as well drawn with a few arcs."""
LONGEST_LINE, LONGEST_ARC = 56, 200
"""A span of more pixel edges is no accident, and stays as it is."""
FREE_SHARE = 0.65
"""Of the spans of a ring that gets any splines."""
LARGEST_RING = 600
"""Spans. GDAL, and so QGIS, reads no spline of more than 2,000 control points from a DXF."""
CORNER = 0.9
"""The least kink, in radians, that is a corner."""
STRETCH = np.dtype([("first", "i8"), ("count", "i8"), ("run_first", "i8"), ("run_count", "i8"), ("closed", "?")])
"""Spans that join smoothly, and all the spans of their run. On a loop, a stretch may go on past the last of those."""


class Sides(NamedTuple):
    """Lines, arcs and splines as `arcs.flatten` gives them, with the two knots and the run of each."""

    vertices: Array
    starts: Array
    ends: Array
    runs: Array


@inline
def _stays(span: np.void) -> bool:
    longest = LONGEST_ARC if span["curve"][2] else LONGEST_LINE
    return bool(span["count"] > longest or span["hold"] >= ROUNDED or span["rule"] != UNRULED)


@kernel
def _breaks(spans: Array, places: Array, ends: Array, bulges: Array, loop: bool) -> Array:
    """Whether a spline must end before each of a run's spans."""
    count = len(spans)
    leaving, arriving = np.empty(count), np.empty(count)
    for i in range(count):
        heading = np.arctan2(
            places[ends[i, 1], 1] - places[ends[i, 0], 1], places[ends[i, 1], 0] - places[ends[i, 0], 0]
        )
        leaving[i], arriving[i] = heading - 2 * np.arctan(bulges[i]), heading + 2 * np.arctan(bulges[i])
    breaks = np.zeros(count, np.bool_)
    for i in range(count):
        kink = abs((leaving[i] - arriving[i - 1] + np.pi) % (2 * np.pi) - np.pi)
        legs = min(spans[i].count, spans[i - 1].count)  # The pixels give a short span no reliable direction.
        breaks[i] = (kink > CORNER and legs >= 8) or _stays(spans[i]) or _stays(spans[i - 1]) or not (i or loop)
    return breaks


@kernel
def _stretches(spans: Array, runs: Array, loops: Array, places: Array, ends: Array, bulges: Array) -> Array:
    """Those that are long enough, and mostly arcs."""
    found, made, last = np.empty(len(spans) // FEWEST_SPANS, STRETCH), 0, 0
    while last < len(spans):
        first, run = last, spans[last].run
        while last < len(spans) and spans[last].run == run:
            last += 1
        own, count = spans[first:last], last - first
        if count < FEWEST_SPANS or runs[run].count < SHORTEST:
            continue
        breaks = _breaks(own, places, ends[first:last], bulges[first:last], loops[run])
        begins = np.flatnonzero(breaks) if breaks.any() else np.zeros(1, np.int64)
        for k, begin in enumerate(begins):
            end = begins[k + 1] if k + 1 < len(begins) else begins[0] + count
            length = straight = 0
            for i in range(begin, end):
                span = own[i % count]
                length, straight = (
                    length + span.count,
                    straight + span.count * (span.curve[2] == 0 and span.count >= LEG),
                )
            if end - begin >= FEWEST_SPANS and length >= SHORTEST and straight < 0.7 * length:
                stretch, made = found[made], made + 1
                stretch.first, stretch.count, stretch.closed = first + begin, end - begin, not breaks.any()
                stretch.run_first, stretch.run_count = first, count
    return found[:made]


def _in_free_rings(stretches: Array, spans: Array, rings: Array) -> Array:
    """Which stretches have `rings`, on both sides, that are mostly such stretches.

    CAD has no outline that mixes splines with arcs, so there a ring with one spline is a spline all round. For a ring
    of many short lines, that would be three times the size.
    """
    own = rings[spans["run"][stretches["first"]]]
    whole = np.bincount(rings.ravel(), np.repeat(np.bincount(spans["run"]), 2))
    free = np.bincount(own.ravel(), np.repeat(stretches["count"], 2), len(whole))
    return np.asarray(((free >= FREE_SHARE * whole) & (whole <= LARGEST_RING))[own].all(1))


@inline
def _pieces(stretch: np.void, firsts: Array) -> Array:
    """The lines and arcs of a stretch, in order. `firsts` has the first of each span."""
    run_end = stretch["run_first"] + stretch["run_count"]
    beyond = max(stretch["first"] + stretch["count"] - run_end, 0)
    return np.concatenate(
        (
            np.arange(firsts[stretch["first"]], firsts[stretch["first"] + stretch["count"] - beyond]),
            np.arange(firsts[stretch["run_first"]], firsts[stretch["run_first"] + beyond]),
        )
    )


@kernel
def _observed(stretch: np.void, spans: Array, edges: Array, drift: Array) -> tuple[Array, Array]:
    """The boundary points of a stretch, and the headings of their pixel edges."""
    members = (
        stretch["run_first"]
        + (np.arange(stretch["count"]) + stretch["first"] - stretch["run_first"]) % (stretch["run_count"])
    )
    points = np.empty(spans["count"][members].sum(), np.complex128)
    headings, made = np.empty_like(points), 0
    for member in members:
        span = spans[member]
        own = boundary_points(edges[span.begin : span.begin + span.count], span.x, span.y)
        for i in range(span.count):
            direction = edges[span.begin + i] & 3
            points[made + i] = complex(own[i, 0], own[i, 1]) + (drift[span.begin + i] if len(drift) else 0j)
            headings[made + i] = complex(STEP_X[direction], STEP_Y[direction])
        made += span.count
    return points, headings


@kernel
def _fit(
    stretches: Array, spans: Array, edges: Array, drift: Array, firsts: Array, vertices: Array, starts: Array,
    tolerance: Tolerance,
) -> list[Array]:  # fmt: skip
    """Each stretch's spline as vertices; none where it would be the looser or the longer way to draw it."""
    splines = []
    for stretch in stretches:
        pieces, (points, headings) = _pieces(stretch, firsts), _observed(stretch, spans, edges, drift)
        parameters, count = spread_parameters(points, stretch.closed)
        ends = np.array([vertices[starts[pieces[0]]], vertices[starts[pieces[-1] + 1] - 1]])[
            : 0 if stretch.closed else 2
        ]
        area, sides, spline = 0.0, 0, np.empty(0, np.complex128)
        for piece in pieces:
            area += swept_area(vertices[starts[piece] : starts[piece + 1]])
            sides += starts[piece + 1] - starts[piece] - 1
        allowed = tolerance.each_span * len(pieces) + tolerance.each_edge * len(points)
        # Smoothing hides tight turns from `spread_parameters`, so a loose fit is tried again with more spans.
        for tried, share in ((count, 0.4), (count + count // 3 + 1, 1.0), (2 * count - 1, 1.0)):
            if tried > min(0.65 * sides, 1.2 * len(pieces) + 10):
                break
            spread = parameters * (tried / count)
            fitted, excess = fit_spline(points, headings, spread, tried, ends, area, tolerance.blur)
            spline = fitted if excess <= allowed else spline
            if excess <= share * allowed or (excess > allowed and 3 * tried > 0.65 * sides):
                break
        splines.append(spline)
    return splines


@kernel
def _replaced(stretches: Array, firsts: Array, ends: Array) -> tuple[Array, Array, Array]:
    """Which lines and arcs are replaced; the first of each stretch; and the two knots of each stretch."""
    gone, leaders = np.zeros(len(ends), np.bool_), np.empty(len(stretches), np.int64)
    knots = np.empty((len(stretches), 2), np.int64)
    for k, stretch in enumerate(stretches):
        pieces = _pieces(stretch, firsts)
        gone[pieces], leaders[k], knots[k, 0], knots[k, 1] = True, pieces[0], ends[pieces[0], 0], ends[pieces[-1], 1]
    return gone, leaders, knots


def _spliced(sides: Sides, stretches: Array, splines: list[Array], firsts: Array) -> tuple[Sides, Array]:
    """The sides with the splines put in, and where each of those is among them."""
    gone, leaders, knots = _replaced(stretches, firsts, sides.ends)
    sizes = np.array([len(spline) for spline in splines])
    counts, sources, ends = np.diff(sides.starts), sides.starts[:-1].copy(), sides.ends.copy()
    counts[leaders], sources[leaders], ends[leaders] = sizes, len(sides.vertices) + np.cumsum(sizes) - sizes, knots
    gone[leaders] = False
    starts = np.r_[0, np.cumsum(counts[~gone])]
    pool = np.concatenate([sides.vertices.view(complex).ravel(), *splines])
    vertices = pool[np.repeat(sources[~gone] - starts[:-1], counts[~gone]) + np.arange(starts[-1])]
    return Sides(vertices.view(float).reshape(-1, 2), starts, ends[~gone], sides.runs[~gone]), np.cumsum(~gone)[
        leaders
    ] - 1


def with_splines(
    sides: Sides, spans: Array, sharp: Knots, owners: Array, boundaries: Boundaries, loops: Array, drift: Array,
    tolerance: Tolerance, crossings: CrossingSearch,
) -> Sides:  # fmt: skip
    """`sides` that do not cross, with splines wherever those do not cross either.

    `sharp` are the knots before any kink was rounded, `owners` has the span of each line or arc, and `drift` says how
    far each pixel edge was moved, if any was.
    """
    stretches = _stretches(spans, boundaries.runs, loops, sharp.places, sharp.ends, sharp.bulges)
    if not len(stretches):
        return sides
    rings = ring_of_sides(boundaries)
    stretches = stretches[_in_free_rings(stretches, spans, rings)]
    firsts = np.r_[0, np.cumsum(np.bincount(owners))]
    points = sides.vertices.view(complex).ravel()
    splines = _fit(stretches, spans, boundaries.edges, drift, firsts, points, sides.starts, tolerance)
    taken = np.flatnonzero([len(spline) for spline in splines])
    taken = taken[_in_free_rings(stretches[taken], spans, rings)]
    while len(taken):
        spliced, places = _spliced(sides, stretches[taken], [splines[k] for k in taken], firsts)
        crossing = ~np.isnan(crossings(spliced.vertices, spliced.starts, spliced.ends)[places, 0])
        if not crossing.any():
            return spliced
        taken = taken[~crossing]
    return sides
