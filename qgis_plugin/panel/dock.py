"""The panel: add a class, click on the picture, and watch the map follow."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Callable

from qgis import core, gui
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QColor, QIcon, QImage, QPixmap

import processing

from ...processing.framework.messages import UserError, tr
from ..recent import hand_on, handed_on
from .background import Background
from .preview import Overlay, Previewer
from .samples import Paint, Samples
from .spectrum import SpectrumPlot, lookup, stored_values


def _button(text: str, act: Callable[[], None]) -> QtWidgets.QPushButton:
    button = QtWidgets.QPushButton(text)
    button.clicked.connect(lambda: act())
    return button


def _swatch(colour: str) -> QIcon:
    (pixmap := QPixmap(16, 16)).fill(QColor(colour or "transparent"))
    return QIcon(pixmap)


class Panel(gui.QgsDockWidget):
    """For one image at a time."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Teach by clicking"))
        self.setObjectName("DanqingPanel")
        self.canvas, self.previewer, self.mapping, self.searching = (
            iface.mapCanvas(),
            Previewer(),
            Background(),
            Background(),
        )
        self.overlay, self.tool, self.timer = Overlay(self.canvas), gui.QgsMapToolEmitPoint(self.canvas), QTimer(self)
        self.timer.setSingleShot(True)
        self._lay_out()
        self.timer.timeout.connect(self.map_view)
        self.canvas.extentsChanged.connect(self.map_soon)
        self.tool.canvasClicked.connect(self.clicked)
        self.mapping.done.connect(self.show_map)
        self.searching.done.connect(self.plot.show_curves)
        for background in (self.mapping, self.searching):
            background.failed.connect(self.status.setText)
        self.images.layerChanged.connect(self.choose_image)
        core.QgsProject.instance().readProject.connect(self.choose_image)
        self.visibilityChanged.connect(self.choose_image)

    def _lay_out(self) -> None:
        self.images, self.name, self.classes = gui.QgsMapLayerComboBox(), QtWidgets.QLineEdit(), QtWidgets.QListWidget()
        self.opacity, self.library = QtWidgets.QSlider(Qt.Orientation.Horizontal), gui.QgsFileWidget()
        self.status, self.plot, self.spectral = (
            QtWidgets.QLabel(),
            SpectrumPlot(),
            QtWidgets.QGroupBox(tr("Spectral library")),
        )
        self.images.setFilters(core.Qgis.LayerFilter.RasterLayer)
        self.name.setPlaceholderText(tr("Name of a paint"))
        self.name.returnPressed.connect(self.add_class)
        self.classes.itemClicked.connect(self.take_up_tool)
        self.classes.itemDoubleClicked.connect(self.choose_colour)
        self.opacity.valueChanged.connect(lambda percent: self.overlay.setOpacity(percent / 99))
        self.opacity.setValue(99)
        self.library.setFilePath(handed_on("library"))
        self.library.fileChanged.connect(partial(hand_on, "library"))
        self.status.setWordWrap(True)
        self.status.setTextFormat(Qt.TextFormat.PlainText)
        inner = QtWidgets.QVBoxLayout(self.spectral)
        for widget in (self.library, _button(tr("Click to see a spectrum"), self.only_look), self.plot):
            inner.addWidget(widget)
        self.setWidget(QtWidgets.QWidget())
        column = QtWidgets.QVBoxLayout(self.widget())
        for widgets in (
            [self.images],
            [self.name, _button(tr("Add class"), self.add_class)],
            [self.classes],
            [
                _button(tr("Remove class"), self.remove_class),
                _button(tr("Load legend"), self.load_legend),
                _button(tr("Save legend"), self.save_legend),
            ],
            [QtWidgets.QLabel(tr("Show the map")), self.opacity],
            [self.status],
            [self.spectral],
            [_button(tr("Run on the whole image"), self.run_whole)],
        ):
            column.addLayout(row := QtWidgets.QHBoxLayout())
            for widget in widgets:
                row.addWidget(widget)

    @property
    def image(self) -> core.QgsRasterLayer:
        """The chosen one, or None."""
        return self.images.currentLayer()

    @property
    def is_cube(self) -> bool:
        """A photograph has at most four bands."""
        return bool(self.image) and self.image.bandCount() > 4

    @property
    def paint(self) -> Paint | None:
        """The chosen class."""
        samples, row = Samples.of(self.image), self.classes.currentRow()
        return samples.legend()[row] if samples and 0 <= row < len(samples.legend()) else None

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Afterwards the list and the map follow. A failure is told in the panel."""
        try:
            yield
            self.list_classes()
            self.map_view()
        except (UserError, OSError, core.QgsProcessingException) as error:
            self.status.setText(str(error))

    def _samples(self) -> Samples:
        if not (samples := Samples.of(self.image, create=True)):
            raise UserError("Open an orthophoto first.")
        return samples

    def choose_image(self, *_: Any) -> None:
        """Also when the panel is shown or hidden."""
        self.mapping.stop()
        self.overlay.show_picture(QImage(), [])
        self.spectral.setVisible(self.is_cube)
        self.list_classes()
        self.map_soon()
        if not self.isVisible():
            self.canvas.unsetMapTool(self.tool)

    def list_classes(self) -> None:
        """With their counts, keeping the choice."""
        samples, row = Samples.of(self.image), self.classes.currentRow()
        self.classes.clear()
        if samples:
            counts = samples.counts()
            for _, name, colour in samples.legend():
                QtWidgets.QListWidgetItem(_swatch(colour), f"{name}  ({counts[name]})", self.classes)
        self.classes.setCurrentRow(min(row, self.classes.count() - 1))

    def take_up_tool(self, *_: Any) -> None:
        """Clicks on the canvas now come here."""
        self.canvas.setMapTool(self.tool)

    def only_look(self) -> None:
        """Clicks show spectra, and add no sample."""
        self.classes.setCurrentRow(-1)
        self.take_up_tool()

    def add_class(self) -> None:
        """Of the name that is typed, and choose it."""
        with self._changing():
            self._samples().add_class(self.name.text())
        self.classes.setCurrentRow(self.classes.count() - 1)
        self.name.clear()
        self.take_up_tool()

    def remove_class(self) -> None:
        """The chosen one, after asking."""
        if paint := self.paint:
            question = tr("Remove '{name}' and its samples?", name=paint.name)
            if (
                QtWidgets.QMessageBox.question(self, self.windowTitle(), question)
                == QtWidgets.QMessageBox.StandardButton.Yes
            ):
                with self._changing():
                    self._samples().remove_class(paint.name)

    def choose_colour(self, *_: Any) -> None:
        """For the chosen class."""
        if (paint := self.paint) and (colour := gui.QgsColorDialog.getColor(QColor(paint.colour), self)).isValid():
            with self._changing():
                legend = self._samples().legend()
                self._samples().set_legend(
                    [paint._replace(colour=colour.name()) if other == paint else other for other in legend]
                )

    def save_legend(self, path: str = "") -> None:
        """To a file that the user chooses."""
        if path := path or QtWidgets.QFileDialog.getSaveFileName(self, tr("Save legend"), "legend.json", "*.json")[0]:
            with self._changing():
                self._samples().save_legend(path)

    def load_legend(self, path: str = "") -> None:
        """From a file that the user chooses."""
        if path := path or QtWidgets.QFileDialog.getOpenFileName(self, tr("Load legend"), "", "*.json")[0]:
            with self._changing():
                self._samples().load_legend(path)

    def clicked(self, place: core.QgsPointXY, button: Qt.MouseButton) -> None:
        """The left button adds a sample, and the right one removes one."""
        if not self.image:
            return
        point, paint, settings = self.tool.toLayerCoordinates(self.image, place), self.paint, self.canvas.mapSettings()
        with self._changing():
            if button == Qt.MouseButton.RightButton:
                aside = core.QgsPointXY(place.x() + 12 * settings.mapUnitsPerPixel(), place.y())
                self._samples().remove_near(point, point.distance(self.tool.toLayerCoordinates(self.image, aside)))
            elif self.image.extent().contains(point):
                if paint:
                    self._samples().add(point, paint, self._colour_at(point))
                if self.is_cube:
                    self.plot.show_curves(stored_values(self.image, point))
                if self.is_cube and self.library.filePath():
                    self.searching.start(lookup(self.image, point, self.library.filePath()))

    def _colour_at(self, point: core.QgsPointXY) -> QColor:
        side = self.image.rasterUnitsPerPixelX()
        return QColor(
            self.image.renderer().block(1, core.QgsRectangle.fromCenterAndSize(point, side, side), 1, 1).color(0, 0)
        )

    def map_soon(self) -> None:
        """Once the view has come to rest."""
        self.timer.start(150)

    def map_view(self) -> None:
        """Map what the canvas shows."""
        samples = Samples.of(self.image) if self.isVisible() else None
        if self.is_cube:
            self.status.setText(tr("Click to see a spectrum. With a class chosen, the click is a sample of it too."))
        elif not samples or len(samples.counts()) < 2:
            self.overlay.show_picture(QImage(), [])
            self.status.setText(
                tr("Add a class for each paint, and click on it in the picture. The map appears with the second.")
            )
        elif (view := self.canvas.mapSettings().mapToLayerCoordinates(self.image, self.canvas.extent())).intersects(
            self.image.extent()
        ):
            self.status.setText(tr("Mapping"))
            try:
                self.mapping.start(self.previewer.work(self.image, samples, view))
            except core.QgsProcessingException as error:
                self.status.setText(str(error))

    def show_map(self, mapped: tuple[QImage, core.QgsRectangle]) -> None:
        """Over the picture."""
        (picture, view), settings = mapped, self.canvas.mapSettings()
        west, south, east, north = view.xMinimum(), view.yMinimum(), view.xMaximum(), view.yMaximum()
        corners = (core.QgsPointXY(*corner) for corner in ((west, north), (east, north), (east, south), (west, south)))
        if samples := Samples.of(self.image):
            self.overlay.marks = [
                (settings.layerToMapCoordinates(self.image, feature.geometry().asPoint()), feature["colour"] or "grey")
                for feature in samples.layer.getFeatures(view)
            ]
            self.overlay.show_picture(
                picture, [settings.layerToMapCoordinates(self.image, corner) for corner in corners]
            )
            self.status.setText(tr("Click where the map is wrong. A right click removes a sample."))

    def run_whole(self) -> None:
        """Open the tool's own dialog, filled in."""
        samples, tool = Samples.of(self.image), "classify_pigments" if self.is_cube else "segment_painting"
        values = {"INPUT": self.image, "SAMPLES": samples and samples.layer, "CLASS_FIELD": "name"}
        if processing.execAlgorithmDialog(f"danqing:{tool}", values):
            self.opacity.setValue(0)
