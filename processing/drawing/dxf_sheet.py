"""A drawing's sheets as the paper-space layouts of a DXF, with the pens and lettering that the model shares."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from ezdxf import const
from ezdxf.document import Drawing as Document
from ezdxf.enums import TextEntityAlignment
from ezdxf.layouts import Paperspace

from ...algorithms.kernel import Array
from ..framework.messages import tr
from ..vector.patterns import LINE_TYPES
from .drawing import DASH, INK
from .marks import CAPITAL, CHAIN, Dot, Mark, Patch, Rule, Text, View
from .sheet import SheetSet

TEXT_STYLE, SHEET, VIEWPORTS = "DANQING", "SHEET", "VIEWPORTS"
_LINETYPES: dict[tuple[float, ...], str] = {DASH: "DASHED2", CHAIN: "DASHDOT"}
_LINETYPES |= {
    LINE_TYPES[line].dashes: name for line, name in (("dashed", "HIDDEN2"), ("dotted", "DOT2"), ("dash dot", "CENTER2"))
}
_ALIGNMENTS = {
    "left": TextEntityAlignment.LEFT,
    "centre": TextEntityAlignment.CENTER,
    "right": TextEntityAlignment.RIGHT,
}


def literal(text: str) -> str:
    """Text in which CAD finds no control codes."""
    text = text.replace("%", "%%%") if "%%" in text else text
    return re.sub(r"\\(?=[UuMm]\+)", r"\\U+005C", text).replace("^", "^ ")


def lineweight(millimetres: float) -> int:
    """The nearest of the few that DXF allows, in hundredths of a millimetre."""
    return min(const.VALID_DXF_LINEWEIGHTS, key=lambda weight: abs(weight - 100 * millimetres))


def add_linetype(document: Document, name: str, dashes: Sequence[float]) -> None:
    """From the lengths of dashes and gaps in turn."""
    document.linetypes.add(name, [sum(dashes), *(length * (-1) ** i for i, length in enumerate(dashes))])


def colour_attributes(colour: str) -> dict[str, Any]:
    """Ink takes the layer's colour, which CAD shows as black on white and white on black."""
    return {} if colour == INK else {"true_color": int(colour[1:], 16)}


def _look(colour: str) -> dict[str, Any]:
    return {"layer": SHEET} | colour_attributes(colour)


def _add_fill(layout: Paperspace, ring: Sequence[tuple[float, ...]], colour: str, opacity: float = 1) -> None:
    hatch = layout.add_hatch(const.BYLAYER)
    hatch.update_dxf_attribs(_look(colour))
    hatch.paths.add_polyline_path(ring)
    if opacity < 1:
        hatch.transparency = 1 - opacity


def _add_mark(layout: Paperspace, mark: Mark) -> None:
    match mark:
        case Rule(points, weight, colour, dashes, closed):
            pen = {"lineweight": lineweight(weight), "linetype": _LINETYPES.get(dashes, "Continuous")}
            layout.add_lwpolyline(points, "xy", close=closed, dxfattribs=_look(colour) | pen)
        case Patch(box, colour, opacity):
            _add_fill(layout, box.corners, colour, opacity)
        case Dot(x, y, diameter, colour):
            _add_fill(layout, [(x - diameter / 2, y, 1), (x + diameter / 2, y, 1)], colour)
        case Text(x, y, text, size, anchor, upwards):
            look = {"layer": SHEET, "style": TEXT_STYLE}
            entity = layout.add_text(literal(text), height=CAPITAL * size, rotation=90 * upwards, dxfattribs=look)
            entity.set_placement((x, y), align=_ALIGNMENTS[anchor])


def _add_view(layout: Paperspace, view: View, corner: Array, millimetre: float, frozen: list[str]) -> None:
    centre = corner + (np.array(view.box.centre) - view.origin) * millimetre
    viewport = layout.add_viewport(
        view.box.centre,
        (view.box.width, view.box.height),
        centre.tolist(),
        view.box.height * millimetre,
        status=len(layout.viewports()) + 1,
    )
    viewport.dxf.flags |= const.VSF_LOCK_ZOOM  # Or a turn of the mouse's wheel would change the scale.
    viewport.frozen_layers = frozen


def add_sheets(document: Document, sheets: SheetSet, corner: Array, millimetre: float, frozen: list[str]) -> None:
    """`corner` is the drawing's lower left in the model, where a `millimetre` of paper has this length.

    The `frozen` layers are not shown on the sheets.
    """
    document.layers.add(SHEET)
    document.layers.add(VIEWPORTS, plot=False)
    for dashes, name in _LINETYPES.items():
        add_linetype(document, name, dashes)
    document.header["$PSLTSCALE"] = 0  # Dashes in the model are already sized for the sheets' scale.
    # The empty layout of a new drawing stays the active one, or GDAL would read a sheet's frame as part of the map.
    document.layout().dxf.taborder = len(sheets.sheets) + 1
    for number, sheet in enumerate(sheets.sheets, 1):
        layout = document.layouts.new(tr("Sheet {number}", number=number))
        layout.page_setup(sheets.size, name=f"ISO_full_bleed_{sheets.paper}")
        layout.dxf.taborder, layout.dxf.layout_flags = number, 0
        layout.print_lineweights()
        layout.draw_viewports_first()
        for view in sheet.views:
            _add_view(layout, view, corner, millimetre, frozen)
        for mark in sheet.marks:
            _add_mark(layout, mark)


def remove_sheets(document: Document) -> None:
    """Take out the layouts that `add_sheets` made, whose scale and amounts no longer hold once the model is moved."""
    for name in document.layouts.names():
        if name != "Model" and document.layouts.get(name).query(f'*[layer=="{SHEET}"]'):
            document.layouts.delete(name)
