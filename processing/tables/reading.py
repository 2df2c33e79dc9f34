"""Tables as users save them, as rows of text; and numbers as they type them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...algorithms.kernel import Array
from ..framework.files import existing
from ..framework.messages import UserError
from ..framework.text import decoded

Table = list[list[str]]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_BYTES = 200 * 2**20
_MISSING = re.compile(r"[-–—_*/]*|[-+]?(nan|inf(inity)?|∞)|#?n/?a|null|none|#(div/0|value|num)!|无", re.IGNORECASE)


def words_of(line: str) -> list[str]:
    """Cells with spaces between. A name of several words is in quotes, and a unit in brackets stays with its name."""
    if not any(mark in line for mark in '"(['):
        return line.split()
    return [word.strip('"') for word in re.findall(r'"[^"]*"|[^\W\d]\S* [(\[][^()\[\]]*[)\]]|\S+', line)]


def _check_size(path: Path) -> None:
    if existing(path).stat().st_size > MOST_BYTES:
        raise UserError("{path} is over 200 MB, which is too large for a table.", path=path)


def _unreadable(path: Path, error: Exception) -> UserError:
    return UserError("{path} cannot be read as a table: {cause}", path=path, cause=error)


def read_sheets(path: Path) -> dict[str, Table]:
    """The sheets of a workbook, by their names."""
    _check_size(path)
    try:
        sheets = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False, engine="calamine")
    except OSError:
        raise
    except Exception as error:  # The readers of workbooks meet damage with a dozen kinds of error.
        raise _unreadable(path, error) from None
    return {str(name): sheet.fillna("").to_numpy().tolist() for name, sheet in sheets.items()}


def read_lines(path: Path) -> list[str]:
    """The lines of a text, and none of any other file."""
    _check_size(path)
    text = str(decoded(path.read_bytes()) or "").lstrip("\ufeff")
    # Unlike str.splitlines, this breaks at no form feed or other separator that was pasted into a cell.
    return [line.rstrip("\n") for line in io.StringIO(text, newline=None)]


def splittings(path: Path, lines: list[str]) -> Iterator[Table]:
    """The lines as rows of cells, once for each separator."""
    for mark in "\t;,|，；":
        try:
            yield list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
        except csv.Error as error:
            raise _unreadable(path, error) from None
    yield list(map(words_of, lines))


def read_tables(path: Path) -> tuple[list[Table], list[str]]:
    """The ways to read a file as rows of cells, one for each sheet or separator; and its lines, if it is text.

    The caller knows what heading to look for, and so which way is right.
    """
    if path.suffix.lower() in WORKBOOKS:
        return list(read_sheets(path).values()), []
    lines = read_lines(path)
    return list(splittings(path, lines)), lines


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or has one of the marks for no value, such as `------` or `#N/A`."""
    return _MISSING.fullmatch(cell.strip()) is not None


def numbers_in(path: Path, rows: dict[int, list[str]], *, gaps: bool = False) -> Array:
    """The numbers of rows of cells, which are keyed by their line. If there may be `gaps`, a missing one is NaN."""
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
        for i, cell in enumerate(row):
            if number.fullmatch(cell):
                continue
            if gaps and is_missing(cell):
                row[i] = "nan"
            else:
                raise UserError(
                    "Line {line} of {path} has {cell!r} where a number belongs. Write plain numbers, with one kind of "
                    "decimal mark and no thousands separators.",
                    line=line,
                    path=path,
                    cell=cell,
                )
    return np.array([[float(cell.replace(",", ".")) for cell in row] for row in cells.values()])
