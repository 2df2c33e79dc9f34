"""The swatch library's own file: a table in a GeoPackage or SQLite database, with spectra as JSON lists."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from ..framework.messages import UserError
from ..vector.legend import tidy
from .swatches import Swatch

SUFFIXES = (".gpkg", ".sqlite")
TABLE = "swatches"
DERIVED = ("fid", "ogc_fid", "colour", "lab_l", "lab_a", "lab_b")


def not_a_library(path: Path, error: Exception) -> UserError:
    """The error for a file that SQLite or GDAL gives up on."""
    return UserError("{path} is not a swatch library, or it is damaged: {cause}", path=path, cause=error)


def has_swatches(path: Path) -> bool:
    """False for a sound database of other things, such as a GeoPackage of samples."""
    try:
        with closing(_opened(path)) as connection:
            return bool(connection.execute("PRAGMA table_info(swatches)").fetchall())
    except sqlite3.Error as error:
        raise not_a_library(path, error) from None


def _opened(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def read_database(path: Path) -> list[Swatch]:
    """Columns that the user has added are fields like any other."""
    try:
        with closing(_opened(path)) as connection:
            connection.row_factory = sqlite3.Row
            rows = list(map(dict, connection.execute("SELECT * FROM swatches ORDER BY rowid")))
    except sqlite3.Error as error:
        raise not_a_library(path, error) from None
    swatches = []
    for number, row in enumerate(rows, 1):
        try:
            wavelengths, values = (
                np.array(json.loads(row.pop(name)), float) for name in ("wavelengths", "reflectance")
            )
            others, source = dict(json.loads(row.pop("other_fields") or "{}")), tidy(row.pop("source"))
            if not (
                wavelengths.shape == values.shape == (len(values),)
                and len(values) > 1
                and (np.diff(wavelengths) > 0).all()
                and np.isfinite(values + wavelengths).all()
            ):
                raise ValueError
            columns = {name: value for name, value in row.items() if name not in DERIVED}
            fields = {name: tidy(value) for name, value in (others | columns).items() if tidy(value)}
            swatches.append(Swatch(tidy(row["name"]), wavelengths, values, fields, source))
        except (KeyError, ValueError, TypeError):
            raise UserError(
                "Row {number} of {path} has an incomplete spectrum. Correct or delete that row.",
                number=number,
                path=path,
            ) from None
    return swatches
