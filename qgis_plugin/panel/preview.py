"""Keeping the preview up with the clicks: first with a draft, and then with the very map that will be handed over."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path
from typing import Any

from qgis import core, gui
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor

from ...processing.framework.messages import tr
from . import preview_layer
from .bench import Bench, as_extent
from .lane import Results
from .places import scratch_path
from .work import Work
from .work_layers import SAMPLES

TOPIC = "preview"
_VIEW_AT_REST, _HAND_AT_REST = 150, 700
"""Milliseconds to wait before mapping a new view, and before the full map, which another click would overtake."""
_MOST_TRACED = 8e6
"""Pixels of a view in which lines are previewed."""


class Previewer(QObject):
    """`shown` tells of each new preview, with the tool's results."""

    shown = pyqtSignal(object)

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.bench, self.is_on = bench, False
        self.odd = bench.markers("red", gui.QgsRubberBand.IconType.ICON_CIRCLE, 22)
        self._cache, self._cached, self._learnt = "", "", object()
        self._soon, self._fully = QTimer(self), QTimer(self)
        for timer, act in ((self._soon, self.refresh), (self._fully, self._map_fully)):
            timer.setSingleShot(True)
            timer.timeout.connect(act)
        bench.changed.connect(lambda: self.refresh_soon(0))
        bench.moved.connect(lambda: self.refresh_soon(_VIEW_AT_REST))

    @property
    def is_busy(self) -> bool:
        """Whether the preview is still to change."""
        lanes = self.bench.drafting, self.bench.mapping
        return bool(self._soon.isActive() or self._fully.isActive() or any(lane.is_busy for lane in lanes))

    def switch(self, is_on: bool) -> None:
        """It follows the work only while it is on."""
        self.is_on = is_on
        self.bench.show_points(self.odd, [])
        self.refresh_soon(0)

    def pause(self) -> None:
        """Give up what is under way. No answer to it will be shown."""
        self._soon.stop()
        self._fully.stop()
        self.bench.drafting.drop(TOPIC)
        self.bench.mapping.drop(TOPIC)

    def refresh_soon(self, milliseconds: int) -> None:
        """After a change."""
        self.pause()
        if self.is_on:
            self._soon.start(milliseconds)

    def values(self, work: Work) -> dict[str, Any]:
        """For the tools that map a view of paints or damage."""
        if self._cached != work.image.source():
            if self._cache:
                shutil.rmtree(self._cache, ignore_errors=True)
            self._cache, self._cached = str(Path(scratch_path("cache")).parent), work.image.source()
        return {**self.bench.work_values(work), "subject": work.subject.key, "cache": self._cache}

    def _taught(self, work: Work) -> object:
        samples = [(mark.name, mark.feature.geometry().asWkb()) for mark in work.marks(SAMPLES)]
        return work.image.source(), work.subject, samples

    def refresh(self) -> None:
        """Map what the canvas shows."""
        bench = self.bench
        if bench.image is None or bench.is_cube or bench.view().isEmpty():
            return
        with bench.telling():
            work = bench.work()
            if work.is_begun:
                work.open()
            if work.subject.is_lines:
                self._trace(work)
            elif len(work.counts(SAMPLES)) < 2:
                self._wait_for_classes(work)
            elif self._taught(work) == self._learnt:
                self._map_fully()
            else:
                bench.drafting.ask(
                    "preview_map", self._view(work, draft=True), partial(self._drafted, work), bench.fail, TOPIC
                )

    def _view(self, work: Work, **values: Any) -> dict[str, Any]:
        return {
            **self.values(work),
            "extent": as_extent(self.bench.view()),
            "output": scratch_path("view.tif"),
            **values,
        }

    def _wait_for_classes(self, work: Work) -> None:
        preview_layer.remove_preview(work)
        self.bench.show_points(self.odd, [])
        self.bench.said.emit(tr("The map appears when two classes have samples."))
        if work.counts(SAMPLES):  # The worker refuses, but has then started and unpacked the photograph.
            self.bench.drafting.ask("preview_map", self._view(work, draft=True), lambda _: None, lambda _: None, TOPIC)

    def _drafted(self, work: Work, results: Results) -> None:
        self._show(work, results, tr("This is a draft. The full map follows when you pause."), is_draft=True)
        self._fully.start(_HAND_AT_REST)

    def _map_fully(self) -> None:
        bench = self.bench
        with bench.telling():
            work = bench.work()
            mapped = partial(self._mapped, work, self._taught(work))
            bench.mapping.ask("preview_map", self._view(work), mapped, bench.fail, TOPIC)

    def _mapped(self, work: Work, taught: object, results: Results) -> None:
        self._learnt = taught
        exact, reduced = tr("This is the map that you will hand over."), tr("Zoom in to see the map's exact edges.")
        self._show(work, results, exact if results["exact"] else reduced)

    def _show(self, work: Work, results: Results, state: str, is_draft: bool = False) -> None:
        bench, is_damage = self.bench, work.subject.is_condition
        with bench.telling():
            shown = results["classes"][is_damage:]  # A map of damage has sound surface first, and that stays clear.
            settled = {paint.name for paint in work.legend() if paint.colour and is_draft}
            field = "colour" if is_damage else "sampled_colour"
            work.follow({one["name"]: one[field] for one in shown if one["name"] not in settled})
            colours = {} if is_damage else bench.shown_colours(work.legend())
            classes = [(one["class"], one["name"], QColor(colours.get(one["name"]) or one["colour"])) for one in shown]
            preview_layer.show_classes(work, results["output"], classes)
            odd = results["contradictions"]
            bench.show_points(self.odd, [core.QgsPointXY(one["x"], one["y"]) for one in odd])
            if odd:
                state += " " + tr(
                    "A ringed sample of '{name}' looks like '{looks_like}'. Remove it, or sample more places like it.",
                    **odd[0],
                )
            self._say(work, state)
            if results["context"] == "filter_bank":
                bench.lacks_network.emit()
            self.shown.emit(results)

    def _say(self, work: Work, state: str) -> None:
        unsaved = tr("Save the edits in this work's layers to see them in the preview.")
        self.bench.said.emit(unsaved if work.has_unsaved_edits else state)

    def _trace(self, work: Work) -> None:
        bench, view = self.bench, self.bench.view()
        if view.area() > _MOST_TRACED * work.image.rasterUnitsPerPixelX() * work.image.rasterUnitsPerPixelY():
            preview_layer.remove_preview(work)
            bench.said.emit(tr("Zoom in to see the lines. The whole picture is traced when you hand over."))
            return
        work.open()
        values = {**bench.work_values(work), "extent": as_extent(view), "output": scratch_path("view.gpkg")}
        bench.mapping.ask(work.subject.tool, values, partial(self._traced, work), bench.fail, TOPIC)

    def _traced(self, work: Work, results: Results) -> None:
        with self.bench.telling():
            preview_layer.show_lines(work, results["output"], results["styles"].get("output", ""))
            self._say(work, tr("These are the lines that you will hand over."))
            self.shown.emit(results)
