"""Areas and lengths of shapes that overlap, in a time that grows with their vertices and not with their pairs."""

from collections.abc import Iterator

import numpy as np
import shapely

from ..kernel import Array

MOST_VERTICES = 8000
"""In a cell. An overlay's time grows faster than its vertices, so larger cells are cut in two."""
CUT = 0.4937
"""Where a cell is cut: a little off the middle, where nobody draws a line."""


def single_parts(shapes: Array, dimensions: Array) -> tuple[Array, Array]:
    """The single parts that are of each shape's own dimension, and the index of the shape of each."""
    parts, owners = shapely.get_parts(shapes, return_index=True)
    kept = (shapely.get_dimensions(parts) == dimensions[owners]) & ~shapely.is_empty(parts)
    return parts[kept], owners[kept]


def clipped(shapes: Array, area: shapely.Geometry) -> tuple[Array, Array]:
    """The single parts of single shapes that lie in an area, and the index of the shape of each."""
    shapely.prepare(area)
    near = np.flatnonzero(shapely.intersects(area, shapes))
    inside = shapes[near]
    crossing = ~shapely.covers(area, inside)
    inside[crossing] = shapely.intersection(inside[crossing], area)
    parts, owners = single_parts(inside, shapely.get_dimensions(shapes[near]))
    return parts, near[owners]


def _halves(shapes: Array, owners: Array) -> Iterator[tuple[Array, Array]]:
    bounds = shapely.bounds(shapes)
    low, high = bounds[:, :2].min(0), bounds[:, 2:].max(0)
    axis = int(np.argmax(high - low))
    cut = low[axis] + CUT * (high - low)[axis]
    before, after = bounds[:, 2 + axis] <= cut, bounds[:, axis] > cut
    crossing = np.flatnonzero(~before & ~after)
    for whole, side in ((before, 2 + axis), (after, axis)):
        box = np.r_[2 * low - high, 2 * high - low] + (-1, -1, 1, 1) * (high - low).max(keepdims=True)
        box[side] = cut
        parts, index = clipped(shapes[crossing], shapely.box(*box))
        yield np.concatenate([shapes[whole], parts]), np.r_[owners[whole], owners[crossing[index]]]


def _vertices(shapes: Array) -> int:
    return int(shapely.get_num_coordinates(shapes).sum())


def cells(shapes: Array) -> Iterator[tuple[Array, Array]]:
    """Single shapes, cut along a k-d tree. For each of its cells: the parts in it, and the index of each one's shape.

    Whatever is measured in each cell adds up to the measure of the whole.
    """
    pending = [(shapes, np.arange(len(shapes)))] if len(shapes) else []
    while pending:
        parts, owners = pending.pop()
        count = _vertices(parts)
        halves = list(_halves(parts, owners)) if count > MOST_VERTICES else []
        sizes = [_vertices(half) for half, _ in halves]
        # Cutting does not help with shapes that are all heaped on one another.
        if halves and max(sizes) < count and sum(sizes) < 1.5 * count:
            pending += [half for half in halves if len(half[0])]
        else:
            yield parts, owners


def dissolved(polygons: Array, groups: Array) -> tuple[Array, Array]:
    """The union of each group's polygons as single polygons, and the group of each. For the polygons of one cell."""
    found = np.unique(groups)
    unions = np.empty(len(found), object)
    unions[:] = [shapely.disjoint_subset_union_all(polygons[groups == group]) for group in found]
    parts, index = shapely.get_parts(unions, return_index=True)
    return parts, found[index]


def covered_area(polygons: Array) -> float:
    """The area that single polygons cover, counting overlaps once."""
    return float(sum(shapely.disjoint_subset_union_all(parts).area for parts, _ in cells(polygons)))
