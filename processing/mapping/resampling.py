"""Reading a raster on another grid."""

import numpy as np
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.rectification import transformed
from ...algorithms.warp import warp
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
    seen = seen or Window(-9, -9, 2, 2)
    values, valid = read(seen)
    matrix = (
        matrix_of(Affine.translation(-seen.col_off - 0.5, -seen.row_off - 0.5))
        @ back
        @ matrix_of(Affine.translation(left + 0.5, top + 0.5))
    )
    return warp(values, valid, matrix, (int(window.height), int(window.width)), nearest)
