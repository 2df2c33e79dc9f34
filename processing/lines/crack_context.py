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
from ..classify.describing import best_extractor, pixel_of, sides_on, tokens_of
from ..images.picture import Picture
from ..vector.legend import LINE, POLYGON
from .canvas import Canvas
from .teaching import Lesson, marked_kinds

_SURVEYED, _UNMARKED, _MOST_PLACES, _PLACES_EACH = 600, 80, 100, 8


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
    places = np.concatenate([line.xy for line in lines])[:, ::-1] * canvas.reduction - 0.5
    return places, np.repeat(np.arange(len(lines)), [len(line.points) for line in lines])


def _without_sound(blank: ContextModel, tokens: Tokens, sound: Array, on_lines: Array) -> Array:
    """From rows of row, column and line: the places that are not taken for `sound` when their line is held out."""
    places, owners = on_lines[:, :2], on_lines[:, 2].astype(int)
    groups = np.r_[owners.max() + 1 + np.arange(len(sound)), owners]
    margins = np.diff(_taught(blank, tokens, [sound, places], groups)[1][len(sound) :]).ravel()
    return np.asarray(places[margins >= min(0, np.quantile(margins, 0.7))])


def learn_context(lesson: Lesson, canvas: Canvas, found: list[Stroke]) -> Context:
    """On a canvas. If all samples are of sound surface, the cracks `found` without them stand in for the others.

    Cracks are rare, so places at random count as a further class of sound surface.
    """
    sampled, shape = lesson.picture, lesson.picture.raster.grid.shape
    extractor, sides = best_extractor(sampled), token_sides(shape)
    tokens = tokens_of(sampled, extractor, sides)
    anywhere = np.random.default_rng(0).uniform(0, shape, (_SURVEYED, 2))
    survey = tokens.at(*anywhere.T)
    blank = ContextModel.blank(Described(extractor, sides, survey[:0], survey, np.empty((0, 3))))
    cracks = [_places(lesson.shapes(label)) for label in lesson.wanted]
    sound = [_places(shapes) for shapes in [lesson.shapes(None)] if len(shapes)]
    if cracks:
        rest = [_without_cracks(blank, tokens, cracks, sound, anywhere[:_UNMARKED])]
    else:
        on_found, owners = _along(found, canvas)
        is_marked = np.isin(owners, list(marked_kinds(lesson, canvas, found)))
        sound, rest = [np.r_[sound[0], _thinned(on_found[is_marked], _UNMARKED)]], []
        # With no line left, the picture at large is all that there is to compare with.
        others = np.c_[on_found, owners][~is_marked] if not is_marked.all() else np.c_[anywhere, np.arange(_SURVEYED)]
        cracks = [_without_sound(blank, tokens, sound[0], _thinned(others, _UNMARKED))]
    model, _ = _taught(blank, tokens, cracks + sound + rest)
    if not lesson.is_on(canvas.picture):
        tokens = _tokens_like(canvas.picture, sampled, model)
    scores = np.stack([row.astype(np.float32) @ model.weights for row in model.likeness(tokens).levels[0]])
    margins = scores[..., : len(cracks)] - scores[..., len(cracks) :].max(-1, keepdims=True)
    return Context(Tokens([margins], tokens.shape), canvas.reduction)


def _tokens_like(picture: Picture, sampled: Picture, model: ContextModel) -> Tokens:
    return tokens_of(picture, model.extractor, sides_on(picture, model.sides, pixel_of(sampled)))
