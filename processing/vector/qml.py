"""QGIS styles. Names are only ever labels in them, never part of an expression."""

from xml.etree.ElementTree import Element, SubElement, tostring  # Only writes.  # nosec B405

from ..framework.messages import tr
from ..framework.output import Output
from .legend import Legend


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


def layer_style(legend: Legend, points: bool = False) -> Element:
    """Polygons by their `class`, or points by their `name`, with grey for what the user adds later."""
    style = _style()
    renderer = SubElement(style, "renderer-v2", type="categorizedSymbol", attr="name" if points else "class")
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    entries = [(e.name if points else str(e.code), e.name, e.colour) for e in legend]
    for i, (value, label, colour) in enumerate([*entries, ("", tr("other"), "#999999")]):
        SubElement(categories, "category", symbol=str(i), value=value, label=label, render="true")
        symbol = SubElement(symbols, "symbol", name=str(i), type="marker" if points else "fill")
        options = SubElement(
            SubElement(symbol, "layer", {"class": "SimpleMarker" if points else "SimpleFill"}), "Option", type="Map"
        )
        red, green, blue = bytes.fromhex(colour[1:])
        look = (
            {"size": "3", "outline_color": "255,255,255,255", "outline_width": "0.5"}
            if points
            else {"outline_color": "30,30,30,110", "outline_width": "0.05"}
        )
        for name, setting in {"color": f"{red},{green},{blue},255", **look}.items():
            SubElement(options, "Option", name=name, type="QString", value=setting)
    return style
