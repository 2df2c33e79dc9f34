"""The QGIS style that is saved with a layer."""

from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree  # Fetches no entities, and Expat limits their growth.  # nosec B405

import pyogrio

from .sources import Source, literal, parsed_source

_LOOKS = ("renderer-v2", "labeling", "blendMode", "featureBlendMode", "layerOpacity")
"""The parts of a style that say how features look. The others may hold folders, code and the old coordinate system."""


def _in_geopackage(source: Source) -> str | None:
    if not source.path.lower().endswith(".gpkg"):
        return None
    if "layer_styles" not in pyogrio.list_layers(literal(source.path))[:, 0]:
        return None
    styles = pyogrio.read_dataframe(literal(source.path), layer="layer_styles")
    chosen = styles["useAsDefault"].eq(1)
    if isinstance(source.layer, str):
        chosen &= styles["f_table_name"] == source.layer
    return next(iter(styles["styleQML"][chosen].dropna()), None)


def stored_style(source: str) -> ElementTree.Element | None:
    """How a layer looks by its default style in its GeoPackage, or else by the `.qml` beside it."""
    parts = parsed_source(source)
    with suppress(OSError, KeyError, ElementTree.ParseError):
        text = _in_geopackage(parts) or Path(parts.path).with_suffix(".qml").read_bytes()
        saved = ElementTree.fromstring(text)  # nosec B314
        if saved.find("renderer-v2") is not None:  # It may be that of a raster with the same name.
            style = ElementTree.Element("qgis", saved.attrib, styleCategories="Symbology|Labeling")
            style.extend(part for part in saved if part.tag in _LOOKS)
            return style
    return None
