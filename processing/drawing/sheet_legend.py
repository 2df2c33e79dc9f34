"""The legend of a sheet."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ...algorithms.outlines.overlay import clipped
from ..framework.messages import tr
from ..vector.legend import LINE, POLYGON, Entry, Symbol
from .drawing import DASH, EDGE_WEIGHT, FILL_OPACITY, INK, Drawing
from .hatching import hatched_parts, marker, strokes, ticks
from .marks import Box, Dot, Mark, Patch, Rule, fitted, outline, text_width
from .pagination import LEGEND_HEADING, LEGEND_INSET, LEGEND_ROW, legend_capacity

SWATCH, SYMBOL_SWATCH, LETTERING, GUTTER = 8, 12, 2.8, 7


class LegendRow(NamedTuple):
    """A class's features of one dimension, and how much there is of them."""

    entry: Entry
    dimension: int
    amount: str = ""
    dashes: tuple[float, ...] = ()
    opacity: float = 1


def legend_rows(drawing: Drawing) -> list[LegendRow]:
    """One for each thing that is to be seen. The classes of polygons that are not filled cannot be told apart."""
    opacity = FILL_OPACITY if drawing.underlay or drawing.has_symbols else 1
    shows_classes = drawing.filled or drawing.has_symbols
    rows = [
        LegendRow(drawing.legend[label], dimension, amount, opacity=opacity)
        for label in drawing.kinds
        for dimension, amount in drawing.amounts(label).items()
        if shows_classes or dimension != POLYGON
    ]
    if drawing.polygon_count and not shows_classes:
        rows.append(LegendRow(Entry(0, tr("outline"), INK, Symbol(EDGE_WEIGHT)), LINE))
    if drawing.inferred.any():
        rows.append(LegendRow(Entry(0, tr("inferred line"), INK), LINE, dashes=DASH))
    return rows


def _rules(lines: Iterable[Array], row: LegendRow, centre: tuple[float, float]) -> list[Mark]:
    """Of lines whose points, (n, 2), are counted from a `centre`."""
    return [Rule((line + centre).tolist(), row.entry.drawn_as.line_weight, row.entry.colour) for line in lines]


def _pattern_swatch(row: LegendRow, box: Box) -> list[Mark]:
    symbol = row.entry.drawn_as
    border = Rule(box.corners, symbol.border_weight, row.entry.colour, symbol.dashes, closed=True)
    if symbol.pattern == "solid":
        return [Patch(box, row.entry.colour, row.opacity), border]
    bounds = np.array([-box.width, -box.height, box.width, box.height]) / 2
    narrow = symbol._replace(size=min(symbol.size, box.height / 3.5))  # Or a band would fill the swatch.
    lines = np.array([shapely.linestrings(line.real, line.imag) for line in strokes(symbol, bounds)], object)
    areas = hatched_parts(np.array([shapely.box(*bounds)]), narrow, 1)
    pieces = (shapely.get_coordinates(piece) for area in areas for piece in clipped(lines, area)[0])
    return [*_rules(pieces, row, box.centre), border]


def symbol_swatch(row: LegendRow, box: Box) -> list[Mark]:
    """For a class that has a pattern. The symbol is at its true size on paper."""
    x, y = box.centre
    colour, symbol = row.entry.colour, row.entry.drawn_as
    if row.dimension == POLYGON:
        return _pattern_swatch(row, box)
    if row.dimension == LINE:
        level = shapely.linestrings([[(box.left, y), (box.right, y)]])
        across = _rules(ticks(level, 1), row, (0, 0)) if symbol.line == "ticks" else []
        return [Rule([(box.left, y), (box.right, y)], symbol.line_weight, colour, symbol.dashes), *across]
    if symbol.pattern == "solid":
        return [Dot(x, y, symbol.marker_size, colour)]
    return _rules((np.c_[line.real, line.imag] for line in marker(symbol)), row, box.centre)


def _swatch(row: LegendRow, box: Box) -> list[Mark]:
    x, y = box.centre
    colour, symbol = row.entry.colour, row.entry.drawn_as
    if symbol.pattern:
        return symbol_swatch(row, box.inset(0, -0.5))
    if row.dimension == POLYGON:
        return [Patch(box, colour, row.opacity), outline(box)]
    if row.dimension == LINE:
        return [Rule([(box.left, y), (box.right, y)], symbol.line_weight, colour, row.dashes)]
    return [Dot(x, y, min(symbol.marker_size, LEGEND_ROW - 1), colour)]


def _row(row: LegendRow, cell: Box, swatch: float) -> list[Mark]:
    amount = cell._replace(left=cell.right - min(LETTERING * text_width(row.amount), 0.6 * cell.width))
    name = cell._replace(left=cell.left + swatch + 2, right=amount.left - 1)
    return [
        *_swatch(row, cell._replace(right=cell.left + swatch).inset(0, 1)),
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
    swatch = SYMBOL_SWATCH if any(row.entry.drawn_as.pattern for row in rows) else SWATCH
    needed = swatch + 8 + LETTERING * max(text_width(row.entry.name + row.amount) for row in rows)
    width = min((inner.width + GUTTER) / columns, needed + GUTTER)
    marks: list[Mark] = [*fitted(tr("Legend"), inner._replace(bottom=inner.top - LEGEND_HEADING), 4)]
    for i, row in enumerate(rows):
        left, top = inner.left + i // depth * width, inner.top - LEGEND_HEADING - i % depth * LEGEND_ROW
        marks += _row(row, Box(left, top - LEGEND_ROW, left + width - GUTTER, top), swatch)
    return marks
