"""Tracing a class map as its chunks go by, and drawing it."""

from collections.abc import Iterable, Iterator

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.outlines.drawing import Outlining
from ...algorithms.outlines.margins import trace_padded, with_margins
from ...algorithms.outlines.ruled_knots import Departure
from ...algorithms.outlines.tracing import Traced
from ..drawing.drawing import Drawing
from ..drawing.spool import Spool
from ..drawing.stored_polygons import StoredPolygons
from ..framework.declaration import Results
from ..framework.messages import UserError
from ..framework.options import OutlineOptions
from ..framework.progress import Progress
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK, Grid
from ..images.classes import ClassRaster
from ..vector.legend import Legend

MOST_RUNS = 20_000_000
"""Of a map that is held whole, to regularise it or to absorb its specks."""
MOST_REGIONS = 10_000_000
"""Of any map. A few numbers are held for each."""
LabelChunks = Iterable[tuple[Window, Array, Array | None]]
"""Windows in reading order, their labels, and their sub-pixel coverage if it is known."""


def check_min_area(min_area: float) -> None:
    """A fraction can only have been meant in square metres."""
    if 0 < min_area < 1:
        raise UserError(
            "'min_area' counts pixels, so {value:g} would remove nothing. Give a number of pixels.", value=min_area
        )


def check_outlines(options: OutlineOptions) -> None:
    """Refuse settings with which no outlines can be drawn."""
    check_min_area(options.min_area)
    if options.regularise and not options.smoothing:
        raise UserError(
            "A 'smoothing' of 0 keeps the exact pixel edges, so nothing can be straightened. Give a 'smoothing' of 1, "
            "or turn 'regularise' off."
        )


def traced(chunks: LabelChunks, grid: Grid, smoothing: float, workspace: Workspace) -> Iterator[Traced]:
    """The tiles that `draw_polygons` takes, traced in the workspace's threads."""
    placed = (((window.row_off, window.col_off), labels, coverage) for window, labels, coverage in chunks)
    padded = with_margins(placed, grid.shape)
    return workspace.each(lambda one: trace_padded(one, grid.shape, exact=not smoothing), padded)


def _few_enough(tiles: Iterable[Traced], is_held_whole: bool) -> Iterator[Traced]:
    runs = regions = 0
    for tile in tiles:
        runs += len(tile.boundaries.runs)
        regions += len(tile.boundaries.classes)
        if regions > MOST_REGIONS:
            raise UserError(
                "The class map has over 10 million regions, which is too many to draw. Work on it in parts, with "
                "'extent'."
            )
        if is_held_whole and runs > MOST_RUNS:
            raise UserError(
                "The class map has over 20 million boundaries, which is too many to draw. Work on it in parts, with "
                "'extent'."
            )
        yield tile


def _stated(departure: Departure, grid: Grid, progress: Progress) -> Results:
    """Note by how much regularising left the surface, and give that in the unit of the grid's scale."""
    pixel = float(np.sqrt(grid.pixel_area))
    factor, unit = (1000, "mm") if grid.scale.unit == "m" else (1, grid.scale.unit)
    if departure.share:
        progress.note(
            "{share:.0f}% of the outlines' length was made straight or round. There it departs from the surface by "
            "{mean:.3g} {unit} on average, and by {greatest:.3g} {unit} at most.",
            share=max(100 * departure.share, 1),
            mean=factor * pixel * departure.mean,
            greatest=factor * pixel * departure.greatest,
            unit=unit,
        )
    else:
        progress.note("No straight edge or circle was found, so the outlines follow the surface everywhere.")
    return {"mean_departure": pixel * departure.mean, "greatest_departure": pixel * departure.greatest}


def stored_outline(
    chunks: LabelChunks, grid: Grid, legend: Legend, options: OutlineOptions, workspace: Workspace, until: float
) -> tuple[Drawing, Results]:
    """The map's polygons, `stored` on disk. If they are regularised: also the figures of their departure, and a note.

    Fitting them is a stage of its own, after which the run is `until` done.
    """
    check_outlines(options)
    tiles = traced(chunks, grid, options.smoothing, workspace)
    outlining = Outlining(
        _few_enough(tiles, options.regularise or options.min_area > 1),
        grid.shape,
        smoothing=options.smoothing,
        min_area=options.min_area,
        regularise=options.regularise,
        colours=np.array([entry.rgb for entry in legend]),
        each=workspace.each,
        ahead=workspace.ahead,
        shelf=Spool(workspace),
    )
    workspace.progress.stage("Fitting outlines", until)
    polygons = StoredPolygons(grid.transform, len(legend), workspace)
    for rings, labels in outlining:
        workspace.progress.pulse()
        polygons.add(rings, labels)
    figures = _stated(outlining.departure, grid, workspace.progress) if options.regularise else {}
    stored = polygons if polygons.counts.any() else None
    return Drawing(np.empty(0, object), np.empty(0, np.int16), legend, grid.crs, grid.scale, stored=stored), figures


def outline(
    chunks: LabelChunks, grid: Grid, legend: Legend, options: OutlineOptions, workspace: Workspace, until: float
) -> tuple[Drawing, Results]:
    """`stored_outline`, with the polygons in memory."""
    drawing, figures = stored_outline(chunks, grid, legend, options, workspace, until)
    return drawing.loaded(), figures


def outline_classes(classes: ClassRaster, options: OutlineOptions, until: float) -> tuple[Drawing, Results]:
    """`stored_outline` of a class raster."""
    raster = classes.raster
    # Where two neighbours suit a speck equally, the choice can depend on where their boundaries were cut.
    block = BLOCK if options.min_area > 1 else None
    read = raster.map_chunks(lambda chunk: classes.read(chunk.window), block=block)
    chunks = ((window, labels, None) for window, labels in read)
    return stored_outline(chunks, raster.area_grid, classes.legend, options, raster.workspace, until)
