"""The sheet as a QGIS print layout: A3, with a title, the map at a round scale, a legend and a scale bar."""

from __future__ import annotations

from itertools import count
from typing import Any

from qgis import core
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QFont

_MAP = QRectF(15, 30, 320, 235)
"""In millimetres on the page."""


def _round_scale(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on that is as large."""
    return next(step * 10.0**power for power in count(-2) for step in (1, 2, 5) if step * 10.0**power >= least)


def _placed(layout: core.QgsPrintLayout, item: Any, place: QRectF) -> Any:
    item.attemptSetSceneRect(place)
    layout.addLayoutItem(item)
    return item


def _label(layout: core.QgsPrintLayout, text: str, size: int, place: QRectF) -> None:
    label = _placed(layout, core.QgsLayoutItemLabel(layout), place)
    label.setText(text.replace("[%", "[% '[' || '%' %]"))  # A label would run what follows as an expression.
    (look := core.QgsTextFormat.fromQFont(QFont())).setSize(size)
    label.setTextFormat(look)


def new_layout(
    title: str, image: core.QgsRasterLayer, layers: list[core.QgsVectorLayer], under: list[core.QgsRasterLayer]
) -> core.QgsPrintLayout:
    """Of the `layers` over those `under` them, in the project's list of layouts."""
    project = core.QgsProject.instance()
    (layout := core.QgsPrintLayout(project)).initializeDefaults()
    names = (title + f" {n}" * (n > 1) for n in count(1))
    layout.setName(next(name for name in names if project.layoutManager().layoutByName(name) is None))
    layout.pageCollection().page(0).setPageSize("A3", core.QgsLayoutItemPage.Orientation.Landscape)
    _label(layout, title, 20, QRectF(15, 12, 390, 14))

    shown = _placed(layout, core.QgsLayoutItemMap(layout), _MAP)
    shown.setCrs(image.crs())
    shown.setLayers([*layers, *under])
    shown.setKeepLayerSet(True)
    shown.zoomToExtent(image.extent())
    shown.setFrameEnabled(True)
    if image.crs().mapUnits() == core.Qgis.DistanceUnit.Meters:
        shown.setScale(_round_scale(shown.scale()))
        for style, left in (("Single Box", 15), ("Numeric", 305)):
            bar = _placed(layout, core.QgsLayoutItemScaleBar(layout), QRectF(left, 270, 30, 10))
            bar.setStyle(style)
            bar.setLinkedMap(shown)
            bar.applyDefaultSize()

    legend = _placed(layout, core.QgsLayoutItemLegend(layout), QRectF(340, 30, 65, 100))
    legend.setLinkedMap(shown)
    legend.setLegendFilterByMapEnabled(True)
    legend.setAutoUpdateModel(False)
    legend.model().rootGroup().removeAllChildren()
    for layer in layers:
        legend.model().rootGroup().addLayer(layer)
    project.layoutManager().addLayout(layout)
    return layout
