"""Reading the QGIS style that is saved with a layer or a raster, and the legend that it shows."""

import math
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring  # Expat limits entities, and fetches none.  # nosec B405

import pyogrio

from ..framework.declaration import InMemory
from ..framework.names import code_in
from ..framework.ownership import signed_for
from ..framework.text import decoded
from ..georeferencing.scale import Scale
from .legend import SURVEYED_TAG, TAG, Entry, Legend, Symbol, hex_colour, parsed_legend, tidy
from .sources import Source, literal, parsed_source

_SYMBOLOGY = ("renderer-v2", "labeling", "blendMode", "featureBlendMode", "layerOpacity")
"""The parts of a style that say how features look. The others may hold folders, code and the old coordinate system."""


def parsed_xml(data: bytes) -> Element:
    """In any encoding. What cannot be read is an empty element."""
    with suppress(ParseError):
        return fromstring(str(decoded(data) or ""))  # nosec B314
    return Element("unreadable")


def style_beside(file: Path) -> Element:
    """The `.qml` of a file's name, or an empty element."""
    with suppress(OSError, ValueError):
        return parsed_xml(file.with_suffix(".qml").read_bytes())
    return Element("missing")


def _is_geopackage(source: Source) -> bool:
    return source.path.lower().endswith(".gpkg") and Path(source.path).is_file()


def _style_in_geopackage(source: Source) -> Element | None:
    if not _is_geopackage(source):
        return None
    if "layer_styles" not in pyogrio.list_layers(literal(source.path))[:, 0]:
        return None
    styles = pyogrio.read_dataframe(literal(source.path), layer="layer_styles")
    with suppress(KeyError):
        chosen = styles["useAsDefault"].eq(1)
        if isinstance(source.layer, str):
            chosen &= styles["f_table_name"] == source.layer
        return next((parsed_xml(text.encode()) for text in styles["styleQML"][chosen].dropna() if text), None)
    return None


def stored_style(source: str) -> Element | None:
    """How a layer looks by its default style in its GeoPackage, or else by the `.qml` beside it."""
    if isinstance(source, InMemory):
        return None
    parts = parsed_source(source)
    saved = _style_in_geopackage(parts)
    if saved is None:
        saved = style_beside(Path(parts.path))
    if saved.find("renderer-v2") is None:  # It may be that of a raster with the same name.
        return None
    style = Element("qgis", saved.attrib, styleCategories="Symbology|Labeling")
    style.extend(part for part in saved if part.tag in _SYMBOLOGY)
    return style


def _categories(renderer: Element) -> Iterator[tuple[Element, dict[str, str]]]:
    """Each category, and the settings of the lowest layer of its symbol."""
    symbols = {symbol.get("name"): symbol for symbol in renderer.iterfind("symbols/symbol")}
    for category in renderer.iterfind("categories/category"):
        options = symbols.get(category.get("symbol"), Element("missing")).findall("layer/Option/Option")
        yield category, {option.get("name", ""): option.get("value", "") for option in reversed(options)}


def _entry(shown: Element, colour: str) -> Legend:
    code = code_in(tidy(shown.get("value")))
    return [] if code is None else [Entry(code, tidy(shown.get("label")), colour.lower())]


def palette_legend(style: Element) -> Legend:
    """The classes of a raster's style."""
    return [entry for shown in style.iter("paletteEntry") for entry in _entry(shown, shown.get("color", ""))]


def _styled_legend(style: Element) -> Legend:
    """The categories of the field `class`. A class raster of the layer's name has the same classes in its style."""
    renderer = style.find("renderer-v2[@attr='class']")
    if renderer is None:
        return palette_legend(style)
    legend = []
    with suppress(ValueError):
        for category, settings in _categories(renderer):
            rgba = settings.get("color") or settings.get("line_color")
            legend += _entry(category, hex_colour(map(float, rgba.split(",")[:3])) if rgba else "")
        return legend
    return []


def _recorded(source: Source, tag: str) -> str:
    """What a GeoPackage's layer records under a tag. It is empty for any other layer."""
    if _is_geopackage(source):
        with suppress(KeyError, TypeError, ValueError), warnings.catch_warnings(action="ignore"):
            return str(pyogrio.read_info(literal(source.path), source.layer)["layer_metadata"][tag])
    return ""


def _recorded_legend(source: Source) -> Legend:
    with suppress(TypeError, ValueError):
        return parsed_legend(_recorded(source, TAG))
    return []


def recorded_area(source: str, scale: Scale) -> float | None:
    """The true area that was surveyed, of a layer at this scale."""
    with suppress(ValueError):
        area = 0 if isinstance(source, InMemory) else float(_recorded(parsed_source(source), SURVEYED_TAG))
        return area * scale.x * scale.y if 0 < area < math.inf else None
    return None


def stated_legend(source: str) -> Legend:
    """What each code in the field `class` stands for: by the layer's own style, or else as its GeoPackage records."""
    if isinstance(source, InMemory):
        return []
    parts = parsed_source(source)
    path, recorded = Path(parts.path), _recorded_legend(parts)
    is_anothers = signed_for(path.with_suffix(".qml")) not in (None, path.suffix.lower())
    return recorded if recorded and is_anothers else _styled_legend(style_beside(path)) or recorded


def stated_symbols(source: str) -> dict[str, Symbol]:
    """By each class's name: the sizes that the layer's style gives in millimetres, or that its GeoPackage records."""
    if isinstance(source, InMemory):
        return {}
    symbols = {entry.name: entry.symbol for entry in _recorded_legend(parsed_source(source)) if entry.symbol}
    style = stored_style(source)
    for renderer in () if style is None else style.iterfind("renderer-v2"):
        for category, settings in _categories(renderer):
            name = tidy(category.get("label"))
            if symbols.get(name, Symbol()).pattern:  # Its lowest layer is only the border of the recorded symbol.
                continue
            for setting, field in (("line_width", "line_weight"), ("size", "marker_size")):
                with suppress(KeyError, ValueError):
                    size = float(settings[setting])
                    if settings.get(f"{setting}_unit", "MM") == "MM" and 0 < size < 100:
                        stated: dict[str, Any] = {field: size}
                        symbols[name] = symbols.get(name, Symbol())._replace(**stated)
    return symbols
