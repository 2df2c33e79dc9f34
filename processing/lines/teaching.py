"""Samples of lines: the kinds that they teach, and the names that they give to strokes."""

from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.lines.calibration import MOST_REDUCTION, demands_for, least_boldness, reduction_for, usual_contrast
from ...algorithms.lines.examples import UNWANTED, Click, Examples, learn_ink
from ...algorithms.lines.inks import DARK, FIELDS, LIGHT, RAISED, Ink
from ...algorithms.lines.strokes import Stroke, all_points
from ...algorithms.lines.tracking import Demands
from ..framework.kept import Kept
from ..framework.messages import UserError
from ..images.picture import Picture
from ..vector.damage import is_sound
from ..vector.legend import LINE, POLYGON, Entry, has_own_colour, hex_colour
from ..vector.samples import Marks
from .canvas import Canvas
from .settings import Kind, Settings, usual_lines

MOST_KINDS = 12
_MOST_CLICKS, _CLICKS_FOR_WIDTH = 24, 4
_SIDE = 96

_widths = Kept[float](64)
_inks = Kept[tuple[Ink, list[Stroke], int]](64)
_unwanted = Kept[list[Stroke]](64)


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

    def identity(self, label: int | None) -> Hashable:
        """Equal only for the same `shapes` on the same picture."""
        return Canvas(self.picture, whole=True).identity, tuple(shapely.to_wkb(self.shapes(label)))

    def check_kinds(self) -> None:
        """Refuse more kinds of line than can be traced."""
        if len(self.wanted) > MOST_KINDS:
            raise UserError(
                "The samples name {count} kinds of line, and at most {most} can be traced. Check 'class_field'.",
                count=len(self.wanted),
                most=MOST_KINDS,
            )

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


def _width(lesson: Lesson, label: int) -> float:
    """Of a class's lines, in the picture's pixels, at the size at which they stand out best. 0 if none does."""
    best, width, reduction = 0.0, 0.0, 1
    while reduction == 1 or (reduction <= MOST_REDUCTION and min(lesson.picture.raster.grid.shape) >= 64 * reduction):
        clicks = lesson.clicks(label, reduction, _CLICKS_FOR_WIDTH)
        _, lines, fit = learn_ink(clicks, Demands()) if clicks else (None, [], 0.0)
        # In a reduced picture any band of colour is a line, so it has to fit much better.
        if fit > 1.3 * best:
            best, width = fit, float(np.median(all_points(lines)["width"])) * reduction
        elif best and width and width < 2 * reduction:
            break
        reduction *= 2
    return width


def _entry(marks: Marks, label: int, lines: list[Stroke]) -> Entry:
    """In the user's colour, or else in the lines' own, dark enough to show on paper."""
    if has_own_colour(marks.legend[label]):
        return marks.legend[label]
    colour = np.median(all_points(lines)["colour"], 0)
    return marks.legend[label]._replace(colour=hex_colour(colour * min(140 / max(colour.mean(), 1), 1)))


def _no_line(lesson: Lesson, label: int) -> UserError:
    return UserError(
        "No line was found under the samples of '{name}'. Put them on the middle of clear lines, or give 'line_width'.",
        name=lesson.marks.legend[label].name,
    )


def _ink(lesson: Lesson, label: int, reduction: float) -> tuple[Ink, list[Stroke], int]:
    """Of a class; the stretches of line under its samples; and how many samples have none."""
    clicks = lesson.clicks(label, reduction)
    ink, lines, _ = learn_ink(clicks, Demands()) if clicks else (DARK, [], 0.0)
    if not lines:
        raise _no_line(lesson, label)
    return ink, lines, len(clicks) - len(lines)


def _plain_ink(ink: Ink) -> Ink:
    """The one with which its lines are found without samples."""
    return ink if ink == RAISED else LIGHT if ink.is_pale else DARK


def taught(canvas: Canvas, lesson: Lesson, line_width: float | None, detail: float) -> Settings:
    """For the kinds of line that the samples name. They ask no more of a line than is asked without samples."""
    lesson.check_kinds()
    keys = {label: lesson.identity(label) for label in lesson.wanted}
    widths = [line_width or _widths.get(key, partial(_width, lesson, label)) for label, key in keys.items()]
    # Lines three times too wide are still found, but not those that are three times too thin.
    reduction = reduction_for(min(filter(None, widths), default=1), stated=bool(line_width))
    kinds, examples, others = [], [], []
    for number, (label, key) in enumerate(keys.items()):
        ink, lines, missed = _inks.get((key, reduction), partial(_ink, lesson, label, reduction))
        if missed:
            name = lesson.marks.legend[label].name
            canvas.picture.raster.workspace.progress.note(
                "Samples of '{name}' left out because no line runs through them: {count}.", name=name, count=missed
            )
        usual = usual_lines(canvas, _plain_ink(ink), line_width)
        demands = demands_for(min(usual_contrast(lines), usual.contrast or np.inf), detail, Demands())
        least = least_boldness(usual.contrast, lines) / detail
        kinds.append(Kind(_entry(lesson.marks, label, lines), ink, demands, least))
        examples += [line._replace(kind=number) for line in lines]
        others += [usual.reduction] * bool(usual.contrast and not 0.5 < usual.reduction / reduction < 2)
    other = max(others, key=lambda other: abs(np.log(other / reduction)), default=None)
    return Settings(canvas.reduced(reduction), kinds, examples, other)


def _unwanted_examples(lesson: Lesson, settings: Settings) -> list[Stroke]:
    reduction = settings.canvas.reduction
    inks = tuple((kind.ink, kind.demands) for kind in settings.kinds if kind.ink != FIELDS)

    def under_samples() -> list[Stroke]:
        clicks = lesson.clicks(None, reduction, 2 * _MOST_CLICKS)
        return list(filter(None, (click.line(*ink, UNWANTED) for click in clicks for ink in inks)))

    return _unwanted.get((lesson.identity(None), reduction, inks), under_samples)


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


def named(strokes: list[Stroke], lesson: Lesson, settings: Settings) -> tuple[list[Stroke], list[Stroke]]:
    """Each stroke has the kind of a sample on it, or else of the likest example. Those that are wanted are given back.

    First come those that the ink of their own kind has found, and then those that another ink has.
    """
    examples = [*settings.examples, *_unwanted_examples(lesson, settings)]
    known = Examples(examples, [kind.ink for kind in settings.kinds])
    stated = marked_kinds(lesson, settings.canvas, strokes) if lesson.is_on(settings.canvas.picture) else {}
    own, others = [], []
    for number, stroke in enumerate(strokes):
        if settings.kinds[stroke.kind].ink == FIELDS:
            kind = UNWANTED if stated.get(number) == UNWANTED else stroke.kind
        else:
            kind = stated[number] if number in stated else known.kind_of(stroke)
        if kind == stroke.kind:
            own.append(stroke)
        elif kind != UNWANTED:
            others.append(stroke._replace(kind=kind))
    return own, others
