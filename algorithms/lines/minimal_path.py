"""The cheapest way along a leg of a rough path, as a minimal path (Dijkstra's method).

A crack turns any corner, so its path is one over places. That of a painted line is over place and direction, and pays
for turning, so that it keeps to its own line at a crossing. The first, being quick, leads the search for the second.
"""

import heapq

import numpy as np

from ..kernel import Array, int64, kernel
from .beam_search import STEP
from .inks import Ink
from .ridges import GRAINS, LOST, ORIENTATIONS, STRONGEST, widened
from .rough_paths import SNAP, Leg
from .smoothing import smoothed, tangents
from .strokes import FEWEST_POINTS, Stroke, View
from .tracking import CROSSED, Demands, Track, measured_track

_QUARTER = ((1, 0), (2, 1), (1, 1), (1, 2))
_MOVES = np.array([*_QUARTER, *((-y, x) for x, y in _QUARTER)])
_MOVES = np.concatenate([_MOVES, -_MOVES])
_LENGTHS = np.hypot(*_MOVES.T)
_PRICES = 0.05 + 1 / (1 + (GRAINS / 1.5) ** 2)
"""Of a pixel's length, for each byte of ridge strength."""
_PRICES[[LOST, CROSSED]] = 0.6, 0.35
_IS_BOLD = GRAINS > 12
_PLAIN = int(np.argmax(_PRICES[CROSSED] > _PRICES))
_TURN = 1.0
_OFF_END = 0.5
"""The price of each pixel by which a path misses its end."""
_HASTE = 1.25
"""The search takes the rest of the way for so much dearer than it can be. That halves its time, and seldom misleads."""


def _orientations(directions: Array) -> Array:
    turns = np.arctan2(directions[:, 1], directions[:, 0]) / np.pi
    return np.asarray(np.round(turns * ORIENTATIONS).astype(int) % ORIENTATIONS)


_ORIENTATION_OF = _orientations(_MOVES)


@kernel
def _costs_from(prices: Array, start: Array, end: Array, snap: int) -> tuple[Array, Array]:
    """The cost of the way to each pixel from within `snap` of `start`, and the flat pixel before it on that way.

    The search stops at the `end`, and what is dearer gets the cost of that. The rim's `prices` are infinite.
    """
    height, width = prices.shape
    costs, before = np.full(height * width, np.inf, np.float32), np.full(height * width, -1, np.int32)
    flat, last = prices.ravel(), int(end[1]) * width + int(end[0])
    queue = [(np.float32(0), 0)][:0]
    for y in range(int(start[1]) - snap, int(start[1]) + snap + 1):
        for x in range(int(start[0]) - snap, int(start[0]) + snap + 1):
            costs[y * width + x] = _OFF_END * np.hypot(x + 0.5 - start[0], y + 0.5 - start[1])
            heapq.heappush(queue, (costs[y * width + x], y * width + x))
    while queue and queue[0][0] < costs[last]:
        cost, pixel = heapq.heappop(queue)
        if cost > costs[pixel]:
            continue
        for step in (-width - 1, -width, 1 - width, -1, 1, width - 1, width, width + 1):
            total = np.float32(cost + flat[pixel + step] * (1.0 if abs(step) in (1, width) else 2**0.5))
            if total < costs[pixel + step]:
                costs[pixel + step], before[pixel + step] = total, pixel
                heapq.heappush(queue, (total, pixel + step))
    return np.minimum(costs, costs[last]).reshape(height, width), before


def cheapest_pixels(prices: Array, leg: Leg) -> Array:
    """Rows and columns (points, 2) from near a leg's start to near its end, for `prices` of up to 1 a pixel."""
    costs, before = _costs_from((prices + leg.tolls).astype(np.float32), leg.start, leg.end, SNAP)
    # Misses count from the end's own pixel, so that it beats every pixel that the search did not reach.
    misses = np.indices((2 * SNAP + 1,) * 2).reshape(2, -1) - SNAP
    rows, columns = misses + leg.end[::-1, None].astype(int)
    path = [(rows * costs.shape[1] + columns)[np.argmin(costs[rows, columns] + _OFF_END * np.hypot(*misses))]]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    return np.stack(np.divmod(path[::-1], costs.shape[1]), 1)


