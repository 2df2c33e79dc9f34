"""Which pixels geometries cover. Geometries are single parts in pixel coordinates."""

import numpy as np
import shapely
from rasterio import Affine, features
from rasterio.windows import Window

from ...algorithms.kernel import Array


class Rasterizer:
    """Geometries that are rasterized window by window."""

    def __init__(self, parts: Array) -> None:
        self.parts = parts
        self.tree = shapely.STRtree(parts)

    def _near(self, window: Window) -> Array:
        """Rising indices of the geometries whose bounds reach a window."""
        (top, bottom), (left, right) = window.toranges()
        return np.sort(self.tree.query(shapely.box(left, top, right, bottom)))

    def rasterize(self, window: Window, values: Array | None = None, reverse: bool = False) -> Array:
        """Each pixel's value (by default the geometry's index) or -1. Later geometries cover earlier ones.

        Polygons cover the pixels whose centres they hold; one too small for that covers the pixel that it lies in.
        """
        pixels = np.full((window.height, window.width), -1, np.int32)
        near = self._near(window)[:: -1 if reverse else 1]
        if not len(near):
            return pixels
        parts = self.parts[near]
        marks = near if values is None else values[near]
        thin = (shapely.get_dimensions(parts) == 2) & (shapely.area(parts) < shapely.length(parts) / 2)
        shapes = []
        for part, is_thin, mark in zip(parts, thin, marks.tolist(), strict=True):
            shapes.append((part, mark))
            if is_thin:
                shapes.append((part.point_on_surface(), mark))
        features.rasterize(shapes, out=pixels, transform=Affine.translation(window.col_off, window.row_off))
        return pixels

    def covered(self, window: Window) -> tuple[Array, Array, Array, Array]:
        """Rows and columns of the pixels that are covered, and the last and the first geometry on each."""
        (top, bottom), (left, right) = window.toranges()
        near = self._near(window)
        if shapely.get_dimensions(self.parts[near]).any():
            last, first = self.rasterize(window), self.rasterize(window, reverse=True)
            rows, columns = np.nonzero(last >= 0)
            return rows + top, columns + left, last[rows, columns], first[rows, columns]
        x, y = np.floor(shapely.get_coordinates(self.parts[near])).astype(np.int64).T
        inside = (x < right) & (y < bottom)
        near = near[inside]
        places = (y << 28 | x)[inside]  # One number for each pixel, which sorts in reading order.
        found, first = np.unique(places, return_index=True)
        _, last = np.unique(places[::-1], return_index=True)
        return found >> 28, found & 2**28 - 1, near[::-1][last], near[first]
