"""Which value is white, in a picture whose file does not say."""

from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from .encoding import full_scale

WHITES = (1, 255, 4095, 65535)
"""At least 16 times apart, so that a picture can be taken for one of fewer bits only if it is black to the eye."""
_MOST_WHITE, _MOST_HOT = 0.05, 0.001
"""The shares of a picture that may be nearly white, and of any other brightness, and still count as a few pixels."""


class Exposure(NamedTuple):
    """A picture's white, and its median sRGB value from 0 to 1."""

    white: float
    brightness: float


def guessed_white(values: Array, significant_bits: int | None = None) -> float:
    """The white of a sample of stored values: that of their type, unless they all fit in 8 or 12 of its bits."""
    usual = float(np.quantile(values, 0.999))
    if values.dtype.kind == "f":  # Floats have room for highlights above white.
        return next((white for white in WHITES if usual <= white * (16 if white == 1 else 1.5)), usual)
    full = full_scale(values.dtype)
    highest = max(usual, values.max(initial=0, where=values < full))  # Dead pixels may be marked by the full value.
    if significant_bits and highest < 2**significant_bits <= full:
        scaled_up = (values % ((full + 1) // 2**significant_bits) <= 1).all()
        return full if scaled_up else 2**significant_bits - 1
    return next((white for white in WHITES[1:] if highest <= white < full), full)


def without_highlights(pixels: Array) -> Array:
    """Whole numbers (bands, n) without their few white or hot pixels, which say nothing of the depth of the rest."""
    brightest = pixels.max(0)
    white = brightest >= 0.75 * full_scale(pixels.dtype)
    if white.mean() > _MOST_WHITE:
        return pixels
    return pixels[:, brightest <= np.quantile(brightest[~white], 1 - _MOST_HOT, method="higher")]


def agreed_white(own: Exposure, other: Exposure, full: float) -> float:
    """The white for a picture whose `own` is a guess, when it is to be compared with an `other`.

    It is the other's white or any that the values allow, up to `full`: whichever makes the two most alike in
    brightness. So two pictures from one camera share a white, even if only one has a highlight that shows its depth.
    """
    whites = [own.white, *(white for white in WHITES if own.white < white <= full or white == other.white <= full)]
    if not (own.brightness > 0 and other.brightness > 0):
        return own.white
    return min(whites, key=lambda white: abs(np.log(own.brightness * own.white / white / other.brightness)))
