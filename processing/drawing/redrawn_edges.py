"""A layer that holds polygons and, as the class `outline`, the edges that were drawn from them."""

from dataclasses import replace

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ..vector.legend import LINE
from .drawing import Drawing
from .edges import shared_edges

_NAMES = ("outline", "轮廓线")
"""The layer may have been written in the other language."""


def _near(tree: shapely.STRtree, xy: Array, tolerance: float) -> Array:
    near = np.zeros(len(xy), bool)
    near[tree.query(shapely.points(xy), "dwithin", tolerance)[0]] = True
    return near


def _repeat_edges(drawing: Drawing, lines: Array, strokes: Array) -> Array:
    """Which lines keep to the polygons' edges, but for the short sides that carry them on to a stroke."""
    millimetre = drawing.paper_millimetre(Affine.identity())
    tolerance = millimetre / 50
    longest = 5 * millimetre + 2 * drawing.widths.max() / np.sqrt(drawing.scale.x * drawing.scale.y)
    edges = shapely.STRtree(shared_edges(drawing.polygons))
    xy, owners = shapely.get_coordinates(lines, return_index=True)
    starts = np.flatnonzero(np.diff(owners) == 0)
    on_edge = _near(edges, xy, tolerance)
    on_stroke = ~on_edge
    on_stroke[~on_edge] = _near(shapely.STRtree(strokes), xy[~on_edge], tolerance)
    follows = on_edge[starts] & on_edge[starts + 1] & _near(edges, (xy[starts] + xy[starts + 1]) / 2, tolerance)
    is_held = on_edge | on_stroke
    carries = is_held[starts] & is_held[starts + 1] & (np.hypot(*(xy[starts + 1] - xy[starts]).T) < longest)
    return np.asarray(np.bincount(owners[starts], ~(follows | carries), len(lines)) == 0)


def without_drawn_edges(drawing: Drawing) -> Drawing:
    """Less the outlines that every format draws anew from the polygons. One that the user has reshaped stays."""
    is_line = drawing.dimensions == LINE
    named = np.array([entry.name in _NAMES for entry in drawing.legend])[drawing.labels]
    drawn = is_line & named & (drawing.widths == 0)
    if drawing.has_symbols or not (drawn.any() and len(drawing.polygons)):
        return drawing
    drawn[drawn] = _repeat_edges(drawing, drawing.geometries[drawn], drawing.geometries[is_line & ~drawn])
    if not drawn.any():
        return drawing
    used, labels = np.unique(drawing.labels[~drawn], return_inverse=True)
    return replace(
        drawing,
        geometries=drawing.geometries[~drawn],
        labels=labels,
        legend=[drawing.legend[label] for label in used],
        attributes=None if drawing.attributes is None else drawing.attributes[~drawn],
        is_combined=True,
    )
