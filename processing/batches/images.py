"""The images of a survey, and what each one's outputs are called."""

import re
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import RasterioIOError

from ..declaration import OUTPUTS, Tool
from ..messages import UserError
from ..reading.files import PICTURES, existing, listed

ENDINGS = (*PICTURES, ".hdr", ".img")
_SIDES = ".hdr .raw .dat .bil .bip .bsq .img .sli .tfw .jgw .pgw .wld .prj .shx .dbf .cpg"
_OF_THE_BATCH = ("index", "areas", "model")


def images_in(source: str, folder: Path) -> dict[str, Path]:
    """Each image under a name of its own. An ENVI cube counts once, and nothing in the results' `folder` at all."""
    files = listed(source)
    files = [existing(source)] if files is None else files
    if any(file.parent.resolve() == folder.resolve() for file in files) and "**" not in source:
        raise UserError("{path} holds the images. Give the results a folder of their own.", path=folder)
    named = "*" in source and Path(source).suffix.lower() in (".raw", ".bil", ".bip", ".bsq", ".dat")
    files = [
        file.absolute()
        for file in files
        if (named or file.suffix.lower() in ENDINGS) and not file.resolve().is_relative_to(folder.resolve())
    ]
    others = {form for file in files if file.suffix.lower() != ".hdr" for form in (file, file.with_suffix(""))}
    if not (files := [file for file in files if file.suffix.lower() != ".hdr" or file.with_suffix("") not in others]):
        raise UserError("{path} holds no images ({endings}).", path=source, endings=", ".join(ENDINGS))
    # A name must not hang on which other files there are, or adding one would rename what is finished.
    root = next(parent for parent in (Path(source).absolute(), *Path(source).absolute().parents) if parent.is_dir())
    stems = ["_".join(file.relative_to(root).with_suffix("").parts) for file in files]
    counts, names = Counter(map(str.casefold, (*stems, *_OF_THE_BATCH))), dict[str, Path]()
    for stem, file in zip(stems, files, strict=True):
        name = stem if counts[stem.casefold()] == 1 else f"{stem}_{file.suffix[1:]}"
        while name.casefold() in map(str.casefold, names) and name != stem:
            name += "_"
        names[name] = file
    return names


def endings_of(tool: Tool, given: dict[str, Any]) -> dict[str, str]:
    """What follows an image's name for each output that is wanted. A value is yes, no, an ending or a file name."""
    endings = {}
    for parameter in tool.parameters:
        text = str(given.get(parameter.name, "yes" if parameter.name == "output" else "no")).lower()
        if parameter.kind in OUTPUTS and parameter.name != "model" and text not in ("no", "false", "0"):
            suffix = parameter.choices[0] if text in ("yes", "true", "1") else "." + text.rsplit(".", 1)[-1]
            endings[parameter.name] = suffix if parameter.name == "output" else f"_{parameter.name}{suffix}"
    return endings


def stamp(name: str | Path) -> list[Any]:
    """Changes when a file does; or those beside it that belong to it, a mosaic's tiles, or a folder's files."""
    path = Path(str(name).split("|")[0]).absolute()
    sides = _SIDES.split()
    files = listed(str(path)) or [
        path,
        path.with_suffix(""),
        *map(path.with_suffix, sides),
        *(Path(f"{path}{end}") for end in (".hdr", ".msk", "-wal")),
    ]
    if path.suffix.lower() == ".vrt":
        with suppress(RasterioIOError), rasterio.open(path) as mosaic:
            files += map(Path, mosaic.files)
    stamps = [(file.name, (found := file.stat()).st_size, found.st_mtime_ns) for file in files if file.is_file()]
    with suppress(OSError):  # QGIS rewrites this one whenever it is shown the image, but only with statistics.
        kept = re.findall(rb"<(?:SRS|GeoTransform|NoDataValue|GCP )[^<]*", Path(f"{path}.aux.xml").read_bytes())
        stamps += [("aux", 0, zlib.crc32(b"".join(kept)))] if kept else []
    return stamps
