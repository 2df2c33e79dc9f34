"""Reading a layer through GDAL, whatever the encoding of its text."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring  # Only writes.  # nosec B405

import pandas as pd
import pyogrio

from ..framework.messages import UserError
from ..framework.text import decoded
from .sources import Source, literal


def _layer_name(source: Source) -> str:
    if isinstance(source.layer, str):
        return source.layer
    layers = pyogrio.list_layers(literal(source.path))
    if source.layer is not None:
        if source.layer >= len(layers):
            raise UserError("{path} has no layer number {number}.", path=source.path, number=source.layer)
        return str(layers[source.layer][0])
    names = [str(name) for name, geometry in layers if geometry]
    if not names:
        raise UserError(
            "{path} has no points, lines or polygons. If it is a table of coordinates, load it in QGIS as "
            "delimited text.",
            path=source.path,
        )
    if len(names) > 1:
        raise UserError(
            "{path} holds several layers: {names}. Choose one, as in '{path}|layername={first}'.",
            path=source.path,
            names=", ".join(names),
            first=names[0],
        )
    return names[0]


def _with_system(path: str, name: str, wkt: str, options: dict[str, str]) -> bytes:
    """A virtual layer: the file's features under another spelling of their coordinate system."""
    root = Element("OGRVRTDataSource")
    layer = SubElement(root, "OGRVRTLayer", name=name)
    SubElement(layer, "SrcDataSource").text = str(Path(path).absolute())
    SubElement(layer, "GeometryType").text = "wkbUnknown"  # Without a type, GDAL keeps the file's own system.
    SubElement(layer, "LayerSRS").text = wkt
    listed = SubElement(layer, "OpenOptions")
    for key, value in options.items():
        SubElement(listed, "OOI", key=key).text = value
    return tostring(root, "unicode").encode()


def _read(reader: Callable[..., Any], path: str, name: str, options: dict[str, str], **choice: Any) -> Any:
    which = {} if "sql" in choice else {"layer": name}
    try:
        return reader(literal(path), **which, **choice, **options)
    except UnboundLocalError as error:
        # This is how pyogrio fails on a coordinate system whose name is not UTF-8. The cause holds its bytes.
        if not isinstance(error.__context__, UnicodeDecodeError):
            raise
        spelt = error.__context__.object
    wkt = str(decoded(spelt) or spelt.decode("ascii", "ignore"))
    return reader(_with_system(path, name, wkt, options), **choice)


def _shapefile_encoding(path: str, name: str) -> dict[str, str]:
    """The option that a Shapefile with no `.cpg` needs."""
    if Path(path).suffix.lower() != ".shp" or any(Path(path).with_suffix(end).exists() for end in (".cpg", ".CPG")):
        return {}
    table = _read(pyogrio.read_dataframe, path, name, {"ENCODING": "ISO-8859-1"}, read_geometry=False)
    table = table.select_dtypes(exclude="number")
    words = dict.fromkeys(map(str, [*table.columns, *table.to_numpy().ravel()]))
    match = decoded(" ".join(words).encode("latin1"))
    return {"ENCODING": match.encoding.replace("_", "-").upper()} if match else {}


def _whole_numbers(values: pd.Series, read: Callable[..., pd.DataFrame], query: str | None) -> pd.Series:
    """A field that was read as reals because it has nulls. Reals round long numbers, so those are read again."""
    if not values.abs().max() >= 2**53:
        return values.astype("Int64")
    filled = values.notna().to_numpy()
    if query:
        quoted = '"{}"'.format(str(values.name).replace('"', '""'))
        found = read(sql=f"SELECT {quoted} FROM ({query}) WHERE {quoted} IS NOT NULL")  # The user's own.  # nosec B608
    else:
        found = read(fids=values.index[filled].to_numpy(), columns=[values.name], read_geometry=False)
    numbers = pd.Series(pd.NA, values.index, "Int64")
    numbers[filled] = found[values.name].to_numpy()
    return numbers


def _restore_types(table: pd.DataFrame, info: dict[str, Any], read: Callable[..., Any], query: str | None) -> None:
    """Give each field the type that the file declares. pyogrio makes reals of what has nulls, and times of dates."""
    for field, declared in zip(info["fields"], info["dtypes"], strict=True):
        values = table.get(field, pd.Series())  # Some types are not read at all.
        if declared == "datetime64[D]" and values.dtype.kind == "M":
            table[field] = values.dt.date.astype(object).where(values.notna(), None)
        elif declared == "bool" and values.dtype.kind == "f":
            table[field] = values.astype("boolean")
        elif declared.startswith("int") and values.dtype.kind == "f":
            table[field] = _whole_numbers(values, read, query).astype(declared.capitalize())


def read_features(source: Source) -> pd.DataFrame:
    """The features that pass the source's filter, without heights. A GeoDataFrame, if they have geometries.

    The index has a name only if it is a key that the file stores, as a GeoPackage does its `fid`.
    """
    whole_query = (source.subset or "").lstrip().lower().startswith("select ")
    name = _layer_name(source._replace(layer=source.layer or 0) if whole_query else source)
    # With no filter, pyogrio stops at a GeoPackage's stored count, which QGIS gets wrong for mixed geometries.
    everything = "1 = 1" if Path(source.path).suffix.lower() == ".gpkg" else None
    chosen = {"sql" if whole_query else "where": source.subset or everything}
    with warnings.catch_warnings(action="ignore"):  # Of measures that are dropped, and of encodings being tried.
        options = _shapefile_encoding(source.path, name) | source.options
        read = partial(_read, pyogrio.read_dataframe, source.path, name, options)
        table = read(force_2d=True, on_invalid="fix", fid_as_index=True, **chosen)
        if whole_query:
            info = _read(pyogrio.raw.read, source.path, name, options, max_features=1, **chosen)[0]
        else:
            info = _read(pyogrio.read_info, source.path, name, options)
        _restore_types(table, info, read, source.subset if whole_query else None)
    return table.rename_axis(info.get("fid_column") or None)
