"""Control points, from QGIS's georeferencer or from a table."""

import csv
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from ...algorithms.kernel import Array
from ..messages import UserError
from .layers import decoded

_SOURCES = (("sourcex", "sourcey"), ("pixelx", "pixely"), ("column", "row"), ("col", "row"), ("imagex", "imagey"))
_TARGETS = (("mapx", "mapy"), ("targetx", "targety"), ("wallx", "wally"), ("x", "y"))
_METRES = {"": 1, "m": 1, "cm": 0.01, "mm": 0.001}


class ControlPoints(NamedTuple):
    """Places (n, 2) on the input and on the wall, whether the first count pixels, and the wall's system if stated."""

    source: Array
    target: Array
    in_pixels: bool
    crs: str | None


def _tables(path: Path) -> tuple[list[list[list[str]]], str | None]:
    """The ways in which a file may be read as rows of cells, and the coordinate system that it states."""
    if path.suffix.lower() == ".xlsx":
        sheets = pd.read_excel(path, None, header=None, dtype=str, keep_default_na=False)
        return [sheet.to_numpy().tolist() for sheet in sheets.values()], None
    lines = str(decoded(path.read_bytes()) or "").lstrip("\ufeff").splitlines()
    crs = next((line[5:].strip() for line in lines if line.startswith("#CRS:")), None)
    return [
        *(list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in ",;\t|"),
        [line.split() for line in lines],
    ], crs or None


def _heading(cell: str) -> tuple[str, str]:
    """A column's name without spaces and case, and the unit that it gives in brackets."""
    name, _, unit = unicodedata.normalize("NFKC", cell).casefold().replace("[", "(").partition("(")
    return re.sub(r"[\W_]", "", name), unit.strip(" )]")


def _numbers(path: Path, rows: dict[int, list[str]]) -> Array:
    cells = {
        line: [unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-") for cell in row]
        for line, row in rows.items()
    }
    every = [cell for row in cells.values() for cell in row]
    # 1,250 is a decimal only where some other number shows that commas are decimal marks.
    commas = any("," in cell and not re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", cell) for cell in every)
    found = []
    for line, row in cells.items():
        for cell in row:
            if not re.fullmatch(rf"[-+]?(\d+{'[,]' if commas else '[.]'}?\d*|[.,]\d+)([eE][-+]?\d\d?)?", cell):
                raise UserError(
                    "Line {line} of {path} has {cell!r} where a number belongs. Write plain numbers, with one kind of "
                    "decimal mark and no thousands separators.",
                    line=line,
                    path=path,
                    cell=cell,
                )
            found.append(float(cell.replace(",", ".")))
    return np.array(found).reshape(-1, 4)


def read_control_points(source: str) -> ControlPoints:
    """Read the enabled points. The heading is the first row that names both pairs of columns."""
    path = Path(source)
    if not path.is_file():
        raise UserError("There is no file {path}.", path=path)
    try:
        tables, crs = _tables(path)
    except (ValueError, KeyError, BadZipFile, csv.Error) as error:
        raise UserError("{path} cannot be read as a table: {cause}", path=path, cause=error) from None
    for table in tables:
        for start, heading in enumerate(table[:50], 1):
            names, units = [_heading(cell)[0] for cell in heading], [_heading(cell)[1] for cell in heading]
            pairs = [
                next((pair for pair in choices if set(pair) <= set(names)), ()) for choices in (_SOURCES, _TARGETS)
            ]
            if not all(pairs):
                continue
            columns, rows = [names.index(name) for pair in pairs for name in pair], {}
            for line, row in enumerate(table[start:], start + 1):
                if any(cell.strip() for cell in row[len(names) :]):
                    raise UserError(
                        "Line {line} of {path} has more cells than the heading. Check its decimal marks.",
                        line=line,
                        path=path,
                    )
                row = [*row, *[""] * len(names)]
                enabled = "enable" not in names or row[names.index("enable")].strip().lower() not in (
                    "0",
                    "0.0",
                    "false",
                    "no",
                )
                if (
                    enabled
                    and any(row[i].strip() for i in columns)
                    and not row[0].startswith("#")
                    and row[: len(names)] != heading
                ):
                    rows[line] = [row[i] for i in columns]
            numbers = _numbers(path, rows)
            return ControlPoints(
                numbers[:, :2],
                numbers[:, 2:] * [_METRES.get(units[i], 1) for i in columns[2:]],
                pairs[0] != _SOURCES[0],
                crs,
            )
    raise UserError(
        "{path} has no heading for control points. It needs the columns column, row, x, y; or sourceX, sourceY, mapX, "
        "mapY as QGIS's georeferencer saves them.",
        path=path,
    )
