"""Following the lines that the user has roughly drawn."""

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ...algorithms.lines.minimal_path import follow_rough_path
from ...algorithms.lines.stitching import joined
from ...algorithms.lines.strokes import Stroke
from ..framework.messages import UserError
from ..georeferencing.grid import spanning
from ..images.picture import Picture
from ..raster.chunks import map_windows
from ..vector.image_field import read_parts
from ..vector.layers import single_parts
from ..vector.legend import LINE, POINT, POLYGON
from .settings import Settings

_SHORTEST = 3
"""Pixels. A shorter path is a slip of the mouse."""


def read_guides(source: str, picture: Picture) -> Array:
    """Rough paths in the picture's pixels, cut to its area: lines, polygons' rings, and points two by two."""
    raster = picture.raster
    parts = read_parts(source, raster.grid, raster.name, raster.workspace.progress.note, raster.workspace.in_batch)
    dimensions = shapely.get_dimensions(parts)
    ends = shapely.get_coordinates(parts[dimensions == POINT])
    if len(ends) % 2:
        raise UserError(
            "{path} has an odd number of points, {count}. Give two for each line: its start, and then its end.",
            path=source,
            count=len(ends),
        )
    rings = shapely.get_rings(parts[dimensions == POLYGON])
    paths = np.array([*parts[dimensions == LINE], *rings, *map(shapely.linestrings, ends.reshape(-1, 2, 2))], object)
    (top, bottom), (left, right) = raster.area.toranges()
    box = shapely.box(left, top, right, bottom)
    # Cutting would also break a path where it crosses itself.
    paths = np.where(shapely.covers(box, paths), paths, shapely.clip_by_rect(paths, left, top, right, bottom))
    paths = single_parts(paths)[0]
    return np.asarray(paths[shapely.length(paths) > _SHORTEST])


def follow(guides: Array, settings: Settings) -> list[Stroke]:
    """The line along each rough path, of the kind that is clearest there."""
    canvas = settings.canvas

    def clearest(rough: shapely.LineString) -> list[Stroke]:
        tried = [
            [
                piece._replace(kind=number)
                for piece in follow_rough_path(
                    lambda left, top, right, bottom: canvas.view(spanning(top, left, bottom, right)),
                    rough,
                    kind.ink,
                    kind.demands,
                )
            ]
            for number, kind in enumerate(settings.kinds)
        ]
        return joined(max(tried, key=lambda pieces: sum(np.log1p(piece.contrasts).sum() for piece in pieces)))

    found = map_windows(clearest, list(canvas.placed(guides)), canvas.picture.raster.workspace)
    return [stroke for strokes in found for stroke in strokes]
