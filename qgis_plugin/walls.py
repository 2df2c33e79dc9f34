"""Bringing a layer into view that is in a wall's own coordinates, which have no relation to any others."""

from __future__ import annotations

from typing import Any

from qgis import core


def go_to_wall(layer: core.QgsMapLayer, canvas: Any) -> None:
    """The project is left without a projection. With any, even the wall's, QGIS complains of no transform."""
    core.QgsProject.instance().setCrs(core.QgsCoordinateReferenceSystem())
    (extent := layer.extent()).scale(1.05)
    canvas.setExtent(extent)
    canvas.refresh()
