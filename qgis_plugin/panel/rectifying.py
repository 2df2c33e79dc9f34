"""The first step: four clicks and two lengths make a photograph square-on and true to scale."""

from __future__ import annotations

import json
from functools import partial

from qgis import core, gui
from qgis.PyQt import QtWidgets

from ...processing.framework.messages import UserError, later, tr
from ..walls import go_to_wall
from .bench import Bench
from .lane import Results
from .places import new_path, scratch_layer
from .step import Step, button, words

_CORNERS = "danqing/corners"
"""The property of the photograph's layer in which they are saved with the project."""
_NEXT = (
    later("Click the top left corner."),
    later("Click the top right corner."),
    later("Click the bottom right corner."),
    later("Click the bottom left corner."),
    later("Type the width and the height, and press Rectify. Another click moves the nearest corner."),
)


def _length() -> QtWidgets.QDoubleSpinBox:
    box = QtWidgets.QDoubleSpinBox()
    box.setDecimals(3)
    box.setRange(0, 1000)
    box.setSingleStep(0.1)
    return box


class Rectifying(Step):
    """With the tool `rectify`."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.true_width, self.true_height = _length(), _length()
        self.next = words()
        self.next.setStyleSheet("font-weight: bold")
        self.corners: list[core.QgsPointXY] = []
        self.markers = bench.markers("yellow", gui.QgsRubberBand.IconType.ICON_CROSS, 20)
        self.frame = gui.QgsRubberBand(bench.canvas)
        self.frame.setStrokeColor(self.markers.strokeColor())
        self.run_button = button(bench, tr("Rectify"), self.rectify)
        self.true_height.lineEdit().returnPressed.connect(self.run_button.click)
        advice = tr(
            "Click the four corners of a rectangle whose size you know, clockwise from its top left. The picture is "
            "cut to them. If it is an orthophoto already, go on to Teach."
        )
        self.lay_out(
            [words(advice)],
            [self.next],
            [words(tr("Width in metres")), self.true_width],
            [words(tr("Height in metres")), self.true_height],
            [self.run_button],
        )

    def enter(self) -> None:
        super().enter()
        saved = None if self.bench.image is None else self.bench.image.customProperty(_CORNERS)
        self._show([core.QgsPointXY(*corner) for corner in json.loads(saved or "[]")])

    def leave(self) -> None:
        self.bench.show_points(self.markers, [])
        self.frame.reset()

    def _show(self, corners: list[core.QgsPointXY]) -> None:
        self.corners = corners
        self.bench.show_points(self.markers, corners)
        self.frame.reset()
        if self.bench.image is not None:
            self.bench.image.setCustomProperty(_CORNERS, json.dumps([[corner.x(), corner.y()] for corner in corners]))
            self.next.setText(tr(_NEXT[len(corners)]))
            if len(corners) > 1:
                ring = core.QgsGeometry.fromPolylineXY(corners + corners[: len(corners) == 4])
                self.frame.setToGeometry(ring, self.bench.image.crs())

    def clicked(self, point: core.QgsPointXY, _is_shifted: bool) -> None:
        if len(self.corners) < 4:
            self._show([*self.corners, point])
        else:
            nearest = min(self.corners, key=point.distance)
            self._show([point if corner is nearest else corner for corner in self.corners])
        if len(self.corners) == 4 and not self.true_width.value():
            self.true_width.setFocus()
            self.true_width.selectAll()

    def right_clicked(self, _point: core.QgsPointXY) -> None:
        self._show(self.corners[:-1])

    def rectify(self) -> None:
        """Into a file beside the project."""
        bench, image = self.bench, self.bench.work().image
        if len(self.corners) < 4 or not (self.true_width.value() and self.true_height.value()):
            raise UserError("Click all four corners, and type both the width and the height.")
        values = {
            **bench.image_values(),
            "corner_layer": scratch_layer(
                image, [(core.QgsGeometry.fromPointXY(corner), {}) for corner in self.corners]
            ),
            "width": self.true_width.value(),
            "height": self.true_height.value(),
            "output": str(new_path(image, "rectified", ".tif")),
        }
        bench.mapping.ask("rectify", values, partial(self._rectified, image.id(), image.name()), bench.fail, "rectify")

    def _rectified(self, source: str, name: str, results: Results) -> None:
        project = core.QgsProject.instance()
        layer = core.QgsRasterLayer(results["output"], tr("{name} rectified", name=name))
        if node := project.layerTreeRoot().findLayer(source):
            node.setItemVisibilityChecked(False)
        self.leave()
        go_to_wall(layer, self.bench.canvas)
        project.addMapLayer(layer, False)
        project.layerTreeRoot().insertLayer(0, layer).setExpanded(False)
        self.true_width.setValue(0)
        self.true_height.setValue(0)
        self.bench.chose_image.emit(layer)
        always = "With only {count} points the {kind} fit is exact, so its residuals say nothing of the accuracy."
        notes = [note for note in results["notes"] if note != tr(always, count=4, kind="projective")]
        self.bench.warn(tr("Rectify"), notes)
