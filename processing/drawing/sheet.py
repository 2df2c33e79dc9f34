"""The one description of a drawing's sheets, from which both the PDF and the layouts of a DXF are written."""

import math
from typing import NamedTuple

import numpy as np

from ..framework.messages import tr
from ..framework.options import DrawingOptions
from .drawing import INK, Drawing
from .marks import MEDIUM, THICK, Box, Mark, Patch, Rule, Text, View, fitted, outline, text_width
from .pagination import BEFORE, CAPTION, Page, lay_out, legend_capacity
from .sheet_legend import LegendRow, legend_marks, legend_rows
from .sheet_parts import Parts
from .title_block import title_block

ROUND_LENGTHS = np.outer(10.0 ** np.arange(-9, 12), (1, 2, 5)).ravel()
LONGEST_BAR = 80


class Sheet(NamedTuple):
    """The `marks` lie over the `views`."""

    views: list[View]
    marks: list[Mark]


class SheetSet(NamedTuple):
    """Sheets of one paper, whose `size` is in millimetres. So is `per_unit`, the length on paper of one true unit."""

    title: str
    paper: str
    size: tuple[float, float]
    per_unit: float
    sheets: list[Sheet]


def _ratio(scale: float) -> str:
    return f"1:{scale:g}" if scale >= 1 else f"{1 / scale:.4g}:1"


def _scale_bar(middle: float, y: float, per_unit: float, unit: str) -> list[Mark]:
    length = ROUND_LENGTHS[ROUND_LENGTHS * per_unit <= LONGEST_BAR][-1]
    width = length * per_unit
    if unit == "m" and length < 1:
        length, unit = 1000 * length, "mm"
    blocks = 4 if f"{length:e}".startswith("2") else 5
    xs = np.linspace(middle - width / 2, middle + width / 2, blocks + 1)
    return [
        *(Patch(Box(xs[i], y, xs[i + 1], y + 1.2), INK) for i in range(0, blocks, 2)),
        outline(Box(xs[0], y, xs[-1], y + 1.2)),
        *(Text(x, y + 2.2, f"{length * i / blocks:g}", 2.2, "centre") for i, x in enumerate(xs)),
        Text(xs[-1] + 3, y, unit, 2.2),
    ]


def _caption(text: str, band: Box) -> list[Mark]:
    """The drawing's name and scale, underlined."""
    lines = fitted(text, band._replace(bottom=band.top - 8).inset(4, 0), 5, "centre")
    half = max(line.size * text_width(line.text) for line in lines) / 2
    x, y = band.centre[0], band.top - 8
    return [*lines, Rule([(x - half, y), (x + half, y)], THICK)]


def _legend_sheets(rows: list[LegendRow], page: Page) -> list[Sheet]:
    """For a legend that is too long to stand beside the drawing."""
    box = page.frame._replace(bottom=page.title_block.top)
    capacity = math.prod(legend_capacity(box))
    return [Sheet([], legend_marks(rows[start : start + capacity], box)) for start in range(0, len(rows), capacity)]


def compose(drawing: Drawing, options: DrawingOptions, name: str) -> SheetSet:
    """Place a drawing on as many sheets as it needs. Its `name` is its title, unless the user has given one."""
    is_true = drawing.scale.unit == "m"
    west, south, east, north = drawing.extent
    size = 1000 * np.array([(east - west) * drawing.scale.x, (north - south) * drawing.scale.y])
    rows = legend_rows(drawing)
    layout = lay_out(size, len(rows), options.paper, options.scale, is_true)
    page, per_unit = layout.page, 1000 / layout.scale
    parts = Parts(layout, size, 1 if is_true else 1000)
    title = (options.title or "").strip() or name
    ratio = _ratio(layout.scale) if is_true else tr("Not to scale")
    is_beside = len(rows) <= math.prod(legend_capacity(page.legend))

    sheets = []
    for number in range(layout.sheet_count):
        shown = parts.on_sheet(number)
        top = min(part.box.bottom for part in shown) - BEFORE
        band = page.room._replace(bottom=top - CAPTION, top=top)
        marks = [
            outline(page.panel, MEDIUM),
            *(mark for part in shown for mark in parts.annotations(part)),
            *_caption(f"{title} {ratio}" if is_true else title, band),
            *_scale_bar(band.centre[0], band.bottom + 3.5, per_unit, drawing.scale.unit),
            *legend_marks(rows if is_beside else [], page.legend),
            *parts.key(shown),
        ]
        sheets.append(Sheet(list(map(parts.view, shown)), marks))
    if not is_beside:
        sheets += _legend_sheets(rows, page)

    fields = {"title": title, "scale": ratio, "unit": "mm" if is_true else drawing.scale.unit, "paper": page.paper}
    for number, sheet in enumerate(sheets, 1):
        sheet.marks.extend(title_block(page.title_block, options, **fields, number=number, count=len(sheets)))
        sheet.marks.append(outline(page.frame, THICK))
    return SheetSet(title, page.paper, page.size, per_unit, sheets)
