"""The one line that a rough path means: a minimal path over place and direction (Dijkstra's method).

Turning has a price, so the path keeps to its own line at a crossing.
"""

import heapq
from collections.abc import Callable

import numpy as np
import shapely
from scipy import ndimage

from ..kernel import Array, int64, kernel
from .beam_search import STEP
from .inks import Ink
from .ridges import GRAINS, LOST, ORIENTATIONS, STRONGEST
from .smoothing import smoothed, tangents
from .strokes import FEWEST_POINTS, Stroke, View
from .tracking import CROSSED, Demands, measured_track

Look = Callable[[int, int, int, int], View]
"""Gives the view with this left, top, right and bottom."""

_QUARTER = ((1, 0), (2, 1), (1, 1), (1, 2))
_MOVES = np.array([*_QUARTER, *((-y, x) for x, y in _QUARTER)])
_MOVES = np.concatenate([_MOVES, -_MOVES])
_PRICES = 0.08 + 1 / (1 + (GRAINS / 1.5) ** 2)
"""Of a pixel's length, for each byte of ridge strength."""
_PRICES[[LOST, CROSSED]] = 0.6, 0.35
_IS_BOLD = GRAINS > 12
_PLAIN = int(np.argmax(_PRICES[CROSSED] > _PRICES))
_TURN = 1.0
_SHORTEST_LEG, _LONGEST_LEG = 20.0, 500.0
_SNAP = 8
"""How many pixels an end may be off its line."""


def _orientations(directions: Array) -> Array:
    turns = np.arctan2(directions[:, 1], directions[:, 0]) / np.pi
    return np.asarray(np.round(turns * ORIENTATIONS).astype(int) % ORIENTATIONS)


_ORIENTATION_OF = _orientations(_MOVES)


@kernel
def _cheapest(strength: Array, tolls: Array, start: Array, end: Array, first_tolls: Array) -> Array:
    """Pixels (points, 2) from near `start` to near `end`. A toll is added for each pixel, and for the first move."""
    height, width = tolls.shape
    moves = len(_MOVES)
    costs = np.full((height, width, moves), np.inf, np.float32)
    came_by = np.full((height, width, moves), -1, np.int8)
    snap = 5.0 if first_tolls.any() else 0.5  # A path that is under way does not step aside.
    queue = [(0.0, 0, 0, 0)][:0]
    for y in range(int(start[1]) - _SNAP, int(start[1]) + _SNAP + 1):
        for x in range(int(start[0]) - _SNAP, int(start[0]) + _SNAP + 1):
            for move in range(moves):
                costs[y, x, move] = first_tolls[move] + snap * np.hypot(x + 0.5 - start[0], y + 0.5 - start[1])
                heapq.heappush(queue, (np.float64(costs[y, x, move]), x, y, move))
    least, last = np.inf, (int(start[0]), int(start[1]), 0)
    while queue and queue[0][0] < least:
        cost, x, y, move = heapq.heappop(queue)
        if cost > costs[y, x, move]:
            continue
        short = np.hypot(x + 0.5 - end[0], y + 0.5 - end[1])
        if short <= _SNAP and cost + 0.5 * short < least:
            least, last = cost + 0.5 * short, (x, y, move)
        for turn in range(-2, 3):
            then = (move + turn) % moves
            to_x, to_y = x + _MOVES[then, 0], y + _MOVES[then, 1]
            if 0 <= to_x < width and 0 <= to_y < height:
                price = _PRICES[strength[_ORIENTATION_OF[then], to_y, to_x]] + tolls[to_y, to_x]
                total = np.float32(cost + price * np.hypot(to_x - x, to_y - y) + _TURN * turn**2)
                if total < costs[to_y, to_x, then]:
                    costs[to_y, to_x, then], came_by[to_y, to_x, then] = total, move
                    heapq.heappush(queue, (np.float64(total), to_x, to_y, then))
    x, y, move = last
    path = [(x + 0.5, y + 0.5)]
    while came_by[y, x, move] >= 0:
        x, y, move = x - _MOVES[move, 0], y - _MOVES[move, 1], int64(came_by[y, x, move])
        path.append((x + 0.5, y + 0.5))
    return np.array(path[::-1])


