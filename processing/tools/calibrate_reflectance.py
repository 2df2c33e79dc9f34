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
        Kind.RASTER, "White frame or lines", "Of the scene's size, or of its width from a push-broom scanner."
    )
    panel: str | None = parameter(
        Kind.LAYER, "White panel in the scene", "A polygon or point on it, instead of a white frame."
    )
    dark: str | None = parameter(Kind.RASTER, "Dark frame or lines", "Taken with the lens covered.")
    white_reflectance: float = parameter(
        Kind.NUMBER, "Reflectance of the white", "From its certificate.", 1.0, least=0.01, most=1
    )
    white_spectrum: str | None = parameter(
        Kind.FILE, "Spectrum of the white", "A table, instead of one reflectance.", advanced=True
    )
    saturation: float | None = shared.SATURATION
    wavelengths: str | None = shared.WAVELENGTHS
    output: Output = shared.raster_output("Reflectance", "From 0 to 1.")


@tool("Calibrate reflectance", shared.SPECTRAL, _Options, masked_pixels="Pixels masked")
def calibrate_reflectance(options: _Options, job: Job) -> Results:
    """Turn raw counts into reflectance: (scene - dark) / (white - dark).

    The references must have the scene's exposure, unless their ENVI headers state theirs. Pixels that are saturated in
    any band, or where the white is no brighter than the dark, become no-data.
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
