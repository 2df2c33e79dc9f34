"""Tables with the wavelengths down a column, and spectra side by side, in pairs of columns, or one after another."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..tables.reading import Table, is_missing, numbers_in
from ..vector.legend import tidy
from .blocks import Block, Rows, axis_heading, filled, is_number, measurements, stated_in_row, titles_in
from .quantities import Stated, only_states, stated_in_all, stated_in_titles
from .swatches import ALIASES, plain_heading
from .wavelength_axis import Scan, scans_in, unit_in, wavelength_in

_REPLICATE = r"rep(licate|eat|etition)?|重复"


def _counts_rows(cells: list[str], before_axis: bool) -> bool:
    """Whether a column only numbers the rows, as pandas and some instruments write."""
    if not all(re.fullmatch(r"\s*\d{1,9}\s*", cell) for cell in cells):
        return False
    numbers = np.array(cells, int)
    steps = np.diff(numbers)
    counting = abs(np.median(steps)) == 1 and ((steps > 0).all() or (steps < 0).all())
    return bool(counting and (before_axis or numbers[0] <= 1 or numbers.max() > 100))


def _heads_field(heading: str) -> bool:
    word = plain_heading(heading)
    return any(word in names for names in ALIASES.values()) or bool(re.fullmatch(_REPLICATE, word))


def _column_block(path: Path, scan: Scan, rows: Rows, above: Table, axis: int, span: range, several: bool) -> Block:
    """The spectra in the columns `span` of `rows`. Among `several` scans, a column that stays the same names one."""
    width = max(map(len, rows.values()))
    above = [row[1:] if row[0] == "#" else row for row in above]  # As NumPy writes a heading.
    padded = [row + [""] * width for row in above]
    heads = [row for row in padded if filled(row[:axis] + row[axis + 1 : width]) and not filled(row[width:])]
    last = heads[-1] if heads else [""] * width
    if len(above) == 1 and axis == 0 and len(above[0]) == width - 1 and heads and not unit_in(last[0]):
        heads = [last := ["", *last]]  # R writes no corner cell.
    columns, labels = [], {}
    empty: list[str] = []
    left_out: list[str] = []
    for i in (i for i in span if i != axis and i < width):
        cells = [row[i] if i < len(row) else "" for row in rows.values()]
        numeric = any(map(is_number, cells))
        describes = i < axis or _heads_field(last[i])
        naming = (several or describes) if not numeric else (several and describes)
        if naming and len(set(cells)) == 1 and not is_missing(cells[0]):
            labels[tidy(last[i])] = tidy(cells[0])
        elif numeric and not _counts_rows(cells, i < axis):
            columns.append(i)
        elif not numeric and last[i].strip():
            (empty if all(map(is_missing, cells)) else left_out).append(tidy(last[i]))
    if not columns:
        return Block(scan, np.empty((0, 0)), [], (), [])
    values, signed = measurements(path, rows, columns, down=True)
    titles = [row for row in above if len(columns) == 1 or _is_title(row, axis, width)]
    whole = stated_in_row(list(labels.values())).within(stated_in_titles(titles_in(titles)))
    stated = [
        Stated(white=100 if percent else None).within(stated_in_all(row[i] for row in heads[:-4:-1])).within(whole)
        for i, percent in zip(columns, signed, strict=True)
    ]
    names = [[*labels.values(), *(tidy(row[i]) for row in heads)] for i in columns]
    headings = (*labels, *(tidy(row[axis]) for row in heads))
    return Block(scan, values, names, headings, stated, tuple(left_out), tuple(empty))


def _is_title(row: list[str], axis: int, width: int) -> bool:
    """Whether a row above several spectra speaks of them all, as a line of text or a merged cell does."""
    over_spectra = filled(row[:axis] + row[axis + 1 :])
    if len(over_spectra) == 1:
        return only_states(over_spectra[0]) or len(row) < width or not filled(row[axis : axis + 1])
    return not over_spectra or bool(filled(row[width:]))


def _axis_rows(table: Table, axis: int, span: range) -> Rows:
    """The rows that have a wavelength, from the first to the last that also has a measurement."""
    rows = {
        line: row
        for line, row in enumerate(table, 1)
        if len(row) > max(axis, 1) and wavelength_in(row[axis]) is not None
    }

    def measured(line: int) -> bool:
        return any(is_number(cell) for i, cell in enumerate(rows[line]) if i != axis and i in span)

    first = next(filter(measured, rows), 0)
    last = next(filter(measured, reversed(rows)), 0)

    def continues(line: int, end: int) -> bool:
        """A row next to an end belongs to the spectrum if its wavelength is near, whatever its other cells hold."""
        if abs(line - end) > 2 or end not in rows:
            return False
        return math.isclose(wavelength_in(rows[line][axis]) or 0, wavelength_in(rows[end][axis]) or 0, rel_tol=0.15)

    return {
        line: row
        for line, row in rows.items()
        if first <= line <= last
        or continues(line, first)
        or continues(line, last)
        or all(map(is_missing, row[axis + 1 : span.stop]))
    }


def _by_sample(rows: Rows, axis: int) -> list[int]:
    """The lines, with each spectrum's together, where a long table is sorted by wavelength."""
    lines = list(rows)
    if len({rows[line][axis] for line in lines[:2]}) > 1 or 2 * len({row[axis] for row in rows.values()}) > len(lines):
        return lines
    first = rows[lines[0]]
    others = sorted((i for i in range(len(first)) if i != axis), key=lambda i: is_number(first[i]))
    repeats = max(Counter(row[axis] for row in rows.values()).values())
    # A name tells the spectra apart, or else a name with a replicate's number. Measurements vary too much for that.
    labels = [i for i in others if len({str(row[i : i + 1]) for row in rows.values()}) <= repeats]
    spectra: dict[str, list[int]] = {}
    for count in range(1, len(labels) + 1):
        spectra = {}
        for line, row in rows.items():
            spectra.setdefault(str([row[i : i + 1] for i in labels[:count]]), []).append(line)
        if len(spectra) >= repeats:
            break
    return [line for own in spectra.values() for line in own] or lines


