"""Our own outputs, which users save in the folder that they came from."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rasterio.errors import RasterioIOError

from ..raster.header import header_of, is_cube
from .foreign_text import opened

_RETOUCHING = ("denoise", "rectify", "calibrate_colour", "calibrate_reflectance")
"""The tools whose output shows the same thing as their input."""


class _Origin(NamedTuple):
    tool: str
    input: str
    cube: bool


def _origin(file: Path) -> _Origin | None:
    if file.suffix.lower() not in (".tif", ".tiff"):
        return None
    with suppress(RasterioIOError, KeyError, ValueError, TypeError), opened(file) as source:
        made = json.loads(source.tags()["DANQING"])
        cube = is_cube(source.count, header_of(source))
        return _Origin(made["tool"], Path(made["parameters"].get("input", "-")).name, cube)
    return None


def _is_whole(original: Path, denoised: Path) -> bool:
    with opened(original) as before, opened(denoised) as after:
        return bool(before.shape == after.shape)


def without_results(folder: str, files: list[Path]) -> dict[Path, Path]:
    """For each file that belongs to the picture, the file to read: itself, or the copy of it that we denoised.

    A band or tile that we retouched also belongs if its original has gone.
    """
    origins = {file: origin for file in files if (origin := _origin(file))}
    members = {file: file for file in files if file not in origins}
    for file, origin in origins.items():
        of_the_whole = origin.input in (Path(folder).absolute().name, "-", "") or "*" in origin.input
        if origin.tool not in _RETOUCHING or origin.cube or of_the_whole:
            continue
        original = file.with_name(origin.input)
        if original == file or not original.exists():
            members[file] = file
        elif origin.tool == "denoise" and original in members and _is_whole(original, file):
            members[original] = file
    return members
