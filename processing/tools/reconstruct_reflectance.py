"""From a camera's few bands to whole spectra."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, Text, changed, parameter, tool
from ..framework.messages import UserError
from ..framework.options import ChartOptions, RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output

METHODS = ("auto", "multi_kernel_svr", "svr", "polynomial", "pseudo_inverse", "kernel_ridge")


class _Options(ChartOptions, RasterOptions):
    input: str = changed(
        shared.CUBE, label="Camera image", help="Three bands or more, evenly lit, with the chart in it."
    )
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "auto takes whichever validates best. multi_kernel_svr is the published one.",
        "auto",
        choices=METHODS,
    )
    saturation: float | None = shared.SATURATION
    output: Output = shared.raster_output("Reflectance", "At the chart's wavelengths, thinned to about 10 nm.")
    validation: Output | None = parameter(
        Kind.FILE_OUT, "Validation table", "Each method's errors on held-out patches.", choices=(".csv",), usual=True
    )


@tool(
    "Reconstruct reflectance",
    shared.SPECTRAL,
    _Options,
    method_used=Text("Method"),
    rmse="Held-out spectral RMSE",
    delta_e="Held-out ΔE 2000",
)
def reconstruct_reflectance(options: _Options, job: Job) -> Results:
    """Estimate each pixel's reflectance spectrum from a camera's bands, learning from a chart of known spectra.

    The errors are measured by cross-validation, on patches that the fit has not seen. Materials unlike any patch may
    do worse.
    """
    from ...algorithms.spectral.reflectance import fit_reconstruction
    from ..images.cube import open_cube, unsaturated
    from ..imaging.chart import read_chart
    from ..imaging.reflectance import validated, write_spectra
    from ..tables.writing import write_table

    cube = open_cube(options, job.workspace)
    if cube.count < 3:
        raise UserError("{path} has fewer than three bands. Run 'Stack bands' first.", path=options.input)
    job.progress.stage("Validating", 0.5)
    read = unsaturated(cube, options.saturation)
    chart = read_chart(cube.raster, read, options).thinned()
    rows = validated(chart, METHODS[1:] if options.method == "auto" else (options.method,), job.progress)
    best = min(rows, key=lambda row: row["rmse"])
    predict = fit_reconstruction(chart.seen, chart.spectra, best["method"])
    job.progress.stage("Reconstructing", 1)
    write_spectra(options.output, cube, read, predict, chart.wavelengths)
    if options.validation:
        write_table(options.validation.path, list(best), [list(row.values()) for row in rows])
    return {"method_used": best["method"], "rmse": best["rmse"], "delta_e": best["delta_e"], "methods": rows}
