"""The record in a DXF of the kind and the severity that a layer such as `flaking (1)` stands for."""

from ezdxf.document import Drawing as Document

_APPLICATION = "DANQING"
_TEXT = 1000
"""The group code of a text in extended data."""


def record_grade(document: Document, layer: str, kind: str, severity: str) -> None:
    """Keep them with the layer."""
    if _APPLICATION not in document.appids:
        document.appids.add(_APPLICATION)
    document.layers.get(layer).set_xdata(_APPLICATION, [(_TEXT, text[:80]) for text in (layer, kind, severity)])


def recorded_grades(document: Document) -> dict[str, tuple[str, str]]:
    """The kind and the severity of each layer that has them, unless it has since been renamed."""
    grades = {}
    for layer in document.layers:
        texts = [str(tag.value) for tag in layer.get_xdata(_APPLICATION)] if layer.has_xdata(_APPLICATION) else []
        if len(texts) == 3 and texts[0] == layer.dxf.name:
            grades[texts[0]] = texts[1], texts[2]
    return grades
