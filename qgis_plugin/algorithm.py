"""Any declared tool as a QGIS algorithm."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtXml import QDomDocument

from ..processing.declaration import OUTPUTS, TEXT_FIGURES, Kind, Tool
from ..processing.messages import tr
from ..processing.parameters import LAYERS, TIFF
from .described import Described
from .environment import interpreter
from .handover import Handover
from .widgets import qgis_parameter
from .workers import run_tool


class _Offers(QObject):
    networks = pyqtSignal()


OFFERS = _Offers()
"""Tells the desktop, from any thread, that a run wanted torch."""


class Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a result as it is loaded. The file beside it cannot, when two results have one stem."""

    waiting: ClassVar[set[Styler]] = set()
    """QGIS does not keep the Python object alive."""

    def __init__(self, style: str, crs: QgsCoordinateReferenceSystem) -> None:
        super().__init__()
        self.style, self.crs = style, crs
        self.waiting.add(self)

    def postProcessLayer(self, layer: QgsMapLayer, *_: Any) -> None:
        document = QDomDocument()
        document.setContent(self.style)
        layer.importNamedStyle(document)
        # GeoTIFF and GeoPackage spell a wall's own system differently, and QGIS would find no way between the two.
        if layer.crs().type() == self.crs.type() == Qgis.CrsType.Engineering:
            layer.setCrs(self.crs)
        layer.triggerRepaint()
        self.waiting.discard(self)


class ToolAlgorithm(Described):
    """Hands its parameters to the worker, and its results to QGIS."""

    def __init__(self, tool: Tool) -> None:
        super().__init__(tool.name, tool.label, tool.group, tool.help)
        self.tool = tool

    def createInstance(self) -> ToolAlgorithm:
        return ToolAlgorithm(self.tool)

    def initAlgorithm(self, _: Any = None) -> None:
        for parameter in self.tool.parameters:
            self.addParameter(qgis_parameter(parameter))
        for name, label in self.tool.figures.items():
            kind = QgsProcessingOutputString if name in TEXT_FIGURES else QgsProcessingOutputNumber
            self.addOutput(kind(name.upper(), tr(label)))

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, _: QgsProcessingFeedback
    ) -> bool:
        """Layers may be touched only here, on the main thread."""
        self.python, self.handover = interpreter(), Handover(self, parameters)
        self.handover.take([parameter for parameter in self.tool.parameters if parameter.kind not in OUTPUTS], context)
        return True

    def processAlgorithm(
        self, _: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        # QGIS loads only the outputs that are named in this context.
        self.handover.take([parameter for parameter in self.tool.parameters if parameter.kind in OUTPUTS], context)
        request = {"tool": self.tool.name, "values": self.handover.values, "protected": self.handover.protected}
        try:
            results = run_tool(self.python, request, feedback)
        except QgsProcessingException as error:
            if "danqing[networks]" in str(error):
                OFFERS.networks.emit()
            raise
        outputs = [
            parameter for parameter in self.tool.parameters if parameter.kind in OUTPUTS and parameter.name in results
        ]
        for parameter in outputs:
            path = self.handover.values[parameter.name]
            if Path(path).suffix.lower() not in (*TIFF, *LAYERS, ".sqlite"):  # A drawing for CAD or print is no layer.
                context.setLayersToLoadOnCompletion(
                    {key: details for key, details in context.layersToLoadOnCompletion().items() if key != path}
                )
                continue
            if parameter.kind is Kind.FILE_OUT and context.project():
                details = QgsProcessingContext.LayerDetails(Path(path).stem, context.project(), parameter.name.upper())
                context.addLayerToLoadOnCompletion(path, details)
            if parameter.name in results["styles"] and context.willLoadLayerOnCompletion(path):
                context.layerToLoadOnCompletionDetails(path).setPostProcessor(
                    Styler(results["styles"][parameter.name], self.handover.crs)
                )
        return {
            name.upper(): results.get(name) for name in (*(parameter.name for parameter in outputs), *self.tool.figures)
        }
