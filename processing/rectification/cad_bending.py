"""CAD entities under a mapping that is not affine. Arcs and splines have no such form, so they become polylines."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import shapely
from ezdxf import bbox, const, path
from ezdxf.entities import Dimension, DXFGraphic, Image, Insert, Polyline
from ezdxf.entities.polygon import DXFPolygon
from ezdxf.layouts import Modelspace

from ...algorithms.kernel import Array
from ...algorithms.registration.bending import Mapping, bent_lines, linearised
from ...algorithms.registration.distortion import unstretched
from ...algorithms.registration.homography import fit_transformation
from ..vector.cad_paths import local_paths
from .cad_transform import transform_entities

_CURVES = ("LINE", "LWPOLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE")
_LOOK = ("layer", "color", "true_color", "linetype", "lineweight", "ltscale", "transparency", "invisible")
SYMBOL = 0.02
"""A block smaller than this share of the drawing is moved whole."""
FLATTENING = 2e-5
"""The share of the drawing's size by which a polyline may leave its curve."""
AT_ONCE = 2000


@dataclass(frozen=True)
class Bending:
    """A mapping, its tolerance on the wall, the drawing's diagonal, and the part of it to keep if not all."""

    mapping: Mapping
    tolerance: float
    size: float
    kept: shapely.Geometry | None

    def flattened(self, curve: path.Path, origin: Array, closed: bool) -> list[Array]:
        """The points (n, 2) of each piece of a curve that is kept. The pieces of a `closed` one are closed."""
        points = np.array([(point.x, point.y) for point in curve.flattening(FLATTENING * self.size, segments=2)])
        if len(points) < 2:
            return []
        points += origin
        if self.kept is None or self.kept.contains(shapely.LineString(points)):
            return [points]
        if closed and len(points) > 3:
            parts = shapely.get_parts(shapely.make_valid(shapely.Polygon(points), method="structure") & self.kept)
            pieces = shapely.get_rings(parts)
        else:
            pieces = shapely.get_parts(shapely.LineString(points) & self.kept)
        return [points for points in map(shapely.get_coordinates, pieces) if len(points) > 1]

    def mapped(self, groups: list[list[Array]]) -> Iterator[list[Array]]:
        """Groups of lines on the wall."""
        lines = [line for group in groups for line in group]
        starts = np.cumsum([0, *map(len, lines)])
        points, starts = bent_lines(np.concatenate([np.empty((0, 2)), *lines]), starts, self.mapping, self.tolerance)
        pieces = iter(np.split(points, starts[1:-1]))
        return (list(islice(pieces, len(group))) for group in groups)

    def around(self, point: Array) -> Array:
        """The similarity that moves what is small and lies at a point."""
        return unstretched(linearised(self.mapping, point, 1e-4 * self.size), point)


def _is_curve(entity: DXFGraphic) -> bool:
    is_mesh = isinstance(entity, Polyline) and not (entity.is_2d_polyline or entity.is_3d_polyline)
    return entity.dxftype() in (*_CURVES, "POLYLINE") and not is_mesh


def _bounds(entity: DXFGraphic) -> Array:
    """The least and the greatest corner (2, 2)."""
    box = bbox.extents([entity], fast=True)
    return np.array([box.extmin.vec2, box.extmax.vec2]) if box.has_data else np.zeros((2, 2))


def _explode_large_blocks(space: Modelspace, size: float) -> None:
    """Blocks within blocks too, to a depth that no drawing reaches unless a block holds itself."""
    for _ in range(16):
        blocks = [entity for entity in space if isinstance(entity, Insert)]
        for block in blocks:
            if np.hypot(*np.ptp(_bounds(block), axis=0)) > SYMBOL * size:
                block.explode()


def _lines_of(entity: DXFGraphic, bending: Bending) -> list[Array]:
    curves, origin = local_paths(entity)
    if isinstance(entity, DXFPolygon):
        for ring in curves:
            ring.close()
        return [line for ring in curves for line in bending.flattened(ring, origin, closed=True)]
    (curve,) = curves
    if curve.is_closed:
        curve.close()
    return bending.flattened(curve, origin, closed=curve.is_closed and entity.dxf.layer != "EDGES")


