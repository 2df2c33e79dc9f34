"""The published method's first step, on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Superpixels",
    shared.IMAGES,
    shared.PHOTO,
    Parameter(
        "step",
        Kind.INTEGER,
        "Step, in pixels",
        "By default: the one that follows the picture's edges best.",
        least=2,
        most=256,
    ),
    Parameter(
        "compactness",
        Kind.NUMBER,
        "Compactness",
        "More gives squarer superpixels. By default it is searched for too.",
        least=0.1,
        most=1000,
    ),
    Parameter(
        "output", Kind.RASTER_OUT, "Superpixels", "Each has its own number, from 1.", required=True, choices=shared.TIFF
    ),
    Parameter(
        "mosaic", Kind.RASTER_OUT, "Mosaic", "Each superpixel in its mean colour.", choices=shared.TIFF, usual=True
    ),
    *shared.RASTER_OPTIONS,
    count="Number of superpixels",
    step_used="Step",
    compactness_used="Compactness",
)
def superpixels(job: Job) -> dict[str, Any]:
    """Cut a picture into small patches of even colour that follow its edges (SLIC), after removing its flecks."""
    from ..images.picture import open_picture
    from ..imaging.superpixels import slic_settings, write_superpixels

    job.stage("Choosing the step", 0.1)
    picture = open_picture(job)
    step, compactness = slic_settings(job, picture)
    job.stage("Cutting superpixels", 1)
    return {
        "count": write_superpixels(job, picture, step, compactness),
        "step_used": step,
        "compactness_used": compactness,
    }
