"""Opening a raster, whatever it is saved as."""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
import shapely
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError, RasterioIOError

from ..framework.declaration import InMemory
from ..framework.files import ARRAYS, CAMERA_RAW, PICTURES, existing, listed
from ..framework.messages import UserError
from ..framework.options import RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import overlap, spanning
from ..raster.alpha import with_alpha
from ..raster.purpose import Purpose
from ..raster.raster import Raster, damaged
from ..raster_formats.arrays import open_arrays
from ..raster_formats.class_names import with_stated_classes
from ..raster_formats.envi import envi_header
from ..raster_formats.envi_cube import open_envi
from ..raster_formats.folders import open_folder
from ..raster_formats.foreign_text import opened
from ..raster_formats.gdal import check_size, open_gdal
from ..raster_formats.pages import open_tiff, undeveloped
from ..raster_formats.raster_name import RasterName, parsed_name
from ..raster_formats.transparency import unpremultiplied
from ..vector.image_field import read_parts
from ..vector.rasterize import Rasterizer


def parsed_crs(text: str) -> CRS:
    """A coordinate system from a code or WKT."""
    try:
        return CRS.from_user_input(text)
    except (CRSError, ValueError):
        raise UserError(
            "{text!r} is not a coordinate system. Give a code such as EPSG:4543, or WKT.", text=text
        ) from None


def narrowed(raster: Raster, extent: tuple[float, float, float, float] | None, mask: str | None) -> Raster:
    """With the area and stencil of an extent and a mask."""
    grid, area, stencil = raster.grid, raster.area, None
    if extent:
        west, east, south, north = extent
        area = grid.window_of(np.array([shapely.box(west, south, east, north)]))
    workspace = raster.workspace
    parts = read_parts(mask, grid, raster.name, workspace.progress.note, workspace.in_batch) if mask else np.empty(0)
    if len(parts) and area:
        if (shapely.get_dimensions(parts) < 2).any():
            raise UserError("The mask {path} must hold polygons.", path=mask)
        left, top, right, bottom = shapely.total_bounds(parts).round(4)
        stencil, area = Rasterizer(parts), overlap(area, spanning(top, left, np.ceil(bottom), np.ceil(right)))
    if not area:
        spans = ",".join(f"{grid.bounds[i]:.10g}" for i in (0, 2, 1, 3))
        raise UserError(
            "The extent and mask leave nothing of {path}, which spans {extent} (xmin,xmax,ymin,ymax).",
            path=raster.name,
            extent=spans,
        )
    return replace(raster, area=area, stencil=stencil)


def _only_subdataset(file: str) -> str:
    """The name itself or, for a container such as a GeoPackage, its one raster that has bands."""
    with opened(file) as source:
        variables = [] if source.count else source.subdatasets
    cubes = []
    for variable in variables:
        with opened(variable) as source:
            cubes += [variable] * (source.count > 1)
    if variables and len(cubes) != 1:
        raise UserError(
            "{path} holds several variables. Give one of these as the input: {names}",
            path=file,
            names=", ".join(variables),
        )
    return cubes[0] if variables else file


def _member_files(file: str) -> list[str]:
    """All that a virtual raster is made of, to any depth. GDAL lists only the first level."""
    found, pending = {os.path.realpath(file): file}, [file]
    while pending:
        with suppress(RasterioIOError), opened(pending.pop()) as source:
            new = [member for member in source.files if os.path.realpath(member) not in found]
            found |= {os.path.realpath(member): member for member in new}
            pending += [member for member in new if source.driver == "VRT" and Path(member).is_file()]
    return list(found.values())


def _with_open_options(source: RasterName, scratch: Path) -> str:
    """A copy of the raster as GDAL shows it with these options, which may choose its table, level or georeferencing."""
    copy = Path(tempfile.mkdtemp(dir=scratch), "opened.tif")
    with rasterio.open(source.file, **dict(source.open_options)) as shown:
        check_size(source.file, shown.count, shown.height, shown.width)
        rasterio.shutil.copy(shown, copy, driver="GTiff", tiled=True, bigtiff="if_safer", compress="zstd")
    return str(copy)


