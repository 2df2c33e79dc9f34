"""Removing flecks from a picture, or noise from spectra."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Denoise",
    shared.IMAGES,
    Parameter("input", Kind.RASTER, "Picture or spectral image", required=True),
    Parameter(
        "method",
        Kind.CHOICE,
        "Method",
        "See the description.",
        "reconstruction",
        choices=("reconstruction", "spectral", "mnf"),
    ),
    Parameter(
        "radius",
        Kind.INTEGER,
        "Radius",
        "In pixels for reconstruction (by default 1), and in bands for spectral (by default 3).",
        least=1,
        most=16,
    ),
    Parameter(
        "components",
        Kind.INTEGER,
        "Components that mnf keeps",
        "By default: those with more signal than noise.",
        least=1,
        most=4096,
    ),
    shared.raster_output("Denoised image"),
    *shared.CUBE_OPTIONS,
)
def denoise(job: Job) -> dict[str, Any]:
    """Remove flecks or noise without blurring any outline.

    reconstruction removes bright and dark spots that are too narrow for the radius. spectral smooths each spectrum
    (Savitzky-Golay). mnf keeps the components of minimum noise fraction, and suits cubes of many bands.
    """
    from ..images.opening import open_raster
    from ..imaging.denoising import clean_spectra, remove_spots

    job.stage("Denoising", 1)
    return (remove_spots if job.method == "reconstruction" else clean_spectra)(job, open_raster(job))
