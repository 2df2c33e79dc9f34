"""The photograph that goes under a drawing. It is passed on with the drawing, so it shows no more than that."""

from dataclasses import replace

import numpy as np
import shapely
from PIL import Image
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.options import DrawingOptions, RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import moved
from ..images.cube import Cube
from ..images.opening import open_source
from ..images.picture import Picture, as_picture
from ..raster.raster import Raster
from ..vector.layers import in_pixels, read_layer, single_parts
from ..vector.rasterize import Rasterizer
from .drawing import Drawing, Underlay

LONGEST = 8192
MARGIN = 0.49
"""In pixels. A smoothed outline strays a little over the pixels that it leaves out; an exact one loses none by this."""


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


def as_underlay(picture: Picture | Cube) -> Underlay:
    """The part of an open image that is worked on, and white for the rest."""
    image, factor = picture.reduced(LONGEST)
    on_white = Image.new("RGB", image.size, "white")
    on_white.paste(image, mask=image)
    return Underlay(on_white, picture.raster.area_grid.transform @ Affine.scale(factor))


def read_underlay(source: str, drawing: Drawing, options: DrawingOptions, workspace: Workspace) -> Underlay:
    """White wherever there are no polygons, unless the user asks for the `whole_underlay`.

    Polygons end where an extent or a mask did, even in an earlier run, so nothing that those left out is shown. A
    drawing of only lines and points shows its frame, and a condition map its surface.
    """
    picture = as_picture(open_source(source, workspace))
    shown = drawing.polygons if len(drawing.polygons) else drawing.frame
    if drawing.surface:
        shown = np.array([drawing.surface])
    area = picture.raster.grid.window_of(shown)
    if not area:
        raise UserError(
            "The underlay {path} does not lie under the outlines. It must be in their coordinate system.",
            path=source,
        )
    if not options.whole_underlay:
        mask = options.mask if isinstance(options, RasterOptions) else None
        stencil = _cut_to(picture.raster, shown, mask)
        picture = replace(picture, raster=replace(picture.raster, area=area, stencil=stencil))
    return as_underlay(picture)
