"""The table of quantities, of one surface or of a whole building."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...algorithms.kernel import Array
from ...algorithms.outlines.overlay import covered_area
from ..framework.messages import later, tr
from ..framework.names import meaning
from ..framework.output import Output
from ..georeferencing.scale import Scale
from ..tables.writing import write_table, write_workbook
from ..vector.damage import first_grades, first_names, severity_order
from ..vector.layers import Note
from .measuring import ALL, IN_ZONES, OUTSIDE, measure
from .surface import ROUNDING
from .surveys import Survey
from .zones import PlacedZones, Zones

HEADINGS = {
    "image": later("image"),
    "zone": later("zone"),
    "kind": later("kind of damage"),
    "severity": later("severity"),
    "count": later("count"),
    "area": later("area"),
    "share": later("share of the surface"),
    "share_of_damage": later("share of the damage"),
    "length": later("length"),
    "surface": later("area of the surface"),
    "area_unit": later("unit of area"),
    "length_unit": later("unit of length"),
}
_UNITS = ["area_unit", "length_unit"]
_SUMS = ["count", "area", "length"]
_FORMATS = {"area": "0.0000##", "length": "0.000#", "surface": "0.0000##", "share": "0.00%", "share_of_damage": "0.00%"}


def _tell_of_unseen(seen: pd.Series, zoned: float, scale: Scale, note: Note) -> None:
    """`seen` is the true area of the zones that was looked at, and `zoned` all their area on the map."""
    if seen.isna().any():
        note(
            later(
                "The zones cover more than was mapped, and the layer does not record which part that was, so their "
                "shares are empty. Map the damage again, or cut the zones to the mapped part."
            )
        )
    elif (seen < (1 - ROUNDING) * zoned * scale.x * scale.y).any():
        note(later("Some zones reach beyond what was mapped. Their shares are of the part that was mapped."))


def _of_survey(survey: Survey, zones: Zones | None, in_batch: bool, note: Note) -> pd.DataFrame:
    """With the names of kinds and severities, and None for all of them."""
    drawing = survey.drawing
    nowhere = PlacedZones(np.empty(0, object), np.empty(0, int))
    placed = zones.placed(drawing, survey.name if in_batch else None, note) if zones else nowhere
    table = measure(drawing, placed)
    _tell_of_unseen(table[table["zone"] == IN_ZONES]["surface"], covered_area(placed.polygons), drawing.scale, note)
    kinds = np.array([*(entry.name for entry in drawing.legend), None], object)
    return table.assign(
        kind=kinds[table["kind"]],
        severity=np.array([*drawing.severities[0], None], object)[table["severity"]],
        area_unit=drawing.scale.area_unit,
        length_unit=drawing.scale.unit,
    )


def _numbered(
    values: pd.Series, first: Callable[[list[str]], list[str]], key: Any = None
) -> tuple[list[str], pd.Series]:
    """The names that differ in meaning, and each row's index among them. `ALL` stands for a missing one."""
    spellings = list(values.dropna().unique())
    firsts = dict(zip(spellings, first(spellings), strict=True))
    names = list(dict.fromkeys(firsts.values()))
    places = {name: i for i, name in enumerate(sorted(names, key=key) if key else names)}
    return list(places), values.map({name: places[same] for name, same in firsts.items()}).fillna(ALL).astype(int)


def _building(table: pd.DataFrame) -> pd.DataFrame:
    """The sums over all images. Different units are never added, and a surface is known only if every image's is."""
    sums = table.groupby([*_UNITS, "zone", "kind", "severity"], as_index=False)[_SUMS].sum()
    surfaces = table[table["kind"] == ALL].groupby([*_UNITS, "zone"])["surface"].agg(lambda own: own.sum(skipna=False))
    return sums.join(surfaces, on=[*_UNITS, "zone"]).assign(image=ALL)