def _beside_axis(path: Path, table: Table, axis: int, span: range) -> Iterator[Block]:
    rows = _axis_rows(table, axis, span)
    if not rows:
        return
    lines = _by_sample(rows, axis)
    top = [row for row in table[: min(rows) - 1] if filled(row)]
    heading = axis_heading(" ".join(row[axis] for row in top[-2:] if len(row) > axis), top)
    scans = scans_in(path, [rows[line][axis] for line in lines], heading)
    for scan in scans:
        own = {lines[i]: rows[lines[i]] for i in scan.places}
        first = min(own)
        for line, row in enumerate(table[first : max(own)], first + 1):
            if line not in rows and any(map(is_number, row[axis + 1 : span.stop])) and not row[0].startswith("#"):
                numbers_in(path, {line: row[axis : axis + 1]})  # Names the cell that should be a wavelength.
        earlier = max((line for line in rows if line < first), default=0)
        top = [row for row in table[earlier : first - 1] if filled(row)] or top
        yield _column_block(path, scan, own, top, axis, span, len(scans) > 1)


def in_columns(path: Path, table: Table, axis: int) -> Iterator[Block]:
    """Spectra in the columns beside the column `axis`, and beside any that repeats it further to the right."""
    width = max(map(len, table))
    start = next((i for i, row in enumerate(table) if len(row) > max(axis, 1) and is_number(row[axis])), 0)
    marks = [row for row in table[max(start - 2, 0) : start + 1] if len(row) > axis]
    marks = [row for row in marks if unit_in(row[axis]) or (wavelength_in(row[axis]) or 0) >= 100][:1]
    again = [i for row in marks for i in range(axis + 2, len(row) - 1) if row[i].strip() == row[axis].strip()]
    if not again:
        yield from _beside_axis(path, table, axis, range(width))
        return
    for left, right in zip([axis, *again], [*again, width], strict=True):
        part = [row[left:right] for row in table]
        # Such instruments put the sample's name over its wavelengths.
        part[:start] = [["", row[0]] if row and not filled(row[1:]) else row for row in part[:start]]
        yield from _beside_axis(path, part, 0, range(right - left))
