"""Samples of lines: the kinds that they teach, and the names that they give to strokes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.lines.calibration import MOST_REDUCTION, demands_for, reduction_for, usual_contrast
from ...algorithms.lines.examples import UNWANTED, Click, Examples, learn_ink
from ...algorithms.lines.inks import FIELDS
from ...algorithms.lines.strokes import Stroke, all_points
from ...algorithms.lines.tracking import Demands
from ..framework.messages import UserError
from ..images.picture import Picture
from ..vector.damage import is_sound
from ..vector.legend import LINE, POLYGON, Entry, has_own_colours, hex_colour
from ..vector.samples import Marks
from .canvas import Canvas
from .settings import Kind, Settings

MOST_KINDS = 12
_MOST_CLICKS, _CLICKS_FOR_WIDTH = 24, 4
_SIDE = 96


class Lesson(NamedTuple):
    """The samples on a picture, in its pixels."""

    picture: Picture
    marks: Marks

    @property
    def wanted(self) -> list[int]:
        """The labels of the classes that are to be traced."""
        labels = np.unique(self.marks.labels).tolist()
        return [label for label in labels if not is_sound(self.marks.legend[label].name)]

    def is_on(self, picture: Picture) -> bool:
        """Whether the samples were drawn on that picture."""
        return Path(self.picture.raster.name) == Path(picture.raster.name)

    def shapes(self, label: int | None) -> Array:
        """The samples of a class or, for None, of what is not wanted."""
        chosen = ~np.isin(self.marks.labels, self.wanted) if label is None else self.marks.labels == label
        return np.asarray(self.marks.parts[chosen])

    def clicks(self, label: int | None, reduction: float, most: int = _MOST_CLICKS) -> list[Click]:
        """Some places on those samples: a few along each line, and one on anything else."""
        canvas = Canvas(self.picture, reduction, whole=True)
        shapes = canvas.placed(self.shapes(label))
        is_line = shapely.get_dimensions(shapes) == LINE
        along = shapely.line_interpolate_point(shapes[is_line, None], [0.2, 0.5, 0.8], normalized=True).ravel()
        places = shapely.get_coordinates([*shapely.point_on_surface(shapes[~is_line]), *along])
        clicks = []
        for x, y in places[:: max(-(-len(places) // most), 1)].tolist():
            view = canvas.view(Window(int(x) - _SIDE // 2, int(y) - _SIDE // 2, _SIDE, _SIDE))
            clicks += [Click(view, x, y)] * bool(view.valid[_SIDE // 2, _SIDE // 2])
        return clicks


def _width(lesson: Lesson, label: int, demands: Demands) -> float | None:
    """Of a class's lines, in the picture's pixels, at the size at which they stand out best."""
    best, width, reduction = 0.0, None, 1
    while reduction == 1 or (reduction <= MOST_REDUCTION and min(lesson.picture.raster.grid.shape) >= 64 * reduction):
        clicks = lesson.clicks(label, reduction, _CLICKS_FOR_WIDTH)
        _, lines, fit = learn_ink(clicks, demands) if clicks else (None, [], 0.0)
        # In a reduced picture any band of colour is a line, so it has to fit much better.
        if fit > 1.3 * best:
            best, width = fit, float(np.median(all_points(lines)["width"])) * reduction
        elif best and width and width < 2 * reduction:
            break
        reduction *= 2
    return width


def _entry(marks: Marks, label: int, lines: list[Stroke]) -> Entry:
    """In the user's colour, or else in the lines' own, dark enough to show on paper."""
    if has_own_colours(marks.legend):
        return marks.legend[label]
    colour = np.median(all_points(lines)["colour"], 0)
    return marks.legend[label]._replace(colour=hex_colour(colour * min(140 / max(colour.mean(), 1), 1)))


def _no_line(lesson: Lesson, label: int) -> UserError:
    return UserError(
        "No line was found under the samples of '{name}'. Put them on the middle of clear lines, or give 'line_width'.",
        name=lesson.marks.legend[label].name,
    )


def taught(
    picture: Picture, lesson: Lesson, line_width: float | None, detail: float, base: Demands
) -> tuple[Settings, list[Stroke]]:
    """The settings for the kinds of line that the samples name, and the stretches of line under those samples."""
    labels = lesson.wanted
    if len(labels) > MOST_KINDS:
        raise UserError(
            "The samples name {count} kinds of line, and at most {most} can be traced. Check 'class_field'.",
            count=len(labels),
            most=MOST_KINDS,
        )
    widths = [line_width or _width(lesson, label, base) for label in labels]
    # Lines three times too wide are still found, but not those that are three times too thin.
    reduction = reduction_for(min(filter(None, widths), default=1), stated=bool(line_width))
    kinds, examples = [], []
    for number, label in enumerate(labels):
        if not (clicks := lesson.clicks(label, reduction)):
            raise _no_line(lesson, label)
        ink, lines, _ = learn_ink(clicks, base)
        if not lines:
            raise _no_line(lesson, label)
        if missed := len(clicks) - len(lines):
            name = lesson.marks.legend[label].name
            picture.raster.workspace.progress.note(
                "Samples of '{name}' left out because no line runs through them: {count}.", name=name, count=missed
            )
        kinds.append(Kind(_entry(lesson.marks, label, lines), ink, demands_for(usual_contrast(lines), detail, base)))
        examples += [line._replace(kind=number) for line in lines]
    return Settings(Canvas(picture, reduction), kinds), examples


def _unwanted_examples(lesson: Lesson, settings: Settings) -> list[Stroke]:
    clicks = lesson.clicks(None, settings.canvas.reduction, 2 * _MOST_CLICKS)
    kinds = [kind for kind in settings.kinds if kind.ink != FIELDS]
    lines = (click.line(kind.ink, kind.demands, UNWANTED) for click in clicks for kind in kinds)
    return [line for line in lines if line]


def marked_kinds(lesson: Lesson, canvas: Canvas, strokes: list[Stroke]) -> dict[int, int]:
    """For the strokes that a sample lies on, the kind that it states."""
    lines = np.array([shapely.linestrings(stroke.xy) for stroke in strokes], object)
    tree, stated = shapely.STRtree(lines), dict[int, int]()
    for kind, label in (*enumerate(lesson.wanted), (UNWANTED, None)):
        shapes = canvas.placed(lesson.shapes(label))
        is_area = shapely.get_dimensions(shapes) == POLYGON
        places = shapely.point_on_surface(shapes[~is_area])
        stated |= dict.fromkeys(tree.query_nearest(places, max_distance=3)[1].tolist(), kind)
        areas, near = tree.query(shapes[is_area], "intersects")
        inside = shapely.length(shapely.intersection(shapes[is_area][areas], lines[near]))
        stated |= dict.fromkeys(near[inside > shapely.length(lines[near]) / 2].tolist(), kind)
    return stated


def named(strokes: list[Stroke], lesson: Lesson, settings: Settings, examples: list[Stroke]) -> list[Stroke]:
    """The strokes that are of the kind whose ink found them: by a sample on them, or else by the likest example."""
    known = Examples(examples + _unwanted_examples(lesson, settings), [kind.ink for kind in settings.kinds])
    stated = marked_kinds(lesson, settings.canvas, strokes) if lesson.is_on(settings.canvas.picture) else {}

    def is_kept(number: int, stroke: Stroke) -> bool:
        if settings.kinds[stroke.kind].ink == FIELDS:
            return stated.get(number) != UNWANTED
        return (stated[number] if number in stated else known.kind_of(stroke)) == stroke.kind

    return [stroke for number, stroke in enumerate(strokes) if is_kept(number, stroke)]
