"""Learning from a few clicks on lines: what each kind is drawn in, and which strokes are like which click."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..kernel import Array
from .inks import DARK, LIGHT, RAISED, Ink
from .ridges import VALLEY
from .strokes import Stroke, View
from .tracking import Demands, track_at

UNWANTED = -1
"""The kind of an example of what is to be left."""
_LUMA = np.array([0.3, 0.5, 0.2])
_CHROMA = 2.5
"""How much more a change of hue tells of the ink than a change of lightness does."""
_ANGLE, _LARGEST_ANGLE = np.radians(6), np.radians(32)
_SPREADS = np.array([0.7, 0.3, 0.45])
"""How much the logarithms of depth, width and wander vary within a kind."""
_LIKE, _UNLIKE = 4, 12
"""Squared distances, in those spreads, within which a stroke is surely of an example's kind, and may be."""


class Click(NamedTuple):
    """A place in the picture, and a view around it."""

    view: View
    x: float
    y: float

    def line(self, ink: Ink, demands: Demands, kind: int = 0) -> Stroke | None:
        """A short stretch of the line of this ink that was clicked on, if there is one."""
        x, y = np.subtract((self.x, self.y), self.view.corner)
        track = track_at(*self.view.ridges(ink), ink.section, demands, x, y)
        return next(iter(self.view.strokes([track] if track else [], kind)), None)

    def fit(self, line: Stroke | None) -> float:
        """How well a line answers to it: by its contrast near by, and by passing through it."""
        if line is None:
            return 0.0
        distances = np.hypot(*(line.xy - (self.x, self.y)).T)
        near = Stroke(line.points[distances < distances.min() + 15]).contrasts
        miss = max(distances.min() - 1.5, 0) / (1.5 + np.median(line.points["width"]) / 2)
        return float(np.log1p(near).sum() / 10 * np.exp(-(miss**2) / 2))

    @property
    def colour(self) -> Array:
        """Of its pixel."""
        return self.view.rgb[:, int(self.y - self.view.corner[1]), int(self.x - self.view.corner[0])]


def _colours(stroke: Stroke) -> tuple[Array, Array]:
    """Of the line and its ground (points, 3), at a dozen of the points where it is clear."""
    points = stroke.points
    seen = points[stroke.seen(2.5)]
    points = seen if len(seen) else points
    points = points[:: -(-len(points) // 12)]
    return points["colour"].astype(float), points["ground"].astype(float)


def _ink_colour(lines: Sequence[Stroke]) -> Array:
    """The colour that the lines would have if they covered their grounds.

    A thin or faded line lies between ground and ink, so the ink is where the rays from the grounds through the lines
    meet. On a single ground they do not meet, and it is taken to be a little way beyond the lines' colour.
    """
    matrix, vector = np.zeros((3, 3)), np.zeros(3)
    for line in lines:
        colour, ground = (np.median(values, 0) for values in _colours(line))
        ray = (colour - ground) / max(np.linalg.norm(colour - ground), 1e-6)
        weight = np.eye(3) - 0.9 * np.outer(ray, ray)
        matrix += weight
        vector += weight @ (colour + 0.8 * (colour - ground))
    return np.asarray(np.linalg.solve(matrix, vector).clip(0, 255))


def learn_ink(clicks: Sequence[Click], demands: Demands) -> tuple[Ink, list[Stroke], float]:
    """The ink that best explains the clicks on one kind of line, the lines of it that they hit, and the total `fit`."""

    def tried(ink: Ink) -> tuple[Ink, list[Stroke], float]:
        lines = [click.line(ink, demands) for click in clicks]
        fit = sum(click.fit(line) for click, line in zip(clicks, lines, strict=True))
        # A raised line has a light and a dark one in it, either of which fits about as well as the whole.
        return ink, [line for line in lines if line], fit * (1.15 if ink == RAISED else 1)

    clicked = Ink(tuple(np.median([click.colour for click in clicks], 0).tolist()))
    best = max(map(tried, (DARK, LIGHT, RAISED, clicked)), key=lambda trial: trial[2])
    if best[0].section != VALLEY or not best[1]:
        return best
    own = tried(Ink(tuple(_ink_colour(best[1]).tolist())))
    return own if own[2] > 0.9 * best[2] else best


def _stretched(differences: Array) -> Array:
    """Colour differences (..., 3), with their chroma enlarged."""
    lightness = (differences @ _LUMA)[..., None]
    return np.asarray(lightness + _CHROMA * (differences - lightness))


def _traits(stroke: Stroke) -> Array:
    """The logarithms of depth, width and wander."""
    colour, ground = _colours(stroke)
    depth = np.median(np.linalg.norm(colour - ground, axis=1) / (ground.mean(1) + 40))
    return np.asarray(
        np.log([depth + 0.02, np.median(stroke.points["width"]) + 0.5, stroke.points["wander"].mean() + 0.1])
    )


def _angles(stroke: Stroke, inks: Array) -> Array:
    """For each of the inks (..., 3), between the way that a stroke changes its ground and the way that ink would."""
    colour, ground = _colours(stroke)
    found, expected = _stretched(colour - ground), _stretched(inks[..., None, :] - ground)
    lengths = np.linalg.norm(found, axis=-1) * np.linalg.norm(expected, axis=-1)
    cosines = (found * expected).sum(-1) / lengths.clip(1e-6)
    return np.asarray(np.median(np.arccos(cosines.clip(-1, 1)), -1))


class Examples:
    """Short strokes of known kinds. Any other stroke is of the kind of the one that it is most like."""

    def __init__(self, strokes: Sequence[Stroke], inks: Sequence[Ink]) -> None:
        self.kinds, self.inks = np.array([stroke.kind for stroke in strokes], int), inks
        self.traits = np.array([_traits(stroke) for stroke in strokes]).reshape(-1, 3)
        own = [_ink_colour([stroke]) for stroke in strokes]
        shared = {kind: _ink_colour([one for one in strokes if one.kind == kind]) for kind in set(self.kinds.tolist())}
        # What is unwanted is of many inks.
        pooled = [colour if kind == UNWANTED else shared[kind] for kind, colour in zip(self.kinds, own, strict=True)]
        self.colours = np.array([own, pooled]).reshape(2, -1, 3)

    def kind_of(self, stroke: Stroke) -> int:
        """`UNWANTED` if it is most like such an example, or of no kind's colour. A kind without examples stands."""
        angles = _angles(stroke, self.colours).min(0)
        # Black ink and shadow are on every wall, whether they were sampled or not.
        largest = min(float(_angles(stroke, np.zeros(3))) + _ANGLE, _LARGEST_ANGLE)
        if self.inks[stroke.kind].section != VALLEY:
            # The crest of a raised line has no colour of its own.
            angles = np.where(np.isin(self.kinds, (stroke.kind, UNWANTED)), 0, np.pi)
        distances = (angles / _ANGLE) ** 2 + (((self.traits - _traits(stroke)) / _SPREADS) ** 2).sum(1)
        is_unwanted = self.kinds == UNWANTED
        if stroke.kind not in self.kinds:
            return UNWANTED if distances.min(initial=np.inf) < _LIKE else stroke.kind
        # A width or a depth that no example has is no reason to leave a line, but another colour is.
        fits = np.isin(self.kinds, self.kinds[angles <= largest])
        possible = np.where(is_unwanted, distances < _UNLIKE, fits)
        return int(self.kinds[possible][np.argmin(distances[possible])]) if (fits & ~is_unwanted).any() else UNWANTED
