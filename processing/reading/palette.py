"""A picture that is stored as indices into a table of colours."""

from dataclasses import replace

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from .header import Header
from .lazy import lazy_pixels
from .raster import RGB, Raster


def in_colours(raster: Raster) -> Raster:
    """With red, green and blue bands in place of a palette, if it has one."""
    if not raster.colour_table:
        return raster
    table = np.array([raster.colour_table[i] for i in range(len(raster.colour_table))], np.uint8).T

    def read(rows: slice, columns: slice) -> Array:
        indices, valid = raster.read(Window.from_slices(rows, columns))
        return table.take(indices[0], 1, mode="clip") * valid

    pixels = lazy_pixels((4, *raster.grid.shape), table.dtype, read)
    plain = Raster.of(raster.name, pixels, raster.grid, Header.plain(3), roles=RGB, alpha=3)
    return replace(plain, area=raster.area, stencil=raster.stencil)
