"""Class rasters, ours or another program's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.options import RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK
from ..raster.purpose import Purpose
from ..raster.raster import Raster
from ..raster.surveying import empty
from ..raster_formats.class_names import colour_of, stated_legend
from ..vector.legend import MOST_CLASSES, TAG, Entry, Legend
from .opening import open_raster


@dataclass(frozen=True)
class ClassRaster:
    """A raster, and the legend of the codes that occur in it, in rising order."""

    raster: Raster
    legend: Legend

    def read(self, window: Window) -> Array:
        """Indices into the legend, and -1 for no-data and for what is not wanted."""
        values, valid = self.raster.read_wanted(window)
        codes = np.array([entry.code for entry in self.legend])
        if values.dtype == np.uint8:
            labels = np.searchsorted(codes, np.arange(256)).astype(np.int16)[values[0]]
        else:
            labels = np.searchsorted(codes, values[0]).astype(np.int16)
        labels[~valid] = -1
        return labels


def _codes(raster: Raster, window: Window) -> list[int]:
    values, valid = raster.read_wanted(window)
    band = values[0]
    changes = valid[:, 1:] & ((band[:, 1:] != band[:, :-1]) | ~valid[:, :-1])
    found = pd.unique(np.r_[band[:, 1:][changes], band[:, 0][valid[:, 0]]])
    # A photograph has many values, and they change at nearly every pixel, nearly always by a little.
    steps = np.abs(band[:, 1:][changes].astype(float) - band[:, :-1][changes]) if len(found) > 40 else np.empty(0)
    graded = (
        len(steps) > 0.2 * valid.sum()
        and np.median(steps) < 0.12 * np.ptp(found.astype(float))
        and TAG not in raster.tags
    )
    if graded or len(found) > MOST_CLASSES or (found % 1).any() or (np.abs(found.astype(float)) >= 2**31).any():
        raise continuous(raster)
    return [int(code) for code in found]


def continuous(raster: Raster) -> UserError:
    """The error for measurements or a photograph given as classes."""
    return UserError(
        "{path} is not a class map: it holds continuous values, such as fractions, fine gradations or more than "
        "{most} different numbers. If it is a grey photograph, use 'Segment a painting' or 'Trace lines'.",
        path=raster.name,
        most=MOST_CLASSES,
    )


def open_classes(options: RasterOptions, workspace: Workspace) -> ClassRaster:
    """A tool's `input` as classes."""
    return as_classes(open_raster(options, workspace, Purpose.CLASSES))


def as_classes(raster: Raster) -> ClassRaster:
    """An open raster with the classes that occur in it."""
    if len(raster.bands) > 1:
        raise UserError(
            "{path} has {count} bands, so it is a picture and not a class map. Make a class map first, with 'Segment "
            "a painting' for a photograph or 'Classify pigments' for a spectral image. For a line drawing, use 'Trace "
            "lines'.",
            path=raster.name,
            count=len(raster.bands),
        )
    codes: set[int] = set()
    for _, found in raster.map_chunks(lambda chunk: _codes(raster, chunk.window), block=BLOCK):
        codes.update(found)
        if len(codes) > MOST_CLASSES:
            raise continuous(raster)
    if not codes:
        raise empty(raster)
    known = {entry.code: entry for entry in stated_legend(raster)}
    legend = [known.get(code) or Entry(code, str(code), colour_of(raster, code)) for code in sorted(codes)]
    return ClassRaster(raster, legend)
