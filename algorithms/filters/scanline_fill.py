"""Scanline filling of polygons, by GDAL's rule: a polygon covers the pixels whose centres it holds.

rasterio hands GDAL each vertex as Python objects, which was most of the time of assessing a map.
"""

import numpy as np
import shapely

from ..kernel import Array, kernel


def _spans(polygons: Array, top: int, left: int, height: int, width: int) -> Array:
    """(n, 4): the polygon, the row, and the first column and the one after the last, of each run of pixels."""
    rings, owners = shapely.get_rings(polygons, return_index=True)
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    x, y = points[:, 0] - left, points[:, 1] - top
    is_edge, rows_above = ring_of[1:] == ring_of[:-1], np.ceil(y - 0.5).clip(0, height).astype(np.int64)

    def column_at(places: Array) -> Array:
        return np.floor(places + 0.5).clip(0, width).astype(np.int64)

    # An edge crosses the middle of each row from that of its upper end up to, but not with, that of its lower.
    edges = np.flatnonzero(is_edge & (rows_above[1:] != rows_above[:-1]))
    upper = edges + (y[edges] > y[edges + 1])
    lower = 2 * edges + 1 - upper
    counts = rows_above[lower] - rows_above[upper]
    rows = np.arange(counts.sum()) + (rows_above[upper] - counts.cumsum() + counts).repeat(counts)
    upper, lower = upper.repeat(counts), lower.repeat(counts)
    columns = column_at((rows + 0.5 - y[upper]) * (x[lower] - x[upper]) / (y[lower] - y[upper]) + x[upper])
    lines, columns = np.divmod(np.sort((owners[ring_of[upper]] * height + rows) * (width + 1) + columns), width + 1)
    crossed = np.c_[*np.divmod(lines[::2], height), columns[::2], columns[1::2]]

    # So an edge that runs along the middle of a row is left out if the ring lies above it. GDAL fills that too.
    level = np.flatnonzero(is_edge & (y[1:] == y[:-1]) & (y[1:] == rows_above[1:] + 0.5) & (y[1:] < height))
    level = level[(x[level] > x[level + 1]) != shapely.is_ccw(rings)[ring_of[level]]]
    ends = np.sort(column_at(np.c_[x[level], x[level + 1]]))
    return np.r_[crossed, np.c_[owners[ring_of[level]], rows_above[level], ends]]


@kernel
def _paint(spans: Array, marks: Array, lowest: Array, highest: Array) -> None:
    for i in range(len(spans)):
        mark, row, start, stop = marks[spans[i, 0]], spans[i, 1], spans[i, 2], spans[i, 3]
        low, high = lowest[row, start:stop], highest[row, start:stop]
        for x in range(len(low)):
            low[x] = mark if high[x] < 0 else min(low[x], mark)
            high[x] = max(high[x], mark)


def fill_polygons(polygons: Array, marks: Array, top: int, left: int, lowest: Array, highest: Array) -> None:
    """Keep the `lowest` and the `highest` of the polygons' `marks` on each pixel of a window, in which -1 is none."""
    _paint(np.ascontiguousarray(_spans(polygons, top, left, *lowest.shape)), marks.astype(np.int32), lowest, highest)
