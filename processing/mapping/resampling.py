"""Reading a raster on another grid."""

import numpy as np
from rasterio import Affine
from rasterio.windows import Window
from skimage.transform import warp

from ...algorithms.kernel import Array
from ...algorithms.rectification import transformed
from ..reading.grid import grown, overlap, spanning
from ..reading.raster import Read


def matrix_of(transform: Affine) -> Array:
    """As 3 by 3."""
    return np.array([transform[0:3], transform[3:6], (0, 0, 1)])


def warped(read: Read, area: Window, back: Array, window: Window, nearest: bool = False) -> tuple[Array, Array]:
    """A window of what `read` gives within `area`, resampled. `back` takes its pixel coordinates to the input's."""
    (top, bottom), (left, right) = window.toranges()
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    places, seen = transformed(back, corners), area
    depths = corners @ back[2, :2] + back[2, 2]
    if depths.min() * depths.max() > 0:
        seen = overlap(grown(spanning(*places.min(0)[::-1], *places.max(0)[::-1]), 3), area)
    shape = window.height, window.width
    seen = seen or Window(-9, -9, 2, 2)
    values, valid = read(seen)
    matrix = (
        matrix_of(Affine.translation(-seen.col_off - 0.5, -seen.row_off - 0.5))
        @ back
        @ matrix_of(Affine.translation(left + 0.5, top + 0.5))
    )

    def resampled(band: Array, order: int) -> Array:
        return np.asarray(warp(band.astype(float), matrix, output_shape=shape, order=order, clip=False))

    weight = resampled(valid, int(not nearest))
    bands = np.stack([resampled(band * valid, int(not nearest)) for band in values]) / np.maximum(weight, 1e-9)
    return (bands if values.dtype.kind == "f" else bands.round()).astype(values.dtype), weight >= 0.5
