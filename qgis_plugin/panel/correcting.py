"""The third step: mending the map where it is wrong. Each correction keeps its place whatever is learnt later."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from qgis import core, gui
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import QTimer

from ...processing.framework.messages import UserError, later, tr
from .bench import Bench, as_extent
from .lane import Results
from .pen import Drag
from .places import geometries_in, scratch_layer, scratch_path
from .preview import Previewer
from .step import Step, words
from .subjects import SOUND, is_sound
from .work import Mark, Work
from .work_layers import CORRECTIONS, SAMPLES


class _Tool(NamedTuple):
    label: str
    advice: str
    drag: Drag
    for_areas: bool
    for_lines: bool


TOOLS = {
    "region": _Tool(
        later("Region"), later("Click a region of the map to give it the chosen class."), Drag.NOTHING, True, False
    ),
    "trace": _Tool(
        later("Trace"), later("Click both ends of a line or a crack, or drag roughly along it."), Drag.LINE, False, True
    ),
    "brush": _Tool(later("Brush"), later("Paint with the chosen class."), Drag.LINE, True, False),
    "eraser": _Tool(later("Eraser"), later("Rub out what is not wanted."), Drag.LINE, False, True),
    "lasso": _Tool(later("Lasso"), later("Draw around what should have the chosen class."), Drag.RING, True, True),
    "object": _Tool(
        later("Outline"),
        later(
            "Click a loss, a stain or a motif, or drag a box around it. Shift and a click adds to that outline, and a "
            "right click takes a part away."
        ),
        Drag.BOX,
        True,
        False,
    ),
}


class _Object:
    """What has been clicked of one object, in which view, and the correction that its last outline became."""

    def __init__(self, name: str, view: core.QgsRectangle) -> None:
        self.name, self.view = name, view
        self.prompts: list[tuple[core.QgsGeometry, dict[str, object]]] = []
        self.marks: list[Mark] = []


class Correcting(Step):
    """With the tools `outline_region`, `outline_object`, `trace_lines` and `map_cracks`."""

    shows_map = True

    def __init__(self, bench: Bench, previewer: Previewer) -> None:
        super().__init__(bench)
        self.previewer, self.advice, self.tool = previewer, words(), "region"
        self.buttons = {key: QtWidgets.QPushButton(tr(tool.label)) for key, tool in TOOLS.items()}
        for key, pressable in self.buttons.items():
            pressable.setCheckable(True)
            pressable.setAutoExclusive(True)
            pressable.setMinimumWidth(40)
            pressable.clicked.connect(lambda _, key=key: self.take_up(key))
        self.brush, self.specks = QtWidgets.QSpinBox(), QtWidgets.QSpinBox()
        self.brush_label = words(tr("Width, in pixels on the screen"))
        self.specks_label = words(tr("Remove specks smaller than, in pixels"))
        self.brush.setRange(2, 200)
        self.brush.setValue(16)
        self.brush.valueChanged.connect(lambda width: setattr(bench.pen, "width", width))
        self.specks.setRange(0, 10_000)
        self.specks.setKeyboardTracking(False)
        self.specks.valueChanged.connect(self._set_specks)
        self.waiting = bench.markers("yellow", gui.QgsRubberBand.IconType.ICON_X, 12)
        self.start: core.QgsPointXY | None = None
        self.object: _Object | None = None
        self._preparing = QTimer(self)
        self._preparing.setSingleShot(True)
        self._preparing.timeout.connect(self._prepare)
        bench.moved.connect(lambda: self._preparing.start(500))
        self.lay_out(
            list(self.buttons.values()), [self.advice], [self.brush_label, self.brush], [self.specks_label, self.specks]
        )

    def enter(self) -> None:
        bench = self.bench
        offered = [key for key, tool in TOOLS.items() if (tool.for_lines if bench.subject.is_lines else tool.for_areas)]
        offered = [key for key in offered if not (bench.is_cube and key in ("region", "object"))]
        for key, pressable in self.buttons.items():
            pressable.setVisible(key in offered)
        for widget in (self.specks_label, self.specks):
            widget.setVisible(not bench.subject.is_lines)
        self.specks.blockSignals(True)
        self.specks.setValue(0 if bench.image is None else bench.work().settings.get("min_area", 0))
        self.specks.blockSignals(False)
        self.take_up(self.tool if self.tool in offered else offered[0])

    def leave(self) -> None:
        self.start = self.object = None
        self.bench.show_points(self.waiting, [])

    def take_up(self, key: str) -> None:
        """One of the `TOOLS`."""
        self.leave()
        self.tool, pen, is_wide = key, self.bench.pen, key in ("brush", "eraser")
        pen.drag, pen.width = TOOLS[key].drag, self.brush.value() if is_wide else 3
        self.buttons[key].setChecked(True)
        removing = "" if key == "object" else " " + tr("A right click removes a correction.")
        self.advice.setText(tr(TOOLS[key].advice) + removing)
        for widget in (self.brush_label, self.brush):
            widget.setVisible(is_wide)
        self.bench.take_up_pen()
        self._preparing.start(0)

    def _set_specks(self, pixels: int) -> None:
        with self.bench.telling():
            self.bench.work().set("min_area", pixels)

    def _prepare(self) -> None:
        """Have the network look at the view while the user is still aiming."""
        bench = self.bench
        if self.isVisible() and self.tool == "object" and bench.image is not None and not bench.view().isEmpty():
            with bench.telling():
                values = {
                    **bench.image_values(),
                    "view": as_extent(bench.view()),
                    "output": scratch_path("none.geojson"),
                }
                bench.pointing.ask("outline_object", values, lambda _: None, bench.fail, "view")

    def clicked(self, point: core.QgsPointXY, is_shifted: bool) -> None:
        click = core.QgsGeometry.fromPointXY(point)
        if self.tool in ("brush", "eraser"):
            self.dragged(click)
        elif not self.bench.work().image.extent().contains(point):
            return
        elif self.tool == "region":
            self._pick(click)
        elif self.tool == "object":
            self._outline(click, is_new=not is_shifted)
        elif self.tool == "trace":
            start, self.start = self.start, None if self.start else point
            self.bench.show_points(self.waiting, [] if start else [point])
            if start and start != point:
                self._trace(core.QgsGeometry.fromPolylineXY([start, point]))

    def right_clicked(self, point: core.QgsPointXY) -> None:
        work = self.bench.work()
        if self.start:
            self.leave()
        elif self.tool == "object" and self.object:
            self._outline(core.QgsGeometry.fromPointXY(point), is_new=False, name="outside")
        elif mark := work.nearest(CORRECTIONS, point, self.bench.reach(6)):
            work.change(tr("Remove a correction"), removed=[mark])

    def dragged(self, shape: core.QgsGeometry) -> None:
        bench, work = self.bench, self.bench.work()
        if not shape.intersects(work.image.extent()):
            return
        if self.tool == "object":
            self._outline(shape, is_new=True)
        elif self.tool == "trace":
            self.leave()
            self._trace(shape)
        else:
            drawn = shape.simplify(bench.reach(0.5))
            area = drawn.makeValid() if self.tool == "lasso" else drawn.buffer(bench.reach(self.brush.value() / 2), 6)
            name = tr(SOUND) if self.tool == "eraser" else bench.chosen_class().name
            self._correct(work, tr(TOOLS[self.tool].label), "areas", name, [area])

    def _correct(
        self, work: Work, text: str, role: str, name: str, shapes: list[core.QgsGeometry], old: list[Mark] | None = None
    ) -> list[Mark]:
        kind = core.Qgis.GeometryType.Polygon if role == "areas" else core.Qgis.GeometryType.Line
        for shape in shapes:
            shape.convertGeometryCollectionToSubclass(kind)
        marks = [work.mark(role, shape, name) for shape in shapes if shape.type() == kind and not shape.isEmpty()]
        if marks or old:
            work.change(text, marks, old or [])
        return marks

    def _found(self, work: Work, role: str, name: str, text: str, results: Results) -> None:
        with self.bench.telling():
            self.bench.show_points(self.waiting, [self.start] if self.start else [])
            shapes = geometries_in(results["output"])
            if role == "traced":  # What was seen of a line and what was bridged come apart.
                pieces = [piece for shape in shapes for piece in shape.asGeometryCollection()]
                shapes = [core.QgsGeometry.collectGeometry(pieces).mergeLines()]
            if not self._correct(work, text, role, name, shapes):
                self.bench.said.emit(tr("Nothing was found there."))
            elif role == "traced":
                self.bench.warn(text, results["notes"])

    def _failed(self, error: Exception) -> None:
        self.bench.show_points(self.waiting, [])
        self.bench.fail(error)

    def _pick(self, click: core.QgsGeometry) -> None:
        bench, work, name = self.bench, self.bench.work(), self.bench.chosen_class().name
        if len(work.counts(SAMPLES)) < 2:
            raise UserError("The map appears when two classes have samples.")
        values = {"points": scratch_layer(work.image, [(click, {})]), "output": scratch_path("region.geojson")}
        self.previewer.pause()
        bench.show_points(self.waiting, [click.asPoint()])
        found = partial(self._found, work, "areas", name, tr("Region"))
        bench.mapping.ask("outline_region", self.previewer.values(work) | values, found, self._failed)

    def _trace(self, rough: core.QgsGeometry) -> None:
        bench, work = self.bench, self.bench.work()
        paints = (bench.chosen_class(), *work.legend())
        name = next((paint.name for paint in paints if not is_sound(paint.name)), tr(work.subject.classes[0]))
        values = bench.work_values(work) | {"guides": scratch_layer(work.image, [(rough, {})]), CORRECTIONS: None}
        found = partial(self._found, work, "traced", name, tr("Trace"))
        bench.pointing.ask(work.subject.tool, values | {"output": scratch_path("line.geojson")}, found, self._failed)

    def _outline(self, prompt: core.QgsGeometry, is_new: bool, name: str = "inside") -> None:
        bench, work = self.bench, self.bench.work()
        if is_new or not self.object:
            self.object = _Object(bench.chosen_class().name, bench.view())
        own = self.object
        if not own.view.contains(prompt.boundingBox().intersect(work.image.extent())):
            own.view.combineExtentWith(bench.view())
        own.prompts.append((prompt, {"name": name, "object": 1}))
        bench.show_points(self.waiting, [prompt.centroid().asPoint()])
        values = {"samples": scratch_layer(work.image, own.prompts), "view": as_extent(own.view)}
        values |= {**bench.image_values(), "output": scratch_path("object.geojson")}
        bench.pointing.ask("outline_object", values, partial(self._outlined, work, own), self._failed)

    def _outlined(self, work: Work, own: _Object, results: Results) -> None:
        with self.bench.telling():
            self.bench.show_points(self.waiting, [])
            own.marks = self._correct(
                work, tr("Outline"), "areas", own.name, geometries_in(results["output"]), own.marks
            )
            self.bench.warn(tr("Outline"), results["notes"])
