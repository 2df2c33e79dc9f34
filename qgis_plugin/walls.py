"""Showing layers in a wall's own coordinates, which have no relation to any place on earth."""

from __future__ import annotations

from typing import Any

from qgis import core


def _systems() -> list[core.QgsCoordinateReferenceSystem]:
    return [layer.crs() for layer in core.QgsProject.instance().mapLayers().values() if layer.crs().isValid()]


def is_wall(crs: core.QgsCoordinateReferenceSystem) -> bool:
    """Whether a system is such a one."""
    return bool(crs.type() == core.Qgis.CrsType.Engineering and crs.mapUnits() == core.Qgis.DistanceUnit.Meters)


def go_to_wall(layer: core.QgsMapLayer, canvas: Any) -> None:
    """The project takes the wall's system or, if it has layers that could not be shown in that, none."""
    project = core.QgsProject.instance()
    project.setCrs(core.QgsCoordinateReferenceSystem())
    if all(system == layer.crs() for system in _systems()):
        project.setEllipsoid("NONE")
        project.setCrs(layer.crs())
    (extent := layer.extent()).scale(1.05)
    canvas.setExtent(extent)
    canvas.refresh()


def dismiss_false_alarms(bar: Any) -> None:
    """QGIS looks for every project on the globe, and shows an error if it cannot, though all its layers are in view."""
    own, systems = core.QgsProject.instance().crs(), _systems()
    if own.isValid() and not all(map(is_wall, (own, *systems))):
        return
    names = {system.description() for system in (own, *systems) if is_wall(system)} - {""}
    for message in bar.items():
        is_qgis_error = message.level() == core.Qgis.MessageLevel.Critical and not message.title()
        if is_qgis_error and any(f" {name} " in f" {message.text()} " for name in names):
            bar.popWidget(message)
