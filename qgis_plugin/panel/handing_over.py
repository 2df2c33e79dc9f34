"""The last step: one button writes everything that is handed in."""

from __future__ import annotations

import shutil
from functools import partial
from pathlib import Path
from typing import Any

from osgeo import gdal
from qgis import core
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices

import processing

from ...processing.framework.messages import UserError, tr
from ..handover import PARTING
from .bench import Bench
from .lane import Results
from .layer_tree import show_only
from .places import new_path, stem_of
from .print_layout import new_layout
from .step import Step, button, words
from .subjects import SUBJECTS
from .work import Work
from .work_layers import RESULTS, SAMPLES, file_of, opened_layer

Run = tuple[str, dict[str, Any]]
"""A tool and its values."""


class HandingOver(Step):
    """Each press makes a new folder, so nothing that the user has since edited is replaced."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.advice, self.notes, self.title = words(), words(), QtWidgets.QLineEdit()
        self.with_lines, self.on_photograph = QtWidgets.QCheckBox(), QtWidgets.QCheckBox(tr("Draw over the photograph"))
        self.run_button = button(bench, tr("Hand over"), self.hand_over)
        self.folder_button = button(bench, tr("Open the folder"), self.open_folder)
        self.layout_button = button(bench, tr("Open as a print layout"), self.open_layout)
        self.lay_out(
            [self.advice],
            [words(tr("Title of the sheet")), self.title],
            [self.with_lines],
            [self.on_photograph],
            [self.run_button, button(bench, tr("All settings…"), self.open_dialog)],
            [self.folder_button, self.layout_button],
            [self.notes],
        )

    def _partner(self) -> Work | None:
        key = self.bench.subject.partner
        return self.bench.work(key) if key and self.bench.image is not None and self.bench.work(key).is_begun else None

    def _handed_over(self) -> list[core.QgsVectorLayer]:
        """The layers of the last hand-over of this work, from the top down."""
        image = self.bench.image
        key = image is not None and f"{image.id()}/{self.bench.subject.key}"
        groups = core.QgsProject.instance().layerTreeRoot().findGroups(True)
        group = next((group for group in groups if group.customProperty(RESULTS) == key), None)
        return [] if group is None else [node.layer() for node in group.findLayers() if node.layer() is not None]

    def enter(self) -> None:
        super().enter()
        bench = self.bench
        self.advice.setText(
            tr(
                "The whole picture is mapped. Its layers, CAD drawing, sheet and tables go into a new folder beside "
                "the project."
            )
        )
        self.title.setPlaceholderText("" if bench.image is None else bench.image.name())
        self.with_lines.setText(tr("Add the cracks") if bench.subject.is_condition else tr("Add the lines"))
        partner = self._partner()
        self.with_lines.setVisible(partner is not None)
        self.with_lines.setChecked(bool(partner and partner.marks()))
        self.on_photograph.setChecked(bench.subject.is_condition)
        self.notes.clear()
        self._offer()
        if bench.image is not None and not bench.image.crs().isValid():
            bench.said.emit(tr("This picture has no known scale. For true lengths and areas, rectify it first."))

    def _offer(self) -> None:
        for pressable in (self.folder_button, self.layout_button):
            pressable.setEnabled(bool(self._handed_over()))

    def _tool(self, work: Work) -> str:
        return "classify_pigments" if self.bench.is_cube else work.subject.tool

    def _given(self, work: Work, folder: Path) -> dict[str, Any]:
        """The tools read a copy of the work, which so goes with the results, and which no later click can change."""
        work.open()
        work.save_edits()
        copy = folder / f"{stem_of(work.image)}_{work.subject.key}_work.gpkg"
        if not gdal.VectorTranslate(str(copy), str(work.file), format="GPKG"):
            raise UserError("Cannot write in {folder}: {cause}.", folder=folder, cause=gdal.GetLastErrorMsg())
        return self.bench.work_values(work, copy)

    def _runs(self, work: Work, folder: Path) -> list[Run]:
        subject, stem = work.subject, stem_of(work.image)
        partner = self._partner() if self.with_lines.isChecked() else None

        def files(**endings: str) -> dict[str, str]:
            return {name: str(folder / f"{stem}{ending}") for name, ending in endings.items()}

        values = self._given(work, folder) | files(dxf=".dxf", sheet=".pdf")
        values["title"] = self.title.text().strip() or work.image.name()
        values |= {"style": "photograph"} if self.on_photograph.isChecked() else {}
        if subject.is_lines:
            values |= files(output=f"_{subject.key}.gpkg")
        else:
            values |= files(output="_classes.tif", polygons=f"_{subject.key}.gpkg", areas="_areas.csv")
            values |= files(report="_report.html", model=".danqing")
        runs = [(self._tool(work), values)]
        if partner:
            values |= files(lines=f"_{partner.subject.key}.gpkg")
            runs.insert(0, (partner.subject.tool, self._given(partner, folder) | {"output": values["lines"]}))
        if subject.is_condition:
            layers = {"input": values.get("polygons", values["output"]), "lines": values.get("lines")}
            runs.append(
                ("measure_condition", layers | {"legend": values.get("legend")} | files(output="_quantities.xlsx"))
            )
        return runs

    def hand_over(self) -> None:
        """Run the tools one after another."""
        work = self.bench.work()
        work.open()
        work.save_edits()
        if not work.subject.is_lines and len(work.counts(SAMPLES)) < 2:
            raise UserError("There is no map yet. In Teach, give samples of two classes at least.")
        if self.bench.mapping.has("hand over"):
            return
        (folder := new_path(work.image, work.subject.key)).mkdir()
        self.notes.clear()
        self._go_on(work, folder, self._runs(work, folder), [])

    def _go_on(
        self, work: Work, folder: Path, runs: list[Run], done: list[Results], results: Results | None = None
    ) -> None:
        done = [*done, results] if results else done
        if len(done) < len(runs):
            then = partial(self._go_on, work, folder, runs, done)
            self.bench.mapping.ask(*runs[len(done)], then, partial(self._give_up, folder), "hand over")
            return
        self.notes.setText("\n".join(dict.fromkeys(note for one in done for note in one["notes"])))
        self.bench.said.emit(tr("Everything is in {folder}", folder=folder))
        with self.bench.telling():
            self._load(work, [path for one in done if (path := one.get("polygons") or one["output"]).endswith(".gpkg")])

    def _give_up(self, folder: Path, error: Exception) -> None:
        """A folder that lacked some results could be taken for a finished one."""
        shutil.rmtree(folder, ignore_errors=True)
        self.bench.fail(error)

    def _load(self, work: Work, paths: list[str]) -> None:
        """In place of the work's own layers, which come back in the other steps."""
        work.open()
        project, image = core.QgsProject.instance(), work.image
        group = project.layerTreeRoot().insertGroup(
            0, PARTING.join([image.name(), tr(work.subject.label), tr("handed over")])
        )
        group.setCustomProperty(RESULTS, f"{image.id()}/{work.subject.key}")
        for path in paths:
            layer = opened_layer(path, tr(SUBJECTS[Path(path).stem.rpartition("_")[2]].label))
            layer.setCrs(image.crs())
            group.addLayer(project.addMapLayer(layer, False))
        show_only(group)
        self._offer()

    def open_folder(self) -> None:
        """In the system's file manager."""
        for layer in self._handed_over()[:1]:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(file_of(layer).parent)))

    def open_layout(self) -> None:
        """A sheet that the user can rearrange in QGIS."""
        image = self.bench.work().image
        under = [image] * self.on_photograph.isChecked()
        layout = new_layout(self.title.text().strip() or image.name(), image, self._handed_over(), under)
        self.bench.iface.openLayoutDesigner(layout)

    def open_dialog(self) -> None:
        """The tool's own, filled in."""
        work = self.bench.work()
        values = {name.upper(): value for name, value in self.bench.work_values(work).items() if value is not None}
        processing.execAlgorithmDialog(f"danqing:{self._tool(work)}", values | {"INPUT": work.image})
