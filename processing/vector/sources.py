"""A layer's source as QGIS writes it: a path, and then options such as `|layername=samples`."""

import re
from typing import NamedTuple

from ..framework.messages import UserError

_DIMENSIONS = {"point": 0, "linestring": 1, "curve": 1, "polygon": 2, "surface": 2}


class _Literal(str):
    """A path that pyogrio hands to GDAL as it is.

    pyogrio parses paths as URLs, and so cuts them at `;` and `!`. It spares only those that start with `/vsi`.
    """

    def startswith(self, prefix: str | tuple[str, ...], /, *span: object) -> bool:
        """As for any text, and true of `/vsi`."""
        return prefix == "/vsi" or super().startswith(prefix, *span)  # type: ignore[arg-type]

    def __str__(self) -> str:
        return self


def literal(path: str) -> str:
    """The path of a file in the form to give to pyogrio."""
    return _Literal(path) if re.search("[;!]", path) and not path.lower().endswith(".zip") else path


class Source(NamedTuple):
    """A file, the name or number of a layer in it, an SQL filter, one dimension of geometry, and GDAL's options."""

    path: str
    layer: str | int | None
    subset: str | None
    dimension: int | None
    options: dict[str, str]


def unknown_option(source: str, option: str) -> UserError:
    """The error for a part of a source that cannot be followed."""
    return UserError(
        "'|{option}' in {source} cannot be followed. Export the layer from QGIS as a GeoPackage, and give that.",
        option=option,
        source=source,
    )


def parsed_source(source: str) -> Source:
    """Every option is understood or refused. The filter comes last, and may itself hold a `|`."""
    head, _, subset = source.partition("|subset=")
    path, *suffixes = re.split(r"\|(?=[A-Za-z]+[=:])", head)
    name = number = dimension = None
    options = {}
    for suffix in suffixes:
        key, _, value = suffix.partition("=")
        shape = re.sub(r"^(multi|compound|curve(?=p))|(25d|z|m|zm)$", "", value.lower())
        if key.lower() == "layername":
            name = value
        elif key.lower() == "layerid" and value.isdecimal():
            number = int(value)
        elif key.lower() == "geometrytype" and (shape in _DIMENSIONS or shape == "unknown"):
            dimension = _DIMENSIONS.get(shape)
        elif key.startswith("option:"):
            options[key.removeprefix("option:")] = value
        elif key != "uniqueGeometryType":  # Only a hint that spares QGIS a scan.
            raise unknown_option(source, suffix)
    return Source(path, name or number, subset or None, dimension, options)
