"""The area table, of one class map or of a whole survey."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..framework.messages import later, tr
from ..tables.writing import write_table
from .numbers import area_text

Row = dict[str, Any]
"""A class as a tool's results have it, with its `unit`, and in a survey its `image`."""
HEADINGS = (
    later("image"),
    later("class"),
    later("name"),
    later("colour"),
    later("pixels"),
    later("area"),
    later("share"),
    later("unit"),
)


def _summed(rows: Iterable[Row], *keys: str) -> list[Row]:
    """One row for all that agree in the `keys`."""
    sums: dict[tuple[Any, ...], Row] = {}
    for row in rows:
        total = sums.setdefault(tuple(row[key] for key in keys), row | {"pixels": 0, "area": 0})
        total["pixels"] += row["pixels"]
        total["area"] += row["area"]
    return list(sums.values())


def totals(rows: Iterable[Row]) -> list[Row]:
    """Of all classes. Areas in different units are never added, so there is a row for each unit."""
    return [row | {"class": "", "name": tr("Total"), "colour": "", "share": 1} for row in _summed(rows, "unit")]


def class_totals(rows: Sequence[Row]) -> list[Row]:
    """Each class over all the images, and its share of their area."""
    whole = {row["unit"]: row["area"] for row in totals(rows)}
    return [row | {"share": row["area"] / whole[row["unit"]]} for row in _summed(rows, "name", "unit")]


def write_areas(path: Path, rows: Sequence[Row]) -> None:
    """The rows and then their totals, under headings in the user's language. A row of totals has no `class`."""
    if "image" in rows[0]:
        sums = [row | {"image": tr("Total"), "class": ""} for row in (*class_totals(rows), *totals(rows))]
    else:
        sums = totals(rows)
    columns = [column for column in HEADINGS if column in rows[0]]
    rounded = (row | {"area": area_text(row["area"]), "share": f"{row['share']:.4f}"} for row in (*rows, *sums))
    write_table(path, list(map(tr, columns)), ([row[column] for column in columns] for row in rounded))
