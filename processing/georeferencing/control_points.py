"""Control points, from QGIS's georeferencer or from a table."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.punctuation import half_width
from ..tables.reading import Table, numbers_in, read_tables, splittings

_COORDINATES = ("sourcex", "sourcey")
_SOURCES = (_COORDINATES, ("pixelx", "pixely"), ("column", "row"), ("col", "row"), ("imagex", "imagey"), ("列", "行"))
_TARGETS = (("mapx", "mapy"), ("targetx", "targety"), ("wallx", "wally"), ("x", "y"))
_LENGTHS = {
    1.0: "m metres? meters? 米 公尺",
    0.1: "dm decimetres? decimeters? 分米",
    0.01: "cm centimetres? centimeters? 厘米 釐米 公分",
    0.001: "mm millimetres? millimeters? 毫米 公厘 公釐",
    1000.0: "km kilometres? kilometers? 千米 公里",
    0.3048: "ft foot feet 英尺",
    0.0254: "inch inches in 英寸",
}
_FILLERS = r"px|pixels?|像素|像元|坐标|号|units?|单位|wall|map|east(ing)?|north(ing)?|东|北"
"""Words in a heading that neither name its column nor give a length."""
_SUMMARY = re.compile(
    r"\b(totals?|subtotals?|sums?|mean|average|avg|rmse?|min(imum)?|max(imum)?|count)\b|[合总總小共]\s*[计計]|总和|平均|汇总|中误差"
)
_UNIT_COLUMNS = ("unit", "units", "单位", "單位")
_OFF = ("0", "0.0", "false", "no", "否")


class ControlPoints(NamedTuple):
    """Places (n, 2) on the input and on the wall, whether the first count pixels, and the wall's system if stated.

    The places on the wall are `in_metres` if their unit was stated, and otherwise in the unit of that system.
    """

    source: Array
    target: Array
    in_pixels: bool
    crs: str | None
    in_metres: bool


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().strip()


def _words(text: str) -> list[str]:
    """The Latin and the Chinese words of a text, less those that say nothing."""
    words = re.findall(r"[a-z\xb5-\u03ff]+|坐标|单位|[列行]|[^\W\d_a-z]+?(?=坐标|单位|\b|[a-z\d_])", _plain(text))
    return [word for word in words if not re.fullmatch(_FILLERS, word)]


def _length(word: str) -> float | None:
    """The metres in the unit that a word names."""
    return next((size for size, names in _LENGTHS.items() if re.fullmatch(names.replace(" ", "|"), word)), None)


def _heading(cell: str) -> tuple[str, list[str]]:
    """A column's name without spaces and case, and the words of its unit, as in `x (mm)`, `x/mm` or `x_mm`."""
    name, _, bracketed = re.sub(r"[\[{【]", "(", _plain(cell)).partition("(")
    parts = re.findall(r"[a-z\d]+|[^\W\da-z_]+", re.sub(r"坐标|(?<=[列行])号", " ", name))
    unit = _words(bracketed)
    while len(parts) > 1 and (_length(parts[-1]) or parts[-1] == "px"):
        unit += _words(parts.pop())
    return "".join(parts), unit


def _unit(words: list[str], path: Path) -> float | None:
    """The metres in the unit that the words of a heading give, if there are any."""
    words = [word for word in words if word != "in"] or words  # As in "x (in mm)".
    sizes = {size for size in map(_length, words) if size}
    if words and len(sizes) != 1:
        raise UserError(
            "{path} gives its control points in {unit!r}, which is no known unit of length. Write m, cm, mm, ft or in.",
            path=path,
            unit=" ".join(words),
        )
    return next(iter(sizes), None)


def _unit_in_titles(titles: Table) -> list[str]:
    """The unit of a line above the heading, such as "Units: mm", or that in Chinese."""
    text = _plain(" ".join(cell for row in titles for cell in row if not row[0].startswith("#CRS")))
    found = re.search(r"(?:\bunits?|单位)\s*[:=]\s*(\w+)", text)
    return [found[1]] if found and _length(found[1]) else []


