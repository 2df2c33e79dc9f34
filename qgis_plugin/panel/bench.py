"""What the steps of the workbench share: the image and its work, the workers, and the line that tells the user."""

from __future__ import annotations

import html
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

from qgis import core, gui
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...processing.framework.messages import UserError
from ..environment import is_ready
from ..handover import overrides, raster_source
from ..workers import LacksNetworkError
from .lane import Lane
from .legend import Paint
from .pen import Pen
from .subjects import SUBJECTS
from .work import Work
from .work_layers import CORRECTIONS, SAMPLES

_BRIGHT = ("#00e676", "#ffea00", "#2962ff", "#ff1744", "#00e5ff", "#ff9100", "#ffffff", "#6200ea", "#000000")


class Bench(QObject):
    """There are three workers, so that a click is answered while another is still at longer work."""

    changed, said, lacks_network, chose_image = pyqtSignal(), pyqtSignal(str), pyqtSignal(), pyqtSignal(object)

    moved = pyqtSignal()
    """The view has. Unlike the canvas's own signal, this one ends with the panel."""

    def __init__(self, iface: Any, panel: QObject) -> None:
        super().__init__(panel)
        self.iface, self.canvas = iface, iface.mapCanvas()
        self.canvas.extentsChanged.connect(self.moved)
        self.pen = Pen(self.canvas)
        self.lanes = self.drafting, self.mapping, self.pointing = Lane(), Lane(gives_way=True), Lane()
        self.subject = SUBJECTS["paints"]
        self.paint: Paint | None = None
        """The class that the user has chosen."""
        self.is_bright = False
        self._image: core.QgsRasterLayer | None = None

    @property
    def image(self) -> core.QgsRasterLayer | None:
        """The chosen one, while it is in the project."""
        return None if self._image is None or sip.isdeleted(self._image) else self._image

    @image.setter
    def image(self, image: core.QgsRasterLayer | None) -> None:
        self._image = image

    @property
    def is_cube(self) -> bool:
        """A photograph has at most four bands."""
        return self.image is not None and self.image.bandCount() > 4

    def work(self, subject: str = "") -> Work:
        """On the image: of the chosen subject, or of another."""
        if self.image is None:
            raise UserError("Open a photograph first: drag its file into the map.")
        return Work(self.image, SUBJECTS[subject] if subject else self.subject, self.changed.emit)

    def take_up_pen(self) -> None:
        """The map's clicks and keys now come to the workbench."""
        self.canvas.setMapTool(self.pen)
        self.canvas.setFocus()

    def chosen_class(self) -> Paint:
        """For a mark that is about to be made."""
        if self.paint is None:
            raise UserError("Add a class first, or choose one in the list.")
        return self.paint

    def brighten(self, is_bright: bool) -> None:
        """Show paints in colours that are none of theirs. The results keep the true ones."""
        self.is_bright = is_bright
        self.changed.emit()

    def shown_colours(self, legend: list[Paint]) -> dict[str, str]:
        """In the list of classes and in the preview."""
        if self.is_bright and self.subject.key == "paints":
            return dict(zip((paint.name for paint in legend), cycle(_BRIGHT)))
        return {paint.name: paint.colour for paint in legend}

    def warn(self, title: str, notes: list[str]) -> None:
        """Of a tool's notes, over the map, since the panel's own line is about to tell of the preview."""
        if notes:
            self.iface.messageBar().pushMessage(title, html.escape(" ".join(notes)), core.Qgis.MessageLevel.Warning, 8)

    def fail(self, error: Exception) -> None:
        """Tell the user, and offer set-up if that would help."""
        self.said.emit(str(error))
        if isinstance(error, LacksNetworkError) or not is_ready():
            self.lacks_network.emit()

    @contextmanager
    def telling(self) -> Iterator[None]:
        """A failure is told in the panel."""
        try:
            yield
        except (UserError, OSError, core.QgsProcessingException) as error:
            self.fail(error)

    def image_values(self) -> dict[str, Any]:
        """The parameters that give the image to a tool."""
        image = self.work().image
        return {"input": raster_source(image), **overrides(image)}

    def work_values(self, work: Work, file: object = None) -> dict[str, Any]:
        """Those that also give it the `work`, from its own file or from a copy."""
        tables = {
            table: f"{file or work.file}|layername={table}" for table in (SAMPLES, CORRECTIONS) if work.counts(table)
        }
        return {**self.image_values(), **tables, "class_field": "name", **work.settings}

    def on_image(self, geometry: core.QgsGeometry) -> core.QgsGeometry:
        """From the canvas's coordinates to the image's."""
        (moved := core.QgsGeometry(geometry)).transform(
            self.canvas.mapSettings().layerTransform(self.image), core.Qgis.TransformDirection.Reverse
        )
        return moved

    def reach(self, pixels: float) -> float:
        """So many of the screen's pixels, in the image's units."""
        centre = self.canvas.center()
        aside = core.QgsPointXY(centre.x() + pixels * self.canvas.mapUnitsPerPixel(), centre.y())
        return float(self.on_image(core.QgsGeometry.fromPolylineXY([centre, aside])).length())

    def view(self) -> core.QgsRectangle:
        """The part of the image that the canvas shows, which may be empty."""
        image = self.work().image
        return self.canvas.mapSettings().mapToLayerCoordinates(image, self.canvas.extent()).intersect(image.extent())

    def markers(self, colour: str, shape: Any, size: int) -> gui.QgsRubberBand:
        """For points that are shown over the map, and are no part of the work."""
        band = gui.QgsRubberBand(self.canvas, core.Qgis.GeometryType.Point)
        band.setIcon(shape)
        band.setIconSize(size)
        band.setWidth(3)
        band.setStrokeColor(QColor(colour))
        band.setFillColor(QColor(Qt.GlobalColor.transparent))
        return band

    def show_points(self, markers: gui.QgsRubberBand, points: list[core.QgsPointXY]) -> None:
        """They are in the image's coordinates."""
        markers.reset(core.Qgis.GeometryType.Point)
        if points and self.image is not None:
            markers.addGeometry(core.QgsGeometry.fromMultiPointXY(points), self.image.crs())


def as_extent(box: core.QgsRectangle) -> list[float]:
    """As the tools take it."""
    return [box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum()]
