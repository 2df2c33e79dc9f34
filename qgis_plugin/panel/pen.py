"""The mouse on the map: clicks, and drags that are drawn as they go."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any

from qgis import core, gui
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

_WOBBLE = 5
"""Screen pixels that the hand may move during a click."""


class Drag(Enum):
    """What a drag draws."""

    NOTHING = auto()
    LINE = auto()
    RING = auto()
    BOX = auto()


class Pen(gui.QgsMapTool):
    """Its signals give the canvas's coordinates. A line is drawn `width` screen pixels wide."""

    clicked, dragged, digit = pyqtSignal(object, object, bool), pyqtSignal(object), pyqtSignal(int)
    """A point, the button, and whether Shift is held; a geometry; and a number key."""

    def __init__(self, canvas: gui.QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.drag, self.width = Drag.LINE, 3
        self._points: list[core.QgsPointXY] = []
        self._band = gui.QgsRubberBand(canvas)
        self._band.setStrokeColor(QColor(255, 255, 0, 190))
        self._band.setFillColor(QColor(255, 255, 0, 50))
        self.setCursor(Qt.CursorShape.CrossCursor)

    def _drawn(self) -> core.QgsGeometry | None:
        first, last = self._points[0], self._points[-1]
        reach = _WOBBLE * self.canvas().mapUnitsPerPixel()
        if self.drag is Drag.NOTHING or all(first.distance(point) < reach for point in self._points):
            return None
        if self.drag is Drag.BOX:
            return core.QgsGeometry.fromRect(core.QgsRectangle(first, last))
        if self.drag is Drag.RING:
            return core.QgsGeometry.fromPolygonXY([[*self._points, first]])
        return core.QgsGeometry.fromPolylineXY(self._points)

    def canvasPressEvent(self, event: Any) -> None:
        self._points = [event.mapPoint()] if event.button() == Qt.MouseButton.LeftButton else []

    def canvasDoubleClickEvent(self, event: Any) -> None:
        self.canvasPressEvent(event)

    def canvasMoveEvent(self, event: Any) -> None:
        if self._points:
            self._points.append(event.mapPoint())
            if drawn := self._drawn():
                self._band.setWidth(self.width if self.drag is Drag.LINE else 2)
                self._band.setToGeometry(drawn, None)

    def canvasReleaseEvent(self, event: Any) -> None:
        points, place = self._points, event.mapPoint()
        if points and place != points[-1]:
            points.append(place)
        drawn = self._drawn() if points else None
        self._forget()
        if drawn:
            self.dragged.emit(drawn)
        elif points or event.button() == Qt.MouseButton.RightButton:
            is_shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.clicked.emit(points[0] if points else place, event.button(), is_shifted)

    def keyPressEvent(self, event: Any) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._forget()
        elif event.text().isdecimal():
            self.digit.emit(int(event.text()))

    def _forget(self) -> None:
        self._points = []
        self._band.reset()

    def deactivate(self) -> None:
        self._forget()
        super().deactivate()
