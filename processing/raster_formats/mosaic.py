"""Georeferenced tiles as one raster."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..georeferencing.grid import AS_SHOWN, moved, overlap, spanning, within
from ..raster.header import Header
from ..raster.palette import in_colours
from ..raster.pixels import Pixels
from ..raster.raster import Raster
from ..vector.legend import Entry
from .class_names import stated_legend, with_classes
from .gdal import check_size
from .gdal_reader import GdalReader


def placed_among(rasters: dict[Path, Raster]) -> dict[Path, Raster]:
    """Those that have a place. Of parts that were cut from a plain picture, the first looks as if it had none."""
    placed = {file: raster for file, raster in rasters.items() if raster.grid.crs or raster.grid.transform != AS_SHOWN}
    in_pixels = all(raster.grid.transform.a == 1 and not raster.grid.crs for raster in placed.values())
    return rasters if placed and in_pixels and len(rasters) == len(placed) + 1 else placed


def _footprints(tiles: list[Raster], onto: Affine) -> Array:
    """The tiles' outlines, in the pixels of a grid with that transform."""
    boxes = [shapely.box(0, 0, tile.grid.width, tile.grid.height) for tile in tiles]
    return np.array(
        [moved(np.array(box), ~onto @ tile.grid.transform)[()] for box, tile in zip(boxes, tiles, strict=True)]
    )


def lie_apart(rasters: list[Raster]) -> bool:
    """Whether georeferenced rasters show different places. The bands of one picture may be a few pixels off."""
    if len(rasters) < 2:
        return False
    outlines = _footprints(rasters, rasters[0].grid.transform)
    shared = shapely.area(shapely.intersection(outlines, outlines[0]))
    return bool((shared < 0.9 * np.maximum(shapely.area(outlines), outlines[0].area)).any())


def without_open_file(tile: Raster) -> Raster:
    """Opening its file for each read, since a survey has more tiles than a program may keep open."""
    if not isinstance(tile.pixels.read, GdalReader):
        return tile
    file = tile.file

    def read(rows: slice, columns: slice) -> Array:
        with rasterio.open(file) as source:
            return np.asarray(source.read(window=Window.from_slices(rows, columns)))

    tile.pixels.read.close()
    return replace(tile, pixels=Pixels(tile.pixels.shape, tile.dtype, read))


def _header(tile: Raster) -> Header:
    return Header._make(None if part is None else part[list(tile.bands)] for part in tile.header)


def _check_alike(tile: Raster, first: Raster) -> None:
    headers = zip(_header(tile), _header(first), strict=True)
    alike = tile.dtype == first.dtype and all(np.array_equal(np.array(one), np.array(other)) for one, other in headers)
    if not alike or tile.grid.crs != first.grid.crs:
        raise UserError(
            "{path} differs from {first} in its bands, bit depth or coordinate system, so they are not "
            "tiles of one picture. Move one of them, or give a pattern such as tile_*.tif.",
            path=tile.name,
            first=first.name,
        )


def _classes(tiles: list[Raster]) -> list[Entry]:
    """Of all the tiles, which must agree on what a code means."""
    known: dict[int, tuple[Entry, Raster]] = {}
    for tile in tiles:
        for entry in stated_legend(tile):
            earlier, other = known.setdefault(entry.code, (entry, tile))
            if earlier.name != entry.name:
                raise UserError(
                    "{path} and {first} give the code {code} to different classes, so they cannot be joined. Map the "
                    "whole folder of tiles in one run, or apply one model to them all.",
                    path=tile.name,
                    first=other.name,
                    code=entry.code,
                )
    return [entry for entry, _ in known.values()]


def _tile_part(tile: Raster, to_tile: Affine, part: Window) -> tuple[Array, Array]:
    """A tile's values and validity in a window of the mosaic. Off the mosaic's grid, the nearest pixels serve."""
    if np.allclose([to_tile.a, to_tile.b, to_tile.d, to_tile.e], [1, 0, 0, 1], 0, 1e-7):
        left, top = np.floor(to_tile @ (part.col_off + 0.5, part.row_off + 0.5)).astype(int).tolist()
        return tile.read(Window(left, top, part.width, part.height))
    down, across = np.mgrid[part.toslices()] + 0.5
    columns, rows = np.floor(to_tile @ (across, down)).astype(int)
    source = spanning(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    values, valid = tile.read(source)
    rows, columns = rows - source.row_off, columns - source.col_off
    return values[:, rows, columns], valid[rows, columns]


def mosaic(name: str, tiles: list[Raster]) -> Raster:
    """On the grid of the finest tile, with no-data in the gaps.

    Where tiles overlap, the finer is on top, and of equals the later. A tile's no-data hides nothing.
    """
    classes = _classes(tiles)
    colours = [(tile.colour_table, tile.encoding.mode, tile.encoding.profile) for tile in tiles]
    if not classes and colours.count(colours[0]) < len(tiles):
        tiles = list(map(in_colours, tiles))
    for tile in tiles:
        _check_alike(tile, tiles[0])
    tiles = sorted(tiles, key=lambda tile: -round(float(np.log(abs(tile.grid.transform.determinant))), 3))
    finest = tiles[-1]
    bounds = shapely.bounds(_footprints(tiles, finest.grid.transform)).round().astype(int)
    left, top = bounds[:, :2].min(0).tolist()
    bounds -= (left, top, left, top)
    width, height = bounds[:, 2:].max(0).tolist()
    count, dtype = len(finest.bands), finest.dtype
    check_size(name, count, height, width)
    grid = finest.grid.part(Window(left, top, width, height))

    def read(rows: slice, columns: slice) -> Array:
        window = Window.from_slices(rows, columns)
        planes = np.zeros((count + 1, window.height, window.width), dtype)  # The last is the alpha.
        reached = (bounds[:, :2] < (columns.stop, rows.stop)) & (bounds[:, 2:] > (columns.start, rows.start))
        for i in np.flatnonzero(reached.all(1)):
            if part := overlap(window, spanning(*bounds[i, [1, 0, 3, 2]])):
                values, valid = _tile_part(tiles[i], ~tiles[i].grid.transform @ grid.transform, part)
                target = planes[:, *within(part, window).toslices()]
                np.copyto(target[:count], values, where=valid)
                target[count][valid] = 1
        return planes

    whole = replace(
        finest,
        name=name,
        file=name,
        pixels=Pixels((count + 1, height, width), dtype, read),
        grid=grid,
        area=grid.whole,
        bands=tuple(range(count)),
        roles=tuple(finest.roles[band] for band in finest.bands),
        header=_header(finest),
        nodata=(),
        alpha=count,
        masked=False,
    )
    return with_classes(whole, classes)
