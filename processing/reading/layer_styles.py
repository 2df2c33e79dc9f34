"""The QGIS style that is saved with a layer."""

from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree  # Fetches no entities, and Expat limits their growth.  # nosec B405

import pyogrio

_LOOKS = ("renderer-v2", "labeling", "blendMode", "featureBlendMode", "layerOpacity")
"""The parts of a style that say how features look. The others may hold folders, code and the old coordinate system."""


def _in_geopackage(path: Path, layer: str) -> str | None:
    if path.suffix.lower() != ".gpkg" or "layer_styles" not in pyogrio.list_layers(path)[:, 0]:
        return None
    styles = pyogrio.read_dataframe(path, layer="layer_styles")
    chosen = styles["useAsDefault"].eq(1) & (styles["f_table_name"] == layer if layer else True)
    return next(iter(styles["styleQML"][chosen].dropna()), None)


def stored_style(source: str) -> ElementTree.Element | None:
    """How a layer looks by its default style in its GeoPackage, or else by the `.qml` beside it."""
    name, _, layer = source.partition("|layername=")
    path = Path(name)
    with suppress(OSError, KeyError, ElementTree.ParseError):
        saved = ElementTree.fromstring(_in_geopackage(path, layer) or path.with_suffix(".qml").read_bytes())  # nosec B314
        if saved.find("renderer-v2") is not None:  # It may be that of a raster with the same name.
            style = ElementTree.Element("qgis", saved.attrib, styleCategories="Symbology|Labeling")
            style.extend(part for part in saved if part.tag in _LOOKS)
            return style
    return None
