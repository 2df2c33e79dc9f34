"""The map of the current view, drawn over the canvas. It is no layer, so it is never saved or left behind."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Callable

from osgeo import gdal
from qgis import core, gui
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen, QPolygonF, QTransform, qRgba

from ..environment import interpreter
from ..handover import overrides, raster_source
from ..workers import run_tool
from .samples import Samples

MOST_PIXELS = 1_000_000
"""A larger view is mapped at every so many pixels."""


class Overlay(gui.QgsMapCanvasItem):
    """A picture, pinned by its corners; and the `marks` of the samples, which it would hide, with their colours."""

    def __init__(self, canvas: gui.QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.canvas, self.image, self.corners = canvas, QImage(), list[core.QgsPointXY]()
        self.marks: list[tuple[core.QgsPointXY, str]] = []

    def show_picture(self, image: QImage, corners: list[core.QgsPointXY]) -> None:
        """The corners are in the canvas's coordinates, clockwise from the picture's first pixel."""
        self.image, self.corners = image, corners
        self.setRect(core.QgsGeometry.fromMultiPointXY(corners).boundingBox())
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        width, height, transform = self.image.width(), self.image.height(), QTransform()
        own = QPolygonF([QPointF(*corner) for corner in ((0, 0), (width, 0), (width, height), (0, height))])
        if self.corners and QTransform.quadToQuad(
            own, QPolygonF([self.toCanvasCoordinates(corner) - self.pos() for corner in self.corners]), transform
        ):
            painter.save()
            painter.setTransform(transform, True)
            painter.drawImage(0, 0, self.image)
            painter.restore()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor("white"), 1.8))
            for point, colour in self.marks:
                painter.setBrush(QColor(colour))
                painter.drawEllipse(self.toCanvasCoordinates(point) - self.pos(), 5, 5)


def _picture(path: Path) -> QImage:
    band = (dataset := gdal.Open(str(path))).GetRasterBand(1)
    width, height, table = dataset.RasterXSize, dataset.RasterYSize, band.GetColorTable()
    image = QImage(band.ReadRaster(buf_type=gdal.GDT_Byte), width, height, width, QImage.Format.Format_Indexed8).copy()
    image.setColorTable([qRgba(*table.GetColorEntry(code)[:3], 255 * (code < 255)) for code in range(256)])
    return image


class Previewer:
    """Learns with 'Segment a painting' when the samples have changed, and maps a copy of the view with that model."""

    def __init__(self) -> None:
        self.folder = Path(core.QgsProcessingUtils.generateTempFilename("view")).parent
        self.learnt: object = None
        self.copied: object = None

    def work(
        self, image: core.QgsRasterLayer, samples: Samples, view: core.QgsRectangle
    ) -> Callable[[core.QgsProcessingFeedback], Any]:
        """What to do in the background, which may not touch the layers. It gives the picture and its rectangle."""
        python, source, settings, size = interpreter(), image.source(), overrides(image), image.rasterUnitsPerPixelX()
        state = [
            source,
            settings,
            *((feature.attributes(), feature.geometry().asWkt()) for feature in samples.layer.getFeatures()),
        ]
        model, copy, classes = (self.folder / name for name in ("view.danqing", "view.tif", "classes.tif"))
        training = {"input": raster_source(image), "samples": samples.layer.source(), "class_field": "name", **settings}
        view = view.intersect(image.extent())
        step = size * max(math.sqrt(view.area() / MOST_PIXELS) / size, 1)
        bounds = [view.xMinimum(), view.yMinimum(), view.xMaximum(), view.yMaximum()]

        def run(feedback: core.QgsProcessingFeedback) -> tuple[QImage, core.QgsRectangle]:
            files = {"model": str(model), "output": str(classes)}
            if state != self.learnt:
                run_tool(
                    python,
                    {"tool": "segment_painting", "values": {**training, **files}, "images": [training["input"]]},
                    feedback,
                )
                self.learnt = state
            if [source, bounds] != self.copied:
                _copy_view(source, copy, bounds, step)
                self.copied = [source, bounds]
            run_tool(
                python,
                {"tool": "apply_model", "values": {"input": str(copy), "nodata": settings["nodata"], **files}},
                feedback,
            )
            return _picture(classes), view

        return run


def _copy_view(source: str, copy: Path, bounds: list[float], step: float) -> None:
    """As QGIS shows it, which for a picture with no place is with y running down from 0."""
    placed = gdal.Translate("", source, format="VRT")
    if placed.GetGeoTransform(can_return_null=True) is None and not placed.GetGCPCount():
        placed.SetGeoTransform((0, 1, 0, 0, 0, -1))
    width, height = (max(round((bounds[i + 2] - bounds[i]) / step), 1) for i in (0, 1))
    gdal.Translate(
        str(copy),
        gdal.AutoCreateWarpedVRT(placed) if placed.GetGCPCount() or placed.GetGeoTransform()[2] else placed,
        projWin=[bounds[0], bounds[3], bounds[2], bounds[1]],
        width=width,
        height=height,
        creationOptions=["TILED=YES"],
    )
