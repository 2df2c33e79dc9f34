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
from .teaching import Lesson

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


def _taught(blank: ContextModel, tokens: Tokens, classes: list[Array]) -> tuple[ContextModel, Array]:
    """From each class's places. All get one colour, since a click on a hairline seldom hits its colour."""
    places, labels = np.concatenate(classes), np.repeat(np.arange(len(classes)), list(map(len, classes)))
    return blank.taught(tokens.at(*places.T), np.zeros((len(places), 3)), labels, np.arange(len(places)), len(classes))


def _unlike(blank: ContextModel, tokens: Tokens, marked: list[Array], unmarked: Array, label: slice) -> Array:
    """The `unmarked` places, less those that lie at the `marked` classes of a `label`, or that are taken for them."""
    far = KDTree(np.concatenate(marked[label])).query(unmarked)[0] > 3 * blank.sides[0]
    unmarked = unmarked[far] if far.any() else unmarked
    scores = _taught(blank, tokens, [*marked, unmarked])[1][-len(unmarked) :]
    margins = scores[:, -1] - scores[:, :-1][:, label].max(1)
    return np.asarray(unmarked[margins >= min(0.2, margins.max())])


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
        rest = [_unlike(blank, tokens, cracks + sound, anywhere[:_UNMARKED], slice(len(cracks)))]
    else:
        on_found = _thinned(np.concatenate([crack.xy for crack in found]), _UNMARKED)[:, ::-1] * canvas.reduction
        cracks, rest = [_unlike(blank, tokens, sound, on_found, slice(1))], []
    model, _ = _taught(blank, tokens, cracks + sound + rest)
    if not lesson.is_on(canvas.picture):
        tokens = _tokens_like(canvas.picture, sampled, model)
    scores = np.stack([row.astype(np.float32) @ model.weights for row in model.likeness(tokens).levels[0]])
    margins = scores[..., : len(cracks)] - scores[..., len(cracks) :].max(-1, keepdims=True)
    return Context(Tokens([margins], tokens.shape), canvas.reduction)


def _tokens_like(picture: Picture, sampled: Picture, model: ContextModel) -> Tokens:
    return tokens_of(picture, model.extractor, sides_on(picture, model.sides, pixel_of(sampled)))
