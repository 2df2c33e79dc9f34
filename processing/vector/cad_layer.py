"""A DXF as a layer: what is closed is an area, and each entity is named after its CAD layer."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import ezdxf
import geopandas as gpd
import numpy as np
import shapely
from ezdxf import path as paths
from ezdxf import units
from ezdxf.document import Drawing
from ezdxf.lldxf.encoding import decode_dxf_unicode, decode_mif_to_unicode

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from .cad_paths import local_paths
from .dxf_grades import recorded_grades
from .dxf_place import take_place

_CURVES = ("LINE", "LWPOLYLINE", "POLYLINE", "CIRCLE", "ARC", "ELLIPSE", "SPLINE", "SOLID", "TRACE")
_FILLS = ("HATCH", "MPOLYGON")
_NOT_OF_A_CLASS = ("EDGES", "LEGEND")
"""Layers of our own drawings."""
_GARBLED = re.compile(r"(?<![A-Za-z])[^\x00-\x7f]{2,}(?![A-Za-z])|[^\x00-\x7f]{4}")
"""No Western word looks so, and every Chinese one does when it is read as Western."""
_METRES = {units.IN: 0.0254, units.FT: 0.3048, units.MM: 0.001, units.CM: 0.01, units.M: 1.0}
DEEPEST_BLOCK = 16
INFERRED = "DASHED"
"""The linetype of lines that bridge a loss. LibreCAD knows a linetype only by its usual name."""


def _spelt(name: str, encoding: str) -> str:
    """A layer's name. Many programs write Chinese under a Western code page, or under none."""
    if re.search("[\udc80-\udcff]", name) or (encoding in ("cp1252", "latin1") and _GARBLED.search(name)):
        with suppress(UnicodeEncodeError):  # It is Chinese already.
            raw = name.encode(encoding, "surrogateescape")
            as_unicode = raw.decode("utf-8", "replace")
            name = raw.decode("gb18030", "replace") if "\ufffd" in as_unicode else as_unicode
    return decode_mif_to_unicode(decode_dxf_unicode(name))


def _entities(entities: Iterable[Any], inherited: str = "0", depth: int = 0) -> Iterator[tuple[Any, str]]:
    """Each entity and its layer, with blocks taken apart. In a block, layer 0 stands for the block's own."""
    for entity in entities:
        layer = entity.dxf.get("layer", "0") if entity.dxf.is_supported("layer") else "0"
        layer = inherited if layer == "0" else layer
        if entity.dxftype() != "INSERT":
            yield entity, layer
        elif depth < DEEPEST_BLOCK and entity.block() is not None:
            yield from _entities(entity.virtual_entities(), layer, depth + 1)


def _flattened(curve: paths.Path, origin: Array) -> shapely.Geometry | None:
    """A line or, if it ends where it starts, an area. Arcs are followed to a ten-thousandth of its size."""
    corners = np.array(curve.control_vertices()).reshape(-1, 3)[:, :2]
    size = np.ptp(corners, axis=0).max() if len(corners) else 0
    if not 0 < size < np.inf:
        return None
    points = np.array(list(curve.flattening(size * 1e-4)))[:, :2] + origin
    if len(points) > 3 and np.abs(points[0] - points[-1]).max() <= size * 1e-6:
        area = shapely.make_valid(shapely.Polygon(points[:-1]), method="structure", keep_collapsed=False)
        if not area.is_empty:
            return area
    return shapely.LineString(points)


def _shape(entity: Any) -> shapely.Geometry | None:
    """None for text, dimensions and the like."""
    kind = entity.dxftype()
    if kind == "POINT":
        return shapely.Point(entity.dxf.location.x, entity.dxf.location.y)
    if kind in _FILLS:
        curves, origin = local_paths(entity)
        rings = np.array([_flattened(curve, origin) for curve in curves], object)
        areas = _with_holes(rings[shapely.get_dimensions(rings) == 2])
        return shapely.union_all(areas) if len(areas) else None
    is_mesh = kind == "POLYLINE" and not (entity.is_2d_polyline or entity.is_3d_polyline)
    if kind not in _CURVES or is_mesh:
        return None
    (curve,), origin = local_paths(entity)
    return _flattened(curve, origin)


def _is_dashed(entity: Any) -> bool:
    return bool(entity.dxftype() in _CURVES and entity.dxf.linetype == INFERRED)


def _nesting(areas: Array) -> tuple[Array, Array]:
    """Indices of outer areas, and of the smaller ones that lie in them."""
    outer, inner = shapely.STRtree(areas).query(areas, "contains")
    smaller = shapely.area(areas[inner]) < 0.999 * shapely.area(areas[outer])
    return outer[smaller], inner[smaller]