def _without_repeats(table: pd.DataFrame, has_zones: bool) -> pd.DataFrame:
    """Less the rows that would only say what another does."""
    place = ["image", *_UNITS]
    strays = ((table["zone"] == OUTSIDE) & has_zones).groupby([table[column] for column in place]).transform("any")
    zoned = table[table["zone"] == IN_ZONES].groupby(place)["surface"].first().rename("zoned")
    is_total = (table["zone"] == ALL) & ~strays
    table = table.assign(surface=table.join(zoned, on=place)["zoned"].where(is_total).fillna(table["surface"]))
    return table[strays | ~table["zone"].isin([IN_ZONES, OUTSIDE])]


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Each total follows what it sums."""
    last = {IN_ZONES: 2**31, OUTSIDE: 2**31 + 1, ALL: 2**31 + 2}
    keys = ["image", "area_unit", "zone", "kind", "severity"]
    return table.sort_values(keys, key=lambda column: column if column.name == "area_unit" else column.replace(last))


def _followed_by(names: Iterable[str], *ours: str) -> Array:
    """The user's names and then the table's own. One that could be taken for those is put in quotation marks."""
    taken = set(map(meaning, ours))
    return np.array([*(f"“{name}”" if meaning(name) in taken else name for name in names), *ours], object)


def quantities(
    surveys: Iterable[Survey], zones: Zones | None, legend: str | None, in_batch: bool, note: Note
) -> pd.DataFrame:
    """The columns of `HEADINGS`, and `is_total`. Names that a `legend` gives to one kind have been merged already."""
    images, tables = list[str](), []
    for survey in surveys:
        tables.append(_of_survey(survey, zones, in_batch, note).assign(image=len(images) if in_batch else ALL))
        images.append(survey.name)
    table = pd.concat(tables, ignore_index=True)
    kinds, table["kind"] = _numbered(table["kind"], partial(first_names, source=legend))
    severities, table["severity"] = _numbered(table["severity"], first_grades, severity_order)
    if in_batch:
        table = pd.concat([table, _building(table)], ignore_index=True)
    table = _in_order(_without_repeats(table, zones is not None))
    if severities in ([], [""]):
        table = table[table["severity"] == ALL]

    place = ["image", *_UNITS, "zone"]
    damaged = table.join(table[table["kind"] == ALL].set_index(place)["area"].rename("damaged"), on=place)["damaged"]
    total = tr("Total")
    zone_names = _followed_by(zones.names if zones else (), tr("Outside the zones"), tr("All zones"), total)
    is_graded = table.groupby([*place, "kind"])["severity"].transform("max") >= 0
    named = table.assign(
        is_total=table["kind"] == ALL,
        share=table["area"] / table["surface"].where(table["surface"] > 0),
        share_of_damage=table["area"] / damaged.where(damaged > 0),
        count=table["count"].astype(int),
        image=_followed_by(images, total)[table["image"]],
        zone=zone_names[table["zone"]],
        kind=_followed_by(kinds, total)[table["kind"]],
        severity=_followed_by((name or tr("not graded") for name in severities), total)[table["severity"]],
    )
    named["severity"] = named["severity"].where(is_graded, "")
    unused = {"image": not in_batch, "zone": zones is None, "severity": not is_graded.any()}
    return named[[*(column for column in HEADINGS if not unused.get(column)), "is_total"]].reset_index(drop=True)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows, with None for a share or a surface that is not known."""
    rows: list[dict[str, Any]] = table.astype(object).where(table.notna(), None).to_dict("records")
    return rows


def _rounded(value: object) -> object:
    return np.format_float_positional(value, 7, fractional=False, trim="-") if isinstance(value, float) else value


def write_quantities(output: Output, table: pd.DataFrame) -> None:
    """Under headings in the user's language. A workbook has every digit, and a CSV seven."""
    columns = [column for column in HEADINGS if column in table]
    heading = [tr(HEADINGS[column]) for column in columns]
    rows = [[row[column] for column in columns] for row in records(table)]
    if output.suffix == ".xlsx":
        formats = {i: _FORMATS[column] for i, column in enumerate(columns) if column in _FORMATS}
        write_workbook(output.path, heading, rows, formats, set(np.flatnonzero(table["is_total"]).tolist()))
    else:
        write_table(output.path, heading, (list(map(_rounded, row)) for row in rows))
