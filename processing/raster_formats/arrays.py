"""One variable of an HDF5, NetCDF, MATLAB or NumPy file as a raster."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.errors import RasterioIOError

from ...algorithms.kernel import Array
from ..framework.messages import UserError, later
from ..framework.progress import Progress
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid
from ..raster.pixels import Pixels
from ..raster.purpose import Purpose, suited
from ..raster.raster import Raster, damaged
from .axes import axis_letter, checked_axes, completed, likely_band_axis, stated_band_axis
from .coordinates import axis_letters, stated_grid, stated_header, stated_nodata
from .gdal import check_size, open_gdal
from .raster_name import RasterName
from .variables import Variable, text_of, variables_of
from .wavelength_lists import closest_wavelengths, wavelength_lists


class NoPictureError(UserError):
    """A sound file of arrays, none of which is a picture."""


@contextmanager
def _file_faults(name: str) -> Iterator[None]:
    """Within this, whatever the formats' libraries raise on a broken file is reported as that."""
    from scipy.io.matlab import MatReadError

    faults = (OSError, ValueError, TypeError, LookupError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile)
    try:
        yield
    except UserError:
        raise
    except (*faults, MatReadError) as error:
        raise damaged(name, error) from None


def _long_axes(variable: Variable) -> int:
    return sum(side > 1 for side in variable.shape)


def _is_picture(variable: Variable) -> bool:
    is_text = text_of(variable.attributes.get("MATLAB_class", "")) == "char"
    return variable.dtype.kind in "buif" and _long_axes(variable) in (2, 3) and all(variable.shape) and not is_text


def _chosen(source: RasterName, variables: list[Variable], purpose: Purpose) -> Variable:
    """The variable that is named, or else the only one that suits the purpose."""
    pictures = [variable for variable in variables if _is_picture(variable)]
    if not pictures:
        raise NoPictureError(
            later("{path} holds no picture or cube: no array of numbers with two or three axes."), path=source.file
        )
    if source.variable:
        found = [variable for variable in pictures if variable.name == source.variable]
        found = found or [variable for variable in pictures if variable.leaf == source.variable]
    else:
        cubes = [variable for variable in pictures if _long_axes(variable) == 3]
        planes = [variable for variable in pictures if _long_axes(variable) == 2 and axis_letter(variable.leaf) == "?"]
        spectral = [cube for cube in cubes if not {3, 4} & {cube.shape[0], cube.shape[-1]}]  # The rest are previews.
        found = (planes if purpose is Purpose.CLASSES else []) or spectral or cubes or planes or pictures
        found = suited([(variable.leaf, variable) for variable in found], purpose)
    if len(found) != 1:
        raise UserError(
            "Say which variable of {path} is meant, as in {path}|variable={first}. It holds: {names}.",
            path=source.file,
            first=(found or pictures)[0].name,
            names=", ".join(f"{variable.name} {variable.shape}" for variable in pictures),
        )
    return found[0]


def _axes(source: RasterName, cube: Variable, band_counts: set[int], progress: Progress) -> str:
    """A letter for each axis: `b`, `y`, `x`, or `-` for a spare one of length 1, such as a single date."""
    letters = axis_letters(cube)
    kept = list(range(len(cube.shape)))
    for axis in sorted(kept, key=lambda axis: letters[axis] != "?"):
        if len(kept) > 3 and cube.shape[axis] == 1:
            kept.remove(axis)
    shape = [cube.shape[axis] for axis in kept]
    letters = "".join(letters[axis] for axis in kept)
    band = stated_band_axis(shape, letters, band_counts) if len(shape) == 3 else None
    if len(shape) == 3 and band is None and not source.axes:
        band = likely_band_axis(shape, cube.usual_band_axis, band_counts)
        if band not in (None, cube.usual_band_axis):
            progress.note(
                "{name} does not name its axes. The one of length {count} is taken as the bands.",
                name=Path(source.file).name,
                count=shape[band or 0],
            )
    if source.axes or (len(shape) == 3 and band is None):
        axes = checked_axes(source.axes, shape, source.file)
    else:
        axes = completed(letters, band)
    return "".join(axes[kept.index(axis)] if axis in kept else "-" for axis in range(len(cube.shape)))


