"""Band images as one raster."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..raster.header import Header
from ..raster.palette import without_palette
from ..raster.pixels import Pixels
from ..raster.raster import Raster

_NUMBER = r"\d+(?:\.\d+)?"
_MARKED = re.compile(rf"({_NUMBER})[ _]?nm", re.IGNORECASE)
_RANGE = re.compile(rf"(?<![\d.])({_NUMBER})(?: ?nm)?[ _]?(?:[-–~]|to)[ _]?({_NUMBER})[ _]?nm", re.IGNORECASE)
_FRAME_COUNTER = re.compile(
    r"(?:DSC[A-Z_]?|IMG[P_]?|_MG_|DJI_|CRW_|SAM_|PICT)\d{4}(?!\d)|frame[ _-]?\d+", re.IGNORECASE
)
_SHORTEST, _LONGEST, _WIDEST = 200, 2600, 200
"""In nanometres: the bounds of a filter's wavelength, and of its width."""


def numbers_in(path: Path) -> list[float]:
    """Those in a file's name."""
    return [float(number) for number in re.findall(_NUMBER, path.stem)]


def names_wavelength(file: Path) -> bool:
    """Whether a name has a number of nanometres in it."""
    return _MARKED.search(file.stem) is not None


def marked_wavelengths(names: list[str]) -> list[list[float]]:
    """For each name, its last wavelength before "nm", if any. A filter's width is none; a range gives its middle.

    In `shot_301-400nm` the first number may be anything, so it begins a range only if it does so wherever it occurs.
    """
    ranges = {name: (float(found[1]), float(found[2])) for name in names if (found := _RANGE.search(name))}
    narrow = all(low >= _SHORTEST and 0 < high - low <= _WIDEST for low, high in ranges.values())
    are_ranges = narrow and len({low for low, _ in ranges.values()}) == len(ranges)

    def marked(name: str) -> list[float]:
        if are_ranges and name in ranges:
            return [sum(ranges[name]) / 2]
        return [number for number in map(float, _MARKED.findall(name)) if number >= _SHORTEST][-1:]

    return list(map(marked, names))


def named_wavelengths(name: str, files: list[Path]) -> Array | None:
    """Those marked "nm" or, failing that, the only number in the names that spreads like wavelengths.

    A camera's frame counter, as in `DSC_0412`, is never one.
    """
    numbers = marked_wavelengths([file.stem for file in files])
    marked = any(numbers)
    if not marked:
        uncounted = [_FRAME_COUNTER.sub(" ", file.stem) for file in files]
        numbers = [list(map(float, re.findall(_NUMBER, stem))) for stem in uncounted]
    counts = list(map(len, numbers))
    usual = max(counts, key=counts.count)
    if odd := [file.name for file, count in zip(files, counts, strict=True) if count != usual]:
        raise UserError(
            "These files in {path} are not named like the other bands: {names}. Move them, or give a pattern such as "
            "band_*.tif.",
            path=name,
            names=", ".join(odd),
        )
    in_range = [column for column in np.array(numbers).T if _SHORTEST <= column.min() <= column.max() <= _LONGEST]
    columns = [column for column in in_range if marked or np.diff(np.sort(column)).mean() >= 3]
    if marked and columns and len(set(columns[0])) < len(files):
        raise UserError(
            "Two files in {path} have the same wavelength. Keep each picture's bands in a folder of their own, or "
            "give a pattern.",
            path=name,
        )
    return columns[0] if len(columns) == 1 and len(set(columns[0])) == len(files) else None


def _channels(shot: Raster) -> Raster:
    """A TIFF's palette only tints a band for display, while that of a PNG or a BMP holds its values."""
    shot = shot if Path(shot.name).suffix.lower() in (".tif", ".tiff") else without_palette(shot)
    return replace(shot, bands=shot.bands[: 3 if len(shot.bands) >= 3 else 1])


def stacked(name: str, shots: list[Raster], wavelengths: Array | None) -> Raster:
    """A band from each image. No-data in any is no-data in all, as 0 or NaN.

    Behind a filter only some channels of a colour camera see the wall, so a colour shot gives its brightest. That rule
    is the same for the scene and its white frame, and keeps a saturated channel at the ceiling.
    """
    shots = list(map(_channels, shots))
    first = shots[0]
    for shot in shots:
        if (shot.grid.shape, shot.dtype) != (first.grid.shape, first.dtype):
            raise UserError(
                "{path} differs from {first} in size or bit depth, so they are not bands of one picture.",
                path=shot.name,
                first=first.name,
            )
    gaps = any(shot.nodata or shot.masked or shot.alpha is not None for shot in shots) or first.dtype.kind == "f"
    blank = np.nan if first.dtype.kind == "f" else 0

    def read(rows: slice, columns: slice) -> Array:
        parts = [shot.read(Window.from_slices(rows, columns)) for shot in shots]
        values = np.stack([channels.max(0) for channels, _ in parts])
        values[:, ~np.all([valid for _, valid in parts], 0)] = blank
        return values

    header = Header.plain(len(shots), wavelengths)._replace(
        factors=np.array([shot.header.factors[0] for shot in shots]),
        offsets=np.array([shot.header.offsets[0] for shot in shots]),
    )
    pixels = Pixels((len(shots), *first.grid.shape), first.dtype, read)
    return Raster.of(name, pixels, first.grid, header, nodata=(blank,) * gaps)
