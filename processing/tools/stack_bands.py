"""From a camera's band images to one cube."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(RasterOptions):
    input: str = parameter(
        Kind.FOLDER,
        "Band images",
        "A folder with an image for each band, or a pattern such as wall/band_*.tif. It may also be a spectral image "
        "or a multi-page TIFF whose bands need aligning.",
        required=True,
    )
    wavelengths: str | None = changed(
        shared.WAVELENGTHS,
        advanced=False,
        help="List the wavelengths, as in 400,420,440, or give an evenly spaced range, as in 400-940, in the "
        "numerical order of the file names. By default they are read from the file names.",
    )
    register: bool = parameter(
        Kind.SWITCH,
        "Register the bands",
        "This aligns the bands with one another. Switch it off for white and dark frames, which have no detail to "
        "align.",
        True,
    )
    saturation: float | None = shared.SATURATION
    output: Output = shared.raster_output("Cube")


@tool("Stack bands", shared.SPECTRAL, _Options, band_count="Bands", largest_shift="Largest shift, in pixels")
def stack_bands(options: _Options, job: Job) -> Results:
    """Join the images of single bands into one spectral image (a cube), and align them to a fraction of a pixel.

    Each band may be shifted, turned and scaled. It is also warped where several lenses saw a relief from different
    sides. Saturated pixels, and the rim that some bands do not cover, become no-data. If a band was shot with a colour
    camera, its brightest channel is used.
    """
    from ..images.cube import as_cube
    from ..images.opening import open_raster
    from ..images.writing import new_copy
    from ..imaging.stacking import registered
    from ..raster.blocks import write_blocks

    job.progress.stage("Registering the bands", 0.3)
    cube = as_cube(open_raster(options, job.workspace, as_bands=True), options)
    if cube.wavelengths is None:
        job.progress.note("The file names give no wavelengths. Give 'wavelengths' if you will need colour.")
    moving = options.register and cube.count > 1
    read, shift = registered(cube, options.saturation) if moving else (cube.raster.read, 0.0)
    job.progress.stage("Stacking", 1)
    with new_copy(options.output, cube.raster, cube.raster.area_grid) as write:
        write_blocks(cube.raster, read, write)
    return {"band_count": cube.count, "largest_shift": shift}
