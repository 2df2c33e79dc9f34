"""Cracks that the user has pointed out or corrected, and all cracks as a drawing."""

import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from ...algorithms.lines.cracks import (
    crack_along,
    crack_under,
    greatest_width,
    mean_width,
)
from ...algorithms.lines.rough_paths import as_drawn, follow_rough_path
from ...algorithms.lines.seen_cracks import seen_along
from ...algorithms.lines.strokes import Stroke
from ..drawing.drawing import Drawing
from ..framework.messages import tr
from ..georeferencing.grid import moved
from ..vector.legend import Entry, Legend
from ..vector.samples import Marks
from .canvas import Canvas
from .corrections import corrected
from .guides import along_guides, each_stretch_once
from .layer import narrowing
from .teaching import Lesson

_TOLERANCE = 0.1
"""Pixels of the canvas, within which vertices are left out."""


def _along_guides(canvas: Canvas, guides: str) -> list[Stroke]:
    def follow(rough: shapely.LineString) -> tuple[list[Stroke], bool]:
        return seen_along(rough, follow_rough_path(canvas.look, rough, crack_along))

    found, note = along_guides(guides, canvas, follow), canvas.picture.raster.workspace.progress.note
    if blank := sum(not cracks for cracks, _ in found):
        note(
            "No crack was seen along {count} of the guides. Put both ends on the crack. If it is too faint to be "
            "followed, draw it in 'corrections'.",
            count=blank,
        )
    if broken := sum(has_gaps for cracks, has_gaps in found if cracks):
        note("Along {count} of the guides a crack was seen only in part. The rest was left out.", count=broken)
    return each_stretch_once(cracks for cracks, _ in found)


def followed_cracks(canvas: Canvas, lesson: Lesson | None, guides: str) -> list[Stroke]:
    """The crack along each rough path, of the kind of the nearest sample."""
    cracks = _along_guides(canvas, guides)
    if not (lesson and lesson.wanted and lesson.is_on(canvas.picture)):
        return cracks
    samples = [shapely.geometrycollections(canvas.placed(lesson.shapes(label))) for label in lesson.wanted]
    distances = [shapely.distance(shapely.linestrings(crack.xy), samples) for crack in cracks]
    return [crack._replace(kind=int(own.argmin())) for crack, own in zip(cracks, distances, strict=True)]


def corrected_cracks(cracks: list[Stroke], corrections: Marks, canvas: Canvas) -> list[Stroke]:
    """After the corrections, and within the extent."""
    return corrected(cracks, corrections, canvas, lambda line, _: as_drawn(canvas.look, line, crack_under), "cracks")


def crack_kinds(lesson: Lesson | None) -> Legend:
    """Those that the samples name, or else only cracks."""
    if not (lesson and lesson.wanted):
        return [Entry(1, tr("crack"), "")]
    lesson.check_kinds()
    return [lesson.marks.legend[label] for label in lesson.wanted]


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
