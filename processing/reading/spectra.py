"""A table of reflectance spectra: CSV, TSV, Excel or CGATS, with the spectra in rows or in columns."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..messages import UserError, later
from .header import nanometres
from .legend import tidy
from .tables import Table, numbers_in, read_tables


class NoSpectraError(UserError):
    """A sound table of something else."""


class Spectra(NamedTuple):
    """Each spectrum's other cells, such as its name; rising wavelengths; and reflectance (spectra, wavelengths).

    `headings` name those other cells, and `scale` is the value that the file has for white.
    """

    names: list[list[str]]
    wavelengths: Array
    values: Array
    headings: tuple[str, ...] = ()
    scale: float = 1


def _wavelength(cell: str) -> float | None:
    """Of a heading such as 400, 400nm, R400, SPECTRAL_NM_400 or 0.4."""
    found = re.fullmatch(
        r"(?:r|nm|wl|spec(?:tral)?[_ ]?(?:nm)?)?[_ ]?(\d+(?:[.,]\d+)?(?:e[-+]?0?\d\d?)?) ?\(?(?:nm|[uμ]m)?\)?",
        unicodedata.normalize("NFKC", cell).strip().lower(),
    )
    return float(found[1].replace(",", ".")) if found else None


def _is_axis(values: list[float]) -> bool:
    """Wavelengths run one way in fairly even steps, which no spectrum or numbering does in their range."""
    steps = np.diff(nanometres(np.array(values))) if len(values) >= 6 else np.zeros(1)
    low, high = np.sort(nanometres(np.array(values or [0.0])))[[0, -1]]
    return bool(
        ((steps > 0).all() or (steps < 0).all())
        and 180 <= low < 1000
        and high - low >= 100
        and np.abs(steps).max() < 30 * np.abs(steps).min()
    )


def _in_rows(path: Path, table: Table) -> Spectra | None:
    for start, heading in enumerate(table[:200], 1):
        columns = {i: value for i, cell in enumerate(heading) if (value := _wavelength(cell)) is not None}
        if not _is_axis(list(columns.values())):
            continue
        keywords = ("END_DATA", "BEGIN_DATA", "NUMBER_OF_SETS", "#")
        rows = {
            line: row
            for line, row in enumerate(table[start:], start + 1)
            if any(map(str.strip, row)) and not row[0].startswith(keywords) and row != heading
        }
        for line, row in rows.items():
            if len(row) <= max(columns) or any(map(str.strip, row[len(heading) :])):
                raise UserError("Line {line} of {path} has not as many cells as the heading.", line=line, path=path)
        others = [i for i in range(len(heading)) if i not in columns]
        names = [[tidy(row[i]) if i < len(row) else "" for i in others] for row in rows.values()]
        return Spectra(
            names,
            np.array(list(columns.values())),
            numbers_in(path, {line: [row[i] for i in columns] for line, row in rows.items()}),
            tuple(tidy(heading[i]) for i in others),
        )
    return None


def _in_columns(path: Path, table: Table, axis: int) -> Spectra | None:
    rows = {
        line: row for line, row in enumerate(table, 1) if len(row) > max(axis, 1) and _wavelength(row[axis]) is not None
    }
    wavelengths = [_wavelength(row[axis]) or 0 for row in rows.values()]
    if not _is_axis(wavelengths):
        return None
    width = max(map(len, rows.values()))
    rows = {line: row + [""] * (width - len(row)) for line, row in rows.items()}
    numbered = [
        i for i in range(width) if i != axis and any(re.match(r"\s*[-+.,]*\d", row[i]) for row in rows.values())
    ]
    # A column that only counts the rows, as pandas and some instruments write, is no spectrum.
    numbered = [
        i for i in numbered if [row[i].strip() for row in list(rows.values())[:3]] not in (list("012"), list("123"))
    ]
    values = numbers_in(path, {line: [row[i] for i in numbered] for line, row in rows.items()})
    above = [row + [""] * width for row in table[: min(rows) - 1] if any(map(str.strip, row[:axis] + row[axis + 1 :]))]
    names = [[tidy(row[i]) for row in above] for i in numbered]
    return Spectra(names, np.array(wavelengths), values.T, tuple(tidy(row[axis]) for row in above))


def white_of(path: Path, values: Array, given: float | None) -> float:
    """The value that stands for a perfect white: that `given`, or 100 if any is above 2, as no reflectance is."""
    # A spectrometer's ratio is wild in the few channels where air or the lamp leave it no light.
    low, high = np.nanquantile(values, (0.05, 0.95) if values.shape[1] > 500 else (0, 1))
    white = given or (100 if high > 2 else 1)
    if high > 2 * white or low < -0.05 * max(white, 4):
        raise UserError(
            "{path} has values from {low:g} to {high:g}, so they are not reflectance as a fraction or in percent.",
            path=path,
            low=low,
            high=high,
        )
    return white


def read_spectra(source: str, white: float | None = None) -> Spectra:
    """Read a table."""
    path = Path(source)
    return spectra_in(path, read_tables(path)[0], white)


def spectra_in(path: Path, tables: list[Table], white: float | None) -> Spectra:
    """From whichever of the ways to read a file has wavelengths."""
    # Wavelengths in nanometres cannot be mistaken for a smoothly rising spectrum, so they are looked for first.
    doubts: list[UserError] = []
    found: list[Spectra] = []
    for table in tables:
        for axis in range(-1, min(max(map(len, table), default=0), 30)):
            try:
                found += filter(None, [_in_rows(path, table) if axis < 0 else _in_columns(path, table, axis)])
            except UserError as error:
                doubts.append(error)
    found = sorted(
        (spectra for spectra in found if spectra.values.size), key=lambda spectra: spectra.wavelengths.max() < 100
    )
    if not found or (doubts and found[0].wavelengths.max() < 100):
        text = later("{path} has no row or column of wavelengths, such as 400, 410, 420, with spectra beside it.")
        raise doubts[0] if doubts else NoSpectraError(text, path=path)
    names, wavelengths, values, headings, _ = found[0]
    order, white = np.argsort(wavelengths), white_of(path, values, white)
    return Spectra(names, nanometres(wavelengths)[order], (values[:, order] / white).round(10), headings, white)
