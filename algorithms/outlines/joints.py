"""Tidying where one span gives way to the next. `cuts` and `curves` are those of one boundary, changed in place."""

import numpy as np

from ..kernel import Array, kernel
from .curves import Curve, Tolerance, crossing, distance, fit_curve, fits


@kernel
def sharpen(cuts: list[int], curves: list[Curve], points: Array) -> None:
    """Drop the short span that a lens leaves across a true corner."""
    i = 1
    while i < len(curves) - 1:
        size, middle = cuts[i + 1] - cuts[i], (cuts[i] + cuts[i + 1]) // 2
        if size <= 6 and min(cuts[i] - cuts[i - 1], cuts[i + 2] - cuts[i + 1]) >= 2 * size + 8:
            x, y, sine = crossing(curves[i - 1], curves[i + 1], points[middle, 0], points[middle, 1])
            if (
                sine
                and abs(distance(curves[i], x, y)[0]) < 1.2
                and np.hypot(x - points[middle, 0], y - points[middle, 1]) < 2
            ):
                cuts[i] = middle
                cuts.pop(i + 1)
                curves.pop(i)
        i += 1


@kernel
def drop_nubs(cuts: list[int], curves: list[Curve], points: Array, edges: Array, tolerance: Tolerance) -> None:
    """Drop the short span that a smooth curve leaves where it just catches a pixel or two."""
    loose = Tolerance(tolerance.blur, 3 * tolerance.each_span, tolerance.each_edge, 2 * tolerance.wave)
    for i in range(len(curves) - 2, 0, -1):
        seen = slice(cuts[i] - 7, cuts[i + 1] + 7)
        short = cuts[i + 1] - cuts[i] <= 7 <= min(cuts[i] - cuts[i - 1], cuts[i + 2] - cuts[i + 1])
        if short and fits(points[seen], edges[seen], True, loose):
            cuts[i] = (cuts[i] + cuts.pop(i + 1)) // 2
            curves.pop(i)


@kernel
def bridge(cuts: list[int], curves: list[Curve], points: Array, edges: Array, tolerance: Tolerance, first: int) -> None:
    """Lay an arc across each smooth joint from the `first` on, since a fit is at its worst near its ends."""
    sizes = [cuts[k + 1] - cuts[k] for k in range(len(curves))]
    for k in range(len(curves) - 1, first - 1, -1):
        shorter, cut = min(sizes[k - 1], sizes[k]), cuts[k]
        reach = min(3 * shorter // 5, 20)
        seen = slice(cut - reach, cut + reach)
        if shorter >= 8 and (curves[k - 1][2] or curves[k][2]) and fits(points[seen], edges[seen], True, tolerance):
            cuts[k] = cut + reach // 2
            cuts.insert(k, cut - reach // 2)
            curves.insert(k, fit_curve(points[seen], edges[seen], True))