def _tolls(shape: tuple[int, ...], corners: Array, leeway: float, reach: float) -> Array:
    """They grow with the distance from a rough path, in `leeway`s, and are infinite beyond its `reach`."""
    y, x = np.indices(shape, np.float32) + 0.5
    distance = np.full(shape, np.inf, np.float32)
    for (left, top), (across, down) in zip(corners[:-1].tolist(), np.diff(corners, axis=0).tolist(), strict=True):
        share = (((x - left) * across + (y - top) * down) / max(across**2 + down**2, 1e-9)).clip(0, 1)
        distance = np.minimum(distance, np.hypot(x - left - share * across, y - top - share * down))
    toll = 0.15 if len(corners) == 2 else 0.3  # Two ends say little of the way between them.
    return np.where(distance <= reach, toll * (distance / leeway) ** 2, np.inf).astype(np.float32)


def _with_crossings(strength: Array) -> Array:
    """A bold line hides a faint one for a few pixels to each side, which should not turn the path away."""
    bold = ndimage.maximum_filter(_IS_BOLD[strength.max(0, where=strength <= STRONGEST, initial=0)], 7)
    return np.where(bold & (strength < _PLAIN), np.uint8(CROSSED), strength)


def _evenly(xy: Array) -> Array:
    """A smooth path, with its points about a `STEP` apart."""
    xy = smoothed(xy, np.ones(len(xy)), 4.0)
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T))]
    at = np.linspace(0, along[-1], max(round(along[-1] / STEP) + 1, FEWEST_POINTS))
    return np.stack([np.interp(at, along, column) for column in xy.T], 1)


def _leg(look: Look, corners: Array, heading: Array, ink: Ink, demands: Demands) -> list[Stroke]:
    """The line along two or three corners. It sets out along a `heading`, if that is not 0, 0."""
    leeway = float(np.clip(0.5 * np.hypot(*np.diff(corners, axis=0).T).max(), 10, 250))
    reach = max(1.2 * leeway, 25)
    view = look(
        *(corners.min(0) - reach - 16).astype(int).tolist(), *(corners.max(0) + reach + 16).astype(int).tolist()
    )
    image, strength = view.ridges(ink)
    corners = corners - view.corner
    first_tolls = 20 * (np.hypot(*heading) - _MOVES @ heading / np.hypot(*_MOVES.T))
    xy = _evenly(
        _cheapest(
            _with_crossings(strength), _tolls(image.shape, corners, leeway, reach), corners[0], corners[-1], first_tolls
        )
    )
    columns, rows = xy.astype(int).T
    strengths = strength[_orientations(tangents(xy)), rows, columns]
    return view.strokes([measured_track(image, xy, strengths, ink.section, demands)])


def _waypoints(rough: shapely.LineString) -> Array:
    """The corners of a rough path, neither crowded nor far apart."""
    corners = shapely.get_coordinates(shapely.segmentize(rough, _LONGEST_LEG))
    kept = [corners[0]]
    for corner in corners[1:-1]:
        if np.hypot(*corner - kept[-1]) >= _SHORTEST_LEG:
            kept.append(corner)
    return np.array([*kept, corners[-1]])


def follow_rough_path(look: Look, rough: shapely.LineString, ink: Ink, demands: Demands) -> list[Stroke]:
    """The line that runs from one end of a `rough` path to the other. Only no-data breaks it.

    Each leg aims two corners ahead and is kept as far as the first, so no corner needs to lie on the line.
    """
    waypoints, pieces = _waypoints(rough), list[Stroke]()
    here, heading = waypoints[0], np.zeros(2)
    for ahead in range(1, max(len(waypoints) - 1, 2)):
        parts = _leg(look, np.array([here, *waypoints[ahead : ahead + 2]]), heading, ink, demands)
        here, heading = waypoints[ahead], np.zeros(2)
        if parts and ahead + 2 < len(waypoints):
            distances = [np.hypot(*(part.xy - here).T) for part in parts]
            last = int(np.argmin([own.min() for own in distances]))
            points = parts[last].points[: max(int(distances[last].argmin()), FEWEST_POINTS)]
            parts = [*parts[:last], Stroke(points)]
            heading = tangents(parts[-1].xy)[-1]
            here = parts[-1].xy[-1] + STEP * heading
        if pieces and parts and np.hypot(*pieces[-1].xy[-1] - parts[0].xy[0]) <= 2 * _SNAP:
            parts[0] = Stroke(np.concatenate([pieces.pop().points, parts[0].points]))
        pieces += parts
    return pieces
