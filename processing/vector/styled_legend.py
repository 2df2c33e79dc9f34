"""The legend that QGIS shows a layer with."""

import warnings
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse  # Expat limits entities, and fetches none.  # nosec B405

import pyogrio

from ..framework.ownership import signed_for
from .legend import TAG, Entry, Legend, code_in, hex_colour, parsed_legend, tidy
from .sources import Source, literal


def _colour(renderer: Element, category: Element) -> str:
    for symbol in renderer.iterfind("symbols/symbol"):
        option = symbol.find("layer/Option/Option[@name='color']")
        if symbol.get("name") == category.get("symbol") and option is not None:
            return hex_colour(map(float, option.get("value", "").split(",")[:3]))
    return ""


def stated_legend(source: Source) -> Legend:
    """What each code in the field `class` stands for: by the layer's own style, or else as its GeoPackage records."""
    path, recorded = Path(source.path), []
    if path.suffix.lower() == ".gpkg":
        with suppress(KeyError, TypeError, ValueError), warnings.catch_warnings(action="ignore"):
            recorded = parsed_legend(pyogrio.read_info(literal(source.path), source.layer)["layer_metadata"][TAG])
    is_anothers = signed_for(path.with_suffix(".qml")) not in (None, path.suffix.lower())
    return recorded if recorded and is_anothers else _styled_legend(path) or recorded


def _styled_legend(path: Path) -> Legend:
    """The categories of the field `class` in the `.qml` beside a layer, if there are any.

    A class raster of the same name has its style there instead, with the same classes.
    """
    with suppress(OSError, ValueError, ParseError):
        style = parse(path.with_suffix(".qml"))  # nosec B314
        shown = [(entry, entry.get("color", "")) for entry in style.iterfind(".//paletteEntry")]
        for renderer in style.iterfind("renderer-v2[@attr='class']"):
            shown = [(category, _colour(renderer, category)) for category in renderer.iterfind("categories/category")]
        return [
            Entry(code, tidy(entry.get("label")), colour.lower())
            for entry, colour in shown
            if (code := code_in(tidy(entry.get("value")))) is not None
        ]
    return []
