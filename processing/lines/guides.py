"""Following the lines that the user has roughly drawn."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ...algorithms.lines.stitching import joined, without_repeats
from ...algorithms.lines.strokes import Stroke
from ..framework.messages import UserError
from ..images.picture import Picture
from ..raster.chunks import map_windows
from ..vector.image_field import read_parts
from ..vector.layers import single_parts
from ..vector.legend import LINE, POINT, POLYGON
from .canvas import Canvas

T = TypeVar("T")
_SHORTEST = 3
"""Pixels. A shorter path is a slip of the mouse."""


def _read_guides(source: str, picture: Picture) -> Array:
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
    parts, owners = single_parts(paths)
    kept = shapely.length(parts) > _SHORTEST
    if (missed := len(paths) - len(set(owners[kept]))) and not raster.workspace.in_batch:
        raster.workspace.progress.note(
            "Guides left out because they are too short, or outside the part of the picture that is traced: {count}.",
            count=missed,
        )
    return np.asarray(parts[kept])


def along_guides(source: str, canvas: Canvas, follow: Callable[[shapely.LineString], T]) -> list[T]:
    """What is followed along each rough path of a layer, in the canvas's pixels."""
    guides = canvas.placed(_read_guides(source, canvas.picture))
    return list(map_windows(follow, list(guides), canvas.picture.raster.workspace))


def each_stretch_once(found: Iterable[list[Stroke]]) -> list[Stroke]:
    """The strokes of all the guides, less what two of them share, and what one goes along and back."""
    return without_repeats([stroke for strokes in found for stroke in joined(strokes)], None)
