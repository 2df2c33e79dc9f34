"""Opening a raster, whatever it is saved as."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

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

from ..job import Job
from ..messages import UserError
from .burning import Stencil
from .envi import envi_header, open_envi
from .files import PICTURES, existing
from .folders import band_files, stacked
from .grid import CELL, Grid, overlap, spanning
from .header import header_of
from .layers import in_pixels, read_layer
from .plain_tiff import is_interleaved_cube, plain_pixels
from .raster import Raster, damaged

MOST_PIXELS, MOST_BANDS = 20_000_000_000, 4096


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
    # Uncompressed strips are cheap to read again while a row of cells stays in GDAL's cache.
    costly = source.compression is not None or columns * source.count * np.dtype(source.dtypes[0]).itemsize > 2**16
    sequential = source.driver in ("JPEG", "PNG", "GIF", "WEBP", "netCDF")
    if is_interleaved_cube(source):  # Blocks of many bands do not stay in the cache either.
        costly, sequential = (
            source.compression is not None,
            bool(source.compression) and rows * columns * source.count > 2**21,
        )
    if not (warp or sequential or (costly and max(rows, columns) > 2 * CELL)):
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


def _check_size(name: str, count: int, height: int, width: int) -> None:
    if width * height > MOST_PIXELS or max(height, width) >= 2**24 or count > MOST_BANDS:
        raise UserError(
            "{path} has {width} by {height} pixels and {count} bands. The limit is 20 gigapixels and 4,096 bands: cut "
            "it into parts.",
            path=name,
            width=width,
            height=height,
            count=count,
        )


def _only_variable(name: str) -> str:
    """The name itself or, for a NetCDF file, its one variable that has bands."""
    with rasterio.open(name) as source:
        variables = [] if source.count else source.subdatasets
    cubes = []
    for variable in variables:
        with rasterio.open(variable) as source:
            cubes += [variable] * (source.count > 1)
    if variables and len(cubes) != 1:
        raise UserError(
            "{path} holds several variables. Give one of these as the input: {names}",
            path=name,
            names=", ".join(variables),
        )
    return cubes[0] if variables else name


def _open_gdal(job: Job, name: str, file: str) -> Raster:
    with rasterio.open(_only_variable(file)) as source:
        job.staging.protect(source.files)
        if not source.count or "complex" in source.dtypes[0] or len(set(source.dtypes)) > 1:
            raise UserError("{path} does not hold one picture of plain numbers. Save it as a GeoTIFF first.", path=name)
        _check_size(name, source.count, source.height, source.width)
        header, file = header_of(source), _tiled(job, source)
    file = str(Path(file).absolute()) if Path(file).exists() else file  # A cluster's workers start elsewhere.
    with rasterio.open(file) as source:
        if (pixels := plain_pixels(source)) is None:
            options: dict[str, Any] = dict.fromkeys(("lock", "cache", "parse_coordinates", "decode_times"), False)
            pixels = cast(xr.DataArray, rioxarray.open_rasterio(file, **options))
        job.stack.callback(pixels.close)
        return Raster.of(
            name,
            pixels,
            Grid.of(source.shape, source.transform, source.crs),
            header,
            file=file,
            roles=source.colorinterp,
            colour_table=source.colormap(1) if source.colorinterp[0] == ColorInterp.palette else {},
            tags=source.tags(),
            nodata=() if source.nodata is None else (source.nodata,),
            masked=source.mask_flag_enums[0] == [MaskFlags.per_dataset],
        )


def _open(job: Job, name: str) -> Raster:
    if files := band_files(name):
        return stacked(name, files, [_with_alpha(job, _open_gdal(job, str(file), str(file))) for file in files])
    if ":" not in name[2:] and not name.startswith("/vsi"):
        existing(name)
    if header := envi_header(Path(name)):
        raster = open_envi(job, name, header)
        _check_size(name, *raster.pixels.shape)
        return raster
    return _open_gdal(job, name, name)


def open_raster(job: Job, parameter: str = "input") -> Raster:
    """Open the raster of a parameter. The job's georeferencing, extent and mask are those of `input`."""
    if job.sheet and parameter == "input":
        return job.sheet
    name = job.values[parameter]
    try:
        raster = _with_alpha(job, _open(job, name))
    except (RasterioIOError, CPLE_BaseError) as error:
        if "not recognized as" in str(error) and Path(name).suffix.lower() not in PICTURES:
            raise UserError(
                "{path} is not in a format of pictures that Danqing reads. Save it as GeoTIFF or ENVI; or, if it is a "
                "table of spectra, as CSV for a tool that takes tables.",
                path=name,
            ) from None
        raise damaged(name, error) from None
    if not 0 < abs(raster.grid.transform.determinant) < np.inf or not np.isfinite(raster.grid.transform[:6]).all():
        raise UserError(
            "The georeferencing of {path} gives its pixels no size or no place. Mend or remove it.", path=name
        )
    if parameter != "input":
        return raster
    crs, nodata = parsed_crs(job.crs) if job.crs else raster.grid.crs, () if job.nodata is None else (job.nodata,)
    grid = Grid.of(raster.grid.shape, raster.grid.transform, crs, job.values.get("pixel_size"))
    return _narrowed(job, replace(raster, grid=grid, nodata=raster.nodata + nodata))
