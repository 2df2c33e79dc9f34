"""Bands that hold no values. Cameras' programs blank out bad bands, and often do not say so."""

from itertools import chain

import numpy as np
from rasterio.errors import RasterioIOError

from ...algorithms.kernel import Array
from ..georeferencing.grid import blocks, overlap
from .raster import USUAL_NODATA, Raster, damaged

_MOST_COLOURS = 4
"""Bands of a photograph, one of which may well be black throughout."""


def dead_bands(raster: Raster, bands: Array, with_zeros: bool) -> Array:
    """Which of these stored `bands` are no-data throughout, or zero if that counts, while others have values.

    A few patches nearly always show that all are alive. The whole raster is read only to confirm that one is not.
    """
    gaps = [USUAL_NODATA, *(gap for gap in raster.nodata if gap < 0)]
    gaps += [0] * (with_zeros and len(bands) > _MOST_COLOURS)
    alive, whole = np.zeros(len(bands), bool), raster.grid.whole
    for window in chain(raster.survey(8, 25), blocks(whole, 128)):
        if inside := overlap(window, whole):
            raster.workspace.progress.pulse()
            try:
                values = raster.pixels.read(*inside.toslices())[bands[~alive]]
            except RasterioIOError as error:
                raise damaged(raster.name, error) from None
            alive[~alive] = ((np.abs(values) < 1e18) & ~np.isin(values, gaps)).any((1, 2))
        if alive.all():
            break
    return ~alive & alive.any()
