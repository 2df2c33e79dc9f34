"""ENVI cubes. GDAL drops a header's long lines and all that follows them, and reads missing data as zeros."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio

from ...algorithms.kernel import Array
from ..job import Job
from ..messages import UserError
from .files import PICTURES
from .grid import Grid
from .header import Header, plausible
from .lazy import lazy_pixels
from .raster import Raster
from .text import decoded

_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_ORDERS = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}
_ENDINGS = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".bin", ".cube", ".hyspex", ".sli")
_SLAB = 2**24
"""Bytes of the file that are mapped at once."""


def _existing(paths: list[Path]) -> Path | None:
    return next((path for path in paths if path.is_file()), None)


def envi_header(path: Path) -> Path | None:
    """The header, if this names an ENVI header or its data."""
    if path.suffix.lower() == ".hdr":
        return path
    beside = [Path(f"{stem}{ending}") for stem in (path, path.with_suffix("")) for ending in (".hdr", ".HDR")]
    header = None if path.suffix.lower() in PICTURES else _existing(beside)
    return header if header and "samples" in header_fields(header) else None


def header_fields(header: Path) -> dict[str, str]:
    """The values of a header by their keys, in lower case."""
    with header.open("rb") as file:
        lines = str(decoded(file.read(2**24)) or "").splitlines()
    text = "\n".join(line for line in lines if not line.lstrip().startswith(";"))
    pairs = re.findall(r"^([^=\n{}]{1,80})=[ \t]*(\s{0,4}\{[^{}]*\}|.*)", text, re.MULTILINE)
    return {" ".join(key.lower().split()): value.strip().strip("{}").strip() for key, value in pairs}


def number_list(fields: dict[str, str], key: str, count: int, default: float) -> Array:
    """A list with a number for each band. Raises `ValueError` if it has not."""
    values = np.array(re.findall(r"[^\s,]+", fields[key]), float) if fields.get(key) else np.full(count, default)
    if len(values) != count:
        raise ValueError(f"'{key}' lists {len(values)} values for {count} bands")
    return values


def _grid(job: Job, fields: dict[str, str], shape: tuple[int, ...]) -> Grid:
    """GDAL knows ENVI's projections, and is shown them in a header of their own."""
    placed = "".join(
        f"{key} = {{{fields[key]}}}\n"
        for key in ("map info", "projection info", "coordinate system string")
        if key in fields
    )
    (job.scratch / "place.hdr").write_text(
        f"ENVI\nsamples = 2\nlines = 2\nbands = 1\ndata type = 1\ninterleave = bsq\n{placed}", "utf-8"
    )
    (job.scratch / "place.raw").write_bytes(bytes(4))
    with rasterio.open(job.scratch / "place.raw", driver="ENVI") as source:
        return Grid.of(
            shape, source.transform, None if fields.get("map info", "").lower().startswith("arbitrary") else source.crs
        )


@contextmanager
def header_faults(header: Path) -> Iterator[None]:
    """Within this, a missing key or a bad value is the header's fault."""
    try:
        yield
    except UserError:
        raise
    except (LookupError, ValueError) as error:
        raise UserError(
            "The ENVI header {path} lacks something or has it wrong: {cause}.", path=header, cause=error
        ) from None


def data_file(name: str, header: Path) -> Path:
    """The data of a cube or library that is named by its header or its data."""
    stem = header.with_suffix("")
    data = (
        Path(name)
        if Path(name) != header
        else _existing([Path(f"{stem}{case(end)}") for end in _ENDINGS for case in (str.lower, str.upper)])
    )
    if not data:
        raise UserError(
            "{path} is only a header. Its data file, such as {stem} or {stem}.raw, must be beside it.",
            path=name,
            stem=stem.name,
        )
    return data


def stored_type(fields: dict[str, str]) -> np.dtype[np.generic]:
    """Of the values in the file."""
    return np.dtype("<>"[int(fields.get("byte order") or 0)] + _TYPES[int(fields["data type"])])


def open_envi(job: Job, name: str, header: Path) -> Raster:
    """Open a cube that is named by its header or its data."""
    data, fields = data_file(name, header).absolute(), header_fields(header)
    job.staging.protect([str(header), str(data)])
    if "library" in fields.get("file type", "").lower():
        raise UserError("{path} is a library of spectra, and not a picture.", path=name)
    with header_faults(header):
        shape, offset = (
            tuple(int(fields[key]) for key in ("bands", "lines", "samples")),
            int(fields.get("header offset") or 0),
        )
        stored = stored_type(fields)
        order, scale = (
            _ORDERS[fields.get("interleave", "bsq").lower()],
            float(fields.get("reflectance scale factor") or 1),
        )
        needed = offset + shape[0] * shape[1] * shape[2] * stored.itemsize
        if min(shape) < 1 or offset < 0 or not 0 < scale < np.inf:
            raise ValueError("a size or the scale is not positive")
        if data.stat().st_size < needed:
            raise UserError(
                "{path} has {size} bytes, but its header promises {needed}. The copy is incomplete.",
                path=data,
                size=data.stat().st_size,
                needed=needed,
            )
        wavelengths, gains, offsets, good = (
            number_list(fields, key, shape[0], default)
            for key, default in (("wavelength", np.nan), ("data gain values", 1), ("data offset values", 0), ("bbl", 1))
        )
        if not (np.abs(np.r_[gains, offsets]) < 1e18 * scale).all():
            raise ValueError("a gain, an offset or the scale is out of all reason")
        nodata = (float(fields["data ignore value"]),) if fields.get("data ignore value") else ()
    inner = [shape[axis] for axis in order[1:]]
    stride, native = inner[0] * inner[1] * stored.itemsize, stored.newbyteorder("=")

    def read(rows: slice, columns: slice) -> Array:
        values = np.empty((shape[0], rows.stop - rows.start, columns.stop - columns.start), native)
        first, *rest = ((slice(0, shape[0]), rows, columns)[axis] for axis in order)
        for start in range(first.start, first.stop, step := max(_SLAB // stride, 1)):
            slab = np.memmap(data, stored, "r", offset + start * stride, (min(step, first.stop - start), *inner))
            values.transpose(order)[start - first.start :][: len(slab)] = slab[:, *rest]
        return values

    pixels, grid = lazy_pixels(shape, native, read), _grid(job, fields, shape[1:])
    described = Header(plausible(wavelengths), gains / scale, offsets / scale, good != 0)
    return Raster.of(name, pixels, grid, described, nodata=nodata)
