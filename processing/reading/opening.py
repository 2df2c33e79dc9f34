"""Opening a raster, whatever it is saved as."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
import shapely
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.enums import ColorInterp
from rasterio.errors import CRSError, RasterioIOError

from ..job import Job
from ..messages import UserError
from .burning import Stencil
from .envi import envi_header, open_envi
from .files import PICTURES, existing
from .folders import band_files, stacked
from .gdal import check_size, open_gdal
from .grid import overlap, spanning
from .layers import in_pixels, read_layer
from .raster import Raster, damaged


def parsed_crs(text: str) -> CRS:
    """A coordinate system from a code or WKT."""
    try:
        return CRS.from_user_input(text)
    except (CRSError, ValueError):
        raise UserError(
            "{text!r} is not a coordinate system. Give a code such as EPSG:4543, or WKT.", text=text
        ) from None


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


def _open(job: Job, name: str) -> Raster:
    if files := band_files(name):
        return stacked(name, files, [_with_alpha(job, open_gdal(job, str(file), str(file))) for file in files])
    if ":" not in name[2:] and not name.startswith("/vsi"):
        existing(name)
    if header := envi_header(Path(name)):
        raster = open_envi(job, name, header)
        check_size(name, *raster.pixels.shape)
        return raster
    return open_gdal(job, name, _only_variable(name))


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
    grid = raster.grid.overruled(crs, job.values.get("pixel_size"))
    return _narrowed(job, replace(raster, grid=grid, nodata=raster.nodata + nodata))
