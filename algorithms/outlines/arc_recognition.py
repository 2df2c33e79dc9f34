"""Telling the arcs that `arcs.flatten` turned into sides from polygons that only look round.

To keep an arc's area, `flatten` sets its inner vertices just outside the circle, and leaves its ends on it. That marks
both ends, in a way that no regular polygon shows and that outlives moving, turning, scaling and slight stretching.
"""

import numpy as np

from ..kernel import Array, kernel

STRETCH = 0.015
"""How unequal the scales of x and y may have been since the arc was drawn."""


@kernel
def _has_three_sides(lengths: Array, turns: Array) -> bool:
    """Whether three sides and the two turns between them are an arc: the middle is longer by turn² / 20."""
    turn = abs(turns[0] + turns[1]) / 2
    allowed = 2 * STRETCH * turn + 1e-4
    symmetrical = abs(turns[0] / turns[1] - 1) < allowed and abs(lengths[0] / lengths[2] - 1) < allowed
    excess = 2 * lengths[1] / (lengths[0] + lengths[2]) - 1
    return bool(symmetrical and 0.7 < excess / (turn * turn / 20) < 1.3)


@kernel
def _is_end_turn(outer: float, inner: float) -> bool:
    """Next to either end, an arc of four sides or more turns 8 to 11% more sharply than elsewhere."""
    return 1.06 < outer / inner < 1.14


@kernel
def _inner_count(lengths: Array, turns: Array, fixed: Array, most: int) -> int:
    """The number of inner vertices, up to `most`, of the arc whose first side is the first of these; or 0.

    `turns[i]` and `fixed[i]` are of the vertex that ends side `i`.
    """
    if fixed[0] or fixed[1]:
        return 0
    if _has_three_sides(lengths, turns):
        return 2
    if not _is_end_turn(turns[0], turns[1]):
        return 0
    for i in range(2, most):
        if fixed[i]:
            return 0
        if _is_end_turn(turns[i], turns[i - 1]):
            steps = np.abs(np.log(lengths[1 : i + 2] / lengths[: i + 1]))
            return i + 1 if steps.max() < 0.02 else 0
        if not abs(np.log(turns[i] / turns[i - 1])) < 0.02:
            return 0
    return 0


@kernel
def inside_arcs(points: Array, turns: Array, fixed: Array, bounds: Array) -> Array:
    """Which vertices lie between the ends of an arc. The answer is the same in both directions.

    `points` are complex, and the closed rings begin at `bounds`. No arc passes through a `fixed` vertex.
    """
    inside = np.zeros(len(points), np.bool_)
    for ring in range(len(bounds) - 1):
        first = bounds[ring]
        count = bounds[ring + 1] - 1 - first
        # Twice round, since a ring may begin in the middle of an arc.
        ends = first + (np.arange(2 * count) + 1) % count
        lengths = np.abs(points[ends] - points[first + np.arange(2 * count) % count])
        ring_turns, ring_fixed = turns[ends], fixed[ends]
        for side in range(count):
            for k in range(_inner_count(lengths[side:], ring_turns[side:], ring_fixed[side:], count - 1)):
                inside[ends[side + k]] = True
        inside[first + count] = inside[first]
    return inside
