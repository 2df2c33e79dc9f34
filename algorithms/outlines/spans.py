"""Cutting each boundary into the fewest lines and arcs that its pixels allow."""

import numpy as np

from ..kernel import Array, inline, int64, kernel
from .curves import Curve, Tolerance, distance, fit_curve, fits, misfit
from .joints import bridge, drop_nubs, sharpen
from .pixel_edges import boundary_points, corner_after
from .stitching import turn_loop

SPAN = np.dtype(
    [
        ("run", "i4"),
        ("x", "i4"),
        ("y", "i4"),
        ("count", "i4"),
        ("begin", "i8"),
        ("hold", "i4"),
        ("rule", "i4"),
        ("shift", "f8"),
        ("curve", "f8", 6),
    ]
)
"""A line or arc: its run, first corner and pixel edges, how its ends are held, the rule that it follows if the map is
regularised, and how far it is moved to the left."""
UNRULED = -1
FREE, STUB, ROUNDED, EXACT = range(4)
"""Ends go where the curves meet; the same, for a link that gives way; on the cut pixel corner; on the corner."""


@inline
def curve_of(span: np.void) -> Curve:
    """A span's curve."""
    c = span["curve"]
    return c[0], c[1], c[2], c[3], c[4], c[5]


@kernel
def _reach(points: Array, edges: Array, known: int, bent: bool, tolerance: Tolerance) -> int:
    """How many points one curve can take, given that it takes `known`."""
    if len(points) <= 24 and fits(points, edges, bent, tolerance):  # A dot is a circle, though most of it is a knob.
        return len(points)
    low, high = known, len(points) + 1
    while high - low > 1 + low // 50:
        trial = min(2 * low + 2, len(points)) if high > len(points) else (low + high) // 2
        low, high = (trial, high) if fits(points[:trial], edges[:trial], bent, tolerance) else (low, trial)
        high = low if low == len(points) else high
    return low


@kernel
def best_curve(points: Array, edges: Array, tolerance: Tolerance) -> Curve:
    """A line, unless an arc is clearly better."""
    line = fit_curve(points, edges, False)
    straight, excess = misfit(line, points, edges, tolerance.blur)
    if straight < 0.1:
        return line
    arc = fit_curve(points, edges, True)
    bent, still = misfit(arc, points, edges, tolerance.blur)
    needed = excess - still > tolerance.each_span / 2 + tolerance.each_edge * len(points) / 2
    return arc if needed or straight - bent > 0.25 + 0.3 * straight else line


