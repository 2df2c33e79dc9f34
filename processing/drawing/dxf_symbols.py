"""The symbols of a condition map in a DXF: hatch patterns, line types, and the strokes that neither can draw."""

from typing import cast

import numpy as np
import shapely
from ezdxf import const
from ezdxf.document import Drawing as Document
from ezdxf.entities import Hatch, Layer
from ezdxf.layouts import Modelspace
from rasterio import Affine

from ...algorithms.kernel import Array
from ..vector.legend import LINE, POINT, POLYGON, Symbol
from ..vector.patterns import LINE_TYPES
from .drawing import FILL_OPACITY, Drawing
from .dxf_entities import add_hatch, add_polyline
from .dxf_sheet import add_linetype, colour_attributes, lineweight
from .hatching import families, hatched_parts, marker, ticks
from .marks import Box, Patch, Rule
from .sheet_legend import LegendRow, symbol_swatch

_LINETYPES = {"dashed": "HIDDEN", "dotted": "DOT", "dash dot": "CENTER"}
"""LibreCAD knows a linetype only by its usual name."""


def add_linetypes(document: Document, millimetre: float) -> None:
    """Those of `LINE_TYPES`, for a model in which a `millimetre` of paper has this length."""
    for line, name in _LINETYPES.items():
        add_linetype(document, name, [length * millimetre for length in LINE_TYPES[line].dashes])
    document.header["$LWDISPLAY"] = document.header["$PLINEGEN"] = 1


def set_pens(features: Layer, hatches: Layer, symbol: Symbol, has_lines: bool) -> None:
    """Of a class's two layers, so that what the user draws there later looks the same."""
    features.dxf.linetype = _LINETYPES.get(symbol.line, "Continuous")
    features.dxf.lineweight = lineweight(symbol.line_weight if has_lines else symbol.border_weight)
    hatches.dxf.lineweight = lineweight(symbol.line_weight)


def _definition(symbol: Symbol, origin: complex, millimetre: float) -> list[list[object]]:
    return [
        [
            family.angle,
            _pair(origin + family.base * millimetre),
            _pair(family.offset * millimetre),
            [length * millimetre for length in family.dashes],
        ]
        for family in families(symbol)
    ]


def _pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _rings(polygon: shapely.Polygon) -> list[Array]:
    """As (x, y, bulge). Damage is ragged, and a pattern is surest inside straight sides."""
    rings = (shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(polygon))
    return [np.c_[ring, np.zeros(len(ring))] for ring in rings]


def _add_hatches(
    space: Modelspace, areas: Array, layer: str, symbol: Symbol, origin: complex, millimetre: float
) -> None:
    definition = _definition(symbol, origin, millimetre)
    name = "DANQING_" + str(symbol.pattern).upper().replace(" ", "_")
    for area in hatched_parts(areas, symbol, millimetre):
        add_hatch(space, [*_rings(area)], layer)
        hatch = cast(Hatch, space[-1])
        if symbol.pattern == "solid":
            hatch.transparency = 1 - FILL_OPACITY
        else:
            hatch.set_pattern_fill(
                name,
                const.BYLAYER,
                style=const.HATCH_STYLE_NESTED,
                pattern_type=const.HATCH_TYPE_CUSTOM,
                definition=definition,
            )


def add_areas(space: Modelspace, drawing: Drawing, names: list[str], to_cad: Affine, millimetre: float) -> None:
    """Each polygon's own border, and under it its hatch. All patterns start from the drawing's lower left corner."""
    polygons, labels = drawing.placed(POLYGON, to_cad)
    origin = complex(*to_cad @ tuple(drawing.extent[:2]))
    for label in sorted(set(labels.tolist()), key=lambda label: drawing.legend[label].drawn_as.pattern != "solid"):
        symbol, own = drawing.legend[label].drawn_as, polygons[labels == label]
        _add_hatches(space, own, f"{names[label]}_HATCH", symbol, origin, millimetre)
        for ring in (ring for polygon in own for ring in _rings(polygon)):
            add_polyline(space, ring, names[label], closed=True)
            border = space[-1].dxf
            border.lineweight, border.flags = lineweight(symbol.border_weight), border.flags | const.LWPOLYLINE_PLINEGEN


def add_swatch(space: Modelspace, row: LegendRow, box: Box, millimetre: float) -> None:
    """In the model's legend, where the `box` is in the model's units."""
    for mark in symbol_swatch(row, Box(*np.divide(box, millimetre))):
        look = {"layer": "LEGEND"} | colour_attributes(row.entry.colour)
        if isinstance(mark, Rule):
            linetype = _LINETYPES[row.entry.drawn_as.line] if mark.dashes else "Continuous"
            look |= {"lineweight": lineweight(mark.weight), "linetype": linetype}
            space.add_lwpolyline(np.multiply(mark.points, millimetre), "xy", close=mark.closed, dxfattribs=look)
        elif isinstance(mark, Patch):
            add_hatch(space, [*_rings(shapely.box(*box))], "LEGEND", row.entry.rgb)
        else:
            space.add_point(box.centre, dxfattribs=look)


def add_marks(space: Modelspace, drawing: Drawing, names: list[str], to_cad: Affine, millimetre: float) -> None:
    """Ticks and markers, as plain lines on the layers of the hatches. A linetype with shapes needs a file beside it."""
    lines, line_labels = drawing.placed(LINE, to_cad)
    points, point_labels = drawing.placed(POINT, to_cad)
    for label in drawing.kinds:
        symbol, look = drawing.legend[label].drawn_as, {"layer": f"{names[label]}_HATCH"}
        if symbol.line == "ticks":
            for start, end in ticks(lines[line_labels == label], millimetre).tolist():
                space.add_line(start, end, dxfattribs=look)
        for centre in shapely.get_coordinates(points[point_labels == label]) @ (1, 1j) if symbol.pattern else ():
            for line in marker(symbol):
                space.add_lwpolyline(map(_pair, centre + line * millimetre), "xy", dxfattribs=look)
