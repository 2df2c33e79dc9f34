"""Which pixels geometries cover. Geometries are single parts in pixel coordinates."""

import numpy as np
import shapely
from rasterio import Affine, features
from rasterio.windows import Window

from ...algorithms.filters.scanline_fill import fill_polygons
from ...algorithms.kernel import Array
from ..georeferencing.grid import overlap, spanning


class Rasterizer:
    """Geometries that are rasterized window by window."""

    def __init__(self, parts: Array) -> None:
        self.parts = parts
        self.tree = shapely.STRtree(parts)

    def _near(self, window: Window) -> Array:
        """Rising indices of the geometries whose bounds reach a window."""
        (top, bottom), (left, right) = window.toranges()
        return np.sort(self.tree.query(shapely.box(left, top, right, bottom)))

    def reaches(self, window: Window) -> bool:
        """Whether any geometry may cover some of a window."""
        return bool(len(self._near(window)))

    def outermost(self, window: Window) -> Array:
        """(2, rows, columns): the index of the first and of the last geometry on each pixel, or -1.

        Polygons cover the pixels whose centres they hold; one too small for that covers the pixel that it lies in.
        """
        found = np.full((2, window.height, window.width), -1, np.int32)
        near = self._near(window)
        parts, pieces = shapely.get_parts(self.parts[near], return_index=True)
        marks, is_polygon = near[pieces], shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
        is_thin = is_polygon & (shapely.area(parts) < shapely.length(parts) / 2)
        others = np.flatnonzero((~is_polygon | is_thin) & ~shapely.is_empty(parts))
        if len(others):
            shapes = np.where(is_thin[others], shapely.point_on_surface(parts[others]), parts[others])
            marked = list(zip(shapes, marks[others].tolist(), strict=True))
            for pixels, ordered in zip(found, (marked[::-1], marked), strict=True):
                features.rasterize(ordered, out=pixels, transform=Affine.translation(window.col_off, window.row_off))
        if is_polygon.any():
            fill_polygons(parts[is_polygon], marks[is_polygon], window.row_off, window.col_off, *found)
        return found

    def rasterize(self, window: Window, values: Array | None = None) -> Array:
        """Each pixel's value (by default the geometry's index) or -1. Later geometries cover earlier ones."""
        last: Array = self.outermost(window)[1]
        return last if values is None else np.append(values, -1).astype(np.int32)[last]

    def covered(self, window: Window) -> tuple[Array, Array, Array, Array]:
        """Rows and columns of the pixels that are covered, and the last and the first geometry on each."""
        (_, bottom), (_, right) = window.toranges()
        near = self._near(window)
        if shapely.get_dimensions(self.parts[near]).any():
            west, north, east, south = np.floor(shapely.total_bounds(self.parts[near]))
            part = overlap(window, spanning(north - 1, west - 1, south + 2, east + 2)) or window
            first, last = self.outermost(part)
            rows, columns = np.nonzero(last >= 0)
            return rows + part.row_off, columns + part.col_off, last[rows, columns], first[rows, columns]
        x, y = np.floor(shapely.get_coordinates(self.parts[near])).astype(np.int64).T
        inside = (x < right) & (y < bottom)
        near = near[inside]
        places = (y << 28 | x)[inside]  # One number for each pixel, which sorts in reading order.
        found, first = np.unique(places, return_index=True)
        _, last = np.unique(places[::-1], return_index=True)
        return found >> 28, found & 2**28 - 1, near[::-1][last], near[first]
