"""Tables of spectra as reflectance: CSV, TSV, workbooks, CGATS, and the text that spectrometers export."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError, later, tr
from ..tables.reading import WORKBOOKS, Table, read_lines, read_sheets, splittings
from .blocks import Block
from .cgats import cgats_tables
from .in_columns import in_columns
from .in_rows import in_rows
from .instruments import as_plain_text, is_avantes
from .quantities import Quantity, Stated, only_states, reflectance_of, stated_in
from .raw_counts import reduced
from .wavelength_axis import GUESSED, UNUSUAL, NoSpectraError, plain

_DERIVED = (Quantity.ABSORBANCE, Quantity.KUBELKA_MUNK)
_SPREADS = ("sd", "std", "stdev", "std dev", "standard deviation", "uncertainty", "error", "fwhm", "标准差")
_NOT_SPECTRA = (*_SPREADS, "wavelength", "wavenumber", "energy", "波长", "波数")


class NoWavelengthsError(NoSpectraError):
    """A file with nothing like a spectrum in it."""


class Spectra(NamedTuple):
    """Each spectrum's other cells, such as its name; rising wavelengths; and reflectance (spectra, wavelengths).

    `headings` name those other cells. A missing value is NaN.
    """

    names: list[list[str]]
    wavelengths: Array
    values: Array
    headings: tuple[str, ...] = ()


class Reading(NamedTuple):
    """A file's tables of spectra, and what the user should be told of how they were read."""

    tables: list[Spectra]
    remarks: list[str]


def _blocks_in(path: Path, ways: Iterator[Table]) -> list[Block]:
    """From whichever of the ways to split a file into cells, and to look at them, most surely has wavelengths."""
    faults: list[UserError] = []
    found: list[list[Block]] = []
    for table in ways:
        for axis in range(-1, min(max(map(len, table), default=0), 30)):
            search = in_rows(path, table) if axis < 0 else in_columns(path, table, axis)
            try:
                blocks = [block for block in search if block.values.size]
            except UserError as error:
                faults.append(error)
                continue
            if blocks and blocks[0].scan.ambiguity == 0:
                return blocks
            if blocks:
                found.append(blocks)
    best = min(found, key=lambda blocks: blocks[0].scan.ambiguity, default=[])
    faults.sort(key=lambda error: isinstance(error, NoSpectraError))
    # A slip in a real table must not let an ambiguous reading of the same cells through.
    slip = any(not isinstance(error, NoSpectraError) for error in faults)
    if faults and (not best or best[0].scan.ambiguity >= (UNUSUAL if slip else GUESSED)):
        raise faults[0]
    return best


def _name_of(cells: list[str]) -> tuple[str, ...]:
    return tuple(cell for cell in cells if cell and not only_states(cell))


def _is_companion(cells: list[str]) -> bool:
    """Whether a column holds the spread of the spectrum beside it, or the wavelengths in another unit."""
    words = [plain(cell).partition("(")[0].strip(" .") for cell in cells]
    return any(word in _NOT_SPECTRA for word in words)


def as_reflectance(path: Path, blocks: list[Block], white: float | None) -> Reading:
    """Each spectrum by what the file states of it. Those that give no reflectance are left out, if any other does."""
    measured = {
        _name_of(cells)
        for block in blocks
        for cells, stated in zip(block.names, block.stated, strict=True)
        if stated.quantity in (None, Quantity.REFLECTANCE)
    }
    tables, remarks = [], []
    refusals: list[NoSpectraError] = []
    for block in blocks:
        alike: dict[Stated, list[int]] = {}
        for i, (cells, stated) in enumerate(zip(block.names, block.stated, strict=True)):
            repeated = stated.quantity in _DERIVED and _name_of(cells) in measured
            if np.isnan(block.values[i]).all():
                remarks.append(
                    tr("'{row}' in {name} was left out, as it has no values.", row=_row(cells), name=path.name)
                )
            elif not repeated and not (len(block.names) > 1 and _is_companion(cells)):
                alike.setdefault(stated, []).append(i)
        values, kept = np.empty_like(block.values), []
        for stated, members in alike.items():
            try:
                values[members], scale = reflectance_of(path, block.values[members], stated, white)
            except NoSpectraError as error:
                if stated.quantity in (None, Quantity.REFLECTANCE):
                    raise
                refusals.append(error)
                continue
            kept += members
            remarks += _how_read(path, stated, scale)
        if kept := sorted(kept):
            names = [block.names[i] for i in kept]
            tables.append(Spectra(names, block.scan.wavelengths, values[kept].round(10), block.headings))
    if not tables:
        raise refusals[0] if refusals else _no_wavelengths(path)
    remarks += [tr("Part of {name} was left out: {cause}", name=path.name, cause=told(path, e)) for e in refusals]
    return Reading(tables, remarks)


