"""Writing a raster without its flecks or its spectral noise."""

from dataclasses import replace

import numpy as np

from ...algorithms.classification.protocol import HALO
from ...algorithms.filters.mnf import mnf_filter
from ...algorithms.filters.morphology import remove_flecks
from ...algorithms.filters.savitzky_golay import savitzky_golay_matrix
from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.options import RasterOptions
from ..framework.output import Output
from ..georeferencing.grid import BLOCK
from ..images.cube import Cube, as_cube
from ..images.writing import new_copy, write_linear
from ..raster.blocks import write_all
from ..raster.chunks import Chunk
from ..raster.encoding import Encoding, Mode
from ..raster.palette import in_colours, without_palette
from ..raster.raster import Raster


def write_without_flecks(output: Output, raster: Raster, radius: int, options: RasterOptions) -> None:
    """By morphological reconstruction, band by band, keeping the type of the values and a photograph's profile."""
    raster = in_colours(raster) if raster.encoding.mode is Mode.WHITE_IS_ZERO else without_palette(raster)
    cube = as_cube(replace(raster, encoding=Encoding()), options)  # So that the stored values are not converted.

    def clean(chunk: Chunk) -> tuple[Array, Array]:
        cleaned = remove_flecks(chunk.values, chunk.valid, radius)
        return cleaned[:, *chunk.core], chunk.valid[chunk.core] & chunk.wanted

    # Reconstruction has no bound on its reach, so it works on fixed blocks.
    block = BLOCK if cube.count <= 4 else cube.side
    with new_copy(output, replace(cube.raster, encoding=raster.encoding), raster.area_grid) as write:
        write_all(cube.raster.map_chunks(clean, halo=HALO, beyond=0, block=block), write, raster)


def write_smoothed(output: Output, cube: Cube, reach: int) -> None:
    """Through a Savitzky-Golay filter over `reach` bands on each side."""
    wavelengths = np.arange(cube.count) if cube.wavelengths is None else cube.wavelengths
    write_linear(output, cube, savitzky_golay_matrix(wavelengths, reach), np.zeros(cube.count), cube.bands)


def write_mnf(output: Output, cube: Cube, components: int | None) -> int:
    """With only so many `components` of minimum noise fraction, or those that have signal. Gives their count."""
    patches, valid = cube.survey()
    if (valid[..., 1:] & valid[..., :-1]).sum() < 2 * cube.count:
        raise UserError(
            "{path} has too few pixels to tell noise from signal. Choose the method spectral.", path=cube.raster.name
        )
    matrix, offset, kept = mnf_filter(patches, valid, components)
    write_linear(output, cube, matrix, offset, cube.bands)
    return kept
