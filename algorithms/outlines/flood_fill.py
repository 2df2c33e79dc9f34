"""Flood fill of the regions under points, through a class map that may be too large to hold."""

import zlib
from collections.abc import Callable, Iterator

import numpy as np
import shapely

from ..kernel import Array
from .boxes import BLOCK, Box, Labels, blocks_of, regions_in

REACH = 8
"""Pixels by which a smooth outline may stray from the boundary of its region."""


class ConflictError(ValueError):
    """Two seeds give different labels to one region. The arguments are the row and column of a pixel of it."""


def _deepest_pixel(labels: Labels, near: Box, polygon: shapely.Polygon, label: int) -> Array | None:
    """Row and column of the pixel of a polygon's class that lies deepest in it, within a box."""
    pixels = np.argwhere(labels[near] == label) + near.corner
    if not len(pixels):
        return None
    top, bottom, left, right = near.sides
    piece = polygon.intersection(shapely.box(left, top, right, bottom))
    centres = shapely.points(pixels[:, ::-1] + 0.5)
    depth = shapely.distance(piece.boundary, centres) * np.where(shapely.contains(piece, centres), 1, -1)
    return np.asarray(pixels[depth.argmax()])


def seeds_of(labels: Labels, points: Array, new: Array, draw: Callable[[], tuple[Array, Array]] | None) -> Array:
    """(row, column, `new` label) for each point on the map, at a pixel of the polygon that the point lies in.

    Near a smooth outline that may not be the pixel under it. Only then is `draw` asked for polygons and their labels.
    """
    pixels = np.floor(shapely.get_coordinates(points)[:, ::-1]).astype(np.int64)
    on_map = ((pixels >= 0) & (pixels < labels.shape)).all(1)
    seeds = np.c_[pixels, new][on_map]
    views = [Box.of(row, row + 1, column, column + 1).grown(REACH, labels.shape) for row, column, _ in seeds]
    near_outline = np.flatnonzero([np.ptp(labels[view]) > 0 for view in views])
    if draw and len(near_outline):
        polygons, classes = draw()
        for point, polygon in shapely.STRtree(polygons).query(points[on_map][near_outline], "within").T:
            i = near_outline[point]
            pixel = _deepest_pixel(labels, views[i], polygons[polygon], classes[polygon])
            if pixel is not None:
                seeds[i, :2] = pixel
    return seeds


def _spread(labels: Labels, block: Box, seeds: Array, chosen: dict[int, int], exact: bool) -> list[Array]:
    """Add the regions under a block's seeds to those `chosen`, and give the seeds that they sow in the next blocks."""
    seen = block.grown(1, labels.shape)
    old, regions, _ = regions_in(labels, seen, exact)
    rim = np.ones(regions.shape, bool)
    rim[block.within(seen)] = False
    rim_pixels = np.argwhere(rim) + seen.corner
    rim_regions = regions[rim]
    sown = []
    for row, column, label in seeds.tolist():
        pixel = row - seen.rows.start, column - seen.columns.start
        region = regions[pixel]
        if old[pixel] >= 0 and region not in chosen:
            chosen[region] = label
            reached = rim_pixels[rim_regions == region]
            sown.append(np.c_[reached, np.full(len(reached), label)])
        elif chosen.get(region, label) != label:
            raise ConflictError(row, column)
    return sown


def _new_labels(labels: Labels, block: Box, chosen: dict[int, int], exact: bool) -> Array:
    seen = block.grown(1, labels.shape)
    _, regions, areas = regions_in(labels, seen, exact)
    new = np.full(len(areas), -1, np.int16)
    new[list(chosen)] = list(chosen.values())
    return np.asarray(new[regions[block.within(seen)]])


def flood_fill(labels: Labels, seeds: Array, *, exact: bool = False) -> Iterator[tuple[Box, Array]]:
    """Each block that a seed (row, column, label) reaches through its region, and its new labels, with -1 elsewhere.

    All are found before the first is given, so they may be written to `labels` as they come.
    """
    blocks = list(blocks_of(labels.shape))
    across = -(-labels.shape[1] // BLOCK)
    chosen: list[dict[int, int]] = [{} for _ in blocks]
    while len(seeds):
        homes = seeds[:, 0] // BLOCK * across + seeds[:, 1] // BLOCK
        here = homes == homes[0]
        sown = _spread(labels, blocks[homes[0]], seeds[here], chosen[homes[0]], exact)
        seeds = np.concatenate([seeds[~here], *sown])
    changes = [
        (block, zlib.compress(_new_labels(labels, block, regions, exact).tobytes(), 1))
        for block, regions in zip(blocks, chosen, strict=True)
        if regions
    ]
    for block, packed in changes:
        yield block, np.frombuffer(zlib.decompress(packed), np.int16).reshape(block.rows.stop - block.rows.start, -1)
