"""Putting one layer into a GeoPackage that holds other things."""

import shutil
import sqlite3
import warnings
from itertools import count
from pathlib import Path

from .datasets import own_tables, read_only
from .messages import UserError


def _unreadable(path: Path, error: Exception) -> UserError:
    return UserError(
        "{path} cannot take another layer, and was left as it is. Give the output another name. {cause}",
        path=path,
        cause=error,
    )


def _tables(path: Path) -> dict[str, bool]:
    """Each table's name, and whether it is a layer of features. A file that is no database has none."""
    if not path.is_file():
        return {}
    with path.open("rb") as file:
        if file.read(15) != b"SQLite format 3":
            return {}
    try:
        with read_only(path) as connection:
            features = connection.execute("SELECT lower(table_name) FROM gpkg_contents WHERE data_type = 'features'")
            layers = {name for (name,) in features}
            return {name: name.encode().lower().decode() in layers for name in own_tables(connection)}
    except sqlite3.Error as error:
        raise _unreadable(path, error) from None


def layer_name_in(path: Path) -> str:
    """The file's own name; with a number, if a raster or a plain table of that name is there."""
    reserved = path.stem.lower().startswith(("gpkg", "sqlite_", "rtree_")) or not path.stem[0].isalnum()
    stem = "_" * reserved + path.stem
    tables = {name.casefold(): (name, is_layer) for name, is_layer in _tables(path).items()}
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    found = (tables.get(name.casefold(), (name, True)) for name in names)
    return next(name for name, is_layer in found if is_layer)


def holds_more_than(path: Path, layer: str) -> bool:
    """Whether replacing the whole file would lose a raster, a table, a style or another layer."""
    return bool(_tables(path).keys() - {layer})


def merge_layer(staged: Path, existing: Path, layer: str) -> None:
    """Turn a `staged` file of one layer into a copy of the `existing` one, with that `layer` added or replaced."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    merged = staged.with_name("merged.gpkg")
    shutil.copy(existing, merged)
    try:
        with warnings.catch_warnings(action="ignore"):  # That a layer has no coordinate system.
            metadata = pyogrio.read_info(staged, layer)["layer_metadata"]
            features = pyogrio.read_dataframe(staged, layer)
            pyogrio.write_dataframe(features, merged, layer, "GPKG", layer_metadata=metadata)
        # Where pyogrio cannot open a file, it makes a new one in its place.
        if lost := _tables(existing).keys() - _tables(merged).keys():
            raise DataSourceError(", ".join(sorted(lost)))
    except (DataSourceError, DataLayerError) as error:
        raise _unreadable(existing, error) from None
    merged.replace(staged)
