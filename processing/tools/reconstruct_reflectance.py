"""From a camera's few bands to whole spectra."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import AUTOMATIC, Kind, Results, Text, changed, parameter, tool
from ..framework.messages import UserError
from ..framework.options import ChartOptions, RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output

_LABELS = {
    "auto": AUTOMATIC,
    "multi_kernel_svr": "Multi-kernel support vector regression (published)",
    "svr": "Support vector regression (SVR)",
    "polynomial": "Polynomial regression",
    "pseudo_inverse": "Pseudo-inverse",
    "kernel_ridge": "Kernel ridge regression",
}
METHODS = tuple(_LABELS)


class _Options(ChartOptions, RasterOptions):
    input: str = changed(
        shared.CUBE,
        label="Camera image",
        help="The image must have at least three bands, be evenly lit, and show the colour chart.",
    )
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "By default every method is tested on the chart, and the most accurate one is used.",
        "auto",
        choices=_LABELS,
    )
    saturation: float | None = shared.SATURATION
    output: Output = shared.raster_output(
        "Reflectance", "It has the same wavelengths as the chart's spectra, reduced to about one every 10 nm."
    )
    validation: Output | None = parameter(
        Kind.FILE_OUT,
        "Validation table",
        "A table of each method's errors on patches that it was not fitted to.",
        choices=(".csv",),
        usual=True,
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
    """Estimate each pixel's reflectance spectrum from a camera's few bands, using a colour chart of known spectra.

    The stated errors are measured on patches that were left out of the fit (cross-validation). They may be larger for
    materials that resemble none of the patches.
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
