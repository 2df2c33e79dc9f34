"""Undo and redo on a layer's own stack, for changes that are written to their file at once.

An edit buffer would hold the clicks in memory until they were saved, and saving would forget how to undo them.
"""

from __future__ import annotations

from functools import partial
from typing import Callable, ClassVar

from qgis import core
from qgis.PyQt import QtGui, QtWidgets
from qgis.PyQt.QtCore import QObject, QTimer

_Command: type = getattr(QtGui, "QUndoCommand", None) or QtWidgets.QUndoCommand  # Qt 6 has moved it.


def has_edits_by_hand(layer: core.QgsVectorLayer) -> bool:
    """Whether its edit buffer holds any."""
    edits = layer.editBuffer()
    return bool(edits and (edits.allAddedOrEditedFeatures() or edits.deletedFeatureIds() or edits.addedAttributes()))


class _Step(_Command):
    def __init__(self, text: str, history: History, redo: Callable[[], None], undo: Callable[[], None]) -> None:
        super().__init__(text)
        self.history, self.acts, self.is_new = history, (redo, undo), True

    def redo(self) -> None:
        if not self.is_new:
            self.history.replay(self.acts[0])
        self.is_new = False

    def undo(self) -> None:
        self.history.replay(self.acts[1])


class History(QObject):
    """QGIS offers Undo only for a layer that is being edited, so this keeps its layer so, but with nothing unsaved."""

    _all: ClassVar[dict[str, History]] = {}
    """Qt's stack does not keep the Python side of its steps alive."""

    def __init__(self, layer: core.QgsVectorLayer) -> None:
        super().__init__()
        self.layer, self.stack, self.is_discarding = layer, layer.undoStack(), False
        self._settling = QTimer(self)
        self._settling.setSingleShot(True)
        self._settling.timeout.connect(self._settle)
        layer.beforeRollBack.connect(self._discard)
        layer.willBeDeleted.connect(partial(self._end, layer.id()))

    @classmethod
    def of(cls, layer: core.QgsVectorLayer) -> History:
        """The one that the layer has, or a new one."""
        if layer.id() not in cls._all:
            cls._all[layer.id()] = cls(layer)
        return cls._all[layer.id()]

    @classmethod
    def forget(cls) -> None:
        """Before the plugin is unloaded, after which its steps could not be undone."""
        for history in cls._all.values():
            history.is_discarding = True
            if not has_edits_by_hand(history.layer):
                history.layer.rollBack()

    def _end(self, key: str) -> None:
        self._settling.stop()
        del self._all[key]

    def _discard(self) -> None:
        """Discarding edits undoes the whole stack, but our steps have been saved."""
        self.is_discarding = True

    def _settle(self) -> None:
        if not has_edits_by_hand(self.layer):
            self.stack.setClean()
            self.layer.layerModified.emit()

    def do(self, text: str, redo: Callable[[], None], undo: Callable[[], None]) -> None:
        """Make a change. If it raises, nothing is recorded."""
        redo()
        self.layer.startEditing()
        self.is_discarding = False
        self.stack.push(_Step(text, self, redo, undo))
        self._settle()

    def replay(self, act: Callable[[], None]) -> None:
        """For QGIS's stack, which moves on only afterwards."""
        if not self.is_discarding:
            act()
            self._settling.start()
