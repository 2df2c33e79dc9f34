"""Writing a drawing in the format that an output's ending names."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import shapely

from ..framework.messages import UserError
from ..framework.options import DrawingOptions
from ..framework.output import Output
from ..framework.parameters import CAD, LAYERS
from ..framework.workspace import Workspace
from ..georeferencing.grid import moved
from ..georeferencing.scale import Scale
from ..images.cube import Cube
from ..images.picture import Picture
from ..vector.damage import weight_factor
from ..vector.legend import LINE, OUTLINE_TAG, POLYGON, SURVEYED_TAG, TAG, Symbol, legend_json
from ..vector.qml import attach_style, layer_style
from ..vector.writing import write_layers
from .added_lines import check_lines, with_lines
from .at_scale import generalised
from .condition import as_condition_map
from .drawing import INK, STROKE_WEIGHT, Drawing
from .pagination import lay_out
from .underlay import as_underlay, read_underlay


def check_format(output: Output | None, options: DrawingOptions, scale: Scale, has_photograph: bool = False) -> None:
    """Refuse, before the work, what could not be written after it. A tool `has_photograph` if that is its input."""
    suffix = output.suffix if output else ""
    needs_scale = (suffix in CAD and options.units == "mm") or (suffix in (*CAD, ".pdf") and options.scale)
    if needs_scale and scale.unit != "m":
        raise UserError(
            "The input has no true scale, so it cannot be drawn in millimetres or to a scale. Give 'pixel_size', or "
            "rectify it first."
        )
    if options.style == "photograph" and suffix not in ("", *LAYERS) and not (options.underlay or has_photograph):
        raise UserError("The chosen style draws the lines over a photograph. Give it as 'underlay'.")
    if suffix == ".dwg":
        from .dwg import find_converter

        find_converter()


def check_drawings(outputs: Sequence[Output], options: DrawingOptions, image: Picture | Cube) -> None:
    """As `check_format`, for drawings of an image, whose place and size are known before the work."""
    raster = image.raster
    scale = raster.grid.scale
    for output in outputs:
        check_format(output, options, scale, has_photograph=True)
    if options.lines and outputs:
        check_lines(options.lines, raster.grid, raster.name, raster.workspace)
    elif options.lines and not raster.workspace.in_batch:
        raster.workspace.progress.note("The lines were not used. They go into the CAD drawing and the sheet.")
    if options.scale and outputs:
        size = 1000 * np.ptp(np.reshape(raster.area_grid.bounds, (2, 2)), axis=0) * (scale.x, scale.y)
        lay_out(size, 0, options.paper, options.scale, is_true=True)


def write_features(output: Output, drawing: Drawing, workspace: Workspace, outlined: bool = True) -> None:
    """A GIS layer of just what the drawing holds, with its style."""
    if output.suffix != ".gpkg":
        drawing = drawing.loaded()
    layers = (batch.layer() for batch in drawing.batches())
    metadata = {TAG: legend_json(drawing.legend)}
    if drawing.surveyed_area:
        # In the map's units, which stay the same if the layer is given its true scale later.
        metadata[SURVEYED_TAG] = repr(float(drawing.surveyed_area / drawing.scale.x / drawing.scale.y))
        if drawing.surface:
            metadata[OUTLINE_TAG] = drawing.surface.wkt
    dimensions = set(chain(*drawing.kinds.values())) or {POLYGON if drawing.surveyed_area else LINE}
    fields = write_layers(
        output, layers, workspace.progress, "Polygon" if POLYGON in dimensions else "LineString", metadata
    )
    is_graded = all(weight_factor(severity) for severity in drawing.severities[0] if severity)
    severity = drawing.severity_field if is_graded else None
    attach_style(output, layer_style(drawing.legend, dimensions, outlined, "inferred" in fields, severity))


def _write(output: Output, drawing: Drawing, options: DrawingOptions, workspace: Workspace) -> None:
    """Each format's library is imported only when it is needed, as each takes a while."""
    if output.suffix in LAYERS:
        has_edges = drawing.is_combined or not drawing.filled
        is_redrawn = bool(drawing.polygon_count and has_edges and not drawing.has_symbols)
        features = drawing.loaded().with_edges() if is_redrawn else drawing
        write_features(output, features, workspace, outlined=not is_redrawn)
    elif output.suffix in CAD:
        from .dxf import write_cad

        write_cad(output, drawing, options, workspace)
    elif output.suffix == ".svg":
        from .svg import write_svg

        write_svg(output, drawing, options, workspace)
    else:
        from .pdf import write_pdf

        write_pdf(output, drawing, options, workspace)


def _in_style(drawing: Drawing, style: str) -> Drawing:
    traced = set(drawing.labels[drawing.widths > 0].tolist())
    legend = [
        entry._replace(
            colour=INK if style == "lines" else entry.colour,
            symbol=entry.symbol or (Symbol(line_weight=STROKE_WEIGHT) if label in traced else None),
        )
        for label, entry in enumerate(drawing.legend)
    ]
    return replace(drawing, legend=legend, filled=style == "coloured")


def _with_underlay(
    drawing: Drawing, options: DrawingOptions, workspace: Workspace, image: Picture | Cube | None
) -> Drawing:
    if options.underlay and (len(drawing.geometries) or drawing.surface):
        drawing = replace(drawing, underlay=read_underlay(options.underlay, drawing, options, workspace))
    elif image and options.style == "photograph":
        return replace(drawing, underlay=as_underlay(image))
    if drawing.underlay and drawing.surface and options.whole_underlay:
        whole = moved(np.array([shapely.box(0, 0, *drawing.underlay.image.size)]), drawing.underlay.transform)
        return replace(drawing, surface=whole[0])
    return drawing


def write_drawing(
    outputs: Output | Sequence[Output],
    drawing: Drawing,
    options: DrawingOptions,
    workspace: Workspace,
    image: Picture | Cube | None = None,
) -> None:
    """Write one drawing, with the `options.lines`, to each output. It may be empty.

    `image` is the photograph that it was made from, if the tool has one.
    """
    if options.lines or options.underlay or drawing.has_symbols:
        drawing = drawing.loaded()
    if image and drawing.has_symbols:
        drawing = replace(drawing, surface=shapely.box(*image.raster.area_grid.bounds))
    drawing = with_lines(drawing, options, workspace, image.raster.grid if image else None)
    drawing = _in_style(drawing, options.style)
    outputs = [outputs] if isinstance(outputs, Output) else outputs
    drawn = drawing
    if any(output.suffix not in LAYERS for output in outputs):
        if drawing.has_symbols:
            drawn = as_condition_map(drawing, workspace.progress.note)
        drawn = _with_underlay(drawn, options, workspace, image)
        if options.scale:
            drawn = generalised(drawn, options.scale, workspace.progress)
    for output in outputs:
        _write(output, drawing if output.suffix in LAYERS else drawn, options, workspace)
