"""The user's corrections: a point relabels the region under it, and a polygon or line overwrites what it covers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import rasterio
import shapely
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.regions import regions_of
from ...algorithms.segmentation.labelling import Labelling
from ..job import Job
from ..messages import UserError
from ..reading.burning import Stencil
from ..reading.grid import grown, overlap, within
from ..reading.legend import Legend, check_count, matched
from ..reading.raster import Raster
from ..reading.samples import Marks, read_marks
from ..writing.geotiff import new_raster

Cells = Iterable[tuple[Window, Labelling]]


def read_corrections(job: Job, raster: Raster, legend: Legend) -> Marks:
    """The job's `corrections` on the output's pixels. Their legend is the map's, and then any new classes."""
    marks = read_marks(job, job.corrections, job.corrections_field, raster.grid, job.values.get("class_field"))
    extended, indices = matched(legend, marks.legend, marks.coded)
    check_count(len(extended), job.corrections)
    if len(extended) > len(legend):
        job.note(
            "The corrections add the classes: {names}.",
            names=", ".join(entry.name for entry in extended[len(legend) :]),
        )
    parts = shapely.transform(marks.parts, lambda xy: xy - (raster.area.col_off, raster.area.row_off))
    return replace(marks, legend=extended, parts=parts, labels=np.array(indices)[marks.labels])


def _regions(source: DatasetReader, window: Window) -> tuple[Array, Array, Window]:
    """Labels and regions of a cell with a rim of one pixel, and their window."""
    seen = overlap(grown(window, 1), Window(0, 0, source.width, source.height))
    labels = source.read(1, window=seen)
    return labels, regions_of(labels)[0], seen


def _flood(source: DatasetReader, windows: list[Window], seeds: Array) -> list[dict[int, int]]:
    """For each cell, the new label of every region that joins a seed (row, column, label), through any other cells."""
    edges = np.array([np.ravel(window.toranges()) for window in windows])
    chosen: list[dict[int, int]] = [{} for _ in windows]
    while len(seeds):
        (row, column, _), (rows, columns, _) = seeds[0], seeds.T
        i = np.flatnonzero(
            (edges[:, 0] <= row) & (row < edges[:, 1]) & (edges[:, 2] <= column) & (column < edges[:, 3])
        )[0]
        here = (edges[i, 0] <= rows) & (rows < edges[i, 1]) & (edges[i, 2] <= columns) & (columns < edges[i, 3])
        labels, regions, seen = _regions(source, windows[i])
        rim = np.ones(regions.shape, bool)
        rim[within(windows[i], seen).toslices()] = False
        (rim_rows, rim_columns), onward = np.nonzero(rim), [seeds[~here]]
        for y, x, label in (seeds[here] - (seen.row_off, seen.col_off, 0)).tolist():
            region = regions[y, x]
            if labels[y, x] >= 0 and region not in chosen[i]:
                chosen[i][region], reached = label, regions[rim_rows, rim_columns] == region
                onward.append(
                    np.c_[rim_rows + seen.row_off, rim_columns + seen.col_off, np.full(len(reached), label)][reached]
                )
            elif chosen[i].get(region, label) != label:
                x, y = source.transform @ (x + seen.col_off, y + seen.row_off)
                raise UserError(
                    "Two correction points give different classes to the one region near {x:.10g}, {y:.10g}. Remove "
                    "one, or draw polygons.",
                    x=x,
                    y=y,
                )
        seeds = np.concatenate(onward)
    return chosen


def _overwritten(labelling: Labelling, new: Array) -> Labelling:
    """The user is sure. No-data stays no-data."""
    labels, confidence, firmness = labelling
    changed = (new >= 0) & (labels >= 0)
    return Labelling(
        np.where(changed, new, labels).astype(np.int16), np.where(changed, 100, confidence).astype(np.uint8), firmness
    )


def _relabelled(job: Job, cells: Cells, raster: Raster, seeds: Array) -> Iterator[tuple[Window, Labelling]]:
    """A region may run through any cells, so the whole map is put aside first."""
    path, windows = job.scratch / "uncorrected.tif", []
    with new_raster(job, path, raster.area_grid, 3, np.int16, zlevel=1) as target:
        for window, (labels, confidence, firmness) in cells:
            target.write(
                np.stack([labels, confidence, np.full_like(confidence, 255) if firmness is None else firmness]),
                window=window,
            )
            windows.append(window)
    with rasterio.open(path) as source:
        for window, chosen in zip(windows, _flood(source, windows, seeds), strict=True):
            labels, confidence, firmness = source.read(window=window)
            labelling = Labelling(labels, confidence.astype(np.uint8), firmness.astype(np.uint8))
            if chosen:
                _, regions, seen = _regions(source, window)
                new = np.full(regions.max() + 1, -1)
                new[list(chosen)] = list(chosen.values())
                labelling = _overwritten(labelling, new[regions[within(window, seen).toslices()]])
            yield window, labelling


def corrected(job: Job, cells: Cells, raster: Raster, marks: Marks) -> Iterator[tuple[Window, Labelling]]:
    """The cells with first the points applied, and then the polygons and lines in their order."""
    points = shapely.get_dimensions(marks.parts) == 0
    seeds = np.c_[np.floor(shapely.get_coordinates(marks.parts[points])[:, ::-1]), marks.labels[points]].astype(
        np.int64
    )
    seeds = seeds[((seeds[:, :2] >= 0) & (seeds[:, :2] < raster.area_grid.shape)).all(1)]
    stencil = Stencil(marks.parts[~points])
    for window, labelling in _relabelled(job, cells, raster, seeds) if len(seeds) else cells:
        yield window, _overwritten(labelling, stencil.burn(window, marks.labels[~points]))
