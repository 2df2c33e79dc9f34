"""Bringing a tool's results into the project, named and styled."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from qgis import core
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtXml import QDomDocument

from ..processing.framework.declaration import Kind, Parameter
from ..processing.framework.messages import tr
from ..processing.framework.parameters import LAYERS, TIFF
from .handover import PARTING, Handover
from .news import NEWS
from .walls import is_wall


def _show_legend(project: core.QgsProject, layer_id: str) -> None:
    """QGIS folds a class map's legend, since it counts the unused entries of the file's palette."""
    if node := project.layerTreeRoot().findLayer(layer_id):
        node.setExpanded(True)


def _show_colours(layer: core.QgsRasterLayer) -> None:
    """QGIS draws a cube by its first three bands, which are all violet. Ours mark those to draw it by."""
    roles = [layer.dataProvider().colorInterpretation(band + 1) for band in range(layer.bandCount())]
    rgb = [getattr(core.Qgis.RasterColorInterpretation, f"{colour}Band") for colour in ("Red", "Green", "Blue")]
    if len(roles) > 3 and set(rgb) <= set(roles):
        bands = (roles.index(role) + 1 for role in rgb)
        layer.setRenderer(core.QgsMultiBandColorRenderer(layer.dataProvider(), *bands))
        layer.setDefaultContrastEnhancement()


class Styler(core.QgsProcessingLayerPostProcessorInterface):
    """Styles a result as it is loaded. The file beside it cannot, when two results have one stem."""

    waiting: ClassVar[set[Styler]] = set()
    """QGIS does not keep the Python object alive."""

    def __init__(self, style: str, crs: core.QgsCoordinateReferenceSystem) -> None:
        super().__init__()
        self.style, self.crs = style, crs
        self.waiting.add(self)

    def postProcessLayer(self, layer: core.QgsMapLayer, context: core.QgsProcessingContext, _: Any) -> None:
        if self.style:
            (document := QDomDocument()).setContent(self.style)
            layer.importNamedStyle(document)
        elif isinstance(layer, core.QgsRasterLayer):
            _show_colours(layer)
        # GeoTIFF and GeoPackage spell a wall's own system differently, and QGIS would find no way between the two.
        if layer.crs().type() == self.crs.type() == core.Qgis.CrsType.Engineering:
            layer.setCrs(self.crs)
        elif is_wall(layer.crs()):
            NEWS.is_rectified.emit(layer)
        if 0 < self.style.count("<paletteEntry") <= 30 and (project := context.project()):
            QTimer.singleShot(0, partial(_show_legend, project, layer.id()))
        layer.triggerRepaint()
        self.waiting.discard(self)


def source_of(name: str, results: dict[str, Any]) -> Any:
    """A result as QGIS must be given it. Of a GeoPackage with no layer named, it would take the first."""
    layer = results["layers"].get(name)
    return f"{results[name]}|layername={layer}" if layer else results.get(name)


def load(parameter: Parameter, results: dict[str, Any], handover: Handover, context: core.QgsProcessingContext) -> None:
    """Have QGIS load an output if it is a layer, or a tool's main table. A drawing for CAD or print is neither."""
    path, asked = results[parameter.name], handover.values[parameter.name]
    layers = (*TIFF, *LAYERS, ".sqlite", *[".csv"] * (parameter.name == "output"))
    if Path(path).suffix.lower() not in layers:
        context.setLayersToLoadOnCompletion(
            {key: details for key, details in context.layersToLoadOnCompletion().items() if key != asked}
        )
        return
    if parameter.kind is Kind.FILE_OUT and context.project():
        details = core.QgsProcessingContext.LayerDetails(Path(path).stem, context.project(), parameter.name.upper())
        # Headings that are wavelengths would be taken for a row of data.
        asked = path + "|option:HEADERS=YES|option:AUTODETECT_TYPE=YES" * (Path(path).suffix.lower() == ".csv")
        context.addLayerToLoadOnCompletion(asked, details)
    if parameter.name in results["layers"]:
        source = source_of(parameter.name, results)
        waiting = context.layersToLoadOnCompletion()
        context.setLayersToLoadOnCompletion({source if key == asked else key: waiting[key] for key in waiting})
        asked = source
    if context.willLoadLayerOnCompletion(asked):
        details = context.layerToLoadOnCompletionDetails(asked)
        if parameter.name in handover.temporary:
            details.name, details.forceName = PARTING.join(filter(None, (handover.title, tr(parameter.label)))), True
        details.setPostProcessor(Styler(results["styles"].get(parameter.name, ""), handover.crs))
