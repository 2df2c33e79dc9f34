"""Drawing boundaries along the rules that they follow, and moving what lies beside them with them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..kernel import Array, inline, int64, kernel
from .curves import Curve, crossing, distance, frame_at, station
from .edge_points import EdgePoints, cells_around, edge_points, oval_distance, piece_bounds
from .pixel_edges import RUN, Boundaries, boundary_points, corner_after, on_frame
from .relations import relate
from .rule_finding import CLEANEST, find_rules, raggedness, straightened
from .rule_growing import Rule
from .spans import SPAN, UNRULED
from .stitching import turn_loop

CHIP = 2.5
"""The depth, in bands, of the deepest chip that a rule passes over."""
CORNER = 3.0
"""How far, in bands, two rules may run on to meet."""
PULL = 3.0
"""How far to its sides, in bands, a rule takes other boundaries with it."""
STIFFNESS = 2.0
"""The weight with which a boundary keeps its place. A rule at half its reach has about 1."""
_FOUND = np.dtype([("curve", "f8", 6), ("oval", "c16"), ("band", "f8"), ("name", "i4")])
"""A rule as its pixels have it, and the rule that it is one with."""


class Ruling(NamedTuple):
    """Spans, of which some follow rules; each rule's band; and each pixel edge's move, as a complex number."""

    spans: Array
    bands: Array
    drift: Array


@inline
def _curve(c: Array) -> Curve:
    return c[0], c[1], c[2], c[3], c[4], c[5]


def _labels(cloud: EdgePoints, rules: list[Rule], believed: Array) -> Array:
    """The rule of each pixel edge. Where two want the same, as at a tangent, the one with the longer piece has it."""
    pieces: list[tuple[int, int, int]] = []
    for index in np.flatnonzero(believed).tolist():
        members = rules[index].members
        bounds = np.array(piece_bounds(members, cloud.points))
        firsts, lasts = members[bounds[:-1]] // 2, members[bounds[1:] - 1] // 2 + 1
        pieces += zip((lasts - firsts).tolist(), firsts.tolist(), [index] * len(firsts), strict=True)
    labels = np.full(len(cloud.points), UNRULED, np.int32)
    for length, first, index in sorted(pieces, reverse=True):
        own = labels[first : first + length]
        if np.count_nonzero(own == UNRULED) > min(length / 2, 20):
            own[own == UNRULED] = index
    return labels


@kernel
def _is_overrun(cloud: EdgePoints, labels: Array, curves: Array, i: int, reach: float) -> bool:
    """Whether a pixel edge, put on its rule, would reach or pass another that has a stronger rule or the same."""
    points, _, _, starts, order = cloud
    own = frame_at(_curve(curves[labels[i]]), points[i].x, points[i].y)
    rows, west, east = cells_around(cloud, points[i].x, points[i].y, reach)
    for row in rows:
        for k in order[starts[row + west] : starts[row + east]]:
            apart = complex(points[k].x - points[i].x, points[k].y - points[i].y) * np.conj(own[1])
            if (
                UNRULED < labels[k] <= labels[i]
                and abs(apart.real) < 0.8
                and abs(k - i) > 3
                and abs(apart.imag) < reach
            ):
                moved = (frame_at(_curve(curves[labels[k]]), points[k].x, points[k].y)[0] - own[0]) * np.conj(own[1])
                if moved.imag * np.sign(apart.imag) < 0.3:
                    return True
    return False


@kernel
def _drop_overrun(cloud: EdgePoints, labels: Array, curves: Array, bands: Array) -> None:
    """Free the short pieces that would collapse or turn a speck inside out, as when two rules take both its sides."""
    begin = 0
    for end in range(1, len(labels) + 1):
        if end == len(labels) or labels[end] != labels[begin] or cloud.points[end].run != cloud.points[begin].run:
            if labels[begin] != UNRULED and end - begin < 20 * bands[labels[begin]]:
                overrun = 0
                for i in range(begin, end):
                    overrun += _is_overrun(cloud, labels, curves, i, 3 * bands[labels[begin]])
                if 4 * overrun > end - begin:
                    labels[begin:end] = UNRULED
            begin = end


@kernel
def distances_from(curve: Curve, oval: complex, points: Array) -> Array:
    """How far points (n, 2) are from a curve that is squashed by `oval`."""
    distances = np.empty(len(points))
    for i in range(len(points)):
        distances[i] = abs(oval_distance(curve, oval, points[i, 0], points[i, 1])[0])
    return distances


@kernel
def _close_gap(labels: Array, points: Array, before: int, after: int, found: Array) -> None:
    """Give the `labels` of a gap to the rules `before` and `after` it, if it is a chip, a worn corner or an end."""
    count, rule = len(points), max(before, after)
    one, other = found[rule if before == UNRULED else before], found[rule if after == UNRULED else after]
    first, second, band = _curve(one.curve), _curve(other.curve), max(one.band, other.band)
    depth = np.minimum(distances_from(first, one.oval, points), distances_from(second, other.oval, points)).max()
    advance = abs(station(frame_at(first, points[0, 0], points[0, 1]), points[-1, 0], points[-1, 1]))
    is_onward = count <= 3 or advance > 0.4 * count
    if min(before, after) == UNRULED:
        if count < 8 * band + 6 and depth < 1.3 * band and is_onward:
            labels[:] = rule
    elif one.name == other.name:
        if (depth < CHIP * band and count < 16 * band + 8) or (depth < 1.5 * band and is_onward):
            labels[:] = rule
    elif count < 12 * band + 8 and depth < 1.5 * band:
        x, y, sine = crossing(first, second, points[count // 2, 0], points[count // 2, 1])
        from_corner = np.hypot(points[:, 0] - x, points[:, 1] - y)
        if sine and from_corner.min() < CORNER * band:
            labels[:] = after
            labels[: np.argmin(from_corner)] = before


@kernel
def _changes(labels: Array) -> Array:
    """Where each stretch of like labels begins, and where the last ends."""
    return np.concatenate(
        (np.zeros(1, np.int64), 1 + np.flatnonzero(labels[1:] != labels[:-1]), np.full(1, len(labels)))
    )


@kernel
def _start_at_a_change(run: np.void, edges: Array, labels: Array) -> None:
    if labels[0] == labels[-1] and (labels != labels[0]).any():
        by = int64(np.argmax(labels != labels[0]))
        turn_loop(run, edges, by)
        labels[:] = np.roll(labels, -by)


@kernel
def _parts(runs: Array, loops: Array, edges: Array, labels: Array, found: Array) -> tuple[Array, Array]:
    """Close the gaps in the `labels`, make them names, and cut the runs where they change. Gives each part's run."""
    parts, owners, made = np.zeros(len(runs) + (labels[1:] != labels[:-1]).sum() + loops.sum(), RUN), [], 0
    for index, run in enumerate(runs):
        own, own_edges = labels[run.begin : run.begin + run.count], edges[run.begin : run.begin + run.count]
        if own.max() != UNRULED:
            if loops[index]:
                _start_at_a_change(run, edges, own)
            points, cuts = boundary_points(own_edges, run.x, run.y), _changes(own)
            for k in range(len(cuts) - 1):
                begin, end = cuts[k], cuts[k + 1]
                if own[begin] == UNRULED:
                    before = own[begin - 1] if begin or loops[index] else UNRULED
                    after = own[end % run.count] if end < run.count or loops[index] else UNRULED
                    _close_gap(own[begin:end], points[begin:end], before, after, found)
            for i in range(run.count):
                own[i] = UNRULED if own[i] == UNRULED else found[own[i]].name
            if loops[index]:
                _start_at_a_change(run, edges, own)
        x, y, cuts = int64(run.x), int64(run.y), _changes(own)
        for k in range(len(cuts) - 1):
            part, made = parts[made], made + 1
            part.x, part.y, part.begin, part.count = x, y, run.begin + cuts[k], cuts[k + 1] - cuts[k]
            part.head, part.tail = (run.head, run.tail) if len(cuts) == 2 else (0, 1)
            x, y = corner_after(own_edges[cuts[k] : cuts[k + 1]], x, y)
            owners.append(index)
    return parts[:made], np.array(owners)


