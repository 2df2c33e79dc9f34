"""Any declared tool as a QGIS algorithm."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputHtml,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
)

from ..processing.framework.declaration import OUTPUTS, Page, Text, Tool
from ..processing.framework.messages import tr
from .described import Described
from .environment import interpreter
from .handover import Handover
from .loading import load, source_of
from .news import NEWS
from .pointers import pointers
from .recent import hand_on
from .widgets import qgis_parameter
from .workers import run_tool

_FIGURES = {str: QgsProcessingOutputNumber, Text: QgsProcessingOutputString, Page: QgsProcessingOutputHtml}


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
            kind = _FIGURES[type(label)]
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
        handed = {name: getattr(self.handover, name) for name in ("values", "protected", "temporary", "title")}
        try:
            results = run_tool(self.python, {"tool": self.tool.name, **handed}, feedback)
        except QgsProcessingException as error:
            if "danqing[networks]" in str(error):
                NEWS.wants_torch.emit()
            raise QgsProcessingException("\n".join([str(error), *pointers(str(error), self.tool)])) from None
        for pointer in pointers(" ".join(results["notes"]), self.tool):
            feedback.pushInfo(pointer)
        outputs = [
            parameter for parameter in self.tool.parameters if parameter.kind in OUTPUTS and parameter.name in results
        ]
        for parameter in outputs:
            load(parameter, results, self.handover, context)
        for parameter in self.tool.parameters:
            if parameter.handed_on and (path := self.handover.values.get(parameter.name)):
                hand_on(parameter.handed_on, path)
        names = (*(parameter.name for parameter in outputs), *self.tool.figures)
        return {name.upper(): source_of(name, results) for name in names}
