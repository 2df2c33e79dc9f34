"""DXF (R2007, the first with both true colour and UTF-8)."""

import re
from pathlib import Path

import ezdxf
import numpy as np
from ezdxf import colors, const, units, zoom
from ezdxf.document import Drawing as Document
from ezdxf.entities import Layer
from ezdxf.enums import TextEntityAlignment
from ezdxf.layouts import Modelspace
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.messages import tr
from ..framework.options import DrawingOptions
from ..framework.output import Output
from ..framework.workspace import Workspace
from ..vector.cad_layer import INFERRED
from ..vector.dxf_grades import record_grade
from ..vector.dxf_place import record_place
from ..vector.legend import LINE, POINT, POLYGON, Entry, Legend
from . import dxf_symbols
from .drawing import DASH, EDGE_WEIGHT, FILL_OPACITY, HAIRLINE, INK, Drawing, Underlay
from .dwg import save_cad
from .dxf_entities import add_hatch, add_line
from .dxf_polygons import PolygonEntities
from .dxf_sheet import TEXT_STYLE, add_linetype, add_sheets, colour_attributes, lineweight, literal
from .marks import Box
from .sheet import compose
from .sheet_legend import LegendRow, legend_rows

FONT = "simsun.ttc"
"""Has Chinese and Latin letters, and comes with every Windows."""
CIRCLED_CROSS = 34
"""A value of $PDMODE. By default CAD shows a point as a dot that nobody can see."""
_PALETTE = np.array([colors.aci2rgb(i) for i in range(1, 256)])


def layer_names(legend: Legend) -> list[str]:
    """A legal name for each class. CAD ignores case, so names that then clash get a number."""
    taken, names = {"0", "defpoints", "edges", "legend", "photo", "sheet", "viewports"}, []
    for entry in legend:
        stem = re.sub(r'[<>/\\":;?*|,=`^]|[^\x20-\uffff]', "_", entry.name)[:80].strip() or "_"
        name, number = stem, 1
        while (both := {name.casefold(), f"{name}_HATCH".casefold()}) & taken:
            name, number = f"{stem}_{number + 1}", number + 1
        taken |= both
        names.append(name)
    return names


def _add_layer(document: Document, name: str, entry: Entry) -> Layer:
    nearest = np.linalg.norm(_PALETTE - entry.rgb, axis=1).argmin() + 1
    return document.layers.add(name, color=int(nearest), true_color=int(entry.colour[1:], 16))


def _add_symbol_layers(document: Document, drawing: Drawing, names: list[str]) -> None:
    for label, dimensions in drawing.kinds.items():
        entry = drawing.legend[label]
        features, hatches = (
            document.layers.add(name) if entry.colour == INK else _add_layer(document, name, entry)
            for name in (names[label], f"{names[label]}_HATCH")
        )
        dxf_symbols.set_pens(features, hatches, entry.drawn_as, LINE in dimensions)


def _record_grades(document: Document, drawing: Drawing, names: list[str]) -> None:
    """Of a condition map, in which each class is one severity of one kind."""
    severities, which = drawing.severities
    for label, first in zip(*np.unique(drawing.labels, return_index=True), strict=True):
        if severity := severities[which[first]]:
            ending = tr("{kind} ({severity})", kind="", severity=severity)
            record_grade(document, names[label], drawing.legend[label].name.removesuffix(ending), severity)


def _add_class_layers(document: Document, drawing: Drawing, names: list[str], options: DrawingOptions) -> list[str]:
    """Gives the layers of closed outlines that only repeat `EDGES`, and so are left off the sheets."""
    repeats = []
    for label, dimensions in drawing.kinds.items():
        entry = drawing.legend[label]
        is_hatched = POLYGON in dimensions and options.hatches and drawing.filled
        is_ink = entry.colour == INK and not is_hatched  # True black cannot be seen on CAD's black screen.
        layer = document.layers.add(names[label]) if is_ink else _add_layer(document, names[label], entry)
        if LINE in dimensions:
            layer.dxf.lineweight = lineweight(entry.drawn_as.line_weight)
            document.header["$LWDISPLAY"] = 1
        if is_hatched:
            hatches = _add_layer(document, f"{names[label]}_HATCH", entry)
            if drawing.underlay:
                hatches.transparency = 1 - FILL_OPACITY
        if dimensions == [POLYGON] and (drawing.is_combined or not drawing.filled):
            layer.off()
        elif dimensions == [POLYGON] and is_hatched:
            repeats.append(names[label])
    return repeats


def _add_lines(space: Modelspace, drawing: Drawing, names: list[str], to_cad: Affine) -> None:
    inferred = drawing.inferred[drawing.dimensions == LINE]
    for line, label, is_inferred in zip(*drawing.placed(LINE, to_cad), inferred, strict=True):
        add_line(space, line, names[label])
        entity = space[-1]
        if is_inferred:
            entity.dxf.linetype = INFERRED
        if (is_inferred or drawing.legend[label].drawn_as.dashes) and entity.dxftype() == "LWPOLYLINE":
            entity.dxf.flags |= const.LWPOLYLINE_PLINEGEN  # Or dashes begin anew at each vertex, and never reach a gap.


def _add_points(document: Document, drawing: Drawing, names: list[str], to_cad: Affine, millimetre: float) -> None:
    """A drawing has one size for all its points, so they get that of the largest marker."""
    points, labels = drawing.placed(POINT, to_cad)
    for point, label in zip(points, labels, strict=True):
        document.modelspace().add_point((point.x, point.y), dxfattribs={"layer": names[label]})
    symbols = [drawing.legend[label].drawn_as for label in set(labels)]
    if bare := [symbol for symbol in symbols if not symbol.pattern]:
        size = max(symbol.marker_size for symbol in bare)
        document.header["$PDMODE"] = CIRCLED_CROSS
        document.header["$PDSIZE"] = size * millimetre


