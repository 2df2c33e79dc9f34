"""The region of a map that a point lies in, found without mapping more of the photograph than it reaches."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import shapely
from rasterio import Affine, features
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.outlines.boxes import Box, regions_in
from ..framework.messages import UserError
from ..framework.output import Output
from ..georeferencing.grid import grown, moved, overlap, spanning
from ..georeferencing.scale import crs_to_write
from ..vector.image_field import read_parts
from ..vector.legend import Entry, Legend
from ..vector.writing import write_layer
from .lesson import Lesson
from .options import ViewOptions
from .unpacked import Unpacked
from .view import map_view

REACH = 128
"""Pixels around the point that are looked at first."""
MOST_PIXELS = 32_000_000


def _labels(
    unpacked: Unpacked, window: Window, lesson: Lesson, legend: Legend, options: ViewOptions
) -> tuple[Array, Legend]:
    picture = replace(unpacked.picture, raster=replace(unpacked.picture.raster, area=window))
    view = map_view(unpacked._replace(picture=picture), lesson, legend, options)
    labels = np.empty(view.grid.shape, np.int16)
    for part, chunk in view.chunks:
        labels[part.toslices()] = chunk.labels
    return labels, view.legend


def _around(inside: Array, window: Window, margin: int) -> Window:
    """The pixels that are `inside`, of those in a window, and a margin."""
    rows, columns = np.flatnonzero(inside.any(1)) + window.row_off, np.flatnonzero(inside.any(0)) + window.col_off
    return grown(spanning(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1), margin)


def _region_at(
    unpacked: Unpacked, row: int, column: int, lesson: Lesson, legend: Legend, options: ViewOptions
) -> tuple[shapely.MultiPolygon, Entry] | None:
    """Along its pixels' edges, in map coordinates, and its class. There is none on no-data or outside the area."""
    raster, pixel = unpacked.picture.raster, Window(column, row, 1, 1)
    if not overlap(pixel, raster.area):
        return None
    # A speck is told from a region by its area, so a window must hold enough around the region to show that.
    margin = 3 + int(options.min_area)
    window = grown(pixel, REACH).intersection(raster.area)
    while window.width * window.height <= MOST_PIXELS:
        labels, classes = _labels(unpacked, window, lesson, legend, options)
        under = row - window.row_off, column - window.col_off
        if labels[under] < 0:
            return None
        _, regions, _ = regions_in(labels, Box.of(0, window.height, 0, window.width), exact=False)
        inside = regions == regions[under]
        needed = _around(inside, window, margin).intersection(raster.area)
        if overlap(needed, window) == needed:
            corner = Affine.translation(window.col_off, window.row_off)
            shapes = features.shapes(inside.view(np.uint8), inside, transform=corner)
            region = shapely.multipolygons([shapely.geometry.shape(shape) for shape, _ in shapes])
            return moved(region, raster.grid.transform).item(), classes[labels[under]]
        window = grown(needed, max(needed.width, needed.height) // 2 + REACH).intersection(raster.area)
    raise UserError("The region reaches over more than 30 megapixels. Draw a polygon around the part that you mean.")


def write_regions(
    output: Output, source: str, unpacked: Unpacked, lesson: Lesson, legend: Legend, options: ViewOptions
) -> int:
    """Those under the points of a layer, each once. It gives their number."""
    raster = unpacked.picture.raster
    grid, progress = raster.grid, raster.workspace.progress
    points = read_parts(source, grid, raster.name, progress.note, raster.workspace.in_batch)
    if shapely.get_dimensions(points).any():
        raise UserError("{path} must hold points only.", path=source)
    pixels = np.floor(shapely.get_coordinates(points)).astype(int).tolist()
    found = [_region_at(unpacked, row, column, lesson, legend, options) for column, row in pixels]
    if missed := found.count(None):
        progress.note("Points left out because they are not on the map: {count}.", count=missed)
    regions = dict(filter(None, found))
    crs = crs_to_write(grid.crs, grid.scale)
    names = np.array([entry.name for entry in regions.values()], object)
    layer = gpd.GeoDataFrame({"name": names}, geometry=list(regions), crs=crs.to_wkt() if crs else None)
    write_layer(output, layer, progress, "MultiPolygon")
    return len(regions)
