"""The user's corrections to lines: what is erased, what is renamed, and what is drawn in."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import shapely

from ...algorithms.lines.editing import Edit, clipped, edited
from ...algorithms.lines.examples import UNWANTED
from ...algorithms.lines.strokes import Stroke
from ..framework.kept import Kept
from ..images.picture import Picture
from ..vector.damage import in_words_of, is_sound
from ..vector.image_field import on_image
from ..vector.labels import field_named
from ..vector.layers import read_layer
from ..vector.legend import Legend, check_count, matched
from ..vector.samples import Marks, marks_of
from .canvas import Canvas
from .options import CentreLineOptions
from .reading import unless_empty
from .tracing import MOST_KEPT, weight_of

_measured = Kept[list[Stroke]](MOST_KEPT, weight_of)


def read_corrections(options: CentreLineOptions, picture: Picture, legend: Legend) -> Marks:
    """In the picture's pixels, and perhaps none. Their legend is this one, and then any new kinds of line.

    Those named sound have the label `UNWANTED`.
    """
    source, raster = options.corrections, picture.raster
    layer = unless_empty(read_layer, source)
    if layer is None or not source:
        return Marks(legend, np.empty(0, object), np.empty(0, int), False)
    workspace, field = raster.workspace, field_named(layer, options.class_field or "")
    own = on_image(layer, raster.name)
    marks, _ = marks_of(layer, own, source, field, raster.grid, raster.name, workspace.progress, workspace.in_batch)
    kinds = [label for label in np.unique(marks.labels) if not is_sound(marks.legend[label].name)]
    extended, indices = matched(legend, in_words_of(legend, [marks.legend[label] for label in kinds]), marks.coded)
    check_count(len(extended), source)
    labels = np.full(len(marks.legend), UNWANTED)
    labels[kinds] = indices
    return replace(marks, legend=extended, labels=labels[marks.labels])


def corrected(
    strokes: list[Stroke],
    marks: Marks,
    canvas: Canvas,
    measure: Callable[[shapely.LineString, int], list[Stroke]],
    measuring: Hashable,
) -> list[Stroke]:
    """Within what the canvas shows. `measure` makes strokes of a line of a kind, by the settings `measuring`."""
    shapes, frame, identity = canvas.placed(marks.parts), canvas.frame, canvas.identity

    def edit(shape: shapely.Geometry, kind: int) -> Edit:
        if kind == UNWANTED or not isinstance(shape, shapely.LineString) or not shape.intersects(frame):
            return Edit(shape, kind)
        drawn = _measured.get((identity, measuring, shape.wkb, kind), lambda: measure(shape, kind))
        return Edit(shape, kind, [stroke._replace(kind=kind) for stroke in drawn])

    return clipped(list(edited(strokes, list(map(edit, shapes, marks.labels.tolist())))), frame)
