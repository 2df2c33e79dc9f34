"""A cube or a photograph as Lab."""

from functools import partial
from typing import NamedTuple

from rasterio.windows import Window

from ...algorithms.colour.colorimetry import lab_of, linear, srgb_to_xyz
from ...algorithms.kernel import Array
from ..job import Job
from ..messages import UserError
from .cube import Cube, as_cube
from .opening import open_raster
from .picture import Picture, as_picture, is_grey, is_picture
from .raster import Read

LAB_TAG = "DANQING_LAB"


class Colours(NamedTuple):
    """The source, a function that reads its windows as Lab, and the side of its cells."""

    source: Cube | Picture
    read: Read
    side: int


def open_colours(job: Job, parameter: str) -> Colours:
    """Under the job's `illuminant` and `observer`. A photograph is sRGB, which knows only the usual ones."""
    raster, light = open_raster(job, parameter), f"{job.illuminant} {job.observer}"
    photograph = (is_picture(raster) or is_grey(raster)) and not job.wavelengths
    if (photograph or LAB_TAG in raster.tags) and light != (own := raster.tags.get(LAB_TAG, "d65 2")):
        raise UserError(
            "The colours of {path} are for the illuminant and observer '{own}'. Others need spectra.",
            path=raster.name,
            own=own,
        )
    if LAB_TAG in raster.tags:
        return Colours(cube := Cube(raster), cube.read, cube.side)
    if photograph:
        picture, matrix = as_picture(job, raster), srgb_to_xyz()

        def from_srgb(window: Window) -> tuple[Array, Array]:
            srgb, valid = picture.fractions(window)
            return lab_of(matrix, linear(srgb)), valid

        return Colours(picture, from_srgb, 512)
    cube = as_cube(job, raster, parameter == "input" or raster.header.wavelengths is None)
    weights = cube.colour_weights(job, job.illuminant, job.observer)
    return Colours(cube, cube.through(partial(lab_of, weights)), cube.side)
