"""Where a raster lies, and how large things on it really are."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
import shapely
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ...algorithms.kernel import Array
from .scale import Scale, crs_to_write, is_picture_crs, is_stand_in, is_wall_in_degrees, scale_of

BLOCK = 1024
"""Side of the squares, fixed to the raster's first pixel, for work whose result depends on its borders."""
AS_SHOWN = Affine(1, 0, 0, 0, -1, 0)
"""How QGIS places a picture that has no georeferencing."""
SCALE_TAG = "DANQING_SCALE"


def _is_cut_from_a_picture(transform: Affine) -> bool:
    """Whether pixels lie as `AS_SHOWN` has them, but begin at another column and row."""
    column, row = transform.c, -transform.f
    whole_pixels = column % 1 == row % 1 == 0 and min(column, row) >= 0
    return whole_pixels and transform == AS_SHOWN @ Affine.translation(column, row)


def moved(geometries: Array, transform: Affine) -> Array:
    """Geometries under an affine transform. Equal vertices stay equal to the last bit."""
    return np.asarray(shapely.transform(geometries, lambda xy: np.stack(transform @ (xy[:, 0], xy[:, 1]), 1)))


def _bounds(shape: tuple[int, ...], transform: Affine) -> Array:
    height, width = shape
    corners = np.array([transform @ corner for corner in product((0, width), (0, height))], float)
    return np.concatenate([corners.min(0), corners.max(0)])


@dataclass(frozen=True)
class Grid:
    """A raster's pixels on the map."""

    height: int
    width: int
    transform: Affine
    crs: CRS | None
    scale: Scale

    @classmethod
    def of(cls, shape: tuple[int, ...], transform: Affine, crs: CRS | None, pixel_size: float | None = None) -> "Grid":
        """The grid that a file means. `pixel_size`, in metres, overrules what it says of its scale."""
        height, width = shape
        transform = AS_SHOWN if transform.is_identity else transform
        pixel = abs(transform.determinant) ** 0.5
        unplaced = transform == AS_SHOWN or (not crs and _is_cut_from_a_picture(transform))
        stand_in = np.isclose(pixel, 0.1) and is_stand_in(crs, transform.c, transform.f)
        on_picture = is_picture_crs(crs)
        if pixel_size:
            scale = Scale(pixel_size / pixel, pixel_size / pixel, "m")
        elif (unplaced or stand_in) and not on_picture:
            scale = Scale(1 / pixel, 1 / pixel, "px")
        elif is_wall_in_degrees(crs, _bounds(shape, transform)):
            scale = Scale(1, 1, "m")
        else:
            scale = scale_of(crs, *transform @ (width / 2, height / 2))
        return cls(height, width, transform, None if on_picture else crs, scale)

    @classmethod
    def stated(cls, source: DatasetReader) -> "Grid":
        """The grid of an open file, at the scale that its `scale_tags` give."""
        grid = cls.of(source.shape, source.transform, source.crs)
        with suppress(KeyError, ValueError, TypeError):
            tag = json.loads(source.tags()[SCALE_TAG])
            true, apparent = Scale(**tag["true"]), Scale(**tag["apparent"])
            # GDAL copies tags when it reprojects, and the map's unit is then another.
            unchanged = apparent.unit == grid.scale.unit and np.isclose(apparent.x, grid.scale.x, rtol=0.01, atol=0)
            if unchanged and 0 < true.x * true.y < np.inf:
                return replace(grid, scale=true)
        return grid

    def scale_tags(self) -> dict[str, str]:
        """The tags that a raster needs if its coordinate system would give it another scale than this."""
        apparent = self.of(self.shape, self.transform, crs_to_write(self.crs, self.scale)).scale
        if apparent == self.scale:
            return {}
        return {SCALE_TAG: json.dumps({"true": vars(self.scale), "apparent": vars(apparent)})}

    def overruled(self, crs: CRS | None, pixel_size: float | None) -> "Grid":
        """In the coordinate system and at the pixel size, in metres, that the user has given."""
        if crs == self.crs and not pixel_size:
            return self
        grid = self.of(self.shape, self.transform, crs, pixel_size)
        # A coordinate system cannot place a plain picture, so neither does it take its scale away.
        keeps_scale = grid.scale.unit == "px" and not self.crs and self.scale.unit == "m"
        return replace(grid, scale=self.scale) if keeps_scale else grid

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.height, self.width

    @property
    def whole(self) -> Window:
        """The window of all pixels."""
        return Window(0, 0, self.width, self.height)

    @property
    def pixel_area(self) -> float:
        """In the scale's unit."""
        return float(abs(self.transform.determinant) * self.scale.x * self.scale.y)

    @property
    def bounds(self) -> Array:
        """West, south, east, north."""
        return _bounds(self.shape, self.transform)

    def part(self, window: Window) -> "Grid":
        """The grid of a window."""
        return replace(
            self,
            height=window.height,
            width=window.width,
            transform=self.transform @ Affine.translation(window.col_off, window.row_off),
        )

    def window_of(self, geometries: Array) -> Window | None:
        """The pixels that the bounds of map geometries reach, or None."""
        left, top, right, bottom = shapely.total_bounds(moved(geometries, ~self.transform)).round(4)
        return overlap(self.whole, spanning(*np.floor([top, left]), *np.ceil([bottom, right])))


def spanning(top: float, left: float, bottom: float, right: float) -> Window:
    """The window between these rows and columns."""
    return Window(int(left), int(top), max(int(right) - int(left), 0), max(int(bottom) - int(top), 0))


def overlap(a: Window, b: Window) -> Window | None:
    """The pixels in both, or None."""
    top = max(a.row_off, b.row_off)
    left = max(a.col_off, b.col_off)
    bottom = min(a.row_off + a.height, b.row_off + b.height)
    right = min(a.col_off + a.width, b.col_off + b.width)
    return spanning(top, left, bottom, right) if top < bottom and left < right else None


def grown(window: Window, by: int) -> Window:
    """A window with a halo."""
    return Window(window.col_off - by, window.row_off - by, window.width + 2 * by, window.height + 2 * by)


def within(window: Window, outer: Window) -> Window:
    """A window as seen from the first pixel of another."""
    return Window(window.col_off - outer.col_off, window.row_off - outer.row_off, window.width, window.height)


def whole_block(window: Window, side: int = BLOCK) -> Window:
    """The square of the fixed grid that one of `blocks` is a part of."""
    return Window(window.col_off // side * side, window.row_off // side * side, side, side)


def blocks(window: Window, side: int = BLOCK) -> Iterator[Window]:
    """The parts of a window in each square of the fixed grid, in reading order."""
    rows, columns = (
        pairwise([start, *range((start // side + 1) * side, end, side), end]) for start, end in window.toranges()
    )
    for (top, bottom), (left, right) in product(rows, columns):
        yield spanning(top, left, bottom, right)
