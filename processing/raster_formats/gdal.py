"""Rasters that GDAL reads."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioIOError
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT

from ...algorithms.kernel import Array
from ..framework.messages import UserError, tr
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK, Grid
from ..raster.encoding import LAB, Encoding, Mode
from ..raster.header import Header, header_of
from ..raster.pixels import Pixels
from ..raster.raster import Raster
from .colour_tags import encoding_of, has_alpha, is_converted
from .foreign_text import opened
from .gdal_reader import GdalReader
from .plain_tiff import is_interleaved_cube, plain_pixels
from .transparency import clear_entries

MOST_PIXELS, MOST_BANDS = 20_000_000_000, 4096
CMYK = (ColorInterp.cyan, ColorInterp.magenta, ColorInterp.yellow, ColorInterp.black)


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


def _needs_warp(source: DatasetReader) -> bool:
    return bool(source.transform.is_identity and len(source.gcps[0]) >= 3)


def _reads_by_window(source: DatasetReader) -> bool:
    """Windows of JPEG, PNG and long strips would decode the file over and over."""
    rows, columns = source.block_shapes[0]
    # Uncompressed strips are cheap to read again while a row of chunks stays in GDAL's cache.
    costly = source.compression is not None or columns * source.count * np.dtype(source.dtypes[0]).itemsize > 2**16
    sequential = source.driver in ("JPEG", "PNG", "GIF", "WEBP", "netCDF")
    if is_interleaved_cube(source):  # Blocks of many bands do not stay in the cache either.
        costly = source.compression is not None
        sequential = costly and rows * columns * source.count > 2**21
    return not (sequential or (costly and max(rows, columns) > 2 * BLOCK))


def _tiled(source: DatasetReader, scratch: Path, **options: Any) -> str:
    """A copy that can be read window by window."""
    copy = Path(tempfile.mkdtemp(dir=scratch)) / "tiled.tif"
    options |= {"driver": "GTiff", "tiled": True, "bigtiff": "if_safer"}
    if source.width * source.height > 2e8:
        options |= {"compress": "zstd", "zstd_level": 1}
    try:
        if _needs_warp(source):  # As QGIS shows a picture that has only control points.
            lacks_alpha = ColorInterp.alpha not in source.colorinterp
            with WarpedVRT(source, src_crs=source.gcps[1], add_alpha=lacks_alpha) as placed:
                rasterio.shutil.copy(placed, copy, **options)
        else:
            rasterio.shutil.copy(source, copy, **options)
    except SystemError:  # GDAL has failed without saying why, as it does for a PNG that is cut short.
        raise RasterioIOError(tr("Some of its pixels could not be read.")) from None
    return str(copy)


def _unconverted(source: DatasetReader, scratch: Path) -> str:
    """A copy with the Lab or CMYK values that the file stores."""
    name = f"GTIFF_RAW:{source.name}" if source.driver == "GTiff" else source.name
    with rasterio.Env(GDAL_JPEG_TO_RGB="NO"), rasterio.open(name) as stored:
        return _tiled(stored, scratch, photometric="minisblack")


def _with_bits_flipped(raster: Raster, masks: tuple[int, ...]) -> Raster:
    """The first bands under an exclusive or, as unsigned numbers."""
    stored, dtype = raster.pixels, np.dtype(f"u{raster.dtype.itemsize}")
    flips = np.array([*masks, *[0] * (len(stored) - len(masks))], dtype)[:, None, None]

    def read(rows: slice, columns: slice) -> Array:
        return stored.read(rows, columns).view(dtype) ^ flips

    pixels = Pixels(stored.shape, dtype, read)
    return replace(raster, pixels=pixels, nodata=(), masked=raster.masked or bool(raster.nodata))


def _in_order(raster: Raster, jpeg: bool) -> Raster:
    """With values that rise with the ink, or with a* and b*, so that they can be filtered and interpolated."""
    if raster.encoding.mode is Mode.CMYK:
        raster = replace(raster, roles=(*CMYK, *raster.roles[4:]))
        return _with_bits_flipped(raster, (255,) * 4) if jpeg else raster  # JPEG stores inks inverted.
    if raster.encoding.mode is Mode.CIELAB and raster.dtype.kind != "f":
        sign = 1 << (8 * raster.dtype.itemsize - 1)
        return _with_bits_flipped(raster, (0, sign, sign))
    return raster


def _raster_of(name: str, file: str, header: Header, encoding: Encoding, workspace: Workspace) -> Raster:
    file = str(Path(file).absolute()) if Path(file).exists() else file  # A cluster's workers start elsewhere.
    with rasterio.open(file) as source:
        if (pixels := plain_pixels(source)) is None:
            workspace.stack.callback((reader := GdalReader(file)).close)
            pixels = Pixels((source.count, *source.shape), np.dtype(source.dtypes[0]), reader)
        flags = source.mask_flag_enums[0]
        transparent_colour = MaskFlags.per_dataset in flags and MaskFlags.nodata in flags
        return Raster.of(
            name,
            pixels,
            Grid.stated(source),
            header,
            file=file,
            roles=source.colorinterp,
            colour_table=source.colormap(1) if source.colorinterp[0] == ColorInterp.palette else {},
            tags=source.tags(),
            nodata=() if source.nodata is None or transparent_colour else (source.nodata,),
            masked=transparent_colour or flags == [MaskFlags.per_dataset],
            encoding=encoding,
            workspace=workspace,
        )


def open_gdal(name: str, file: str, workspace: Workspace) -> Raster:
    """The raster that GDAL knows as `file`, and the user as `name`, with what the file states of its colour."""
    with opened(file) as source:
        workspace.protect(source.files)
        if not source.count or "complex" in source.dtypes[0] or len(set(source.dtypes)) > 1:
            raise UserError("{path} does not hold one picture of plain numbers. Save it as a GeoTIFF first.", path=name)
        check_size(name, source.count, source.height, source.width)
        header, encoding = header_of(source), encoding_of(source)
        if is_converted(source) and (encoding.mode in LAB or encoding.profile or has_alpha(source)):
            copy = _unconverted(source, workspace.scratch)
            with rasterio.open(copy) as stored:
                header = Header.plain(stored.count)
            raster = _raster_of(name, copy, header, encoding, workspace)
            raster = raster if _needs_warp(source) else replace(raster, grid=Grid.stated(source))
            return _in_order(raster, source.driver == "JPEG")
        if is_converted(source):  # With no profile, GDAL's rule for inks is as good as any.
            encoding = replace(encoding, mode=Mode.RGB_OR_GREY)
        clear = clear_entries(source)
        in_memory = source.name.startswith("/vsimem/")
        misplaced = source.driver == "PNM"  # With no world file, rasterio gives it a transform of stray memory.
        if in_memory or misplaced or _needs_warp(source) or not _reads_by_window(source):
            file = _tiled(source, workspace.scratch)
    raster = _in_order(_raster_of(name, file, header, encoding, workspace), jpeg=False)
    return replace(raster, nodata=tuple(dict.fromkeys((*raster.nodata, *clear))))
