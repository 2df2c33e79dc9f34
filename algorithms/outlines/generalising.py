"""Leaving out of a coverage what is too small to be seen."""

from typing import NamedTuple

import numpy as np
import shapely

from ..kernel import Array
from .sharing import shared_sides
from .specks import absorbed_among
from .tracing import join_pairs

MOST_LOST = 0.5
"""A class that would lose more than this share of its area keeps its specks, since it lives in them."""
WORTHWHILE = 0.5
"""Thinning turns arcs into sides, so it is done only if it leaves less than this share of the vertices."""


class Generalised(NamedTuple):
    """The `polygons` and their `classes`, the index of the one that each has grown from, and what was done."""

    polygons: Array
    classes: Array
    sources: Array
    speck_count: int
    thinned: bool


def _without_specks(polygons: Array, classes: Array, least: float, colours: Array) -> tuple[Array, Array, Array, int]:
    areas = shapely.area(polygons)
    lives_in_specks = np.bincount(classes, areas * (areas < least)) > MOST_LOST * np.bincount(classes, areas)
    judged = np.where(lives_in_specks[classes], np.maximum(areas, least), areas)
    pairs, lengths = shared_sides(polygons)
    new = absorbed_among(pairs, np.ceil(100 * lengths / np.sqrt(least)), classes, judged, least, colours)
    one, other = pairs.T
    groups = join_pairs(len(polygons), pairs[(new[one] == new[other]) & (classes[one] != classes[other])])
    order = np.lexsort((-areas, new != classes, groups))
    members = np.split(order, 1 + np.flatnonzero(np.diff(groups[order])))
    sources = np.array([own[0] for own in members])
    merged = polygons[sources]
    merged[:] = [shapely.coverage_union_all(polygons[own]) if len(own) > 1 else polygons[own[0]] for own in members]
    parts, owners = shapely.get_parts(merged, return_index=True)
    return parts, sources[owners], new[sources[owners]], int(np.count_nonzero(new != classes))


def generalise(polygons: Array, classes: Array, least: float, tolerance: float, colours: Array) -> Generalised:
    """Polygons with an area under `least` join a neighbour, as in `absorb_specks`. Then the edges are thinned.

    That is by Visvalingam and Whyatt's method, which drops a vertex whose triangle is under `tolerance` squared.
    Neighbours keep one edge between them, and no edges come to cross.
    """
    polygons, sources, classes, count = _without_specks(polygons, classes.astype(np.int16), least, colours)
    thinned = shapely.coverage_simplify(polygons, tolerance)
    is_thinned = shapely.get_num_coordinates(thinned).sum() < WORTHWHILE * shapely.get_num_coordinates(polygons).sum()
    return Generalised(thinned if is_thinned else polygons, classes, sources, count, bool(is_thinned))
