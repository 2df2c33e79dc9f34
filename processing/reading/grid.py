"""Where a raster lies, and how large things on it really are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
import pyproj
import shapely
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ...algorithms.kernel import Array

CELL = 1024
"""Side of the squares, fixed to the raster's first pixel, in which the work is done."""
AS_SHOWN = Affine(1, 0, 0, 0, -1, 0)
"""How QGIS places a picture that has no georeferencing."""
WALL = 'LOCAL_CS["Wall",LOCAL_DATUM["Wall",0],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'


@dataclass(frozen=True)
class Scale:
    """The true length of one map unit along x and along y, in `unit`: "m", "px", or "unit" where it is unknown."""

    x: float
    y: float
    unit: str

    @property
    def area_unit(self) -> str:
        """The unit of areas."""
        return {"m": "m²", "px": "px"}.get(self.unit, "unit²")


def scale_of(crs: CRS | None, x: float, y: float) -> Scale:
    """The scale of a coordinate system near (x, y)."""
    if not crs:
        return Scale(1, 1, "unit")
    system = pyproj.CRS(crs.to_wkt())
    factor = system.axis_info[0].unit_conversion_factor
    if system.is_geographic or "+proj=merc" in crs.to_proj4():
        step, to_degrees = (
            1e-7 / factor if system.is_geographic else 1,
            pyproj.Transformer.from_crs(system, system.geodetic_crs, always_xy=True),
        )
        (lon, *lons), (lat, *lats) = to_degrees.transform([x, x + step, x], [y, y, y + step])
        across, up = (system.get_geod() or pyproj.Geod(ellps="WGS84")).inv([lon, lon], [lat, lat], lons, lats)[2]
        if np.isfinite(across + up):
            return Scale(across / step, up / step, "m")
        return Scale(1, 1, "unit")
    return Scale(factor, factor, "m")


def is_stand_in(crs: CRS | None, x: float, y: float) -> bool:
    """Whether a place is the made-up one that OpenDroneMap gives to models that have no true one."""
    return crs is not None and max(abs(x), abs(y)) < 1e4 and crs.to_epsg() == 32630


def moved(geometries: Array, transform: Affine) -> Array:
    """Geometries under an affine transform. Equal vertices stay equal to the last bit."""
    return np.asarray(shapely.transform(geometries, lambda xy: np.stack(transform @ (xy[:, 0], xy[:, 1]), 1)))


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
        unplaced = transform in (Affine.identity(), AS_SHOWN)
        transform = AS_SHOWN if transform.is_identity else transform
        pixel = abs(transform.determinant) ** 0.5
        stand_in = np.isclose(pixel, 0.1) and is_stand_in(crs, transform.c, transform.f)
        if pixel_size or unplaced or stand_in:
            length = (pixel_size or 1) / pixel
            return cls(height, width, transform, crs, Scale(length, length, "m" if pixel_size else "px"))
        return cls(height, width, transform, crs, scale_of(crs, *transform @ (width / 2, height / 2)))

    @classmethod
    def stated(cls, source: DatasetReader) -> "Grid":
        """The grid of an open file."""
        return cls.of(source.shape, source.transform, source.crs)

    def overruled(self, crs: CRS | None, pixel_size: float | None) -> "Grid":
        """In the coordinate system and at the pixel size, in metres, that the user has given."""
        return self.of(self.shape, self.transform, crs, pixel_size)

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
        return np.asarray(shapely.bounds(moved(np.array(shapely.box(0, 0, self.width, self.height)), self.transform)))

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
    (top, bottom), (left, right) = (
        (max(p[0], q[0]), min(p[1], q[1])) for p, q in zip(a.toranges(), b.toranges(), strict=True)
    )
    return spanning(top, left, bottom, right) if top < bottom and left < right else None


def grown(window: Window, by: int) -> Window:
    """A window with a halo."""
    return Window(window.col_off - by, window.row_off - by, window.width + 2 * by, window.height + 2 * by)


def within(window: Window, outer: Window) -> Window:
    """A window as seen from the first pixel of another."""
    return Window(window.col_off - outer.col_off, window.row_off - outer.row_off, window.width, window.height)


def whole_cell(window: Window, side: int = CELL) -> Window:
    """The square of the fixed grid that one of `cells` is a part of."""
    return Window(window.col_off // side * side, window.row_off // side * side, side, side)


def cells(window: Window, side: int = CELL) -> Iterator[Window]:
    """The parts of a window in each square of the fixed grid, in reading order."""
    rows, columns = (
        pairwise([start, *range((start // side + 1) * side, end, side), end]) for start, end in window.toranges()
    )
    for (top, bottom), (left, right) in product(rows, columns):
        yield spanning(top, left, bottom, right)
