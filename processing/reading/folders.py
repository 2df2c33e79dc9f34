"""A folder of band images as one raster."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..messages import UserError
from .files import PHOTOS, listed
from .header import Header
from .lazy import lazy_pixels
from .raster import Raster


def _numbers(path: Path) -> list[float]:
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", path.stem)]


def _is_ours(path: Path) -> bool:
    with rasterio.open(path) as source:
        return "DANQING" in source.tags()


def band_files(name: str) -> list[Path]:
    """The images of a folder or of a pattern such as `wall/*.tif`, in counting order. Empty for anything else.

    Our own outputs are left out, since users save them in the same folder.
    """
    if (found := listed(name)) is None:
        return []
    files = [file for file in found if file.suffix.lower() in PHOTOS and not _is_ours(file)]
    if not files:
        raise UserError("{path} holds no band images ({endings}).", path=name, endings=", ".join(PHOTOS))
    return sorted(files, key=lambda file: (_numbers(file), file.name))


def _named_wavelengths(name: str, files: list[Path]) -> Array | None:
    """The number before "nm" or, failing that, the only one in the names that spreads like wavelengths."""
    marked = [re.findall(r"(\d+(?:\.\d+)?)[ _]?nm", file.stem, re.IGNORECASE) for file in files]
    numbers = [[float(found[-1])] if found else [] for found in marked] if any(marked) else list(map(_numbers, files))
    counts = list(map(len, numbers))
    if odd := [file.name for file, count in zip(files, counts, strict=True) if count != max(counts, key=counts.count)]:
        raise UserError(
            "These files in {path} are not named like the other bands: {names}. Move them, or give a pattern such as "
            "band_*.tif.",
            path=name,
            names=", ".join(odd),
        )
    columns = [
        c
        for c in np.array(numbers).T
        if 200 <= c.min() <= c.max() <= 2600 and (any(marked) or np.diff(np.sort(c)).mean() >= 3)
    ]
    if any(marked) and columns and len(set(columns[0])) < len(files):
        raise UserError(
            "Two files in {path} have the same wavelength. Keep each picture's bands in a folder of their own, or "
            "give a pattern.",
            path=name,
        )
    return columns[0] if len(columns) == 1 and len(set(columns[0])) == len(files) else None


def stacked(name: str, files: list[Path], bands: list[Raster]) -> Raster:
    """The first band of each image. No-data in any is no-data in all, as 0 or NaN."""
    first = bands[0]
    for band in bands:
        if (band.grid.shape, band.dtype) != (first.grid.shape, first.dtype):
            raise UserError(
                "{path} differs from {first} in size or bit depth, so they are not bands of one picture.",
                path=band.name,
                first=first.name,
            )
    gaps = any(band.nodata or band.masked or band.alpha is not None for band in bands) or first.dtype.kind == "f"
    blank = np.nan if first.dtype.kind == "f" else 0

    def read(rows: slice, columns: slice) -> Array:
        parts = [replace(band, bands=band.bands[:1]).read(Window.from_slices(rows, columns)) for band in bands]
        values = np.concatenate([part[0] for part in parts])
        values[:, ~np.all([part[1] for part in parts], 0)] = blank
        return values

    count, wavelengths = len(bands), _named_wavelengths(name, files) if len(files) > 1 else None
    pixels = lazy_pixels((count, *first.grid.shape), first.dtype, read)
    return Raster.of(name, pixels, first.grid, Header.plain(count, wavelengths), nodata=(blank,) * gaps)
