"""The least change that would have been found, measured by painting test spots into the later picture."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..colour.colorimetry import lab_of, linear, srgb_to_xyz
from ..kernel import Array
from .change import Pair, Usual, changed
from .evening import srgb_of
from .planes import blurred

SPOT, APART = 10, 40
"""In pixels: the diameter of a test spot, and the distance between two."""
DIFFERENCES = np.array([2, 3, 4, 6, 8, 12, 16, 24, 32])
"""Their ΔE*ab."""
FOUND = 0.9


def _trial(pair: Pair, usual: Usual, caution: float, seed: int) -> Array:
    """For each of the `DIFFERENCES`, how many spots were painted and how many found: (2, n)."""
    rng = np.random.default_rng(seed)
    lab = lab_of(srgb_to_xyz(), linear(pair.later))
    rows, columns = np.indices((APART, APART)) - (APART - 1) / 2
    spot = np.hypot(rows, columns) < SPOT / 2
    soft = blurred(spot, float(np.hypot(0.5, max(usual.blurs[0], 0))))
    painted: list[tuple[int, tuple[slice, slice]]] = []
    for row, column in np.ndindex(pair.valid.shape[0] // APART, pair.valid.shape[1] // APART):
        place = np.s_[row * APART : (row + 1) * APART, column * APART : (column + 1) * APART]
        if pair.valid[place][spot].all():
            step, direction = (seed + len(painted)) % len(DIFFERENCES), rng.normal(size=(3, 1, 1))
            lab[:, *place] += DIFFERENCES[step] * direction / np.linalg.norm(direction) * soft
            painted.append((step, place))
    found = changed(pair._replace(later=srgb_of(lab)), usual, caution)
    counts = np.zeros((2, len(DIFFERENCES)), int)
    for step, place in painted:
        counts[:, step] += 1, found[place][spot].mean() > 0.5
    return counts


def least_difference(
    pairs: Sequence[Pair], usual: Usual, caution: float, each: Callable[..., Iterable[Any]] = map
) -> float | None:
    """The least ΔE*ab, in any direction of colour, from which nine spots in ten are found; or None if there is none."""
    from scipy.optimize import isotonic_regression

    trials = range(max(len(pairs), 2 * len(DIFFERENCES)))
    painted, found = np.sum(list(each(lambda seed: _trial(pairs[seed % len(pairs)], usual, caution, seed), trials)), 0)
    if not painted.all():
        return None
    enough = isotonic_regression(found / painted, weights=painted).x >= FOUND
    return float(DIFFERENCES[enough][0]) if enough.any() else None
