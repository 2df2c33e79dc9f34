"""The sheet as a QGIS print layout: A3, with the map at a round scale, a legend, a scale bar and a title block."""

from __future__ import annotations

from itertools import count
from typing import Any

from qgis import core
from qgis.PyQt.QtCore import QDate, QRectF, Qt
from qgis.PyQt.QtGui import QFont

from ...processing.framework.messages import tr

_MAP = QRectF(15, 30, 320, 235)
"""In millimetres on the page."""


def _round_scale(least: float) -> float:
    """The first usual one that is as large. QGIS would round one like 1:2.5 where it prints it."""
    scales = (step * 10.0**power for power in count(-2) for step in (1, 1.5, 2, 2.5, 3, 4, 5))
    return next(scale for scale in scales if scale >= least and scale not in (1.5, 2.5))


def _placed(layout: core.QgsPrintLayout, item: Any, place: QRectF) -> Any:
    item.attemptSetSceneRect(place)
    layout.addLayoutItem(item)
    return item


def _label(layout: core.QgsPrintLayout, text: str, size: int, place: QRectF) -> None:
    label = _placed(layout, core.QgsLayoutItemLabel(layout), place)
    label.setText(text.replace("[%", "[% '[' || '%' %]"))  # A label would run what follows as an expression.
    (look := core.QgsTextFormat.fromQFont(QFont())).setSize(size)
    label.setTextFormat(look)


def _title_block(layout: core.QgsPrintLayout, place: QRectF) -> None:
    """For the user to fill in."""
    rows = [[tr(name), ""] for name in ("Project", "Organisation", "Drawing number", "Drawn by", "Checked by")]
    table = core.QgsLayoutItemManualTable.create(layout)
    layout.addMultiFrame(table)
    rows.append([tr("Date"), QDate.currentDate().toString(Qt.DateFormat.ISODate)])
    table.setTableContents([[core.QgsTableCell(text) for text in row] for row in rows])
    table.setColumnWidths([0.45 * place.width() - 2, 0.55 * place.width() - 2])
    table.setGridStrokeWidth(0.2)
    (frame := core.QgsLayoutFrame(layout, table)).attemptSetSceneRect(place)
    table.addFrame(frame)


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
    _title_block(layout, QRectF(340, 220, 70, 50))
    project.layoutManager().addLayout(layout)
    return layout
