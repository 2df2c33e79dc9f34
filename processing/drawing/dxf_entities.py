"""Polygons and lines as the entities of a DXF."""

import numpy as np
import shapely
from ezdxf import colors, const
from ezdxf.layouts import Modelspace
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import draft
from ..vector.legend import POLYGON
from .drawing import Drawing


def _polyline(space: Modelspace, path: Array, layer: str, closed: bool) -> None:
    polyline = space.add_lwpolyline([], close=closed, dxfattribs={"layer": layer})
    points = np.zeros((len(path), 5))
    points[:, (0, 1, 4)] = path
    polyline.lwpoints.values = points  # Appending copies the whole array for every vertex.


def add_hatch(space: Modelspace, rings: list[Array], layer: str, rgb: tuple[int, ...] | None = None) -> None:
    hatch = space.add_hatch(const.BYLAYER, {"layer": layer, "hatch_style": const.HATCH_STYLE_NESTED})
    if rgb:
        hatch.rgb = colors.RGB(*rgb)
    for i, ring in enumerate(rings):
        hatch.paths.add_polyline_path(
            ring.tolist(), flags=const.BOUNDARY_PATH_OUTERMOST if i else const.BOUNDARY_PATH_EXTERNAL
        )


def _open_or_closed(space: Modelspace, path: Array, layer: str) -> None:
    closed = bool((path[0, :2] == path[-1, :2]).all())
    _polyline(space, path[:-1] if closed else path, layer, closed)


def add_polygons(space: Modelspace, drawing: Drawing, names: list[str], to_cad: Affine, hatches: bool) -> None:
    polygons, labels = drawing.placed(POLYGON, to_cad)
    drafted = draft(polygons)
    if hatches:
        for label, rings in zip(labels, drafted.rings, strict=True):
            add_hatch(space, rings, f"{names[label]}_HATCH")
    for label, rings in zip(labels, drafted.rings, strict=True):
        for ring in rings:
            _polyline(space, ring, names[label], closed=True)
    for edge in drafted.edges:
        _open_or_closed(space, edge, "EDGES")


def add_line(space: Modelspace, line: shapely.LineString, layer: str) -> None:
    """One line, in the drawing's coordinates."""
    vertices = shapely.get_coordinates(line)
    _open_or_closed(space, np.c_[vertices, np.zeros(len(vertices))], layer)
