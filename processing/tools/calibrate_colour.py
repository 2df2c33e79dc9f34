"""Correcting a photograph from a chart in it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import tool
from ..framework.messages import UserError

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Calibrate colour",
    shared.COLOUR,
    replace(shared.PHOTO, help="With the chart in it."),
    *shared.CHART,
    shared.raster_output("Corrected photograph", "sRGB, in 16 bits."),
    *shared.RASTER_OPTIONS,
    delta_e_before="Mean ΔE 2000 of the chart before",
    delta_e="Mean ΔE 2000 after, on held-out patches",
)
def calibrate_colour(job: Job) -> dict[str, Any]:
    """Correct a photograph's exposure, contrast and colour from a ColorChecker in it, so that dates can be compared.

    The chart must lie in the same light as the wall.
    """
    import numpy as np
    from rasterio.windows import Window

    from ...algorithms.colour.colorimetry import encoded, missing_ranges, srgb_to_xyz, xyz_weights
    from ...algorithms.colour.correction import corrected, errors, fit_correction
    from ...algorithms.kernel import Array
    from ..images.picture import is_picture, open_picture
    from ..images.writing import new_srgb
    from ..imaging.chart import read_chart
    from ..raster.blocks import write_blocks

    picture = open_picture(job)
    if picture.grey or not is_picture(picture.raster):
        raise UserError(
            "{path} is not a colour photograph. For a spectral image, use 'Calibrate reflectance'.", path=job.input
        )

    def unclipped(window: Window) -> tuple[Array, Array]:
        values, valid = picture.raster.read(window)
        return picture.as_light(values), valid & ~picture.overexposed(values)

    seen, wavelengths, spectra = read_chart(job, unclipped, picture.raster.grid)
    if missing_ranges(wavelengths):
        raise UserError("The chart's spectra do not cover the visible range, 420 to 680 nm.")
    true = np.linalg.solve(srgb_to_xyz(), xyz_weights(wavelengths) @ spectra.T)
    matrix, tone, left = fit_correction(seen.T, true)

    def correct(window: Window) -> tuple[Array, Array]:
        light, valid = picture.light(window)
        return encoded(corrected(light, matrix, tone)), valid

    job.stage("Correcting", 1)
    with new_srgb(job, picture.raster.area_grid, deep=True) as write:
        write_blocks(job, picture.raster, correct, write, 512)
    return {"delta_e_before": float(errors(seen.T, true).mean()), "delta_e": float(left.mean())}
