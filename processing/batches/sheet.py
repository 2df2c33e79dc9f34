"""Several images, one under another, as a single raster to learn from; and their samples moved onto it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..job import Job
from ..messages import UserError
from ..reading.cube import Cube
from ..reading.grid import AS_SHOWN, Grid, overlap, within
from ..reading.header import Header
from ..reading.lazy import lazy_pixels
from ..reading.picture import Picture, on_one_scale
from ..reading.raster import Raster

GAP = 64


def tops_of(sources: Sequence[Picture | Cube]) -> list[int]:
    """The row at which each image begins, and then the sheet's height."""
    return np.cumsum([0, *(source.raster.grid.height + GAP for source in sources)]).tolist()


def _kind(job: Job, source: Picture | Cube) -> object:
    if isinstance(source, Picture):
        return source.grey
    return np.round(source.bands).tolist(), source.is_reflectance(source.level(job))


def sheet_of(job: Job, sources: Sequence[Picture | Cube]) -> Raster:
    """Pictures become sRGB bytes and cubes their true values, so that files of different depths can lie together."""
    first, tops = sources[0], tops_of(sources)
    for source in sources[1:]:
        if _kind(job, source) != _kind(job, first):
            raise UserError(
                "{path} and {other} differ in their bands or scale, so one model cannot learn from both.",
                path=source.raster.name,
                other=first.raster.name,
            )
    if isinstance(first, Picture):
        sources = on_one_scale(job, [source for source in sources if isinstance(source, Picture)])
    count, dtype = (first.count, np.float32) if isinstance(first, Cube) else (1 if first.grey else 3, np.uint8)
    shape = tops[-1], max(source.raster.grid.width for source in sources)

    def read(rows: slice, columns: slice) -> Array:
        window = Window.from_slices(rows, columns)
        values = np.zeros((count + 1, window.height, window.width), dtype)
        for source, top in zip(sources, tops, strict=False):
            if part := overlap(window, placed := Window(0, top, *source.raster.grid.shape[::-1])):
                bands, valid = source.read(within(part, placed))
                values[:, *within(part, window).toslices()] = np.r_[bands[:count], valid[None]]
        return values

    grid = replace(Grid.of(shape, AS_SHOWN, None), scale=first.raster.grid.scale)
    header = Header.plain(count, first.wavelengths if isinstance(first, Cube) else None)
    return Raster.of(job.input, lazy_pixels((count + 1, *shape), np.dtype(dtype), read), grid, header, alpha=count)
