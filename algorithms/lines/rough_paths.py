"""Going along a path that the user has drawn, a part at a time, so that no view is large."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from ..kernel import Array
from .ridges import enlarged
from .smoothing import tangents
from .strokes import FEWEST_POINTS, Stroke, View

Look = Callable[[int, int, int, int], View]
"""Gives the view with this left, top, right and bottom."""
SNAP = 8
"""How many pixels an end may be off its line."""
_SHORTEST_LEG, _LONGEST_LEG = 20.0, 700.0
_STEP, _CELL = 3, 4
_MEASURED_AT_ONCE, _MEASURED_BESIDE = 64, 48
"""Points of a drawn line, and the pixels around them that are looked at."""


class Leg(NamedTuple):
    """A part of a rough path, in the pixels of a view."""

    view: View
    start: Array
    end: Array
    heading: Array
    """Along which the line sets out, if that is not 0, 0."""
    tolls: Array
    """For each pixel. They grow with the distance from the rough path, and are infinite where it is not searched."""


def _tolls(shape: tuple[int, ...], corners: Array, discs: Array) -> Array:
    """From a path's `corners`, and rows of x, y and radius within which its line must stay."""
    cells = -(-np.array(shape) // _CELL)
    y, x = (np.indices(cells) + 0.5) * (shape / cells)[:, None, None]
    distance = np.full(cells, np.inf)
    for (left, top), (across, down) in zip(corners[:-1].tolist(), np.diff(corners, axis=0).tolist(), strict=True):
        share = (((x - left) * across + (y - top) * down) / max(across**2 + down**2, 1e-9)).clip(0, 1)
        distance = np.minimum(distance, np.hypot(x - left - share * across, y - top - share * down))
    outside = np.min([np.hypot(x - disc[0], y - disc[1]) - disc[2] for disc in discs], 0)
    leeway = max(np.hypot(*np.diff(corners, axis=0).T).max() / 2, 10)
    toll = 0.03 if len(corners) == 2 else 0.3  # Two ends say little of the way between them.
    return np.where(enlarged(outside, shape) <= 0, enlarged(toll * (distance / leeway) ** 2, shape), np.float32(np.inf))


def _leg(look: Look, corners: Array, heading: Array) -> Leg:
    """Between each two corners the line may bulge a little further than a half circle does."""
    halves = np.hypot(*np.diff(corners, axis=0).T)[:, None] / 2
    middles, radii = (corners[:-1] + corners[1:]) / 2, halves + np.maximum(0.15 * halves, 20)
    bounds = np.r_[(middles - radii).min(0) - SNAP, (middles + radii).max(0) + SNAP]
    view = look(*bounds.astype(int).tolist())
    corners = corners - view.corner
    tolls = _tolls(view.valid.shape, corners, np.c_[middles - view.corner, radii])
    return Leg(view, corners[0], corners[-1], heading, tolls)


def _waypoints(rough: shapely.LineString) -> Array:
    """The corners of a rough path, neither crowded nor far apart."""
    corners = shapely.get_coordinates(shapely.segmentize(rough, _LONGEST_LEG))
    kept = [corners[0]]
    for corner in corners[1:-1]:
        if np.hypot(*corner - kept[-1]) >= _SHORTEST_LEG:
            kept.append(corner)
    return np.array([*kept, corners[-1]])


def follow_rough_path(look: Look, rough: shapely.LineString, follow: Callable[[Leg], list[Stroke]]) -> list[Stroke]:
    """The line that runs from one end of a `rough` path to the other. Only no-data breaks it.

    Each leg aims two corners ahead and is kept as far as the first, so no corner needs to lie on the line.
    """
    waypoints, pieces = _waypoints(rough), list[Stroke]()
    here, heading = waypoints[0], np.zeros(2)
    for ahead in range(1, max(len(waypoints) - 1, 2)):
        leg = _leg(look, np.array([here, *waypoints[ahead : ahead + 2]]), heading)
        parts = follow(leg) if leg.view.valid.any() else []
        here, heading = waypoints[ahead], np.zeros(2)
        if parts and ahead + 2 < len(waypoints):
            distances = [np.hypot(*(part.xy - here).T) for part in parts]
            last = int(np.argmin([own.min() for own in distances]))
            points = parts[last].points[: max(int(distances[last].argmin()), FEWEST_POINTS)]
            parts = [*parts[:last], Stroke(points)]
            heading = tangents(parts[-1].xy)[-1]
            here = parts[-1].xy[-1] + _STEP * heading
        if pieces and parts and np.hypot(*pieces[-1].xy[-1] - parts[0].xy[0]) <= 2 * SNAP:
            parts[0] = Stroke(np.concatenate([pieces.pop().points, parts[0].points]))
        pieces += parts
    return pieces


def as_drawn(look: Look, line: shapely.LineString, measure: Callable[[View, Array], Array]) -> list[Stroke]:
    """A line that stays where it is, but for no-data. `measure` gives the points for places in a view's pixels."""
    xy = shapely.get_coordinates(shapely.segmentize(line, min(_STEP + 1, line.length / FEWEST_POINTS)))
    points, valid = [], []
    for some in np.array_split(xy, -(-len(xy) // _MEASURED_AT_ONCE)):
        view = look(*np.r_[some.min(0) - _MEASURED_BESIDE, some.max(0) + _MEASURED_BESIDE].astype(int).tolist())
        points.append(measure(view, some - view.corner))
        valid.append(view.valid_at(some - view.corner))
    stroke = Stroke(np.concatenate(points))
    stroke.points["xy"] = xy
    return stroke.parts(np.concatenate(valid))
