"""Transparency that GDAL passes on only in part."""

from dataclasses import replace

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from ...algorithms.kernel import Array
from ..raster.encoding import LAB, full_scale
from ..raster.palette import colour_bands
from ..raster.pixels import Pixels
from ..raster.raster import Raster


def clear_entries(source: DatasetReader) -> tuple[int, ...]:
    """The indices of a PNG's palette that are wholly transparent. GDAL calls one no-data only if it is alone."""
    if source.driver not in ("PNG", "VRT") or source.colorinterp[0] != ColorInterp.palette:
        return ()
    return tuple(index for index, colour in source.colormap(1).items() if colour[3] == 0)


def unpremultiplied(raster: Raster) -> Raster:
    """With each pixel's own colour, if the file stores colours multiplied by its alpha band."""
    encoding, stored, alpha = raster.encoding, raster.pixels, raster.alpha
    if not encoding.premultiplied or alpha is None or encoding.mode in LAB or raster.colour_table:
        return raster
    colours = list(colour_bands(raster))
    opaque = encoding.white or full_scale(raster.dtype)

    def read(rows: slice, columns: slice) -> Array:
        values = np.array(stored.read(rows, columns))
        partly = (values[alpha] > 0) & (values[alpha] < opaque)
        for band in colours:
            own = values[band][partly] * (opaque / values[alpha][partly].astype(float))
            values[band][partly] = own if values.dtype.kind == "f" else own.round().clip(0, opaque)
        return values

    pixels = Pixels(stored.shape, raster.dtype, read)
    return replace(raster, pixels=pixels, encoding=replace(encoding, premultiplied=False))
