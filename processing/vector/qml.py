"""QGIS styles. Names are only ever labels in them, never part of an expression."""

from collections.abc import Callable, Collection
from functools import partial
from xml.etree.ElementTree import Element, SubElement, tostring  # Only writes.  # nosec B405

from ..framework.messages import tr
from ..framework.output import Output
from .legend import LINE, POINT, POLYGON, Entry, Legend, Symbol
from .qml_symbols import DASH_WHERE_INFERRED, add_layer, damage_symbol, rgba

_SYMBOL_TYPES = {POINT: ("marker", "SimpleMarker"), LINE: ("line", "SimpleLine"), POLYGON: ("fill", "SimpleFill")}
_GEOMETRY_TYPES = {POINT: "Point", LINE: "Line", POLYGON: "Polygon"}


def _style() -> Element:
    return Element("qgis", version="3.40.0", styleCategories="Symbology")


def attach_style(output: Output, style: Element) -> None:
    """Give an output its style, in the results and in a `.qml` beside it. Of two with one stem, the first has it."""
    output.style = tostring(style, "unicode")
    beside = output.path.with_suffix(".qml")
    if not beside.exists():
        beside.write_text(output.style, "utf-8")


def class_raster_style(legend: Legend) -> Element:
    """Each class in its colour."""
    style = _style()
    palette = SubElement(
        SubElement(SubElement(style, "pipe"), "rasterrenderer", type="paletted", band="1", opacity="1"), "colorPalette"
    )
    for entry in legend:
        SubElement(palette, "paletteEntry", value=str(entry.code), label=entry.name, color=entry.colour, alpha="255")
    return style


def ramp_style(stops: dict[float, str]) -> Element:
    """Values from 0, shaded between the colours of rising `stops`."""
    style = _style()
    renderer = SubElement(
        SubElement(style, "pipe"),
        "rasterrenderer",
        type="singlebandpseudocolor",
        band="1",
        opacity="1",
        classificationMin="0",
        classificationMax=str(max(stops)),
    )
    ramp = SubElement(
        SubElement(renderer, "rastershader"),
        "colorrampshader",
        colorRampType="INTERPOLATED",
        minimumValue="0",
        maximumValue=str(max(stops)),
    )
    for value, colour in stops.items():
        SubElement(ramp, "item", value=str(value), label=str(value), color=colour, alpha="255")
    return style


def _symbol(entry: Entry, dimension: int, outlined: bool, dashed: bool, severity: str | None) -> Element:
    if entry.drawn_as.pattern:
        return damage_symbol(entry, dimension, dashed, severity)
    colour = rgba(entry)
    settings = {
        POINT: {
            "color": colour,
            "size": f"{entry.drawn_as.marker_size:g}",
            "outline_color": "255,255,255,255",
            "outline_width": "0.5",
        },
        LINE: {"line_color": colour, "line_width": f"{entry.drawn_as.line_weight:g}"},
        POLYGON: {"color": colour, "outline_color": "30,30,30,110", "outline_width": "0.05"},
    }
    if not outlined:
        settings[POLYGON]["outline_style"] = "no"
    symbol_type, layer_class = _SYMBOL_TYPES[dimension]
    symbol = Element("symbol", type=symbol_type)
    expressions = {"outlineStyle": DASH_WHERE_INFERRED} if dashed and dimension == LINE else {}
    add_layer(symbol, layer_class, settings[dimension], expressions)
    return symbol


def _categorised(
    field: str, categories: list[tuple[str, Entry, int]], symbol_of: Callable[[Entry, int], Element]
) -> Element:
    """Each category is a value of the field, and the entry and the dimension of its symbol."""
    style = _style()
    renderer = SubElement(style, "renderer-v2", type="categorizedSymbol", attr=field)
    listed, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    for i, (value, entry, dimension) in enumerate(categories):
        SubElement(listed, "category", symbol=str(i), value=value, label=entry.name, render="true")
        symbols.append(symbol_of(entry, dimension))
        symbols[-1].set("name", str(i))
    return style


def layer_style(
    legend: Legend,
    dimensions: Collection[int] = (POLYGON,),
    outlined: bool = True,
    dashed: bool = False,
    severity: str | None = None,
) -> Element:
    """Polygons and lines by their `class`, or points by their `name`, with grey for what the user adds later.

    Polygons are not `outlined` where lines draw their edges. Lines can be `dashed` by their field `inferred`. The
    symbols of damage are weighted by the field `severity`, which must be one of `SEVERITY_FIELDS`.
    """
    has_symbols = any(entry.drawn_as.pattern for entry in legend)
    other = Entry(0, tr("other"), "#999999", Symbol(pattern="none") if has_symbols else None)
    symbol_of = partial(_symbol, outlined=outlined, dashed=dashed, severity=severity)
    if len(dimensions) == 1:
        (dimension,) = dimensions
        known = [(entry.name if dimension == POINT else str(entry.code), entry, dimension) for entry in legend]
        return _categorised("name" if dimension == POINT else "class", [*known, ("", other, dimension)], symbol_of)
    # QGIS opens a mixed layer as one layer for each dimension, and gives them all this one style.
    codes = ", ".join(str(entry.code) for entry in legend)
    categories = [
        (f"{_GEOMETRY_TYPES[dimension]}{code}", entry, dimension)
        for dimension in sorted(dimensions, reverse=True)
        for code, entry in [*((str(entry.code), entry) for entry in legend), ("", other)]
    ]
    expression = f"""concat(geometry_type($geometry), if("class" in ({codes}), "class", ''))"""
    return _categorised(expression, categories, symbol_of)
