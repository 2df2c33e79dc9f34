"""Polygons as a draughtsman holds them: rings of lines and true arcs, and each shared edge once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from ..kernel import Array, kernel
from .arc_recognition import inside_arcs
from .arcs import find_arcs


class Drafted(NamedTuple):
    """Arrays of (x, y, bulge): for each polygon its rings, shell first and not closed; and the edges between nodes."""

    rings: list[list[Array]]
    edges: list[Array]


@kernel
def _turns(points: Array, bounds: Array) -> Array:
    turns = np.empty(len(points))
    for ring in range(len(bounds) - 1):
        first, last = bounds[ring], bounds[ring + 1] - 1
        for i in range(first, last):
            turns[i] = np.angle(
                (points[i + 1] - points[i]) * np.conj(points[i] - points[i - 1 if i > first else last - 1])
            )
        turns[last] = turns[first]
    return turns


def _minor_arcs(path: Array) -> Array:
    """Halve the arcs of over 180°, which GDAL, and so QGIS, reads wrongly from DXF."""
    major = np.flatnonzero(np.abs(path[:, 2]) > 1)
    if not len(major):
        return path
    start, end, bulge = path[major, :2], path[major + 1, :2], path[major, 2:]
    path[major, 2] = np.tan(np.arctan(bulge[:, 0]) / 2)
    middle = (start + end) / 2 + (end - start)[:, ::-1] * (1, -1) * bulge / 2
    return np.insert(path, major + 1, np.c_[middle, path[major, 2]], 0)


def with_shared_vertices(polygons: Array) -> Array:
    """Give each polygon the vertices of its neighbours that lie on its edges, which editing tends to leave out."""
    faulty = np.flatnonzero(~shapely.is_empty(shapely.coverage_invalid_edges(polygons)))
    if not len(faulty):
        return polygons
    polygons, reach = polygons.copy(), 1e-8 * np.ptp(shapely.total_bounds(polygons).reshape(2, 2), axis=0).max()
    vertices = shapely.points(np.unique(shapely.get_coordinates(polygons[faulty]), axis=0))
    tree = shapely.STRtree(vertices)
    for i in faulty:
        near = vertices[tree.query(polygons[i].boundary, "dwithin", reach)]
        missing = shapely.difference(shapely.multipoints(near), shapely.extract_unique_points(polygons[i]))
        polygons[i] = polygons[i] if missing.is_empty else shapely.snap(polygons[i], missing, reach)
    return polygons


def draft(polygons: Array) -> Drafted:
    """Find the shared edges of single polygons whose neighbours share their vertices, and the arcs that we drew.

    Any other run of sides stays as it is, however round it looks.
    """
    if not len(polygons):
        return Drafted([], [])
    _, xy, (bounds, shells) = shapely.to_ragged_array(shapely.remove_repeated_points(polygons), include_z=False)
    points, bounds = xy[:, 0] + 1j * xy[:, 1], bounds.astype(np.int64)
    names = np.unique(points, return_inverse=True)[1]
    starts = np.delete(np.arange(len(xy)), bounds[1:] - 1)
    keys = np.minimum(names[starts], names[starts + 1]) * len(xy) + np.maximum(names[starts], names[starts + 1])
    sides, first = np.unique(keys, return_index=True)
    drawn = np.zeros(len(xy), bool)
    drawn[starts[first]] = True
    nodes = np.bincount(np.concatenate(np.divmod(sides, len(xy)))) != 2
    turns = _turns(points, bounds)
    curved = inside_arcs(points, turns, nodes[names], bounds)
    for begin, end in pairwise(bounds):  # A ring that meets no other begins where its turning changes most.
        if not nodes[names[begin:end]].any():
            change = np.abs(np.diff(turns[np.r_[end - 2, begin:end]], 2)).round(3)
            nodes[names[begin + np.lexsort((names[begin : end - 1], change, ~curved[begin : end - 1]))[-1]]] = True
    rings, edges = [], []
    for begin, end in pairwise(bounds):
        order = begin + (nodes[names[begin:end]].argmax() + np.arange(end - begin)) % (end - begin - 1)
        fixed = nodes[names[order]]
        path = np.c_[xy[order], find_arcs(xy[order], turns[order], fixed | ~curved[order], names[order])]
        kept = ~np.isnan(path[:, 2])
        path, order = path[kept], order[kept]
        rings.append(_minor_arcs(path.copy())[:-1])
        edges += [
            _minor_arcs(np.r_[path[a:b], path[b : b + 1] * (1, 1, 0)])
            for a, b in pairwise(np.flatnonzero(fixed[kept]))
            if drawn[order[a]]
        ]
    return Drafted([rings[a:b] for a, b in pairwise(shells)], edges)
