"""The preview as an ordinary layer, which the user may hide, restyle or remove."""

from __future__ import annotations

import shutil
from pathlib import Path

from qgis import core
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...processing.framework.messages import tr
from . import work_layers
from .work import Work
from .work_layers import PREVIEW, ROLE


def preview_of(work: Work) -> core.QgsMapLayer | None:
    """If the project has one."""
    return work_layers.found_layers(work.image, work.subject).get(PREVIEW)


def _is_scratch(path: Path) -> bool:
    return path.is_relative_to(core.QgsProcessingUtils.tempFolder())


def _read_from(layer: core.QgsMapLayer, path: Path) -> None:
    crs, old = layer.crs(), work_layers.file_of(layer)
    layer.setDataSource(str(path), layer.name(), layer.providerType(), core.QgsDataProvider.ProviderOptions())
    layer.setCrs(crs)
    if _is_scratch(old):
        shutil.rmtree(old.parent, ignore_errors=True)


def _shown(work: Work, path: Path) -> core.QgsMapLayer:
    layer = preview_of(work)
    if layer is not None:
        _read_from(layer, path)
    elif work.subject.is_lines:
        layer = work_layers.opened_layer(str(path), tr("Preview"))
        work_layers.add_layer(layer, PREVIEW, work.image, work.subject)
    else:
        (options := core.QgsRasterLayer.LayerOptions()).skipCrsValidation = True
        layer = core.QgsRasterLayer(str(path), tr("Preview"), "gdal", options)
        layer.setOpacity(0.5)
        work_layers.add_layer(layer, PREVIEW, work.image, work.subject)
    return layer


def show_classes(work: Work, path: str, classes: list[tuple[int, str, QColor]]) -> None:
    """A class map, by its codes, names and colours."""
    layer = _shown(work, Path(path))
    entries = [core.QgsPalettedRasterRenderer.Class(code, colour, name) for code, name, colour in classes]
    (renderer := core.QgsPalettedRasterRenderer(layer.dataProvider(), 1, entries)).setOpacity(layer.opacity())
    layer.setRenderer(renderer)
    layer.triggerRepaint()


def show_lines(work: Work, path: str, style: str) -> None:
    """In the tool's own style."""
    layer = _shown(work, Path(path))
    opacity = layer.opacity()
    (document := QDomDocument()).setContent(style)
    layer.importNamedStyle(document, core.QgsMapLayer.StyleCategory.Symbology)
    layer.setOpacity(opacity)
    layer.triggerRepaint()


def remove_preview(work: Work) -> None:
    """When there is nothing to show."""
    if (layer := preview_of(work)) is not None:
        core.QgsProject.instance().removeMapLayer(layer)


def keep_previews() -> None:
    """Move each out of QGIS's temporary folder, so that a saved project opens with it."""
    layers = core.QgsProject.instance().mapLayers().values()
    for layer in layers:
        if layer.customProperty(ROLE) == PREVIEW and _is_scratch(path := work_layers.file_of(layer)):
            keys = work_layers.IMAGE, work_layers.SUBJECT
            own = (one for one in layers if all(one.customProperty(key) == layer.customProperty(key) for key in keys))
            for file in {work_layers.file_of(one) for one in own if one is not layer}:
                home = file.with_name(f"{file.stem}_preview{path.suffix}")
                shutil.copyfile(path, home)
                _read_from(layer, home)
