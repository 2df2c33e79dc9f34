"""From any class raster to outlines."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Vectorise",
    shared.OUTLINES,
    shared.CLASS_RASTER,
    *(replace(parameter, advanced=False) for parameter in shared.OUTLINE_OPTIONS),
    shared.PIXEL_SIZE,
    *shared.DRAWING_OPTIONS,
    *shared.SHEET_OPTIONS,
    shared.DRAWING,
    *shared.RASTER_OPTIONS,
    polygon_count="Number of polygons",
)
def vectorise(job: Job) -> dict[str, Any]:
    """Trace a class map into polygons with no gaps and no overlaps, for GIS, CAD or print.

    Straight edges come out straight, curves as arcs, and corners sharp. Each class keeps its area.
    """
    from ..class_maps.outlining import outline
    from ..drawing.formats import check_format, write_drawing
    from ..images.classes import open_classes

    job.stage("Reading the classes", 0.15)
    classes = open_classes(job)
    grid = classes.raster.area_grid
    check_format(job, "output", grid.scale)
    job.stage("Tracing", 0.5)
    cells = ((window, labels, None) for window, labels in classes.raster.map(job, classes.read))
    drawing = outline(job, cells, grid, classes.legend, 0.8)
    job.stage("Writing the outlines", 1)
    write_drawing(job, "output", drawing)
    return {"polygon_count": len(drawing.polygons), "area_unit": grid.scale.area_unit}
