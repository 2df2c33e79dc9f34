"""What a kind of line is drawn in, and the image in which such lines are dark."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, fast_kernel
from .ridges import BORDER, RELIEF, VALLEY

_WEIGHTS = np.array([0.1, 0.55, 0.35], np.float32) / 255
"""Red counts least, since the commonest lines after black are red ones."""
_VEIL = 0.15
"""Keeps the noise of the darkest parts from growing without bound."""


@fast_kernel
def _distance(rgb: Array, colour: Array) -> Array:
    distance = np.zeros(rgb.shape[1:], np.float32)
    flat = distance.ravel()
    for band in range(3):
        values, own, weight = rgb[band].ravel(), colour[band], _WEIGHTS[band]
        for i in range(len(flat)):
            flat[i] += weight * abs(np.float32(values[i]) - own)
    return distance


class Ink(NamedTuple):
    """A colour, in sRGB from 0 to 255, and a kind of cross-section."""

    colour: tuple[float, ...]
    section: int = VALLEY

    @property
    def is_pale(self) -> bool:
        """Whether it is lighter than most grounds."""
        return bool(np.mean(self.colour) > 150)

    def image(self, rgb: Array) -> Array:
        """How far bytes (3, rows, columns) are from the colour, from 0 to 1. Its lines are dark on any ground."""
        return _distance(np.ascontiguousarray(rgb), np.array(self.colour, np.float32))

    def logarithm(self, image: Array) -> Array:
        """Of its `image`, such that shade changes no contrast. For a pale ink that is minus the logarithm of light."""
        return -np.log(1 + _VEIL - image) if self.is_pale else np.log(image + _VEIL)


DARK, LIGHT = Ink((0, 0, 0)), Ink((255, 255, 255))
RAISED, FIELDS = Ink((0, 0, 0), RELIEF), Ink((0, 0, 0), BORDER)