def _refill(hatch: DXFPolygon, rings: list[Array], similarity: Array) -> None:
    hatch.paths.clear()
    transform_entities([hatch], similarity, np.zeros(2))  # For its pattern.
    hatch.dxf.extrusion = (0, 0, 1)
    largest = np.argmax([np.ptp(ring, axis=0).prod() for ring in rings])
    for i, ring in enumerate(rings):
        flags = const.BOUNDARY_PATH_EXTERNAL if i == largest else const.BOUNDARY_PATH_DEFAULT
        hatch.paths.add_polyline_path(ring[:-1].tolist(), flags=flags)


def _polyline(like: DXFGraphic, line: Array, space: Modelspace) -> DXFGraphic:
    look = {name: like.dxf.get(name) for name in _LOOK if like.dxf.hasattr(name)}
    polyline = space.add_lwpolyline([], dxfattribs=look | {"flags": const.LWPOLYLINE_PLINEGEN})
    polyline.closed = bool(len(line) > 3 and np.allclose(line[0], line[-1], rtol=0, atol=1e-9 * np.ptp(line, 0).max()))
    points = line[:-1] if polyline.closed else line
    polyline.lwpoints.values = np.c_[points, np.zeros((len(points), 3))]
    polyline.xdata = like.xdata
    return polyline


def _move_whole(entity: DXFGraphic, bending: Bending) -> bool:
    """Move a text, a point, a symbol or a dimension by the scale and turn at its place, unless it is left out."""
    anchor = entity.dxf.get("insert") if entity.dxftype() in ("TEXT", "MTEXT", "INSERT") else None
    place = _bounds(entity).mean(0) if anchor is None else np.array(entity.ocs().to_wcs(anchor).vec2)
    if isinstance(entity, Dimension) and entity.dimtype in (const.DIM_LINEAR, const.DIM_ALIGNED):
        ends = np.array([entity.dxf.defpoint2.vec2, entity.dxf.defpoint3.vec2])
        place = ends.mean(0)
    else:
        ends = np.array([place, place])
    if bending.kept is not None and not shapely.intersects_xy(bending.kept, ends).all():
        return False
    similarity = bending.around(place)
    if np.ptp(ends, axis=0).any():
        flip = np.diag([1, np.sign(np.linalg.det(similarity)), 1])
        similarity = fit_transformation(ends @ flip[:2, :2], bending.mapping(ends), "similarity") @ flip
    transform_entities([entity], similarity, place)
    return True


def _bend_lines(entities: list[DXFGraphic], space: Modelspace, bending: Bending) -> Iterator[list[DXFGraphic]]:
    """What stands for each curve or hatch."""
    flat = [_lines_of(entity, bending) for entity in entities]
    for entity, before, after in zip(entities, flat, bending.mapped(flat), strict=True):
        if isinstance(entity, DXFPolygon) and after:
            _refill(entity, after, bending.around(before[0][0]))
            yield [entity]
        else:
            yield [_polyline(entity, line, space) for line in after]


def bend_entities(space: Modelspace, bending: Bending) -> None:
    """Map all but the pictures in place, and keep the order in which they are drawn."""
    _explode_large_blocks(space, bending.size)
    entities = list(space)
    lines = [entity for entity in entities if _is_curve(entity) or isinstance(entity, DXFPolygon)]
    successors: dict[DXFGraphic, list[DXFGraphic]] = {}
    for start in range(0, len(lines), AT_ONCE):
        some = lines[start : start + AT_ONCE]
        successors.update(zip(some, _bend_lines(some, space, bending), strict=True))
    ordered = []
    for entity in entities:
        if entity not in successors:
            successors[entity] = [entity] if isinstance(entity, Image) or _move_whole(entity, bending) else []
        ordered += successors[entity]
        if entity not in successors[entity]:
            entity.destroy()
    space.entity_space.entities = list(ordered)
