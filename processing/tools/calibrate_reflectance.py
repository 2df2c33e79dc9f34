"""From raw counts to reflectance."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool
from ..framework.messages import UserError

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Calibrate reflectance",
    shared.SPECTRAL,
    shared.CUBE,
    Parameter(
        "white", Kind.RASTER, "White frame or lines", "Of the scene's size, or of its width from a push-broom scanner."
    ),
    Parameter("panel", Kind.LAYER, "White panel in the scene", "A polygon or point on it, instead of a white frame."),
    Parameter("dark", Kind.RASTER, "Dark frame or lines", "Taken with the lens covered."),
    Parameter(
        "white_reflectance", Kind.NUMBER, "Reflectance of the white", "From its certificate.", 1.0, least=0.01, most=1
    ),
    Parameter(
        "white_spectrum", Kind.FILE, "Spectrum of the white", "A table, instead of one reflectance.", advanced=True
    ),
    shared.raster_output("Reflectance", "From 0 to 1."),
    shared.SATURATION,
    shared.WAVELENGTHS,
    *shared.RASTER_OPTIONS,
    masked_pixels="Pixels masked",
)
def calibrate_reflectance(job: Job) -> dict[str, Any]:
    """Turn raw counts into reflectance: (scene - dark) / (white - dark).

    The references must have the scene's exposure. Pixels that are saturated in any band, or where the white is no
    brighter than the dark, become no-data.
    """
    import numpy as np

    from ..images.cube import open_cube
    from ..imaging.calibration import calibrator
    from ..raster.geotiff import new_floats
    from ..raster.purpose import Purpose

    job.stage("Reading the references", 0.2)
    cube = open_cube(job, purpose=Purpose.COUNTS)
    calibrate, masked, kept, bright = calibrator(job, cube), 0, 0, 0
    job.stage("Calibrating", 1)
    with new_floats(job, job.output, cube.raster.area_grid, cube.bands) as write:
        for window, (reflectance, valid, lost) in cube.raster.map(job, calibrate, cube.side):
            write(window, reflectance, valid)
            masked, kept = masked + lost, kept + int(valid.sum())
            bright += int(np.count_nonzero(valid & (reflectance.mean(0) > 1.5)))
    if not kept or bright > kept / 4:
        raise UserError(
            "The white reference is saturated, or darker than the scene or the dark frame. Check that they are not "
            "swapped, and have one exposure."
        )
    if masked:
        job.note("Pixels masked because they are saturated, or their white is unusable: {count}.", count=masked)
    return {"masked_pixels": masked}
