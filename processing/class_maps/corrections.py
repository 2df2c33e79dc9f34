"""The user's corrections: a point relabels the polygon under it, and a polygon or line overwrites what it covers."""

import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import within
from ..raster.raster import Raster
from ..vector.image_field import on_image
from ..vector.labels import field_named
from ..vector.layers import read_layer
from ..vector.legend import Legend, check_count, matched
from ..vector.rasterize import Rasterizer
from ..vector.samples import Marks, marks_of
from .stored_map import StoredMap

REACH = 8
"""Pixels by which a smooth outline may stray from the edge of its region."""


def read_corrections(job: Job, raster: Raster, legend: Legend) -> Marks:
    """This image's `corrections` on the output's pixels. Their legend is the map's, and then any new classes."""
    layer = read_layer(job.corrections)
    field = job.corrections_field or field_named(layer, job.values.get("class_field") or "")
    own = on_image(layer, job.input)
    marks = marks_of(job, layer, own, job.corrections, field, raster.grid, job.input, may_miss=job.in_batch)[0]
    extended, indices = matched(legend, marks.legend, marks.coded)
    check_count(len(extended), job.corrections)
    parts = shapely.transform(marks.parts, lambda xy: xy - (raster.area.col_off, raster.area.row_off))
    marks = replace(marks, legend=extended, parts=parts, labels=np.array(indices)[marks.labels])
    marks = marks.of_classes(np.union1d(np.arange(len(legend)), marks.labels))
    if added := marks.legend[len(legend) :]:
        job.note("The corrections add the classes: {names}.", names=", ".join(entry.name for entry in added))
    return marks


def _flood(stored: StoredMap, seeds: Array) -> list[dict[int, int]]:
    """For each cell, the new label of every region that joins a seed (row, column, label), through any other cells."""
    windows = stored.windows
    edges = np.array([np.ravel(window.toranges()) for window in windows])
    chosen: list[dict[int, int]] = [{} for _ in windows]
    while len(seeds):
        (row, column, _), (rows, columns, _) = seeds[0], seeds.T
        i = np.flatnonzero(
            (edges[:, 0] <= row) & (row < edges[:, 1]) & (edges[:, 2] <= column) & (column < edges[:, 3])
        )[0]
        here = (edges[i, 0] <= rows) & (rows < edges[i, 1]) & (edges[i, 2] <= columns) & (columns < edges[i, 3])
        seen = stored.around(windows[i], 1)
        labels, regions, _ = stored.regions(seen)
        rim = np.ones(regions.shape, bool)
        rim[within(windows[i], seen).toslices()] = False
        (rim_rows, rim_columns), onward = np.nonzero(rim), [seeds[~here]]
        for y, x, label in (seeds[here] - (seen.row_off, seen.col_off, 0)).tolist():
            region = regions[y, x]
            if labels[y, x] >= 0 and region not in chosen[i]:
                chosen[i][region], reached = label, regions[rim_rows, rim_columns] == region
                onward.append(
                    np.c_[rim_rows + seen.row_off, rim_columns + seen.col_off, np.full(len(reached), label)][reached]
                )
            elif chosen[i].get(region, label) != label:
                x, y = stored.grid.transform @ (x + seen.col_off, y + seen.row_off)
                raise UserError(
                    "Two correction points give different classes to the one region near {x:.10g}, {y:.10g}. Remove "
                    "one, or draw polygons.",
                    x=x,
                    y=y,
                )
        seeds = np.concatenate(onward)
    return chosen


def _pixel_of(stored: StoredMap, near: Window, polygon: shapely.Polygon, label: int) -> Array | None:
    """Row and column of the pixel of a polygon's class that lies deepest in it, within a window."""
    pixels = np.argwhere(stored.labels(near) == label) + np.array([near.row_off, near.col_off])
    if not len(pixels):
        return None
    (top, bottom), (left, right) = near.toranges()
    piece = polygon.intersection(shapely.box(left, top, right, bottom))
    centres = shapely.points(pixels[:, ::-1] + 0.5)
    depth = shapely.distance(piece.boundary, centres) * np.where(shapely.contains(piece, centres), 1, -1)
    return np.asarray(pixels[depth.argmax()])


def _seeds(stored: StoredMap, points: Array, labels: Array, draw: Callable[[], tuple[Array, Array]]) -> Array:
    """(row, column, label) for each point on the map, at a pixel of the polygon that the point lies in.

    Near an edge that may not be the pixel under it, and only then are the polygons drawn.
    """
    pixels = np.floor(shapely.get_coordinates(points)[:, ::-1]).astype(np.int64)
    on_map = ((pixels >= 0) & (pixels < stored.grid.shape)).all(1)
    points, seeds = points[on_map], np.c_[pixels, labels][on_map]
    views = [stored.around(Window(column, row, 1, 1), REACH) for row, column, _ in seeds.tolist()]
    near_edge = np.flatnonzero([np.ptp(stored.labels(view)) > 0 for view in views])
    if len(near_edge) and not stored.exact:
        polygons, classes = draw()
        for point, polygon in shapely.STRtree(polygons).query(points[near_edge], "within").T:
            i = near_edge[point]
            pixel = _pixel_of(stored, views[i], polygons[polygon], classes[polygon])
            if pixel is not None:
                seeds[i, :2] = pixel
    return seeds


def apply_points(stored: StoredMap, points: Array, labels: Array, draw: Callable[[], tuple[Array, Array]]) -> None:
    """Give each point's label to the polygon that it lies in. `draw` gives the map's polygons and their labels."""
    chosen = _flood(stored, _seeds(stored, points, labels, draw))
    # A cell's regions reach into its neighbours, so all changes are found, and kept packed, before any is made.
    changes = []
    for window, new_labels in zip(stored.windows, chosen, strict=True):
        if new_labels:
            seen = stored.around(window, 1)
            _, regions, areas = stored.regions(seen)
            new = np.full(len(areas), -1, np.int16)
            new[list(new_labels)] = list(new_labels.values())
            changes.append((window, zlib.compress(new[regions[within(window, seen).toslices()]].tobytes(), 1)))
    for window, packed in changes:
        unpacked = np.frombuffer(zlib.decompress(packed), np.int16)
        stored.relabel(window, unpacked.reshape(window.height, window.width), sure=True)


def apply_shapes(stored: StoredMap, shapes: Rasterizer, labels: Array) -> None:
    """Overwrite what polygons and lines cover, the later over the earlier."""
    for window in stored.windows:
        stored.relabel(window, shapes.rasterize(window, labels), sure=True)
