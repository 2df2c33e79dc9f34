"""Polygons as a draughtsman holds them: rings of lines, true arcs and splines, and each shared edge once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from ..kernel import Array, kernel
from .arc_recognition import inside_arcs
from .arcs import find_arcs
from .splines import BETWEEN, KNOT, spline_marks


class Drafted(NamedTuple):
    """Paths: for each polygon its rings, shell first and not closed; and the edges between nodes.

    A path is an array of (x, y, bulge, mark), in which the mark is 1 for a vertex between the ends of a spline.
    `sides` has each edge as the polygons hold it, as indices into `vertices`.
    """

    rings: list[list[Array]]
    edges: list[Array]
    sides: list[Array]
    vertices: Array

    def edge_lines(self) -> Array:
        """The edges as lines."""
        owners = np.repeat(np.arange(len(self.sides)), [len(own) for own in self.sides])
        return np.asarray(shapely.linestrings(self.vertices[np.concatenate(self.sides)], indices=owners))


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


@kernel
def _minor_arcs(path: Array) -> Array:
    """A copy that ends on its last vertex. Arcs of over 180° are halved, as GDAL, and so QGIS, misreads them in DXF."""
    halved, made = np.zeros((2 * len(path), 4)), 0
    for i in range(len(path) - 1):
        x, y, bulge, mark = path[i, 0], path[i, 1], path[i, 2], path[i, 3]
        halved[made, 0], halved[made, 1], halved[made, 2], halved[made, 3], made = x, y, bulge, mark, made + 1
        if abs(bulge) > 1:
            dx, dy = path[i + 1, 0] - x, path[i + 1, 1] - y
            halved[made, 0], halved[made, 1] = x + (dx + dy * bulge) / 2, y + (dy - dx * bulge) / 2
            halved[made - 1, 2] = halved[made, 2] = np.tan(np.arctan(bulge) / 2)
            made += 1
    halved[made, 0], halved[made, 1] = path[-1, 0], path[-1, 1]
    return halved[: made + 1].copy()


def ended(ring: Array) -> Array:
    """A ring as a path whose last row is its end."""
    return np.concatenate((ring, ring[:1]))


@kernel
def circle_of(ring: Array) -> tuple[float, float, float]:
    """The centre and the radius of a ring that is a whole circle. For any other, the radius is 0."""
    first, radius = 0j, 0.0
    for i in range(len(ring)):
        start, bulge = complex(ring[i - 1, 0], ring[i - 1, 1]), ring[i - 1, 2]
        if not bulge:
            return 0.0, 0.0, 0.0
        centre = start + (complex(ring[i, 0], ring[i, 1]) - start) * complex(0.5, (1 / bulge - bulge) / 4)
        first, radius = (first, radius) if i else (centre, abs(start - centre))
        if abs(centre - first) > 1e-4 * radius:
            return 0.0, 0.0, 0.0
    return first.real, first.imag, radius


def _rounded(xy: Array, names: Array, curved: Array) -> Array:
    """The vertices, with the ends of the `curved` sides rounded to about a ten-thousandth of such a side.

    Those are ours, and their further digits would only lengthen a file. What a user drew stays exact.
    """
    if not len(curved):
        return xy
    is_ours = np.zeros(len(xy), bool)
    is_ours[names[curved]] = is_ours[names[curved + 1]] = True
    side = np.median(np.hypot(*(xy[curved + 1] - xy[curved]).T))
    return np.where(is_ours[names, None], xy.round(4 - int(np.floor(np.log10(side)))), xy)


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
    """Find the shared edges of single polygons that share their vertices, and the arcs and splines that we drew.

    Any other run of sides stays as it is, however round it looks.
    """
    if not len(polygons):
        return Drafted([], [], [], np.empty((0, 2)))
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
    marks = spline_marks(points, turns, nodes[names], bounds)
    in_arc = inside_arcs(points, turns, nodes[names] | (marks != 0), bounds)
    openness = np.select([in_arc | (marks == BETWEEN), marks == KNOT], [0, 1], 2)
    for begin, end in pairwise(bounds):  # A ring that meets no other begins where its turning changes most.
        if not nodes[names[begin:end]].any():
            change = np.abs(np.diff(turns[np.r_[end - 2, begin:end]], 2)).round(3)
            nodes[names[begin + np.lexsort((names[begin : end - 1], change, openness[begin : end - 1]))[-1]]] = True
    curved = starts[in_arc[starts] | in_arc[starts + 1]]
    table, is_node = np.c_[_rounded(xy, names, curved), np.zeros(len(xy)), marks > 0], nodes[names]
    rings, edges, chains = [], [], []
    for begin, end in pairwise(bounds):
        order = begin + (is_node[begin:end].argmax() + np.arange(end - begin)) % (end - begin - 1)
        fixed, path = is_node[order], table[order]
        path[:, 2] = find_arcs(xy[order], turns[order], fixed | ~in_arc[order], names[order])
        kept = ~np.isnan(path[:, 2])
        path = path[kept]
        rings.append(_minor_arcs(path)[:-1])
        for (a, first), (b, last) in pairwise(zip(fixed[kept].nonzero()[0], fixed.nonzero()[0], strict=True)):
            if drawn[order[first]]:
                edges.append(_minor_arcs(path[a : b + 1]))
                chains.append(order[first : last + 1])
    return Drafted([rings[a:b] for a, b in pairwise(shells)], edges, chains, xy)
