"""Tables with a spectrum in each row."""

import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

import numpy as np

from ..tables.reading import Table, is_missing
from ..vector.legend import tidy
from .blocks import Block, Rows, axis_heading, filled, is_number, measurements, ragged, stated_in_row, titles_in
from .quantities import Quantity, Stated, only_states, stated_in, stated_in_all, stated_in_titles
from .wavelength_axis import UNUSUAL, Scan, passes, plain, scans_in, wavelength_in

_LETTERS = {"a": Quantity.ABSORBANCE, "t": Quantity.TRANSMITTANCE, "r": Quantity.REFLECTANCE}
_TOTALS = ("total", "totals", "sum", "合计", "总计", "总和")


def _stated_with_wavelength(cell: str) -> Stated:
    """What `%R400`, `A400` or `400nm (%)` says besides the wavelength."""
    rest = re.sub(r"\d\d[\d.,]*|nm", "", plain(cell)).strip("_ ").replace("()", "").replace("[]", "")
    return Stated(_LETTERS[rest]) if rest in _LETTERS else stated_in(rest)


def _wavelength_columns(heading: list[str]) -> list[int]:
    """Those with a number, but for years, such as that of a survey, before wavelengths that rise from lower down."""
    columns = [i for i, cell in enumerate(heading) if wavelength_in(cell) is not None]
    rest = list(dropwhile(lambda i: re.fullmatch(r"\s*(19|20)\d\d\s*", heading[i]), columns))
    start = [wavelength_in(heading[i]) or 0 for i in rest[:2]]
    return rest if len(start) == 2 and start[0] < min(start[1], 1900) else columns


def _lacks_corner(heading: list[str], rows: Rows) -> bool:
    """Whether the rows start with names or numbers that have no heading, as R writes them."""
    if any(len(row) != len(heading) + 1 or not row[-1].strip() for row in rows.values()):
        return False
    first = _wavelength_columns(heading)[0]
    numbered = all(row[0] == str(number) for number, row in enumerate(rows.values(), 1))
    displaced = not any(is_number(row[first]) or is_missing(row[first]) for row in rows.values())
    # Either sign alone may come of an unheaded last column, or of a comma in each name.
    return numbered or displaced if first == 0 else numbered and displaced


def _under_heading(path: Path, heading: list[str], scans: list[Scan], rows: Rows, above: Table) -> Iterator[Block]:
    if _lacks_corner(heading, rows):
        heading = ["", *heading]
    columns = _wavelength_columns(heading)
    others = [i for i in range(len(heading)) if i not in columns]
    body, units, totals = {}, [], []
    for line, row in rows.items():
        measured = filled(row[columns[0] : columns[-1] + 1])
        if any(map(str.strip, row[len(heading) :])):
            raise ragged(path, line)
        if total := [cell for cell in row[: columns[0]] if plain(cell) in _TOTALS]:
            totals.append(tidy(total[0]))
            continue
        if measured and all(only_states(cell) or plain(cell) in ("nm", "[nm]", "(nm)") for cell in measured):
            units.append(measured[0])
        elif measured or len(row) > columns[-1] or len(re.findall(r"\d[.,]\d", " ".join(row))) > 3:
            body[line] = row
    if not body:
        return
    names = [[tidy(row[i]) if i < len(row) else "" for i in others] for row in body.values()]
    # The corner of a table may say what is in it, but `Concentration (%)` heads only its own column.
    corner = [heading[i] for i in others[:1] if stated_in(heading[i]).quantity or only_states(heading[i])]
    corner = corner if corner and (stated_in(corner[0]).quantity or not is_number(names[0][0])) else []
    whole = stated_in_all(units + corner).within(stated_in_titles(titles_in(above)))
    for scan in scans:
        own = [columns[i] for i in scan.places]
        values, signed = measurements(path, body, own, down=False)
        wider = _stated_with_wavelength(heading[own[0]]).within(whole)
        stated = [
            Stated(white=100 if percent else None).within(stated_in_row(cells)).within(wider)
            for cells, percent in zip(names, signed, strict=True)
        ]
        yield Block(scan, values, names, tuple(tidy(heading[i]) for i in others), stated, tuple(totals))


def _is_rough(row: list[str]) -> bool:
    """Whether the middle of a long row shows at once that it has measurements. That spares reading all of it."""
    middle = [wavelength_in(cell) for cell in row[len(row) // 2 :][:30]]
    return len(row) > 100 and None not in middle and not passes(np.array(middle))


def in_rows(path: Path, table: Table) -> Iterator[Block]:
    """A spectrum to a row, under a heading of wavelengths. A later heading with other wavelengths starts afresh."""
    heading: list[str] = []
    scans: list[Scan] = []
    rows: Rows = {}
    above: Table = []
    for line, row in enumerate(table, 1):
        if not heading and line > 200:
            return
        if not filled(row) or (heading and (row == heading or (row[0].startswith("#") and len(row) < len(heading)))):
            continue
        starts_afresh = not heading or not filled(table[line - 2])[1:] or row[0] == heading[0]
        may_head = starts_afresh and not _is_rough(row)
        cells = [row[i] for i in _wavelength_columns(row)] if may_head else []
        labels = " ".join(cell for cell in row if may_head and wavelength_in(cell) is None and not heading)
        found = scans_in(path, cells, axis_heading(labels, above)) if may_head else []
        if found and (not heading or found[0].ambiguity <= min(scans[0].ambiguity, UNUSUAL)):
            if heading:
                yield from _under_heading(path, heading, scans, rows, above)
                above = [table[line - 2]] if filled(table[line - 2]) and not filled(table[line - 2])[1:] else above
            heading, scans, rows = row, found, {}
        elif heading:
            rows[line] = row
        else:
            above.append(row)
    if heading:
        yield from _under_heading(path, heading, scans, rows, above)
