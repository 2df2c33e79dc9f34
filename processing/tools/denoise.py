"""Removing flecks from a picture, or noise from spectra."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.messages import UserError
from ..framework.options import CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(CubeOptions):
    input: str = parameter(Kind.RASTER, "Picture or spectral image", required=True)
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "Removing flecks suits photographs. The other two methods need a spectral image of at least five bands.",
        "reconstruction",
        choices={
            "reconstruction": "Remove flecks (morphological reconstruction)",
            "spectral": "Smooth each spectrum (Savitzky-Golay)",
            "mnf": "Minimum noise fraction (MNF)",
        },
    )
    radius: int | None = parameter(
        Kind.INTEGER,
        "Radius",
        "For removing flecks it is in pixels, and 1 by default. For smoothing spectra it is in bands, and 3 by "
        "default.",
        least=1,
        most=16,
    )
    components: int | None = parameter(
        Kind.INTEGER,
        "Components that MNF keeps",
        "By default it keeps the components that have more signal than noise.",
        least=1,
        most=4096,
        advanced=True,
    )
    output: Output = shared.raster_output("Denoised image")


@tool("Denoise", shared.IMAGES, _Options)
def denoise(options: _Options, job: Job) -> Results:
    """Remove flecks or noise without blurring the outlines.

    Morphological reconstruction removes bright and dark spots that are too narrow for the radius. Savitzky-Golay
    smoothing works along each pixel's spectrum. Minimum noise fraction (MNF) suits spectral images with many bands.
    """
    from ..images.cube import as_cube
    from ..images.opening import open_raster
    from ..imaging.denoising import write_mnf, write_smoothed, write_without_flecks

    job.progress.stage("Denoising", 1)
    raster = open_raster(options, job.workspace)
    if options.method == "reconstruction":
        write_without_flecks(options.output, raster, options.radius or 1, options)
        return {}
    cube = as_cube(raster, options)
    if cube.count < 5:
        raise UserError(
            "{path} has {count} bands, and this method needs at least five.", path=options.input, count=cube.count
        )
    if options.method == "mnf":
        return {"components_kept": write_mnf(options.output, cube, options.components)}
    write_smoothed(options.output, cube, options.radius or 3)
    return {}
