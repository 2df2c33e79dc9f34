"""Polygons and lines as the entities of a DXF."""

import numpy as np
import shapely
from ezdxf import colors, const
from ezdxf.layouts import Modelspace
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import circle_of, draft, ended
from ...algorithms.outlines.spline_paths import Spline, line_spline, path_arcs, path_spline
from ...algorithms.outlines.splines import LEAST_SPANS
from ..vector.legend import POLYGON
from .drafted_edges import drafted_edges
from .drawing import Drawing

MOST_CONTROLS = 2000
"""GDAL, and so QGIS, reads no longer spline. Such a curve is written as a polyline."""
BULGE_DIGITS = 7


def _has_spline(path: Array) -> bool:
    return len(path) >= 2 * LEAST_SPANS and bool(path[:, 3].any())


def _add_spline(space: Modelspace, spline: Spline, layer: str) -> None:
    entity = space.add_spline(dxfattribs={"layer": layer})
    entity.control_points = np.c_[spline.controls.real, spline.controls.imag].tolist()
    entity.knots = spline.knots.tolist()


def add_polyline(space: Modelspace, path: Array, layer: str, closed: bool) -> None:
    """Of (x, y, bulge)."""
    polyline = space.add_lwpolyline([], close=closed, dxfattribs={"layer": layer})
    points = np.zeros((len(path), 5))
    points[:, :2], points[:, 4] = path[:, :2], path[:, 2].round(BULGE_DIGITS)
    polyline.lwpoints.values = points  # Appending copies the whole array for every vertex.


def _add_path(space: Modelspace, path: Array, layer: str, closed: bool) -> None:
    """A path of (x, y, bulge, mark) as a spline, a circle or a polyline. A `closed` one does not repeat its start."""
    if _has_spline(path) and len((spline := path_spline(ended(path) if closed else path)).controls) <= MOST_CONTROLS:
        _add_spline(space, spline, layer)
    elif closed and (circle := circle_of(path))[2]:
        space.add_circle(circle[:2], circle[2], {"layer": layer})
    else:
        add_polyline(space, path, layer, closed)


def _add_open_or_closed(space: Modelspace, path: Array, layer: str) -> None:
    closed = bool(path[0, 0] == path[-1, 0] and path[0, 1] == path[-1, 1])
    _add_path(space, path[:-1] if closed else path, layer, closed)


def add_hatch(space: Modelspace, rings: list[Array], layer: str, rgb: tuple[int, ...] | None = None) -> None:
    """A solid fill of the first ring of (x, y, bulge), with the others as its islands."""
    hatch = space.add_hatch(const.BYLAYER, {"layer": layer, "hatch_style": const.HATCH_STYLE_NESTED})
    if rgb:
        hatch.rgb = colors.RGB(*rgb)
    for i, ring in enumerate(rings):
        vertices = ring[:, :3].astype(float)
        vertices[:, 2] = vertices[:, 2].round(BULGE_DIGITS)
        flags = const.BOUNDARY_PATH_OUTERMOST if i else const.BOUNDARY_PATH_EXTERNAL
        hatch.paths.add_polyline_path(vertices.tolist(), flags=flags)


def add_line(space: Modelspace, line: shapely.LineString, layer: str) -> None:
    """One line, in the drawing's coordinates, as one entity: a spline if it is smooth."""
    vertices = shapely.get_coordinates(line)
    spline = line_spline(vertices)
    if spline and len(spline.controls) <= MOST_CONTROLS:
        _add_spline(space, spline, layer)
    else:
        _add_open_or_closed(space, np.c_[vertices, np.zeros((len(vertices), 2))], layer)


def add_polygons(space: Modelspace, drawing: Drawing, names: list[str], to_cad: Affine, hatches: bool) -> None:
    """Hatches, closed outlines, and on `EDGES` each edge that none of the drawing's lines draws."""
    polygons, labels = drawing.placed(POLYGON, to_cad)
    drafted = draft(polygons)
    if hatches:
        for label, rings in zip(labels, drafted.rings, strict=True):
            # GDAL cannot read an R2007 file that has a spline in a hatch.
            arcs = [path_arcs(ended(ring)) if _has_spline(ring) else ring for ring in rings]
            add_hatch(space, arcs, f"{names[label]}_HATCH")
    for label, rings in zip(labels, drafted.rings, strict=True):
        for ring in rings:
            _add_path(space, ring, names[label], closed=True)
    whole, cut = drafted_edges(drawing, drafted, to_cad)
    for edge in whole:
        _add_open_or_closed(space, edge, "EDGES")
    for line in cut:
        add_line(space, line, "EDGES")
