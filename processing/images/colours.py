"""A cube or a photograph as Lab."""

from functools import partial
from typing import NamedTuple

from rasterio.windows import Window

from ...algorithms.colour.colorimetry import lab_of, srgb_to_xyz
from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..raster.raster import Read
from .cube import Cube, as_cube
from .opening import open_raster
from .picture import Picture, as_picture, is_grey, is_picture, on_one_scale

LAB_TAG = "DANQING_LAB"


class Colours(NamedTuple):
    """The source, a function that reads its windows as Lab, and the side of its cells."""

    source: Cube | Picture
    read: Read
    side: int


def _of_picture(picture: Picture) -> Colours:
    matrix = srgb_to_xyz()

    def read(window: Window) -> tuple[Array, Array]:
        light, valid = picture.light(window)
        return lab_of(matrix, light), valid

    return Colours(picture, read, 512)


def comparable(job: Job, first: Colours, second: Colours) -> tuple[Colours, Colours]:
    """Two photographs on one scale of brightness. Anything else has a true scale already."""
    if isinstance(first.source, Picture) and isinstance(second.source, Picture):
        first, second = map(_of_picture, on_one_scale(job, [first.source, second.source]))
    return first, second


def open_colours(job: Job, parameter: str) -> Colours:
    """Under the job's `illuminant` and `observer`. A photograph knows only the usual ones."""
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
        if raster.encoding.doubt:
            raise UserError(
                "{doubt} Its colours cannot be measured. Save it as one TIFF with the right profile, or with none if "
                "it is sRGB.",
                doubt=tr(raster.encoding.doubt, path=raster.name),
            )
        return _of_picture(as_picture(job, raster))
    cube = as_cube(job, raster, parameter == "input" or raster.header.wavelengths is None)
    weights = cube.colour_weights(job, job.illuminant, job.observer)
    return Colours(cube, cube.through(partial(lab_of, weights)), cube.side)
