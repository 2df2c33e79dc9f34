"""Tracing a class map as its chunks go by, and drawing it."""

from collections.abc import Iterable, Iterator

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.outlines.drawing import draw_polygons
from ...algorithms.outlines.margins import trace_padded, with_margins
from ...algorithms.outlines.tracing import Traced
from ..drawing.drawing import Drawing
from ..framework.messages import UserError
from ..framework.options import OutlineOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK, Grid, moved
from ..images.classes import ClassRaster
from ..vector.legend import Legend

MOST_RUNS = 20_000_000
LabelChunks = Iterable[tuple[Window, Array, Array | None]]
"""Windows in reading order, their labels, and their sub-pixel coverage if it is known."""


def check_min_area(min_area: float) -> None:
    """A fraction can only have been meant in square metres."""
    if 0 < min_area < 1:
        raise UserError(
            "'min_area' counts pixels, so {value:g} would remove nothing. Give a number of pixels.", value=min_area
        )


def traced(chunks: LabelChunks, grid: Grid, smoothing: float, workspace: Workspace) -> Iterator[Traced]:
    """The tiles that `draw_polygons` takes, traced in the workspace's threads."""
    placed = (((window.row_off, window.col_off), labels, coverage) for window, labels, coverage in chunks)
    padded = with_margins(placed, grid.shape)
    runs = 0
    for tile in workspace.each(lambda one: trace_padded(one, grid.shape, exact=not smoothing), padded):
        runs += len(tile.boundaries.runs)
        if runs > MOST_RUNS:
            raise UserError(
                "The class map has over 20 million boundaries, which is too many to draw. Work on it in parts, with "
                "'extent'."
            )
        yield tile


def outline(
    chunks: LabelChunks, grid: Grid, legend: Legend, options: OutlineOptions, workspace: Workspace, until: float
) -> Drawing:
    """The map's polygons. Fitting them is a stage of its own, after which the run is `until` done."""

    def tiles() -> Iterator[Traced]:
        yield from traced(chunks, grid, options.smoothing, workspace)
        workspace.progress.stage("Fitting outlines", until)

    check_min_area(options.min_area)
    colours = np.array([entry.rgb for entry in legend])
    polygons, labels = draw_polygons(
        tiles(),
        grid.shape,
        smoothing=options.smoothing,
        min_area=options.min_area,
        colours=colours,
        each=workspace.each,
    )
    return Drawing(moved(polygons, grid.transform), labels, legend, grid.crs, grid.scale)


def outline_classes(classes: ClassRaster, options: OutlineOptions, until: float) -> Drawing:
    """`outline` of a class raster."""
    raster = classes.raster
    # Where two neighbours suit a speck equally, the choice can depend on where their boundaries were cut.
    block = BLOCK if options.min_area > 1 else None
    read = raster.map_chunks(lambda chunk: classes.read(chunk.window), block=block)
    chunks = ((window, labels, None) for window, labels in read)
    return outline(chunks, raster.area_grid, classes.legend, options, raster.workspace, until)
