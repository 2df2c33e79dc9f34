"""The panel: a picture and a subject at the top, and the four steps under them."""

from __future__ import annotations

from typing import Any

from qgis import core, gui
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import Qt, QTimer

import processing

from ...processing.framework.messages import UserError, tr
from ..environment import is_ready
from ..news import NEWS
from . import preview_layer
from .bench import Bench
from .classes import Classes
from .correcting import Correcting
from .handing_over import HandingOver
from .history import History
from .layer_tree import free_strangers, show_only, uncover
from .preview import Previewer
from .rectifying import Rectifying
from .step import Step, button, lay_out, words
from .subjects import SUBJECTS
from .teaching import Teaching
from .work_layers import PREVIEW, ROLE, group_of

_SCOPE = "danqing"
"""Of the project's entries that say where the user was."""


class Panel(gui.QgsDockWidget):
    """For one image and one subject at a time."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Danqing workbench"))
        self.setObjectName("DanqingPanel")
        self.bench = bench = Bench(iface, self)
        self.previewer, self.classes = Previewer(bench), Classes(bench)
        self.rectifying, self.teaching = Rectifying(bench), Teaching(bench, self.previewer)
        self.correcting, self.handing_over = Correcting(bench, self.previewer), HandingOver(bench)
        self.pages = self.rectifying, self.teaching, self.correcting, self.handing_over
        self.step: Step = self.rectifying
        self._lay_out()
        self._connect()
        self._resume()

    def _lay_out(self) -> None:
        bench = self.bench
        self.images, self.subjects, self.steps = (
            gui.QgsMapLayerComboBox(),
            QtWidgets.QComboBox(),
            QtWidgets.QTabBar(),
        )
        self.images.setFilters(core.Qgis.LayerFilter.RasterLayer)
        self.images.setSizeAdjustPolicy(QtWidgets.QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.images.setSizePolicy(QtWidgets.QSizePolicy.Policy.Expanding, QtWidgets.QSizePolicy.Policy.Fixed)
        for subject in SUBJECTS.values():
            self.subjects.addItem(tr(subject.label), subject.key)
        for label in (tr("Rectify"), tr("Teach"), tr("Correct"), tr("Hand over")):
            self.steps.addTab(label)
        self.steps.setUsesScrollButtons(False)
        self.opacity, self.shared = QtWidgets.QSlider(Qt.Orientation.Horizontal), QtWidgets.QWidget()
        self.opacity.setRange(0, 100)
        self.bright = QtWidgets.QCheckBox(tr("In bright colours, to see the errors"))
        self.undo, self.redo = button(bench, tr("Undo"), self._undo), button(bench, tr("Redo"), self._redo)
        lay_out(
            self.shared,
            [
                [self.classes],
                [words(tr("Show the map")), self.opacity],
                [self.bright],
                [self.classes.more, self.undo, self.redo],
            ],
        )
        self.status, self.progress, self.stop = words(), QtWidgets.QProgressBar(), button(bench, tr("Stop"), self._stop)
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        # A panel that grew with its text would resize the map under the user's hand.
        self.status.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Preferred)
        self.status.setMinimumHeight(5 * self.fontMetrics().lineSpacing())
        self.offer = button(bench, "", self._set_up)
        self.offer.hide()
        inner, scrolled = QtWidgets.QWidget(), QtWidgets.QScrollArea()
        rows = [
            [self.images, self.subjects],
            [self.steps],
            *([page] for page in self.pages),
            [self.shared],
            [self.progress, self.stop],
            [self.status],
            [self.offer],
        ]
        (column := lay_out(inner, rows, 6)).setStretch(rows.index([self.shared]), 100)
        column.insertStretch(rows.index([self.shared]), 1)
        scrolled.setWidget(inner)
        scrolled.setWidgetResizable(True)
        scrolled.setFrameShape(QtWidgets.QFrame.Shape.NoFrame)
        scrolled.setMinimumWidth(inner.minimumSizeHint().width())
        self.setWidget(scrolled)

    def _connect(self) -> None:
        bench, project = self.bench, core.QgsProject.instance()
        bench.said.connect(self.status.setText)
        bench.lacks_network.connect(self._offer_set_up)
        bench.chose_image.connect(self._teach_on)
        bench.changed.connect(self._follow_work)
        bench.pen.clicked.connect(self._clicked)
        bench.pen.dragged.connect(self._dragged)
        for lane in bench.lanes:
            lane.changed.connect(self._show_business)
        for lane in (bench.mapping, bench.pointing):
            lane.advanced.connect(self._show_progress)
        self.classes.chosen.connect(self._take_up_pen)
        self.previewer.shown.connect(self._follow_preview)
        self.opacity.valueChanged.connect(self._set_opacity)
        self.bright.toggled.connect(bench.brighten)
        self.images.layerChanged.connect(self._choose_image)
        self.subjects.currentIndexChanged.connect(self._arrange)
        self.steps.currentChanged.connect(self._arrange)
        self.openedStateChanged.connect(self._open_or_close)
        project.readProject.connect(self._resume)
        project.writeProject.connect(self._save)
        project.layersAdded.connect(self._watch)
        project.layersWillBeRemoved.connect(self._let_go)
        NEWS.is_set_up.connect(self._after_set_up)
        self._watch(list(project.mapLayers().values()))

    def _watch(self, layers: list[core.QgsMapLayer]) -> None:
        """A preview is no picture to work on, and the user may edit the work's layers with QGIS's own tools."""
        for layer in layers:
            if layer.customProperty(ROLE) == PREVIEW:
                self.images.setExceptedLayerList([*self.images.exceptedLayerList(), layer])
            elif layer.customProperty(ROLE):
                layer.afterCommitChanges.connect(self.bench.changed)
        QTimer.singleShot(0, free_strangers)

    def _let_go(self, keys: list[str]) -> None:
        self.images.setExceptedLayerList([layer for layer in self.images.exceptedLayerList() if layer.id() not in keys])
        if self.bench.image is not None and self.bench.image.id() in keys:
            self._stop()

    def _resume(self, *_: Any) -> None:
        """Where the project was saved or else, for a picture that has a true scale, with teaching."""
        project, active = core.QgsProject.instance(), self.bench.iface.activeLayer()
        image, subject = (project.readEntry(_SCOPE, key)[0] for key in ("image", "subject"))
        step, is_saved = project.readNumEntry(_SCOPE, "step")
        for layer in (active, project.mapLayer(image)):
            if isinstance(layer, core.QgsRasterLayer) and not layer.customProperty(ROLE):
                self.images.setLayer(layer)
        self.subjects.setCurrentIndex(max(self.subjects.findData(subject), 0))
        layer = self.images.currentLayer()
        self.steps.setCurrentIndex(step if is_saved else int(layer is not None and layer.crs().isValid()))
        self._arrange()

    def _save(self, *_: Any) -> None:
        with self.bench.telling():
            preview_layer.keep_previews()

    def _choose_image(self, image: core.QgsRasterLayer | None) -> None:
        """The box also tells of a change when it only gains or loses another layer."""
        if image is None or image is not self.bench.image:
            self._arrange()

    def _bring_into_view(self) -> None:
        bench, work = self.bench, self.bench.work()
        if self.step.shows_map and work.is_begun:
            work.open()
        if self.step is not self.handing_over:
            show_only(group_of(work.image, work.subject) if self.step.shows_map else None)
        uncover(work.image)
        if bench.view().isEmpty():
            bench.canvas.setExtent(
                bench.canvas.mapSettings().layerExtentToOutputExtent(work.image, work.image.extent())
            )

    def _arrange(self, *_: Any) -> None:
        """For the image, the subject and the step that are chosen."""
        bench, project = self.bench, core.QgsProject.instance()
        self.step.leave()
        image = self.images.currentLayer()
        is_usable = image is not None and image.isValid() and image.providerType() == "gdal"
        was = bench.image, bench.subject
        bench.image = image if is_usable else None
        bench.subject = SUBJECTS["paints" if bench.is_cube else self.subjects.currentData()]
        bench.paint = bench.paint if was == (bench.image, bench.subject) else None
        self.subjects.setVisible(not bench.is_cube)
        self.bright.setVisible(not bench.is_cube and not bench.subject.is_lines and not bench.subject.is_condition)
        self.step = self.pages[self.steps.currentIndex()]
        for page in sorted(self.pages, key=lambda page: page is self.step):
            page.setVisible(page is self.step)
        self.shared.setVisible(self.step.shows_map)
        is_open = self.isUserVisible() or self.isVisible()
        self.previewer.switch(is_open and self.step.shows_map)
        if not is_open:
            return
        self.status.clear()
        with bench.telling():
            self.step.enter()
            work = bench.work()
            self._bring_into_view()
            project.writeEntry(_SCOPE, "image", work.image.id())
            project.writeEntry(_SCOPE, "subject", work.subject.key)
            project.writeEntry(_SCOPE, "step", self.steps.currentIndex())
            self._take_up_pen()
        self.classes.show_subject()
        self._follow_work()
        self._follow_preview()
        self._show_business()

    def _teach_on(self, image: core.QgsRasterLayer) -> None:
        self.images.setLayer(image)
        self.steps.setCurrentIndex(self.pages.index(self.teaching))
        self.classes.name.setFocus()

    def _open_or_close(self, is_open: bool) -> None:
        self._arrange()
        if not is_open:
            self.bench.canvas.unsetMapTool(self.bench.pen)
            for lane in self.bench.lanes:
                if not lane.is_busy:
                    lane.stop()

    def _take_up_pen(self) -> None:
        if self.step is self.handing_over:
            self.bench.iface.actionPan().trigger()
        else:
            self.bench.take_up_pen()

    def _check_view(self) -> None:
        if uncover(self.bench.work().image):
            raise UserError("The chosen picture was hidden, and is now shown again. Your click was not used.")

    def _clicked(self, place: core.QgsPointXY, pressed: Qt.MouseButton, is_shifted: bool) -> None:
        with self.bench.telling():
            self._check_view()
            point = self.bench.on_image(core.QgsGeometry.fromPointXY(place)).asPoint()
            if pressed == Qt.MouseButton.RightButton:
                self.step.right_clicked(point)
            else:
                self.step.clicked(point, is_shifted)

    def _dragged(self, shape: core.QgsGeometry) -> None:
        with self.bench.telling():
            self._check_view()
            self.step.dragged(self.bench.on_image(shape))

    def _holder(self) -> core.QgsVectorLayer | None:
        """The layer on whose stack the work's steps are."""
        return None if self.bench.image is None else self.bench.work().layers.get("clicks")

    def _follow_work(self) -> None:
        """Edit > Undo acts on the active layer."""
        if (layer := self._holder()) is not None and self.step.shows_map:
            self.bench.iface.setActiveLayer(layer)

    def _undo(self) -> None:
        if (layer := self._holder()) is not None:
            layer.undoStack().undo()

    def _redo(self) -> None:
        if (layer := self._holder()) is not None:
            layer.undoStack().redo()

    def _preview(self) -> core.QgsMapLayer | None:
        return None if self.bench.image is None else preview_layer.preview_of(self.bench.work())

    def _follow_preview(self, *_: Any) -> None:
        layer = self._preview()
        self.opacity.setEnabled(layer is not None)
        self.opacity.setValue(50 if layer is None else round(100 * layer.opacity()))
        self.classes.refresh()

    def _set_opacity(self, percent: int) -> None:
        if (layer := self._preview()) is not None and round(100 * layer.opacity()) != percent:
            layer.setOpacity(percent / 100)
            layer.triggerRepaint()

    def _show_business(self) -> None:
        is_busy = any(lane.is_busy for lane in self.bench.lanes)
        self.stop.setEnabled(is_busy)
        if not is_busy:
            self.progress.reset()

    def _show_progress(self, doing: str, percent: float) -> None:
        if self.stop.isEnabled():
            self.progress.setFormat(doing)
            self.progress.setValue(round(percent))

    def _stop(self) -> None:
        self.step.leave()
        for lane in self.bench.lanes:
            lane.stop()
        self.previewer.pause()

    def _offer_set_up(self) -> None:
        self.offer.setText(tr("Fetch the pretrained networks…") if is_ready() else tr("Set up Danqing"))
        self.offer.show()

    def _set_up(self) -> None:
        processing.execAlgorithmDialog("danqing:set_up", {"NETWORKS": "cpu"})

    def _after_set_up(self) -> None:
        self.offer.hide()
        self._arrange()

    def shut(self) -> None:
        """Before the plugin is unloaded."""
        self.close()
        self._stop()
        self._save()
        History.forget()
        project = core.QgsProject.instance()
        project.readProject.disconnect(self._resume)
        project.writeProject.disconnect(self._save)
        project.layersAdded.disconnect(self._watch)
        project.layersWillBeRemoved.disconnect(self._let_go)
        NEWS.is_set_up.disconnect(self._after_set_up)
