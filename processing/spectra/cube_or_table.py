"""An input that may be a spectral image or a table of spectra."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..framework.declaration import InMemory
from ..framework.files import ARRAYS, PICTURES, listed
from ..framework.messages import UserError
from ..framework.output import Output
from ..framework.parameters import TIFF
from ..raster_formats.envi import header_fields, is_library
from .instruments import is_asd
from .library import has_spectral_ending, header_beside, read_file, sorted_out

_CUBES = (*ARRAYS, ".vrt")


def _is_spectral_file(path: Path) -> bool:
    """By its name and its first bytes: .dat is also ENVI's data, and .asc an ESRI grid."""
    if not path.is_file():
        return has_spectral_ending(path) and path.suffix.lower() != ".hdr"
    if header := header_beside(path):
        return is_library(header, header_fields(header))
    if path.suffix.lower() not in (".dat", ".asc"):
        return has_spectral_ending(path)
    with path.open("rb") as file:
        start = file.read(2000)
    text = start.startswith((b"\xff\xfe", b"\xfe\xff")) or not re.search(rb"[\1-\10]|^\0", start)
    return is_asd(path) or (text and not re.match(rb"\s*ncols\b", start, re.IGNORECASE))


def _may_be_band(picture: Path) -> bool:
    """Band images are seldom JPEG, and are then named by their wavelengths. Snapshots of samples are not."""
    return picture.suffix.lower() not in (".jpg", ".jpeg") or bool(
        re.search(r"\d[ _]?nm|(?<!\d)[3-9]\d\d(?!\d)", picture.stem, re.IGNORECASE)
    )


def _is_spectral_folder(files: list[Path]) -> bool:
    """Whether spectra outnumber cubes and band images. A camera's folder may hold its white panel's spectrum."""
    wanted, others = sorted_out(files)
    candidates = [file for file in wanted if _is_spectral_file(file)]
    cubes = len(wanted) - len(candidates) + sum(file.suffix.lower() in _CUBES for file in others)
    pictures = [file for file in others if file.suffix.lower() in PICTURES]
    if not cubes and not pictures:
        return True
    bands = sum(map(_may_be_band, pictures))
    rivals = max(cubes, bands - 1 if bands >= 3 else 0)
    found = 0
    for file in candidates:
        with suppress(UserError):
            found += bool(read_file(file, None)[0])
        if found > rivals:
            return True
    return False


def holds_spectra(name: str) -> bool:
    """Whether a name is that of a table, a library or instrument files, and not of a picture."""
    if isinstance(name, InMemory):
        return False
    files = listed(name)
    if files is None:
        return _is_spectral_file(Path(name.split("|layer")[0]))
    # Some cameras keep the cube one folder further down.
    if not any(map(has_spectral_ending, files)) and any(Path(name).glob("*/*.hdr")):
        return False
    return _is_spectral_folder(files)


def check_table_outputs(output: Output, table: bool, asked: Iterable[str]) -> None:
    """A table gives a table as its `output`, and no other of the outputs that were `asked` for."""
    output.need_ending((".csv",) if table else TIFF)
    others = [name for name in asked if name != output.parameter]
    if table and others:
        raise UserError(
            "These outputs are maps, and need a spectral image as the input: {names}.", names=", ".join(others)
        )
