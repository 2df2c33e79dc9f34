"""A folder or a pattern as one raster: tiles as a mosaic, a camera's folder as its cube, or band images as a stack."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..framework.files import ARRAYS, PHOTOS, listed
from ..framework.messages import UserError
from ..framework.workspace import Workspace
from ..raster.header import is_cube
from ..raster.purpose import Purpose, suited
from ..raster.raster import Raster
from .arrays import NoPictureError
from .band_images import named_wavelengths, names_wavelength, numbers_in, stacked
from .envi import describes_tiff, header_fields, is_library
from .mosaic import lie_apart, mosaic, placed_among, without_open_file
from .own_results import without_results

Rasters = dict[Path, Raster]
_IMAGES = (*PHOTOS, ".jp2", ".webp")
_MOST_PREVIEWS = 4
_MOST_OPEN = 24
"""Each thread opens each file anew, and macOS allows a program 256 open files."""


def _is_envi_raster(file: Path) -> bool:
    fields = header_fields(file) if file.suffix.lower() == ".hdr" else {}
    return "samples" in fields and not is_library(file, fields)


def _cube_files(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in ARRAYS or _is_envi_raster(file)]


def _deeper(name: str) -> list[Path]:
    """The files in a folder's own folders, where a Specim camera keeps its `capture` and its `results`."""
    folders = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    visible = [folder for folder in folders if folder.is_dir() and not folder.name.startswith(".")]
    return [file for folder in visible for file in listed(str(folder)) or ()]


def _opened(members: dict[Path, Path], open_file: Callable[[str], Raster], workspace: Workspace) -> Rasters:
    """In counting order. A file of arrays may hold only a list, and then it is no part of the picture."""
    workspace.protect(list(map(str, members)))
    rasters = {}
    for member in sorted(members, key=lambda file: (numbers_in(file), file.name)):
        if members[member] != member:
            workspace.progress.note(
                "{name} is used in place of {original}.", name=members[member].name, original=member.name
            )
        with suppress(NoPictureError):
            raster = open_file(str(members[member]))
            rasters[member] = without_open_file(raster) if len(members) > _MOST_OPEN else raster
    return rasters


def _only_cube(name: str, files: list[Path], purpose: Purpose, workspace: Workspace) -> Path:
    found = suited([(file.name.partition(".")[0], file) for file in files], purpose)
    if len(found) > 1:
        names = ", ".join(sorted(file.name for file in found))
        raise UserError("{path} holds several cubes: {names}. Give one of them.", path=name, names=names)
    workspace.progress.note("The cube in the folder is {name}.", name=found[0].name)
    return found[0]


def _may_be_previews(images: Rasters) -> bool:
    """Whether there are at most a few images, of 8 bits, that are neither tiles nor named as bands."""
    plain = all(image.dtype == np.uint8 for image in images.values()) and not placed_among(images)
    return plain and len(images) <= _MOST_PREVIEWS and not any(map(names_wavelength, images))


def _band_stack(name: str, images: Rasters, as_bands: bool) -> Raster:
    wavelengths = named_wavelengths(name, list(images))
    if wavelengths is None and not as_bands and all(len(image.bands) >= 3 for image in images.values()):
        raise UserError(
            "{path} holds colour photographs that are neither georeferenced tiles nor named by wavelength. Give one of "
            "them, or use 'Run over a folder'. If they are shots through filters, run 'Stack bands' first.",
            path=name,
        )
    return stacked(name, list(images.values()), wavelengths)


def _beside(photos: list[Path], files: list[Path]) -> list[Path]:
    """The other rasters. A header may only describe a TIFF, and arrays among many images are their calibration."""
    headers = [file for file in files if _is_envi_raster(file) and not describes_tiff(header_fields(file))]
    few = len(photos) <= _MOST_PREVIEWS and not any(map(names_wavelength, photos))
    return headers + [file for file in files if few and file.suffix.lower() in ARRAYS]


def open_folder(
    name: str,
    files: list[Path],
    purpose: Purpose,
    open_file: Callable[[str], Raster],
    as_bands: bool,
    workspace: Workspace,
) -> Raster:
    """The one raster that the `files` of a folder or a pattern make. Unnamed colour photographs do only `as_bands`."""
    photos = [file for file in files if file.suffix.lower() in _IMAGES]
    candidates = photos + _beside(photos, files)
    members = without_results(name, candidates)
    if not members and not _cube_files(_deeper(name)):  # Our results are all there is, such as the maps of tiles.
        members = {file: file for file in candidates}
    rasters = _opened(members, open_file, workspace)
    cubes = {file: raster for file, raster in rasters.items() if is_cube(len(raster.bands), raster.header)}
    images = {file: raster for file, raster in rasters.items() if file not in cubes}
    are_bands = sum(map(names_wavelength, images)) > 1
    placed = placed_among(images if are_bands else cubes or images)
    if lie_apart(list(placed.values())):
        if are_bands:
            raise UserError(
                "The band images in {path} lie in different places. Keep each tile's bands in a folder of their own.",
                path=name,
            )
        if left_out := [file.name for file in rasters if file not in placed]:
            workspace.progress.note(
                "These files are not among the tiles, and were left out: {names}.", names=", ".join(left_out)
            )
        return mosaic(name, list(map(without_open_file, placed.values())))
    if cubes and not are_bands:
        return cubes[_only_cube(name, list(cubes), purpose, workspace)]
    if _may_be_previews(images) and (deeper := _cube_files(_deeper(name))):
        return open_file(str(_only_cube(name, deeper, purpose, workspace)))
    if not images:
        raise UserError(
            "{path} holds no tiles, band images or cube ({endings}).", path=name, endings=", ".join(_IMAGES)
        )
    return _band_stack(name, images, as_bands) if len(images) > 1 else next(iter(images.values()))
