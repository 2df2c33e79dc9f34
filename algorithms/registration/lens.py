"""Radial distortion of a lens, by the division model (Fitzgibbon 2001).

Places are counted from the picture's middle, in units of half its diagonal.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernel import Array

K1, K2, CENTRE = (0,), (1,), (2, 3)
"""Indices in a lens's terms."""
TERMS = 4


@dataclass(frozen=True)
class Lens:
    """What is seen at a distance r from the centre would ideally lie at r / (1 + k1 r² + k2 r⁴).

    The `terms` are k1, k2 and the centre's x and y. A barrel has a negative k1.
    """

    terms: Array

    def _divisor(self, squares: Array) -> Array:
        return np.asarray(1 + self.terms[0] * squares + self.terms[1] * squares**2)

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """Squared radii, as seen and ideal, as far out as the model is one to one. Further out it only scales."""
        seen = np.linspace(0, 1.5, 2048) ** 2
        divisor = self._divisor(seen)
        ideal = seen / np.maximum(divisor, 0.3) ** 2
        sound = np.logical_and.accumulate((divisor > 0.3) & (np.diff(ideal, prepend=-1) > 0))
        return seen[sound], ideal[sound]

    @property
    def is_plausible(self) -> bool:
        """Whether it is one to one over the whole picture, and is centred within reach of it."""
        off_centre = np.hypot(*self.terms[2:])
        return bool(off_centre < 0.5 and self._table[0][-1] > (1 + off_centre) ** 2)

    @property
    def distortion(self) -> float:
        """The share by which a corner of the picture is further out than it should be. A barrel's is negative."""
        return float(self._divisor(np.array(1.0)) - 1)

    def distorted(self, ideal: Array) -> Array:
        """Where points (n, 2), counted from the lens's centre, are seen."""
        seen_squares, ideal_squares = self._table
        factors = np.interp((ideal**2).sum(1), ideal_squares, self._divisor(seen_squares))
        return np.asarray(ideal * factors[:, None] + self.terms[2:])

    def undistorted(self, seen: Array) -> Array:
        """The inverse of `distorted`."""
        centred = seen - self.terms[2:]
        return np.asarray(centred / self._divisor(np.minimum((centred**2).sum(1), self._table[0][-1]))[:, None])