def _pixels(name: str, cube: Variable, axes: str, bottom_up: bool, scratch: Path) -> Pixels:
    shape = tuple(cube.shape[axes.index(axis)] if axis in axes else 1 for axis in "byx")
    check_size(name, *shape)
    take = cube.for_windows(scratch, axes) if cube.for_windows else cube.take
    order = [axes.replace("-", "").index(axis) for axis in "byx" if axis in axes]
    dtype = np.promote_types(cube.dtype, np.float32) if cube.dtype.kind == "f" else cube.dtype.newbyteorder("=")
    if dtype.kind == "b" or text_of(cube.attributes.get("_Unsigned", "")).lower() == "true":
        dtype = np.dtype(f"u{dtype.itemsize}")

    def read(rows: slice, columns: slice) -> Array:
        if bottom_up:
            rows = slice(shape[1] - rows.stop, shape[1] - rows.start)
        parts = {"b": slice(None), "y": rows, "x": columns, "-": 0}
        with _file_faults(name):
            stored = take(tuple(parts[axis] for axis in axes))
        values = np.array(stored.transpose(order), dtype, copy=None, ndmin=3)
        return values[:, ::-1] if bottom_up else values

    return Pixels(shape, dtype, read)


def _shown_elsewhere(gdal_name: str, grid: Grid) -> bool:
    """Whether QGIS lays a NetCDF variable otherwise. GDAL turns one over whose coordinates it does not recognise."""
    with suppress(RasterioIOError, UnicodeDecodeError), rasterio.open(gdal_name) as shown:
        return shown.transform.is_identity or not (~grid.transform @ shown.transform).almost_equals(
            Affine.identity(), 0.01
        )
    return False


def _open_variable(name: str, source: RasterName, purpose: Purpose, given: str, workspace: Workspace) -> Raster:
    variables = variables_of(Path(source.file), workspace.scratch)
    cube = _chosen(source, variables, purpose)
    lists = wavelength_lists(cube, variables)
    typed = len(re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", given))  # Two numbers may be the ends of a range.
    band_counts = {typed} if typed > 2 else {len(listed.nanometres) for listed in lists}
    axes = _axes(source, cube, band_counts, workspace.progress)
    count = cube.shape[axes.index("b")] if "b" in axes else 1
    header = stated_header(cube, count, closest_wavelengths(source.file, cube, count, lists, overruled=bool(given)))
    grid, bottom_up = stated_grid(cube, axes, variables)
    if Path(source.file).suffix.lower() in (".nc", ".nc4") and axes.lstrip("-") in ("yx", "byx"):
        gdal_name = f'NETCDF:"{source.file}":{"/" * ("/" in cube.name)}{cube.name}'
        if "GDAL" in cube.attributes:  # It wrote the file, by customs of its own that it does not state.
            raster = open_gdal(name, gdal_name, workspace)
            return replace(raster, header=raster.header if header.wavelengths is None else header)
        if _shown_elsewhere(gdal_name, grid):
            workspace.progress.note(
                "QGIS shows {name} upside down or out of its place. Draw samples and masks over a copy from 'Stack "
                "bands' or 'True colour', which lies rightly.",
                name=Path(source.file).name,
            )
    pixels = _pixels(name, cube, axes, bottom_up, workspace.scratch)
    nodata = stated_nodata(cube)
    if pixels.dtype.kind == "u" and cube.dtype.kind == "i":
        nodata = tuple(value % 256**cube.dtype.itemsize for value in nodata)
    return Raster.of(name, pixels, grid, header, nodata=nodata, workspace=workspace)


def open_arrays(name: str, source: RasterName, purpose: Purpose, wavelengths: str, workspace: Workspace) -> Raster:
    """The variable that the `source` names, or the only one that suits the `purpose`.

    The `wavelengths` that the user has typed may tell which axis holds the bands.
    """
    workspace.protect([source.file])
    with _file_faults(name):
        return _open_variable(name, source, purpose, wavelengths, workspace)
