"""sRGB bytes in the spaces that the published features use. The channel is the last axis."""

import numpy as np
from skimage import color

from ..kernel import Array


def lab(rgb: Array) -> Array:
    """CIE Lab (D65) of sRGB from 0 to 255."""
    return np.asarray(color.rgb2lab(np.asarray(rgb, np.float32) / 255))


def ten_channels(rgb: Array) -> Array:
    """RGB, Lab, YCbCr and grey of sRGB from 0 to 255."""
    values = np.asarray(rgb, np.float32)
    grey = values @ np.array([[0.2989], [0.587], [0.114]], np.float32)
    return np.concatenate([values, lab(values), color.rgb2ycbcr(values / 255), grey], -1, dtype=np.float32)