def _is_tiff(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def _open_by_gdal(name: str, source: RasterName, workspace: Workspace) -> Raster:
    path = Path(source.file)
    if source.open_options or path.suffix.lower() == ".vrt":
        workspace.protect(_member_files(source.file))
    if source.open_options:
        return open_gdal(name, _with_open_options(source, workspace.scratch), workspace)
    if source.variable and path.suffix.lower() == ".gpkg":
        return open_gdal(name, f'GPKG:"{path}":{source.variable}', workspace)
    if _is_tiff(path):
        return open_tiff(name, source, workspace)
    return open_gdal(name, _only_subdataset(source.file), workspace)


def _open_file(name: str, purpose: Purpose, nodata: float | None, wavelengths: str, workspace: Workspace) -> Raster:
    """One file, with `nodata` beside the file's own."""
    source = parsed_name(name)
    path = Path(source.file)
    if ":" not in source.file[2:] and not source.file.startswith("/vsi"):
        existing(path)
    if path.suffix.lower() in CAMERA_RAW:
        raise undeveloped(name)
    try:
        if path.suffix.lower() in ARRAYS and path.is_file():
            raster = open_arrays(name, source, purpose, wavelengths, workspace)
            raster = with_stated_classes(raster, path, by_gdal=False)
        elif header := envi_header(path):
            raster = open_envi(name, source.file, header, purpose, workspace)
            raster = with_stated_classes(raster, Path(raster.file), by_gdal=False)
        else:
            raster = unpremultiplied(with_alpha(_open_by_gdal(name, source, workspace)))
            raster = with_stated_classes(raster, path, by_gdal=True)
    except (RasterioIOError, CPLE_BaseError, UnicodeDecodeError) as error:
        if "not recognized as" in str(error) and path.suffix.lower() not in PICTURES:
            raise UserError(
                "{path} is not in a format of pictures that Danqing reads. If it is a picture, save it as GeoTIFF or "
                "ENVI. If it holds polygons or lines, use 'Export to CAD' or 'Measure the condition'. If it is a table "
                "of spectra, use 'Search a library' or 'Unmix pigments'.",
                path=name,
            ) from None
        raise damaged(name, error) from None
    if not 0 < abs(raster.grid.transform.determinant) < np.inf or not np.isfinite(raster.grid.transform[:6]).all():
        raise UserError(
            "The georeferencing of {path} gives its pixels no size or no place. Mend or remove it.", path=name
        )
    return _with_nodata(raster if source.stated_nodata else replace(raster, nodata=()), nodata)


def _with_nodata(raster: Raster, nodata: float | None) -> Raster:
    return raster if nodata is None else replace(raster, nodata=(*raster.nodata, nodata))


def open_source(
    name: str,
    workspace: Workspace,
    purpose: Purpose = Purpose.SCENE,
    *,
    nodata: float | None = None,
    wavelengths: str | None = None,
    as_bands: bool = False,
) -> Raster:
    """All of a file, a folder, a pattern or a DataArray, with `nodata` beside its own.

    Typed `wavelengths` only help to find the bands. They, or `as_bands`, make a stack of a folder's colour photographs.
    """

    def open_file(file: str) -> Raster:
        return _open_file(file, purpose, nodata, wavelengths or "", workspace)

    if isinstance(name, InMemory):
        from ..raster.data_array import from_data_array

        raster = _with_nodata(from_data_array(name.data, name, workspace), nodata)
    elif (files := listed(name)) is None:
        raster = open_file(name)
    else:
        raster = open_folder(name, files, purpose, open_file, as_bands or bool(wavelengths), workspace)
    if purpose in (Purpose.COUNTS, Purpose.WHITE, Purpose.DARK):  # Calibration divides the camera's own values.
        raster = replace(raster, encoding=replace(raster.encoding, profile=None))
    return replace(raster, workspace=workspace)


def open_raster(
    options: RasterOptions, workspace: Workspace, purpose: Purpose = Purpose.SCENE, *, as_bands: bool = False
) -> Raster:
    """A tool's `input`, with the georeferencing, extent and mask of its options."""
    raster = open_source(
        options.input, workspace, purpose, nodata=options.nodata, wavelengths=options.wavelengths, as_bands=as_bands
    )
    crs = parsed_crs(options.crs) if options.crs else raster.grid.crs
    placed = replace(raster, grid=raster.grid.overruled(crs, options.pixel_size))
    return narrowed(placed, options.extent, options.mask)
