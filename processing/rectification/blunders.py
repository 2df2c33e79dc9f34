"""Control points that disagree too much with each other to be right."""

from collections.abc import Callable

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.registration.adjustment import POINTING, Adjustment, outlier
from ..framework.messages import UserError, later
from ..framework.progress import Progress

NOTED = 0.01
"""A residual of this share of the points' span is far more than pointing and taping are wrong by."""
REFUSED = {"similarity": 0.2, "affine": 0.2, "projective": 0.1, "cylinder": 0.05}
"""With one of this share, the result is of no use for measuring. A homography bends to a blunder, and hides more."""


def check_residuals(
    given: Array, target: Array, residuals: Array, kind: str, suspect: Callable[[], int] | None, progress: Progress
) -> bool:
    """Note or refuse a poor fit, and say whether it is a good one. The wall's side is in metres.

    The `suspect`, where the points are enough to show one, is named by its place as `given`.
    """
    largest = np.hypot(*residuals.T).max()
    # By the median, since a blunder would stretch the span that it is judged by.
    span = 2 * np.median(np.hypot(*(target - np.median(target, 0)).T))
    if largest <= NOTED * span:
        return True
    values = {"kind": kind, "largest": largest, "span": span}
    if suspect:
        worst = suspect()
        values |= {"number": worst + 1, "x": given[worst, 0], "y": given[worst, 1]}
    if kind != "cylinder":
        text = later(
            "The {kind} fit misses the control points by up to {largest:.3g} m, where they span about {span:.3g} m. "
            "The likeliest to be wrong is point {number}, at {x:.10g}, {y:.10g} on the input. Correct or remove it; if "
            "it is right, check the others and the 'fit'."
        )
    elif suspect:
        text = later(
            "The cylinder misses the control points by up to {largest:.3g} m. Check the 'radius' and the 'axis', and "
            "then point {number}, at {x:.10g}, {y:.10g} on the input, which is the likeliest to be wrong."
        )
    else:
        text = later(
            "The cylinder misses the points by up to {largest:.3g} m. Check them, the 'radius' and the 'axis', and "
            "that lengths across the axis were measured round the surface."
        )
    if largest > REFUSED[kind] * span:
        raise UserError(text, **values)
    progress.note(text, **values)
    return False


def note_outlier(given: Array, fitted: Adjustment, lens: bool, progress: Progress) -> None:
    """Name a point that is wrong by too little for `check_residuals`, but by far more than the others."""
    if found := outlier(fitted, lens):
        point, others = found
        if np.linalg.norm(others.projected(fitted.places[[point]]) - fitted.seen[point]) > 3 * POINTING:
            progress.note(
                "Point {number}, at {x:.10g}, {y:.10g} on the input, fits far worse than the others. Correct or remove "
                "it, since it can also keep a lens's distortion from being found.",
                number=point + 1,
                x=given[point, 0],
                y=given[point, 1],
            )
