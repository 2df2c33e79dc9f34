"""Tables that open rightly in a spreadsheet."""

import csv
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path


def _inert(cell: object) -> object:
    formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[\d.]+", cell)
    return f"'{cell}" if formula else cell


def write_table(path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV with the mark by which Excel knows UTF-8. Text that would run as a formula gets a leading apostrophe."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_inert, row) for row in (heading, *rows))


def _width(cell: object) -> int:
    """In digits, of which a Chinese character takes two."""
    return sum(2 if letter > "\u2e80" else 1 for letter in cell) if isinstance(cell, str) else 9


def write_workbook(
    path: Path,
    heading: Sequence[str],
    rows: Sequence[Sequence[object]],
    formats: dict[int, str] | None = None,
    bold: Collection[int] = (),
) -> None:
    """An Excel workbook in which text is never a formula. `formats` are by column, and `bold` are indices of rows."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    workbook, heavy = Workbook(write_only=True), Font(name="Calibri", size=11, bold=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"
    for number, column in enumerate(zip(heading, *rows, strict=True), 1):
        sheet.column_dimensions[get_column_letter(number)].width = min(max(map(_width, column)) + 3, 50)
    for number, row in enumerate((heading, *rows), -1):
        cells = [WriteOnlyCell(sheet, None if value == "" else value) for value in row]
        for i, cell in enumerate(cells):
            if isinstance(cell.value, str):
                cell.data_type, cell.number_format = "s", "@"
            elif formats and i in formats:
                cell.number_format = formats[i]
            if number < 0 or number in bold:
                cell.font = heavy
        sheet.append(cells)
    workbook.save(path)
