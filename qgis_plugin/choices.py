"""A list that shows each choice's label, and gives its value.

QGIS's own list of static strings shows the values themselves. Its list of labels gives positions, which would change
the meaning of saved models whenever a choice is added. So the parameter keeps its values, and only the widget is ours.
"""

from __future__ import annotations

from typing import Any

from qgis import gui
from qgis.core import QgsProcessingParameters
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QToolButton, QWidget

from ..processing.framework.messages import tr
from .widgets import CHOICES_WIDGET


class _Choices(gui.QgsAbstractProcessingParameterWidgetWrapper):
    """For a text the list can be typed in too, and for a file it has a button to browse."""

    def createWidget(self) -> QWidget:
        definition = self.parameterDefinition()
        details = definition.metadata()["widget_wrapper"]
        self.box = QComboBox()
        self.box.setEditable(definition.type() == "string")
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.box.setMinimumContentsLength(24)
        if details["optional"]:
            self.box.addItem("" if self.box.isEditable() else tr("Default"))
        for value, caption in zip(details["values"], details["captions"]):
            self.box.addItem(caption, value)
        self.box.currentTextChanged.connect(self._changed)
        widget = QWidget()
        widget.setToolTip(definition.toolTip())
        row = QHBoxLayout(widget)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.box)
        if details["browse"]:
            button = QToolButton()
            button.setText("…")
            button.clicked.connect(self._browse)
            row.addWidget(button)
        return widget

    def _changed(self) -> None:
        self.widgetValueHasChanged.emit(self)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self.box, self.parameterDefinition().description())[0]:
            self.box.setEditText(path)

    def setWidgetValue(self, value: Any, context: Any) -> None:
        text = QgsProcessingParameters.parameterAsString(self.parameterDefinition(), value, context)
        index = self.box.findData(text)
        self.box.setCurrentIndex(max(index, 0))
        if self.box.isEditable():
            self.box.setEditText(self.box.itemText(index) if index >= 0 else text)

    def widgetValue(self) -> str | None:
        text = self.box.currentText()
        index = self.box.findText(text)
        return (self.box.itemData(index) if index >= 0 else text) or None


class ChoicesFactory(gui.QgsProcessingParameterWidgetFactoryInterface):
    """The dialog, the batch table and the modeller all ask it for the parameters that name `CHOICES_WIDGET`."""

    def parameterType(self) -> str:
        return CHOICES_WIDGET

    def createWidgetWrapper(self, parameter: Any, kind: Any) -> _Choices:
        return _Choices(parameter, kind)
