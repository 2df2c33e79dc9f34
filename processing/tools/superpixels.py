"""The published method's first step, on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(RasterOptions):
    input: str = shared.PHOTO
    step: int | None = parameter(
        Kind.INTEGER,
        "Step, in pixels",
        "This is about the width of a superpixel. By default the tool takes the step that follows the picture's "
        "edges best.",
        least=2,
        most=256,
    )
    compactness: float | None = parameter(
        Kind.NUMBER,
        "Compactness",
        "A higher value gives squarer superpixels. By default the tool chooses it together with the step.",
        least=0.1,
        most=1000,
        advanced=True,
    )
    output: Output = shared.raster_output(
        "Superpixels", "In this raster each superpixel has its own number, starting from 1."
    )
    mosaic: Output | None = parameter(
        Kind.RASTER_OUT,
        "Mosaic",
        "This picture shows each superpixel in its mean colour.",
        choices=shared.TIFF,
        usual=True,
    )


@tool(
    "Superpixels",
    shared.IMAGES,
    _Options,
    count="Number of superpixels",
    step_used="Step",
    compactness_used="Compactness",
)
def superpixels(options: _Options, job: Job) -> Results:
    """Cut a picture into small patches of even colour that follow its edges (SLIC), after removing its flecks."""
    from ..images.picture import open_picture
    from ..imaging.superpixels import slic_settings, write_superpixels

    job.progress.stage("Choosing the step", 0.1)
    picture = open_picture(options, job.workspace)
    step, compactness = slic_settings(picture, options.step, options.compactness)
    job.progress.stage("Cutting superpixels", 1)
    count = write_superpixels(options.output, options.mosaic, picture, step, compactness)
    return {"count": count, "step_used": step, "compactness_used": compactness}
