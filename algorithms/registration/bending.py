"""Geometries under a smooth mapping that bends straight lines."""

from collections.abc import Callable

import numpy as np
import shapely

from ..kernel import Array

Mapping = Callable[[Array], Array]
"""Of points (n, 2)."""
MOST_HALVINGS = 14


def bent_lines(points: Array, starts: Array, mapping: Mapping, tolerance: float) -> tuple[Array, Array]:
    """Map lines, halving each side until it stays within `tolerance` of its true curve.

    `starts` are the indices in `points` (n, 2) where each line begins, and then n. A side is divided in the same way
    from either end, so polygons that shared it still do.
    """
    mapped = mapping(points)
    open_sides = np.setdiff1d(np.arange(len(points)), starts - 1)
    for _ in range(MOST_HALVINGS):
        a, b = points[open_sides], points[open_sides + 1]
        ends = mapped[open_sides], mapped[open_sides + 1]
        middles = (a + b) / 2
        bowed = np.zeros(len(a), bool)
        for between in middles, (a + middles) / 2, (b + middles) / 2:  # The middle of an S lies on its chord.
            u, v = ends - mapping(between)
            bowed |= np.abs(u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) > tolerance * np.hypot(*(ends[0] - ends[1]).T)
        if not bowed.any():
            break
        halved = open_sides[bowed]
        points = np.insert(points, halved + 1, middles[bowed], 0)
        mapped = np.insert(mapped, halved + 1, mapping(middles[bowed]), 0)
        starts = starts + np.searchsorted(halved, starts)
        open_sides = ((halved + np.arange(len(halved)))[:, None] + (0, 1)).ravel()
    return mapped, starts


def bent(geometries: Array, mapping: Mapping, tolerance: float) -> Array:
    """Geometries of any kind, as `bent_lines` maps them."""
    found = geometries.copy()
    kinds = np.where(shapely.is_empty(geometries), -1, shapely.get_type_id(geometries))
    for kind in set(kinds.tolist()) - {-1}:
        own = kinds == kind
        if kind in (shapely.GeometryType.POINT, shapely.GeometryType.MULTIPOINT):
            found[own] = shapely.transform(geometries[own], mapping)
        elif kind == shapely.GeometryType.GEOMETRYCOLLECTION:
            parts, owners = shapely.get_parts(geometries[own], return_index=True)
            found[own] = shapely.geometrycollections(bent(parts, mapping, tolerance), indices=owners)
        else:
            form, points, (starts, *groups) = shapely.to_ragged_array(geometries[own], include_z=False, include_m=False)
            points, starts = bent_lines(points, starts, mapping, tolerance)
            found[own] = shapely.from_ragged_array(form, points, (starts, *groups))
    return found


def linearised(mapping: Mapping, point: Array, step: float) -> Array:
    """The affine transformation (3 by 3) that agrees with a mapping at a point, and a small `step` from it."""
    here, *beside = mapping(point + step * np.array([(0, 0), (1, 0), (0, 1)]))
    linear = (np.array(beside) - here).T / step
    return np.r_[np.c_[linear, here - linear @ point], [(0, 0, 1)]]
