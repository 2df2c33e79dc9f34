"""The photograph that goes under a CAD drawing. It is passed on with the drawing, so it shows no more than that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from PIL import Image
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import moved
from ..images.picture import open_picture
from ..raster.raster import Raster
from ..vector.layers import in_pixels, read_layer, single_parts
from ..vector.rasterize import Rasterizer

LONGEST = 8192
MARGIN = 0.49
"""In pixels. A smoothed outline strays a little over the pixels that it leaves out; an exact one loses none by this."""


class Underlay(NamedTuple):
    """An RGB image, and the transform from its pixels to the map."""

    image: Image.Image
    transform: Affine


def _footprint(polygons: Array) -> shapely.Geometry:
    if shapely.coverage_is_valid(polygons):
        return shapely.coverage_union_all(polygons)
    return shapely.union_all(polygons)


def _cut_to(raster: Raster, polygons: Array, mask: str | None) -> Rasterizer:
    """The pixels of a raster that lie under polygons on the map, and inside the mask."""
    footprint = moved(np.array([_footprint(polygons)]), ~raster.grid.transform)
    footprint = shapely.buffer(footprint, -MARGIN, join_style="mitre")
    if mask:  # The photograph may be finer than the class map, whose pixels then reach over the mask's edge.
        footprint = shapely.intersection(
            footprint, shapely.union_all(in_pixels(read_layer(mask), raster.grid, mask)[0])
        )
    parts = single_parts(footprint)[0]
    return Rasterizer(parts[shapely.area(parts) > 0])


def read_underlay(job: Job, polygons: Array) -> Underlay:
    """The job's `underlay`, white wherever there are no `polygons`, unless the user asks for the `whole_underlay`.

    Polygons end where an extent or a mask did, even in an earlier run, so nothing that those left out is shown.
    """
    picture = open_picture(job, "underlay")
    area = picture.raster.grid.window_of(polygons)
    if not area:
        raise UserError(
            "The underlay {path} does not lie under the outlines. It must be in their coordinate system.",
            path=job.underlay,
        )
    if not job.values.get("whole_underlay"):
        stencil = _cut_to(picture.raster, polygons, job.values.get("mask"))
        picture = replace(picture, raster=replace(picture.raster, area=area, stencil=stencil))
    image, factor = picture.reduced(job, LONGEST)
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return Underlay(on_white, picture.raster.area_grid.transform @ Affine.scale(factor))
