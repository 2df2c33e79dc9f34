"""Finding the islands that a boundary has swept past without touching them, by scan lines."""

import numpy as np

from ..kernel import Array, kernel

PHASE = 0.5137
"""Scan lines pass a little off the middle of each row of pixels, where no vertex is likely to be."""
WIDEST = 16
"""Pixels. An island that was passed is no further than this from the boundary that passed it."""


@kernel
def _crossed(vertices: Array, starts: Array, axis: int) -> tuple[Array, Array, Array]:
    """Where the crossings of each scan line begin, their places along it, and twice their span, plus 1 if it rises."""
    lines = np.empty(len(vertices), np.int64)
    for i in range(len(vertices)):
        lines[i] = np.ceil(vertices[i, axis] - PHASE)
    lowest = lines.min()
    bounds, places, spans = np.zeros(lines.max() - lowest + 3, np.int64), np.empty(0), np.empty(0, np.int64)
    for filling in (False, True):
        for span in range(len(starts) - 1):
            for i in range(starts[span], starts[span + 1] - 1):
                for line in range(min(lines[i], lines[i + 1]), max(lines[i], lines[i + 1])):
                    if filling:
                        share = (line + PHASE - vertices[i, axis]) / (vertices[i + 1, axis] - vertices[i, axis])
                        at = bounds[line - lowest + 1]
                        places[at] = vertices[i, 1 - axis] + share * (vertices[i + 1, 1 - axis] - vertices[i, 1 - axis])
                        spans[at] = 2 * span + (lines[i + 1] > lines[i])
                    bounds[line - lowest + 2 - filling] += 1
        if not filling:
            bounds = np.cumsum(bounds)
            places, spans = np.empty(bounds[-1]), np.empty(bounds[-1], np.int64)
    return bounds, places, spans


def find_leaps(vertices: Array, starts: Array, beside: Array, own: int) -> Array:
    """The places (n, 2) where two spans that face one another disagree about the region between them.

    The spans do not cross, and `beside` has the regions on the left and the right of each. One of the two must be
    among the first `own`.
    """
    found = []
    for axis in range(2):
        bounds, places, spans = _crossed(vertices, starts, axis)
        lines = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        order = np.argsort(places + lines * (np.ptp(vertices) + 2 * WIDEST))
        places, (spans, rises) = places[order], np.divmod(spans[order], 2)
        before, after = beside[spans, rises ^ axis], beside[spans, rises ^ axis ^ 1]
        are_facing = (np.diff(lines) == 0) & (np.diff(places) < WIDEST) & (np.minimum(spans[:-1], spans[1:]) < own)
        wrong = np.flatnonzero(are_facing & (after[:-1] != before[1:]))
        wrong = np.r_[wrong, wrong + 1]
        across = lines[wrong] + np.ceil(vertices[:, axis].min() - PHASE) + PHASE
        found.append(np.c_[places[wrong], across] if axis else np.c_[across, places[wrong]])
    return np.concatenate(found)
