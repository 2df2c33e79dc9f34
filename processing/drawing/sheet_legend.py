"""The legend of a sheet."""

import math
from typing import NamedTuple

from ..framework.messages import tr
from ..vector.legend import LINE, POLYGON, Entry, Symbol
from .drawing import DASH, EDGE_WEIGHT, FILL_OPACITY, INK, Drawing
from .marks import Box, Dot, Mark, Patch, Rule, fitted, outline, text_width
from .pagination import LEGEND_HEADING, LEGEND_INSET, LEGEND_ROW, legend_capacity

SWATCH, LETTERING, GUTTER = 8, 2.8, 7


class LegendRow(NamedTuple):
    """A class's features of one dimension, and how much there is of them."""

    entry: Entry
    dimension: int
    amount: str = ""
    dashes: tuple[float, ...] = ()
    opacity: float = 1


def legend_rows(drawing: Drawing) -> list[LegendRow]:
    """One for each thing that is to be seen. The classes of polygons that are not filled cannot be told apart."""
    opacity = FILL_OPACITY if drawing.underlay else 1
    rows = [
        LegendRow(drawing.legend[label], dimension, amount, opacity=opacity)
        for label in drawing.kinds
        for dimension, amount in drawing.amounts(label).items()
        if drawing.filled or dimension != POLYGON
    ]
    if POLYGON in drawing.dimensions and not drawing.filled:
        rows.append(LegendRow(Entry(0, tr("outline"), INK, Symbol(EDGE_WEIGHT)), LINE))
    if drawing.inferred.any():
        rows.append(LegendRow(Entry(0, tr("inferred line"), INK), LINE, dashes=DASH))
    return rows


def _swatch(row: LegendRow, box: Box) -> list[Mark]:
    x, y = box.centre
    colour, symbol = row.entry.colour, row.entry.drawn_as
    if row.dimension == POLYGON:
        return [Patch(box, colour, row.opacity), outline(box)]
    if row.dimension == LINE:
        return [Rule([(box.left, y), (box.right, y)], symbol.line_weight, colour, row.dashes)]
    return [Dot(x, y, min(symbol.marker_size, LEGEND_ROW - 1), colour)]


def _row(row: LegendRow, cell: Box) -> list[Mark]:
    amount = cell._replace(left=cell.right - min(LETTERING * text_width(row.amount), 0.6 * cell.width))
    name = cell._replace(left=cell.left + SWATCH + 2, right=amount.left - 1)
    return [
        *_swatch(row, cell._replace(right=cell.left + SWATCH).inset(0, 1)),
        *fitted(row.entry.name, name, LETTERING),
        *fitted(row.amount, amount, LETTERING, "right"),
    ]


def legend_marks(rows: list[LegendRow], box: Box) -> list[Mark]:
    """From the top of a box that has the `legend_capacity`, in as few columns as will do."""
    if not rows:
        return []
    inner = box.inset(LEGEND_INSET, 1)
    columns = math.ceil(len(rows) / legend_capacity(box)[1])
    depth = math.ceil(len(rows) / columns)
    needed = SWATCH + 8 + LETTERING * max(text_width(row.entry.name + row.amount) for row in rows)
    width = min((inner.width + GUTTER) / columns, needed + GUTTER)
    marks: list[Mark] = [*fitted(tr("Legend"), inner._replace(bottom=inner.top - LEGEND_HEADING), 4)]
    for i, row in enumerate(rows):
        left, top = inner.left + i // depth * width, inner.top - LEGEND_HEADING - i % depth * LEGEND_ROW
        marks += _row(row, Box(left, top - LEGEND_ROW, left + width - GUTTER, top))
    return marks
