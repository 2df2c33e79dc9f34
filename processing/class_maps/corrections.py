"""The user's corrections: a point relabels the polygon under it, and a polygon or line overwrites what it covers."""

from dataclasses import replace
from typing import Protocol

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.outlines.drawing import draw_polygons
from ...algorithms.outlines.flood_fill import ConflictError, flood_fill, seeds_of
from ..framework.messages import UserError
from ..framework.workspace import Workspace
from ..georeferencing.grid import blocks
from ..raster.raster import Raster
from ..vector.damage import in_words_of
from ..vector.image_field import on_image
from ..vector.labels import field_named
from ..vector.layers import read_layer
from ..vector.legend import Legend, check_count, matched
from ..vector.rasterize import Rasterizer
from ..vector.samples import Marks, marks_of
from .kinds import is_condition_legend
from .outlining import traced
from .stored_map import StoredMap


class Corrected(Protocol):
    """The options of a tool that takes corrections."""

    corrections: str | None
    corrections_field: str | None
    class_field: str | None


def read_corrections(options: Corrected, raster: Raster, legend: Legend) -> Marks | None:
    """This image's `corrections` on the output's pixels. Their legend is the map's, and then any new classes."""
    source = options.corrections
    if not source:
        return None
    workspace = raster.workspace
    layer = read_layer(source)
    field = options.corrections_field or field_named(layer, options.class_field or "")
    own = on_image(layer, raster.name)
    marks, _ = marks_of(layer, own, source, field, raster.grid, raster.name, workspace.progress, workspace.in_batch)
    theirs = in_words_of(legend, marks.legend) if is_condition_legend(legend) else marks.legend
    extended, indices = matched(legend, theirs, marks.coded)
    check_count(len(extended), source)
    parts = shapely.transform(marks.parts, lambda xy: xy - (raster.area.col_off, raster.area.row_off))
    marks = replace(marks, legend=extended, parts=parts, labels=np.array(indices)[marks.labels])
    marks = marks.of_classes(np.union1d(np.arange(len(legend)), marks.labels))
    added = [entry.name for entry in marks.legend[len(legend) :]]
    if added:
        workspace.progress.note("The corrections add the classes: {names}.", names=", ".join(added))
    return marks


def apply_points(stored: StoredMap, points: Array, labels: Array, smoothing: float, workspace: Workspace) -> None:
    """Give each point's label to the polygon that it lies in, as that is drawn with this `smoothing`."""

    def draw() -> tuple[Array, Array]:
        shown = ((window, chunk.labels, chunk.coverage) for window, chunk in stored.chunks())
        tiles = traced(shown, stored.grid, smoothing, workspace)
        return draw_polygons(tiles, stored.shape, smoothing=smoothing, each=workspace.each)

    seeds = seeds_of(stored, points, labels, draw if smoothing else None)
    try:
        for box, new in flood_fill(stored, seeds, exact=not smoothing):
            stored.correct(Window.from_slices(*box), new)
    except ConflictError as conflict:
        row, column = conflict.args
        x, y = stored.grid.transform @ (column, row)
        raise UserError(
            "Two correction points give different classes to the one region near {x:.10g}, {y:.10g}. Remove one, or "
            "draw polygons.",
            x=x,
            y=y,
        ) from None


def apply_shapes(stored: StoredMap, shapes: Rasterizer, labels: Array) -> None:
    """Overwrite what polygons and lines cover, the later over the earlier."""
    for window in blocks(stored.grid.whole):
        stored.correct(window, shapes.rasterize(window, labels))
