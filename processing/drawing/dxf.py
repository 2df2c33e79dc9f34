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
from ..framework.options import DrawingOptions
from ..framework.output import Output
from ..framework.workspace import Workspace
from ..vector.legend import LINE, POINT, POLYGON, Entry, Legend
from .drawing import Drawing, Underlay
from .dwg import save_document
from .dxf_entities import add_hatch, add_line, add_polygons

FONT = "simsun.ttc"
"""Has Chinese and Latin letters, and comes with every Windows."""
CIRCLED_CROSS = 34
"""A value of $PDMODE. By default CAD shows a point as a dot that nobody can see."""


def layer_names(legend: Legend) -> list[str]:
    """A legal name for each class. CAD ignores case, so names that then clash get a number."""
    taken, names = {"0", "defpoints", "edges", "legend", "photo"}, []
    for entry in legend:
        stem = re.sub(r'[<>/\\":;?*|,=`^]|[^\x20-\uffff]', "_", entry.name)[:80].strip() or "_"
        name, number = stem, 1
        while (both := {name.casefold(), f"{name}_HATCH".casefold()}) & taken:
            name, number = f"{stem}_{number + 1}", number + 1
        taken |= both
        names.append(name)
    return names


def _literal(text: str) -> str:
    """Text in which CAD finds no control codes."""
    text = text.replace("%", "%%%") if "%%" in text else text
    return re.sub(r"\\(?=[UuMm]\+)", r"\\U+005C", text).replace("^", "^ ")


def _add_layer(document: Document, name: str, entry: Entry) -> Layer:
    palette = np.array([colors.aci2rgb(i) for i in range(1, 256)])
    nearest = np.linalg.norm(palette - entry.rgb, axis=1).argmin() + 1
    return document.layers.add(name, color=int(nearest), true_color=int(entry.colour[1:], 16))


def _lineweight(entry: Entry) -> int:
    """The nearest of the few that DXF allows, in hundredths of a millimetre."""
    return min(const.VALID_DXF_LINEWEIGHTS, key=lambda weight: abs(weight - 100 * entry.drawn_as.line_weight))


def _add_class_layers(document: Document, drawing: Drawing, names: list[str], options: DrawingOptions) -> None:
    for label, dimensions in drawing.kinds.items():
        entry = drawing.legend[label]
        layer = _add_layer(document, names[label], entry)
        if LINE in dimensions:
            layer.dxf.lineweight = _lineweight(entry)
            document.header["$LWDISPLAY"] = 1
        if POLYGON in dimensions and options.hatches and drawing.filled:
            hatches = _add_layer(document, f"{names[label]}_HATCH", entry)
            if drawing.underlay:
                hatches.transparency = 0.6


def _add_lines_and_points(document: Document, drawing: Drawing, names: list[str], to_cad: Affine) -> None:
    """A drawing has one size for all its points, so they get that of the largest marker."""
    space = document.modelspace()
    for line, label in zip(*drawing.placed(LINE, to_cad), strict=True):
        add_line(space, line, names[label])
    points, labels = drawing.placed(POINT, to_cad)
    for point, label in zip(points, labels, strict=True):
        space.add_point((point.x, point.y), dxfattribs={"layer": names[label]})
    if len(points):
        size = max(drawing.legend[label].drawn_as.marker_size for label in set(labels))
        document.header["$PDMODE"] = CIRCLED_CROSS
        document.header["$PDSIZE"] = size * drawing.paper_millimetre(to_cad)


def _add_swatch(space: Modelspace, entry: Entry, dimension: int, x: float, y: float, size: float) -> None:
    right, middle, top = x + 2 * size, y + 0.6 * size, y + 1.2 * size
    look = {"layer": "LEGEND", "true_color": int(entry.colour[1:], 16)}
    if dimension == POLYGON:
        add_hatch(space, [np.array([(x, y, 0), (right, y, 0), (right, top, 0), (x, top, 0)])], "LEGEND", entry.rgb)
    elif dimension == LINE:
        space.add_line((x, middle), (right, middle), dxfattribs=look | {"lineweight": _lineweight(entry)})
    else:
        space.add_point((x + size, middle), dxfattribs=look)


def _add_legend(space: Modelspace, drawing: Drawing, bounds: Array) -> tuple[float, float]:
    """Draw the legend to the right of the drawing, and return its lower right corner."""
    west, south, east, north = bounds
    size = min(max(east - west, north - south) / 70, (north - south) / 12)
    captions = {label: drawing.caption(label) for label in drawing.kinds}
    for row, (label, caption) in enumerate(captions.items()):
        x, y = east + 2 * size, north - size * (1.2 + 1.8 * row)
        for dimension in drawing.kinds[label]:
            _add_swatch(space, drawing.legend[label], dimension, x, y, size)
        text = space.add_text(_literal(caption), height=0.8 * size, dxfattribs={"layer": "LEGEND", "style": "DANQING"})
        text.set_placement((x + 3 * size, y + 0.2 * size), align=TextEntityAlignment.LEFT)
    longest = max(map(len, captions.values()), default=0)
    return east + size * (5 + 0.8 * longest), min(south, north - 1.8 * size * len(captions))


def _add_underlay(document: Document, photo: Path, underlay: Underlay, to_cad: Affine) -> None:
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


def write_cad(output: Output, drawing: Drawing, options: DrawingOptions, workspace: Workspace) -> None:
    """A layer for each class and one for its hatches, each edge of a polygon once on `EDGES`, and a legend."""
    unit = {"m": units.M, "mm": units.MM}[options.units] if drawing.scale.unit == "m" else 0
    # Degrees times the scale at one place are no coordinates that anyone could use.
    in_degrees = bool(drawing.crs and drawing.crs.is_geographic) and drawing.scale.x > 1000
    to_cad = drawing.to_true_size(1000 if unit == units.MM else 1, options.local_origin or in_degrees)
    document = ezdxf.new("R2007", units=unit)
    document.styles.add("DANQING", font=FONT).set_extended_font_data("SimSun")
    document.ezdxf_metadata()["DANQING"] = output.provenance[:254]
    space = document.modelspace()
    names = layer_names(drawing.legend)
    if drawing.underlay:
        _add_underlay(document, output.companion("_photo.jpg"), drawing.underlay, to_cad)
    _add_class_layers(document, drawing, names, options)
    document.layers.add("EDGES")
    document.layers.add("LEGEND")
    add_polygons(space, drawing, names, to_cad, options.hatches and drawing.filled)
    _add_lines_and_points(document, drawing, names, to_cad)
    west, _, _, north = bounds = drawing.bounds(to_cad)
    east, south = _add_legend(space, drawing, bounds)
    space.reset_extents((west, south, 0), (east, north, 0))
    zoom.window(space, (west, south), (east, north))
    save_document(document, output.path, workspace)
