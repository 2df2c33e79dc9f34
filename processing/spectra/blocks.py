"""Spectra as they are cut out of a table, and the steps that rows and columns have in common."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..tables.reading import Table, numbers_in
from .quantities import Stated, only_states, stated_in, stated_in_all
from .wavelength_axis import Scan, plain, unit_in

Rows = dict[int, list[str]]
"""Rows of cells, by their line in the file."""


class Block(NamedTuple):
    """Spectra on one axis, with `values` (spectra, wavelengths) as the file has them and NaN for a missing one.

    Each has its other cells in `names`, under `headings`, and what the file has `stated` of it. The rows or
    columns that were passed over are named in `left_out`, or in `empty` if they have no values.
    """

    scan: Scan
    values: Array
    names: list[list[str]]
    headings: tuple[str, ...]
    stated: list[Stated]
    left_out: tuple[str, ...] = ()
    empty: tuple[str, ...] = ()
    sheet: str = ""


def is_number(cell: str) -> bool:
    """Whether a cell is meant as a number, though it may be badly written."""
    return bool(re.match(r"\s*[-+.,\N{MINUS SIGN}]*\d[^a-df-zA-DF-Z]*$", cell))


def filled(row: list[str]) -> list[str]:
    """The cells that are not blank."""
    return [cell for cell in row if cell.strip()]


def ragged(path: Path, line: int) -> UserError:
    """The error for a row that is too short or too long."""
    return UserError(
        "Line {line} of {path} does not have as many cells as the heading. Check it for missing or extra values.",
        line=line,
        path=path,
    )


def measurements(path: Path, rows: Rows, columns: list[int], *, down: bool) -> tuple[Array, Array]:
    """The numbers (spectra, wavelengths) of spectra that run across or `down`, and which have percent signs."""
    for line, row in rows.items():
        if len(row) <= max(columns):
            raise ragged(path, line)
    cells = {line: [row[i] for i in columns] for line, row in rows.items()}
    values = numbers_in(path, {line: [cell.rstrip("%％ ") for cell in row] for line, row in cells.items()}, gaps=True)
    signed = np.array([["%" in cell or "％" in cell for cell in row] for row in cells.values()])
    if down:
        values, signed = values.T, signed.T
    percent = signed.sum(1) > 0
    if (np.isfinite(values) & ~signed)[percent].any():
        numbers_in(path, cells, gaps=True)  # Signs on only some of a spectrum's values: this names the first.
    # Programs mark a missing value by -999, -9999 or -1.23e34.
    return np.where(values <= -999, np.nan, values), percent


def titles_in(rows: Table) -> list[str]:
    """Each row as one line, in which a setting's value follows a tab."""
    return [
        "\t".join(cells) if len(cells) == 2 and stated_in(cells[0]) == Stated() else " ".join(cells)
        for cells in map(filled, rows)
        if cells
    ]


def stated_in_row(cells: list[str]) -> Stated:
    """What a spectrum's own cells say. A lone % after a number is that number's unit."""
    return stated_in_all(
        cell
        for before, cell in zip(["", *cells], cells, strict=False)
        if (stated_in(cell).quantity and not re.search(r"\s\w+\s\w+\s", cell))
        or (only_states(cell) and not is_number(before))
    )


def axis_heading(own: str, above: Table) -> str:
    """The words that give the unit of an axis: its `own` heading, or a setting such as `X Units` further up."""
    if unit_in(own):
        return own
    # A lone cell may be merged across the wavelengths, while a longer row is the heading of some other column.
    merged = [
        cells[0] for cells in map(filled, above) if len(cells) == 1 and re.match("wave|波[长数]", plain(cells[0]))
    ]
    settings = [
        title for title in titles_in(above) if re.match(r"\W*(x|wave\w*|波长)[ _]?(unit|axis|单位)", plain(title))
    ]
    return next(iter(settings + merged), own)
