"""Turning what QGIS holds into files and plain values for the worker.

Memory layers, selections, filters, unsaved edits, and a CRS or no-data value set in layer properties are not in any
file, so they are written out or passed along.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingException

from ..processing.framework.declaration import OUTPUTS, Kind, Parameter
from ..processing.framework.messages import tr

PARTING = " · "
"""Stands between a picture's name and what was made of it, in the name of a temporary layer."""


def _parts(layer: core.QgsMapLayer) -> dict[str, Any]:
    return dict(core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()))


def _wkt(crs: core.QgsCoordinateReferenceSystem) -> str | None:
    return crs.toWkt(core.Qgis.CrsWktVariant.Preferred) if crs.isValid() else None


def raster_source(layer: core.QgsRasterLayer) -> str:
    """The layer's source, marked if the user has unticked the file's no-data value."""
    provider = layer.dataProvider()
    unticked = provider.sourceHasNoDataValue(1) and not provider.useSourceNoDataValue(1)
    return str(layer.source()) + "|nodata=none" * unticked


def overrides(layer: core.QgsRasterLayer) -> dict[str, Any]:
    """The `crs` and `nodata` that are set in a raster's properties, and so are not in its file."""
    ranges = layer.dataProvider().userNoDataValues(1)
    if len(ranges) > 1 or any(span.min() != span.max() for span in ranges):
        raise QgsProcessingException(
            tr(
                "'{name}' has several additional no-data values. Keep one, or export it as a GeoTIFF first.",
                name=layer.name(),
            )
        )
    crs = _wkt(layer.crs()) if layer.crs() != layer.dataProvider().crs() else None
    return {"crs": crs, "nodata": ranges[0].min() if ranges else None}


