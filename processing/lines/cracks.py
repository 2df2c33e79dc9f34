"""From a picture, and perhaps samples, to its cracks as a drawing."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from ...algorithms.lines.cracks import find_cracks, greatest_width, mean_width, outstanding, trimmed, width_in_middle
from ...algorithms.lines.examples import UNWANTED
from ...algorithms.lines.stitching import with_junctions
from ...algorithms.lines.strokes import Stroke
from ..drawing.drawing import Drawing
from ..framework.messages import UserError, tr
from ..georeferencing.grid import moved
from ..vector.damage import symbolised
from ..vector.legend import Entry, Legend
from .canvas import Canvas
from .crack_context import learn_context
from .layer import narrowing
from .teaching import MOST_KINDS, Lesson, marked_kinds
from .tracing import in_blocks

_TOLERANCE = 0.1
"""Pixels of the canvas, within which vertices are left out."""
_ON = 3
"""Pixels of the canvas, within which a sample lies on a crack."""


class Search(NamedTuple):
    """How faint and how wide the cracks may be. The width is in the canvas's pixels."""

    detail: float
    widest: float


def _untaught(canvas: Canvas, search: Search) -> list[Stroke]:
    return outstanding(in_blocks(canvas, lambda view: find_cracks(view, *search))[0])


def _taught(canvas: Canvas, lesson: Lesson, search: Search) -> list[Stroke]:
    """Each is of the kind that most of it is like. Lines far wider than any that is marked are left."""
    clicks = [click for label in lesson.wanted for click in lesson.clicks(label, canvas.reduction)]
    widest = min(2.5 * max((width_in_middle(click.view) for click in clicks), default=np.inf), search.widest)
    context = learn_context(lesson, canvas, [])
    (cracks,) = in_blocks(canvas, lambda view: find_cracks(view, search.detail, widest, context.over(view)))
    return [crack._replace(kind=int(context.at(crack).mean(0).argmax())) for crack in cracks]


def _unlike_sound(canvas: Canvas, lesson: Lesson, search: Search) -> list[Stroke]:
    """The cracks that are found without samples, less the stretches that are like the sound ones."""
    cracks = _untaught(canvas, search)
    is_here = lesson.is_on(canvas.picture)
    there = cracks if is_here else _untaught(Canvas(lesson.picture, canvas.reduction), search)
    if not (cracks and there):
        return cracks
    context = learn_context(lesson, canvas, there)
    return [part for crack in cracks for part in trimmed(crack, 3 * context.at(crack)[:, 0] + 1)]


def _as_marked(cracks: list[Stroke], canvas: Canvas, lesson: Lesson) -> list[Stroke]:
    """A sample has the last word on the line that it lies on. One with samples of both sorts stays."""
    stated = marked_kinds(lesson, canvas, cracks)
    wanted = shapely.STRtree(canvas.placed(lesson.marks.parts[np.isin(lesson.marks.labels, lesson.wanted)]))
    kept = []
    for number, crack in enumerate(cracks):
        if stated.get(number) != UNWANTED:
            kept.append(crack._replace(kind=stated.get(number, crack.kind)))
        elif len(wanted.query(shapely.linestrings(crack.xy), "dwithin", _ON)):
            kept.append(crack)
    return kept


def mapped_cracks(canvas: Canvas, lesson: Lesson | None, search: Search) -> list[Stroke]:
    """In the canvas's pixels, with branches carried on to their stems."""
    if not lesson:
        return with_junctions(_untaught(canvas, search))
    cracks = (_taught if lesson.wanted else _unlike_sound)(canvas, lesson, search)
    return with_junctions(_as_marked(cracks, canvas, lesson) if lesson.is_on(canvas.picture) else cracks)


def crack_legend(canvas: Canvas, lesson: Lesson | None, source: str) -> Legend:
    """The kinds that the samples name, or else only cracks, with the symbols of the legend `source`."""
    kinds = [lesson.marks.legend[label] for label in lesson.wanted] if lesson else []
    if len(kinds) > MOST_KINDS:
        raise UserError(
            "The samples name {count} kinds of line, and at most {most} can be traced. Check 'class_field'.",
            count=len(kinds),
            most=MOST_KINDS,
        )
    return symbolised(kinds or [Entry(1, tr("crack"), "")], source, canvas.picture.raster.workspace.progress.note)


def _direction(xy: Array) -> float:
    """Of the principal axis of points on the map, in degrees anticlockwise from x, from 0 up to 180."""
    places = (xy - xy.mean(0)) @ (1, 1j)
    return float(np.round(np.angle((places**2).sum(), deg=True) / 2, 1) % 180)


def crack_drawing(cracks: list[Stroke], canvas: Canvas, legend: Legend) -> Drawing:
    """Each crack is one line, with its mean `width`, its `max_width` and its `direction`."""
    grid = canvas.picture.raster.grid
    pixel = canvas.reduction * grid.pixel_area**0.5
    lines = np.array([shapely.linestrings(crack.xy) for crack in cracks], object)
    true_size = grid.scale.x, grid.scale.y
    table = {
        "width": [mean_width(crack) * pixel * narrowing(crack, canvas) for crack in cracks],
        "max_width": [greatest_width(crack) * pixel * narrowing(crack, canvas) for crack in cracks],
        "direction": [_direction(shapely.get_coordinates(line) * true_size) for line in moved(lines, canvas.transform)],
    }
    geometries = moved(shapely.simplify(lines, _TOLERANCE), canvas.transform)
    kinds = np.array([crack.kind for crack in cracks], int)
    return Drawing(geometries, kinds, legend, grid.crs, grid.scale, pd.DataFrame(table, dtype=float))
