"""All the lines of an image: followed from the strongest seeds down, each taking its own ridge out of the search."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .beam_search import (
    COSINES,
    HEADING,
    HEADINGS,
    ORIENTATION_OF,
    SCORE,
    SINES,
    STEP,
    Beam,
    Rules,
    X,
    Y,
    follow,
    new_beam,
)
from .cross_sections import Middle, centred
from .ridges import GRAINS, LOST, ORIENTATIONS, STRONGEST
from .smoothing import tangents

CROSSED, TAKEN = 254, 255
"""In place of a strength: another stroke passes here, in another orientation or in this one."""


class Demands(NamedTuple):
    """What it takes to be a line. Contrasts are multiples of the grain."""

    faintest: float = 1.45
    """The contrast down to which a line is followed."""
    support: float = 5.5
    """How much evidence it needs of being no chance row of specks. A step along a clear line gives about 1."""
    evenness: float = 0.7
    """How much it counts towards that if its cross-section stays the same."""
    stiffness: float = 0.4
    """The price of bending."""
    smoothness: float = 30.0
    """The stiffness of the curve that is fitted to it."""


class Track(NamedTuple):
    """One line, with a row for each of its points."""

    middle: Middle
    strengths: Array
    """Bytes of ridge strength, or codes."""


def step_rewards(faintest: float) -> Array:
    """For each byte of strength. They level off, so that no speck is worth a long detour."""
    excess = 3 * (GRAINS / faintest - 1)
    rewards = np.where(excess > 0, 2.5 * np.tanh(excess / 2.5) + 0.15 * np.log1p(np.abs(excess)), excess)
    rewards[[LOST, CROSSED, TAKEN]] = -0.5, -0.2, -1.5
    return rewards


@kernel
def _strongest(strength: Array) -> tuple[Array, Array]:
    """Each pixel's greatest strength, and the orientation that has it."""
    best, orientations = np.zeros_like(strength[0]), np.zeros_like(strength[0])
    so_far, chosen = best.ravel(), orientations.ravel()
    for k in range(ORIENTATIONS):
        plane = strength[k].ravel()
        for i in range(len(plane)):
            better = (plane[i] > so_far[i]) & (plane[i] <= STRONGEST)
            chosen[i] = np.uint8(k) if better else chosen[i]
            so_far[i] = plane[i] if better else so_far[i]
    return best, orientations


