"""Tables that open rightly in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..reading.legend import code_in


def _inert(cell: object) -> object:
    formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) and code_in(cell) is None
    return f"'{cell}" if formula else cell


def write_table(path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV with the mark by which Excel knows UTF-8. Text that would run as a formula gets a leading apostrophe."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([heading, *(map(_inert, row) for row in rows)])
