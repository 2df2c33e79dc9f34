"""Drawing a span closer to its pixels, just where it went wrong.

Repeated, this ends at the pixel edges themselves, which never cross. So mending always succeeds.
"""

import numpy as np

from ..kernel import Array, int64, kernel
from .curves import fit_curve
from .knots import miss
from .pixel_edges import boundary_points, corner_after
from .spans import FREE, ROUNDED, SPAN, STUB, UNRULED, curve_of

STRAY = 0.35
"""How far, in pixels, a knot may pull the end of a long span off its curve."""


@kernel
def stray_ends(spans: Array, places: Array, ends: Array) -> Array:
    """For each span, whether its start and its end need a short link, so as not to tilt all the rest."""
    stray = np.zeros((len(spans), 2), np.bool_)
    for i, span in enumerate(spans):
        if span.hold == FREE and span.rule == UNRULED and span.count >= 8:
            for end in range(2):
                stray[i, end] = abs(miss(span, places[ends[i, end], 0], places[ends[i, end], 1])[0]) > STRAY
    return stray


@kernel
def mend(spans: Array, edges: Array, faults: Array, stray: Array, holds: Array) -> Array:
    """Cut a short link out of each span around its fault and at `stray` ends, or cut it into its pixel edges.

    The last happens to short spans with a fault, and to all whose `holds` is above their own.
    """
    holds = holds.copy()
    for i in np.flatnonzero(~np.isnan(faults[:, 0])):
        if spans[i].count <= 2 or (spans[i].count <= 4 and spans[i].hold == STUB):
            holds[i] = max(holds[i], ROUNDED)
    changed = np.flatnonzero((holds > spans["hold"]) | ~np.isnan(faults[:, 0]) | stray[:, 0] | stray[:, 1])
    mended, made, done = np.empty(len(spans) + spans["count"][changed].sum(), SPAN), 0, 0
    for i in changed:
        mended[made : made + i - done] = spans[done:i]
        span, made, done = spans[i], made + int64(i) - done, int64(i) + 1
        own = edges[span.begin : span.begin + span.count]
        points, links = boundary_points(own, span.x, span.y), np.zeros(span.count, np.int64)
        if holds[i] > span.hold:
            links[:] = 1 + np.arange(span.count)
        else:
            links[: 2 * stray[i, 0]], links[span.count - 2 * stray[i, 1] :] = 1, 2
            if not np.isnan(faults[i, 0]):
                near = np.argmin(np.hypot(points[:, 0] - faults[i, 0], points[:, 1] - faults[i, 1]))
                links[max(near - 2, 0) : near + 2] = 3
        x, y, begin = int64(span.x), int64(span.y), 0
        for end in range(1, span.count + 1):
            if end == span.count or links[end] != links[begin]:
                mended[made] = span
                part = mended[made]
                part.x, part.y, part.begin, part.count = x, y, span.begin + begin, end - begin
                part.curve[:] = (
                    fit_curve(points[begin:end], own[begin:end], end - begin > 3) if links[begin] else curve_of(span)
                )
                part.rule = UNRULED if links[begin] else span.rule
                part.hold = max(holds[i], span.hold, STUB if links[begin] else FREE)
                (x, y), begin, made = corner_after(own[begin:end], x, y), end, made + 1
    mended[made : made + len(spans) - done] = spans[done:]
    return mended[: made + len(spans) - done]
