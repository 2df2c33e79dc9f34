"""A drawing's sheets as a PDF, with the font and any photograph inside it."""

import io
import zlib
from itertools import groupby
from pathlib import Path

import numpy as np
from reportlab import rl_config
from reportlab.lib.units import mm
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfdoc import PDFStreamFilterZCompress
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from ..framework.options import DrawingOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..framework.workspace import Workspace
from .drawing import FILL_OPACITY, INK, Drawing, Underlay
from .marks import Dot, Mark, Patch, Rule, Text, View
from .pdf_font import font_for
from .pdf_paths import STEPS, Paths
from .pdf_symbols import SymbolPaths
from .sheet import SheetSet, compose

READERS_FONT = "STSong-Light"
"""The Chinese font that a PDF may leave to its reader."""
rl_config.useA85 = False  # Coding the streams as text would take longer than all the rest.


class _QuickDeflate(PDFStreamFilterZCompress):
    """At ReportLab's own level, a busy sheet takes four times as long to compress as to draw."""

    def encode(self, text: str | bytes) -> bytes:
        return zlib.compress(text.encode() if isinstance(text, str) else text, 3)


class _Lettering:
    """Writes the texts of some sheets in one embedded font."""

    def __init__(self, sheets: SheetSet, progress: Progress) -> None:
        texts = (mark.text for sheet in sheets.sheets for mark in sheet.marks if isinstance(mark, Text))
        self.font, file, self.missing = font_for(set("".join(texts)))
        registerFont(TTFont(self.font, io.BytesIO(file)))
        if self.missing:
            registerFont(UnicodeCIDFont(READERS_FONT))
            progress.note(
                "No font on this computer has the letters {letters}, so the PDF leaves them to its reader. Install a "
                "font that has them, such as Noto Sans CJK, and write the PDF again.",
                letters="".join(sorted(self.missing)[:12]),
            )

    def write(self, canvas: Canvas, mark: Text) -> None:
        runs = [
            ("".join(letters), READERS_FONT if is_missing else self.font)
            for is_missing, letters in groupby(mark.text, self.missing.__contains__)
        ]
        width = sum(stringWidth(text, font, mark.size) for text, font in runs)
        canvas.translate(mark.x, mark.y)
        canvas.rotate(90 * mark.upwards)
        canvas.setFillColor(INK)
        line = canvas.beginText(-width * {"left": 0, "centre": 0.5, "right": 1}[mark.anchor], 0)
        for text, font in runs:
            line.setFont(font, mark.size)
            line.textOut(text)
        canvas.drawText(line)


def _draw_rule(canvas: Canvas, rule: Rule) -> None:
    path = canvas.beginPath()
    path.moveTo(*rule.points[0])
    for point in rule.points[1:]:
        path.lineTo(*point)
    if rule.closed:
        path.close()
    canvas.setStrokeColor(rule.colour)
    canvas.setLineWidth(rule.weight)
    canvas.setDash(list(rule.dashes))
    canvas.drawPath(path)


def _draw_mark(canvas: Canvas, mark: Mark, lettering: _Lettering) -> None:
    canvas.saveState()
    match mark:
        case Rule():
            _draw_rule(canvas, mark)
        case Patch(box, colour, opacity):
            canvas.setFillColor(colour, opacity)
            canvas.rect(box.left, box.bottom, box.width, box.height, stroke=0, fill=1)
        case Dot(x, y, diameter, colour):
            canvas.setFillColor(colour)
            canvas.circle(x, y, diameter / 2, stroke=0, fill=1)
        case Text():
            lettering.write(canvas, mark)
    canvas.restoreState()


def _draw_underlay(canvas: Canvas, underlay: Underlay, photo: Path, paths: Paths) -> None:
    place = paths.to_steps @ underlay.transform
    width, height = underlay.image.size
    canvas.saveState()
    canvas.setFillAlpha(paths.drawing.photo_opacity)
    canvas.transform(place.a, place.d, -place.b, -place.e, *(place @ (0, height)))
    canvas.drawImage(str(photo), 0, 0, width, height)
    canvas.restoreState()


def _draw_view(canvas: Canvas, view: View, paths: Paths, photo: Path) -> None:
    underlay = paths.drawing.underlay
    window = (np.array(view.box) - np.tile(view.origin, 2)) * STEPS
    canvas.saveState()
    border = canvas.beginPath()
    border.rect(view.box.left, view.box.bottom, view.box.width, view.box.height)
    canvas.clipPath(border, stroke=0)
    canvas.transform(1 / STEPS, 0, 0, 1 / STEPS, *view.origin)
    if underlay:
        _draw_underlay(canvas, underlay, photo, paths)
    if underlay or paths.drawing.has_symbols:
        canvas.setFillAlpha(FILL_OPACITY)
    canvas.addLiteral(paths.fills(window))
    canvas.addLiteral(paths.lines(window))
    canvas.restoreState()


def write_pdf(output: Output, drawing: Drawing, options: DrawingOptions, workspace: Workspace) -> None:
    """A page for each sheet. All of them share one copy of the photograph."""
    sheets = compose(drawing, options, output.place.stem)
    paths = (SymbolPaths if drawing.has_symbols else Paths)(drawing, sheets.per_unit)
    lettering = _Lettering(sheets, workspace.progress)
    photo = workspace.scratch / "underlay.jpg"
    if drawing.underlay:
        drawing.underlay.image.save(photo, quality=90)
    width, height = sheets.size
    canvas = Canvas(str(output.path), (width * mm, height * mm), pageCompression=0, initialFontName=lettering.font)
    canvas._doc.defaultStreamFilters = [_QuickDeflate()]
    canvas.setTitle(sheets.title)
    canvas.setAuthor(options.organisation or "")
    canvas.setSubject(output.provenance)
    canvas.setViewerPreference("PrintScaling", "None")  # Or the print would not be at its stated scale.
    for sheet in sheets.sheets:
        canvas.scale(mm, mm)
        for view in sheet.views:
            _draw_view(canvas, view, paths, photo)
        for mark in sheet.marks:
            _draw_mark(canvas, mark, lettering)
        canvas.showPage()
    canvas.save()
