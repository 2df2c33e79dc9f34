"""A PDF sheet at a stated scale, with a legend and a scale bar."""

from pathlib import Path

import numpy as np
import shapely
from rasterio import Affine
from reportlab.lib import pagesizes
from reportlab.lib.units import mm
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from ..framework.job import Job
from ..framework.messages import UserError, tr
from .drawing import Drawing

PAPERS = ("A4", "A3", "A2", "A1", "A0")
MARGIN, ROW, COLUMN = 15 * mm, 6 * mm, 65 * mm
USUAL = np.outer(10.0 ** np.arange(-9, 9), (1, 2, 2.5, 5)).ravel()


def _write(sheet: Canvas, x: float, y: float, text: str, size: float = 9) -> None:
    """Both fonts are ones that every PDF reader supplies."""
    line = sheet.beginText(x, y)
    for letter in text:
        line.setFont("Helvetica" if letter < "\u0100" else "STSong-Light", size)
        line.textOut(letter)
    sheet.drawText(line)


def _layout(
    job: Job, width: float, height: float, classes: int, true_scale: bool
) -> tuple[str, tuple[float, float], float, float]:
    """The paper, its size, the legend's height and the scale's denominator, for a drawing of this size in points."""
    for paper in PAPERS[PAPERS.index(job.paper.upper()) :]:
        choices = []
        for size in (pagesizes.landscape(getattr(pagesizes, paper)), getattr(pagesizes, paper)):
            foot = ROW * -(-classes // ((size[0] - 2 * MARGIN) // COLUMN)) + 22 * mm
            if foot < size[1] * 0.7:
                choices.append(
                    (max(width / (size[0] - 2 * MARGIN), height / (size[1] - 2 * MARGIN - foot)), size, foot)
                )
        least, size, foot = min(choices, default=(np.inf, (0, 0), 0))
        if least <= (job.scale or 1e300):
            return paper, size, foot, job.scale or (USUAL[max(least, 0.1) <= USUAL][0] if true_scale else least)
    raise UserError(
        "The drawing and its legend do not fit on A0. Give a scale of 1 to {least:.3g} or more, or none.", least=least
    )


def _scale_bar(sheet: Canvas, x: float, y: float, per_unit: float, unit: str) -> None:
    length = USUAL[USUAL * per_unit <= 80 * mm][-1]
    for part in range(5):
        sheet.rect(x + part * length * per_unit / 5, y, length * per_unit / 5, 1.5 * mm, fill=1 - part % 2)
    _write(sheet, x, y + 2.5 * mm, "0")
    _write(sheet, x + length * per_unit - 3 * mm, y + 2.5 * mm, f"{length:g} {unit}")


def write_pdf(job: Job, path: Path, drawing: Drawing, title: str) -> None:
    """One sheet, on the paper asked for or the next that the scale fits on."""
    registerFont(UnicodeCIDFont("STSong-Light"))
    to_points, captions, true_scale = drawing.to_true_size(1000 * mm), drawing.captions, drawing.scale.unit == "m"
    width, height = shapely.total_bounds(drawing.placed(to_points))[2:]
    paper, size, foot, scale = _layout(job, width, height, len(captions), true_scale)
    sheet = Canvas(str(path), size)
    sheet.setTitle(title)
    sheet.setAuthor("")
    sheet.setSubject(job.provenance)
    sheet.setLineWidth(0.05 * mm)
    sheet.setLineJoin(1)
    centred = Affine.translation((size[0] - width / scale) / 2, (size[1] + foot - height / scale) / 2) @ Affine.scale(
        1 / scale
    )
    for polygon, label in zip(drawing.placed(centred @ to_points), drawing.labels, strict=True):
        outline = sheet.beginPath()
        for ring in shapely.get_rings(polygon):
            first, *rest = shapely.get_coordinates(ring)[:-1].tolist()
            outline.moveTo(*first)
            for point in rest:
                outline.lineTo(*point)
            outline.close()
        sheet.setFillColor(drawing.legend[label].colour)
        sheet.drawPath(outline, fill=1)
    for i, (label, caption) in enumerate(captions.items()):
        row, column = divmod(i, int((size[0] - 2 * MARGIN) // COLUMN))
        x, y = MARGIN + column * COLUMN, MARGIN + foot - 6 * mm - ROW * (row + 1)
        sheet.setFillColor(drawing.legend[label].colour)
        sheet.rect(x, y, 7 * mm, 4 * mm, fill=1)
        sheet.setFillColor("black")
        _write(sheet, x + 9 * mm, y + mm, caption, min(9, 1.6 * COLUMN / len(caption.encode())))
    stated = tr("Scale 1:{scale:g} on {paper}", scale=scale, paper=paper) if true_scale else tr("Not to scale")
    _write(sheet, MARGIN, MARGIN, f"{title}    {stated}", 11)
    _scale_bar(sheet, size[0] - MARGIN - 88 * mm, MARGIN, 1000 * mm / scale, drawing.scale.unit)
    sheet.save()
