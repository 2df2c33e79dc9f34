"""Growing a straight line or a circle, here called a rule, from a seed on one boundary.

A rule takes in the points of any boundary that lie in a band around it, run its way and have its class on their left;
is fitted anew; and reaches further. So it goes on past junctions and losses.
"""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .curves import Curve, Frame, distance, fit_curve, frame_at, station
from .edge_points import CELL, EdgePoints, in_band, in_pieces, oval_distance, piece_bounds
from .pixel_edges import STEP_X, STEP_Y

SIGMAS = 3.2
"""Half the width of a band, in standard deviations of the edges about their rule."""
GAP_COST = 0.4
"""What a gap takes from a rule's worth, where a boundary of the same length adds the rest of 1."""


class Rule(NamedTuple):
    """A line or a circle, and its `members` as `in_band` gives them.

    `kind` is the class on its left, and `band` half the width of its band. The members cover the length `support` and
    span the length `extent`. `rms` is their root mean square distance from the curve, squashed by `oval`.
    """

    curve: Curve
    oval: complex
    members: Array
    kind: int
    band: float
    support: float
    extent: float
    rms: float

    @property
    def radius(self) -> float:
        """Huge for a line."""
        return 1 / (2 * abs(self.curve[2]) + 1e-12)

    @property
    def share(self) -> float:
        """How much of its circle the members cover."""
        return self.support / (2 * np.pi * self.radius)


