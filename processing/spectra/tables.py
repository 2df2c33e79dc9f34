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
from .extras import without_extras
from .in_columns import in_columns
from .in_rows import in_rows
from .instruments import as_plain_text, is_avantes
from .quantities import Quantity, Stated, exceed_fractions, reflectance_of, stated_in
from .raw_counts import reduced
from .swatches import Scale
from .wavelength_axis import GUESSED, UNUSUAL, NoSpectraError, unit_in

_UNSCALED = (Stated(), Stated(Quantity.REFLECTANCE))
"""What is stated of values whose scale must be guessed."""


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
    scales: tuple[Scale | None, ...] = ()


class Reading(NamedTuple):
    """A file's tables of spectra, and what the user should be told of how they were read."""

    tables: list[Spectra]
    remarks: list[str]


def _lacks_axis(block: Block) -> bool:
    """Whether the column of wavelengths is empty, so that a rising spectrum has been taken for micrometres."""
    return block.scan.ambiguity == GUESSED and any(map(unit_in, block.empty))


def _blocks_in(path: Path, ways: Iterator[Table]) -> list[Block]:
    """From whichever of the ways to split a file into cells, and to look at them, most surely has wavelengths."""
    faults: list[UserError] = []
    found: list[list[Block]] = []
    for table in ways:
        for axis in range(-1, min(max(map(len, table), default=0), 30)):
            search = in_rows(path, table) if axis < 0 else in_columns(path, table, axis)
            try:
                blocks = [block for block in search if block.values.size and not _lacks_axis(block)]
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


def _alike(block: Block) -> dict[Stated, list[int]]:
    """The spectra of which the same is stated."""
    alike: dict[Stated, list[int]] = {}
    for i, stated in enumerate(block.stated):
        alike.setdefault(stated, []).append(i)
    return alike


def _on_one_scale(blocks: list[Block]) -> list[Block]:
    """Where spectra follow one another in a sheet under like headings, a black is in percent if the others are."""
    percent = {
        (block.sheet, stated)
        for block in blocks
        for stated, members in _alike(block).items()
        if stated in _UNSCALED and exceed_fractions(block.values[members])
    }
    return [
        block._replace(
            stated=[own._replace(white=100) if (block.sheet, own) in percent else own for own in block.stated]
        )
        for block in blocks
    ]


def _scale(stated: Stated, given: float | None, white: float) -> Scale | None:
    if white == 100:
        return Scale.PERCENT
    return Scale.GUESSED_FRACTION if stated in _UNSCALED and not given else None


def as_reflectance(path: Path, blocks: list[Block], white: float | None) -> Reading:
    """Each spectrum by what the file states of it. Those that give no reflectance are left out, if any other does."""
    blocks, remarks = without_extras(path, blocks)
    tables = []
    refusals: list[NoSpectraError] = []
    for block in _on_one_scale(blocks):
        values = np.empty_like(block.values)
        scales: dict[int, Scale | None] = {}
        for stated, members in _alike(block).items():
            try:
                values[members], used = reflectance_of(path, block.values[members], stated, white)
            except NoSpectraError as error:
                if stated.quantity in (None, Quantity.REFLECTANCE):
                    raise
                refusals.append(error)
                continue
            scales |= dict.fromkeys(members, _scale(stated, white, used))
            remarks += _how_read(path, stated, used)
        if kept := sorted(scales):
            names = [block.names[i] for i in kept]
            own = tuple(scales[i] for i in kept)
            tables.append(Spectra(names, block.scan.wavelengths, values[kept].round(10), block.headings, own))
    if not tables:
        raise refusals[0] if refusals else _no_wavelengths(path)
    remarks += [tr("Part of {name} was left out: {cause}", name=path.name, cause=told(path, e)) for e in refusals]
    return Reading(tables, remarks)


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
            "The heading in {path} says percent, but no value is above 1, as happens when cells are formatted as "
            "percent. If the values are fractions, take the % out of the heading. Otherwise save the sheet as CSV.",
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
            block = block._replace(stated=[stated.within(stated_in(name)) for stated in block.stated], sheet=name)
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
