"""Files that go beside an output under names that the user did not choose, and that other datasets may share."""

import os
from collections.abc import Iterable
from pathlib import Path

from .datasets import parts_of
from .files import PICTURES
from .messages import UserError
from .ownership import signed_for
from .parameters import LAYERS, TIFF

_WORLD_FILES = (".tfw", ".tifw", ".wld")
_READ_WITH_PRJ = (*(suffix for suffix in PICTURES if suffix not in TIFF), ".gif", ".asc", ".hdr", *_WORLD_FILES)


def namesakes(path: Path, suffixes: Iterable[str]) -> list[Path]:
    """The other files that have the same name but for one of these endings."""
    others = (suffix for suffix in suffixes if suffix != path.suffix.lower())
    spellings = (path.with_suffix(case(suffix)) for suffix in others for case in (str.lower, str.upper))
    return [other for other in spellings if os.path.lexists(other)]


def may_replace(companion: Path, output: Path) -> bool:
    """Whether a companion's name is free, or holds an unedited one that no other output needs."""
    if not os.path.lexists(companion):
        return True
    owner = signed_for(companion)
    return owner is not None and not namesakes(output, [owner])


def would_restyle(output: Path, written: list[Path]) -> bool:
    """Whether QGIS would also apply this output's .qml to some file that the run has not `written`."""
    others = namesakes(output, (*PICTURES, *LAYERS, ".hdr", ".img"))
    spared = {str(path).casefold() for path in written}
    return any(str(other).casefold() not in spared for other in others)


def _same_system(ours: Path, theirs: Path) -> bool:
    import pyproj

    try:
        stated = (pyproj.CRS(path.read_text("latin1")) for path in (ours, theirs))
        first, second = (pyproj.CRS(system.to_wkt("WKT1_ESRI")) for system in stated)  # Which has no order of axes.
    except (OSError, pyproj.exceptions.CRSError):
        return False
    return bool(first.equals(second))


def projection_of(shapefile: Path) -> Path:
    """The name of its .prj."""
    return next(part for part in parts_of(shapefile) if part.suffix.lower() == ".prj")


def shares_projection(shapefile: Path, staged: Path, inputs: list[Path]) -> bool:
    """Whether the .prj beside a shapefile is another dataset's, and so must stay. It must then suit both."""
    theirs, ours = projection_of(shapefile), projection_of(staged)
    pictures = namesakes(shapefile, _READ_WITH_PRJ)
    if not theirs.exists() or (shapefile.exists() and not pictures):
        return False
    drawn_on_it = any(source.resolve().with_suffix("") == shapefile.resolve().with_suffix("") for source in inputs)
    if _same_system(ours, theirs) if ours.exists() else drawn_on_it:
        return True
    raise part_taken(shapefile, theirs)


def part_taken(shapefile: Path, part: Path) -> UserError:
    """The error for a shapefile one of whose files would replace one of the user's."""
    return UserError(
        "The shapefile {path} needs the name {part}, which another file has. Give the output another name, or write "
        "a GeoPackage.",
        path=shapefile,
        part=part.name,
    )
