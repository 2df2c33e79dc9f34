"""Legends of damage as tables: the built-in ones, and those that users have edited."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from ..framework.messages import UserError, later, tr
from ..framework.names import meaning
from ..framework.output import Output
from ..framework.parameters import LEGENDS
from ..tables.reading import Table, is_missing, numbers_in, read_tables
from ..tables.writing import write_table, write_workbook
from .legend import Symbol, check_count, is_colour, tidy
from .patterns import DOT, LEAST_SPACING, LINE_TYPES, PATTERNS

_HEADINGS = {
    "others": r"other ?names|aliases|别名",
    "chinese": r"chinese( ?name)?|中文(名称?)?",
    "name": r"(english ?)?name|english|kind|英文(名称?)?|(病害)?(名称|类型)",
    "pattern": r"pattern|symbol|填充|图案|符号",
    "spacing": r"spacing|间距",
    "size": r"size|大小",
    "line_weight": r"(line ?)?weight|线宽",
    "line": r"line( ?type)?|线型",
    "colour": r"colou?r|颜色",
}
_SIZES = {"spacing": (LEAST_SPACING, 50), "size": (0.1, 20), "line_weight": (0.05, 2)}
"""The least and the most, in millimetres on paper."""


class Damage(NamedTuple):
    """A kind of damage: all its names, its colour as `#rrggbb`, and its symbol."""

    names: tuple[str, ...]
    colour: str
    symbol: Symbol


def spelling(name: str) -> str:
    """What `Paint_loss` and `paint loss` have in common."""
    return re.sub(r"[\s_-]+", " ", meaning(name)).strip()


def legend_path(source: str) -> Path:
    """The file of a built-in legend, or else the user's."""
    if (name := spelling(source)) in LEGENDS:
        return Path(__file__).with_name("legends") / f"{name}.csv"
    if not Path(source).is_file():
        raise UserError("There is no legend {source}. Give mural, caihua, stone, or a table's file.", source=source)
    return Path(source)


def _columns(row: list[str]) -> dict[str, int]:
    """By what a heading starts with. A second language or a unit may follow."""
    columns: dict[str, int] = {}
    for i, cell in enumerate(map(spelling, map(tidy, row))):
        found = (column for column, words in _HEADINGS.items() if re.match(rf"({words})(?![a-z])", cell))
        columns.setdefault(next(found, ""), i)
    return columns


def _rows(path: Path) -> dict[int, dict[str, str]]:
    """By their line, the rows under the heading, each with its cells by their column."""
    tables: list[Table] = read_tables(path)[0]
    for table in tables:
        for start, columns in enumerate(map(_columns, table[:50]), 1):
            if columns.keys() & {"name", "chinese"} and columns.keys() & {"pattern", "line"}:
                rows = {
                    line: {column: tidy(row[i]) for column, i in columns.items() if column and i < len(row)}
                    for line, row in enumerate(table[start:], start + 1)
                    if _columns(row) != columns
                }
                return {line: row for line, row in rows.items() if any(row.values())}
    raise UserError(
        "{path} is no legend: it needs the headings 'name' and 'pattern'. Start from 'Copy a legend'.", path=path
    )


def _wrong_cell(path: Path, line: int, cell: str, form: str) -> UserError:
    return UserError(
        "Line {line} of {path} has {cell!r}, where it takes: {form}.", line=line, path=path, cell=cell, form=form
    )


def _word(path: Path, line: int, cell: str, chinese: dict[str, str], default: str) -> str:
    """The English word that a cell has in either language."""
    for word, translated in chinese.items():
        if spelling(cell) in (word, translated):
            return word
    if is_missing(cell):
        return default
    raise _wrong_cell(path, line, cell, ", ".join(f"{word} {translated}" for word, translated in chinese.items()))


def _colour(path: Path, line: int, cell: str) -> str:
    colour = "#000000" if is_missing(cell) else "#" + meaning(cell.removeprefix("'")).removeprefix("#")
    colour = colour if not cell.isdecimal() else f"#{cell}"
    if not is_colour(colour):
        raise _wrong_cell(path, line, cell, "#rrggbb")
    return colour


def _symbol(path: Path, line: int, row: dict[str, str], sizes: list[float]) -> Symbol:
    patterns = {word: pattern.chinese for word, pattern in PATTERNS.items()}
    line_types = {word: line_type.chinese for word, line_type in LINE_TYPES.items()}
    pattern = _word(path, line, row.get("pattern", ""), patterns, "none")
    given = {"line_weight": 0.25, "spacing": Symbol().spacing, "size": DOT if pattern == "dots" else Symbol().size}
    for (column, (least, most)), size in zip(_SIZES.items(), sizes, strict=True):
        if size < least or size > most:
            form = tr(later("{kind} from {least:g} to {most:.10g}"), kind="mm", least=least, most=most)
            raise _wrong_cell(path, line, row[column], form)
        if size > 0:
            given[column] = size
    line_type = _word(path, line, row.get("line", ""), line_types, "solid")
    return Symbol(given["line_weight"], Symbol().marker_size, pattern, given["spacing"], given["size"], line_type)


def _names(row: dict[str, str]) -> tuple[str, ...]:
    names = [row.get("name", ""), row.get("chinese", ""), *re.split(r"[;；,，、]", row.get("others", ""))]
    return tuple(name.strip() for name in names if not is_missing(name))


def read_legend(source: str) -> dict[str, Damage]:
    """Each kind of damage, under the `spelling` of every one of its names."""
    path = legend_path(source)
    rows = {line: row for line, row in _rows(path).items() if _names(row)}
    if not rows:
        raise UserError("The legend {path} has no kinds of damage under its headings.", path=path)
    check_count(len(rows), source)
    cells = {line: [re.sub(r"\s*(mm|毫米)$", "", row.get(size, "")) for size in _SIZES] for line, row in rows.items()}
    kinds: dict[str, Damage] = {}
    for (line, row), sizes in zip(rows.items(), numbers_in(path, cells, gaps=True).tolist(), strict=True):
        kind = Damage(_names(row), _colour(path, line, row.get("colour", "")), _symbol(path, line, row, sizes))
        for name in kind.names:
            if kinds.setdefault(spelling(name), kind) != kind:
                raise UserError(
                    "Line {line} of {path} has the name {name!r}, which an earlier line has too. Keep one of them.",
                    line=line,
                    path=path,
                    name=name,
                )
    return kinds


def write_legend(output: Output, name: str) -> None:
    """A built-in legend, as a workbook or as CSV."""
    path = legend_path(name)
    heading, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    if output.suffix == ".xlsx":
        typed = [[float(cell) if re.fullmatch(r"[\d.]+", cell) else cell for cell in row] for row in rows]
        write_workbook(output.path, heading, typed)
    else:
        write_table(output.path, heading, rows)
