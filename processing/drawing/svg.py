"""SVG, at true size where the scale is known."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element, ElementTree, SubElement  # Only writes.  # nosec B405

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import Paths
from ...algorithms.outlines.numerals import spelt
from ...algorithms.outlines.spline_paths import Spline, beziers, line_spline, segments
from ..framework.options import DrawingOptions
from ..framework.output import Output
from ..framework.workspace import Workspace
from ..vector.legend import LINE, POINT, POLYGON, Entry
from .drafted_parts import drafted_parts
from .drawing import DASH, EDGE_WEIGHT, FILL_OPACITY, INK, PAPER_WIDTH, Drawing, Underlay
from .sheet import compose
from .sheet_legend import legend_rows
from .svg_symbols import LEGEND_WIDTH, add_areas, add_legend, add_markers, add_ticks, legend_height, pen

DIGITS = 7
"""Of the longer side of the picture."""
_ID_ENDINGS = {POLYGON: "", LINE: "-lines", POINT: "-points"}


def _cubic_steps(spline: Spline) -> str:
    cubics = beziers(spline.controls, spline.knots).view(float).tolist()
    return "".join("C{:.7g} {:.7g} {:.7g} {:.7g} {:.7g} {:.7g}".format(*cubic) for cubic in cubics)


def _move_to(point: complex) -> str:
    return f"M{point.real:.7g} {point.imag:.7g}"


def _path_steps(path: Array) -> str:
    """Of (x, y, bulge, mark), whose last row is its end."""
    rows = path.tolist()
    steps = [_move_to(complex(*rows[0][:2]))]
    for row, spline in segments(path):
        (x0, y0, bulge, _), (x, y, _, _) = rows[row : row + 2]
        if spline:
            steps[0] = steps[0] if row else _move_to(spline.controls[0])  # A closed one passes through no vertex.
            steps.append(_cubic_steps(spline))
        elif bulge:
            radius = ((x - x0) ** 2 + (y - y0) ** 2) ** 0.5 * (1 + bulge**2) / (4 * abs(bulge))
            steps.append(f"A{radius:.7g} {radius:.7g} 0 0 {bulge > 0:d} {x:.7g} {y:.7g}")
        else:
            steps.append(f"L{x:.7g} {y:.7g}")
    return "".join(steps)


def _line_steps(line: shapely.LineString) -> str:
    vertices = shapely.get_coordinates(line)
    if spline := line_spline(vertices):
        return _move_to(spline.controls[0]) + _cubic_steps(spline)
    return "M" + "L".join(f"{x:.7g} {y:.7g}" for x, y in vertices.tolist())


def _groups(
    picture: Element, drawing: Drawing, dimension: int, labels: Array
) -> Iterator[tuple[Element, Entry, Array]]:
    """A new group for each class among the `labels`, with its entry and the indices of its members."""
    for label in np.unique(labels).tolist():
        entry = drawing.legend[label]
        group = SubElement(picture, "g", id=f"class{entry.code}{_ID_ENDINGS[dimension]}")
        SubElement(group, "title").text = drawing.caption(label)
        yield group, entry, np.flatnonzero(labels == label)


def _stroke(colour: str, width: float) -> dict[str, str]:
    return {"stroke": colour, "stroke-width": f"{width:.3g}", "stroke-linejoin": "round"}


def _add_underlay(picture: Element, underlay: Underlay, to_picture: Affine, opacity: float) -> None:
    """The photograph is held in the file, as a JPEG."""
    photo, (width, height), place = BytesIO(), underlay.image.size, to_picture @ underlay.transform
    underlay.image.save(photo, "JPEG", quality=90)
    image = SubElement(picture, "image", id="photo", width=str(width), height=str(height), opacity=f"{opacity:g}")
    image.set("transform", "matrix({:.9g} {:.9g} {:.9g} {:.9g} {:.9g} {:.9g})".format(*np.ravel(place.column_vectors)))
    image.set("xmlns:xlink", "http://www.w3.org/1999/xlink")
    image.set("xlink:href", "data:image/jpeg;base64," + b64encode(photo.getvalue()).decode())


def _all_steps(paths: Paths, decimals: int) -> list[str]:
    """`_path_steps` of each path. Those of lines and arcs are written all at once."""
    x, y, bulges, _ = paths.table.T
    bulges = np.roll(np.where(bulges, bulges, np.nan), 1)  # A step ends on the row after that of its bulge.
    radii = np.hypot(x - np.roll(x, 1), y - np.roll(y, 1)) * (1 + bulges**2) / (4 * np.abs(bulges))
    cells = np.c_[radii, radii, np.sign(bulges).clip(0), np.where(np.isnan(bulges), x, np.nan), x + 0 * radii, y]
    finer = decimals + 2  # Near a half circle, an arc hangs on the last digits of its radius.
    steps, offsets = spelt(cells, (b"A", b" ", b" 0 0 ", b"L", b" ", b" "), (finer, finer, 0, *[decimals] * 3))
    moves, heads = spelt(paths.table[paths.firsts, :2], (b"M", b" "), (decimals, decimals))
    ends = np.c_[heads[:-1:2], heads[2::2], offsets[6 * paths.firsts + 6], offsets[6 * paths.lasts + 6]]
    texts = [(moves[a:b] + steps[c:d]).decode() for a, b, c, d in ends.tolist()]
    for i in np.flatnonzero(paths.have_splines()).tolist():
        texts[i] = _path_steps(paths[i])
    return texts


def _add_polygons(picture: Element, drawing: Drawing, to_picture: Affine, hair: float, workspace: Workspace) -> None:
    """Their fills, or else their edges. A `hair` of stroke hides the seams that anti-aliasing leaves between fills."""
    millimetre = drawing.paper_millimetre(to_picture)
    finest = max(DIGITS - 1 - int(np.floor(np.log10(millimetre * PAPER_WIDTH))), 0)
    texts: list[str] = []
    labels, sizes = [np.empty(0, int)], [np.empty(0, int)]
    for part in drafted_parts(drawing, to_picture, workspace, with_edges=not drawing.filled):
        paths = part.outlines if drawing.filled else part.edges
        texts += [*_all_steps(paths, finest), *map(_line_steps, part.cut_edges)]
        labels.append(part.labels)
        sizes.append(part.sizes)
    if drawing.filled:
        shells = np.flatnonzero(np.concatenate(sizes))
        ends = np.r_[shells[1:], len(texts)]
        for group, entry, members in _groups(picture, drawing, POLYGON, np.concatenate(labels)[shells]):
            group.attrib |= {"fill": entry.colour, "fill-rule": "evenodd", **_stroke(entry.colour, hair)}
            if drawing.underlay:
                group.set("opacity", f"{FILL_OPACITY:g}")
            for first, end in zip(shells[members].tolist(), ends[members].tolist(), strict=True):
                SubElement(group, "path", d="Z".join(texts[first:end]) + "Z")
    elif drawing.polygon_count:
        group = SubElement(picture, "g", pen(INK, EDGE_WEIGHT * millimetre), id="edges")
        for text in texts:
            SubElement(group, "path", d=text)


def _add_damage(picture: Element, drawing: Drawing, to_picture: Affine, millimetre: float) -> None:
    polygons, labels = drawing.placed(POLYGON, to_picture)
    for group, entry, members in _groups(picture, drawing, POLYGON, labels):
        add_areas(group, entry, polygons[members], millimetre)


def _add_lines(picture: Element, drawing: Drawing, to_picture: Affine, millimetre: float) -> None:
    lines, labels = drawing.placed(LINE, to_picture)
    inferred = drawing.inferred[drawing.dimensions == LINE]
    # Round caps would fill the gaps of a thick line.
    dashed = {"stroke-dasharray": " ".join(f"{length * millimetre:.3g}" for length in DASH), "stroke-linecap": "butt"}
    for group, entry, members in _groups(picture, drawing, LINE, labels):
        group.attrib |= pen(entry.colour, entry.drawn_as.line_weight, entry.drawn_as.dashes, millimetre)
        for i in members:
            SubElement(group, "path", dashed if inferred[i] else {}, d=_line_steps(lines[i]))
        if entry.drawn_as.line == "ticks":
            add_ticks(group, lines[members], millimetre)


def _add_points(picture: Element, drawing: Drawing, to_picture: Affine, millimetre: float) -> None:
    points, labels = drawing.placed(POINT, to_picture)
    for group, entry, members in _groups(picture, drawing, POINT, labels):
        if entry.drawn_as.pattern not in (None, "solid"):
            add_markers(group, entry, points[members], millimetre)
            continue
        radius = entry.drawn_as.marker_size / 2 * millimetre
        group.set("fill", entry.colour)
        for x, y in shapely.get_coordinates(points[members]):
            SubElement(group, "circle", cx=f"{x:.7g}", cy=f"{y:.7g}", r=f"{radius:.3g}")


def write_svg(output: Output, drawing: Drawing, options: DrawingOptions, workspace: Workspace) -> None:
    """A named group for the polygons of each class, and over them those for lines and for points."""
    factor, unit = (1000, "mm") if drawing.scale.unit == "m" else (1, "")
    upright = drawing.to_true_size(factor)
    west, south, east, north = drawing.bounds(upright)
    width, height = east - west, north - south
    to_picture = Affine(1, 0, -west, 0, -1, north) @ upright
    millimetre, left = drawing.paper_millimetre(to_picture), width
    rows = legend_rows(drawing) if drawing.has_symbols else []
    if rows:  # A condition map cannot be read without its legend, and has the symbols of its sheet.
        millimetre = factor / compose(drawing, options, "").per_unit
        width, height = width + LEGEND_WIDTH * millimetre, max(height, legend_height(rows) * millimetre)
    picture = Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=f"{width:.7g}{unit}",
        height=f"{height:.7g}{unit}",
        viewBox=f"0 0 {width:.7g} {height:.7g}",
    )
    SubElement(picture, "metadata").text = output.provenance
    if drawing.underlay:
        _add_underlay(picture, drawing.underlay, to_picture, drawing.photo_opacity)
    if drawing.has_symbols:
        _add_damage(picture, drawing, to_picture, millimetre)
    else:
        _add_polygons(picture, drawing, to_picture, min(width, height) / 5000, workspace)
    _add_lines(picture, drawing, to_picture, millimetre)
    _add_points(picture, drawing, to_picture, millimetre)
    if rows:
        add_legend(picture, rows, left, millimetre)
    ElementTree(picture).write(output.path, "utf-8", xml_declaration=True)
