"""The file and the layers that hold a piece of work, and how they look."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from osgeo import gdal
from qgis import core
from qgis.PyQt.QtGui import QColor

from ...processing.framework.messages import UserError, later, tr
from ..handover import PARTING
from .legend import Paint
from .places import new_path, stem_of
from .subjects import Subject

IMAGE, SUBJECT, ROLE = "danqing/image", "danqing/subject", "danqing/role"
"""The properties, saved with the project, that say what a layer is to the workbench."""
WORK, RESULTS = "danqing/work", "danqing/results"
"""The properties that mark a group of a work's layers, and one of its results, which names the image and subject."""
_ABOUT = "DANQING_WORK"
SAMPLES, CORRECTIONS = "samples", "corrections"
"""The tables of the file. Each holds geometries of two kinds, which QGIS shows as two layers."""


class Role(NamedTuple):
    """One of the layers."""

    label: str
    table: str
    geometry: str


ROLES = {
    "clicks": Role(later("Samples"), SAMPLES, "Point"),
    "strokes": Role(later("Sample strokes"), SAMPLES, "LineString"),
    "traced": Role(later("Traced lines"), CORRECTIONS, "LineString"),
    "areas": Role(later("Corrections"), CORRECTIONS, "Polygon"),
}
PREVIEW = "preview"


def roles_of(subject: Subject) -> list[str]:
    """From the top down."""
    return [role for role in ROLES if role != "traced" or subject.is_lines]


def found_layers(image: core.QgsRasterLayer, subject: Subject) -> dict[str, core.QgsMapLayer]:
    """Those of the project that belong to this work, by their roles."""
    return {
        layer.customProperty(ROLE): layer
        for layer in core.QgsProject.instance().mapLayers().values()
        if (layer.customProperty(IMAGE), layer.customProperty(SUBJECT)) == (image.id(), subject.key)
    }


def file_of(layer: core.QgsMapLayer) -> Path:
    """That behind a layer."""
    return Path(core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())["path"])


def new_file(image: core.QgsRasterLayer, subject: Subject) -> Path:
    """A GeoPackage with the two tables."""
    path, writer = new_path(image, f"{subject.key}_work", ".gpkg"), core.QgsVectorFileWriter
    fields = core.QgsVectorLayer(
        "None?field=name:string(0)&field=class:integer&field=colour:string", "", "memory"
    ).fields()
    options = writer.SaveVectorOptions()
    # Two layers write to each table, and each would store its own count of the features, which readers then trust.
    options.driverName, options.datasourceOptions = "GPKG", ["ADD_GPKG_OGR_CONTENTS=NO"]
    for options.layerName in (SAMPLES, CORRECTIONS):
        table = writer.create(
            str(path), fields, core.Qgis.WkbType.Unknown, image.crs(), image.transformContext(), options
        )
        if table.hasError():
            raise UserError("Cannot write in {folder}: {cause}.", folder=path.parent, cause=table.errorMessage())
        del table  # Which closes the file.
        options.actionOnExistingFile = writer.ActionOnExistingFile.CreateOrOverwriteLayer
    return path


def picture_name(image: core.QgsRasterLayer) -> str:
    """By which a work file knows its picture."""
    return f"{stem_of(image)} ({image.width()} × {image.height()})"


def record(file: Path, about: dict[str, object]) -> None:
    """What a work file says of itself, so that it can be taken up without its project."""
    if dataset := gdal.OpenEx(str(file), gdal.OF_VECTOR | gdal.OF_UPDATE):
        dataset.SetMetadataItem(_ABOUT, json.dumps(about))


def about(file: Path) -> dict[str, Any]:
    """What was recorded. There is nothing in any other file."""
    with suppress(RuntimeError, AttributeError, TypeError, ValueError):
        return dict(json.loads(gdal.OpenEx(str(file), gdal.OF_VECTOR).GetMetadataItem(_ABOUT)))
    return {}


def group_of(image: core.QgsRasterLayer, subject: Subject) -> core.QgsLayerTreeGroup | None:
    """That in which the work's layers are."""
    root = core.QgsProject.instance().layerTreeRoot()
    nodes = filter(None, (root.findLayer(layer) for layer in found_layers(image, subject).values()))
    return next((node.parent() for node in nodes if node.parent().customProperty(WORK)), None)


def add_layer(layer: core.QgsMapLayer, role: str, image: core.QgsRasterLayer, subject: Subject) -> None:
    """Below the work's others."""
    project = core.QgsProject.instance()
    group = group_of(image, subject)
    if group is None:
        group = project.layerTreeRoot().insertGroup(0, image.name() + PARTING + tr(subject.label))
        group.setCustomProperty(WORK, subject.key)
    for key, value in ((IMAGE, image.id()), (SUBJECT, subject.key), (ROLE, role)):
        layer.setCustomProperty(key, value)
    layer.setCrs(image.crs())
    project.addMapLayer(layer, False)
    preview = found_layers(image, subject).get(PREVIEW)
    is_over_preview = preview is not None and group.findLayer(preview) is not None
    group.insertLayer(len(group.children()) - is_over_preview, layer).setExpanded(False)


def opened_layer(source: str, name: str) -> core.QgsVectorLayer:
    """Without QGIS's question for a coordinate system, which a plain photograph lacks."""
    options = core.QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    return core.QgsVectorLayer(source, name, "ogr", options)


def role_layer(file: Path, role: str) -> core.QgsVectorLayer:
    """One kind of geometry from one of the tables."""
    label, table, geometry = ROLES[role]
    return opened_layer(f"{file}|layername={table}|geometrytype={geometry}", tr(label))


def _symbol(role: str, colour: str) -> core.QgsSymbol:
    if role == "clicks":
        return core.QgsMarkerSymbol.createSimple(
            {"size": "2.6", "color": colour, "outline_color": "white", "outline_width": "0.45"}
        )
    if role == "traced":  # Of corrections, the preview shows the class.
        return core.QgsLineSymbol.createSimple({"color": "white", "width": "0.25", "line_style": "dot"})
    if role == "areas":
        return core.QgsFillSymbol.createSimple(
            {"style": "no", "outline_color": "white", "outline_width": "0.25", "outline_style": "dot"}
        )
    lines = (("white", 1.5), (colour, 0.9))
    return core.QgsLineSymbol([core.QgsSimpleLineSymbolLayer(QColor(own), width) for own, width in lines])


def show_classes(layer: core.QgsVectorLayer, role: str, legend: list[Paint]) -> None:
    """Style a layer by the classes' colours."""
    categories = [
        core.QgsRendererCategory(paint.name, _symbol(role, paint.colour or "grey"), paint.name)
        for paint in (*legend, Paint(0, "", ""))
    ]
    layer.setRenderer(core.QgsCategorizedSymbolRenderer("name", categories))
    layer.triggerRepaint()
