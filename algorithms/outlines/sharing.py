"""Finding the vertices and sides that polygons share."""

import numpy as np
import shapely

from ..kernel import Array, kernel
from .ragged import bounds_of
from .rings import Rings


@kernel
def _first_alike(pairs: Array) -> Array:
    """For each pair of whole numbers, the index of the first that equals it. A hash table, since sorting is slow."""
    size = 2 * len(pairs) + 1
    table, firsts = np.full(size, -1, np.int32), np.empty(len(pairs), np.int64)
    for i in range(len(pairs)):
        mixed = (pairs[i, 0] ^ pairs[i, 0] >> 29) * 0x2545F4914F6CDD1D + pairs[i, 1]
        slot = ((mixed ^ mixed >> 31) * 0x5851F42D4C957F2D >> 17) % size
        while table[slot] >= 0 and (pairs[table[slot], 0] != pairs[i, 0] or pairs[table[slot], 1] != pairs[i, 1]):
            slot = (slot + 1) % size
        table[slot] = firsts[i] = i if table[slot] < 0 else table[slot]
    return firsts


def vertex_names(xy: Array) -> Array:
    """For each vertex, the index of the first one in the same place."""
    return _first_alike(np.ascontiguousarray(xy + 0.0).view(np.int64))  # Adding turns -0 into 0.


def _sides(names: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """Of each side of closed rings: its first vertex, the names of its ends in order, and the first side like it."""
    starts = np.delete(np.arange(len(names)), bounds[1:] - 1)
    one, other = names[starts], names[starts + 1]
    ends = np.stack([np.minimum(one, other), np.maximum(one, other)], 1)
    return starts, ends, _first_alike(ends)


def _ragged(polygons: Array) -> tuple[Array, Array, Array]:
    """The vertices, less any that repeats the one before, and where the rings and the polygons begin."""
    _, xy, (bounds, shells) = shapely.to_ragged_array(polygons, include_z=False)
    is_new = np.diff(xy.view(complex).ravel(), prepend=np.nan) != 0
    is_new[bounds[:-1]] = True
    return xy.compress(is_new, axis=0), bounds_of(is_new)[bounds], shells.astype(np.int64)


def rings_of(polygons: Array) -> Rings:
    """Of single polygons that share their vertices. The first ring that has a side draws it."""
    xy, bounds, shells = _ragged(polygons)
    names = vertex_names(xy)
    starts, ends, alike = _sides(names, bounds)
    is_first = alike == np.arange(len(alike))
    draws = np.zeros(len(xy), bool)
    draws[starts] = is_first
    degrees = np.bincount(ends.compress(is_first, axis=0).ravel(), minlength=len(xy))
    return Rings(xy, bounds, shells, degrees[names] != 2, draws)


def shared_sides(polygons: Array) -> tuple[Array, Array]:
    """The pairs (n, 2) of single polygons that share any sides, and the length of those."""
    xy, bounds, shells = _ragged(polygons)
    starts, _, alike = _sides(vertex_names(xy), bounds)
    owners = np.repeat(np.arange(len(polygons)), np.diff(bounds[shells]))[starts]
    again = np.flatnonzero(owners[alike] != owners)
    pairs, which = np.unique(owners[alike[again]] << 32 | owners[again], return_inverse=True)
    lengths = np.abs(np.diff(xy.view(complex).ravel()))[starts[again]]
    return np.stack(np.divmod(pairs, 1 << 32), 1), np.bincount(which, lengths)


def with_shared_vertices(polygons: Array) -> Array:
    """Give each polygon the vertices of its neighbours that lie on its edges, which editing tends to leave out.

    Only a side that no second polygon has can lack any, and only the end of another such side can be missing.
    """
    if not len(polygons):
        return polygons
    xy, bounds, shells = _ragged(polygons)
    starts, ends, alike = _sides(vertex_names(xy), bounds)
    is_alone = np.bincount(alike)[alike] == 1
    starts, loose = starts[is_alone], np.unique(ends[is_alone])
    reach = 1e-8 * np.ptp(xy, axis=0).max()
    lines = shapely.linestrings(np.stack([xy[starts], xy[starts + 1]], 1))
    sides, vertices = shapely.STRtree(shapely.points(xy[loose])).query(lines, "dwithin", reach)
    points, sides, vertices = xy.view(complex).ravel(), starts[sides], loose[vertices]
    rings = np.searchsorted(bounds, [sides, vertices], "right") - 1
    owners, givers = np.searchsorted(shells, rings, "right") - 1
    along, left = np.abs(points[vertices] - points[sides]), np.abs(points[vertices] - points[sides + 1])
    is_missing = (owners != givers) & (np.minimum(along, left) > 0)
    if not is_missing.any():
        return polygons
    polygons, order = polygons.copy(), np.flatnonzero(is_missing)  # These are in the order of their owners.
    changed, firsts = np.unique(owners[order], return_index=True)
    for i, missing in zip(changed, np.split(vertices[order], firsts[1:]), strict=True):
        own = points[bounds[shells[i]] : bounds[shells[i + 1]]]
        added = np.setdiff1d(points[missing], own)
        if len(added):
            polygons[i] = shapely.snap(polygons[i], shapely.multipoints(np.c_[added.real, added.imag]), reach)
    return polygons
