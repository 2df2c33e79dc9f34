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
        Kind.CHOICE, "Method", "See the description.", "reconstruction", choices=("reconstruction", "spectral", "mnf")
    )
    radius: int | None = parameter(
        Kind.INTEGER,
        "Radius",
        "In pixels for reconstruction (by default 1), and in bands for spectral (by default 3).",
        least=1,
        most=16,
    )
    components: int | None = parameter(
        Kind.INTEGER, "Components that mnf keeps", "By default: those with more signal than noise.", least=1, most=4096
    )
    output: Output = shared.raster_output("Denoised image")


@tool("Denoise", shared.IMAGES, _Options)
def denoise(options: _Options, job: Job) -> Results:
    """Remove flecks or noise without blurring any outline.

    reconstruction removes bright and dark spots that are too narrow for the radius. spectral smooths each spectrum
    (Savitzky-Golay). mnf keeps the components of minimum noise fraction, and suits cubes of many bands.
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
