"""What QGIS loads: the provider, and a small menu."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication

from ..processing.messages import tr
from .described import icon
from .environment import is_ready
from .provider import Provider

MENU = "Danqing 丹青"


class Plugin:
    """`qgis_process` calls only `initProcessing`."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Provider | None = None
        self.actions: list[Any] = []

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        from qgis.PyQt.QtWidgets import QAction

        import processing

        self.initProcessing()
        for name in ("danqing:segment_painting", "danqing:set_up"):
            label = QgsApplication.processingRegistry().algorithmById(name).displayName()
            self.actions.append(QAction(icon(), f"{label}…", self.iface.mainWindow()))
            self.actions[-1].triggered.connect(lambda _, name=name: processing.execAlgorithmDialog(name))
            self.iface.addPluginToMenu(MENU, self.actions[-1])
        if not is_ready():
            text = tr("Before the first use, choose Plugins > Danqing > Set up Danqing.")
            self.iface.messageBar().pushMessage(MENU, text, Qgis.MessageLevel.Info, 15)

    def unload(self) -> None:
        for action in self.actions:
            self.iface.removePluginMenu(MENU, action)
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
