"""Writing a raster without its flecks or its spectral noise."""

from dataclasses import replace
from typing import Any

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.protocol import HALO
from ...algorithms.colour.colorimetry import mixed
from ...algorithms.filters.morphology import remove_flecks
from ...algorithms.filters.pca import noise_filter, smoothing_filter
from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import BLOCK, grown, overlap, within
from ..images.cube import as_cube
from ..images.writing import new_copy
from ..raster.blocks import write_blocks
from ..raster.encoding import Encoding, Mode
from ..raster.geotiff import new_floats
from ..raster.palette import in_colours, without_palette
from ..raster.raster import Raster


def remove_spots(job: Job, raster: Raster) -> dict[str, Any]:
    """By reconstruction, band by band, keeping the type of the values and a photograph's profile."""
    raster = in_colours(raster) if raster.encoding.mode is Mode.WHITE_IS_ZERO else without_palette(raster)
    cube = as_cube(job, replace(raster, encoding=Encoding()))  # So that the stored values are not converted.

    def clean(window: Window) -> tuple[Array, Array]:
        seen = overlap(grown(window, HALO), raster.grid.whole)
        (values, valid), core = cube.raster.read(seen), (..., *within(window, seen).toslices())
        return remove_flecks(values, valid, job.radius or 1)[core], valid[core]

    with new_copy(job, replace(cube.raster, encoding=raster.encoding), raster.area_grid) as write:
        write_blocks(job, raster, clean, write, BLOCK if cube.count <= 4 else cube.side)
    return {}


def clean_spectra(job: Job, raster: Raster) -> dict[str, Any]:
    """By smoothing or by minimum noise fraction. Both are one matrix for every pixel."""
    cube, results = as_cube(job, raster), {}
    if cube.count < 5:
        raise UserError(
            "{path} has {count} bands, and this method needs at least five.", path=job.input, count=cube.count
        )
    if job.method == "mnf":
        patches, valid = cube.survey(job)
        if (valid[..., 1:] & valid[..., :-1]).sum() < 2 * cube.count:
            raise UserError(
                "{path} has too few pixels to tell noise from signal. Choose the method spectral.", path=job.input
            )
        matrix, offset, results["components_kept"] = noise_filter(patches, valid, job.components)
    else:
        wavelengths = np.arange(cube.count) if cube.wavelengths is None else cube.wavelengths
        matrix, offset = smoothing_filter(wavelengths, job.radius or 3), np.zeros(cube.count)
    read = cube.through(lambda bands: mixed(matrix, bands) + offset.astype(np.float32)[:, None, None])
    with new_floats(job, job.output, raster.area_grid, cube.bands) as write:
        write_blocks(job, raster, read, write, cube.side)
    return results
