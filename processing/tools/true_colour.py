"""From reflectance to colour."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import CubeOptions, LightOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(LightOptions, CubeOptions):
    input: str = changed(shared.CUBE, label="Reflectance")
    output: Output = shared.raster_output("sRGB picture", "As seen in daylight (D65).")
    lab: Output | None = parameter(Kind.RASTER_OUT, "Lab", "Three bands: L*, a* and b*.", choices=shared.TIFF)


@tool("True colour", shared.COLOUR, _Options)
def true_colour(options: _Options, job: Job) -> Results:
    """Compute what a reflectance cube looks like, as an sRGB picture and as CIE Lab."""
    from contextlib import ExitStack

    import numpy as np
    from rasterio.windows import Window

    from ...algorithms.colour.colorimetry import encoded, lab_of, mixed, srgb_to_xyz
    from ...algorithms.kernel import Array
    from ..images.colours import LAB_TAG
    from ..images.cube import open_cube
    from ..images.writing import new_srgb
    from ..raster.blocks import write_blocks
    from ..raster.geotiff import new_floats

    cube = open_cube(job)
    grid, weights = cube.raster.area_grid, cube.colour_weights(job, job.illuminant, job.observer)
    to_light = np.linalg.solve(srgb_to_xyz(), cube.colour_weights(job))
    job.stage("Computing colour", 1)
    with ExitStack() as stack:
        picture = stack.enter_context(new_srgb(job, grid))
        lab = job.lab and stack.enter_context(
            new_floats(job, job.lab, grid, ["L*", "a*", "b*"], **{LAB_TAG: f"{job.illuminant} {job.observer}"})
        )

        def write(window: Window, values: Array, valid: Array) -> None:
            picture(window, values[:3], valid)
            if lab:
                lab(window, values[3:], valid)

        read = cube.through(lambda bands: np.r_[encoded(mixed(to_light, bands)), lab_of(weights, bands)])
        write_blocks(job, cube.raster, read, write, cube.side)
    return {}
