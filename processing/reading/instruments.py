"""Spectrometers' own files: ASD, SVC, Spectral Evolution and Ocean Optics; and the USGS library's text.

Each reader gives wavelengths and reflectance as a fraction, or None if the file is not of its kind.
"""

import re
import struct
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..messages import UserError
from .header import nanometres
from .tables import numbers_in, read_tables

Curve = tuple[Array, Array]


def _no_reference(path: Path) -> UserError:
    return UserError(
        "{path} holds raw counts or radiance with no white reference, so it gives no reflectance.", path=path
    )


def _cut_short(path: Path) -> UserError:
    return UserError("{path} is damaged or incomplete. Copy it again from the instrument.", path=path)


def read_asd(path: Path) -> Curve | None:
    """A header of 484 bytes, the target's counts and, from version 2, the white reference's."""
    with path.open("rb") as file:
        data = file.read(2**21)
    if not re.match(rb"(ASD|as[d2-9])[^\n]{0,200}\0", data):
        return None
    try:
        start, step, kind, count = struct.unpack_from("<ffB4xH", data, 191)
        dtype = ("<f4", "<i4", "<f8")[kind]
        values, wavelengths = np.frombuffer(data, dtype, count, 484), start + step * np.arange(count)
        if data.startswith(b"ASD"):
            referenced, white = data[186] == 1, np.ones(count)
        else:
            referenced, length = struct.unpack_from("<H16xH", data, 484 + values.nbytes)
            white = np.frombuffer(data, dtype, count, 504 + values.nbytes + length)
    except (struct.error, ValueError, IndexError):
        raise _cut_short(path) from None
    if not referenced:
        raise _no_reference(path)
    with np.errstate(all="ignore"):
        return wavelengths, values / white


def _rows(path: Path, lines: list[str], start: int, end: int | None = None) -> Array:
    rows = {number: line.split() for number, line in enumerate(lines[start:end], start + 1) if line.strip()}
    if len({len(row) for row in rows.values()}) != 1:
        raise _cut_short(path)
    return numbers_in(path, rows).T


def _line_after(lines: list[str], pattern: str) -> int | None:
    return next((i for i, line in enumerate(lines, 1) if re.match(pattern, line.strip())), None)


def _svc(path: Path, lines: list[str]) -> Curve | None:
    if "Spectra Vista SIG" not in lines[0]:
        return None
    columns = _rows(path, lines, _line_after(lines, r"data=$") or len(lines))
    if len(columns) != 4:
        raise _no_reference(path)
    # Its three detectors overlap. Each is followed to its end before the next takes over.
    onward = columns[0] > np.maximum.accumulate(np.r_[0, columns[0, :-1]])
    return columns[0, onward], columns[3, onward] / 100


def _spectral_evolution(path: Path, lines: list[str]) -> Curve | None:
    if not (start := _line_after(lines, r"Wvl\t")) or not _line_after(lines[:start], r"Data:$"):
        return None
    headings, columns = lines[start - 1].strip().split("\t"), _rows(path, lines, start)
    for heading, values in zip(headings, columns, strict=False):
        if heading.startswith(("Reflect", "Tgt./Ref.")):
            return columns[0], values / (100 if "%" in heading else 1)
    raise _no_reference(path)


def _ocean_optics(path: Path, lines: list[str]) -> Curve | None:
    if not (start := _line_after(lines, r">+Begin .*Spectral Data<+")):
        return None
    end = _line_after(lines, r">+End ")
    columns = _rows(path, lines, start, end and end - 1)
    if len(columns) != 2 or _line_after(lines, r"Reference Spectrum Present: No") or np.median(columns[1]) > 150:
        raise _no_reference(path)
    # Where the lamp gives no light the ratio is wild. The longest calm stretch is kept.
    wild = (columns[1] < -2) | (columns[1] > 200) | (np.abs(np.diff(columns[1], prepend=np.inf)) > 5)
    breaks = np.flatnonzero(np.r_[wild, True])
    longest = np.diff(breaks).argmax()
    calm = slice(breaks[longest] + 1, breaks[longest + 1])
    return columns[0, calm], columns[1, calm] / 100


def is_usgs_wavelengths(path: Path) -> bool:
    """Whether a file is one of the USGS library's lists of wavelengths or bandpasses."""
    return bool(re.match(r"s\w*07\w*?_(wavelengths|bandpass)", path.name, re.IGNORECASE))


def _usgs(path: Path, lines: list[str]) -> Curve | None:
    if not re.match(r"\s*s\w+ Record=\d+:", lines[0]):
        return None
    if is_usgs_wavelengths(path):
        raise UserError("{path} is only a list of wavelengths. Give the spectra that use it.", path=path)
    values = _rows(path, lines, 1)[0]
    # As downloaded, the lists lie one folder above the spectra.
    for other in (*path.parent.glob("*_Wavelengths_*"), *path.absolute().parent.parent.glob("*_Wavelengths_*")):
        if len(wavelengths := _rows(other, read_tables(other)[1], 1)[0]) == len(values):
            return nanometres(wavelengths), np.where(values < -1e30, np.nan, values)
    raise UserError(
        "{path} is from the USGS library, which keeps wavelengths in files of their own. Put the '_Wavelengths_' file "
        "with {count} values beside it.",
        path=path,
        count=len(values),
    )


def instrument_text(path: Path, lines: list[str]) -> Curve | None:
    """From any of the text formats."""
    found = (read(path, lines) for read in (_svc, _spectral_evolution, _ocean_optics, _usgs) if lines)
    return next(filter(None, found), None)
