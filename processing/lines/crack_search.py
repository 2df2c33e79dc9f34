"""From a picture, and perhaps samples, to its cracks."""

from collections.abc import Callable, Hashable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.lines.crack_evidence import Evidence
from ...algorithms.lines.cracks import (
    craquelure,
    evidence_of,
    find_cracks,
    in_middle,
    not_ruled_out,
    outstanding,
    trimmed,
    with_likeness,
)
from ...algorithms.lines.examples import UNWANTED
from ...algorithms.lines.stitching import united, with_junctions
from ...algorithms.lines.strokes import Stroke, View
from ..classify.describing import best_extractor
from ..framework.kept import Kept
from ..georeferencing.grid import spanning
from .canvas import Canvas
from .crack_context import Context, Teacher, context_on, learn
from .crack_likeness import crack_likeness
from .teaching import Lesson, marked_kinds
from .tracing import in_blocks, kept_strokes, wanted_blocks

_ON = 3
"""Pixels of the canvas, within which a sample lies on a crack, and two cracks are the same."""
_MOST_BLOCKS = 6
"""Whose evidence is kept for the next run in this process. Each takes 23 MB, so a larger run keeps none."""
_COMPARED = 700
"""Where all samples are sound, they are compared with the lines within so many pixels of the most central one."""

_evidence = Kept[Evidence](_MOST_BLOCKS)
_teachers = Kept[Teacher](4)
_clicked = Kept[list[tuple[float, float]]](32)


class Search(NamedTuple):
    """How faint and how wide the cracks may be. The width is in the canvas's pixels."""

    detail: float
    widest: float


class _Taught(NamedTuple):
    """A search for cracks like the sampled ones, and a key that is equal only for the same samples."""

    search: Search
    context: Context
    key: Hashable


def _found(canvas: Canvas, search: Search, taught: _Taught | None = None) -> list[list[Stroke]]:
    """The cracks that are found without samples, and those that are found as `taught`."""
    identity, is_small = canvas.identity, len(wanted_blocks(canvas)) <= _MOST_BLOCKS
    likeness, tiles = crack_likeness(canvas)
    canvas.picture.raster.workspace.progress.stage("Following the cracks", 0.9)

    def find(block: Window, view: Callable[[], View]) -> list[Stroke]:
        @cache
        def evidence() -> Evidence:
            return _evidence.get((identity, block), lambda: evidence_of(view())) if is_small else evidence_of(view())

        def cracks(search: Search, context: Context | None = None, added: Context | None = None) -> list[Stroke]:
            if not view().valid.any():
                return []
            known = with_likeness(evidence(), added.over(view())) if added else evidence()
            return find_cracks(view(), known, *search, context.over(view()) if context else None)

        key = identity, block, search
        searches = [
            kept_strokes(key, partial(cracks, search)),
            kept_strokes((key, tiles), partial(cracks, search, None, likeness)) if likeness else [],
            kept_strokes((key, taught.key), partial(cracks, taught.search, taught.context)) if taught else [],
        ]
        return [crack._replace(kind=number) for number, own in enumerate(searches) for crack in own]

    plain, seen, alike = in_blocks(canvas, find, 3)
    plain = outstanding(plain)
    if likeness:
        plain = united(outstanding(seen, with_network=True), craquelure(plain), _ON)
    return [plain, alike]


def _at_samples(lesson: Lesson, label: int | None, reduction: float) -> list[tuple[float, float]]:
    """The width and the clarity of what each of some samples lies on."""
    key = lesson.identity(label), reduction
    return _clicked.get(key, lambda: [in_middle(click.view) for click in lesson.clicks(label, reduction)])


def _key(lesson: Lesson, extractor: str) -> Hashable:
    return extractor, tuple(map(lesson.identity, (*lesson.wanted, None)))


def _with_samples(canvas: Canvas, lesson: Lesson, search: Search) -> list[Stroke]:
    """Those like the sampled ones, and those that are found without samples unless sound ones rule them out.

    Each is of the kind that most of it is like.
    """
    extractor, reduction = best_extractor(lesson.picture), canvas.reduction
    key = _key(lesson, extractor)
    teacher = _teachers.get(key, partial(learn, lesson, extractor, reduction, []))
    context = context_on(canvas, teacher.among_all, teacher.kinds, lesson)
    widths = [width for label in lesson.wanted for width, _ in _at_samples(lesson, label, reduction)]
    narrowed = search._replace(widest=min(2.5 * max(widths, default=np.inf), search.widest))
    taught = _Taught(narrowed, context, (key, context.scores.levels[0].shape))
    plain, alike = _found(canvas, search, taught)
    if teacher.against_sound:
        margins = context_on(canvas, teacher.against_sound, teacher.kinds, lesson)
        clarity = float(np.median([clarity for _, clarity in _at_samples(lesson, None, reduction)] or [0]))
        plain = [part for crack in plain for part in not_ruled_out(crack, margins.at(crack).max(1), clarity)]
    cracks = united(plain, alike, _ON)
    return [crack._replace(kind=int(context.at(crack).mean(0).argmax())) for crack in cracks]


def _around_samples(lesson: Lesson, reduction: float) -> Canvas:
    """A part of the sampled picture that no extent changes, and that takes a bounded time."""
    places = shapely.get_coordinates(shapely.point_on_surface(lesson.marks.parts))
    x, y = places[np.hypot(*(places - np.median(places, 0)).T).argmin()]
    reach = _COMPARED * reduction
    return Canvas(lesson.picture, reduction, extent=spanning(y - reach, x - reach, y + reach, x + reach))


def _with_sound_samples(canvas: Canvas, lesson: Lesson, search: Search) -> list[Stroke]:
    """The cracks that are found without samples, less the stretches that are like the sound ones."""
    cracks = _found(canvas, search)[0]
    if not cracks:
        return []
    extractor, sampled = best_extractor(lesson.picture), _around_samples(lesson, canvas.reduction)
    key = _key(lesson, extractor), sampled.identity, search
    teacher = _teachers.get(key, lambda: learn(lesson, extractor, canvas.reduction, _found(sampled, search)[0]))
    context = context_on(canvas, teacher.among_all, 1, lesson)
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
        return with_junctions(_found(canvas, search)[0])
    cracks = (_with_samples if lesson.wanted else _with_sound_samples)(canvas, lesson, search)
    return with_junctions(_as_marked(cracks, canvas, lesson) if lesson.is_on(canvas.picture) else cracks)
