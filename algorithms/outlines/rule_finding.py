"""Which lines and circles of a map were drawn with rule and compass."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..kernel import Array, kernel
from .edge_points import ANY_CLASS, EdgePoints, piece_bounds
from .rule_growing import (
    SIGMAS,
    Rule,
    all_round,
    centre_of,
    circle,
    grow,
    grow_oval,
    measured,
    peeling,
    refitted,
    sway,
    widest_gap,
)

CLEANEST = 0.3
"""The standard deviation, in pixels, that the pixel grid alone gives an edge."""
WIDEST = 12.0
"""The widest band, in pixels, in which raggedness is looked for."""
SURVEYED = 100_000
"""The raggedness of a map is judged from seeds on about so many pixel edges, spread over all of it."""
SEEDS = (384, 192, 96, 48, 24)
"""The lengths of seeds, in pixel edges."""
SQUASH = 0.06
"""The share of its radius by which a roundel may be oval, and still be meant as a circle."""
BOW = 0.16
"""The angle, in radians, through which an edge may bend and still be meant as straight. It then sags by 2%."""
NONE, LIKELY, SURE = range(3)
"""Beliefs. What is likely is a rule if it is parallel or concentric to one that is sure."""


@kernel
def _seeds(points: Array, runs: Array, size: int, least: float, most: float) -> list[tuple[int, int, bool]]:
    """The first pixel edge and the length of each stretch that a circle fits, and whether a line does too."""
    seeds = []
    for run in runs:
        if run.count >= size and points[run.begin].heading:
            length = run.count if run.count < 1.5 * size else size
            allowed = max(min(most, length / 25), least) / 2.2
            for first in range(run.begin, run.begin + run.count - length + 1, length // 2):
                members = np.arange(2 * first, 2 * (first + length), 2)
                curve, rms = refitted(points, members, size > 0)
                if rms <= allowed and abs(curve[2]) * least < 0.2:
                    seeds.append((first, length, refitted(points, members, size < 0)[1] <= allowed))
    return seeds


def _grown(cloud: EdgePoints, first: int, length: int, is_straight: bool, least: float, most: float) -> Rule:
    """The line or circle that grows furthest from a seed, with the class of either side."""
    seed, anchor, point = np.arange(2 * first, 2 * (first + length), 2), first + length // 2, cloud.points[first]
    sides = (seed, int(point["left"])), (seed + 1, int(point["right"]))
    both = [grow(cloud, members, anchor, kind, not is_straight, least, most) for members, kind in sides]
    best = max(both, key=lambda rule: rule.support)
    if is_straight and len(best.members):
        bent = grow(cloud, best.members, anchor, best.kind, True, least, most)
        best = bent if bent.support > 1.2 * best.support else best  # A circle can do all that a line can.
    return best


def _candidates(cloud: EdgePoints, runs: Array, beliefs: Array, least: float, most: float) -> Iterator[Rule]:
    """Grown from the longest seeds first, and from none whose pixel edges have got `beliefs` meanwhile."""
    for size in SEEDS:
        tried = np.zeros(len(beliefs), bool)
        for first, length, is_straight in _seeds(cloud.points, runs, size, least, most):
            if not tried[first + length // 2] and beliefs[first : first + length].sum() <= length:
                rule = _grown(cloud, first, length, is_straight, least, most)
                tried[rule.members // 2] = True
                if len(rule.members):
                    yield rule


def _is_plain(cloud: EdgePoints, rule: Rule) -> bool:
    """Whether it is a line or a circle to the eye, at any scale, and its errors are those of a ragged edge."""
    is_close = (rule.share > 0.75 and rule.radius > 25 * rule.rms) if rule.curve[2] else rule.support > 100 * rule.rms
    return is_close and rule.support > max(60, 0.7 * rule.extent) and sway(cloud, rule) < 0.75 * rule.rms


def raggedness(cloud: EdgePoints, runs: Array) -> float:
    """The standard deviation, in pixels, of the map's edges about those that are plainly lines or circles."""
    beliefs, errors, lengths = np.zeros(len(cloud.points), np.int8), [CLEANEST], [60.0]
    surveyed = runs[:: max(len(cloud.points) // SURVEYED, 1)].copy()
    for rule in _candidates(cloud, surveyed, beliefs, SIGMAS * CLEANEST, WIDEST):
        if _is_plain(cloud, rule):
            beliefs[rule.members // 2] = SURE
            errors.append(rule.rms)
            lengths.append(rule.support)
    return max(float(np.quantile(errors, 0.5, weights=lengths, method="inverted_cdf")), CLEANEST)


def _is_straight(rule: Rule) -> bool:
    return rule.extent < BOW * rule.radius


def straightened(cloud: EdgePoints, rule: Rule) -> Rule:
    """A line for an edge that is bowed, as by a lens or by the weight of a beam. Any other rule stays."""
    if not (rule.curve[2] and _is_straight(rule)):
        return rule
    return rule._replace(curve=refitted(cloud.points, rule.members, False)[0])


def _belief(cloud: EdgePoints, rule: Rule, sigma: float) -> int:
    support, band, share = rule.support, rule.band, rule.share
    if support < max(20, 9 * band) or abs(rule.oval) > SQUASH * rule.radius:
        return NONE
    if rule.oval and rule.rms > 0.38 * band:  # Its points fill the band, as those of a free curve do.
        return NONE
    if sway(cloud, rule) > max(sigma * min(np.sqrt(220 * sigma / rule.extent), 1.6), rule.extent / 300):
        return NONE
    if _is_straight(rule):
        return SURE if support >= max(60, 32 * band, 0.6 * rule.extent) else LIKELY
    error = (rule.rms + abs(rule.oval)) / rule.radius
    is_all_round = share > 0.35 and widest_gap(cloud, rule) < 0.2
    if is_all_round and (support > 50 * band or (share > 0.8 and error < 0.05)):
        return SURE
    if rule.oval:  # Half of any free curve is half of some oval.
        return NONE
    if (share > 0.3 and support > 80 * band) or (share > 0.15 and support > 200 * band):
        # The end of an ellipse is as good an arc, but a wider band shows that it goes on.
        anchor = int(rule.members[len(rule.members) // 2] // 2)
        wider = grow(cloud, rule.members, anchor, rule.kind, True, 2.5 * band, 2.5 * band)
        return SURE if wider.support < 1.25 * support else LIKELY
    return LIKELY if share > 0.08 and error < 0.15 else NONE


def _completed(cloud: EdgePoints, rule: Rule) -> Rule:
    """A large part of a circle with the rest of it, if need be as an oval."""
    if rule.share < 0.12 or rule.radius < 12 * rule.band:
        return rule
    whole = max(rule, all_round(cloud, rule), key=lambda one: one.support) if rule.share > 0.45 else rule
    oval = grow_oval(cloud, whole) if whole.share < 0.9 else whole
    return oval if oval.support > 1.15 * whole.support and oval.share > 0.35 else whole


def _companions(cloud: EdgePoints, rule: Rule, beliefs: Array, sigma: float) -> Iterator[Rule]:
    """The circles beside a sure one. With the centre known, a few short arcs are enough to show them."""
    near = all_round(cloud, rule._replace(kind=ANY_CLASS, band=min(6 * rule.band, 0.7 * rule.radius)), rule.band)
    is_open = beliefs[near.members // 2] < SURE
    if not is_open.any():
        return
    near = near._replace(members=near.members[is_open])
    offs, sense = measured(cloud, near)[1], float(np.sign(rule.curve[2]))
    for first, last in pairwise(piece_bounds(near.members, cloud.points)):
        member = near.members[(first + last) // 2]
        if last - first < 4 + 3 * rule.band or beliefs[member // 2] == SURE or offs[first:last].std() > 1.6 * sigma:
            continue
        point, radius = cloud.points[member // 2], rule.radius + sense * float(offs[first:last].mean())
        ring = rule._replace(curve=circle(centre_of(rule.curve), radius, sense), oval=rule.oval * radius / rule.radius)
        both = (all_round(cloud, ring._replace(kind=int(point[side]))) for side in ("left", "right"))
        best = max(both, key=lambda one: one.support)
        if best.share > 0.25 and best.rms < 0.5 * best.band:
            yield best


def _claims(rule: Rule, belief: int, beliefs: Array) -> bool:
    """Whether a rule adds enough to those before it. If so, its pixel edges get its `belief`."""
    own = rule.members // 2
    is_new = bool(np.count_nonzero(beliefs[own] < belief) > min(0.3 * len(own), 20 * rule.band))
    if is_new:
        beliefs[own] = np.maximum(beliefs[own], belief)
    return is_new


def find_rules(cloud: EdgePoints, runs: Array, sigma: float) -> tuple[list[Rule], list[Rule]]:
    """The sure and the likely rules of a map whose `raggedness` is `sigma`."""
    beliefs, straight, found = np.zeros(len(cloud.points), np.int8), np.zeros(len(cloud.points), bool), []
    for part in _candidates(cloud, runs, beliefs, SIGMAS * sigma, 2 * SIGMAS * sigma):
        rule = _completed(cloud, part)
        if (belief := _belief(cloud, rule, sigma)) and _claims(rule, belief, beliefs):
            found.append((rule, belief))
            straight[rule.members // 2] |= belief == SURE and _is_straight(rule)

    def peels(rule: Rule) -> bool:
        return peeling(cloud.points, rule, straight) > (0.5 if _is_straight(rule) else 0.15) * rule.support

    # Once more, now that the order is known: a side of a roundel may have been taken for a line.
    beliefs[:] = NONE
    found.sort(key=lambda one: (-one[1], -one[0].support))
    sure = [rule for rule, belief in found if belief == SURE and not peels(rule) and _claims(rule, SURE, beliefs)]
    circles = [rule for rule in sure if rule.share > 0.35]
    rings = [one for rule in circles for one in _companions(cloud, rule, beliefs, sigma) if _claims(one, SURE, beliefs)]
    likely = [rule for rule, belief in found if belief == LIKELY and not peels(rule) and _claims(rule, LIKELY, beliefs)]
    return sure, rings + likely
