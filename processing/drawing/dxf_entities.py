"""Lines and fills as entities of ezdxf, which are too slow for the polygons of a busy painting."""

import numpy as np
import shapely
from ezdxf import colors, const
from ezdxf.layouts import Modelspace

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import BULGE_DIGITS
from ...algorithms.outlines.spline_paths import Spline, line_spline
from .dxf_polygons import MOST_CONTROLS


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
        closed = bool((vertices[0] == vertices[-1]).all())
        add_polyline(space, np.c_[vertices, np.zeros(len(vertices))][: len(vertices) - closed], layer, closed)
