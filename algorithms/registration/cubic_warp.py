"""Bicubic resampling of an image with gaps."""

import numpy as np

from ..kernel import Array
from .warp import warp


def cubic_warp(values: Array, valid: Array, matrix: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """As `warp`, for floats (bands, rows, columns), but bicubic wherever all the neighbours are valid."""
    from scipy import ndimage
    from skimage import transform

    if np.allclose(matrix, matrix.round(), rtol=0, atol=1e-5):
        return warp(values, valid, matrix, shape, nearest=True)
    linear, known = warp(values, valid, matrix, shape, nearest=False)
    _, inner = warp(values[:1], ndimage.minimum_filter(valid, 5, mode="constant"), matrix, shape, nearest=True)
    cubic = [transform.warp(band, matrix, output_shape=shape, order=3, clip=False) for band in values]
    return np.where(inner, cubic, linear), known
