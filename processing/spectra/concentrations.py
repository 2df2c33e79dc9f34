"""Columns of concentrations, in whatever unit their headings state."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.names import meaning
from ..framework.progress import Progress
from ..tables.reading import is_missing, numbers_in
from .compositions import AMOUNT_UNITS, ROUNDING
from .swatches import Swatch

_WHOLES = {
    r"%|per ?cent|百分|\bg/100 ?g\b": 100,
    r"‰|per ?mil|千分|\b(mg/g|g/kg)\b": 1000,
    r"\b(ppm|mg/kg|[μu]g/g)\b": 1_000_000,
    r"\b(g/g|fraction)\b": 1,
}
"""The patterns of units, and what the whole is in each."""
_AMOUNT = re.compile(rf"[(\[]\s*({AMOUNT_UNITS})\s*[)\]]")
_OF_SOLUTION = re.compile(r"(g|mol)/(\d* ?[mdμu]?l|c?m[23])\b|[(\[][mμu]?m[)\]]")


def _stated_whole(texts: Sequence[str]) -> int:
    """By a column's heading and cells, or 0."""
    text = meaning(" ".join(texts)).replace("_", " ")
    return next((whole for pattern, whole in _WHOLES.items() if re.search(pattern, text)), 0)


def _numbers(path: Path, cells: list[list[str]]) -> Array:
    """NaN for a row with no cell filled, and 0 for any other empty cell."""
    filled = {
        i + 2: [re.sub(r"\s*[%％‰]$", "", cell) or "0" for cell in row] for i, row in enumerate(cells) if any(row)
    }
    values = np.full((len(cells), len(cells[0])), np.nan)
    if filled:
        values[np.array(list(filled)) - 2] = numbers_in(path, filled)
    return values


def _are_parts(values: Array, headings: list[str]) -> bool:
    """Whether columns hold the amounts of all the pigments: by their one unit, or by one total that is no whole."""
    units = {found and found[1] for found in (_AMOUNT.search(meaning(heading)) for heading in headings)}
    totals = values.sum(1)
    if len(units) > 1 or len(headings) < 2 or np.nanmin(values) < 0 or not np.nanmin(totals) > 0:
        return False
    alike = np.nanmin(totals) >= (1 - ROUNDING) * np.nanmax(totals)
    whole = np.isclose(np.nanmax(totals), (1, 100), rtol=ROUNDING).any()
    return units != {None} or bool(alike and not whole)


def _guessed_whole(values: Array, path: Path) -> int:
    """Of columns that state no unit."""
    top = np.nanmax(values)
    whole = 100 if top > 2 else 1
    if values.shape[1] > 1 and abs(np.nanmax(values.sum(1)) / whole - 1) > ROUNDING:
        raise UserError(
            "The columns of {path} may be shares of a whole, or amounts. Put their unit in each heading, as in "
            "'azurite (%)', 'azurite (g)' or 'azurite (parts)'.",
            path=path,
        )
    if 1 < top <= 2:
        raise UserError(
            "The concentrations in {path} reach {top:g}, which is too high for a fraction but low for percent. Give "
            "'concentration_unit' to say which they are.",
            path=path,
            top=top,
        )
    return whole


def _check_units(headings: list[str], wholes: set[int], path: Path) -> None:
    """Refuse units from which no share follows."""
    if len(wholes) > 1:
        raise UserError("The concentrations in {path} are in different units. Give them all in one.", path=path)
    for heading in headings:
        if _AMOUNT.search(meaning(heading)) or _OF_SOLUTION.search(meaning(heading)):
            raise UserError(
                "'{heading}' in {path} is not a share of the whole. Give percent or fractions, or a column for every "
                "pigment, all in one unit and all named in 'target'.",
                heading=heading,
                path=path,
            )


def _in_one_unit(swatches: Sequence[Swatch], columns: Sequence[str], unit: str, progress: Progress) -> Array:
    path = Path(swatches[0].source)
    cells = [["" if is_missing(cell) else cell for cell in map(swatch.field, columns)] for swatch in swatches]
    values = _numbers(path, cells)
    if np.isnan(values).all():
        return values
    # A library leaves out a swatch's empty fields, so no one swatch need have every heading.
    headings = [next(filter(None, (swatch.heading(column) for swatch in swatches)), "") for column in columns]
    whole = {"percent": 100, "fraction": 1}.get(unit)
    if not whole:
        stated = set(map(_stated_whole, zip(headings, *cells, strict=True))) - {0}
        if not stated and _are_parts(values, headings):
            progress.note("The amounts in {name} were read as parts of each swatch's total.", name=path.name)
            return values / values.sum(1, keepdims=True)
        _check_units(headings, stated, path)
        whole = stated.pop() if stated else _guessed_whole(values, path)
    if np.nanmin(values) < 0 or np.nanmax(values) > whole:
        raise UserError(
            "The concentrations in {path} run from {low:g} to {top:g}, and must be within 0 to {whole}.",
            path=path,
            low=np.nanmin(values),
            top=np.nanmax(values),
            whole=whole,
        )
    if whole == 100:
        progress.note("The concentrations in {name} were read as percent.", name=path.name)
    elif whole > 100:
        progress.note("The concentrations in {name} were read as parts in {whole}.", name=path.name, whole=whole)
    elif unit == "auto":
        progress.note("The concentrations in {name} were read as fractions of 1.", name=path.name)
    return values / whole


def fractions(swatches: Sequence[Swatch], columns: Sequence[str], unit: str, progress: Progress) -> Array:
    """Concentrations as (swatches, columns) from 0 to 1, with NaN for a swatch that has none.

    Unless the `unit` is given, it is what a heading or a cell states, or else percent if they reach above 2. Several
    columns may instead be the amounts of all the pigments.
    """
    found = np.full((len(swatches), len(columns)), np.nan)
    alike: dict[frozenset[int], list[int]] = {}
    for i, swatch in enumerate(swatches):  # Files that are read together may state different units.
        stated = {_stated_whole([swatch.heading(column) or ""]) for column in columns}
        alike.setdefault(frozenset(stated - {0}), []).append(i)
    for members in alike.values():
        found[members] = _in_one_unit([swatches[i] for i in members], columns, unit, progress)
    return found.round(12)
