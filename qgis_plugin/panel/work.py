"""The samples, corrections, classes and settings for one subject on one image. Every change is saved at once."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any, Callable, NamedTuple

from qgis import core
from qgis.PyQt import sip

from ...processing.framework.messages import UserError, tr
from . import work_layers
from .history import History, has_edits_by_hand
from .legend import Paint, free_code, named
from .subjects import Subject
from .work_layers import IMAGE, ROLE, ROLES

_LEGEND, _SETTINGS = "danqing/legend", "danqing/settings"


def _is_there(layer: core.QgsMapLayer) -> bool:
    return bool(layer.isValid() and work_layers.file_of(layer).exists())


class Mark(NamedTuple):
    """A feature, and the role of its layer."""

    role: str
    feature: core.QgsFeature

    @property
    def name(self) -> str:
        """That of its class."""
        return str(self.feature["name"] or "")


class Work:
    """It holds nothing itself: all is in the project's layers, which the user may also edit, move or remove."""

    def __init__(self, image: core.QgsRasterLayer, subject: Subject, changed: Callable[[], None]) -> None:
        self.image, self.subject, self.changed = image, subject, changed

    @property
    def layers(self) -> dict[str, core.QgsVectorLayer]:
        """Those that are in the project, by their roles."""
        found = work_layers.found_layers(self.image, self.subject)
        return {role: found[role] for role in ROLES if role in found and found[role].isValid()}

    @property
    def file(self) -> Path | None:
        """The GeoPackage, once there is one."""
        return next((work_layers.file_of(layer) for layer in self.layers.values()), None)

    def open(self) -> None:
        """Make the file if there is none, and bring back any of its layers that has left the project."""
        if sip.isdeleted(self.image):
            raise UserError("The picture has been removed from the project.")
        project, found = core.QgsProject.instance(), work_layers.found_layers(self.image, self.subject)
        if lost := [layer for role, layer in found.items() if role in ROLES and not _is_there(layer)]:
            raise UserError(
                "The file {path} holds this work, and cannot be opened. Put it back, or remove its layers to begin "
                "anew.",
                path=work_layers.file_of(lost[0]),
            )
        missing = [role for role in work_layers.roles_of(self.subject) if role not in found]
        if not missing:
            return
        legend, earlier = self.legend(), self._earlier()
        file = self.file or work_layers.new_file(self.image, self.subject)
        for role in missing:
            work_layers.add_layer(work_layers.role_layer(file, role), role, self.image, self.subject)
        for layer in earlier:
            self._add([self.mark("clicks", one.geometry(), one["name"] or "") for one in layer.getFeatures()])
            project.removeMapLayer(layer)
        self._set_legend(legend)

    def _earlier(self) -> list[core.QgsVectorLayer]:
        """The point layer of a project that was made before there were strokes and corrections."""
        layers = core.QgsProject.instance().mapLayers().values() if self.subject.key == "paints" else ()
        own = (layer for layer in layers if layer.customProperty(IMAGE) == self.image.id() and layer.isValid())
        return [layer for layer in own if not layer.customProperty(ROLE)]

    @property
    def is_begun(self) -> bool:
        """Whether the project has any layer of it."""
        return bool(self.layers or self._earlier())

    def _stored(self, key: str) -> Any:
        texts = (layer.customProperty(key) for layer in (*self.layers.values(), *self._earlier()))
        return next((json.loads(text) for text in texts if text), None)

    def _store(self, key: str, value: object) -> None:
        for layer in self.layers.values():
            layer.setCustomProperty(key, json.dumps(value))
        core.QgsProject.instance().setDirty(True)
        if file := self.file:
            about = {"picture": work_layers.picture_name(self.image), "subject": self.subject.key}
            work_layers.record(file, {**about, "legend": self._stored(_LEGEND), "settings": self.settings})

    @property
    def has_unsaved_edits(self) -> bool:
        """Made with QGIS's own tools."""
        return any(map(has_edits_by_hand, self.layers.values()))

    def save_edits(self) -> None:
        """Those, so that the tools see them."""
        for layer in filter(has_edits_by_hand, self.layers.values()):
            if not layer.commitChanges(False):
                raise UserError("A file could not be read or written: {cause}", cause=" ".join(layer.commitErrors()))

    @property
    def settings(self) -> dict[str, Any]:
        """Values for the tool's parameters."""
        return dict(self._stored(_SETTINGS) or {})

    def set(self, name: str, value: object) -> None:
        """One of the `settings`."""
        self.open()
        self._store(_SETTINGS, self.settings | {name: value})
        self.changed()

    def marks(self, table: str = "") -> list[Mark]:
        """Those of one table or of both, in the order in which they were made."""
        chosen = {role: layer for role, layer in self.layers.items() if table in ("", ROLES[role].table)}
        marks = [Mark(role, one) for role, layer in chosen.items() for one in layer.dataProvider().getFeatures()]
        return sorted(marks, key=lambda mark: mark.feature.id())

    def counts(self, table: str) -> Counter[str]:
        """Of each class."""
        return Counter(mark.name for mark in self.marks(table) if mark.name)

    def legend(self) -> list[Paint]:
        """With those classes too that are only in the file: the user typed them in, or did not save the project."""
        stored = self._stored(_LEGEND)
        first = [Paint(code, tr(name), "") for code, name in enumerate(self.subject.classes, 1)]
        legend = first if stored is None else [Paint(*entry) for entry in stored]
        for mark in self.marks():
            if mark.name and not named(legend, mark.name):
                legend.append(Paint(free_code(legend), mark.name, ""))
        return legend

    def _set_legend(self, legend: list[Paint]) -> None:
        """Also gives every feature its class's code and colour, which is how the tools learn of them."""
        self._store(_LEGEND, legend)
        for role, layer in self.layers.items():
            code, colour = map(layer.fields().indexOf, ("class", "colour"))
            paints = ((one, named(legend, one["name"] or "")) for one in layer.dataProvider().getFeatures())
            changes = {
                one.id(): {code: paint.code, colour: paint.colour}
                for one, paint in paints
                if paint and (one["class"], one["colour"] or "") != (paint.code, paint.colour)
            }
            if changes:
                layer.dataProvider().changeAttributeValues(changes)
            work_layers.show_classes(layer, role, legend)

    def follow(self, colours: dict[str, str]) -> None:
        """Give classes these colours, unless the user has chosen theirs. It is no step to undo."""
        legend = self.legend()
        followed = [
            paint if paint.chosen else paint._replace(colour=colours.get(paint.name) or paint.colour)
            for paint in legend
        ]
        if followed != legend:
            self._set_legend(followed)

    def mark(self, role: str, geometry: core.QgsGeometry, name: str) -> Mark:
        """A new one, for `change`."""
        self.open()
        feature = core.QgsFeature(self.layers[role].dataProvider().fields())
        feature.setGeometry(geometry)
        feature["name"] = name
        return Mark(role, feature)

    def _add(self, marks: list[Mark]) -> None:
        """Each then knows its key, and so takes its old place in the order when it comes back after an undo."""
        legend = self.legend()
        layers = self.layers
        for role, alike in groupby(marks, lambda mark: mark.role):
            layer, features = layers[role], [mark.feature for mark in alike]
            for feature in features:
                if paint := named(legend, feature["name"] or ""):
                    feature["class"], feature["colour"] = paint.code, paint.colour
            is_done, added = layer.dataProvider().addFeatures(features)
            if not is_done:
                raise UserError("A file could not be read or written: {cause}", cause=layer.dataProvider().lastError())
            for feature, saved in zip(features, added):
                feature.setId(saved.id())
                feature["fid"] = saved.id()

    def _swap(self, removed: list[Mark], added: list[Mark], legend: list[Paint] | None) -> None:
        self.open()
        for role, layer in self.layers.items():
            keys = [mark.feature.id() for mark in removed if mark.role == role]
            if keys and not layer.dataProvider().deleteFeatures(keys):
                raise UserError("A file could not be read or written: {cause}", cause=layer.dataProvider().lastError())
        self._add(added)
        if legend is not None:
            self._set_legend(legend)
        for role in {mark.role for mark in (*removed, *added)}:
            self.layers[role].updateExtents()
            self.layers[role].triggerRepaint()
        self.changed()

    def change(
        self, text: str, added: Iterable[Mark] = (), removed: Iterable[Mark] = (), legend: list[Paint] | None = None
    ) -> None:
        """One step, which Edit > Undo calls by this `text`."""
        self.open()
        self.save_edits()
        present = {(mark.role, mark.feature.id()) for mark in self.marks()}
        new, old = list(added), [mark for mark in removed if (mark.role, mark.feature.id()) in present]
        before = None if legend is None else self.legend()
        history = History.of(self.layers["clicks"])
        history.do(text, lambda: self._swap(old, new, legend), lambda: self._swap(new, old, before))

    def rename(self, paint: Paint, name: str) -> None:
        """If another class has that name, the two are merged."""
        legend = self.legend()
        other = named([one for one in legend if one.name != paint.name], name)
        old = [mark for mark in self.marks() if named([paint], mark.name)]
        new = [Mark(mark.role, core.QgsFeature(mark.feature)) for mark in old]
        for mark in new:
            mark.feature["name"] = other.name if other else name
        kept = [one for one in legend if not (other and one.name == paint.name)]
        renamed = [one._replace(name=name) if one.name == paint.name else one for one in kept]
        self.change(tr("Merge classes") if other else tr("Rename a class"), new, old, renamed)

    def nearest(self, table: str, point: core.QgsPointXY, reach: float) -> Mark | None:
        """The mark that a click means. Of several under it, that is the last."""
        click = core.QgsGeometry.fromPointXY(point)
        near = [(mark.feature.geometry().distance(click), mark) for mark in reversed(self.marks(table))]
        distance, mark = min(near, key=lambda pair: pair[0], default=(0, None))
        return mark if 0 <= distance <= reach else None
