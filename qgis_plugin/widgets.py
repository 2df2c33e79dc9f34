"""A declared parameter as QGIS's own."""

from __future__ import annotations

import math
from typing import Any

from qgis import core
from qgis.core import Qgis

from ..processing.framework.declaration import OUTPUTS, Kind, Parameter
from ..processing.framework.messages import tr
from .recent import handed_on

CHOICES_WIDGET = "danqing_choices"


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


class _LayerOrFile(core.QgsProcessingParameterMapLayer):
    """Lists the project's layers, and also takes a file that QGIS itself cannot open, such as a spectrometer's."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        return _is_name(value) or super().checkValueIsAcceptable(value, context)


class _RasterOrFile(core.QgsProcessingParameterRasterLayer):
    """Also takes a folder, a pattern, or a file that QGIS itself cannot open, such as a MATLAB cube."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        return _is_name(value) or super().checkValueIsAcceptable(value, context)


class _FeaturesOrFile(core.QgsProcessingParameterFeatureSource):
    """Also takes samples that are no layer to QGIS, such as labelme's."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        return _is_name(value) or super().checkValueIsAcceptable(value, context)


_PLAIN = {
    Kind.RASTER_OR_TABLE: _LayerOrFile,
    Kind.RASTER: _RasterOrFile,
    Kind.LAYER: _FeaturesOrFile,
    Kind.RASTER_OR_LAYER: _LayerOrFile,
    Kind.FILE: core.QgsProcessingParameterFile,
    Kind.LEGEND: core.QgsProcessingParameterString,  # A file would refuse a bare name such as mural.
    Kind.SWITCH: core.QgsProcessingParameterBoolean,
    Kind.TEXT: core.QgsProcessingParameterString,
    Kind.CRS: core.QgsProcessingParameterCrs,
    Kind.EXTENT: core.QgsProcessingParameterExtent,
    Kind.FOLDER_OUT: core.QgsProcessingParameterFolderDestination,
    Kind.RASTER_OUT: core.QgsProcessingParameterRasterDestination,
    Kind.LAYER_OUT: core.QgsProcessingParameterVectorDestination,
}


def _file_filter(suffix: str) -> str:
    return (tr("All files") if suffix == ".*" else tr("{kind} files", kind=suffix[1:].upper())) + f" (*{suffix})"


def _bare(parameter: Parameter) -> core.QgsProcessingParameterDefinition:
    name, label = parameter.name.upper(), tr(parameter.label)
    common = {"defaultValue": parameter.default, "optional": not parameter.required and parameter.default is None}
    if parameter.kind is Kind.FIELD:
        return core.QgsProcessingParameterField(
            name, label, parentLayerParameterName=parameter.parent.upper(), **common
        )
    if parameter.kind is Kind.FOLDER:
        return core.QgsProcessingParameterFile(name, label, Qgis.ProcessingFileParameterBehavior.Folder, **common)
    if parameter.kind is Kind.CHOICE:
        return core.QgsProcessingParameterEnum(name, label, list(parameter.choices), usesStaticStrings=True, **common)
    if parameter.kind is Kind.FILE_OUT:
        formats = ";;".join(_file_filter(suffix) for suffix in parameter.choices)
        return core.QgsProcessingParameterFileDestination(name, label, formats, **common)
    if parameter.kind not in (Kind.INTEGER, Kind.NUMBER):
        return _PLAIN[parameter.kind](name, label, **common)
    types = Qgis.ProcessingNumberParameterType
    limits = {
        key: value
        for key, value in (("minValue", parameter.least), ("maxValue", parameter.most))
        if math.isfinite(value)
    }
    number = core.QgsProcessingParameterNumber(
        name, label, types.Integer if parameter.kind is Kind.INTEGER else types.Double, **common, **limits
    )
    if 0 < parameter.least < 1e-5:
        number.setMetadata({"widget_wrapper": {"decimals": 7}})
    return number


def _listed(parameter: Parameter) -> dict[str, Any]:
    """What the list in `choices.py` needs. QGIS would sort a dictionary of the captions."""
    return {
        "widget_type": CHOICES_WIDGET,
        "values": list(parameter.choices),
        "captions": list(parameter.captions.values()),
        "browse": parameter.kind is Kind.LEGEND,
    }


def qgis_parameter(parameter: Parameter) -> core.QgsProcessingParameterDefinition:
    """The definition from which QGIS builds the dialog, the batch table and the modeller's inputs."""
    definition = _bare(parameter)
    definition.setHelp(tr(parameter.help))
    if parameter.choices and parameter.kind not in OUTPUTS:
        definition.setMetadata({"widget_wrapper": _listed(parameter)})
    if parameter.advanced:
        definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
    if parameter.kind in OUTPUTS:
        definition.setCreateByDefault(parameter.required or parameter.usual)
    elif parameter.handed_on and (path := handed_on(parameter.handed_on)):
        definition.setGuiDefaultValueOverride(path)
    return definition
