"""ENVI headers, and the data files that they describe. GDAL drops a header's long lines and all that follows them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.files import PHOTOS, PICTURES
from ..framework.messages import UserError
from ..framework.text import decoded
from .esri_header import esri_fields

_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_ENDINGS = ("", ".raw", ".img", ".dat", ".bil", ".bip", ".bsq", ".bin", ".cube", ".cue", ".hyspex", ".sli")
_NOT_DATA = (".hdr", ".xml", ".txt", ".log", ".csv", ".json", ".prj", ".sta", ".stx", ".enp", ".ovr", ".qml", ".roi")


def envi_header(path: Path) -> Path | None:
    """The header, if this names an ENVI header or its data."""
    if path.suffix.lower() == ".hdr":
        return path
    if path.suffix.lower() in PICTURES:
        return None
    unpacked = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    stems = (path, unpacked, unpacked.with_suffix(""))
    header = next(filter(Path.is_file, (Path(f"{stem}{end}") for stem in stems for end in (".hdr", ".HDR"))), None)
    return header if header and "samples" in header_fields(header) else None


def header_fields(header: Path) -> dict[str, str]:
    """The values of a header by their keys, in lower case."""
    with header.open("rb") as file:
        lines = str(decoded(file.read(2**24)) or "").splitlines()
    text = "\n".join(line for line in lines if not line.lstrip().startswith(";"))
    pairs = re.findall(r"^([^=\n{}]{1,80})=[ \t]*(\s{0,4}\{[^{}]*\}|.*)", text, re.MULTILINE)
    fields = {" ".join(key.lower().split()): value.strip().strip("{}").strip() for key, value in pairs}
    return fields if "samples" in fields else fields | esri_fields(text)


def number_list(fields: dict[str, str], key: str, count: int, default: float) -> Array:
    """A list with a number for each band. Raises `ValueError` if it has not."""
    values = np.array(re.findall(r"[^\s,]+", fields[key]), float) if fields.get(key) else np.full(count, default)
    if len(values) != count:
        raise ValueError(f"'{key}' lists {len(values)} values for {count} bands")
    return values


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


def _own_fields(data: Path) -> dict[str, str] | None:
    """Those of a header that bears a file's whole name, such as `scan.raw.hdr`, and so has the first claim to it."""
    header = next(filter(Path.is_file, (Path(f"{data}{end}") for end in (".hdr", ".HDR"))), None)
    return header_fields(header) if header else None


def _stated_size(fields: dict[str, str]) -> int | None:
    """Of plain data, in bytes."""
    try:
        count = int(fields["bands"]) * int(fields["lines"]) * int(fields["samples"])
        return int(fields.get("header offset") or 0) + count * stored_type(fields).itemsize
    except (LookupError, ValueError):  # Whoever reads the data will say what is wrong.
        return None


def _data_beside(header: Path) -> Path | None:
    """The file of the header's name with a usual ending or, as cameras have endings of their own, the largest.

    Of several, it is the one whose size the header states.
    """
    stem, fields = header.with_suffix(""), header_fields(header)
    if stem.is_file():
        return stem
    named = [file for file in sorted(header.parent.iterdir()) if file.name.lower().startswith(stem.name.lower())]
    endings = {file: file.name[len(stem.name) :].lower() for file in named if file.is_file()}
    free = [file for file in endings if _own_fields(file) in (None, fields)]  # A header may be there twice.
    free.sort(key=lambda file: file.stat().st_size)
    usual = [file for file in free if endings[file] in _ENDINGS]
    usual = usual or [file for file in free if endings[file].removesuffix(".gz") in _ENDINGS]
    passed_over = {*_NOT_DATA, *PICTURES} - set(PHOTOS if describes_tiff(fields) else ())
    others = [file for file in free if file.stem == stem.name and file.suffix.lower() not in passed_over]
    fitting = [file for file in usual or others if file.stat().st_size == _stated_size(fields)]
    found = fitting or usual or others[-1:]
    found = [file for file in found if _own_fields(file) is None] or found
    if len(found) > 1:
        raise UserError(
            "{path} could be the header of any of these: {names}. Give the data file in its place.",
            path=header,
            names=", ".join(file.name for file in found),
        )
    return found[0] if found else None


def is_library(header: Path, fields: dict[str, str]) -> bool:
    """Resonon saves one spectrum as a picture of one pixel, in a file that ends in .spec."""
    single = header.stem.lower().endswith(".spec") and fields.get("samples") == fields.get("lines") == "1"
    return single or "library" in fields.get("file type", "").lower()


def describes_tiff(fields: dict[str, str]) -> bool:
    """ENVI also writes a header beside a TIFF, for the wavelengths and class names."""
    return "tiff" in fields.get("file type", "").lower()


def data_file(name: str, header: Path) -> Path:
    """The data of a cube or library that is named by its header or its data."""
    data = _data_beside(header) if Path(name) == header else Path(name)
    if not data:
        raise UserError(
            "{path} is only a header. Its data file, such as {stem} or {stem}.raw, must be beside it.",
            path=name,
            stem=header.stem,
        )
    return data


def stored_type(fields: dict[str, str]) -> np.dtype[np.generic]:
    """Of the values in the file."""
    return np.dtype("<>"[int(fields.get("byte order") or 0)] + _TYPES[int(fields["data type"])])
