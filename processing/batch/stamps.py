"""Knowing whether an input has changed. Copying or moving it changes nothing."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rasterio.errors import RasterioError

from ..framework.files import listed
from ..raster_formats.foreign_text import opened
from .ledger import Ledger

_SIDES = ".hdr .raw .dat .bil .bip .bsq .img .sli .tfw .jgw .pgw .wld .prj .shx .dbf .cpg"


class Stamp(NamedTuple):
    """The digests of all that an input is made of, and its size in bytes."""

    digests: list[str]
    size: int


def _files_of(path: Path, seen: set[Path]) -> list[Path]:
    """A folder's files; or a file, those beside it that belong to it, and the tiles of a mosaic."""
    if path.resolve() in seen:
        return []
    seen.add(path.resolve())
    files = listed(str(path)) or [
        path,
        path.with_suffix(""),
        *map(path.with_suffix, _SIDES.split()),
        *(Path(f"{path}{ending}") for ending in (".hdr", ".msk", "-wal")),
    ]
    if path.suffix.lower() == ".vrt":
        with suppress(RasterioError), opened(path) as mosaic:
            files += [file for tile in mosaic.files for file in _files_of(Path(tile), seen)]
    return files


def stamp(name: str | Path, ledger: Ledger) -> Stamp:
    """A file that cannot be read adds nothing. It is named later, when its turn comes."""
    path, digests, size = Path(str(name).split("|")[0]).absolute(), [], 0
    for file in dict.fromkeys(_files_of(path, set())):
        with suppress(OSError):
            if file.is_file():
                digests.append(ledger.digest(file))
                size += file.stat().st_size
    with suppress(OSError):  # QGIS rewrites this one whenever it is shown the image, but only with statistics.
        stated = re.findall(rb"<(?:SRS|GeoTransform|NoDataValue|GCP )[^<]*", Path(f"{path}.aux.xml").read_bytes())
        digests += map(bytes.hex, stated)
    return Stamp(digests, size)
