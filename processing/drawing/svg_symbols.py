"""The symbols and the legend of a condition map in an SVG, where a `millimetre` of paper has a given length."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement  # Only writes.  # nosec B405

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ..vector.legend import Entry
from .drawing import FILL_OPACITY
from .hatching import hatched_parts, marker, period, strokes, ticks
from .marks import Box, Dot, Mark, Patch, Rule, Text
from .pagination import LEGEND_HEADING, LEGEND_ROW
from .sheet_legend import LegendRow, legend_marks

LEGEND_WIDTH = 100
"""Millimetres on paper."""
_ANCHORS = {"left": "start", "centre": "middle", "right": "end"}


def _steps(lines: Iterable[Array]) -> str:
    """Of lines through complex points."""
    return "".join("M" + "L".join(f"{point.real:.7g} {point.imag:.7g}" for point in line.tolist()) for line in lines)


def _polygon_steps(polygon: shapely.Polygon) -> str:
    return "".join(_steps([shapely.get_coordinates(ring)[:-1] @ (1, 1j)]) + "Z" for ring in shapely.get_rings(polygon))


def pen(colour: str, weight: float, dashes: tuple[float, ...] = (), millimetre: float = 1) -> dict[str, str]:
    """The attributes of a line. Round caps would fill its gaps."""
    look = {"fill": "none", "stroke": colour, "stroke-width": f"{weight * millimetre:.3g}", "stroke-linejoin": "round"}
    dashed = {"stroke-dasharray": " ".join(f"{length * millimetre:.3g}" for length in dashes)} if dashes else {}
    return look | dashed | {"stroke-linecap": "butt" if dashes else "round"}


def _fill(group: Element, entry: Entry, millimetre: float) -> dict[str, str]:
    """The attributes of a filled area. A pattern's tile is defined in the group."""
    symbol = entry.drawn_as
    if symbol.pattern == "solid":
        return {"fill": entry.colour, "fill-opacity": f"{FILL_OPACITY:g}"}
    width, height = period(symbol)
    tile = SubElement(SubElement(group, "defs"), "pattern", id=f"pattern{entry.code}", patternUnits="userSpaceOnUse")
    tile.attrib |= {"width": f"{width * millimetre:.7g}", "height": f"{height * millimetre:.7g}"}
    lines = ((line.conj() + 1j * height) * millimetre for line in strokes(symbol, np.array([0, 0, width, height])))
    SubElement(tile, "path", pen(entry.colour, symbol.line_weight, (), millimetre), d=_steps(lines))
    return {"fill": f"url(#pattern{entry.code})"}


def add_areas(group: Element, entry: Entry, polygons: Array, millimetre: float) -> None:
    """The patterns of one class's polygons, and their borders."""
    symbol = entry.drawn_as
    if len(parts := hatched_parts(polygons, symbol, millimetre)):
        fills = SubElement(group, "g", _fill(group, entry, millimetre) | {"fill-rule": "evenodd"})
        for part in parts:
            SubElement(fills, "path", d=_polygon_steps(part))
    borders = SubElement(group, "g", pen(entry.colour, symbol.border_weight, symbol.dashes, millimetre))
    for polygon in polygons:
        SubElement(borders, "path", d=_polygon_steps(polygon))


def add_ticks(group: Element, lines: Array, millimetre: float) -> None:
    """With the group's own pen."""
    if len(ends := ticks(lines, millimetre)):
        SubElement(group, "path", d=_steps(ends @ (1, 1j)))


def add_markers(group: Element, entry: Entry, points: Array, millimetre: float) -> None:
    """For the points of one class."""
    group.attrib |= pen(entry.colour, entry.drawn_as.line_weight, (), millimetre)
    for centre in shapely.get_coordinates(points) @ (1, 1j):
        SubElement(group, "path", d=_steps(centre + line.conj() * millimetre for line in marker(entry.drawn_as)))


def _add_mark(group: Element, mark: Mark) -> None:
    """Marks have y upwards, and an SVG has it downwards."""
    match mark:
        case Rule(points, weight, colour, dashes, closed):
            SubElement(group, "path", pen(colour, weight, dashes), d=_steps([np.dot(points, (1, -1j))]) + "Z" * closed)
        case Patch(box, colour, opacity):
            SubElement(group, "path", fill=colour, opacity=f"{opacity:g}", d=_steps([np.dot(box.corners, (1, -1j))]))
        case Dot(x, y, diameter, colour):
            SubElement(group, "circle", fill=colour, cx=f"{x:g}", cy=f"{-y:g}", r=f"{diameter / 2:g}")
        case Text(x, y, text, size, anchor, _):
            look = {"font-size": f"{size:.3g}", "text-anchor": _ANCHORS[anchor], "font-family": "sans-serif"}
            SubElement(group, "text", look, x=f"{x:g}", y=f"{-y:g}").text = text


def legend_height(rows: list[LegendRow]) -> float:
    """Millimetres on paper."""
    return LEGEND_HEADING + LEGEND_ROW * len(rows) + 3


def add_legend(picture: Element, rows: list[LegendRow], left: float, millimetre: float) -> None:
    """In one column, from the top of the picture."""
    group = SubElement(picture, "g", id="legend", transform=f"translate({left:.7g} 0) scale({millimetre:.7g})")
    for mark in legend_marks(rows, Box(0, -legend_height(rows), LEGEND_WIDTH, 0)):
        _add_mark(group, mark)
