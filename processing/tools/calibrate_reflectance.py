"""From raw counts to reflectance."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(RasterOptions):
    input: str = shared.CUBE
    white: str | None = parameter(
        Kind.RASTER,
        "White frame or lines",
        "An image of a white reference, of the same size as the scene. From a push-broom scanner, it needs only the "
        "same width.",
    )
    panel: str | None = parameter(
        Kind.LAYER,
        "White panel in the scene",
        "If you have no white frame, mark a white panel in the scene with a polygon or a point.",
    )
    dark: str | None = parameter(Kind.RASTER, "Dark frame or lines", "An image that was taken with the lens covered.")
    white_reflectance: float = parameter(
        Kind.NUMBER,
        "Reflectance of the white",
        "Take this from the white reference's certificate, as a fraction such as 0.99.",
        1.0,
        least=0.01,
        most=1,
    )
    white_spectrum: str | None = parameter(
        Kind.FILE,
        "Spectrum of the white",
        "A table of the white reference's reflectance at each wavelength, to use instead of a single value.",
        advanced=True,
    )
    saturation: float | None = shared.SATURATION
    wavelengths: str | None = shared.WAVELENGTHS
    output: Output = shared.raster_output("Reflectance", "Its values run from 0 for black to 1 for a perfect white.")


@tool("Calibrate reflectance", shared.SPECTRAL, _Options, masked_pixels="Pixels masked")
def calibrate_reflectance(options: _Options, job: Job) -> Results:
    """Turn a camera's raw values into reflectance, as (scene - dark) / (white - dark).

    The white and dark references must have the same exposure as the scene, unless their ENVI headers state their own. A
    pixel becomes no-data if it is saturated in any band, or if the white is no brighter than the dark there.
    """
    from ..images.cube import open_cube
    from ..imaging.calibration import Capture, white_reflectance, write_reflectance
    from ..raster.purpose import Purpose

    job.progress.stage("Reading the references", 0.2)
    cube = open_cube(options, job.workspace, Purpose.COUNTS)
    capture = Capture(cube, options.saturation, options.wavelengths)
    certified = white_reflectance(cube, options.white_spectrum, options.white_reflectance)
    dark = capture.dark(options.dark)
    white = capture.white(options.white, options.panel, dark)
    job.progress.stage("Calibrating", 1)
    masked = write_reflectance(options.output, capture, dark, white, certified)
    if masked:
        job.progress.note(
            "Pixels masked because they are saturated, or their white is unusable: {count}.", count=masked
        )
    return {"masked_pixels": masked}
