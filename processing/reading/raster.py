"""Opening a raster: lazy pixels, their mask, their place, and the part that the user asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
import rasterio
import rasterio.shutil
import rioxarray
import shapely
import xarray as xr
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import CRSError, RasterioIOError
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..job import Job
from ..messages import UserError
from .burning import Stencil
from .grid import CELL, Grid, cells, overlap, spanning, within
from .layers import in_pixels, read_layer

MOST_PIXELS = 20_000_000_000
T = TypeVar("T")


@dataclass(frozen=True)
class Raster:
    """A raster file. Windows count from the file's first pixel; `area` and `stencil` are the extent and the mask."""

    name: str
    file: str
    pixels: xr.DataArray
    grid: Grid
    bands: tuple[int, ...]
    roles: tuple[ColorInterp, ...]
    colour_table: dict[int, tuple[int, ...]]
    tags: dict[str, str]
    nodata: tuple[float, ...]
    alpha: int | None
    masked: bool
    area: Window
    stencil: Stencil | None = None

    @property
    def dtype(self) -> np.dtype[np.generic]:
        """The type of the values."""
        return self.pixels.dtype

    @cached_property
    def area_grid(self) -> Grid:
        """The grid of the outputs."""
        return self.grid.part(self.area)

    def read(self, window: Window) -> tuple[Array, Array]:
        """Values (bands, rows, columns), 0 where they are not valid, and validity. The window may reach outside."""
        values, valid = (
            np.zeros((len(self.bands), window.height, window.width), self.dtype),
            np.zeros((window.height, window.width), bool),
        )
        if inside := overlap(window, self.grid.whole):
            rows, columns = within(inside, window).toslices()
            try:
                values[:, rows, columns], valid[rows, columns] = self._read(inside)
            except RasterioIOError as error:
                raise damaged(self.name, error) from None
        return values, valid

    def _read(self, window: Window) -> tuple[Array, Array]:
        every = self.pixels.variable[:, *window.toslices()].values
        values, valid = every[list(self.bands)], np.ones(every.shape[1:], bool)
        if self.dtype.kind == "f":
            valid &= (np.abs(values) < np.float32(1e18)).all(
                0
            )  # Also what programs write for no-data but do not declare.
        for nodata in self.nodata:
            valid &= (values != nodata).any(0)
        if self.alpha is not None:
            valid &= every[self.alpha] > 0
        if self.masked:
            with rasterio.open(self.file) as source:
                valid &= source.read_masks(1, window=window) > 0
        return values if valid.all() else np.where(valid, values, 0), valid

    def wanted(self, window: Window) -> Array:
        """Which pixels of a window are inside the extent and the mask."""
        inside = np.zeros((window.height, window.width), bool)
        if part := overlap(window, self.area):
            inside[within(part, window).toslices()] = True
        return inside & (self.stencil.burn(window) >= 0) if self.stencil else inside

    def map(self, job: Job, function: Callable[[Window], T]) -> Iterator[tuple[Window, T]]:
        """Apply a function to each cell of the area, in reading order. The windows given back are the outputs'."""
        windows = list(cells(self.area))
        return zip(
            (within(window, self.area) for window in windows), job.each_cell(function, windows, CELL), strict=True
        )

    def survey(self, side: int, count: int, area: Window | None = None) -> list[Window]:
        """About `count` squares spread evenly over an area (by default the whole raster), or all if it is small."""
        area = area or self.grid.whole
        down, across = -(-area.height // side), -(-area.width // side)
        rows = min(down, max(round((count * down / across) ** 0.5), 1), count)
        columns = min(across, max(count // rows, 1))
        picks = (
            ((np.arange(taken) + 0.5) * total / taken).astype(int) * side
            for taken, total in ((rows, down), (columns, across))
        )
        return [Window(area.col_off + int(x), area.row_off + int(y), side, side) for y, x in product(*picks)]

    def squares(self, job: Job, windows: list[Window]) -> tuple[Array, Array]:
        """Values (bands, n, side, side) and validity (n, side, side) of many small windows, read in few pieces."""
        groups: dict[tuple[int, int], list[int]] = {}
        for i, window in enumerate(windows):
            groups.setdefault((window.row_off // 512, window.col_off // 512), []).append(i)
        side = windows[0].width
        values, valid = (
            np.empty((len(self.bands), len(windows), side, side), self.dtype),
            np.empty((len(windows), side, side), bool),
        )

        def fill(members: list[int]) -> None:
            corners = np.array([(windows[i].row_off, windows[i].col_off) for i in members])
            outer = spanning(*corners.min(0), *corners.max(0) + side)
            block, block_valid = self.read(outer)
            for i in members:
                rows, columns = within(windows[i], outer).toslices()
                values[:, i], valid[i] = block[:, rows, columns], block_valid[rows, columns]

        list(job.each(fill, (groups[key] for key in sorted(groups))))
        return values, valid


def damaged(name: str, error: Exception) -> UserError:
    """The error for a file that GDAL gives up on."""
    return UserError(
        "{path} cannot be read as a raster. It may be damaged or incomplete: {cause}",
        path=name,
        cause=error.__cause__ or error,
    )


def parsed_crs(text: str) -> CRS:
    """A coordinate system from a code or WKT."""
    try:
        return CRS.from_user_input(text)
    except (CRSError, ValueError):
        raise UserError(
            "{text!r} is not a coordinate system. Give a code such as EPSG:4543, or WKT.", text=text
        ) from None


def _tiled(job: Job, source: DatasetReader) -> str:
    """A file that can be read window by window. Windows of JPEG, PNG and long strips would decode it over and over."""
    warp = source.transform.is_identity and len(source.gcps[0]) >= 3
    rows, columns = source.block_shapes[0]
    if (
        not warp
        and source.driver not in ("JPEG", "PNG", "GIF", "WEBP")
        and (source.compression is None or max(rows, columns) <= 2 * CELL)
    ):
        return str(source.name)
    copy = job.scratch / f"tiled-{len(list(job.scratch.iterdir()))}.tif"
    options = {"driver": "GTiff", "tiled": True, "bigtiff": "if_safer"}
    if source.width * source.height > 2e8:
        options |= {"compress": "zstd", "zstd_level": 1}
    if warp:  # As QGIS shows a picture that has only control points.
        with WarpedVRT(source, src_crs=source.gcps[1], add_alpha=ColorInterp.alpha not in source.colorinterp) as placed:
            rasterio.shutil.copy(placed, copy, **options)
    else:
        rasterio.shutil.copy(source, copy, **options)
    return str(copy)


def _with_alpha(job: Job, raster: Raster) -> Raster:
    """Take a band tagged alpha as the mask only if it is mostly clear or opaque. Infrared is often so tagged."""
    if ColorInterp.alpha not in raster.roles[1:]:
        return raster
    band = raster.roles.index(ColorInterp.alpha, 1)
    values = replace(raster, bands=(band,), nodata=()).squares(job, raster.survey(64, 64))[0]
    values = values[values > 0]
    if values.size and (values == values.max()).mean() < 0.5:
        return raster
    return replace(raster, bands=tuple(b for b in raster.bands if b != band), alpha=band)


def _narrowed(job: Job, raster: Raster) -> Raster:
    grid, area, stencil = raster.grid, raster.area, None
    if job.extent:
        west, east, south, north = job.extent
        area = grid.window_of(np.array([shapely.box(west, south, east, north)]))
    if job.mask and area:
        parts = in_pixels(read_layer(job.mask), grid, job.mask)[0]
        if (shapely.get_dimensions(parts) < 2).any():
            raise UserError("The mask {path} must hold polygons.", path=job.mask)
        left, top, right, bottom = shapely.total_bounds(parts).round(4)
        stencil, area = Stencil(parts), overlap(area, spanning(top, left, np.ceil(bottom), np.ceil(right)))
    if not area:
        extent = ",".join(f"{grid.bounds[i]:.10g}" for i in (0, 2, 1, 3))
        raise UserError(
            "The extent and mask leave nothing of {path}, which spans {extent} (xmin,xmax,ymin,ymax).",
            path=raster.name,
            extent=extent,
        )
    return replace(raster, area=area, stencil=stencil)


def open_raster(job: Job, parameter: str = "input", whole: bool = False) -> Raster:
    """Open the raster of a parameter. The job's georeferencing, extent and mask are those of `input`."""
    name, settings = job.values[parameter], job.values if parameter == "input" else {}
    if not Path(name).exists() and ":" not in name[2:] and not name.startswith("/vsi"):
        raise UserError("There is no file {path}.", path=name)
    try:
        with rasterio.open(name) as source:
            job.staging.protect(source.files)
            if not source.count or "complex" in source.dtypes[0] or len(set(source.dtypes)) > 1:
                raise UserError(
                    "{path} does not hold one picture of plain numbers. Save it as a GeoTIFF first.", path=name
                )
            if source.width * source.height > MOST_PIXELS or max(source.shape) >= 2**24:
                raise UserError(
                    "{path} has {width} by {height} pixels. The limit is 20 gigapixels: cut it into parts.",
                    path=name,
                    width=source.width,
                    height=source.height,
                )
            file = _tiled(job, source)
        with rasterio.open(file) as source:
            pixels = cast(xr.DataArray, rioxarray.open_rasterio(file, lock=False, cache=False, parse_coordinates=False))
            job.stack.callback(pixels.close)
            crs = parsed_crs(settings["crs"]) if settings.get("crs") else source.crs
            grid = Grid.of(source.shape, source.transform, crs, settings.get("pixel_size"))
            raster = Raster(
                name,
                file,
                pixels,
                grid,
                tuple(range(source.count)),
                source.colorinterp,
                source.colormap(1) if source.colorinterp[0] == ColorInterp.palette else {},
                source.tags(),
                tuple(value for value in (source.nodata, settings.get("nodata")) if value is not None),
                None,
                source.mask_flag_enums[0] == [MaskFlags.per_dataset],
                grid.whole,
            )
    except (RasterioIOError, CPLE_BaseError) as error:
        raise damaged(name, error) from None
    raster = _with_alpha(job, raster)
    return _narrowed(job, raster) if settings and not whole else raster