def _with_holes(areas: Array) -> Array:
    """As CAD fills them: an outline inside another is a hole in it, and becomes None. One drawn twice counts once."""
    first = np.unique(shapely.to_wkb(shapely.normalize(areas)), return_index=True)[1]
    single = np.full(len(areas), None, object)
    single[first] = areas[first]
    outer, inner = _nesting(single)
    depth = np.bincount(inner, minlength=len(areas))
    filled = single.copy()
    filled[depth % 2 == 1] = None
    for i in np.unique(outer[depth[outer] % 2 == 0]):
        filled[i] = shapely.difference(single[i], shapely.union_all(single[inner[outer == i]]))
    return filled


def _as_areas(shapes: Array, layers: Array, hatched: Array) -> Array:
    """Closed outlines with their holes and islands cut out, and None for what only repeats another shape."""
    shapes = shapes.copy()
    outlined = (shapely.get_dimensions(shapes) == 2) & ~hatched
    for layer in np.unique(layers[outlined]):
        own = outlined & (layers == layer)
        shapes[own] = _with_holes(shapes[own])
        fills = np.flatnonzero(hatched & (layers == layer))
        if len(fills):
            beyond = shapely.difference(shapes[fills], shapely.union_all(shapes[own]))
            shapes[fills[shapely.area(beyond) < 0.01 * shapely.area(shapes[fills])]] = None
    areas = shapes.copy()
    areas[shapely.get_dimensions(shapes) < 2] = None
    outer, inner = _nesting(areas)
    for i in np.unique(outer):
        shapes[i] = shapely.difference(areas[i], shapely.union_all(areas[inner[outer == i]]))
    return shapes


def closed_as_areas(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """For a DXF that GDAL or QGIS has saved in another format, where its closed outlines are still lines."""
    shapes = layer.geometry.to_numpy().copy()
    hatched = shapely.get_dimensions(shapes) == 2
    closed = shapely.is_closed(shapes) & (shapely.get_num_coordinates(shapes) > 3)
    areas = shapely.build_area(shapely.node(shapes[closed]))
    shapes[closed] = np.where(shapely.is_empty(areas), shapes[closed], areas)
    names = np.array([_spelt(name, "latin1") for name in layer["Layer"].fillna("").astype(str)], str)
    shapes = _as_areas(shapely.make_valid(shapes), names, hatched)
    return layer.assign(Layer=names).set_geometry(shapes, crs=layer.crs)[~shapely.is_missing(shapes)]


def _opened(path: str) -> Drawing:
    try:
        return ezdxf.readfile(path)
    except (OSError, ValueError, StopIteration, ezdxf.DXFError) as error:
        raise UserError("{path} cannot be read as DXF: {cause}", path=path, cause=error) from None


def read_cad_layer(path: str) -> gpd.GeoDataFrame:
    """The model space, with the CAD layer in the field `Layer`, and its true colour, if it has one, in `colour`.

    `attrs["metres"]` is the length of the drawing's unit, and `attrs["true_size"]` says that Danqing drew it.
    Our own drawings may have the fields `severity` and `inferred`, and `attrs["from_map"]`, the six numbers of the
    transform from the map that they were drawn from.
    """
    document = _opened(path)
    ours = bool(document.ezdxf_metadata().get("DANQING"))
    found = list(_entities(document.modelspace()))
    if ours:
        # A hatch does not follow its outline when that is edited.
        outlined = {f"{layer}_HATCH" for _, layer in found}
        found = [(entity, layer) for entity, layer in found if layer not in outlined and layer not in _NOT_OF_A_CLASS]
    layers = np.array([layer.removesuffix("_HATCH") for _, layer in found], str)
    shapes = _as_areas(
        np.array([_shape(entity) for entity, _ in found], object),
        layers,
        np.array([entity.dxftype() in _FILLS for entity, _ in found], bool),
    )
    drawn = ~shapely.is_missing(shapes)
    names = {layer: _spelt(layer, document.output_encoding) for layer in set(layers.tolist())}
    colours = {layer.dxf.name: "#" + bytes(layer.rgb).hex() for layer in document.layers if layer.rgb}
    table = {"Layer": [names[name] for name in layers[drawn]], "colour": [colours.get(name) for name in layers[drawn]]}
    if grades := recorded_grades(document):
        graded = [grades.get(name, (names[name], None)) for name in layers[drawn]]
        table |= {"Layer": [kind for kind, _ in graded], "severity": [severity for _, severity in graded]}
    layer = gpd.GeoDataFrame(table, geometry=shapes[drawn])
    inferred = np.array([ours and _is_dashed(entity) for entity, _ in found], bool)[drawn]
    if inferred.any():
        layer["inferred"] = inferred
    if document.units in _METRES:
        layer.attrs = {"metres": _METRES[document.units], "true_size": ours}
    if not (from_map := take_place(document)).is_identity:
        layer.attrs["from_map"] = from_map[:6]
    return layer
