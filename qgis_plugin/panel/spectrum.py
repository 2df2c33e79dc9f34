"""The spectrum under a click, and its nearest library entries."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable

from qgis import core
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ...processing.framework.messages import tr
from ..environment import interpreter
from ..workers import run_tool

COLOURS = ("#d55e00", "#0072b2", "#009e73")
Curves = list[dict[str, Any]]
"""Each has a `name` and `points`. The first is the measured one."""


class SpectrumPlot(QWidget):
    """Curves from zero up, with their names."""

    def __init__(self) -> None:
        super().__init__()
        self.curves: Curves = []
        self.setMinimumHeight(230)

    def show_curves(self, curves: Curves) -> None:
        """In place of those before."""
        self.curves = [curve for curve in curves if curve["points"]]
        self.update()

    def paintEvent(self, _: Any) -> None:
        if not self.curves:
            return
        xs, ys = zip(*(point for curve in self.curves for point in curve["points"]))
        (low, high, top), painter = (min(xs), max(xs), max(ys) or 1), QPainter(self)
        line, text = painter.fontMetrics().height(), self.palette().text().color()
        width, height = self.width() - 8, self.height() - line * (len(self.curves) + 1) - 4
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.drawRect(4, 0, width, height)
        painter.drawText(8, line, f"{top:.3g}")
        for value, side in ((low, Qt.AlignmentFlag.AlignLeft), (high, Qt.AlignmentFlag.AlignRight)):
            painter.drawText(4, height, width, line, side, f"{value:.0f}")
        for i, (curve, colour) in enumerate(zip(self.curves, (text, *map(QColor, COLOURS)))):
            painter.setPen(QPen(colour, 1.6))
            points = [
                QPointF(4 + width * (x - low) / (high - low or 1), height * (1 - y / top)) for x, y in curve["points"]
            ]
            painter.drawPolyline(QPolygonF(points))
            painter.drawText(4, height + line * (i + 2), curve["name"])
        painter.end()


def stored_values(image: core.QgsRasterLayer, point: core.QgsPointXY) -> Curves:
    """By band number, as the file has them."""
    values = image.dataProvider().identify(point, core.Qgis.RasterIdentifyFormat.Value).results()
    return [
        {
            "name": tr("measured"),
            "points": [(band, value) for band, value in values.items() if isinstance(value, float)],
        }
    ]


def lookup(
    image: core.QgsRasterLayer, point: core.QgsPointXY, library: str
) -> Callable[[core.QgsProcessingFeedback], Curves]:
    """'Search a library' for the three by three pixels around a point, to run in the background."""
    side, place = 3 * image.rasterUnitsPerPixelX(), core.QgsProcessingUtils.generateTempFilename("place.geojson")
    Path(place).write_text(core.QgsGeometry.fromRect(core.QgsRectangle.fromCenterAndSize(point, side, side)).asJson())
    python, values = interpreter(), {"library": library, "input": image.source(), "samples": place, "count": 3}
    return lambda feedback: list(run_tool(python, {"tool": "search_library", "values": values}, feedback)["curves"])