def _add_swatch(space: Modelspace, row: LegendRow, x: float, y: float, size: float) -> None:
    entry, right, middle, top = row.entry, x + 2 * size, y + 0.6 * size, y + 1.2 * size
    look = {"layer": "LEGEND"} | colour_attributes(entry.colour)
    if row.dimension == POLYGON:
        add_hatch(space, [np.array([(x, y, 0), (right, y, 0), (right, top, 0), (x, top, 0)])], "LEGEND", entry.rgb)
    elif row.dimension == LINE:
        pen = {"lineweight": lineweight(entry.drawn_as.line_weight), "linetype": INFERRED if row.dashes else "ByLayer"}
        space.add_line((x, middle), (right, middle), dxfattribs=look | pen)
    else:
        space.add_point((x + size, middle), dxfattribs=look)


def _add_legend(space: Modelspace, drawing: Drawing, bounds: Array, millimetre: float) -> tuple[float, float]:
    """Draw the legend to the right of the drawing, and return its lower right corner."""
    west, south, east, north = bounds
    size = min(max(east - west, north - south) / 70, (north - south) / 12)
    size = 4.5 * millimetre if drawing.has_symbols else size
    rows = legend_rows(drawing)
    captions = [f"{row.entry.name}   {row.amount}".rstrip() for row in rows]
    for i, (row, caption) in enumerate(zip(rows, captions, strict=True)):
        x, y = east + 2 * size, north - size * (1.2 + 1.8 * i)
        if row.entry.drawn_as.pattern:
            dxf_symbols.add_swatch(space, row, Box(x, y, x + 2.5 * size, y + 1.2 * size), millimetre)
        else:
            _add_swatch(space, row, x, y, size)
        text = space.add_text(literal(caption), height=0.8 * size, dxfattribs={"layer": "LEGEND", "style": TEXT_STYLE})
        text.set_placement((x + 3 * size, y + 0.2 * size), align=TextEntityAlignment.LEFT)
    longest = max(map(len, captions), default=0)
    return east + size * (5 + 0.8 * longest), min(south, north - 1.8 * size * len(captions))


def _add_underlay(document: Document, photo: Path, underlay: Underlay, to_cad: Affine, opacity: float) -> None:
    image = underlay.image
    image.save(photo, quality=90)
    place = to_cad @ underlay.transform
    document.layers.add("PHOTO")
    definition = document.add_image_def(photo.name, image.size)
    entity = document.modelspace().add_image(
        definition, place @ (0, image.height), (1, 1), dxfattribs={"layer": "PHOTO"}
    )
    entity.dxf.u_pixel = (place.a, place.d, 0)
    entity.dxf.v_pixel = (-place.b, -place.e, 0)
    entity.dxf.fade = round(100 * (1 - opacity))


def write_cad(output: Output, drawing: Drawing, options: DrawingOptions, workspace: Workspace) -> None:
    """A layer for each class and one for its hatches, each edge of a polygon once on `EDGES`, a legend, and sheets."""
    unit = {"m": units.M, "mm": units.MM}[options.units] if drawing.scale.unit == "m" else 0
    # Degrees times the scale at one place are no coordinates that anyone could use.
    in_degrees = bool(drawing.crs and drawing.crs.is_geographic) and drawing.scale.x > 1000
    factor = 1000 if unit == units.MM else 1
    to_cad = drawing.to_true_size(factor, options.local_origin or in_degrees)
    if drawing.to_cad and not options.local_origin:  # A drawing keeps the origin that it had in CAD.
        x, y = ~drawing.to_cad @ (0, 0)
        to_cad = to_cad @ Affine.translation(-x, -y)
    sheets = compose(drawing, options, output.place.stem)
    millimetre = factor / sheets.per_unit
    document = ezdxf.new("R2007", units=unit)
    document.styles.add(TEXT_STYLE, font=FONT).set_extended_font_data("SimSun")
    add_linetype(document, INFERRED, [length * millimetre for length in DASH])
    document.ezdxf_metadata()["DANQING"] = output.provenance[:254]
    record_place(document, to_cad)
    space = document.modelspace()
    names = layer_names(drawing.legend)
    if drawing.underlay:
        _add_underlay(document, output.companion("_photo.jpg"), drawing.underlay, to_cad, drawing.photo_opacity)
    document.layers.add("EDGES", lineweight=lineweight(HAIRLINE if drawing.filled else EDGE_WEIGHT))
    document.layers.add("LEGEND")
    repeats, polygons = [], PolygonEntities(document, workspace)
    if drawing.has_symbols:
        dxf_symbols.add_linetypes(document, millimetre)
        _add_symbol_layers(document, drawing, names)
        _record_grades(document, drawing, names)
        dxf_symbols.add_areas(space, drawing, names, to_cad, millimetre)
        dxf_symbols.add_marks(space, drawing, names, to_cad, millimetre)
    else:
        repeats = _add_class_layers(document, drawing, names, options)
        for line in polygons.add(drawing, names, to_cad, options.hatches and drawing.filled):
            add_line(space, line, "EDGES")
    _add_lines(space, drawing, names, to_cad)
    _add_points(document, drawing, names, to_cad, millimetre)
    west, _, _, north = bounds = drawing.bounds(to_cad)
    east, south = _add_legend(space, drawing, bounds, millimetre)
    space.reset_extents((west, south, 0), (east, north, 0))
    zoom.window(space, (west, south), (east, north))
    if options.layouts:
        add_sheets(document, sheets, np.array(to_cad @ tuple(drawing.extent[:2])), millimetre, [*repeats, "LEGEND"])
    save_cad(polygons.write_document, output.path, workspace)
