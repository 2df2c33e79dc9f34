"""A photograph unpacked on disk, from which any pixel can be had at once."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.kept import Kept, replacing, version
from ..framework.options import RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid, moved
from ..images.opening import narrowed
from ..images.picture import Picture, open_picture
from ..raster.header import Header
from ..raster.pixels import Pixels
from ..raster.raster import RGB, Raster
from ..vector.rasterize import Rasterizer


def _of_bytes(rgba: Array, name: str, grid: Grid, **others: Any) -> Picture:
    pixels = Pixels(rgba.shape, rgba.dtype, lambda rows, columns: rgba[:, rows, columns])
    return Picture(Raster.of(name, pixels, grid, Header.plain(3), roles=RGB, alpha=3, **others), 255)


class Unpacked(NamedTuple):
    """A `picture` that reads from `rgba`, the sRGB bytes and validity in a `file`, whose name stands for them."""

    picture: Picture
    rgba: Array
    file: Path

    def thinned_out(self, most: int) -> tuple[Picture, Affine]:
        """The area in at `most` so many of its own pixels, so that no colours mix; and the scaling to those."""
        raster, area = self.picture.raster, self.picture.raster.area
        step = max((area.width * area.height / most) ** 0.5, 1)
        height, width = max(int(area.height / step), 1), max(int(area.width / step), 1)
        rows = area.row_off + ((np.arange(height) + 0.5) * area.height / height).astype(int)
        columns = area.col_off + ((np.arange(width) + 0.5) * area.width / width).astype(int)
        shrunk = Affine.scale(width / area.width, height / area.height)
        grid = replace(raster.grid, height=height, width=width, transform=raster.area_grid.transform @ ~shrunk)
        stencil = raster.stencil and Rasterizer(moved(raster.stencil.parts, ~grid.transform @ raster.grid.transform))
        rgba = np.stack([band[np.ix_(rows, columns)] for band in self.rgba])
        return _of_bytes(rgba, raster.name, grid, stencil=stencil, workspace=raster.workspace), shrunk


_last = Kept[Unpacked](1)


def _write(picture: Picture, path: Path) -> None:
    rgba = np.lib.format.open_memmap(path, "w+", np.uint8, (4, *picture.raster.grid.shape))
    for window, (rgb, valid) in picture.raster.map_chunks(lambda chunk: (chunk.values, chunk.valid), picture.read):
        rgba[:3, *window.toslices()], rgba[3, *window.toslices()] = rgb, valid


def _unpacked(options: RasterOptions, file: Path, workspace: Workspace) -> Unpacked:
    picture = open_picture(RasterOptions(**vars(options) | {"extent": None, "mask": None}), workspace)
    if not file.exists():
        with replacing(file) as unfinished:
            _write(picture, unfinished)
    rgba = np.asarray(np.load(file, "r"))
    return Unpacked(_of_bytes(rgba, picture.raster.name, picture.raster.grid, file=str(file)), rgba, file)


def open_unpacked(options: RasterOptions, cache: str | None, workspace: Workspace) -> Unpacked:
    """A tool's `input`, with its extent and mask. The file is in the folder `cache`, or else lasts for this run."""
    workspace.progress.stage("Preparing the photograph", 0.1)
    folder = Path(cache).absolute() if cache else workspace.scratch
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{hashlib.sha256(repr((version(options.input), options.nodata)).encode()).hexdigest()}.npy"
    last = _last if cache else Kept[Unpacked](1)
    picture, rgba, _ = last.get((file, options.crs, options.pixel_size), lambda: _unpacked(options, file, workspace))
    raster = narrowed(replace(picture.raster, workspace=workspace), options.extent, options.mask)
    return Unpacked(replace(picture, raster=raster), rgba, file)
