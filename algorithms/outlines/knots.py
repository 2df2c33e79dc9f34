"""Where spans meet, and how much each bulges between its two ends."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, kernel
from .curves import distance
from .pixel_edges import STEP_X, STEP_Y, corner_after, offset
from .spans import EXACT, FREE, ROUNDED, UNRULED, curve_of

HAIR = 2.0**-11
"""Exact corners are cut by this much, which keeps the two sides of a diagonal link apart."""


class Knots(NamedTuple):
    """The places (n, 2) of knots and, for each line or arc, its two knots, its bulge and the span it belongs to.

    A bulge is tan(sweep / 4), as in DXF.
    """

    places: Array
    ends: Array
    bulges: Array
    owners: Array


@kernel
def anchor_spans(spans: Array, runs: Array, loops: Array, edges: Array) -> tuple[Array, Array, Array, Array]:
    """Each span's two knots and middle point; each knot's pixel corner and the way in which that corner is cut."""
    nodes = max(runs["head"].max(), runs["tail"].max()) + 1
    ends, middles = np.empty((len(spans), 2), np.int64), np.empty((len(spans), 2))
    corners, cuts = np.zeros((nodes + len(spans) - len(runs), 2)), np.zeros((nodes + len(spans) - len(runs), 2))
    for i, span in enumerate(spans):
        run, inner = runs[span.run], nodes + i - span.run
        first, last = span.begin == run.begin, span.begin + span.count == run.begin + run.count
        ends[i, 0], ends[i, 1] = run.head if first else inner - 1, run.tail if last else inner
        half = span.begin + span.count // 2
        x, y = corner_after(edges[span.begin : half], span.x, span.y)
        dx, dy = STEP_X[edges[half] & 3], STEP_Y[edges[half] & 3]
        middles[i, 0], middles[i, 1] = (
            x + dx / 2 + abs(dy) * offset(edges[half]),
            y + dy / 2 + abs(dx) * offset(edges[half]),
        )
        corners[ends[i, 0], 0], corners[ends[i, 0], 1] = span.x, span.y
        corners[ends[i, 1], 0], corners[ends[i, 1], 1] = corner_after(edges[half : span.begin + span.count], x, y)
        if not first or loops[span.run]:
            before, after = edges[(run.begin + run.count if first else span.begin) - 1] & 3, edges[span.begin] & 3
            cuts[ends[i, 0], 0], cuts[ends[i, 0], 1] = STEP_X[after] - STEP_X[before], STEP_Y[after] - STEP_Y[before]
    return ends, middles, corners, cuts


@inline
def miss(span: np.void, x: float, y: float) -> tuple[float, float, float]:
    """The signed distance of a point from a span as shifted, and the unit normal there."""
    off, nx, ny = distance(curve_of(span), x, y)
    return off - span["shift"], nx, ny


@kernel
def _places(spans: Array, ends: Array, corners: Array, cuts: Array, height: int, width: int) -> Array:
    hold, shortest = np.zeros(len(corners), np.int64), np.full(len(corners), 30.0)
    for i, span in enumerate(spans):
        for knot in (ends[i, 0], ends[i, 1]):
            hold[knot], shortest[knot] = max(hold[knot], span.hold), min(shortest[knot], span.count)
    anchors = corners + cuts * np.where(hold == EXACT, HAIR, 0.25).reshape(-1, 1)
    places, sums = anchors.copy(), np.empty((len(corners), 5))
    for _ in range(2):
        sums[:] = 0
        for i, span in enumerate(spans):
            if span.rule != UNRULED:  # A rule is not where its pixels are. Its knots are put on it later.
                continue
            weight = min(span.count, 30) * (1.0 if span.hold == FREE else 0.3)
            for knot in (ends[i, 0], ends[i, 1]):
                off, nx, ny = miss(span, places[knot, 0], places[knot, 1])
                off -= nx * (places[knot, 0] - anchors[knot, 0]) + ny * (places[knot, 1] - anchors[knot, 1])
                for k, term in enumerate((nx * nx, nx * ny, ny * ny, -off * nx, -off * ny)):
                    sums[knot, k] += weight * term
        for knot in range(len(corners)):
            if hold[knot] >= ROUNDED:
                continue
            # A weak pull to the pixel corner decides where curves that only touch should meet.
            xx, xy, yy, px, py = sums[knot, 0], sums[knot, 1], sums[knot, 2], sums[knot, 3], sums[knot, 4]
            pull = 0.02 * shortest[knot] if xx * yy - xy * xy < 0.06 * (xx + yy) ** 2 else 1e-9
            if corners[knot, 0] in (0, width):
                xy = px = 0.0
            if corners[knot, 1] in (0, height):
                xy = py = 0.0
            xx, yy = xx + pull, yy + pull
            dx, dy = (yy * px - xy * py) / (xx * yy - xy * xy), (xx * py - xy * px) / (xx * yy - xy * xy)
            scale = min(1.0, min(0.4 + 0.12 * shortest[knot], 2.5) / (np.hypot(dx, dy) + 1e-12))
            places[knot, 0], places[knot, 1] = anchors[knot, 0] + scale * dx, anchors[knot, 1] + scale * dy
    return places


@kernel
def _bulges(spans: Array, ends: Array, middles: Array, places: Array) -> Array:
    bulges = np.zeros(len(spans))
    for i, span in enumerate(spans):
        if span.curve[2] == 0:
            continue
        x0, y0, x1, y1 = places[ends[i, 0], 0], places[ends[i, 0], 1], places[ends[i, 1], 0], places[ends[i, 1], 1]
        off, nx, ny = miss(span, middles[i, 0], middles[i, 1])
        off += (miss(span, x0, y0)[0] + miss(span, x1, y1)[0]) / 4  # The middle makes up for ends that stray.
        x, y = middles[i, 0] - off * nx, middles[i, 1] - off * ny
        turn = np.arctan2((x - x0) * (y1 - y) - (y - y0) * (x1 - x), (x - x0) * (x1 - x) + (y - y0) * (y1 - y))
        bulge = min(max(np.tan(turn / 2), -2.5), 2.5)
        bulges[i] = bulge if abs(bulge) * np.hypot(x1 - x0, y1 - y0) > 0.15 else 0.0
    return bulges


def place_knots(
    spans: Array, anchors: tuple[Array, Array, Array, Array], shape: tuple[int, int], pinned: Array | None = None
) -> Knots:
    """Put each knot as near as it can be to all the curves that end there.

    Knots on the frame stay on it, and the `pinned` ones stay on their pixel corners.
    """
    ends, middles, corners, cuts = anchors
    places = _places(spans, ends, corners, cuts, *shape)
    if pinned is not None:
        places[pinned] = corners[pinned]
    return Knots(places, ends, _bulges(spans, ends, middles, places), np.arange(len(spans)))
