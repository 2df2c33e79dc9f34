"""The models that ship with the plugin, in the user's language."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm

from ..processing.messages import later, tr
from .environment import MODELS

LABELS = {
    "photograph_to_dxf": later("From a photograph to DXF"),
    "bands_to_weathering": later("From band images to a weathering map"),
}


class Workflow(QgsProcessingModelAlgorithm):
    """A model has only one name, which would have to serve as both its label and its identifier."""

    def displayName(self) -> str:
        return tr(LABELS[self.name()])


def workflows() -> list[Workflow]:
    """They can be read only once the registry has the tools that they are made of."""
    found = []
    for name in LABELS:
        if (model := Workflow()).fromFile(str(MODELS / f"{name}.model3")):
            model.setGroup(tr("Workflows"))
            for definition in model.parameterDefinitions():
                definition.setDescription(tr(definition.description()))
            found.append(model)
    return found
