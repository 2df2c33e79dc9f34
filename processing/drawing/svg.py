"""SVG, at true size where the scale is known."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ElementTree, SubElement  # Only writes.  # nosec B405

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import draft
from ..framework.output import Output
from ..vector.legend import LINE, POINT, POLYGON, Entry
from .drawing import Drawing

_ID_ENDINGS = {POLYGON: "", LINE: "-lines", POINT: "-points"}


def _ring_path(ring: Array) -> str:
    steps = [f"M{ring[0, 0]:.7g} {ring[0, 1]:.7g}"]
    for (x0, y0, bulge), (x, y, _) in zip(ring.tolist(), np.roll(ring, -1, 0).tolist(), strict=True):
        radius = ((x - x0) ** 2 + (y - y0) ** 2) ** 0.5 * (1 + bulge**2) / (4 * abs(bulge)) if bulge else 0
        steps.append(f"A{radius:.7g} {radius:.7g} 0 0 {bulge > 0:d} {x:.7g} {y:.7g}" if bulge else f"L{x:.7g} {y:.7g}")
    return "".join(steps) + "Z"


def _groups(
    picture: Element, drawing: Drawing, dimension: int, labels: Array
) -> Iterator[tuple[Element, Entry, Array]]:
    """A new group for each class among the `labels`, with its entry and the indices of its members."""
    for label in np.unique(labels).tolist():
        entry = drawing.legend[label]
        group = SubElement(picture, "g", id=f"class{entry.code}{_ID_ENDINGS[dimension]}")
        SubElement(group, "title").text = drawing.caption(label)
        yield group, entry, np.flatnonzero(labels == label)


def _stroke(colour: str, width: float) -> dict[str, str]:
    return {"stroke": colour, "stroke-width": f"{width:.3g}", "stroke-linejoin": "round"}


def _add_polygons(picture: Element, drawing: Drawing, to_picture: Affine, hair: float) -> None:
    """A `hair` of stroke hides the seams that anti-aliasing leaves between neighbours."""
    polygons, labels = drawing.placed(POLYGON, to_picture)
    rings = draft(polygons).rings
    for group, entry, members in _groups(picture, drawing, POLYGON, labels):
        group.attrib |= {"fill": entry.colour, "fill-rule": "evenodd", **_stroke(entry.colour, hair)}
        for i in members:
            SubElement(group, "path", d="".join(map(_ring_path, rings[i])))


def _add_lines(picture: Element, drawing: Drawing, to_picture: Affine) -> None:
    lines, labels = drawing.placed(LINE, to_picture)
    for group, entry, members in _groups(picture, drawing, LINE, labels):
        weight = entry.drawn_as.line_weight * drawing.paper_millimetre(to_picture)
        group.attrib |= {"fill": "none", "stroke-linecap": "round", **_stroke(entry.colour, weight)}
        for line in lines[members]:
            SubElement(group, "path", d="M" + "L".join(f"{x:.7g} {y:.7g}" for x, y in line.coords))


def _add_points(picture: Element, drawing: Drawing, to_picture: Affine) -> None:
    points, labels = drawing.placed(POINT, to_picture)
    for group, entry, members in _groups(picture, drawing, POINT, labels):
        radius = entry.drawn_as.marker_size / 2 * drawing.paper_millimetre(to_picture)
        group.set("fill", entry.colour)
        for x, y in shapely.get_coordinates(points[members]):
            SubElement(group, "circle", cx=f"{x:.7g}", cy=f"{y:.7g}", r=f"{radius:.3g}")


def write_svg(output: Output, drawing: Drawing) -> None:
    """A named group for the polygons of each class, with true arcs; and over them those for lines and for points."""
    factor, unit = (1000, "mm") if drawing.scale.unit == "m" else (1, "")
    upright = drawing.to_true_size(factor)
    west, south, east, north = drawing.bounds(upright)
    width, height = east - west, north - south
    to_picture = Affine(1, 0, -west, 0, -1, north) @ upright
    picture = Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=f"{width:.7g}{unit}",
        height=f"{height:.7g}{unit}",
        viewBox=f"0 0 {width:.7g} {height:.7g}",
    )
    SubElement(picture, "metadata").text = output.provenance
    _add_polygons(picture, drawing, to_picture, hair=min(width, height) / 5000)
    _add_lines(picture, drawing, to_picture)
    _add_points(picture, drawing, to_picture)
    ElementTree(picture).write(output.path, "utf-8", xml_declaration=True)
