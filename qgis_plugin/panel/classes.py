"""The list of classes: adding, choosing, renaming, merging, recolouring and removing them."""

from __future__ import annotations

import html
from functools import partial
from pathlib import Path
from typing import Callable

from qgis import gui
from qgis.PyQt import QtWidgets
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap

from ...processing.framework.messages import tr
from ...processing.framework.names import tidied
from .bench import Bench
from .earlier_work import take_in
from .legend import Paint, free_code, named, save_legend, with_saved_legend
from .step import button, lay_out
from .subjects import LEGENDS, kinds_of_damage
from .work_layers import SAMPLES, about, picture_name


def _swatch(colour: str) -> QIcon:
    (pixmap := QPixmap(16, 16)).fill(QColor(colour or "transparent"))
    return QIcon(pixmap)


class Classes(QtWidgets.QWidget):
    """The number keys choose among the first nine."""

    chosen = pyqtSignal()

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench
        self.legend: list[Paint] = []
        self.name, self.material, self.list = QtWidgets.QComboBox(), QtWidgets.QComboBox(), QtWidgets.QTreeWidget()
        self.name.setEditable(True)
        self.name.setInsertPolicy(QtWidgets.QComboBox.InsertPolicy.NoInsert)
        self.name.setSizePolicy(QtWidgets.QSizePolicy.Policy.Expanding, QtWidgets.QSizePolicy.Policy.Fixed)
        self.name.lineEdit().setPlaceholderText(tr("Name of a new class"))
        self.add_button = button(bench, tr("Add"), self.add)
        self.name.lineEdit().returnPressed.connect(self.add_button.click)
        self.name.activated.connect(lambda _: self.add_button.click())
        for key, label in LEGENDS.items():
            self.material.addItem(tr(label), key)
        self.material.activated.connect(lambda _: self._told(self._choose_material))
        self.list.setHeaderLabels([tr("Class"), tr("Samples"), tr("Key")])
        self.list.setRootIsDecorated(False)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(QtWidgets.QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(0, QtWidgets.QHeaderView.ResizeMode.Stretch)
        self.list.itemSelectionChanged.connect(self._take_choice)
        self.list.itemClicked.connect(lambda *_: self.chosen.emit())
        self.list.itemDoubleClicked.connect(lambda *_: self._told(self.rename))
        self.menu, self.more = QtWidgets.QMenu(self), QtWidgets.QPushButton(tr("Class"))
        self.menu.aboutToShow.connect(self._fill_menu)
        self.more.setMenu(self.menu)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(
            lambda place: self.menu.popup(self.list.viewport().mapToGlobal(place))
        )
        lay_out(self, [[self.material], [self.name, self.add_button], [self.list]])
        bench.changed.connect(self.refresh)
        bench.pen.digit.connect(lambda digit: self.choose(digit - 1))

    def _told(self, act: Callable[[], None]) -> None:
        with self.bench.telling():
            act()

    def _fill_menu(self) -> None:
        self.menu.clear()
        paint, acts = self.bench.paint, []
        if paint:
            merging = self.menu.addMenu(tr("Merge into"))
            for other in self.legend:
                if other != paint:
                    merge = partial(self.rename, other.name)
                    merging.addAction(_swatch(other.colour), other.name.replace("&", "&&"), partial(self._told, merge))
            acts += [(tr("Rename…"), self.rename), (tr("Remove, with its samples and corrections"), self.remove)]
            if not self.bench.subject.is_condition:
                acts.append((tr("Choose its colour…"), self.recolour))
            if paint.chosen and not self.bench.subject.is_condition:
                acts.append(
                    (tr("Take the colour of its samples"), partial(self._set_colour, paint.colour, chosen=False))
                )
        acts += [(tr("Save the classes…"), self.save), (tr("Load classes…"), self.load)]
        for text, act in (*acts, (tr("Load earlier work…"), self.load_work)):
            self.menu.addAction(text, partial(self._told, act))

    def show_subject(self) -> None:
        """After the image or the subject has changed."""
        bench = self.bench
        is_damage = bench.subject.is_condition
        material = bench.work().settings.get("legend") if bench.image is not None else None
        self.material.setVisible(is_damage)
        self.material.setCurrentIndex(max(self.material.findData(material), 0))
        self.name.clear()
        for name, colour in self._kinds().items():
            self.name.addItem(_swatch(colour), name)
        self.name.setCurrentIndex(-1)
        self.refresh()

    def _kinds(self) -> dict[str, str]:
        return kinds_of_damage(self.material.currentData()) if self.bench.subject.is_condition else {}

    def _choose_material(self) -> None:
        self.bench.work().set("legend", self.material.currentData())
        self.show_subject()

    def refresh(self) -> None:
        """With the counts, keeping the choice."""
        work, paint = None if self.bench.image is None else self.bench.work(), self.bench.paint
        self.legend, counts = (work.legend(), work.counts(SAMPLES)) if work else ([], {})
        self.list.blockSignals(True)
        self.list.clear()
        for key, (name, colour) in enumerate(self.bench.shown_colours(self.legend).items(), 1):
            row = QtWidgets.QTreeWidgetItem(self.list, [name, str(counts.get(name, 0)), str(key) * (key < 10)])
            row.setIcon(0, _swatch(colour))
        self.list.blockSignals(False)
        self.choose(next((row for row, one in enumerate(self.legend) if paint and one.code == paint.code), 0))
        self._take_choice()

    def choose(self, row: int) -> None:
        """If there is such a class."""
        if 0 <= row < len(self.legend):
            self.list.setCurrentItem(self.list.topLevelItem(row))

    def _take_choice(self) -> None:
        rows = [self.list.indexOfTopLevelItem(item) for item in self.list.selectedItems()]
        self.bench.paint = self.legend[rows[0]] if rows else None

    def add(self) -> None:
        """The class whose name is typed, and choose it."""
        work, name = self.bench.work(), tidied(self.name.currentText())
        if not name:
            return
        if work.subject.is_condition and "legend" not in work.settings:
            work.set("legend", self.material.currentData())
        legend = work.legend()
        if not named(legend, name):
            work.change(
                tr("Add a class"), legend=[*legend, Paint(free_code(legend), name, self._kinds().get(name, ""))]
            )
        self.bench.paint = named(work.legend(), name)
        self.name.setCurrentIndex(-1)
        self.name.clearEditText()
        self.refresh()
        self.chosen.emit()

    def rename(self, name: str = "") -> None:
        """The chosen class. The name of another merges the two."""
        paint, work = self.bench.chosen_class(), self.bench.work()
        if not name:
            typed, is_meant = QtWidgets.QInputDialog.getText(self, tr("Rename a class"), tr("Name"), text=paint.name)
            name = tidied(typed) * is_meant
        if name and name != paint.name:
            work.rename(paint, name)
            self.bench.paint = named(work.legend(), name)
            self.refresh()

    def remove(self) -> None:
        """The chosen class. Undo brings it back."""
        paint, work = self.bench.chosen_class(), self.bench.work()
        marks = [mark for mark in work.marks() if named([paint], mark.name)]
        work.change(tr("Remove a class"), [], marks, [one for one in work.legend() if one.code != paint.code])

    def recolour(self) -> None:
        """The chosen class."""
        if (colour := gui.QgsColorDialog.getColor(QColor(self.bench.chosen_class().colour), self)).isValid():
            self._set_colour(colour.name(), chosen=True)

    def _set_colour(self, colour: str, chosen: bool) -> None:
        paint, work = self.bench.chosen_class(), self.bench.work()
        legend = [
            one._replace(colour=colour, chosen=chosen) if one.code == paint.code else one for one in work.legend()
        ]
        work.change(tr("Change a colour"), legend=legend)

    def save(self, path: str = "") -> None:
        """To a file that the user chooses."""
        if (
            path := path
            or QtWidgets.QFileDialog.getSaveFileName(self, tr("Save the classes…"), "legend.json", "*.json")[0]
        ):
            save_legend(self.bench.work().legend(), path)

    def load(self, path: str = "") -> None:
        """From a file that the user chooses."""
        if path := path or QtWidgets.QFileDialog.getOpenFileName(self, tr("Load classes…"), "", "*.json")[0]:
            work = self.bench.work()
            work.change(tr("Load classes"), legend=with_saved_legend(work.legend(), path))

    def load_work(self, path: str = "") -> None:
        """The samples and corrections of a project that was never saved, or of a hand-over."""
        work, title = self.bench.work(), tr("Load earlier work…")
        beside = str(Path(work.image.source()).parent)
        path = path or QtWidgets.QFileDialog.getOpenFileName(self, title, beside, "*_work*.gpkg")[0]
        if not path:
            return
        picture, box = about(Path(path)).get("picture", picture_name(work.image)), QtWidgets.QMessageBox
        question = html.escape(tr("That work was done on another picture, {name}. Load it all the same?", name=picture))
        if (
            picture == picture_name(work.image)
            or box.question(self, title, f"<p>{question}</p>") == box.StandardButton.Yes
        ):
            take_in(work, Path(path))
