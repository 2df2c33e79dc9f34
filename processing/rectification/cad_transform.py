"""An affine transformation of CAD entities, under which closed outlines stay closed outlines.

Unequal scales turn arcs into parts of ellipses, which a polyline cannot hold. Left to itself, ezdxf would break it into
pieces; here each arc becomes a few arcs that follow the ellipse.
"""

from collections.abc import Iterable
from typing import cast

import numpy as np
from ezdxf.entities import Circle, DXFGraphic, Insert, LWPolyline, Polyline, PolylinePath
from ezdxf.entities.polygon import DXFPolygon
from ezdxf.math import InsertTransformationError, Matrix44, NonUniformScalingError

from ...algorithms.kernel import Array
from ...algorithms.outlines.stretching import joined_arcs, split_arcs
from ...algorithms.registration.distortion import stretch_of, unstretched
from ..framework.messages import UserError

ROUNDING = 1e-6
"""Scales that differ by less than this share are equal, but for the rounding of the control points."""


def _stretch_polyline(polyline: LWPolyline, matrix: Matrix44, stretch: float) -> None:
    points = np.array(polyline.get_points("xyseb"))
    places, owners, curved = split_arcs(points[:, (0, 1, 4)], polyline.closed, stretch)
    polyline.lwpoints.values = np.c_[places, points[owners, 2:4], np.zeros(len(places))]
    polyline.transform(matrix)
    points = np.array(polyline.get_points("xyseb"))
    kept = points[~curved]
    kept[:, 4] = joined_arcs(points[:, :2], curved)[:, 2]
    polyline.lwpoints.values = kept


def _stretch_hatch(hatch: DXFPolygon, matrix: Matrix44, stretch: float) -> None:
    paths = [path for path in hatch.paths if isinstance(path, PolylinePath) and path.has_bulge()]
    middles = []
    for path in paths:
        places, _, curved = split_arcs(np.array(path.vertices), True, stretch)
        path.set_vertices(places.tolist(), path.is_closed)
        middles.append(curved)
    hatch.transform(matrix)
    for path, curved in zip(paths, middles, strict=True):
        path.set_vertices(joined_arcs(np.array(path.vertices)[:, :2], curved).tolist(), path.is_closed)


def _as_lightweight(polyline: Polyline) -> LWPolyline | None:
    """An old-style polyline replaced by its like, where the file's version has that."""
    layout = polyline.get_layout()
    if not layout:
        return None
    shared = ("layer", "color", "true_color", "linetype", "lineweight", "ltscale", "extrusion", "thickness")
    attributes = {name: polyline.dxf.get(name) for name in shared if polyline.dxf.hasattr(name)}
    points = [vertex.format("xyseb") for vertex in polyline.vertices]
    closed = polyline.is_closed
    layout.delete_entity(polyline)
    return layout.add_lwpolyline(points, close=closed, dxfattribs=attributes)


def _transform(entity: DXFGraphic, matrix: Matrix44, stretch: float) -> None:
    if stretch and isinstance(entity, Polyline) and entity.is_2d_polyline and entity.has_arc:
        entity = _as_lightweight(entity) or entity
    if stretch and isinstance(entity, LWPolyline) and entity.has_arc:
        _stretch_polyline(entity, matrix, stretch)
    elif stretch and isinstance(entity, DXFPolygon):
        _stretch_hatch(entity, matrix, stretch)
    elif stretch and isinstance(entity, Circle):  # And arcs.
        entity.to_ellipse(replace=True).transform(matrix)
    elif isinstance(entity, Insert):
        try:
            entity.transform(matrix)
        except InsertTransformationError:  # A block cannot be sheared, but what it holds can.
            for part in entity.explode():
                _transform(cast(DXFGraphic, part), matrix, stretch)
    else:
        entity.transform(matrix)


def transform_entities(entities: Iterable[DXFGraphic], matrix: Array, centre: Array) -> None:
    """Transform in place, by a 3 by 3 affine matrix, entities that lie around `centre`."""
    stretch = stretch_of(matrix)
    if stretch < ROUNDING:
        matrix = unstretched(matrix, centre)
        stretch = 0
    (a, b, c), (d, e, f), _ = matrix
    size = abs(a * e - b * d) ** 0.5
    in_space = Matrix44((a, d, 0, 0), (b, e, 0, 0), (0, 0, size, 0), (c, f, 0, 1))
    for entity in list(entities):
        try:
            _transform(entity, in_space, stretch)
        except (NotImplementedError, AttributeError, NonUniformScalingError):
            raise UserError(
                "The drawing holds something that cannot be moved: {cause}", cause=entity.dxftype()
            ) from None
