"""Control points that disagree too much with each other to be right."""

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.registration.homography import likeliest_blunder
from ..framework.messages import UserError, later
from ..framework.progress import Progress

NOTED = 0.01
"""A residual of this share of the points' span is far more than pointing and taping are wrong by."""
REFUSED = {"similarity": 0.2, "affine": 0.2, "projective": 0.1}
"""With one of this share, the result is of no use for measuring. A homography bends to a blunder, and hides more."""


def check_residuals(
    given: Array, source: Array, target: Array, residuals: Array, kind: str, progress: Progress
) -> None:
    """Note or refuse a poor fit, naming the likeliest blunder by its place as `given`. The wall's side is in metres."""
    largest = np.hypot(*residuals.T).max()
    # By the median, since a blunder would stretch the span that it is judged by.
    span = 2 * np.median(np.hypot(*(target - np.median(target, 0)).T))
    if largest <= NOTED * span:
        return
    worst = likeliest_blunder(source, target, kind)
    text = later(
        "The {kind} fit misses the control points by up to {largest:.3g} m, where they span about {span:.3g} m. The "
        "likeliest to be wrong is point {number}, at {x:.10g}, {y:.10g} on the input. Correct or remove it; if it is "
        "right, check the others and the 'fit'."
    )
    x, y = given[worst]
    values = {"kind": kind, "largest": largest, "span": span, "number": worst + 1, "x": x, "y": y}
    if largest > REFUSED[kind] * span:
        raise UserError(text, **values)
    progress.note(text, **values)
