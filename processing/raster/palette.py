"""A picture that is stored as indices, inks, Lab or another RGB, as a raster of sRGB."""

from dataclasses import replace

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.windows import Window

from ...algorithms.kernel import Array
from .encoding import LAB, Encoding, Mode, full_scale
from .header import Header
from .pixels import Pixels
from .raster import RGB, Raster


def without_palette(raster: Raster) -> Raster:
    """With red, green and blue bands in place of a palette, if it has one."""
    if not raster.colour_table or raster.encoding.mode is Mode.WHITE_IS_ZERO:  # GDAL makes up a palette for that.
        return replace(raster, colour_table={})
    table = np.array([raster.colour_table[i] for i in range(len(raster.colour_table))], np.uint8).T

    def read(rows: slice, columns: slice) -> Array:
        indices, valid = raster.read(Window.from_slices(rows, columns))
        return table.take(indices[0], 1, mode="clip") * valid

    pixels = Pixels((4, *raster.grid.shape), table.dtype, read)
    plain = Raster.of(raster.name, pixels, raster.grid, Header.plain(3), roles=RGB, alpha=3)
    return replace(
        plain,
        area=raster.area,
        stencil=raster.stencil,
        workspace=raster.workspace,
        encoding=replace(raster.encoding, white=255),
    )


def colour_bands(raster: Raster) -> tuple[int, ...]:
    """The bands that hold a picture's colour, in the order of its encoding; none in a raster of many unmarked bands."""
    if raster.encoding.mode in (*LAB, Mode.CMYK):
        return raster.bands[: 4 if raster.encoding.mode is Mode.CMYK else 3]
    if all(role in raster.roles for role in RGB):
        return tuple(raster.roles.index(role) for role in RGB)
    return raster.bands[: 0 if len(raster.bands) > 5 else 3 if len(raster.bands) >= 3 else 1]


def in_colours(raster: Raster) -> Raster:
    """A photograph in sRGB, at its own depth and with any further bands after the colours. A cube stays as it is."""
    raster = without_palette(raster)
    encoding, colours = raster.encoding, colour_bands(raster)
    if encoding.is_srgb or not colours or raster.header.wavelengths is not None:
        return raster
    further = tuple(band for band in raster.bands if band not in colours)
    stored = replace(raster, bands=colours + further)
    roles = (*(RGB if len(colours) > 1 else [ColorInterp.gray]), *(raster.roles[band] for band in further))
    full = full_scale(raster.dtype)

    def read(rows: slice, columns: slice) -> Array:
        values, valid = stored.read(Window.from_slices(rows, columns))
        srgb = encoding.srgb(values[: len(colours)], encoding.white or full, raster.dtype)
        return np.concatenate([srgb, values[len(colours) :], valid[None]], dtype=raster.dtype)

    pixels = Pixels((len(roles) + 1, *raster.grid.shape), raster.dtype, read)
    plain = Raster.of(raster.name, pixels, raster.grid, Header.plain(len(roles)), roles=roles, alpha=len(roles))
    converted = Encoding(white=full, orientation=encoding.orientation, doubt=encoding.doubt)
    return replace(plain, area=raster.area, stencil=raster.stencil, workspace=raster.workspace, encoding=converted)
