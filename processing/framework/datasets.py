"""The files that make up one raster or layer, and whether they are still as they were written."""

import hashlib
import html
import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from .files import listed
from .parameters import TIFF

SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
_SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx", ".qpj")
_RASTER_SIDES = (".aux.xml", ".ovr", ".msk", ".vat.dbf", ".vat.cpg")
_COMPANIONS = ".hdr .raw .dat .bil .bip .bsq .img .sli .tfw .jgw .pgw .wld .prj .shx .dbf .cpg"


def _as_spelt(shapefile: Path, suffix: str) -> Path:
    """GDAL takes a part's ending in either case, so on Linux a new file may not stand beside the other spelling."""
    lower, upper = shapefile.with_suffix(suffix), shapefile.with_suffix(suffix.upper())
    return upper if os.path.lexists(upper) and not os.path.lexists(lower) else lower


def _xml_texts(path: Path, element: str) -> list[str]:
    with suppress(OSError):
        texts = re.findall(rf"<{element}\b[^>]*>([^<]+)</{element}>", path.read_text("utf-8", "replace"))
        return [html.unescape(text).strip() for text in texts]
    return []


def parts_of(path: Path) -> list[Path]:
    """The names that hold a dataset's contents."""
    suffixes = SHAPEFILE_PARTS if path.suffix.lower() == ".shp" else ()
    return [path, *(_as_spelt(path, suffix) for suffix in suffixes)]


def files_behind(layer: Path) -> list[Path]:
    """What a layer is read from: itself, a folder's files, or those that a virtual layer names."""
    found: dict[str, Path] = {}
    pending = [layer]
    while pending:
        path = pending.pop()
        if found.setdefault(os.path.realpath(path), path) is path:
            if path is layer and os.path.isdir(path):  # noqa: PTH112  (it never raises)
                pending += path.iterdir()
            elif path.suffix.lower() == ".vrt":
                sources = _xml_texts(path, "SrcDataSource")
                pending += [folder / source for source in sources for folder in (path.parent, Path())]
    return list(found.values())


def raster_files(raster: Path) -> list[Path]:
    """A folder's files; or a file, those beside it that belong to it, and the tiles of a mosaic."""
    found: dict[str, Path] = {}
    pending = [raster]
    for path in pending:
        beside = [path.with_suffix(suffix) for suffix in ("", *_COMPANIONS.split())] if path.name else []
        own = listed(str(path)) or [path, *beside, *(Path(f"{path}{end}") for end in (".hdr", ".msk", "-wal"))]
        new = [file for file in own if os.path.isfile(file) and os.path.realpath(file) not in found]  # noqa: PTH113
        found |= {os.path.realpath(file): file for file in new}
        if path in new and path.suffix.lower() == ".vrt":
            pending += [path.parent / tile for tile in _xml_texts(path, "SourceFilename")]
    return list(found.values())


def stated_beside(raster: Path) -> list[bytes]:
    """The place and no-data value in its `.aux.xml`. QGIS rewrites that file at every showing, for its statistics."""
    with suppress(OSError):
        return re.findall(rb"<(?:SRS|GeoTransform|NoDataValue|GCP )[^<]*", Path(f"{raster}.aux.xml").read_bytes())
    return []


def side_files(path: Path) -> list[Path]:
    """The indexes, overviews and statistics of a dataset. Left beside a new one, they would falsify it."""
    if path.suffix.lower() == ".shp":
        return [path.with_suffix(suffix) for suffix in _SHAPEFILE_INDEXES]
    return [Path(f"{path}{ending}") for ending in _RASTER_SIDES if path.suffix.lower() in TIFF]


def is_open(path: Path) -> bool:
    """Whether SQLite has changes to a GeoPackage that are not yet in the file."""
    return any(os.path.lexists(f"{path}{ending}") for ending in ("-wal", "-journal"))


def read_only(path: Path) -> closing[sqlite3.Connection]:
    """A connection to a closed GeoPackage that leaves no file beside it."""
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True))


def own_tables(connection: sqlite3.Connection) -> list[str]:
    """A GeoPackage's tables and views, without those that only index or describe the others."""
    names = connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name")
    return [name for (name,) in names if not name.lower().startswith(("gpkg_", "rtree_", "sqlite_"))]


def file_digest(path: Path) -> str:
    """Of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _rows_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with read_only(path) as connection:
        for table in (*own_tables(connection), "gpkg_geometry_columns"):
            rows = connection.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))  # nosec B608
            digest.update(repr((table, rows.description)).encode())
            for row in rows:
                for cell in row:
                    digest.update(cell if isinstance(cell, bytes) else repr(cell).encode())
    return digest.hexdigest()


def dataset_digest(path: Path) -> str:
    """Changes with any edit. A GeoPackage counts by its rows, as QGIS changes its bytes just by opening it."""
    if path.suffix.lower() == ".gpkg":
        with suppress(sqlite3.Error):
            return "open" if is_open(path) else _rows_digest(path)
    class_names = _xml_texts(Path(f"{path}.aux.xml"), "Category")  # The rest of that file is QGIS's statistics.
    return " ".join([*(file_digest(part) if part.is_file() else "-" for part in parts_of(path)), *class_names])
