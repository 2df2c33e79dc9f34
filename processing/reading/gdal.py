"""Rasters that GDAL reads."""

from pathlib import Path
from typing import Any, cast

import numpy as np
import rasterio
import rasterio.shutil
import rioxarray
import xarray as xr
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT

from ..job import Job
from ..messages import UserError
from .grid import CELL, Grid
from .header import header_of
from .plain_tiff import is_interleaved_cube, plain_pixels
from .raster import Raster

MOST_PIXELS, MOST_BANDS = 20_000_000_000, 4096


def check_size(name: str, count: int, height: int, width: int) -> None:
    """Refuse a raster that is past the stated limit."""
    if width * height > MOST_PIXELS or max(height, width) >= 2**24 or count > MOST_BANDS:
        raise UserError(
            "{path} has {width} by {height} pixels and {count} bands. The limit is 20 gigapixels and 4,096 bands: cut "
            "it into parts.",
            path=name,
            width=width,
            height=height,
            count=count,
        )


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


def open_gdal(job: Job, name: str, file: str) -> Raster:
    """The raster that GDAL knows as `file`, and the user as `name`."""
    with rasterio.open(file) as source:
        job.staging.protect(source.files)
        if not source.count or "complex" in source.dtypes[0] or len(set(source.dtypes)) > 1:
            raise UserError("{path} does not hold one picture of plain numbers. Save it as a GeoTIFF first.", path=name)
        check_size(name, source.count, source.height, source.width)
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
            Grid.stated(source),
            header,
            file=file,
            roles=source.colorinterp,
            colour_table=source.colormap(1) if source.colorinterp[0] == ColorInterp.palette else {},
            tags=source.tags(),
            nodata=() if source.nodata is None else (source.nodata,),
            masked=source.mask_flag_enums[0] == [MaskFlags.per_dataset],
        )
