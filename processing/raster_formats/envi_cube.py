"""ENVI cubes and class maps, read in place. GDAL reads missing data as zeros, and applies no scale factor."""

import gzip
import re
import shutil
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio

from ..framework.messages import UserError
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid
from ..raster.header import Header, plausible
from ..raster.raster import Raster, damaged
from ..vector.legend import Entry, Legend, hex_colour
from .class_names import with_classes
from .envi import data_file, describes_tiff, header_faults, header_fields, number_list, stored_type
from .gdal import check_size, open_gdal
from .raw import check_complete, raw_pixels

_ORDERS = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}


def _grid(fields: dict[str, str], shape: tuple[int, ...], scratch: Path) -> Grid:
    """GDAL knows ENVI's projections, and is shown them in a header of their own."""
    keys = ("map info", "projection info", "coordinate system string")
    placed = "".join(f"{key} = {{{fields[key]}}}\n" for key in keys if key in fields)
    tiny = "ENVI\nsamples = 2\nlines = 2\nbands = 1\ndata type = 1\ninterleave = bsq\n"
    (scratch / "place.hdr").write_text(tiny + placed, "utf-8")
    (scratch / "place.raw").write_bytes(bytes(4))
    arbitrary = fields.get("map info", "").lower().startswith("arbitrary")
    with rasterio.open(scratch / "place.raw", driver="ENVI") as source:
        return Grid.of(shape, source.transform, None if arbitrary else source.crs)


def _bands(fields: dict[str, str], count: int) -> Header:
    """Gains to reflectance count before the plain ones, which lead to radiance. Cameras write 0 for no scale factor."""
    scale = float(fields.get("reflectance scale factor") or 0) or 1
    to_reflectance = fields.get("data reflectance gain values") or fields.get("data reflectance offset values")
    prefix = "data reflectance" if to_reflectance else "data"
    gains = number_list(fields, f"{prefix} gain values", count, 1)
    offsets = number_list(fields, f"{prefix} offset values", count, 0)
    if not 0 < scale < np.inf or not (np.abs(np.r_[gains, offsets]) < 1e18 * scale).all():
        raise ValueError("a gain, an offset or the scale is out of all reason")
    if to_reflectance and gains.max() < 0.01:  # These already lead from counts to 0 to 1, and the factor repeats them.
        scale = 1
    wavelengths = plausible(number_list(fields, "wavelength", count, np.nan))
    return Header(wavelengths, gains / scale, offsets / scale, number_list(fields, "bbl", count, 1) != 0)


def _classes(fields: dict[str, str]) -> Legend:
    """A class's code is its place in the lists."""
    names = fields["class names"].split(",") if fields.get("class names") else []
    lookup = [min(int(number), 255) for number in re.findall(r"\d+", fields.get("class lookup", ""))]
    colours = [hex_colour(lookup[start : start + 3]) for start in range(0, len(lookup) - 2, 3)]
    count = max(len(names), len(colours))
    return list(map(Entry, range(count), names + [""] * count, colours + [""] * count))


def _frame_offsets(fields: dict[str, str], kind: str) -> tuple[int, ...]:
    before, after = map(int, re.findall(r"\d+", fields.get(f"{kind} frame offsets") or "0, 0"))
    return before, after


def _unpacked(data: Path, fields: dict[str, str], scratch: Path) -> Path:
    """The data itself, or a copy if it is gzipped. Some unpack the file and leave the header as it was."""
    with data.open("rb") as file:
        zipped = file.read(3) == b"\x1f\x8b\x08"
    if not zipped or not (fields.get("file compression") == "1" or data.suffix.lower() == ".gz"):
        return data
    copy = Path(tempfile.mkdtemp(dir=scratch), data.name)
    try:
        with gzip.open(data) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise damaged(str(data), error) from None
    return copy


def open_envi(name: str, file: str, header: Path, workspace: Workspace) -> Raster:
    """Open a raster whose `file` is its header or its data."""
    data, fields = data_file(file, header), header_fields(header)
    workspace.protect([str(header), str(data)])
    if "library" in fields.get("file type", "").lower():
        raise UserError("{path} is a library of spectra, and not a picture.", path=name)
    with header_faults(header):
        shape = tuple(int(fields[key]) for key in ("bands", "lines", "samples"))
        offset = int(fields.get("header offset") or 0)
        if min(shape) < 1 or offset < 0:
            raise ValueError("a size is not positive")
        check_size(name, *shape)
        bands = _bands(fields, shape[0])
        if fields.get("file type") == "ESRI" and not fields["wavelength"]:  # GDAL knows its padding and its .prj.
            check_complete(data, offset + shape[0] * shape[1] * shape[2] * int(fields["bits"]) // 8)
            return open_gdal(name, str(data), workspace)
        if describes_tiff(fields) and data.suffix.lower() in (".tif", ".tiff"):
            raster = open_gdal(name, str(data), workspace)
            if len(raster.bands) != shape[0]:
                raise ValueError("bands")
            return with_classes(replace(raster, header=bands), _classes(fields))
        order = _ORDERS[fields.get("interleave", "bsq").lower()]
        nodata = (float(fields["data ignore value"]),) if fields.get("data ignore value") else ()
        major, minor = _frame_offsets(fields, "major"), _frame_offsets(fields, "minor")
        pixels = raw_pixels(
            _unpacked(data, fields, workspace.scratch), stored_type(fields), shape, order, offset, major, minor
        )
    grid = _grid(fields, shape[1:], workspace.scratch)
    raster = Raster.of(name, pixels, grid, bands, file=str(data), nodata=nodata, workspace=workspace)
    return with_classes(raster, _classes(fields)) if shape[0] == 1 else raster
