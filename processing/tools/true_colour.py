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
    output: Output = shared.raster_output(
        "sRGB picture", "The picture shows the surface as it looks in daylight (D65)."
    )
    lab: Output | None = parameter(
        Kind.RASTER_OUT, "Lab", "A raster with the three bands L*, a* and b*.", choices=shared.TIFF
    )


@tool("True colour", shared.COLOUR, _Options)
def true_colour(options: _Options, job: Job) -> Results:
    """Calculate the colours of a reflectance image, as an ordinary sRGB picture and as CIE Lab values."""
    from ..images.cube import open_cube
    from ..imaging.true_colour import write_true_colour

    cube = open_cube(options, job.workspace)
    job.progress.stage("Computing colour", 1)
    write_true_colour(options.output, options.lab, cube, options)
    return {}
