"""How a picture's stored values stand for colours."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import Any

import numpy as np

from ...algorithms.colour.colorimetry import encoded, linear
from ...algorithms.colour.profiles import D50, channels_of, light_of_lab, light_of_stored
from ...algorithms.kernel import Array


class Mode(Enum):
    """What the bands are. In both kinds of Lab, a* and b* are as `open_gdal` gives them: 0 in mid-range."""

    RGB_OR_GREY = auto()
    WHITE_IS_ZERO = auto()
    CMYK = auto()
    CIELAB = auto()
    ICCLAB = auto()


LAB = (Mode.CIELAB, Mode.ICCLAB)


@dataclass(frozen=True)
class Encoding:
    """What a file states of its colour. The default is a file that states nothing, which is taken as sRGB."""

    mode: Mode = Mode.RGB_OR_GREY
    profile: bytes | None = None
    """An ICC profile that works and suits the mode. None also stands for any profile of sRGB."""
    white: float | None = None
    """The stored value of full brightness or full ink, where the file leaves no doubt of it."""
    significant_bits: int | None = None
    """A PNG's sBIT, which leaves open whether the values were scaled up to fill their type."""
    lab_white: tuple[float, float] = D50
    orientation: int = 1
    """EXIF's code for the turn that stands the picture upright."""
    doubt: str | None = None
    """Why the colours cannot be known, as a message with the field {path}."""
    premultiplied: bool = False
    """Whether the colours are stored multiplied by the alpha."""

    @property
    def is_srgb(self) -> bool:
        """Whether the values need no more than scaling."""
        return self.mode is Mode.RGB_OR_GREY and self.profile is None

    def _unprofiled(self, values: Array, white: float) -> Array:
        fractions = values.astype(np.float32) / np.float32(white)
        if self.mode is Mode.CMYK:
            return (1 - fractions[:3]) * (1 - fractions[3])
        return 1 - fractions if self.mode is Mode.WHITE_IS_ZERO else fractions

    def _lab(self, values: Array) -> Array:
        lab = values.astype(np.float32)
        if values.dtype.kind != "f":
            step = 256 ** (values.itemsize - 1)
            lab[0] *= 100 / (255 * step if self.mode is Mode.ICCLAB else 256 * step - 1)
            lab[1:] = lab[1:] / step - 128
        return lab

    def light(self, values: Array, white: float) -> Array:
        """Linear sRGB (3, ...), not clipped, from the stored colour bands. Grey stays one band."""
        if self.mode in LAB:
            return light_of_lab(self._lab(values), self.lab_white)
        if self.is_srgb and values.dtype.kind == "u" and values.itemsize <= 2:
            return _srgb_curve(white, int(full_scale(values.dtype))).take(values)
        if self.profile is None:
            return linear(self._unprofiled(values, white))
        if self.mode is Mode.WHITE_IS_ZERO:
            values = values.dtype.type(white) - values
        if len(values) == 1:  # A picture that was turned grey often keeps its RGB profile.
            return light_of_stored(values.repeat(channels_of(self.profile), 0), white, self.profile)[1:2]
        return light_of_stored(values, white, self.profile)

    def srgb(self, values: Array, white: float, dtype: np.dtype[Any]) -> Array:
        """The same in sRGB, over the whole range of a type of whole numbers, or from 0 to 1 in floats."""
        if self.profile is None and self.mode not in LAB:
            fractions = self._unprofiled(values, white).clip(0, 1)
        else:
            fractions = encoded(self.light(values, white))
        return fractions.astype(dtype) if dtype.kind == "f" else (fractions * full_scale(dtype) + 0.5).astype(dtype)


@lru_cache(8)
def _srgb_curve(white: float, highest: int) -> Array:
    """The light of each whole number. Looking it up is faster than raising every pixel to a power."""
    return linear(np.arange(highest + 1, dtype=np.float32) / np.float32(white))


def full_scale(dtype: np.dtype[Any]) -> float:
    """White in a picture that uses the whole range of its type."""
    return 1 if dtype.kind == "f" else int(np.iinfo(dtype).max)
