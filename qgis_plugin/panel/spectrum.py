"""The spectrum under a click, and its nearest library entries."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis import core, gui
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QCheckBox, QGroupBox, QWidget

from ...processing.framework.messages import tr
from ..recent import hand_on, handed_on
from .bench import Bench
from .places import scratch_layer
from .step import lay_out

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


def _stored_values(image: core.QgsRasterLayer, point: core.QgsPointXY) -> Curves:
    """By band number, as the file has them."""
    values = image.dataProvider().identify(point, core.Qgis.RasterIdentifyFormat.Value).results()
    return [
        {
            "name": tr("measured"),
            "points": [(band, value) for band, value in values.items() if isinstance(value, float)],
        }
    ]


class Spectra(QGroupBox):
    """With the tool `search_library`, for the three by three pixels around a click."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(tr("Spectral library"))
        self.bench, self.library, self.plot = bench, gui.QgsFileWidget(), SpectrumPlot()
        self.only_look = QCheckBox(tr("Only look, and add no sample"))
        self.library.setFilePath(handed_on("library"))
        self.library.fileChanged.connect(partial(hand_on, "library"))
        lay_out(self, [[self.library], [self.only_look], [self.plot]], 6)

    def look_at(self, point: core.QgsPointXY) -> None:
        """Its spectrum is shown at once, and the nearest entries when they are found."""
        bench, image = self.bench, self.bench.work().image
        self.plot.show_curves(_stored_values(image, point))
        if self.library.filePath() and image.extent().contains(point):
            side = 3 * image.rasterUnitsPerPixelX()
            square = core.QgsGeometry.fromRect(core.QgsRectangle.fromCenterAndSize(point, side, side))
            values = {"library": self.library.filePath(), "input": image.source(), "count": 3}
            values["samples"] = scratch_layer(image, [(square, {})])
            bench.pointing.ask(
                "search_library", values, lambda found: self.plot.show_curves(found["curves"]), bench.fail, "look"
            )
