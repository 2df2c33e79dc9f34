"""What QGIS loads: the provider, and a small menu."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMapLayer
from qgis.PyQt.QtCore import Qt, QTimer

from ..processing.framework.messages import LANGUAGE, tr
from .described import icon
from .environment import MODELS, is_ready
from .news import NEWS
from .provider import Provider
from .walls import dismiss_false_alarms, go_to_wall

MENU = "Danqing 丹青"


class Plugin:
    """`qgis_process` calls only `initProcessing`."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.actions: list[Any] = []
        self.panel: Any = None
        os.environ.setdefault(LANGUAGE, QgsApplication.instance().translation() or QgsApplication.locale())

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.load_models()

    def initGui(self) -> None:
        from qgis.PyQt.QtWidgets import QAction

        self.initProcessing()
        for label, act in (
            (tr("Workbench"), self.show_panel),
            (tr("Segment a painting"), partial(self.show_dialog, "segment_painting")),
            (tr("Edit a Danqing model"), self.edit_model),
            (tr("Set up Danqing"), partial(self.show_dialog, "set_up")),
            (tr("Diagnose Danqing"), partial(self.show_dialog, "doctor")),
        ):
            self.actions.append(QAction(icon(), f"{label}…", self.iface.mainWindow()))
            self.actions[-1].triggered.connect(lambda _, act=act: act())
            self.iface.addPluginToMenu(MENU, self.actions[-1])
        self.iface.addToolBarIcon(self.actions[0])
        NEWS.wants_torch.connect(self.offer_networks)
        NEWS.is_set_up.connect(self.withdraw_offer)
        NEWS.is_rectified.connect(self.show_wall)
        self.iface.messageBar().widgetAdded.connect(self.check_messages)
        if not is_ready():
            self._offer(tr("Before the first use, Danqing must download its libraries."))

    def show_dialog(self, name: str, **values: str) -> None:
        """Open an algorithm's dialog."""
        import processing

        processing.execAlgorithmDialog(f"danqing:{name}", values)

    def _offer(self, text: str, **values: str) -> None:
        from qgis.PyQt.QtWidgets import QPushButton

        self.withdraw_offer()
        message, button = self.iface.messageBar().createMessage(MENU, text), QPushButton(tr("Set up Danqing"))
        button.clicked.connect(lambda: self.show_dialog("set_up", **values))
        message.layout().addWidget(button)
        self.iface.messageBar().pushWidget(message, Qgis.MessageLevel.Info, 0)

    def withdraw_offer(self) -> None:
        """Take our message off the bar, unless the user has."""
        for message in self.iface.messageBar().items():
            if message.title() == MENU:
                self.iface.messageBar().popWidget(message)

    def offer_networks(self) -> None:
        """After a run that wanted torch."""
        self._offer(tr("The networks need torch, which set-up can add."), NETWORKS="cpu")

    def show_wall(self, layer: QgsMapLayer) -> None:
        """After a rectification."""
        go_to_wall(layer, self.iface.mapCanvas())

    def check_messages(self, _: Any) -> None:
        """Once the layers or the project that caused the newest have been loaded."""
        QTimer.singleShot(0, partial(dismiss_false_alarms, self.iface.messageBar()))

    def show_panel(self) -> None:
        """The panel is built only when it is first wanted, so that QGIS starts no slower."""
        from .panel.dock import Panel

        if self.panel is None:
            self.panel = Panel(self.iface)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel)
        self.panel.setUserVisible(True)

    def edit_model(self) -> None:
        """Open a copy of one of the shipped models in the modeller."""
        from processing.modeler.ModelerDialog import ModelerDialog
        from qgis.PyQt.QtWidgets import QFileDialog

        if path := QFileDialog.getOpenFileName(
            self.iface.mainWindow(), tr("Edit a Danqing model"), str(MODELS), "*.model3"
        )[0]:
            dialog = ModelerDialog.create()
            dialog.loadModel(path)
            dialog.model().setSourceFilePath("")  # An upgrade would take away changes saved in the plugin's folder.
            dialog.show()

    def unload(self) -> None:
        if self.actions:
            NEWS.wants_torch.disconnect(self.offer_networks)
            NEWS.is_set_up.disconnect(self.withdraw_offer)
            NEWS.is_rectified.disconnect(self.show_wall)
            self.iface.messageBar().widgetAdded.disconnect(self.check_messages)
            self.withdraw_offer()
            self.iface.removeToolBarIcon(self.actions[0])
        for action in self.actions:
            self.iface.removePluginMenu(MENU, action)
        if self.panel is not None:
            self.panel.shut()
            self.iface.removeDockWidget(self.panel)
            self.panel.deleteLater()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
