"""Tracing a class map as its cells go by, and drawing it."""

from collections.abc import Iterable, Iterator

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.outlines.drawing import draw_polygons
from ...algorithms.outlines.tracing import MARGIN, Traced, trace_tile
from ..drawing.drawing import Drawing
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import Grid, moved
from ..vector.legend import Legend

MOST_RUNS = 20_000_000
Cell = tuple[Window, Array, Array | None]
"""A window, its labels, and their firmness if it is known."""


def _with_margins(cells: Iterable[Cell], grid: Grid) -> Iterator[tuple[tuple[int, int], Array]]:
    """Tiles of (labels, firmness) with their margins. They lag behind the cells, so need none that is yet to come."""
    lag = 2 * MARGIN
    above, beside = np.full((2, lag, grid.width), -1, np.int16), np.empty(0, np.int16)
    for window, labels, coverage in cells:
        (top, bottom), (left, right) = window.toranges()
        last_row, last_column = bottom == grid.height, right == grid.width
        tile = np.full(
            (2, lag + window.height + MARGIN * last_row, lag + window.width + MARGIN * last_column), -1, np.int16
        )
        tile[:, :lag, lag : lag + window.width] = above[:, :, left:right]
        tile[0, lag : lag + window.height, lag : lag + window.width] = labels
        tile[1, lag : lag + window.height, lag : lag + window.width] = 255 if coverage is None else coverage
        if left:
            tile[:, :, :lag] = beside
        above[:, :, left:right] = tile[:, window.height : window.height + lag, lag : lag + window.width]
        beside = tile[:, :, window.width : window.width + lag]
        tile = tile[:, max(MARGIN - top, 0) :, max(MARGIN - left, 0) :]
        if min(tile.shape[1:]) > lag:
            yield (max(top - MARGIN, 0), max(left - MARGIN, 0)), tile


def check_min_area(job: Job) -> None:
    """A fraction can only have been meant in square metres."""
    if 0 < job.min_area < 1:
        raise UserError(
            "'min_area' counts pixels, so {value:g} would remove nothing. Give a number of pixels.", value=job.min_area
        )


def pixel_polygons(
    job: Job,
    cells: Iterable[Cell],
    grid: Grid,
    *,
    min_area: float = 0,
    colours: Array | None = None,
    until: float | None = None,
) -> tuple[Array, Array]:
    """Polygons in pixel coordinates, by the job's `smoothing`, and their labels. Cells come in reading order.

    If they are fitted in a stage of their own, the run is `until` done after it.
    """

    def trace(placed: tuple[tuple[int, int], Array]) -> Traced:
        corner, (labels, coverage) = placed
        return trace_tile(labels, corner, grid.shape, coverage=coverage.astype(np.uint8), exact=not job.smoothing)

    def traced() -> Iterator[Traced]:
        runs = 0
        for tile in job.each(trace, _with_margins(cells, grid)):
            runs += len(tile.boundaries.runs)
            if runs > MOST_RUNS:
                raise UserError(
                    "The class map has over 20 million boundaries, which is too many to draw. Work on it in parts, "
                    "with 'extent'."
                )
            yield tile
        if until:
            job.stage("Fitting outlines", until)

    return draw_polygons(
        traced(), grid.shape, smoothing=job.smoothing, min_area=min_area, colours=colours, each=job.each
    )


def outline(job: Job, cells: Iterable[Cell], grid: Grid, legend: Legend, until: float, sieved: bool = False) -> Drawing:
    """The drawing of cells that come in reading order. The job's `min_area` is applied unless they are `sieved`."""
    check_min_area(job)
    colours = np.array([entry.rgb for entry in legend])
    min_area = 0 if sieved else job.min_area
    polygons, labels = pixel_polygons(job, cells, grid, min_area=min_area, colours=colours, until=until)
    return Drawing(moved(polygons, grid.transform), labels, legend, grid.crs, grid.scale)
