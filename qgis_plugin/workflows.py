"""The models that ship with the plugin, in the user's language."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm

from ..processing.framework.messages import later, tr
from .environment import MODELS

WORKFLOWS = {
    "photograph_to_dxf": (
        later("From a photograph to DXF"),
        later("Map the paints of an orthophoto from your samples, and draw their polygons for CAD."),
    ),
    "bands_to_weathering": (
        later("From band images to a weathering map"),
        later(
            "Join and align a folder of band images, and map the weathering from samples that you have drawn on the "
            "middle band."
        ),
    ),
}
"""The label and the help of each."""
_OUTPUTS = {"Classes": "Class map", "Weathering": "Class map", "DXF": "CAD drawing"}


class Workflow(QgsProcessingModelAlgorithm):
    """A model has only one name, which would have to serve as both its label and its identifier.

    It can be read only once the registry has the tools that it is made of.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self.fromFile(str(MODELS / f"{name}.model3"))
        self.setGroup(tr("Workflows"))
        self.setHelpContent(dict.fromkeys(("ALG_DESC", "SHORT_DESCRIPTION"), tr(WORKFLOWS[name][1])))
        for definition in self.parameterDefinitions():
            definition.setDescription(tr(_OUTPUTS.get(definition.description(), definition.description())))

    def createInstance(self) -> Workflow:
        return Workflow(self.name())

    def displayName(self) -> str:
        return tr(WORKFLOWS[self.name()][0])
