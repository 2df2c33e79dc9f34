"""Control points, from QGIS's georeferencer or from a table."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from ...algorithms.kernel import Array
from ..messages import UserError
from .tables import numbers_in, read_tables

_SOURCES = (("sourcex", "sourcey"), ("pixelx", "pixely"), ("column", "row"), ("col", "row"), ("imagex", "imagey"))
_TARGETS = (("mapx", "mapy"), ("targetx", "targety"), ("wallx", "wally"), ("x", "y"))
_METRES = {"": 1, "m": 1, "cm": 0.01, "mm": 0.001}


class ControlPoints(NamedTuple):
    """Places (n, 2) on the input and on the wall, whether the first count pixels, and the wall's system if stated."""

    source: Array
    target: Array
    in_pixels: bool
    crs: str | None


def _heading(cell: str) -> tuple[str, str]:
    """A column's name without spaces and case, and the unit that it gives in brackets."""
    name, _, unit = unicodedata.normalize("NFKC", cell).casefold().replace("[", "(").partition("(")
    return re.sub(r"[\W_]", "", name), unit.strip(" )]")


def read_control_points(source: str) -> ControlPoints:
    """Read the enabled points. The heading is the first row that names both pairs of columns."""
    path = Path(source)
    tables, lines = read_tables(path)
    crs = next((line[5:].strip() for line in lines if line.startswith("#CRS:")), None) or None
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
            numbers = numbers_in(path, rows).reshape(-1, 4)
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
