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
from ..raster.header import Header, converted, plausible
from ..raster.purpose import Purpose
from ..raster.raster import Raster, damaged
from ..vector.legend import Entry, Legend, hex_colour
from .class_names import with_classes
from .envi import data_file, describes_tiff, header_faults, header_fields, number_list, stored_type
from .gdal import check_size, open_gdal
from .raw import check_complete, raw_pixels

_ORDERS = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}
EXPOSURE_KEYS = ("tint", "shutter", "exposure", "exposure time", "integration time")
"""What cameras call the exposure time. Each has its own unit."""
GAIN_KEY, SCALE_KEY = "gain", "reflectance scale factor"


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


def _scale(fields: dict[str, str]) -> float:
    """The reflectance scale factor. Cameras write 0 for none."""
    return float(fields.get(SCALE_KEY) or 0) or 1


def _bands(fields: dict[str, str], count: int) -> Header:
    """Gains to reflectance count before the plain ones, which lead to radiance."""
    scale = _scale(fields)
    to_reflectance = fields.get("data reflectance gain values") or fields.get("data reflectance offset values")
    prefix = "data reflectance" if to_reflectance else "data"
    gains = number_list(fields, f"{prefix} gain values", count, 1)
    offsets = number_list(fields, f"{prefix} offset values", count, 0)
    if not 0 < scale < np.inf or not (np.abs(np.r_[gains, offsets]) < 1e18 * scale).all():
        raise ValueError("a gain, an offset or the scale is out of all reason")
    listed = number_list(fields, "wavelength", count, np.nan)
    wavelengths = plausible(converted(listed, fields.get("wavelength units", "")))
    return Header(wavelengths, gains / scale, offsets / scale, number_list(fields, "bbl", count, 1) != 0)


def _scaled_once(raster: Raster, scale: float) -> Raster:
    """Without the `scale`, if the values are reflectance from 0 to 1 before it.

    Programs copy the factor into the header of the floats that they made with it, or state it again as gains.
    """
    header = raster.header._replace(factors=raster.header.factors * scale, offsets=raster.header.offsets * scale)
    if scale < 10 or (raster.dtype.kind != "f" and np.allclose(header.factors, 1)):
        return raster
    values, valid = raster.squares(raster.survey(24, 36))
    spectra = (values[:, valid] * header.factors[:, None] + header.offsets[:, None])[header.good]
    positive = spectra[spectra > 0]
    if not positive.size or np.quantile(positive, 0.99) > 2:
        return raster
    raster.workspace.progress.note(
        "{name} is reflectance from 0 to 1 without its scale factor of {scale:g}, so that was not applied.",
        name=Path(raster.name).name,
        scale=scale,
    )
    return replace(raster, header=header)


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


def _open(name: str, data: Path, header: Path, fields: dict[str, str], workspace: Workspace) -> Raster:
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


def open_envi(name: str, file: str, header: Path, purpose: Purpose, workspace: Workspace) -> Raster:
    """Open a raster whose `file` is its header or its data. The camera's settings become its tags."""
    fields = header_fields(header)
    raster = _open(name, data_file(file, header), header, fields, workspace)
    settings = {key: fields[key] for key in (*EXPOSURE_KEYS, GAIN_KEY, SCALE_KEY) if key in fields}
    raster = replace(raster, tags=raster.tags | settings)
    # A dark frame's values are rightly near 0.
    return raster if purpose is Purpose.DARK else _scaled_once(raster, _scale(fields))
