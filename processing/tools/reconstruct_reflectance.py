"""From a camera's few bands to whole spectra."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, Text, tool

if TYPE_CHECKING:
    from ..framework.job import Job

METHODS = ("auto", "multi_kernel_svr", "svr", "polynomial", "pseudo_inverse", "kernel_ridge")


@tool(
    "Reconstruct reflectance",
    shared.SPECTRAL,
    replace(shared.CUBE, label="Camera image", help="Three bands or more, evenly lit, with the chart in it."),
    *shared.CHART,
    Parameter(
        "method",
        Kind.CHOICE,
        "Method",
        "auto takes whichever validates best. multi_kernel_svr is the published one.",
        "auto",
        choices=METHODS,
    ),
    shared.raster_output("Reflectance", "At the chart's wavelengths, thinned to about 10 nm."),
    Parameter(
        "validation",
        Kind.FILE_OUT,
        "Validation table",
        "Each method's errors on held-out patches.",
        choices=(".csv",),
        usual=True,
    ),
    shared.SATURATION,
    *shared.RASTER_OPTIONS,
    method_used=Text("Method"),
    rmse="Held-out spectral RMSE",
    delta_e="Held-out ΔE 2000",
)
def reconstruct_reflectance(job: Job) -> dict[str, Any]:
    """Estimate each pixel's reflectance spectrum from a camera's bands, learning from a chart of known spectra.

    The errors are measured on patches that the fit has not seen. Materials unlike any patch may do worse.
    """
    from ..images.cube import open_cube
    from ..imaging.reflectance import reconstruct

    return reconstruct(job, open_cube(job), METHODS[1:] if job.method == "auto" else (job.method,))
