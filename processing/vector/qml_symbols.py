"""The symbols of a condition map, from QGIS's own kinds of symbol layer, so that users can go on editing them."""

from xml.etree.ElementTree import Element, SubElement  # Only writes.  # nosec B405

from .damage import GRADES
from .legend import LINE, POINT, Entry
from .patterns import MARKER_MOTIF, PATTERNS, TICK, TICK_SPACING, Glyph

DASH_WHERE_INFERRED = """if("inferred", 'dash', 'solid')"""
_SOLID_ALPHA = 102


def rgba(entry: Entry, alpha: int = 255) -> str:
    """A class's colour, as a style has it."""
    return "{},{},{},{}".format(*entry.rgb, alpha)


def add_layer(
    symbol: Element, layer_class: str, settings: dict[str, str], expressions: dict[str, str] | None = None
) -> Element:
    """Add a layer to a symbol. Sizes are in millimetres, and `expressions` overrule the properties that they name."""
    layer = SubElement(symbol, "layer", {"class": layer_class})
    options = SubElement(layer, "Option", type="Map")
    for name, value in settings.items():
        SubElement(options, "Option", name=name, type="QString", value=value)
    if expressions:
        defined = SubElement(SubElement(layer, "data_defined_properties"), "Option", type="Map")
        properties = SubElement(defined, "Option", name="properties", type="Map")
        for name, expression in expressions.items():
            option = SubElement(properties, "Option", name=name, type="Map")
            SubElement(option, "Option", name="active", type="bool", value="true")
            SubElement(option, "Option", name="expression", type="QString", value=expression)
            SubElement(option, "Option", name="type", type="int", value="3")  # An expression.
    return layer


class _Pen:
    """Adds the layers of one class's symbol, with the line weight that each feature's severity asks for."""

    def __init__(self, entry: Entry, severity: str | None) -> None:
        self.entry, self.symbol, self.severity = entry, entry.drawn_as, severity

    def _weighted(self) -> dict[str, str]:
        if not self.severity:
            return {}
        value = f'lower(trim(to_string("{self.severity}")))'
        cases = (f"WHEN {value} IN {words} THEN {factor}" for factor, words in GRADES.items())
        return {"outlineWidth": f"{self.symbol.line_weight:g} * CASE {' '.join(cases)} ELSE 1 END"}

    def line(
        self, parent: Element, dashes: tuple[float, ...] = (), weight: float | None = None, inferred: bool = False
    ) -> None:
        """A `weight` is the same for every severity."""
        settings = {"line_color": rgba(self.entry), "line_width": f"{weight or self.symbol.line_weight:g}"}
        if dashes:
            settings |= {"use_custom_dash": "1", "customdash": ";".join(map(str, dashes)), "capstyle": "flat"}
        expressions = {} if weight else self._weighted()
        if inferred and not dashes:
            expressions["outlineStyle"] = DASH_WHERE_INFERRED
        add_layer(parent, "SimpleLine", settings, expressions)

    def glyphs(self, parent: Element, glyphs: tuple[Glyph, ...], size: float, alpha: int = 0) -> None:
        for glyph in glyphs:
            settings = {
                "name": glyph.shape,
                "angle": str(glyph.angle),
                "size": f"{size:g}",
                "color": rgba(self.entry, alpha),
                "outline_color": rgba(self.entry),
                "outline_width": f"{self.symbol.line_weight:g}",
                "joinstyle": "round",
            }
            add_layer(parent, "SimpleMarker", settings, self._weighted())

    def marker(self, parent: Element) -> None:
        symbol, pattern = self.symbol, PATTERNS[self.symbol.pattern or "solid"]
        self.glyphs(parent, (Glyph("circle"),), symbol.marker_size, 255 * (symbol.pattern == "solid"))
        self.glyphs(parent, pattern.motif, min(symbol.size, MARKER_MOTIF * symbol.marker_size))
        self.glyphs(parent, tuple(Glyph("line", 90 - angle) for angle in pattern.hatches), symbol.marker_size)

    def ticks(self, parent: Element) -> None:
        settings = {
            "interval": f"{TICK_SPACING:g}",
            "offset_along_line": f"{TICK_SPACING / 2:g}",
            "hash_length": f"{TICK:g}",
            "average_angle_length": f"{TICK:g}",
            "placements": "Interval",
            "rotate": "1",
        }
        self.line(_inner_symbol(add_layer(parent, "HashLine", settings), "line"))

    def pattern(self, parent: Element) -> None:
        symbol, pattern = self.symbol, PATTERNS[self.symbol.pattern or "solid"]
        if symbol.pattern == "solid":
            add_layer(parent, "SimpleFill", {"color": rgba(self.entry, _SOLID_ALPHA), "outline_style": "no"})
        if symbol.pattern == "band":
            band = f"difference($geometry, buffer($geometry, {-symbol.size:g}))"
            settings = {"geometryModifier": band, "SymbolType": "Fill", "units": "MM"}
            parent = _inner_symbol(add_layer(parent, "GeometryGenerator", settings), "fill")
        spacing = f"{symbol.spacing:g}"
        for angle in pattern.hatches:
            settings = {"angle": str(angle), "distance": spacing, "coordinate_reference": "viewport"}
            self.line(_inner_symbol(add_layer(parent, "LinePatternFill", settings), "line"))
        if pattern.motif:
            settings = {
                "distance_x": spacing,
                "distance_y": spacing,
                "displacement_x": f"{symbol.spacing / 2:g}",
                "clip_mode": "shape",
                "coordinate_reference": "viewport",
            }
            motif = _inner_symbol(add_layer(parent, "PointPatternFill", settings), "marker")
            self.glyphs(motif, pattern.motif, symbol.size)


def _inner_symbol(layer: Element, symbol_type: str) -> Element:
    return SubElement(layer, "symbol", name="@inner", type=symbol_type)


def damage_symbol(entry: Entry, dimension: int, inferred: bool, severity: str | None) -> Element:
    """For a class that has a pattern. `inferred` is whether the layer has that field, and `severity` is its field."""
    pen, symbol = _Pen(entry, severity), entry.drawn_as
    element = Element("symbol", type={POINT: "marker", LINE: "line"}.get(dimension, "fill"))
    if dimension == POINT:
        pen.marker(element)
    elif dimension == LINE:
        pen.line(element, symbol.dashes, inferred=inferred)
        if symbol.line == "ticks":
            pen.ticks(element)
    else:
        pen.line(element, symbol.dashes, None if symbol.pattern == "none" else symbol.border_weight)
        pen.pattern(element)
    return element
