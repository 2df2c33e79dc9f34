"""GeoTIFFs that are pictures, or copies of an input."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..job import Job
from ..reading.grid import Grid
from ..reading.raster import RGB, Raster
from .geotiff import Write, name_bands, new_raster


@contextmanager
def new_srgb(job: Job, grid: Grid, deep: bool = False) -> Iterator[Write]:
    """The job's `output` as a picture of 8 or, if `deep`, 16 bits, from sRGB values of 0 to 1."""
    dtype = np.uint16 if deep else np.uint8
    with new_raster(job, job.output, grid, 3, dtype, photometric="rgb", predictor=2, zlevel=1) as target:

        def write(window: Window, srgb: Array, valid: Array) -> None:
            target.write((srgb * np.iinfo(dtype).max + 0.5).astype(dtype), window=window)
            target.write_mask(valid, window=window)

        yield write


@contextmanager
def new_copy(job: Job, like: Raster, grid: Grid) -> Iterator[Write]:
    """The job's `output` with the bands of another raster.

    No-data becomes a mask, since a filtered or resampled pixel may come to equal the no-data value.
    """
    rgb = tuple(like.roles[band] for band in like.bands) == RGB
    options = {
        "photometric": "palette" if like.colour_table else "rgb" if rgb else "minisblack",
        "zlevel": 1,
        "num_threads": job.threads if rgb else 1,  # Threads trip over a mask beside extra bands.
    }
    with new_raster(
        job, job.output, grid, len(like.bands), like.dtype, predictor=3 if like.dtype.kind == "f" else 2, **options
    ) as target:
        if like.colour_table:
            target.write_colormap(1, like.colour_table)
        else:
            target.colorinterp = [
                ColorInterp.undefined if like.roles[band] == ColorInterp.alpha else like.roles[band]
                for band in like.bands
            ]

        bands, header = list(like.bands), like.header
        if header.wavelengths is not None:
            name_bands(target, header.wavelengths[bands])
        if (header.factors != 1).any() or header.offsets.any():
            target.scales, target.offsets = header.factors[bands].tolist(), header.offsets[bands].tolist()
        for band in np.flatnonzero(~header.good[bands]).tolist():
            target.update_tags(band + 1, bbl=0)

        def write(window: Window, values: Array, valid: Array) -> None:
            target.write(values, window=window)
            target.write_mask(valid, window=window)

        yield write
