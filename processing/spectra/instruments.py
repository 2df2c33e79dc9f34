"""Spectrometers' own files that are no ordinary table: ASD, SVC, Ocean Optics, PerkinElmer and the USGS library.

Each reader gives wavelengths and reflectance as a fraction, or None if the file is not of its kind.
"""

import re
import struct
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError, later
from ..raster.header import nanometres
from ..tables.reading import numbers_in, read_lines
from .raw_counts import no_reference, steady_channels
from .wavelength_axis import FEWEST, NoSpectraError, passes

Curve = tuple[Array, Array]


def _cut_short(path: Path) -> UserError:
    return UserError("{path} is damaged or incomplete. Copy it again from the instrument.", path=path)


def is_asd(path: Path) -> bool:
    """Whatever its ending: older instruments number their files .000, .001 and so on."""
    with path.open("rb") as file:
        return re.match(rb"(ASD|as[d2-9])[^\n]{0,200}\0", file.read(256)) is not None


def read_asd(path: Path) -> Curve | None:
    """A header of 484 bytes, the target's counts and, from version 2, the white reference's."""
    if not is_asd(path):
        return None
    with path.open("rb") as file:
        data = file.read(2**21)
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
        raise no_reference(path)
    with np.errstate(all="ignore"):
        return wavelengths, values / white


def _rows(path: Path, lines: list[str], start: int, end: int | None = None) -> Array:
    rows = {number: line.split() for number, line in enumerate(lines[start:end], start + 1) if line.strip()}
    if len(rows) < FEWEST or len({len(row) for row in rows.values()}) != 1:
        raise _cut_short(path)
    return numbers_in(path, rows, gaps=True).T


def _line_after(lines: list[str], pattern: str) -> int | None:
    return next((i for i, line in enumerate(lines, 1) if re.match(pattern, line.strip())), None)


def _svc(path: Path, lines: list[str]) -> Curve | None:
    if not re.search(r"Spectra\sVista\sSIG", lines[0]):
        return None
    columns = _rows(path, lines, _line_after(lines, r"data=$") or len(lines))
    if len(columns) != 4:
        raise no_reference(path)
    scans = passes(columns[0]) if np.isfinite(columns[0]).all() else []
    if len(scans) != 1:
        raise _cut_short(path)
    return columns[0, scans[0]], columns[3, scans[0]] / 100


def _ocean_optics(path: Path, lines: list[str]) -> Curve | None:
    # SpectraSuite writes these marks, and its settings, in the user's language.
    start = _line_after(lines, r">{5}[^<>]+<{5}")
    if not start:
        return None
    count = _line_after(lines[start:], ">{5}")
    headed = _line_after(lines[start : start + 1], r"W\s")
    columns = _rows(path, lines, start + bool(headed), count and start + count - 1)
    unreferenced = _line_after(
        lines[:start], r"(?i).*(reference spectrum|referencia|référence|referenz).*: n(o|on|ein)$"
    )
    # A Jaz lists wavelength, dark, reference, sample and their ratio.
    if len(columns) != (5 if headed else 2) or unreferenced or np.median(columns[-1]) > 150:
        raise no_reference(path)
    kept = steady_channels(columns[0], columns[-1])
    return columns[0, kept], columns[-1, kept] / 100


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
        if len(wavelengths := _rows(other, read_lines(other), 1)[0]) == len(values):
            return nanometres(wavelengths), np.where(values < -1e30, np.nan, values)
    raise UserError(
        "{path} is from the USGS library, which keeps wavelengths in files of their own. Put the '_Wavelengths_' file "
        "with {count} values beside it.",
        path=path,
        count=len(values),
    )


def instrument_text(path: Path, lines: list[str]) -> Curve | None:
    """From any of the text formats."""
    found = (read(path, lines) for read in (_svc, _ocean_optics, _usgs) if lines)
    return next(filter(None, found), None)


def is_avantes(lines: list[str]) -> bool:
    """Whether AvaSoft wrote a text."""
    return _line_after(lines[:20], r"Data measured with spectrometer") is not None


def as_plain_text(path: Path, lines: list[str]) -> list[str]:
    """A text's lines, with a head that would mislead the search for a table turned into a plain heading."""
    if any(line.startswith("##XYDATA") and "++" in line for line in lines[:500]):
        raise NoSpectraError(
            later("{path} is packed JCAMP-DX, which Danqing cannot read. Export it as a table."), path=path
        )
    units, data = _line_after(lines[:200], "#GR$"), _line_after(lines[:200], "#DATA$")
    if not units or not data or data < units + 3:
        return lines
    # PerkinElmer gives the two units on the lines after #GR, and has A for absorbance.
    axis, quantity = (line.strip() for line in lines[units : units + 2])
    return [""] * (data - 1) + [f"{axis}\t{'Absorbance' if quantity == 'A' else quantity}", *lines[data:]]
