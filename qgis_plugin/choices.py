"""QGIS's own widgets, made to show the labels of choices while they still give the values.

A list of static strings shows the values themselves. A list of labels gives positions, which would change the meaning
of saved models and commands. A wrapper written in Python is no way out: the registry's binding wraps it a second time,
and QGIS then crashes.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsApplication, QgsProcessingContext
from qgis.gui import QgsGui, QgsProcessingParameterWidgetFactoryInterface
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QLineEdit, QMenu

from ..processing.framework.messages import tr
from .widgets import CHOICES_WIDGET


def _fill(menu: QMenu, text: str) -> None:
    menu.parentWidget().setText(text)


def _browse(menu: QMenu) -> None:
    if path := QFileDialog.getOpenFileName(menu.parentWidget())[0]:
        _fill(menu, path)


def _drop_down(menu: QMenu) -> None:
    line = menu.parentWidget()
    menu.setMinimumWidth(line.width())
    menu.popup(line.mapToGlobal(line.rect().bottomLeft()))


def _add_list(line: QLineEdit, captions: dict[str, str], browse: bool) -> None:
    """An arrow at the end of a text, with a list that fills it in. The slots reach the text through their menu."""
    menu = QMenu(line)
    for value, caption in captions.items():
        menu.addAction(caption, partial(_fill, menu, value))
    if browse:
        menu.addSeparator()
        menu.addAction(tr("Choose a file…"), partial(_browse, menu))
    arrow = line.addAction(
        QgsApplication.getThemeIcon("mActionArrowDown.svg"), QLineEdit.ActionPosition.TrailingPosition
    )
    arrow.triggered.connect(lambda: _drop_down(menu))
    line.setPlaceholderText(tr("Type, or choose from the list"))


class ChoicesFactory(QgsProcessingParameterWidgetFactoryInterface):
    """The dialog, the batch table and the modeller all ask it for the parameters that name `CHOICES_WIDGET`."""

    def parameterType(self) -> str:
        return CHOICES_WIDGET

    def createWidgetWrapper(self, parameter: Any, kind: Any) -> Any:
        metadata = parameter.metadata()
        parameter.setMetadata({})  # Or the registry would ask this factory again.
        wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(parameter, kind)
        parameter.setMetadata(metadata)
        widget = wrapper.createWrappedWidget(QgsProcessingContext())  # The dialog will be given this same one.
        sip.transferto(widget, None)
        details = metadata["widget_wrapper"]
        captions = dict(zip(details["values"], details["captions"]))
        if isinstance(widget, QComboBox):
            for value, caption in captions.items():
                widget.setItemText(widget.findData(value), caption)
            widget.view().setMinimumWidth(widget.view().sizeHintForColumn(0))  # A batch table's column is narrow.
        else:
            _add_list(widget, captions, details["browse"])
        return wrapper
