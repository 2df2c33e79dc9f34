"""One page of the workbench, and the plain widgets that all pages are made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable

from qgis import core
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import Qt

from .bench import Bench
from .pen import Drag


def words(text: str = "") -> QtWidgets.QLabel:
    """A label that wraps, and shows a user's text as it is."""
    label = QtWidgets.QLabel(text)
    label.setWordWrap(True)
    label.setTextFormat(Qt.TextFormat.PlainText)
    return label


def button(bench: Bench, text: str, act: Callable[[], object]) -> QtWidgets.QPushButton:
    """Its failure is told in the panel."""

    def pressed() -> None:
        with bench.telling():
            act()

    pressable = QtWidgets.QPushButton(text)
    pressable.clicked.connect(pressed)
    return pressable


def lay_out(
    widget: QtWidgets.QWidget, rows: Sequence[Sequence[QtWidgets.QWidget]], margin: int = 0
) -> QtWidgets.QVBoxLayout:
    """Rows of widgets, one under another."""
    column = QtWidgets.QVBoxLayout(widget)
    column.setContentsMargins(*[margin] * 4)
    for widgets in rows:
        column.addLayout(row := QtWidgets.QHBoxLayout())
        for one in widgets:
            row.addWidget(one)
    return column


class Step(QtWidgets.QWidget):
    """While it is in front, it gets the clicks and drags on the map, in the image's coordinates."""

    drag = Drag.NOTHING
    shows_map = False
    """Whether the classes and the preview belong to it."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench

    def lay_out(self, *rows: Sequence[QtWidgets.QWidget]) -> None:
        """Its widgets."""
        lay_out(self, rows)

    def enter(self) -> None:
        """It has come to the front, or the image or the subject has changed."""
        self.bench.pen.drag, self.bench.pen.width = self.drag, 3

    def leave(self) -> None:
        """Before another enters."""

    def clicked(self, point: core.QgsPointXY, is_shifted: bool) -> None:
        """With the left button."""

    def right_clicked(self, point: core.QgsPointXY) -> None:
        """This takes something away."""

    def dragged(self, shape: core.QgsGeometry) -> None:
        """What `drag` says."""