def _is_point(row: list[str], names: list[str], columns: list[int]) -> bool:
    """Whether a row is an enabled point, and not empty, a comment or a total."""
    if "enable" in names and _plain(row[names.index("enable")]) in _OFF:
        return False
    # A remark after the numbers may well say "max"; a total is labelled before them, or in their place.
    summary = any(_SUMMARY.search(_plain(cell)) for cell in row[: max(columns) + 1])
    return any(row[i].strip() for i in columns) and not row[0].startswith("#") and not summary


def _without_sums(numbers: Array) -> Array:
    """Less a last row that has no label but adds up the others. The fourth corner of a rectangle may do so too."""
    if len(numbers) < 4:
        return numbers
    points, last = numbers[:-1], numbers[-1]
    beyond = (np.abs(last) > 1.5 * np.abs(points).max(0)).any()
    return points if beyond and np.allclose(last, points.sum(0), rtol=1e-3) else numbers


def _row_units(cells: list[str], headed: list[float | None], path: Path) -> Array | None:
    """The metres in each point's units (n, 2), by its cell in a column of units and by what the heading says."""
    sizes = [_unit(_words(cell), path) for cell in cells]
    in_column, in_heading = set(filter(None, sizes)), set(filter(None, headed))
    if not in_column:
        return np.array([headed] * len(cells)).reshape(-1, 2) if in_heading else None
    if len(in_column | in_heading) > 1 and (in_heading or None in sizes):
        raise UserError(
            "The unit of some control points in {path} is in doubt. State the unit either in the heading, or in every "
            "row.",
            path=path,
        )
    return np.array([[size or max(in_column)] * 2 for size in sizes])


def _read_below(path: Path, table: Table, start: int, columns: list[int]) -> tuple[Array, bool]:
    """The numbers (n, 4) in these columns under the heading in row `start`, and whether the last two are metres."""
    heading = table[start]
    names = [_heading(cell)[0] for cell in heading]
    units = [_heading(heading[i])[1] for i in columns[2:]]
    rows: dict[int, list[str]] = {}
    unit_cells = []
    for line, cells in enumerate(table[start + 1 :], start + 2):
        row = [*cells, *[""] * len(names)][: len(names)]
        if row == heading or not _is_point(row, names, columns):
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            raise UserError(
                "Line {line} of {path} has more cells than the heading. Check its decimal marks.", line=line, path=path
            )
        below = [_words(row[i]) for i in columns[2:]]
        only_units = all(len(words) == 1 and _length(words[0]) for words in below)
        if only_units and not rows and not any(re.search(r"\d", row[i]) for i in columns):
            units = below
        else:
            rows[line] = [row[i] for i in columns]
            unit_cells.append(" ".join(cell for name, cell in zip(names, row, strict=True) if name in _UNIT_COLUMNS))
    x, y = (_unit(words, path) for words in units)
    common = x or y or _unit(_unit_in_titles(table[:start]), path)
    numbers = _without_sums(numbers_in(path, rows).reshape(-1, 4))
    sizes = _row_units(unit_cells[: len(numbers)], [x or common, y or common], path)
    return (numbers, False) if sizes is None else (np.c_[numbers[:, :2], numbers[:, 2:] * sizes], True)


def read_control_points(source: str) -> ControlPoints:
    """Read the enabled points. The heading is the first row that names both pairs of columns."""
    path = Path(source)
    tables, lines = read_tables(path)
    crs = next((line[5:].strip() for line in lines if line.startswith("#CRS:")), None) or None
    if lines:  # Typed by hand, a table may have both kinds of comma.
        tables = list(splittings(path, list(map(half_width, lines))))
    for table in tables:
        for start, heading in enumerate(table[:50]):
            names = [_heading(cell)[0] for cell in heading]
            on_input = next((pair for pair in _SOURCES if set(pair) <= set(names)), None)
            on_wall = next((pair for pair in _TARGETS if set(pair) <= set(names)), None)
            if on_input and on_wall:
                columns = [names.index(name) for name in on_input + on_wall]
                numbers, in_metres = _read_below(path, table, start, columns)
                return ControlPoints(numbers[:, :2], numbers[:, 2:], on_input != _COORDINATES, crs, in_metres)
    raise UserError(
        "{path} has no heading for control points. It needs the columns column, row, x, y; or sourceX, sourceY, mapX, "
        "mapY as QGIS's georeferencer saves them.",
        path=path,
    )
