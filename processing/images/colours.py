"""A cube or a photograph as Lab."""

from functools import partial
from typing import NamedTuple

from ...algorithms.colour.colorimetry import lab_of, srgb_to_xyz
from ..framework.messages import UserError, tr
from ..framework.options import LightOptions, RasterOptions
from ..raster.chunks import Read
from ..raster.raster import Raster
from .cube import Cube, as_cube
from .picture import Picture, as_picture, is_grey, is_picture, on_one_scale

LAB_TAG = "DANQING_LAB"
PLANES = 16
"""About how many planes of floats the work on a chunk's colours holds at once, which keeps those chunks small."""


class Colours(NamedTuple):
    """The source, a function that reads its windows as Lab, and the side of the largest that it should read."""

    source: Cube | Picture
    read: Read
    side: int


def light_tag(light: LightOptions) -> str:
    """What a raster of Lab says under `LAB_TAG`."""
    return f"{light.illuminant} {light.observer}"


def _of_picture(picture: Picture) -> Colours:
    return Colours(picture, picture.through(partial(lab_of, srgb_to_xyz())), 512)


def comparable(first: Colours, second: Colours) -> tuple[Colours, Colours]:
    """Two photographs on one scale of brightness. Anything else has a true scale already."""
    if isinstance(first.source, Picture) and isinstance(second.source, Picture):
        first, second = map(_of_picture, on_one_scale([first.source, second.source]))
    return first, second


def as_colours(raster: Raster, light: LightOptions, options: RasterOptions | None = None) -> Colours:
    """Under the `light`, of which a photograph knows only the usual one. The `options` are as for `as_cube`."""
    photograph = (is_picture(raster) or is_grey(raster)) and not (options and options.wavelengths)
    own = raster.tags.get(LAB_TAG, "d65 2")
    if (photograph or LAB_TAG in raster.tags) and own != light_tag(light):
        raise UserError(
            "The colours of {path} are for the illuminant and observer '{own}'. Others need spectra.",
            path=raster.name,
            own=own,
        )
    if LAB_TAG in raster.tags:
        cube = Cube(raster)
        return Colours(cube, cube.read, cube.side)
    if photograph:
        if raster.encoding.doubt:
            raise UserError(
                "{doubt} Its colours cannot be measured. Save it as one TIFF with the right profile, or with none if "
                "it is sRGB.",
                doubt=tr(raster.encoding.doubt, path=raster.name),
            )
        return _of_picture(as_picture(raster, measured=True))
    cube = as_cube(raster, options)
    weights = cube.colour_weights(light.illuminant, light.observer)
    return Colours(cube, cube.through(partial(lab_of, weights)), cube.side)
