"""From a picture, and perhaps samples, rough paths and corrections, to its strokes."""

from functools import partial

import numpy as np
import shapely

from ...algorithms.lines.calibration import bold_enough
from ...algorithms.lines.inks import DARK, FIELDS, LIGHT
from ...algorithms.lines.minimal_path import line_along, line_under
from ...algorithms.lines.rough_paths import as_drawn, follow_rough_path
from ...algorithms.lines.stitching import from_two_sizes, with_junctions
from ...algorithms.lines.strokes import Stroke
from ...algorithms.lines.tracking import Demands
from .corrections import corrected, read_corrections
from .guides import along_guides, each_stretch_once
from .options import LineOptions
from .settings import Kind, Settings
from .teaching import Lesson, named
from .tracing import drawn_once, trace


def _at_one_size(settings: Settings, lesson: Lesson | None) -> list[Stroke]:
    found = zip(settings.kinds, trace(settings), strict=True)
    strokes = [stroke for kind, own in found for stroke in bold_enough(own, kind.least_boldness)]
    return drawn_once(named(strokes, lesson, settings) if lesson else [strokes], settings)


def find_strokes(settings: Settings, lesson: Lesson | None) -> list[Stroke]:
    """All the wanted lines, each once."""
    strokes = _at_one_size(settings, lesson)
    if settings.other_reduction:
        factor = settings.other_reduction / settings.canvas.reduction
        others = [stroke.scaled(factor) for stroke in _at_one_size(settings.at_other_size(), lesson)]
        coarse, fine = (others, strokes) if factor > 1 else (strokes, others)
        strokes = from_two_sizes(coarse, fine, min(factor, 1), max(factor, 1))
    return with_junctions(strokes)


def _clearness(strokes: list[Stroke]) -> float:
    return sum(float(np.log1p(stroke.contrasts).sum()) for stroke in strokes)


def followed_strokes(settings: Settings, guides: str) -> list[Stroke]:
    """The line along each rough path, of the kind that is clearest there."""
    canvas = settings.canvas
    followers = [partial(line_along, ink=kind.ink, demands=kind.demands) for kind in settings.kinds]

    def clearest(rough: shapely.LineString) -> list[Stroke]:
        tried = [follow_rough_path(canvas.look, rough, follower) for follower in followers]
        best = int(np.argmax(list(map(_clearness, tried))))
        return [stroke._replace(kind=best) for stroke in tried[best]]

    return each_stretch_once(along_guides(guides, canvas, clearest))


def with_corrections(strokes: list[Stroke], settings: Settings, options: LineOptions) -> tuple[list[Stroke], Settings]:
    """Within the extent; and the settings with the kinds of line that the corrections add."""
    canvas, known = settings.canvas, settings.kinds
    marks = read_corrections(options, canvas.picture, [kind.entry for kind in known])
    kinds = known + [Kind(entry, DARK, Demands()) for entry in marks.legend[len(known) :]]

    def measure(line: shapely.LineString, number: int) -> list[Stroke]:
        """A name says nothing sure of its ink, so the clearest is taken."""
        kind = kinds[number]
        inks = [FIELDS] if kind.ink == FIELDS else dict.fromkeys((kind.ink, DARK, LIGHT))
        tried = (as_drawn(canvas.look, line, partial(line_under, ink=ink, demands=kind.demands)) for ink in inks)
        return max(tried, key=_clearness)

    measuring = tuple((kind.ink, kind.demands) for kind in kinds)
    return corrected(strokes, marks, canvas, measure, measuring), settings._replace(kinds=kinds)
