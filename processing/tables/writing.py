"""Tables that open rightly in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def _inert(cell: object) -> object:
    formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-[\d.]+", cell)
    return f"'{cell}" if formula else cell


def write_table(path: Path, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV with the mark by which Excel knows UTF-8. Text that would run as a formula gets a leading apostrophe."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_inert, row) for row in (heading, *rows))