class Handover:
    """The `values` of one run, and the files behind its layers, which are `protected` from being overwritten.

    The `title` is the name of the input, and `temporary` are the outputs that the user has not named.
    """

    def __init__(self, algorithm: core.QgsProcessingAlgorithm, given: dict[str, Any]) -> None:
        self.algorithm, self.given = algorithm, given
        self.values: dict[str, Any] = {}
        self.protected: list[str] = []
        self.temporary: list[str] = []
        self.title: str | None = None
        self.crs = core.QgsCoordinateReferenceSystem()

    def take(self, parameters: list[Parameter], context: core.QgsProcessingContext) -> None:
        """Hand over some parameters. The input must come first."""
        self.context = context
        for parameter in parameters:
            self._take(parameter)

    def _take(self, parameter: Parameter) -> None:
        algorithm, arguments = self.algorithm, (self.given, parameter.name.upper(), self.context)
        if self.given.get(parameter.name.upper()) in (None, "", core.NULL):
            return
        value: Any
        if parameter.kind in (Kind.RASTER, Kind.LAYER, Kind.RASTER_OR_LAYER):
            value = self._layer(parameter)
        elif parameter.kind is Kind.RASTER_OR_TABLE:
            value = self._raster_or_file(parameter)
        elif parameter.kind in (Kind.RASTER_OUT, Kind.LAYER_OUT):
            value = algorithm.parameterAsOutputLayer(*arguments)
        elif parameter.kind in (Kind.FILE_OUT, Kind.FOLDER_OUT):
            value = algorithm.parameterAsFileOutput(*arguments)
        elif parameter.kind is Kind.EXTENT:
            box = algorithm.parameterAsExtent(*arguments, self.crs)
            value = None if box.isNull() else [box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum()]
        elif parameter.kind is Kind.CRS:
            value = _wkt(algorithm.parameterAsCrs(*arguments)) or self.values.get(parameter.name)
        elif parameter.kind is Kind.SWITCH:
            value = algorithm.parameterAsBoolean(*arguments)
        else:
            value = algorithm.parameterAsString(*arguments)
        self.values[parameter.name] = value
        if parameter.kind in OUTPUTS and Path(value).is_relative_to(core.QgsProcessingUtils.tempFolder(self.context)):
            self.temporary.append(parameter.name)
        elif parameter.name in ("input", "folder") and self.title is None:
            self.title = Path(value).stem

    def _layer(self, parameter: Parameter) -> str:
        name = parameter.name.upper()
        arguments = (self.given, name, self.context)
        find = {Kind.RASTER: self.algorithm.parameterAsRasterLayer, Kind.LAYER: self.algorithm.parameterAsVectorLayer}
        given = self.given[name]
        chosen = isinstance(given, core.QgsProcessingFeatureSourceDefinition)
        layer = find.get(parameter.kind, self.algorithm.parameterAsLayer)(
            {name: given.source} if chosen else self.given, name, self.context
        )
        if layer is None and isinstance(given, str):
            return given  # A folder, a MATLAB or labelme file and the like are no layers, but the tools read them.
        if layer is None:
            raise QgsProcessingException(tr("The layer for '{label}' cannot be opened.", label=tr(parameter.label)))
        parts = _parts(layer)
        self._name_after(layer, parameter)
        self.protected += [parts["path"]] if parts.get("path") else []
        if isinstance(layer, core.QgsRasterLayer):
            return self._raster(layer, parameter)
        whole = not (
            layer.subsetString()
            or layer.isModified()
            or layer.crs() != layer.dataProvider().crs()
            or parts.get("geometryType")
        )
        some = chosen and (given.selectedFeaturesOnly or given.filterExpression or given.featureLimit >= 0)
        whole = whole and not some
        suffix = Path(parts.get("path") or "").suffix.lower()
        if suffix == ".dxf" and parameter.kind is Kind.RASTER_OR_LAYER:
            return str(parts["path"])
        # QGIS reads a drawing's closed outlines as lines, and garbles its Chinese.
        in_place = not layer.crs().isValid() or layer.crs() == self.crs
        if suffix == ".dxf" and in_place and not (layer.subsetString() or some):
            return str(layer.source())
        plain = layer.providerType() == "ogr" and suffix in (".gpkg", ".shp", ".geojson") and not parts.get("layerId")
        if whole and plain and layer.fields().count() == layer.dataProvider().fields().count():
            return str(parts["path"]) + (f"|layername={parts['layerName']}" if parts.get("layerName") else "")
        path = self._copy(self.algorithm.parameterAsSource(*arguments) if chosen else layer, parameter)
        layer.saveNamedStyle(str(Path(path).with_suffix(".qml")))  # It says what the codes in `class` stand for.
        return path

    def _name_after(self, layer: core.QgsMapLayer, parameter: Parameter) -> None:
        if parameter.name == "input":
            self.title = "" if layer.name() == "OUTPUT" else layer.name().split(PARTING)[0]  # A model's earlier step.

    def _raster_or_file(self, parameter: Parameter) -> str:
        """A table is read from its file, by the tools' own reader, and not as QGIS has understood it."""
        given = self.given[parameter.name.upper()]
        if isinstance(given, str) and Path(given).suffix.lower() == ".sli":
            return given
        layer = self.algorithm.parameterAsLayer(self.given, parameter.name.upper(), self.context)
        if layer is None:
            return str(given)
        self._name_after(layer, parameter)
        if isinstance(layer, core.QgsRasterLayer):
            return self._raster(layer, parameter)
        if layer.isModified() or layer.subsetString() or not _parts(layer).get("path"):
            raise QgsProcessingException(
                tr(
                    "'{name}' has a filter or changes that are not in a file. Export it as CSV first.",
                    name=layer.name(),
                )
            )
        return str(_parts(layer)["path"])

    def _raster(self, layer: core.QgsRasterLayer, parameter: Parameter) -> str:
        if layer.providerType() != "gdal":
            raise QgsProcessingException(
                tr("'{name}' is not a raster file. Export it as a GeoTIFF first.", name=layer.name())
            )
        if parameter.name == "input":
            self.crs = layer.crs()
            self.values.update(overrides(layer))
        return raster_source(layer)

    def _copy(self, source: Any, parameter: Parameter) -> str:
        """The features in a temporary file. Their own `fid` need not be unique, so it is not used as the key."""
        path = core.QgsProcessingUtils.generateTempFilename(f"{parameter.name}.gpkg", self.context)
        options = core.QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.layerOptions = "GPKG", ["FID=danqing_key"]
        writer = core.QgsVectorFileWriter.create(
            path, source.fields(), source.wkbType(), source.sourceCrs(), self.context.transformContext(), options
        )
        unchecked = (
            (core.Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks,)
            if isinstance(source, core.QgsProcessingFeatureSource)
            else ()
        )
        if not all(writer.addFeature(feature) for feature in source.getFeatures(core.QgsFeatureRequest(), *unchecked)):
            raise QgsProcessingException(writer.errorMessage())
        return str(path)  # The writer closes the file as it goes out of scope.
