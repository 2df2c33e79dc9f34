"""The panel's samples: an ordinary point layer in a GeoPackage, with a legend."""

from __future__ import annotations

import json
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

from qgis import core
from qgis.PyQt.QtGui import QColor

from ...processing.framework.messages import UserError, tr

IMAGE, LEGEND = "danqing/image", "danqing/legend"
"""The layer properties, saved with the project, that say which image the samples are of and what the classes are."""


class Paint(NamedTuple):
    """A class. Its colour is empty until the first click gives it one."""

    code: int
    name: str
    colour: str


def _new_file(image: core.QgsRasterLayer) -> Path:
    """Beside the project or else the image, or in the user's home if those cannot be written. Nothing is replaced."""
    source, made = Path(image.source()), "Point?field=name:string&field=class:integer&field=colour:string"
    (template := core.QgsVectorLayer(made, "", "memory")).setCrs(image.crs())
    options = core.QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", "samples"
    for folder in filter(Path.is_absolute, (Path(core.QgsProject.instance().homePath()), source.parent, Path.home())):
        paths = (folder / f"{source.stem}_samples{f'_{n}' if n > 1 else ''}.gpkg" for n in count(1))
        path = next(path for path in paths if not path.exists())
        error = core.QgsVectorFileWriter.writeAsVectorFormatV3(
            template, str(path), template.transformContext(), options
        )[0]
        if error == core.QgsVectorFileWriter.WriterError.NoError:
            return path
    raise UserError("Cannot write in {folder}: {cause}.", folder=source.parent, cause=error)


class Samples:
    """Each click is written to the file at once."""

    def __init__(self, layer: core.QgsVectorLayer) -> None:
        self.layer = layer

    @classmethod
    def of(cls, image: core.QgsRasterLayer | None, create: bool = False) -> Samples | None:
        """Those of an image."""
        project = core.QgsProject.instance()
        for layer in project.mapLayers().values() if image else ():
            if image and layer.customProperty(IMAGE) == image.id() and layer.isValid():
                return cls(layer)
        if not (image and create):
            return None
        layer = core.QgsVectorLayer(f"{_new_file(image)}|layername=samples", tr("{name} samples", name=image.name()))
        layer.setCrs(image.crs())
        layer.setCustomProperty(IMAGE, image.id())
        project.addMapLayer(layer, False)
        project.layerTreeRoot().insertLayer(0, layer)
        (samples := cls(layer)).set_legend([])
        return samples

    def legend(self) -> list[Paint]:
        """Those classes too that the user has typed into the layer's table."""
        kept = [
            Paint(int(code), name, colour)
            for code, name, colour in json.loads(self.layer.customProperty(LEGEND) or "[]")
        ]
        for name in sorted(
            set(map(str, filter(None, self.layer.uniqueValues(self.layer.fields().indexOf("name")))))
            - {paint.name for paint in kept}
        ):
            kept.append(Paint(max((paint.code for paint in kept), default=0) + 1, name, "#999999"))
        return kept

    def set_legend(self, legend: list[Paint]) -> None:
        """Also gives every sample its class's code and colour."""
        self.layer.setCustomProperty(LEGEND, json.dumps(legend))
        look, fields, known = (
            {"size": "3", "outline_color": "white", "outline_width": "0.5"},
            self.layer.fields(),
            {paint.name: paint for paint in legend},
        )
        categories = [
            core.QgsRendererCategory(name, core.QgsMarkerSymbol.createSimple({**look, "color": colour or "grey"}), name)
            for _, name, colour in [*legend, Paint(0, "", "")]
        ]
        self.layer.setRenderer(core.QgsCategorizedSymbolRenderer("name", categories))
        self.layer.dataProvider().changeAttributeValues(
            {
                feature.id(): {fields.indexOf("class"): paint.code, fields.indexOf("colour"): paint.colour}
                for feature in self.layer.getFeatures()
                if (paint := known.get(feature["name"] or ""))
                and (feature["class"], feature["colour"]) != (paint.code, paint.colour)
            }
        )
        self.layer.triggerRepaint()
        core.QgsProject.instance().setDirty(True)

    def add_class(self, name: str) -> None:
        """Unless there is one of that name."""
        legend, name = self.legend(), " ".join(name.split())
        if name and name.casefold() not in (paint.name.casefold() for paint in legend):
            self.set_legend([*legend, Paint(max((paint.code for paint in legend), default=0) + 1, name, "")])

    def counts(self) -> Counter[str]:
        """Of each class."""
        return Counter(feature["name"] or "" for feature in self.layer.getFeatures())

    def add(self, point: core.QgsPointXY, paint: Paint, seen: QColor) -> None:
        """A class takes the colour that is `seen` at its first sample."""
        if not paint.colour:
            paint = paint._replace(colour=seen.name())
            self.set_legend([paint if other.name == paint.name else other for other in self.legend()])
        feature = core.QgsFeature(self.layer.fields())
        feature.setGeometry(core.QgsGeometry.fromPointXY(point))
        feature["class"], feature["name"], feature["colour"] = paint
        if not self.layer.dataProvider().addFeature(feature):
            raise UserError("A file could not be read or written: {cause}", cause=self.layer.dataProvider().lastError())
        self.layer.triggerRepaint()

    def remove_near(self, point: core.QgsPointXY, reach: float) -> None:
        """The nearest sample within `reach`, if there is one."""
        near = self.layer.getFeatures(core.QgsRectangle.fromCenterAndSize(point, 2 * reach, 2 * reach))
        nearest = sorted(near, key=lambda feature: feature.geometry().asPoint().distance(point))[:1]
        self.layer.dataProvider().deleteFeatures([feature.id() for feature in nearest])
        self.layer.triggerRepaint()

    def remove_class(self, name: str) -> None:
        """With its samples."""
        self.layer.dataProvider().deleteFeatures(
            [feature.id() for feature in self.layer.getFeatures() if feature["name"] == name]
        )
        self.set_legend([paint for paint in self.legend() if paint.name != name])

    def save_legend(self, path: str) -> None:
        """For the next beam of the building."""
        Path(path).write_text(
            json.dumps([paint._asdict() for paint in self.legend()], ensure_ascii=False, indent=1), "utf-8"
        )

    def load_legend(self, path: str) -> None:
        """Its classes take their codes and colours. Other classes stay, under new codes where theirs are taken."""
        try:
            legend = [
                Paint(int(entry["code"]), str(entry["name"]), str(entry["colour"]))
                for entry in json.loads(Path(path).read_bytes())
            ]
        except (ValueError, KeyError, TypeError):
            raise UserError("{path} is not a legend that this panel saved.", path=path) from None
        for paint in self.legend():
            codes = [other.code for other in legend]
            if paint.name not in (other.name for other in legend):
                legend.append(paint._replace(code=max(codes) + 1) if paint.code in codes else paint)
        self.set_legend(legend)