@kernel
def _ruled_spans(parts: Array, owners: Array, edges: Array, labels: Array, curves: Array) -> Array:
    """One span for each part, or several where an arc is much over a half circle."""
    spans, made = np.zeros(4 * len(parts), SPAN), 0
    for part, owner in zip(parts, owners):  # noqa: B905  # Numba's zip is never strict.
        rule, x, y = labels[part.begin], int64(part.x), int64(part.y)
        count = min(max(int(part.count * abs(curves[rule, 2]) / 3) + 1, 1 + (part.head == part.tail)), 4, part.count)
        for k in range(count):
            begin, end = part.begin + k * part.count // count, part.begin + (k + 1) * part.count // count
            span, made = spans[made], made + 1
            span.run, span.x, span.y, span.begin, span.count, span.rule = owner, x, y, begin, end - begin, rule
            span.curve[:] = curves[rule]
            x, y = corner_after(edges[begin:end], x, y)
    return spans[:made]


@kernel
def _drift(cloud: EdgePoints, labels: Array, curves: Array, bands: Array) -> Array:
    """The move that puts each pixel edge on its rule, or takes it along with the rules beside it, as on a rubber sheet.

    Else a rule would cut through specks and thin lines. Shepard's weights make the move linear between two rules.
    """
    points, _, _, starts, order = cloud
    moves, weights = np.zeros(len(points), np.complex64), np.full(len(points), STIFFNESS, np.float32)
    for i in np.flatnonzero(labels != UNRULED):
        x, y = points[i].x, points[i].y
        off, nx, ny = distance(_curve(curves[labels[i]]), x, y)
        moves[i], weights[i], reach = -off * complex(nx, ny), 1, PULL * (bands[labels[i]] + abs(off))
        rows, west, east = cells_around(cloud, x, y, reach)
        for row in rows:
            for k in order[starts[row + west] : starts[row + east]]:
                squared = (points[k].x - x) ** 2 + (points[k].y - y) ** 2
                if labels[k] == UNRULED and squared < reach * reach:
                    weight = reach * (1 - squared / reach**2) ** 2 / (squared + 0.25)
                    moves[k], weights[k] = moves[k] + weight * moves[i], weights[k] + weight
    return moves / weights


