"""The names and colours that another program, or the user in QGIS, has given a raster's classes."""

import csv
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import rasterio.shutil
from rasterio.io import MemoryFile

from ..framework.names import code_in
from ..framework.text import decoded
from ..raster.raster import Raster
from ..vector.layer_styles import palette_legend, parsed_xml, style_beside
from ..vector.legend import (
    MOST_CLASSES,
    TAG,
    Entry,
    Legend,
    hex_colour,
    is_colour,
    legend_json,
    parsed_legend,
    spare_colour,
    tidy,
)
from ..vector.sources import literal

_NAME_COLUMNS = r"class_?name|name|label|class|category|type|desc.*|.*name.*|名称|类[别型名]"


def stated_legend(raster: Raster) -> Legend:
    """The classes that a raster's tags list."""
    with suppress(KeyError, ValueError, TypeError):
        return parsed_legend(raster.tags[TAG])
    return []


def colour_of(raster: Raster, code: int) -> str:
    """That of the raster's palette, or else a spare one."""
    return hex_colour(raster.colour_table[code]) if code in raster.colour_table else spare_colour(code)


def with_classes(raster: Raster, classes: Iterable[Entry]) -> Raster:
    """With these in its legend. An empty colour, and a name that is empty or only the code, change nothing."""
    legend = {entry.code: entry for entry in stated_legend(raster)}
    for entry in classes:
        code, name = entry.code, tidy(entry.name)
        known = legend.get(code) or Entry(code, str(code), colour_of(raster, code))
        legend[code] = known._replace(
            name=known.name if name in ("", str(code)) else name,
            colour=entry.colour if is_colour(entry.colour) else known.colour,
        )
    if not 0 < len(legend) <= MOST_CLASSES:
        return raster
    return replace(raster, tags=raster.tags | {TAG: legend_json(sorted(legend.values()))})


def _table_classes(columns: Mapping[str, list[Any]], name_column: str | None = None) -> Legend:
    """Of an attribute table with a column of names. Without one of values, each row's number is its code."""
    columns = {heading.lower(): cells for heading, cells in columns.items()}
    named = (heading for form in _NAME_COLUMNS.split("|") for heading in columns if re.fullmatch(form, heading))
    names = columns.get((name_column or next(named, "")).lower(), [])
    codes = [code_in(tidy(value)) for value in columns.get("value", range(len(names)))]
    colours = [""] * len(names)
    with suppress(KeyError, ValueError, TypeError):
        rgb = [[float(cell) for cell in columns[channel]] for channel in ("red", "green", "blue")]
        white = 1 if max(map(max, rgb)) <= 1 else 255
        colours = [hex_colour(255 * part / white for part in row) for row in zip(*rgb, strict=True)]
    rows = zip(codes, names, colours, strict=False)
    return [Entry(code, name, colour) for code, name, colour in rows if code is not None and tidy(name)]


def _gdal_classes(file: str) -> Legend:
    """Category names and the attribute table. Rasterio shows neither, but GDAL writes both into a VRT."""
    with MemoryFile(ext=".vrt") as description:
        rasterio.shutil.copy(file, description.name, driver="VRT")
        band = parsed_xml(description.read())
    categories = [Entry(code, item.text, "") for code, item in enumerate(band.iter("Category")) if item.text]
    usages = {field.findtext("Name", ""): field.findtext("Usage") for field in band.iter("FieldDefn")}
    rows = [[cell.text for cell in row] for row in band.iter("Row")]
    columns = dict(zip(usages, map(list, zip(*rows, strict=False)), strict=False))
    by_usage = {usage: heading for heading, usage in usages.items()}
    for usage, heading in (("5", "value"), ("6", "red"), ("7", "green"), ("8", "blue")):  # GDALRATFieldUsage
        if by_usage.get(usage) in columns:
            columns[heading] = columns[by_usage[usage]]
    return categories + _table_classes(columns, by_usage.get("2"))


def _arcgis_classes(table: Path) -> Legend:
    import pyogrio
    from pyogrio.errors import DataSourceError

    try:
        frame = pyogrio.read_dataframe(literal(str(table)), read_geometry=False, ENCODING="ISO-8859-1")
    except DataSourceError:
        return []
    # Decoded as a whole, since one short name cannot show its encoding.
    text = decoded(frame.to_csv(index=False, sep="\t").encode("latin-1"))
    rows = list(csv.DictReader(str(text or "").splitlines(), delimiter="\t"))
    return _table_classes({heading: [row[heading] for row in rows] for heading in (rows[0] if rows else ())})


def with_stated_classes(raster: Raster, file: Path, by_gdal: bool) -> Raster:
    """With what is stated of its classes in and beside its `file`. A QGIS style has the last word, as on screen."""
    if len(raster.bands) > 1 or not file.is_file():
        return raster
    table, style = Path(f"{file}.vat.dbf"), file.with_suffix(".qml")
    ours = TAG in raster.tags and "DANQING" in raster.tags
    classes = _gdal_classes(str(file)) if by_gdal and not ours else []
    if table.is_file() and not ours:
        classes += _arcgis_classes(table)
    # A style that is older than one of our class maps was made for an earlier map of that name.
    if style.is_file() and not (ours and style.stat().st_mtime < file.stat().st_mtime):
        classes += palette_legend(style_beside(file))
    return with_classes(raster, classes) if classes else raster
