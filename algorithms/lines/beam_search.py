"""Following one line by beam search over place, heading and curvature.

Each step earns the ridge strength under it and pays for changing its curvature. The path ends where its sum was
highest, so it runs on through a crossing or a loss only if there is enough line beyond.
"""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, kernel
from .ridges import ORIENTATIONS, STRONGEST

STEP = 3.0
"""Pixels between the points of a path."""
HEADINGS = 96
COSINES = np.cos(np.arange(HEADINGS) * 2 * np.pi / HEADINGS)
SINES = np.sin(np.arange(HEADINGS) * 2 * np.pi / HEADINGS)
ORIENTATION_OF = ((np.arange(HEADINGS) * 2 * ORIENTATIONS + HEADINGS // 2) // HEADINGS) % ORIENTATIONS
X, Y, HEADING, SCORE, _CURVATURE = range(5)
"""The columns of a path."""
_TURNS = np.array([0, -1, 1, -2, 2, -4, 4, -7, 7])
_BEAM = 20
_MARGIN = 5.5
"""How far behind the best of its step a path may fall."""
_LEG = 48
"""Steps that are searched at a time."""
_RANKS = 32


class Rules(NamedTuple):
    """What a path earns and pays."""

    rewards: Array
    """For a step on each byte of ridge strength."""
    stiffness: float
    """The price of a change of curvature."""
    patience: float
    """How much of its best sum a path may lose before it is given up."""


class Beam(NamedTuple):
    """Room for one search, which the next uses again."""

    states: Array
    parents: Array
    offers: Array
    offer_parents: Array
    offer_keys: Array
    by_key: Array


def new_beam() -> Beam:
    """Empty room."""
    most = _BEAM * len(_TURNS)
    states, parents = np.zeros((_LEG, _BEAM, 5)), np.zeros((_LEG, _BEAM), np.int64)
    offer_parents, offer_keys = np.zeros((2, most), np.int64)
    return Beam(states, parents, np.zeros((most, 5)), offer_parents, offer_keys, np.full(1024, -1))


@inline
def _offer_steps(strength: Array, rules: Rules, beam: Beam, step: int, count: int, least: float) -> tuple[int, float]:
    """Every next step of the `count` paths, one for those that nearly coincide. Gives their number and best sum."""
    _, height, width = strength.shape
    states, offers, by_key, rewards = beam.states, beam.offers, beam.by_key, rules.rewards
    parents, keys = beam.offer_parents, beam.offer_keys
    offered, top = 0, -np.inf
    for i in range(count):
        x, y, curvature = states[step, i, X], states[step, i, Y], states[step, i, _CURVATURE]
        for turn in _TURNS:
            surprise = abs(turn - 0.95 * curvature)
            score = states[step, i, SCORE] - rules.stiffness * surprise * min(surprise, 1 + surprise / 4)
            score -= 0.05 * abs(turn)
            if score + rewards[STRONGEST] < least:
                continue
            heading = (int(states[step, i, HEADING]) + turn + HEADINGS) % HEADINGS
            to_x, to_y, k = x + STEP * COSINES[heading], y + STEP * SINES[heading], ORIENTATION_OF[heading]
            if not (0 <= to_x < width and 0 <= to_y < height):
                continue
            half_way = strength[k, int((y + to_y) / 2), int((x + to_x) / 2)]
            score += (rewards[half_way] + rewards[strength[k, int(to_y), int(to_x)]]) / 2
            if score < least:
                continue
            top, least = max(top, score), max(least, score - _MARGIN)
            key = (int(to_x) & 7) | (int(to_y) & 7) << 3 | (heading >> 1 & 15) << 6
            if by_key[key] < 0:
                by_key[key], keys[offered] = offered, key
                offered += 1
            elif offers[by_key[key], SCORE] >= score:
                continue
            j = by_key[key]
            offers[j, X], offers[j, Y], offers[j, HEADING], offers[j, SCORE] = to_x, to_y, heading, score
            offers[j, _CURVATURE], parents[j] = curvature + 0.4 * (turn - curvature), i
    for j in range(offered):
        by_key[keys[j]] = -1
    return offered, top


@inline
def _keep_best(beam: Beam, step: int, offered: int, top: float, places: Array) -> int:
    """Make the best offers the states of a step, nearly in order, by a counting sort. Gives their number."""
    offers, states = beam.offers, beam.states
    places[:] = 0
    for j in range(offered):
        places[min(int((top - offers[j, SCORE]) * _RANKS / _MARGIN), _RANKS) + 1] += 1
    for rank in range(_RANKS):
        places[rank + 1] += places[rank]
    kept = min(places[_RANKS], _BEAM)
    for j in range(offered):
        rank = min(int((top - offers[j, SCORE]) * _RANKS / _MARGIN), _RANKS)
        if places[rank] < kept:
            for column in range(5):
                states[step, places[rank], column] = offers[j, column]
            beam.parents[step, places[rank]] = beam.offer_parents[j]
            places[rank] += 1
    return int(kept)


@kernel
def _best_leg(strength: Array, rules: Rules, beam: Beam, start: Array) -> Array:
    """The path of at most `_LEG` points from `start` that has the highest sum."""
    states, places = beam.states, np.empty(_RANKS + 2, np.int64)
    for column in range(5):
        states[0, 0, column] = start[column]
    count, last, best = 1, 0, 0
    for step in range(1, _LEG):
        offered, top = _offer_steps(strength, rules, beam, step - 1, count, states[last, best, SCORE] - rules.patience)
        if not offered:
            break
        count = _keep_best(beam, step, offered, top, places)
        for i in range(count):
            if states[step, i, SCORE] > states[last, best, SCORE]:
                last, best = step, i
    leg = np.empty((last + 1, 5))
    for step in range(last, -1, -1):
        for column in range(5):
            leg[step, column] = states[step, best, column]
        best = beam.parents[step, best]
    return leg


@kernel
def _retraces(path: Array, point: Array) -> bool:
    """Whether a point runs along a path, as after going round a ring."""
    for i in range(len(path)):
        if abs(path[i, X] - point[X]) < STEP and abs(path[i, Y] - point[Y]) < STEP:
            apart = abs(path[i, HEADING] - point[HEADING]) % (HEADINGS // 2)
            if min(apart, HEADINGS // 2 - apart) <= HEADINGS // 16:
                return True
    return False


@kernel
def _extended(strength: Array, rules: Rules, beam: Beam, path: Array) -> Array:
    while True:
        leg = _best_leg(strength, rules, beam, path[-1])
        goes_on = len(leg) > _LEG - 16
        known = len(path)
        # The last steps of a leg were chosen without a look ahead.
        path = np.concatenate((path, leg[1 : len(leg) - 8 * goes_on]))
        for i in range(known, len(path)):
            if _retraces(path[: max(i - 4, 0)], path[i]):
                return path[:i]
        if not goes_on:
            return path


@kernel
def follow(strength: Array, rules: Rules, beam: Beam, x: float, y: float, heading: int) -> Array:
    """The line through a seed, to both its ends: (points, 5). The `SCORE` of its last point is its whole sum."""
    ahead = _extended(strength, rules, beam, np.array([[x, y, float(heading), 0.0, 0.0]]))
    # The seed may lie off the line or askew, so the way back starts from where the path has settled.
    back = ahead[4 if len(ahead) > 8 else 0 :][::-1].copy()
    for point in back:
        point[HEADING] = (point[HEADING] + HEADINGS // 2) % HEADINGS
        point[SCORE], point[_CURVATURE] = ahead[-1, SCORE] - point[SCORE], -point[_CURVATURE]
    return _extended(strength, rules, beam, back)
