"""Keeping what is on the screen and what is worked on the same."""

from __future__ import annotations

from qgis import core

from ..walls import is_wall
from .work_layers import RESULTS, ROLE, WORK


def _groups(key: str) -> list[core.QgsLayerTreeGroup]:
    return [group for group in core.QgsProject.instance().layerTreeRoot().findGroups(True) if group.customProperty(key)]


def show_only(shown: core.QgsLayerTreeGroup | None) -> None:
    """Of the groups that the workbench has made, one at the most."""
    for group in (*_groups(WORK), *_groups(RESULTS)):
        group.setItemVisibilityChecked(group == shown)


def free_strangers() -> None:
    """QGIS puts a new layer beside the active one, and in a work's group it would be hidden with that work."""
    for group in _groups(WORK):
        for node in group.findLayers():
            if node.layer() is not None and not node.layer().customProperty(ROLE):
                group.parent().insertChildNode(group.parent().children().index(group), node.clone())
                node.parent().removeChildNode(node)


def uncover(image: core.QgsRasterLayer) -> bool:
    """Switch a picture on, and off the opaque ones that lie over it. It says whether anything was in the way."""
    project = core.QgsProject.instance()
    root = project.layerTreeRoot()
    if project.crs().isValid() and project.crs() != image.crs() and (is_wall(project.crs()) or is_wall(image.crs())):
        project.setCrs(core.QgsCoordinateReferenceSystem())
    own, order = root.findLayer(image), root.layerOrder()
    if own is None or image not in order:
        return False
    covers = [
        root.findLayer(layer)
        for layer in order[: order.index(image)]
        if isinstance(layer, core.QgsRasterLayer) and not layer.customProperty(ROLE) and layer.opacity() == 1
        if layer.crs() != image.crs() or not layer.extent().intersect(image.extent()).isEmpty()
    ]
    was_hidden = not own.isVisible() or any(node.isVisible() for node in covers)
    for node in covers:
        node.setItemVisibilityChecked(False)
    own.setItemVisibilityCheckedParentRecursive(True)
    return was_hidden