def _row(cells: list[str]) -> str:
    return next(filter(None, cells), "")


def told(path: Path, error: UserError) -> str:
    """An error's words without the file's folder, since notes go into reports."""
    return str(error).replace(f"{path.parent}{os.sep}", "")


def _how_read(path: Path, stated: Stated, white: float) -> list[str]:
    if stated.quantity is Quantity.ABSORBANCE:
        return [tr("The absorbance in {name} was taken as log(1/R), and turned into reflectance.", name=path.name)]
    if stated.quantity is Quantity.KUBELKA_MUNK:
        return [tr("The K/S in {name} was turned into reflectance.", name=path.name)]
    if white == 1:
        return []
    return [tr("The reflectance in {name} was read with {white:g} as a perfect white.", name=path.name, white=white)]


def _no_wavelengths(path: Path) -> NoWavelengthsError:
    return NoWavelengthsError(
        later("{path} has no row or column of wavelengths, such as 400, 410, 420, with spectra beside it."), path=path
    )


def _check_percent_cells(path: Path, block: Block) -> None:
    """A workbook stores a cell that shows 45% as 0.45, so there a heading of percent may mean either."""
    percent = block.values[[stated.white == 100 for stated in block.stated]]
    if np.isfinite(percent).any() and np.nanmax(percent) <= 1:
        raise UserError(
            "{path} is headed as percent, but no value is above 1, as when cells are formatted as percent. Take the % "
            "out of the heading if they are fractions, or else save the sheet as CSV.",
            path=path,
        )


def workbook_spectra(path: Path, white: float | None) -> Reading:
    """From every sheet. Where several have spectra, each spectrum gains the field `sheet`."""
    sheets: dict[str, list[Block]] = {}
    remarks, refusals = [], []
    for name, table in read_sheets(path).items():
        try:
            blocks = [reduced(path, block, False) for block in _blocks_in(path, iter([table]))]
        except NoSpectraError as error:
            refusals.append(error)
            blocks = []
        if blocks:
            sheets[name] = blocks
        elif table:
            remarks.append(tr("The sheet '{sheet}' of {name} holds no spectra.", sheet=name, name=path.name))
    if refusals and not sheets:
        raise refusals[0]
    found = []
    for name, blocks in sheets.items():
        for block in blocks:
            block = block._replace(stated=[stated.within(stated_in(name)) for stated in block.stated])
            if not white:
                _check_percent_cells(path, block)
            if len(sheets) > 1:
                block = block._replace(names=[[*row, name] for row in block.names], headings=(*block.headings, "sheet"))
            found.append(block)
    reading = as_reflectance(path, found, white)
    return Reading(reading.tables, reading.remarks + remarks)


def text_spectra(path: Path, lines: list[str], white: float | None) -> Reading:
    """From the `lines` of any table in text."""
    if tables := cgats_tables(path, lines):
        blocks = [block for table in tables for block in _blocks_in(path, iter([table]))]
    else:
        blocks = _blocks_in(path, splittings(path, as_plain_text(path, lines)))
    return as_reflectance(path, [reduced(path, block, is_avantes(lines)) for block in blocks], white)


def read_spectra(source: str | Path, white: float | None = None) -> Spectra:
    """A file's first table, with no missing value: gaps are bridged, and ends that a spectrum lacks are cut off."""
    path = Path(source)
    workbook = path.suffix.lower() in WORKBOOKS
    table = (workbook_spectra(path, white) if workbook else text_spectra(path, read_lines(path), white)).tables[0]
    known = sound(table.values)
    within = (known.cumsum(1) > 0).all(0) & np.flip((known[:, ::-1].cumsum(1) > 0).all(0))
    wavelengths = table.wavelengths[within]
    if len(wavelengths) < 3:
        raise UserError("The spectra in {path} have no wavelengths in common.", path=path)
    values = [
        np.interp(wavelengths, table.wavelengths[has], row[has]) for row, has in zip(table.values, known, strict=True)
    ]
    return table._replace(wavelengths=wavelengths, values=np.array(values))


def sound(values: Array) -> Array:
    """Which values are there, and not taken out of all reason by noise or a glint."""
    return (values > -0.2) & (values <= 2)