def _store_in_order(runs: Array, edges: Array) -> None:
    """Where a run's pixel edges are stored depends on the tiles, and would decide ties."""
    begins = np.cumsum(runs["count"]) - runs["count"]
    edges[:] = edges[np.repeat(runs["begin"] - begins, runs["count"]) + np.arange(len(edges))]
    runs["begin"] = begins


def rule_boundaries(
    boundaries: Boundaries, loops: Array, shape: tuple[int, int], leeway: float,
    fit: Callable[[Array, Array], Array],
) -> Ruling | None:  # fmt: skip
    """The spans of a map that has any rules. The `boundaries` are rearranged in place.

    `leeway` multiplies the map's raggedness. `fit` gives the spans of free runs, from those and which are loops.
    """
    runs, edges, _ = boundaries
    _store_in_order(runs, edges)
    framed = on_frame(boundaries, shape)
    cloud = edge_points(boundaries, framed, shape)
    sure, likely = find_rules(cloud, runs, max(leeway * raggedness(cloud, runs), CLEANEST))
    rules = sure + likely
    curves, names, believed = relate([straightened(cloud, rule) for rule in rules], len(sure), cloud.points)
    if not believed.any():
        return None
    labels, bands = _labels(cloud, rules, believed), np.array([rule.band for rule in rules])
    _drop_overrun(cloud, labels, curves, bands)
    found = np.array(
        [(rule.curve, rule.oval, rule.band, name) for rule, name in zip(rules, names, strict=True)], _FOUND
    )
    del cloud
    parts, owners = _parts(runs, loops, edges, labels, found)
    is_free = labels[parts["begin"]] == UNRULED
    free, free_owners = parts[is_free], owners[is_free]
    is_loop = loops[free_owners] & (free["head"] == free["tail"])
    spans = fit(free, is_loop)
    spans["run"] = free_owners[spans["run"]]
    for axis in "xy":
        runs[axis][free_owners[is_loop]] = free[axis][is_loop]
    spans = np.r_[spans, _ruled_spans(parts[~is_free], owners[~is_free], edges, labels, curves)]
    drift = _drift(edge_points(boundaries, framed, shape), labels, curves, bands)  # Anew, since loops have turned.
    return Ruling(spans[np.lexsort((spans["begin"], spans["run"]))], bands, drift)
