"""Correcting a photograph from a chart in it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Results, changed, tool
from ..framework.messages import UserError
from ..framework.options import ChartOptions, RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(ChartOptions, RasterOptions):
    input: str = changed(shared.PHOTO, help="The photograph must show the colour chart.")
    output: Output = shared.raster_output("Corrected photograph", "It is saved as 16-bit sRGB.")


@tool(
    "Calibrate colour",
    shared.COLOUR,
    _Options,
    delta_e_before="Mean ΔE 2000 of the chart before",
    delta_e="Mean ΔE 2000 after, on held-out patches",
)
def calibrate_colour(options: _Options, job: Job) -> Results:
    """Correct a photograph's exposure, contrast and colour by a ColorChecker chart that it shows.

    Photographs from different dates can then be compared. The chart must lie in the same light as the wall.
    """
    from ...algorithms.colour.colorimetry import missing_ranges
    from ...algorithms.spectral.colour_correction import errors, fit_correction
    from ..images.picture import is_picture, open_picture
    from ..images.writing import write_corrected
    from ..imaging.chart import read_chart

    picture = open_picture(options, job.workspace, measured=True)
    if picture.grey or not is_picture(picture.raster):
        raise UserError(
            "{path} is not a colour photograph. For a spectral image, use 'Calibrate reflectance'.", path=options.input
        )
    chart = read_chart(picture.raster, picture.unclipped_light, options)
    if missing_ranges(chart.wavelengths):
        raise UserError("The chart's spectra do not cover the visible range, 420 to 680 nm.")
    seen, true = chart.seen.T, chart.light
    correction, left = fit_correction(seen, true)
    job.progress.stage("Correcting", 1)
    write_corrected(options.output, picture, correction.apply)
    return {"delta_e_before": float(errors(seen, true).mean()), "delta_e": float(left.mean())}
