"""What samples teach about where cracks are, through the context classifier."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from ...algorithms.classification.protocol import Described
from ...algorithms.features.tokens import Tokens, neighbours, token_sides
from ...algorithms.kernel import Array
from ...algorithms.lines.strokes import Stroke, View
from ...algorithms.segmentation.context import ContextModel
from ..classify.describing import pixel_of, sides_on, tokens_of
from ..vector.legend import LINE, POLYGON
from .canvas import Canvas
from .teaching import Lesson, marked_kinds
from .tracing import seen_area

_SURVEYED, _UNMARKED, _MOST_PLACES, _PLACES_EACH = 600, 80, 100, 8


class Teacher(NamedTuple):
    """What is learnt from the samples. Each model's first classes are the `kinds` of crack."""

    among_all: ContextModel
    """Tells them from all the rest of the picture, and so finds cracks like the sampled ones."""
    against_sound: ContextModel | None
    """Tells them from the sound samples alone, if there are both sorts, and so says what is ruled out."""
    kinds: int


class Context(NamedTuple):
    """For each kind of crack, a score at each token: about 1 where the surface is like that at its samples, else -1."""

    scores: Tokens
    reduction: float

    def at(self, crack: Stroke) -> Array:
        """(points, kinds)."""
        columns, rows = (crack.xy * self.reduction - 0.5).T
        return self.scores.at(rows, columns)[:, 0]

    def over(self, view: View) -> Array:
        """The best kind's score at each pixel."""
        scores = self.scores.levels[0].max(-1)
        for length, corner, whole in zip(view.valid.shape, view.corner[::-1], self.scores.shape, strict=True):
            places = (corner + np.arange(length) + 0.5) * self.reduction - 0.5
            first, second, share = neighbours(places, whole, len(scores))
            scores = scores[first].T * (1 - share) + scores[second].T * share
        return np.asarray(scores)


def _thinned(places: Array, most: int = _MOST_PLACES) -> Array:
    return places[np.linspace(0, len(places) - 1, min(len(places), most)).astype(int)]


def _places(shapes: Array) -> Array:
    """Rows and columns on samples: a point's own, and several along a line or inside a polygon."""
    shapes = _thinned(shapes)
    dimensions, shares = shapely.get_dimensions(shapes), (np.arange(_PLACES_EACH) + 0.5) / _PLACES_EACH
    points = [*shapely.point_on_surface(shapes[dimensions != LINE])]
    points += [*shapely.line_interpolate_point(shapes[dimensions == LINE, None], shares, normalized=True).ravel()]
    for polygon in shapes[dimensions == POLYGON]:
        scattered = np.random.default_rng(0).uniform(polygon.bounds[:2], polygon.bounds[2:], (2 * _PLACES_EACH, 2))
        points += [*shapely.points(scattered[shapely.contains_xy(polygon, *scattered.T)])]
    return _thinned(shapely.get_coordinates(points)[:, ::-1] - 0.5)


def _taught(
    blank: ContextModel, tokens: Tokens, classes: list[Array], groups: Array | None = None
) -> tuple[ContextModel, Array]:
    """From each class's places. All get one colour, since a click on a hairline seldom hits its colour."""
    places, labels = np.concatenate(classes), np.repeat(np.arange(len(classes)), list(map(len, classes)))
    groups = np.arange(len(places)) if groups is None else groups
    return blank.taught(tokens.at(*places.T), np.zeros((len(places), 3)), labels, groups, len(classes))


def _without_cracks(
    blank: ContextModel, tokens: Tokens, cracks: list[Array], sound: list[Array], places: Array
) -> Array:
    """Some `places`, less those that lie beside the samples of `cracks`, or that are taken for cracks when held out."""
    far = KDTree(np.concatenate(cracks)).query(places)[0] > 3 * blank.sides[0]
    places = places[far] if far.any() else places
    scores = _taught(blank, tokens, [*cracks, *sound, places])[1][-len(places) :]
    margins = scores[:, -1] - scores[:, : len(cracks)].max(1)
    return np.asarray(places[margins >= min(0.2, margins.max())])


