"""Tables as users save them, as rows of text; and numbers as they type them."""

import csv
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from ...algorithms.kernel import Array
from ..messages import UserError
from .files import existing
from .text import decoded

Table = list[list[str]]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_BYTES = 200 * 2**20


def _words(line: str) -> list[str]:
    """Cells with spaces between, as in CGATS, which puts a name of several words in quotes."""
    return [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)] if '"' in line else line.split()


def read_tables(path: Path) -> tuple[list[Table], list[str]]:
    """The ways to read a file as rows of cells, one for each sheet or separator; and its lines, if it is text.

    The caller knows what heading to look for, and so which way is right.
    """
    if existing(path).stat().st_size > MOST_BYTES:
        raise UserError("{path} is over 200 MB, which is too large for a table.", path=path)
    try:
        if path.suffix.lower() in WORKBOOKS:
            sheets = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False, engine="calamine")
            return [sheet.to_numpy().tolist() for sheet in sheets.values()], []
        lines = str(decoded(path.read_bytes()) or "").lstrip("\ufeff").splitlines()
        separated = [list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in "\t;,|"]
    except OSError:
        raise
    except Exception as error:  # The readers of workbooks meet damage with a dozen kinds of error.
        raise UserError("{path} cannot be read as a table: {cause}", path=path, cause=error) from None
    return [*separated, list(map(_words, lines))], lines


def numbers_in(path: Path, rows: dict[int, list[str]]) -> Array:
    """The numbers of rows of cells, which are keyed by their line."""
    cells = {
        line: [unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-") for cell in row]
        for line, row in rows.items()
    }
    # 1,250 is a decimal only where some other number shows that commas are decimal marks.
    commas = any(
        "," in cell and not re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", cell)
        for row in cells.values()
        for cell in row
    )
    mark = "," if commas else r"\."
    number = re.compile(rf"[-+]?(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?0?\d\d?)?")
    for line, row in cells.items():
        for cell in row:
            if not number.fullmatch(cell):
                raise UserError(
                    "Line {line} of {path} has {cell!r} where a number belongs. Write plain numbers, with one kind of "
                    "decimal mark and no thousands separators.",
                    line=line,
                    path=path,
                    cell=cell,
                )
    return np.array([[float(cell.replace(",", ".")) for cell in row] for row in cells.values()])
