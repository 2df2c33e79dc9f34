"""From polygons to a drawing."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Export to CAD",
    shared.OUTLINES,
    Parameter("input", Kind.LAYER, "Polygons", required=True),
    replace(shared.CLASS_FIELD, parent="input"),
    replace(shared.PIXEL_SIZE, help="For polygons on a picture with no true scale: the length of one of their units."),
    *(replace(parameter, advanced=False) for parameter in shared.DRAWING_OPTIONS),
    Parameter(
        "whole_underlay",
        Kind.SWITCH,
        "Keep the photograph outside the polygons too",
        "Otherwise it is cut to them, so that what was masked out is not passed on.",
        False,
    ),
    *shared.SHEET_OPTIONS,
    replace(shared.DRAWING, kind=Kind.FILE_OUT, label="Drawing", choices=(*shared.CAD, ".svg", ".pdf", *shared.LAYERS)),
    polygon_count="Number of polygons",
)
def export_cad(job: Job) -> dict[str, Any]:
    """Write polygons, for example after editing them in QGIS, as DXF, DWG, SVG or a PDF sheet.

    Each class gets a layer in the colour of the field 'colour'. Arcs become true arcs again, and areas are measured
    anew.
    """
    from ..drawing.formats import check_format, write_drawing
    from ..drawing.reading import read_drawing

    job.stage("Reading the polygons", 0.3)
    drawing = read_drawing(job)
    check_format(job, "output", drawing.scale)
    job.stage("Writing the outlines", 1)
    write_drawing(job, "output", drawing)
    return {"polygon_count": len(drawing.polygons), "area_unit": drawing.scale.area_unit}
