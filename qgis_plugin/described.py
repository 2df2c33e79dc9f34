"""How an algorithm presents itself in the toolbox."""

from __future__ import annotations

import html
import re

from qgis.core import QgsProcessingAlgorithm
from qgis.PyQt.QtGui import QIcon

from ..processing.framework.messages import tr
from .environment import ROOT


def icon(name: str = "danqing") -> QIcon:
    """One of the plugin's icons, or its emblem if there is none of that name."""
    path = ROOT / "qgis_plugin" / "icons" / f"{name}.svg"
    return QIcon(str(path if path.exists() else path.with_name("danqing.svg")))


class Described(QgsProcessingAlgorithm):
    """An algorithm with a name, label, group, help and its group's icon."""

    def __init__(self, name: str, label: str, group: str, help_text: str) -> None:
        super().__init__()
        self._name, self._label, self._group, self._help = name, label, group, help_text

    def name(self) -> str:
        return self._name

    def displayName(self) -> str:
        return tr(self._label)

    def group(self) -> str:
        return tr(self._group)

    def groupId(self) -> str:
        return re.sub(r"\W", "_", self._group.lower())

    def shortDescription(self) -> str:
        return tr(self._help).split("\n")[0]

    def shortHelpString(self) -> str:
        return html.escape(tr(self._help), quote=False)

    def icon(self) -> QIcon:
        return icon(self.groupId())
