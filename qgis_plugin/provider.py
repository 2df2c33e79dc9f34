"""The toolbox's Danqing entry."""

from __future__ import annotations

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.gui import QgsGui
from qgis.PyQt.QtGui import QIcon

from ..processing.framework.catalogue import all_tools
from ..processing.framework.messages import later, tr
from ..processing.framework.parameters import DRAWINGS, TIFF
from .algorithm import ToolAlgorithm
from .choices import ChoicesFactory
from .described import icon
from .doctor import Doctor
from .environment import MIRROR_SETTING, PYTHON_SETTING, WEIGHTS_SETTING
from .set_up import SetUp
from .workers import stop_workers
from .workflows import WORKFLOWS, Workflow

_SETTINGS = {
    PYTHON_SETTING: later("An existing Python that has Danqing's libraries (leave empty to use its own)"),
    MIRROR_SETTING: later("Package mirror for set-up (the address of a PyPI index)"),
    WEIGHTS_SETTING: later("Pretrained weights (the address of a Hugging Face mirror, or a folder to keep them in)"),
}


class Provider(QgsProcessingProvider):
    """All the declared tools, and set-up."""

    choices: ChoicesFactory | None = None

    def id(self) -> str:
        return "danqing"

    def name(self) -> str:
        return "Danqing 丹青"

    def icon(self) -> QIcon:
        return icon()

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        for name, label in _SETTINGS.items():
            ProcessingConfig.addSetting(setting := Setting(self.name(), name, tr(label), ""))
            setting.read()  # Reading all the settings again would reload other providers.
        if QgsApplication.platform() != "qgis_process":  # Which has no widgets.
            self.choices = ChoicesFactory()
            QgsGui.processingGuiRegistry().addParameterWidgetFactory(self.choices)
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        stop_workers()
        if self.choices:
            QgsGui.processingGuiRegistry().removeParameterWidgetFactory(self.choices)
            self.choices = None
        for name in _SETTINGS:
            ProcessingConfig.removeSetting(name)

    def loadAlgorithms(self) -> None:
        own = {algorithm.name(): algorithm for algorithm in (SetUp(), Doctor())}
        tools = (ToolAlgorithm(tool) for tool in all_tools().values() if tool.name not in own)
        for algorithm in (*own.values(), *tools):
            self.addAlgorithm(algorithm)
        self.load_models()

    def load_models(self) -> None:
        """Not before this provider is in the registry."""
        if QgsApplication.processingRegistry().providerById(self.id()):
            for name in WORKFLOWS:
                self.addAlgorithm(Workflow(name))

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        """What QGIS 3 asks."""
        return [suffix[1:] for suffix in TIFF]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """What QGIS 4 asks instead: pairs of GDAL's driver and an extension."""
        return [("GTiff", extension) for extension in self.supportedOutputRasterLayerExtensions()]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in DRAWINGS]

    def supportsNonFileBasedOutput(self) -> bool:
        return False