@kernel
def _cheapest(strength: Array, tolls: Array, ahead: Array, start: Array, end: Array, first_tolls: Array) -> Array:
    """Pixels (points, 2) from near `start` to near `end`, by A*. Each pixel and the first move have a toll.

    `ahead` has about the least that the rest of the way can cost, from each square of two by two pixels.
    """
    height, width = tolls.shape
    moves = len(_MOVES)
    came_by = np.zeros((height, width, moves), np.int8)  # From 1, and -1 at the start.
    costs = np.empty((height, width, moves), np.float32)
    snap = 5.0 if first_tolls.any() else _OFF_END  # A path that is under way does not step aside.
    queue = [(np.float32(0), 0)][:0]
    for y in range(int(start[1]) - SNAP, int(start[1]) + SNAP + 1):
        for x in range(int(start[0]) - SNAP, int(start[0]) + SNAP + 1):
            for move in range(moves):
                costs[y, x, move] = first_tolls[move] + snap * np.hypot(x + 0.5 - start[0], y + 0.5 - start[1])
                came_by[y, x, move] = -1
                heapq.heappush(queue, (costs[y, x, move] + ahead[y // 2, x // 2], (y * width + x) * moves + move))
    least, last = np.inf, (int(start[0]), int(start[1]), 0)
    while queue and queue[0][0] < least:
        hope, state = heapq.heappop(queue)
        y, x, move = state // moves // width, state // moves % width, state % moves
        cost = costs[y, x, move]
        if hope > cost + ahead[y // 2, x // 2]:
            continue
        if abs(x + 0.5 - end[0]) <= SNAP and abs(y + 0.5 - end[1]) <= SNAP:
            in_all = cost + _OFF_END * np.hypot(x + 0.5 - end[0], y + 0.5 - end[1])
            if in_all < least:
                least, last = in_all, (x, y, move)
        for turn in range(-2, 3):
            then = (move + turn) % moves
            to_x, to_y = x + _MOVES[then, 0], y + _MOVES[then, 1]
            price = _PRICES[strength[_ORIENTATION_OF[then], to_y, to_x]] + tolls[to_y, to_x]
            total = np.float32(cost + price * _LENGTHS[then] + _TURN * turn**2)
            if total < (costs[to_y, to_x, then] if came_by[to_y, to_x, then] else np.inf):
                costs[to_y, to_x, then], came_by[to_y, to_x, then] = total, move + 1
                heapq.heappush(queue, (total + ahead[to_y // 2, to_x // 2], (to_y * width + to_x) * moves + then))
    x, y, move = last
    path = [(x + 0.5, y + 0.5)]
    while came_by[y, x, move] > 0:
        x, y, move = x - _MOVES[move, 0], y - _MOVES[move, 1], int64(came_by[y, x, move]) - 1
        path.append((x + 0.5, y + 0.5))
    return np.array(path[::-1])


def _evenly(xy: Array) -> Array:
    """A smooth path, with its points about a `STEP` apart."""
    xy = smoothed(xy, np.ones(len(xy)), 4.0)
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T))]
    at = np.linspace(0, along[-1], max(round(along[-1] / STEP) + 1, FEWEST_POINTS))
    return np.stack([np.interp(at, along, column) for column in xy.T], 1)


def _track(image: Array, strength: Array, xy: Array, ink: Ink, demands: Demands) -> Track:
    """The strengths are read again at the line's middle, since its flank, which `xy` may run along, looks like a gap.

    Both passes start from `xy`. Centring a centred path would draw it further towards any bolder line that it crosses.
    """
    middle = xy
    for _ in range(2):
        columns, rows = middle.astype(int).T
        strengths = strength[_orientations(tangents(middle)), rows, columns]
        track = measured_track(image, xy, strengths, ink.section, demands)
        middle = track.middle.xy.clip(0, np.subtract(image.shape[::-1], 1))
    return track


def line_along(leg: Leg, ink: Ink, demands: Demands) -> list[Stroke]:
    """The line of an ink along a leg."""
    image, strength = leg.view.ridges(ink)
    best = (strength * (strength <= STRONGEST)).max(0)
    # A bold line hides a faint one for a few pixels to each side, which should not turn the path away.
    is_crossed = widened(_IS_BOLD[best], 3)
    with_crossings = np.maximum(strength, (is_crossed & (strength < _PLAIN)) * np.uint8(CROSSED))
    least = np.minimum(_PRICES[best], np.where(is_crossed, _PRICES[CROSSED], 1 + _PRICES[0])) + leg.tolls
    least = np.pad(least.astype(np.float32), [(0, side % 2) for side in least.shape], "edge")
    squares = 2 * np.min([least[y::2, x::2] for y, x in np.ndindex(2, 2)], 0)
    ahead = _costs_from(squares, leg.end / 2, leg.start / 2, SNAP // 2)[0] * np.float32(_HASTE)
    first_tolls = 20 * (np.hypot(*leg.heading) - _MOVES @ leg.heading / _LENGTHS)
    xy = _evenly(_cheapest(with_crossings, leg.tolls, ahead, leg.start, leg.end, first_tolls))
    return leg.view.strokes([_track(image, strength, xy, ink, demands)])


def line_under(view: View, xy: Array, ink: Ink, demands: Demands) -> Array:
    """The `POINT`s of the line of an ink that is drawn through these places (points, 2), within a pixel or two."""
    return view.points([_track(*view.ridges(ink), xy, ink, demands)])
