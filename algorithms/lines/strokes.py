"""Strokes: lines with what was measured at each of their points."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..kernel import Array
from .inks import Ink
from .ridges import GRAINS, STRONGEST, filled, ridge_strength
from .smoothing import tangents
from .tracking import CROSSED, Demands, Track, track_lines

POINT = np.dtype(
    [
        ("xy", "f8", 2),
        ("width", "f4"),
        ("wander", "f4"),
        ("strength", "u1"),
        ("colour", "u1", 3),
        ("ground", "u1", 3),
    ],
    align=True,
)
FEWEST_POINTS = 3


class Stroke(NamedTuple):
    """An array of `POINT`, about three pixels apart, and the index of the kind of line that it is."""

    points: Array
    kind: int = 0

    @property
    def xy(self) -> Array:
        """(points, 2), in pixels."""
        return np.ascontiguousarray(self.points["xy"])

    @property
    def contrasts(self) -> Array:
        """In grains, at the points that are neither lost nor on another stroke."""
        strengths = self.points["strength"]
        return np.asarray(GRAINS[strengths[strengths <= STRONGEST]])

    def seen(self, faintest: float) -> Array:
        """Which points have a line under them, its own or one that it crosses. The others are inferred."""
        strengths = self.points["strength"]
        contrasts = GRAINS[strengths]
        # The filters carry a bold line some way into a gap.
        least = np.maximum(0.6 * faintest, 0.2 * ndimage.minimum_filter1d(ndimage.maximum_filter1d(contrasts, 7), 7))
        return np.asarray((contrasts > least) | (strengths >= CROSSED))

    def scaled(self, factor: float) -> "Stroke":
        """In a picture that is so many times as large."""
        points = self.points.copy()
        points["xy"] *= factor
        points["width"] *= factor
        return Stroke(points, self.kind)

    def parts(self, kept: Array) -> list["Stroke"]:
        """The stretches of the points that are `kept`, but for very short ones."""
        return [Stroke(self.points[run], self.kind) for run in runs(kept) if run.stop - run.start >= FEWEST_POINTS]


def runs(chosen: Array) -> list[slice]:
    """Each stretch of True."""
    padded = np.zeros(len(chosen) + 2, bool)
    padded[1:-1] = chosen
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def all_points(strokes: Iterable[Stroke]) -> Array:
    """One after another."""
    return np.concatenate([np.empty(0, POINT), *(stroke.points for stroke in strokes)])


def _values_at(image: Array, xy: Array, order: int) -> Array:
    return np.asarray(ndimage.map_coordinates(image, xy.T[::-1] - 0.5, order=order, mode="nearest"))


def _colours_at(rgb: Array, xy: Array) -> Array:
    return np.stack([_values_at(band, xy, 1) for band in rgb], 1)


class View(NamedTuple):
    """A part of a picture: bytes (3, rows, columns), their validity, and the x and y of its corner."""

    rgb: Array
    valid: Array
    corner: tuple[int, int] = (0, 0)

    def ridges(self, ink: Ink) -> tuple[Array, Array]:
        """The image in which an ink's lines are dark, and its `ridge_strength`."""
        image = filled(ink.image(self.rgb), self.valid)
        return image, ridge_strength(ink.logarithm(image), self.valid, ink.section)

    def valid_at(self, xy: Array) -> Array:
        """For places (points, 2) in its own pixels."""
        return _values_at(self.valid, xy, 0)

    def points(self, tracks: Sequence[Track]) -> Array:
        """The `POINT`s of its tracks, one after another, with their colours and in the whole picture's pixels."""
        xy = np.concatenate([track.middle.xy for track in tracks]).clip(0, self.valid.shape[::-1])
        points = np.zeros(len(xy), POINT)
        points["xy"] = xy + self.corner
        points["width"] = np.concatenate([track.middle.widths for track in tracks])
        points["wander"] = np.concatenate([track.middle.wander for track in tracks])
        points["strength"] = np.concatenate([track.strengths for track in tracks])
        normals = np.concatenate([tangents(track.middle.xy) for track in tracks])[:, ::-1] * (1, -1)
        aside = normals * (points["width"][:, None] / 2 + 2.5)
        points["colour"] = _colours_at(self.rgb, xy)
        points["ground"] = (_colours_at(self.rgb, xy + aside) / 2 + _colours_at(self.rgb, xy - aside) / 2).round()
        return points

    def strokes(self, tracks: Sequence[Track], kind: int = 0) -> list[Stroke]:
        """Its tracks, cut where it is not valid."""
        if not tracks:
            return []
        points = self.points(tracks)
        breaks = np.cumsum([len(track.strengths) for track in tracks[:-1]], dtype=int)
        inside = np.split(self.valid_at(points["xy"] - self.corner), breaks)
        whole = (Stroke(own, kind) for own in np.split(points, breaks))
        return [part for stroke, kept in zip(whole, inside, strict=True) for part in stroke.parts(kept)]

    def trace(self, ink: Ink, demands: Demands, kind: int = 0) -> list[Stroke]:
        """All its lines of one ink."""
        if not self.valid.any():
            return []
        return self.strokes(track_lines(*self.ridges(ink), ink.section, demands), kind)
