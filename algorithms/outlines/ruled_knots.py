"""Putting the knots of a regularised map on their rules, and measuring how far that is from the pixels."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .curves import crossing, frame_at, station
from .knots import Knots
from .pixel_edges import boundary_points
from .regularising import CORNER, Ruling, distances_from
from .spans import EXACT, UNRULED, curve_of


class Departure(NamedTuple):
    """The share of the boundaries that follows rules, and its mean and greatest distance from the pixels' edges."""

    share: float = 0.0
    mean: float = 0.0
    greatest: float = 0.0


@kernel
def _ruled_places(
    spans: Array,
    longest_first: Array,
    ends: Array,
    places: Array,
    corners: Array,
    ruling: Ruling,
    shape: tuple[int, int],
) -> Array:
    (_, bands, drift), (height, width) = ruling, shape
    moves, counts, exact = np.zeros(len(places), np.complex128), np.zeros(len(places)), np.zeros(len(places), np.bool_)
    rulers = np.full((len(places), 2), -1)  # The longest span on a rule, and the longest on another.
    for i in longest_first:
        span = spans[i]
        for knot, edge in ((ends[i, 0], span.begin), (ends[i, 1], span.begin + span.count - 1)):
            moves[knot], counts[knot] = moves[knot] + drift[edge], counts[knot] + 1
            exact[knot] |= span.hold == EXACT
            if span.rule != UNRULED and rulers[knot, 0] < 0:
                rulers[knot, 0] = i
            elif span.rule != UNRULED and rulers[knot, 1] < 0 and span.rule != spans[rulers[knot, 0]].rule:
                rulers[knot, 1] = i
    places = places.copy()
    for knot in np.flatnonzero(~exact & (counts > 0)):
        on_side, on_end = corners[knot, 0] in (0, width), corners[knot, 1] in (0, height)
        x, y = places[knot, 0] + moves[knot].real / counts[knot], places[knot, 1] + moves[knot].imag / counts[knot]
        if rulers[knot, 0] >= 0:
            span = spans[rulers[knot, 0]]
            nearest = frame_at(curve_of(span), x, y)[0]
            x, y, other = nearest.real, nearest.imag, curve_of(spans[rulers[knot, int(rulers[knot, 1] >= 0)]])
            if on_side or on_end:
                other = (corners[knot, 0], corners[knot, 1], 0.0, 1.0 * on_side, 1.0 - on_side, 0.0)
            met_x, met_y, sine = crossing(curve_of(span), other, x, y)
            if sine and np.hypot(met_x - x, met_y - y) < (CORNER + 1) * bands[span.rule]:
                x, y = met_x, met_y
        places[knot, 0], places[knot, 1] = corners[knot, 0] if on_side else x, corners[knot, 1] if on_end else y
    return places


@kernel
def _ruled_bulges(spans: Array, ends: Array, places: Array, middles: Array, bulges: Array) -> Array:
    bulges = bulges.copy()
    for i in np.flatnonzero(spans["rule"] != UNRULED):
        frame = frame_at(curve_of(spans[i]), middles[i, 0], middles[i, 1])
        first, last = places[ends[i, 0]], places[ends[i, 1]]
        length = station(frame, last[0], last[1]) - station(frame, first[0], first[1])
        bulges[i] = np.tan(min(max(length * frame[2], -5.0), 5.0) / 4) if abs(length**2 * frame[2]) > 0.02 else 0.0
    return bulges


def ruled_knots(
    ruling: Ruling, spans: Array, anchors: tuple[Array, ...], knots: Knots, shape: tuple[int, int]
) -> Knots:
    """Move the knots with their pixel edges, and put those of rules on them, or where two cross."""
    ends, middles, corners, _ = anchors
    places = _ruled_places(
        spans, np.argsort(-spans["count"], kind="stable"), ends, knots.places, corners, ruling, shape
    )
    return knots._replace(places=places, bulges=_ruled_bulges(spans, ends, places, middles, knots.bulges))


@kernel
def ends_off_rules(spans: Array, places: Array, ends: Array) -> Array:
    """For each span, whether its start and its end could not be put on its rule."""
    off = np.zeros((len(spans), 2), np.bool_)
    for i in np.flatnonzero(spans["rule"] != UNRULED):
        off[i] = distances_from(curve_of(spans[i]), 0j, places[ends[i]]) > 0.01
    return off


@kernel
def _departures(spans: Array, edges: Array, places: Array, ends: Array) -> tuple[int, float, float]:
    count, total, greatest = 0, 0.0, 0.0
    for i in np.flatnonzero(spans["rule"] != UNRULED):
        span = spans[i]
        points = boundary_points(edges[span.begin : span.begin + span.count], span.x, span.y)
        distances = distances_from(curve_of(span), 0j, points)
        count, total, greatest = count + span.count, total + distances.sum(), max(greatest, distances.max())
        for knot in ends[i]:  # A corner that was made sharp again stands out beyond all the points.
            greatest = max(greatest, np.hypot(points[:, 0] - places[knot, 0], points[:, 1] - places[knot, 1]).min())
    return count, total, greatest


def departure_of(spans: Array, edges: Array, knots: Knots, framed: Array) -> Departure:
    """In pixels. The runs that are `framed` are the raster's frame, and no part of the design."""
    count, total, greatest = _departures(spans, edges, knots.places, knots.ends)
    return Departure(count / int(spans["count"][~framed[spans["run"]]].sum()), total / max(count, 1), greatest)
