"""A PDF sheet at a stated scale, with a legend and a scale bar."""

from typing import NamedTuple

import numpy as np
import shapely
from rasterio import Affine
from reportlab.lib import pagesizes
from reportlab.lib.units import mm
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from ..framework.messages import UserError, tr
from ..framework.output import Output
from ..vector.legend import LINE, POINT, POLYGON, Entry
from .drawing import Drawing

PAPERS = ("A4", "A3", "A2", "A1", "A0")
MARGIN, ROW, COLUMN = 15 * mm, 6 * mm, 65 * mm
USUAL = np.outer(10.0 ** np.arange(-9, 9), (1, 2, 2.5, 5)).ravel()
HAIRLINE = 0.05 * mm


class _Layout(NamedTuple):
    """In points, but for the `scale`, which is the denominator. The legend and the title are in the `foot`."""

    paper: str
    width: float
    height: float
    foot: float
    scale: float


def _write(sheet: Canvas, x: float, y: float, text: str, size: float = 9) -> None:
    """Both fonts are ones that every PDF reader supplies."""
    line = sheet.beginText(x, y)
    for letter in text:
        line.setFont("Helvetica" if letter < "\u0100" else "STSong-Light", size)
        line.textOut(letter)
    sheet.drawText(line)


def _columns(paper_width: float) -> int:
    return int((paper_width - 2 * MARGIN) // COLUMN)


def _tightest(paper: str, width: float, height: float, classes: int) -> _Layout:
    """The largest that a drawing of this size in points can be on a paper, whichever way that is turned."""
    upright = getattr(pagesizes, paper)
    layouts = []
    for across, up in (upright, pagesizes.landscape(upright)):
        foot = ROW * np.ceil(classes / _columns(across)) + 22 * mm
        scale = max(width / (across - 2 * MARGIN), height / (up - 2 * MARGIN - foot)) if foot < 0.7 * up else np.inf
        layouts.append(_Layout(paper, across, up, foot, scale))
    return min(layouts, key=lambda layout: layout.scale)


def _layout(drawing: Drawing, least_paper: str, scale: float | None) -> _Layout:
    """On the first paper that has room. With no `scale` given, at the largest usual one."""
    west, south, east, north = drawing.bounds(drawing.to_true_size(1000 * mm))
    for paper in PAPERS[PAPERS.index(least_paper.upper()) :]:
        layout = _tightest(paper, east - west, north - south, len(drawing.kinds))
        least = layout.scale
        if scale and least <= scale:
            return layout._replace(scale=scale)
        if not scale and np.isfinite(least):
            return layout._replace(scale=USUAL[max(least, 0.1) <= USUAL][0] if drawing.scale.unit == "m" else least)
    raise UserError(
        "The drawing and its legend do not fit on A0. Give a scale of 1 to {least:.3g} or more, or none.", least=least
    )


def _scale_bar(sheet: Canvas, x: float, y: float, per_unit: float, unit: str) -> None:
    length = USUAL[USUAL * per_unit <= 80 * mm][-1]
    for part in range(5):
        sheet.rect(x + part * length * per_unit / 5, y, length * per_unit / 5, 1.5 * mm, fill=1 - part % 2)
    _write(sheet, x, y + 2.5 * mm, "0")
    _write(sheet, x + length * per_unit - 3 * mm, y + 2.5 * mm, f"{length:g} {unit}")


def _draw(sheet: Canvas, geometry: shapely.Geometry, dimension: int, entry: Entry) -> None:
    """A polygon has a black hairline around it. Lines and points are as their symbol says."""
    sheet.setFillColor(entry.colour)
    if dimension == POINT:
        sheet.circle(geometry.x, geometry.y, entry.drawn_as.marker_size / 2 * mm, stroke=0, fill=1)
        return
    path = sheet.beginPath()
    for line in shapely.get_rings(geometry) if dimension == POLYGON else [geometry]:
        first, *rest = shapely.get_coordinates(line).tolist()
        path.moveTo(*first)
        for point in rest[:-1] if line.is_closed else rest:
            path.lineTo(*point)
        if line.is_closed:
            path.close()
    if dimension == POLYGON:
        sheet.drawPath(path, fill=1)
        return
    sheet.saveState()
    sheet.setStrokeColor(entry.colour)
    sheet.setLineWidth(entry.drawn_as.line_weight * mm)
    sheet.setLineCap(1)
    sheet.drawPath(path)
    sheet.restoreState()


def _legend(sheet: Canvas, drawing: Drawing, layout: _Layout) -> None:
    for i, (label, dimensions) in enumerate(drawing.kinds.items()):
        row, column = divmod(i, _columns(layout.width))
        x = MARGIN + column * COLUMN
        y = MARGIN + layout.foot - 6 * mm - ROW * (row + 1)
        entry, caption = drawing.legend[label], drawing.caption(label)
        sheet.setFillColor(entry.colour)
        if POLYGON in dimensions:
            sheet.rect(x, y, 7 * mm, 4 * mm, fill=1)
        if LINE in dimensions:
            _draw(sheet, shapely.LineString([(x, y + 2 * mm), (x + 7 * mm, y + 2 * mm)]), LINE, entry)
        if POINT in dimensions:
            _draw(sheet, shapely.Point(x + 3.5 * mm, y + 2 * mm), POINT, entry)
        sheet.setFillColor("black")
        _write(sheet, x + 9 * mm, y + mm, caption, min(9, 1.6 * COLUMN / len(caption.encode())))


def _to_sheet(drawing: Drawing, layout: _Layout) -> Affine:
    """From the map to the middle of the room above the foot."""
    to_points = drawing.to_true_size(1000 * mm / layout.scale)
    west, south, east, north = drawing.bounds(to_points)
    across = (layout.width - west - east) / 2
    up = (layout.height + layout.foot - south - north) / 2
    return Affine.translation(across, up) @ to_points


def write_pdf(output: Output, drawing: Drawing, paper: str, scale: float | None) -> None:
    """One sheet, on the paper asked for or the next that the scale fits on."""
    registerFont(UnicodeCIDFont("STSong-Light"))
    layout = _layout(drawing, paper, scale)
    title = output.place.stem
    sheet = Canvas(str(output.path), (layout.width, layout.height))
    sheet.setTitle(title)
    sheet.setAuthor("")
    sheet.setSubject(output.provenance)
    sheet.setLineWidth(HAIRLINE)
    sheet.setLineJoin(1)
    for dimension in (POLYGON, LINE, POINT):
        for geometry, label in zip(*drawing.placed(dimension, _to_sheet(drawing, layout)), strict=True):
            _draw(sheet, geometry, dimension, drawing.legend[label])
    _legend(sheet, drawing, layout)
    if drawing.scale.unit == "m":
        stated = tr("Scale 1:{scale:g} on {paper}", scale=layout.scale, paper=layout.paper)
    else:
        stated = tr("Not to scale")
    _write(sheet, MARGIN, MARGIN, f"{title}    {stated}", 11)
    _scale_bar(sheet, layout.width - MARGIN - 88 * mm, MARGIN, 1000 * mm / layout.scale, drawing.scale.unit)
    sheet.save()
