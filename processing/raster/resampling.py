"""Reading a raster on another grid."""

import numpy as np
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.cubic_warp import cubic_warp
from ...algorithms.registration.homography import transformed
from ...algorithms.registration.warp import warp
from ..georeferencing.grid import grown, overlap, spanning
from .chunks import Read


def matrix_of(transform: Affine) -> Array:
    """As 3 by 3."""
    return np.array([transform[0:3], transform[3:6], (0, 0, 1)])


def _source(read: Read, area: Window, back: Array, window: Window) -> tuple[Array, Array, Array]:
    """The values and validity that a window is resampled from, and the matrix from its (column, row) to theirs."""
    (top, bottom), (left, right) = window.toranges()
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    places = transformed(back, corners)
    seen = area
    depths = corners @ back[2, :2] + back[2, 2]
    if depths.min() * depths.max() > 0:  # The horizon does not cross the window.
        seen = overlap(grown(spanning(*places.min(0)[::-1], *places.max(0)[::-1]), 3), area)
    seen = seen or Window(-9, -9, 2, 2)  # Outside the raster, so nothing is valid.
    values, valid = read(seen)
    matrix = (
        matrix_of(Affine.translation(-seen.col_off - 0.5, -seen.row_off - 0.5))
        @ back
        @ matrix_of(Affine.translation(left + 0.5, top + 0.5))
    )
    return values, valid, matrix


def warped(read: Read, area: Window, back: Array, window: Window, nearest: bool = False) -> tuple[Array, Array]:
    """A window of what `read` gives within `area`, resampled. `back` takes its pixel coordinates to the input's."""
    return warp(*_source(read, area, back, window), (int(window.height), int(window.width)), nearest)


def sharply_warped(read: Read, area: Window, back: Array, window: Window) -> tuple[Array, Array]:
    """As `warped`, for floats, but bicubic. The blur of bilinear resampling would count as a change."""
    return cubic_warp(*_source(read, area, back, window), (int(window.height), int(window.width)))