def _along(lines: list[Stroke], canvas: Canvas) -> tuple[Array, Array]:
    """The rows and columns of their points in the picture, and the index of each one's line."""
    places = np.concatenate([np.empty((0, 2)), *(line.xy for line in lines)])[:, ::-1] * canvas.reduction - 0.5
    return places, np.repeat(np.arange(len(lines)), np.array([len(line.points) for line in lines], int))


def _without_sound(blank: ContextModel, tokens: Tokens, sound: Array, on_lines: Array) -> Array:
    """From rows of row, column and line: the places that are not taken for `sound` when their line is held out."""
    places, owners = on_lines[:, :2], on_lines[:, 2].astype(int)
    groups = np.r_[owners.max() + 1 + np.arange(len(sound)), owners]
    margins = np.diff(_taught(blank, tokens, [sound, places], groups)[1][len(sound) :]).ravel()
    return np.asarray(places[margins >= min(0, np.quantile(margins, 0.7))])


def learn(lesson: Lesson, extractor: str, reduction: float, found: list[Stroke]) -> Teacher:
    """If all samples are of sound surface, the cracks `found` without them at a `reduction` stand in for the others.

    Cracks are rare, so places at random count as a further class of sound surface.
    """
    sampled, shape = lesson.picture, lesson.picture.raster.grid.shape
    sides = token_sides(shape)
    tokens = tokens_of(sampled, extractor, sides)
    anywhere = np.random.default_rng(0).uniform(0, shape, (_SURVEYED, 2))
    survey = tokens.at(*anywhere.T)
    blank = ContextModel.blank(Described(extractor, sides, survey[:0], survey, np.empty((0, 3))))
    cracks = [_places(lesson.shapes(label)) for label in lesson.wanted]
    sound = [_places(shapes) for shapes in [lesson.shapes(None)] if len(shapes)]
    if cracks:
        rest = _without_cracks(blank, tokens, cracks, sound, anywhere[:_UNMARKED])
        against_sound = _taught(blank, tokens, cracks + sound)[0] if sound else None
        return Teacher(_taught(blank, tokens, [*cracks, *sound, rest])[0], against_sound, len(cracks))
    canvas = Canvas(sampled, reduction)
    on_found, owners = _along(found, canvas)
    is_marked = np.isin(owners, list(marked_kinds(lesson, canvas, found)))
    marked = np.r_[sound[0], _thinned(on_found[is_marked], _UNMARKED)]
    # With no line left, the picture at large is all that there is to compare with.
    others = np.c_[on_found, owners][~is_marked] if not is_marked.all() else np.c_[anywhere, np.arange(_SURVEYED)]
    model = _taught(blank, tokens, [_without_sound(blank, tokens, marked, _thinned(others, _UNMARKED)), marked])[0]
    return Teacher(model, None, 1)


def context_on(canvas: Canvas, model: ContextModel, kinds: int, lesson: Lesson) -> Context:
    """By one of a teacher's models, as far as the blocks see that the canvas's extent needs."""
    picture = canvas.picture
    sides = model.sides if lesson.is_on(picture) else sides_on(picture, model.sides, pixel_of(lesson.picture))
    tokens = tokens_of(picture, model.extractor, sides)
    down, across = (slice(*np.multiply(span, canvas.reduction).astype(int)) for span in seen_area(canvas).toranges())
    likeness = model.likeness(tokens, (down, across)).levels[0]
    rows, columns = tokens.around(0, (down, across))
    margins = np.zeros((*likeness.shape[:2], kinds), np.float32)
    scores = np.stack([row.astype(np.float32) @ model.weights for row in likeness[rows, columns]])
    margins[rows, columns] = scores[..., :kinds] - scores[..., kinds:].max(-1, keepdims=True)
    return Context(Tokens([margins], tokens.shape), canvas.reduction)