@kernel
def _settle(points: Array, edges: Array, begin: int, cut: int, end: int, tolerance: Tolerance) -> int:
    """Move a cut to where the curves on both sides fit best. The first guess always overshoots."""
    for _ in range(3):
        first = best_curve(points[begin:cut], edges[begin:cut], tolerance)
        second = best_curve(points[cut:end], edges[cut:end], tolerance)
        best, least, cost = cut, np.inf, 0.0
        for i in range(max(cut - 3 - (cut - begin) // 4, begin + 1), min(cut + 3 + (end - cut) // 4, end)):
            if cost < least - 1e-9 or (i == cut and cost < least + 0.02):
                best, least = i, cost
            cost += (
                distance(first, points[i, 0], points[i, 1])[0] ** 2
                - distance(second, points[i, 0], points[i, 1])[0] ** 2
            )
        if best == cut:
            break
        cut = best
    return cut


@kernel
def _cuts(points: Array, edges: Array, tolerance: Tolerance, most: int) -> list[int]:
    """Where up to `most` spans begin, and where the last ends."""
    cuts = [0]
    while cuts[-1] < len(points) and len(cuts) <= most:
        at = cuts[-1]
        straight = _reach(points[at:], edges[at:], 1, False, tolerance)
        bent = straight if at + straight == len(points) else _reach(points[at:], edges[at:], straight, True, tolerance)
        cuts.append(at + (bent if bent > 1.35 * straight else straight))
        if len(cuts) > 2:
            cuts[-2] = _settle(points, edges, cuts[-3], at, cuts[-1], tolerance)
    i = 1
    while i < len(cuts) - 1:
        begin, end = cuts[i - 1], cuts[i + 1]
        if fits(points[begin:end], edges[begin:end], False, tolerance):
            cuts.pop(i)
        else:
            cuts[i] = _settle(points, edges, begin, cuts[i], end, tolerance)
            i += 1
    return cuts


@kernel
def _square_corners(edges: Array, exact: bool) -> list[int]:
    """Where two straight legs meet, or a stroke ends squarely. No curve leaves such pixels."""
    turns = [i for i in range(len(edges) + 1) if i in (0, len(edges)) or (edges[i] ^ edges[i - 1]) & 3]
    corners = [0]
    for k in range(1, len(turns) - 1):
        before, after = turns[k] - turns[k - 1], turns[k + 1] - turns[k]
        if k >= 2 and (edges[turns[k - 2]] ^ edges[turns[k]]) & 3 == 2:
            before = max(before, turns[k - 1] - turns[k - 2])
        if k + 2 < len(turns) and (edges[turns[k + 1]] ^ edges[turns[k - 1]]) & 3 == 2:
            after = max(after, turns[k + 2] - turns[k + 1])
        if exact or min(before, after) >= 4:
            corners.append(turns[k])
    corners.append(len(edges))
    return corners


@kernel
def _run_spans(run: np.void, loop: bool, edges: Array, tolerance: Tolerance) -> tuple[list[int], list[Curve]]:
    own, exact = edges[run["begin"] : run["begin"] + run["count"]], tolerance.each_span == 0
    corners = _square_corners(own, exact)
    if loop and not exact:  # A loop must start where one span ends anyway.
        start = (
            corners[1] if len(corners) > 2 else _cuts(boundary_points(own, run["x"], run["y"]), own, tolerance, 2)[1]
        )
        turn_loop(run, edges, start)
        corners = _square_corners(own, exact)
    points = boundary_points(own, run["x"], run["y"])
    cuts = [0]
    for k in range(len(corners) - 1):
        begin, end = corners[k], corners[k + 1]
        cuts.extend([begin + cut for cut in _cuts(points[begin:end], own[begin:end], tolerance, end)[1:]])
    curves = [
        best_curve(points[cuts[k] : cuts[k + 1]], own[cuts[k] : cuts[k + 1]], tolerance) for k in range(len(cuts) - 1)
    ]
    if not exact:
        drop_nubs(cuts, curves, points, own, tolerance)
        sharpen(cuts, curves, points)
        bridge(cuts, curves, points, own, tolerance, int64(1))
    if loop and not exact and len(curves) > 1:  # Its closing joint needs the same care, so it is moved inside.
        turn_loop(run, edges, cuts[1])
        cuts = [cut - cuts[1] for cut in cuts[1:]] + [len(own)]
        curves.append(curves.pop(0))
        points = boundary_points(own, run["x"], run["y"])
        drop_nubs(cuts, curves, points, own, tolerance)
        sharpen(cuts, curves, points)
        bridge(cuts, curves, points, own, tolerance, len(curves) - 1)
    for k in range(len(curves) - 1, -1, -1):  # Three points fix an arc poorly when it is nearly a circle.
        if (cuts[k + 1] - cuts[k]) * abs(curves[k][2]) > 2.4 or (run["head"] == run["tail"] and len(curves) == 1):
            cuts.insert(k + 1, (cuts[k] + cuts[k + 1]) // 2)
            curves.insert(k, curves[k])
    return cuts, curves


@kernel
def fit_spans(runs: Array, loops: Array, edges: Array, first: int, last: int, tolerance: Tolerance) -> Array:
    """The spans of the runs `first` to `last`. Loops are turned in place. With no tolerance, every turn is a cut."""
    spans, made = np.empty(runs[first:last]["count"].sum(), SPAN), 0
    for i in range(first, last):
        run = runs[i]
        cuts, curves = _run_spans(run, loops[i], edges, tolerance)
        x, y = int64(run.x), int64(run.y)
        for k, curve in enumerate(curves):
            span = spans[made + k]
            span.run, span.x, span.y, span.begin, span.count = i, x, y, run.begin + cuts[k], cuts[k + 1] - cuts[k]
            span.hold, span.rule, span.shift, span.curve[:] = FREE, UNRULED, 0.0, curve
            x, y = corner_after(edges[span.begin : span.begin + span.count], x, y)
        made += len(curves)
    return spans[:made].copy()
