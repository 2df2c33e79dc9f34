"""From a layer to a drawing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import SheetOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(SheetOptions):
    input: str = parameter(Kind.LAYER, "Polygons, lines or points", required=True)
    class_field: str | None = changed(shared.CLASS_FIELD, parent="input")
    legend: str | None = shared.LEGEND
    pixel_size: float | None = changed(
        shared.PIXEL_SIZE, help="For a layer on a picture with no true scale: the length of one of its units."
    )
    whole_underlay: bool = parameter(
        Kind.SWITCH,
        "Keep the photograph outside the polygons too",
        "Otherwise it is cut to them, so that what was masked out is not passed on.",
        False,
        advanced=True,
    )
    output: Output = changed(
        shared.DRAWING, kind=Kind.FILE_OUT, label="Drawing", choices=(*shared.CAD, ".svg", ".pdf", *shared.LAYERS)
    )


@tool("Export to CAD", shared.OUTLINES, _Options, polygon_count="Number of polygons")
def export_cad(options: _Options, job: Job) -> Results:
    """Write polygons, lines and points, for example after editing them in QGIS, as DXF, DWG, SVG or a PDF sheet.

    Each class gets a layer in the colour of the field 'colour'. The arcs of polygons become true arcs again, and areas
    are measured anew. With a legend it is a condition map: each kind of damage has its symbol, the heavier the worse
    its field 'severity' is.
    """
    from ..drawing.added_lines import scale_with_lines
    from ..drawing.condition import with_symbols
    from ..drawing.formats import check_format, write_drawing
    from ..drawing.reading import as_coverage, read_drawing
    from ..drawing.redrawn_edges import without_drawn_edges

    job.progress.stage("Reading the layer", 0.3)
    is_layer = options.output.suffix in shared.LAYERS
    drawing = read_drawing(options.input, options.class_field, options.pixel_size, job.progress, square=is_layer)
    drawing = drawing.rescaled(scale_with_lines(drawing.scale, drawing.crs, options.lines, job.workspace))
    drawing = as_coverage(with_symbols(without_drawn_edges(drawing), options.legend, job.progress.note))
    check_format(options.output, options, drawing.scale)
    job.progress.stage("Writing the outlines", 1)
    write_drawing(options.output, drawing, options, job.workspace)
    return {"polygon_count": len(drawing.polygons), "area_unit": drawing.scale.area_unit}
