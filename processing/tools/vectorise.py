"""From any class raster to outlines."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Results, changed, tool
from ..framework.options import DrawingOptions, OutlineOptions, RasterOptions, SheetOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(OutlineOptions, SheetOptions, RasterOptions):
    input: str = shared.CLASS_RASTER
    smoothing: float = changed(OutlineOptions.smoothing, advanced=False)
    min_area: float = changed(OutlineOptions.min_area, advanced=False)
    regularise: bool = changed(OutlineOptions.regularise, advanced=False)
    pixel_size: float | None = shared.PIXEL_SIZE
    units: str = DrawingOptions.units
    local_origin: bool = DrawingOptions.local_origin
    hatches: bool = DrawingOptions.hatches
    underlay: str | None = DrawingOptions.underlay
    output: Output = shared.DRAWING


@tool(
    "Vectorise",
    shared.OUTLINES,
    _Options,
    polygon_count="Number of polygons",
    mean_departure="Mean departure from the surface",
    greatest_departure="Greatest departure from the surface",
)
def vectorise(options: _Options, job: Job) -> Results:
    """Trace a class map into polygons with no gaps and no overlaps, for GIS, CAD or print.

    Straight edges come out straight, curves as arcs and splines, and corners sharp. Each class keeps its area, unless
    you straighten frames and round circles.
    """
    from ..class_maps.outlining import outline_classes
    from ..drawing.added_lines import scale_with_lines
    from ..drawing.formats import check_format, write_drawing
    from ..images.classes import open_classes

    job.progress.stage("Reading the classes", 0.15)
    classes = open_classes(options, job.workspace)
    grid = classes.raster.grid
    scale = scale_with_lines(grid.scale, grid.crs, options.lines, job.workspace)
    classes = replace(classes, raster=replace(classes.raster, grid=replace(grid, scale=scale)))
    check_format(options.output, options, scale)
    job.progress.stage("Tracing", 0.5)
    drawing, departure = outline_classes(classes, options, until=0.8)
    job.progress.stage("Writing the outlines", 1)
    write_drawing(options.output, drawing, options, job.workspace)
    return {"polygon_count": drawing.polygon_count, "area_unit": scale.area_unit, **departure}
