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
        "A folder, a pattern such as wall/band_*.tif, or a cube or a TIFF stack to register.",
        required=True,
    )
    wavelengths: str | None = changed(
        shared.WAVELENGTHS,
        advanced=False,
        help="400,420,440 or 400-940, in the counting order of the file names. By default: from the names.",
    )
    register: bool = parameter(Kind.SWITCH, "Register the bands", "Switch this off for white and dark frames.", True)
    saturation: float | None = shared.SATURATION
    output: Output = shared.raster_output("Cube")


@tool("Stack bands", shared.SPECTRAL, _Options, band_count="Bands", largest_shift="Largest shift, in pixels")
def stack_bands(options: _Options, job: Job) -> Results:
    """Join band images into one cube with their wavelengths, and line the bands up to a fraction of a pixel.

    Each band may be shifted, turned and magnified, and is bent where several lenses saw a relief from different sides.
    The rim that not all bands then cover, and saturated pixels, become no-data. A shot from a colour camera gives its
    brightest channel.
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
