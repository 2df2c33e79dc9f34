"""sRGB bytes in the spaces that the published features use. The channel is the last axis."""

from typing import Any

import numpy as np
from skimage import color

from ..kernel import Array, inline, kernel
from .colorimetry import linear

_LIGHT = linear(np.arange(256) / 255).astype(np.float32)
_TO_XYZ = np.array([(0.412453, 0.357580, 0.180423), (0.212671, 0.715160, 0.072169), (0.019334, 0.119193, 0.950227)])
_TO_RELATIVE = (_TO_XYZ / [[0.95047], [1], [1.08883]]).astype(np.float32)
"""From linear sRGB to XYZ over that of D65, with scikit-image's figures."""


def lab(rgb: Array) -> Array:
    """CIE Lab (D65) of sRGB from 0 to 255."""
    return np.asarray(color.rgb2lab(np.asarray(rgb, np.float32) / 255))


@inline
def _compressed(relative: Any) -> Any:
    """Lab's function. Halley's method finds the cube root in vector instructions, which `np.cbrt` does not use."""
    root = np.sqrt(relative)
    root = np.float32(0.42) * root + np.float32(0.58) * np.sqrt(root)
    for _ in range(2):
        cube = root * root * root
        root -= root * (cube - relative) / (cube + cube + relative)
    return root if relative > np.float32(0.008856) else np.float32(7.787) * relative + np.float32(16 / 116)


@kernel
def lab_planes(rgb: Array) -> Array:
    """As `lab`, ten times as fast, for a picture (3, rows, columns) of bytes."""
    planes = np.empty(rgb.shape, np.float32)
    for y in range(rgb.shape[1]):
        first, second, third = planes[0, y], planes[1, y], planes[2, y]
        for x in range(len(first)):
            first[x], second[x], third[x] = _LIGHT[rgb[0, y, x]], _LIGHT[rgb[1, y, x]], _LIGHT[rgb[2, y, x]]
        for x in range(len(first)):
            red, green, blue, weights = first[x], second[x], third[x], _TO_RELATIVE
            fx = _compressed(weights[0, 0] * red + weights[0, 1] * green + weights[0, 2] * blue)
            fy = _compressed(weights[1, 0] * red + weights[1, 1] * green + weights[1, 2] * blue)
            fz = _compressed(weights[2, 0] * red + weights[2, 1] * green + weights[2, 2] * blue)
            first[x] = np.float32(116) * fy - np.float32(16)
            second[x], third[x] = np.float32(500) * (fx - fy), np.float32(200) * (fy - fz)
    return planes


def ten_channels(rgb: Array) -> Array:
    """RGB, Lab, YCbCr and grey of sRGB from 0 to 255."""
    values = np.asarray(rgb, np.float32)
    grey = values @ np.array([[0.2989], [0.587], [0.114]], np.float32)
    return np.concatenate([values, lab(values), color.rgb2ycbcr(values / 255), grey], -1, dtype=np.float32)