@kernel
def refitted(points: Array, members: Array, bent: bool) -> tuple[Curve, float]:
    """The best line or circle, and the root mean square distance from it."""
    places, directions = np.empty((len(members), 2)), np.empty(len(members), np.uint8)
    for k, member in enumerate(members):
        point = points[member // 2]
        places[k, 0], places[k, 1], directions[k] = point.x, point.y, point.direction ^ 2 * (member % 2)
    curve, squares = fit_curve(places, directions, bent), 0.0
    for k in range(len(members)):
        squares += distance(curve, places[k, 0], places[k, 1])[0] ** 2
    return curve, np.sqrt(squares / len(members))


@kernel
def offsets(points: Array, members: Array, curve: Curve, oval: complex, frame: Frame) -> Array:
    """For each member: its station, its signed distance, the length of the curve that it covers, and the normal."""
    table = np.empty((5, len(members)))
    for k, member in enumerate(members):
        point = points[member // 2]
        off, nx, ny = oval_distance(curve, oval, point.x, point.y)
        ahead = (STEP_X[point.direction] * ny - STEP_Y[point.direction] * nx) * (1 - 2 * (member % 2))
        table[0, k], table[1, k], table[2, k], table[3, k], table[4, k] = (
            station(frame, point.x, point.y),
            off,
            ahead,
            nx,
            ny,
        )
    return table


@kernel
def _supported(members: Array, table: Array, band: float, first: int, last: int) -> tuple[Array, float, float, float]:
    """The members out to where gaps outweigh what lies beyond them, the length that they cover, and their two ends."""
    covered = np.zeros(last - first)
    for k in range(len(members)):
        covered[min(max(int(table[0, k] // CELL), first), last - 1) - first] += table[2, k] * (
            1 - (table[1, k] / band) ** 4
        )
    limits, support = np.zeros(2), 0.0
    for side in range(2):
        worth = best = length = best_length = 0.0
        for count in range(last if side else -first):
            gain = min(covered[(count if side else -1 - count) - first], CELL + 1)
            worth, length = worth + gain - GAP_COST * CELL, length + gain
            if worth > best:
                best, limits[side] = worth, count + 1
            if count <= limits[side]:  # One step more has the last few points before a corner.
                best_length = length
        support += best_length
    kept, low, high = 0, 0.0, 0.0
    for k in range(len(members)):
        if -(limits[0] + 1) * CELL <= table[0, k] < (limits[1] + 1) * CELL:
            members[kept], kept, low, high = members[k], kept + 1, min(low, table[0, k]), max(high, table[0, k])
    return members[:kept], support, low, high


@kernel
def grow(cloud: EdgePoints, seed: Array, anchor: int, kind: int, bent: bool, least: float, most: float) -> Rule:
    """Grow from the `seed`'s members, both ways from the pixel edge `anchor`, in a band of `least` to `most` pixels."""
    points, round_ = cloud.points, complex(0, 0)
    x, y = points[anchor].x, points[anchor].y
    curve, rms = refitted(points, seed, bent)
    best = Rule(curve, round_, seed[:0], kind, least, 0.0, 0.0, rms)
    stations = offsets(points, seed, curve, round_, frame_at(curve, x, y))[0]
    low, high = min(stations.min(), 0.0), max(stations.max(), 0.0)
    for _ in range(40):
        frame, band = frame_at(curve, x, y), max(min(SIGMAS * rms, most, (high - low) / 40), least)
        reach, half = max(0.6 * (high - low), 3.0 * CELL), np.pi / (abs(frame[2]) + 1e-12)
        first, last = int(max(low - reach, -half) // CELL), int(min(high + reach, half) // CELL) + 1
        members = in_pieces(cloud, in_band(cloud, curve, round_, frame, kind, band, first, last), band)
        members, support, low, high = _supported(
            members, offsets(points, members, curve, round_, frame), band, first, last
        )
        if len(members) < 8 or support <= best.support:
            break
        has_grown = support > 1.01 * best.support + 1 and (best.support > 0 or len(members) != len(seed))
        curve, rms = refitted(points, members, bent)
        best = Rule(curve, round_, members, kind, band, support, high - low + 1, rms)
        if not has_grown:
            break
    return best


def measured(cloud: EdgePoints, rule: Rule) -> Array:
    """The `offsets` of a rule's members, with stations counted from the middle one."""
    middle = cloud.points[rule.members[len(rule.members) // 2] // 2]
    return offsets(cloud.points, rule.members, rule.curve, rule.oval, frame_at(rule.curve, middle["x"], middle["y"]))


def circle(centre: complex, radius: float, sense: float) -> Curve:
    """The curve of a circle, whose left is the outside if `sense` is 1."""
    return centre.real, centre.imag, sense / (2 * radius), 0.0, 0.0, -sense * radius / 2


def centre_of(curve: Curve) -> complex:
    """Of a circle."""
    return complex(curve[0], curve[1]) - complex(curve[3], curve[4]) / (2 * curve[2])


def all_round(cloud: EdgePoints, rule: Rule, scrap_band: float | None = None) -> Rule:
    """A circle with all its members, however long the gaps. Scraps are judged by its own band, unless one is given."""
    steps, centre = int(np.pi * rule.radius / CELL) + 1, centre_of(rule.curve)
    frame = frame_at(rule.curve, centre.real + rule.radius, centre.imag)
    members = in_band(cloud, rule.curve, rule.oval, frame, rule.kind, rule.band, -steps, steps)
    members = in_pieces(cloud, members, scrap_band or rule.band)
    _, offs, lengths, _, _ = offsets(cloud.points, members, rule.curve, rule.oval, frame)
    support, rms = lengths @ (1 - (offs / rule.band) ** 4), np.sqrt(offs @ offs / max(len(offs), 1))
    return rule._replace(members=members, support=float(support), extent=2 * np.pi * rule.radius, rms=float(rms))


def grow_oval(cloud: EdgePoints, rule: Rule) -> Rule:
    """Grow a part of a circle further as an ellipse, as a roundel is in a picture that is not quite square."""
    best, sense = rule, float(np.sign(rule.curve[2]))
    for _ in range(12):
        _, offs, _, nx, ny = measured(cloud, best)
        terms = np.array([np.ones(len(offs)), nx, ny, nx * nx - ny * ny, 2 * nx * ny])
        # A short arc says little about the squashing, so that is damped.
        damping = np.diag([1e-9, 1e-9, 1e-9, 1e-4, 1e-4]) * len(offs)
        wider, x, y, along, across = np.linalg.solve(terms @ terms.T + damping, terms @ offs)
        radius, oval = best.radius + sense * wider, best.oval + complex(along, across)
        if abs(oval) > 0.2 * radius:
            break
        grown = all_round(
            cloud, best._replace(curve=circle(centre_of(best.curve) + complex(x, y), radius, sense), oval=oval)
        )
        if grown.support <= 1.005 * best.support:
            break
        best = grown
    return best


def widest_gap(cloud: EdgePoints, rule: Rule) -> float:
    """The longest stretch of a circle that has no members, as a share of the whole."""
    turns = np.sort(measured(cloud, rule)[0]) / (2 * np.pi * rule.radius)
    return float(np.diff(turns, append=turns[0] + 1).max())


def sway(cloud: EdgePoints, rule: Rule) -> float:
    """The root mean square of the slow part of the distances, which a free curve has and a ragged edge has not."""
    stations, offs = measured(cloud, rule)[:2]
    powers = np.vander(2 * (stations - stations.min()) / (np.ptp(stations) + 1) - 1, 6)
    moments = offs @ powers
    return float(np.sqrt(abs(moments @ np.linalg.solve(powers.T @ powers + 1e-6 * np.eye(6), moments)) / len(offs)))


@kernel
def peeling(points: Array, rule: Rule, straight: Array) -> int:
    """The pixel edges by which boundaries leave a rule gently and for good, as a spiral leaves a circle.

    Those that are `straight` do not count, since an arch ends so too.
    """
    bounds, total = piece_bounds(rule.members, points), 0
    for k in range(2 * len(bounds) - 2):
        member, step = (rule.members[bounds[k // 2 + 1] - 1], 1) if k % 2 else (rule.members[bounds[k // 2]], -1)
        i, count, off = member // 2 + step, 0, 0.0
        while 0 <= i < len(points) and points[i].run == points[member // 2].run and not straight[i]:
            off, nx, ny = oval_distance(rule.curve, rule.oval, points[i].x, points[i].y)
            ahead = (points[i].heading.real * ny - points[i].heading.imag * nx) * (1 - 2 * (member % 2))
            if ahead < 0.7 or abs(off) > 4 * rule.band or (count > 4 * rule.band and abs(off) < rule.band / 2):
                break
            i, count = i + step, count + 1
        total += count * (abs(off) > 2 * rule.band)
    return total
