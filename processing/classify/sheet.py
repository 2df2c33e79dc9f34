"""Several images, one under another, as a single raster to learn from; and their samples moved onto it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import AS_SHOWN, Grid, overlap, within
from ..images.cube import Cube
from ..images.picture import Picture, on_one_scale
from ..raster.encoding import Encoding
from ..raster.header import Header
from ..raster.lazy import lazy_pixels
from ..raster.raster import Raster

GAP = 64


def tops_of(sources: Sequence[Picture | Cube]) -> list[int]:
    """The row at which each image begins, and then the sheet's height."""
    return np.cumsum([0, *(source.raster.grid.height + GAP for source in sources)]).tolist()


def _kind(job: Job, source: Picture | Cube) -> object:
    if isinstance(source, Picture):
        return source.grey
    return np.round(source.bands).tolist(), source.is_reflectance(source.level(job))


def sheet_of(job: Job, sources: Sequence[Picture | Cube]) -> Raster:
    """Pictures become sRGB on one scale, and cubes their true values, so that unlike files can lie together."""
    first, tops = sources[0], tops_of(sources)
    for source in sources[1:]:
        if _kind(job, source) != _kind(job, first):
            raise UserError(
                "{path} and {other} differ in their bands or scale, so one model cannot learn from both.",
                path=source.raster.name,
                other=first.raster.name,
            )
    if isinstance(first, Picture):
        pictures = on_one_scale(job, [source for source in sources if isinstance(source, Picture)])
        sources, count = pictures, 1 if first.grey else 3
        white = max(picture.white for picture in pictures)  # So that a model knows the depth that it learnt from.
        encoding, factor = Encoding(white=white), np.float32(white / 255)
    else:
        count, encoding, factor = first.count, Encoding(), np.float32(1)
    dtype = np.dtype(np.uint8 if encoding.white == 255 else np.float32)
    shape = tops[-1], max(source.raster.grid.width for source in sources)

    def read(rows: slice, columns: slice) -> Array:
        window = Window.from_slices(rows, columns)
        values = np.zeros((count + 1, window.height, window.width), dtype)
        for source, top in zip(sources, tops, strict=False):
            if part := overlap(window, placed := Window(0, top, *source.raster.grid.shape[::-1])):
                bands, valid = source.read(within(part, placed))
                values[:, *within(part, window).toslices()] = np.r_[bands[:count] * factor, valid[None]]
        return values

    grid = replace(Grid.of(shape, AS_SHOWN, None), scale=first.raster.grid.scale)
    header = Header.plain(count, first.wavelengths if isinstance(first, Cube) else None)
    pixels = lazy_pixels((count + 1, *shape), dtype, read)
    return Raster.of(job.input, pixels, grid, header, alpha=count, encoding=encoding)