@kernel
def _crests(strength: Array, rewards: Array) -> Array:
    """Those of the ridges that go on straight for a little way (crests, 4): a score, x, y and heading."""
    best, orientations = _strongest(strength)
    height, width = best.shape
    crests, count = np.empty((best.size // 2, 4), np.float32), 0
    for y in range(1, height - 1):
        for x in range(1 + y % 2, width - 1, 2):
            if rewards[best[y, x]] < 0.5:
                continue
            k = orientations[y, x]
            heading = k * (HEADINGS // 2 // ORIENTATIONS)
            across, down = round(SINES[heading]), -round(COSINES[heading])
            if best[y, x] < max(best[y + down, x + across], best[y - down, x - across]):
                continue
            score = 0.0
            for step in range(-2, 3):
                row = min(max(int(y + 0.5 + step * STEP * SINES[heading]), 0), height - 1)
                column = min(max(int(x + 0.5 + step * STEP * COSINES[heading]), 0), width - 1)
                score += rewards[strength[k, row, column]]
            if score > 5:
                crests[count, 0], crests[count, 1], crests[count, 2], crests[count, 3] = score, x, y, heading
                count += 1
    return crests[:count]


def _seeds(strength: Array, rewards: Array) -> tuple[Array, Array]:
    """The scores of the `_crests`, the best first, and their x, y and heading (seeds, 3)."""
    crests = _crests(strength, rewards)
    crests = crests[np.argsort(-crests[:, 0], kind="stable")]
    return crests[:, 0], crests[:, 1:].astype(int)


@kernel
def _take(strength: Array, xy: Array, widths: Array) -> None:
    """Mark a stroke, so that others may cross it but gain nothing by running along it."""
    _, height, width = strength.shape
    along = tangents(xy)
    for i in range(len(xy)):
        own = round(np.arctan2(along[i, 1], along[i, 0]) * ORIENTATIONS / np.pi)
        reach = max(widths[i] / 2 + 1, 2.0)
        for y in range(max(int(xy[i, 1] - reach - 1), 0), min(int(xy[i, 1] + reach + 2), height)):
            for x in range(max(int(xy[i, 0] - reach - 1), 0), min(int(xy[i, 0] + reach + 2), width)):
                dx, dy = x + 0.5 - xy[i, 0], y + 0.5 - xy[i, 1]
                if abs(dx * along[i, 0] + dy * along[i, 1]) > 2 or abs(dx * along[i, 1] - dy * along[i, 0]) > reach:
                    continue
                for k in range(ORIENTATIONS):
                    code = TAKEN if (k - own + 1) % ORIENTATIONS <= 2 else CROSSED
                    strength[k, y, x] = max(strength[k, y, x], code)


@kernel
def best_stretch(evidence: Array) -> float:
    """The highest sum of consecutive values (Kadane's method)."""
    best = running = 0.0
    for value in evidence:
        running = max(running + value, 0.0)
        best = max(best, running)
    return best


@kernel
def log_ratio(values: Array, to: float) -> Array:
    """Within bounds, so that no single point decides."""
    return np.asarray(np.log(np.minimum(np.maximum(values / to, 0.35), 3.5)))


@kernel
def _strengths_under(strength: Array, path: Array) -> Array:
    strengths = np.empty(len(path), np.uint8)
    for i in range(len(path)):
        strengths[i] = strength[ORIENTATION_OF[int(path[i, HEADING])], int(path[i, Y]), int(path[i, X])]
    return strengths


@kernel
def _is_line(track: Track, demands: Demands) -> bool:
    middle, contrasts = track.middle, GRAINS[track.strengths]
    evidence, uneven = log_ratio(contrasts, 1.7), log_ratio(middle.unevenness, 0.2)
    length = 0.0
    for i in range(len(evidence)):
        evidence[i] = evidence[i] - demands.evenness * uneven[i] if middle.solid[i] else -0.5
        evidence[i] *= track.strengths[i] <= STRONGEST
        length += STEP * (middle.solid[i] and contrasts[i] > demands.faintest)
    # The steps along a wide line say much the same, and a blot is hardly longer than it is wide.
    width = np.median(middle.widths)
    support = best_stretch(evidence) / np.sqrt(max(width / 3, 1))
    return bool(support >= demands.support and length >= 3 * width + 6 and middle.solid.mean() > 0.5)


@kernel
def _trimmed(track: Track) -> Track:
    """The filters carry a line a step or two beyond its ends."""
    (xy, widths, solid, wander, unevenness), strengths = track
    own = slice(np.argmax(solid), len(solid) - np.argmax(solid[::-1]))
    return Track(Middle(xy[own], widths[own], solid[own], wander[own], unevenness[own]), strengths[own])


@kernel
def measured_track(image: Array, xy: Array, strengths: Array, section: int, demands: Demands) -> Track:
    """A rough path (points, 2) and the strengths under it, centred on its line."""
    seen = GRAINS[strengths] > demands.faintest
    return Track(centred(image, xy, seen, section, demands.smoothness), strengths)


@kernel
def _track(
    image: Array, strength: Array, seeds: Array, section: int, demands: Demands, rules: Rules, beam: Beam
) -> list[Track]:
    tried = np.zeros(image.shape, np.bool_)
    tracks = []
    for seed in seeds:
        x, y, heading = seed[0], seed[1], seed[2]
        if tried[y, x] or strength[ORIENTATION_OF[heading], y, x] > STRONGEST:
            continue
        path = follow(strength, rules, beam, x + 0.5, y + 0.5, heading)
        tried[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = True
        for i in range(len(path)):
            row, column = int(path[i, Y]), int(path[i, X])
            tried[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = True
        if path[-1, SCORE] >= 8:
            track = measured_track(image, path[:, :2].copy(), _strengths_under(strength, path), section, demands)
            track = _trimmed(track)
            if _is_line(track, demands):
                _take(strength, track.middle.xy, track.middle.widths)
                tracks.append(track)
    return tracks


def _rules(demands: Demands) -> Rules:
    return Rules(step_rewards(demands.faintest), demands.stiffness, patience=11.0)


def track_lines(image: Array, strength: Array, section: int, demands: Demands) -> list[Track]:
    """The lines of an image (rows, columns), from its `ridge_strength`, which is used up. Pixels' middles are at ½."""
    rules = _rules(demands)
    return _track(image, strength, _seeds(strength, rules.rewards)[1], section, demands, rules, new_beam())


def track_at(image: Array, strength: Array, section: int, demands: Demands, x: float, y: float) -> Track | None:
    """A short stretch of the best line that passes within a few pixels of a place, if any does."""
    rules = _rules(demands)
    scores, seeds = _seeds(strength, rules.rewards)
    distances = np.hypot(seeds[:, 0] + 0.5 - x, seeds[:, 1] + 0.5 - y)
    if not (distances < 6).any():
        return None
    column, row, heading = seeds[np.argmax(scores * np.exp(-((distances / 5) ** 2)))]
    path = follow(strength, rules, new_beam(), column + 0.5, row + 0.5, int(heading))
    nearest = int(np.argmin(np.hypot(path[:, X] - x, path[:, Y] - y)))
    path = path[max(nearest - 10, 0) : nearest + 11]
    if len(path) < 5:
        return None
    return measured_track(image, path[:, :2].copy(), _strengths_under(strength, path), section, demands)
