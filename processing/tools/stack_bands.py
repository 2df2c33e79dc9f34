"""From a camera's band images to one cube."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Stack bands",
    shared.SPECTRAL,
    Parameter(
        "input",
        Kind.FOLDER,
        "Band images",
        "A folder, a pattern such as wall/band_*.tif, or a cube or a TIFF stack to register.",
        required=True,
    ),
    replace(
        shared.WAVELENGTHS,
        advanced=False,
        help="400,420,440 or 400-940, in the counting order of the file names. By default: from the names.",
    ),
    Parameter("register", Kind.SWITCH, "Register the bands", "Switch this off for white and dark frames.", True),
    shared.raster_output("Cube"),
    shared.SATURATION,
    *shared.RASTER_OPTIONS,
    band_count="Bands",
    largest_shift="Largest shift, in pixels",
)
def stack_bands(job: Job) -> dict[str, Any]:
    """Join band images into one cube with their wavelengths, and line the bands up to a fraction of a pixel.

    Each band may be shifted, turned and magnified. The rim that not all bands then cover, and saturated pixels, become
    no-data. A shot from a colour camera gives its brightest channel.
    """
    from ..images.cube import open_cube
    from ..images.writing import new_copy
    from ..imaging.stacking import registered
    from ..raster.blocks import write_blocks

    job.stage("Registering the bands", 0.3)
    cube = open_cube(job)
    if cube.wavelengths is None:
        job.note("The file names give no wavelengths. Give 'wavelengths' if you will need colour.")
    read, furthest = registered(job, cube) if job.register and cube.count > 1 else (cube.raster.read, 0.0)
    job.stage("Stacking", 1)
    with new_copy(job, cube.raster, cube.raster.area_grid) as write:
        write_blocks(job, cube.raster, read, write, cube.side)
    return {"band_count": cube.count, "largest_shift": furthest}
