"""The second step: clicks and strokes show what each class looks like."""

from __future__ import annotations

from qgis import core, gui
from qgis.PyQt import QtWidgets

from ...processing.framework.messages import UserError, tr
from .bench import Bench
from .lane import Results
from .pen import Drag
from .places import scratch_path
from .preview import Previewer
from .spectrum import Spectra
from .step import Step, button, words
from .work_layers import SAMPLES

_CLOSE_VIEW = 400
"""Pixels across, of the view of a doubtful place."""


class Teaching(Step):
    """It adds to the work's samples."""

    drag, shows_map = Drag.LINE, True

    def __init__(self, bench: Bench, previewer: Previewer) -> None:
        super().__init__(bench)
        self.previewer, self.advice, self.spectra = previewer, words(), Spectra(bench)
        self.doubt_button = button(bench, tr("Go to the most doubtful place"), self.find_doubt)
        self.doubt = bench.markers("yellow", gui.QgsRubberBand.IconType.ICON_BOX, 26)
        self.visited: list[core.QgsPointXY] = []
        self.detail, self.detail_label = QtWidgets.QDoubleSpinBox(), words(tr("Detail (more takes fainter lines)"))
        self.detail.setRange(0.25, 4)
        self.detail.setSingleStep(0.25)
        self.detail.setKeyboardTracking(False)
        self.detail.valueChanged.connect(self._set_detail)
        self.lay_out([self.advice], [self.doubt_button], [self.detail_label, self.detail], [self.spectra])

    def enter(self) -> None:
        super().enter()
        bench, self.visited = self.bench, []
        is_lines = bench.subject.is_lines
        if is_lines:
            advice = tr(
                "Plain lines are found at once. Click on lines that are missed, and with 'sound' on what is not wanted."
            )
        elif bench.subject.is_condition:
            advice = tr("Click or drag on each kind of damage, and with 'sound' on every colour of undamaged surface.")
        else:
            advice = tr(
                "Add a class for each paint. Click or drag on it, in light and in shade, and where the map is wrong."
            )
        self.advice.setText(advice + " " + tr("A right click removes a sample."))
        self.doubt_button.setVisible(not is_lines and not bench.is_cube)
        self.spectra.setVisible(bench.is_cube)
        for widget in (self.detail_label, self.detail):
            widget.setVisible(is_lines)
        self.detail.blockSignals(True)
        self.detail.setValue(1 if bench.image is None else bench.work().settings.get("detail", 1))
        self.detail.blockSignals(False)

    def leave(self) -> None:
        self.bench.show_points(self.doubt, [])
        self.bench.drafting.drop("doubt")

    def _set_detail(self, detail: float) -> None:
        with self.bench.telling():
            self.bench.work().set("detail", detail)

    def _add(self, role: str, shape: core.QgsGeometry) -> None:
        work = self.bench.work()
        if shape.intersects(work.image.extent()):
            work.change(tr("Add a sample"), [work.mark(role, shape, self.bench.chosen_class().name)])
            self.bench.show_points(self.doubt, [])

    def clicked(self, point: core.QgsPointXY, _is_shifted: bool) -> None:
        if self.bench.is_cube:
            self.spectra.look_at(point)
        if not (self.bench.is_cube and (self.spectra.only_look.isChecked() or self.bench.paint is None)):
            self._add("clicks", core.QgsGeometry.fromPointXY(point))

    def dragged(self, shape: core.QgsGeometry) -> None:
        self._add("strokes", shape.simplify(self.bench.reach(0.5)))

    def right_clicked(self, point: core.QgsPointXY) -> None:
        work = self.bench.work()
        if mark := work.nearest(SAMPLES, point, self.bench.reach(12)):
            work.change(tr("Remove a sample"), removed=[mark])

    def find_doubt(self) -> None:
        """In the whole picture. Each press goes to another place."""
        bench, work = self.bench, self.bench.work()
        if len(work.counts(SAMPLES)) < 2:
            raise UserError("The map appears when two classes have samples.")
        values = {"draft": True, "doubts": min(len(self.visited) + 10, 1000), "output": scratch_path("all.tif")}
        bench.drafting.ask("preview_map", self.previewer.values(work) | values, self._go_to_doubt, bench.fail, "doubt")

    def _go_to_doubt(self, results: Results) -> None:
        bench, image = self.bench, self.bench.work().image
        pixels = min(_CLOSE_VIEW, max(image.width(), image.height()) / 3)
        side = pixels * image.rasterUnitsPerPixelX()
        places = (core.QgsPointXY(doubt["x"], doubt["y"]) for doubt in results["doubts"])
        place = next((one for one in places if all(one.distance(other) > side / 8 for other in self.visited)), None)
        if place is None:
            self.visited = []
            bench.said.emit(tr("You have seen all the doubtful places."))
            return
        self.visited.append(place)
        view = core.QgsRectangle.fromCenterAndSize(place, side, side)
        bench.canvas.setExtent(bench.canvas.mapSettings().layerExtentToOutputExtent(image, view))
        bench.canvas.refresh()
        bench.show_points(self.doubt, [place])
