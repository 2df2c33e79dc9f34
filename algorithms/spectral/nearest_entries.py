"""Exact nearest neighbours in a library, without measuring most distances.

The points are split as in a k-d tree, into leaves of like ones. A reference that is further from a leaf's bounding box
than each point of the leaf is from its runner-up cannot matter to that leaf.
"""

import numpy as np

from ..kernel import Array, fast_kernel, kernel

LEAF = 128
"""The most points in a leaf. All leaves are measured at this length, so a point's company changes no sum."""
LEADING = 12
"""The principal axes on which leaves are split and boxed."""


@kernel
def _leaves(points: Array) -> tuple[Array, Array]:
    """An order of the points (n, axes), and the places in it at which the leaves start and end."""
    order, ends = np.arange(len(points)), [0]
    pending = [len(points)]
    while pending:
        start, stop = ends[-1], pending[-1]
        if stop - start <= LEAF:
            ends.append(pending.pop())
            continue
        widest, split_axis, cut = -1.0, 0, 0.0
        for axis in range(min(LEADING, points.shape[1])):
            low, high = np.inf, -np.inf
            for i in range(start, stop, (stop - start) // 24):
                low, high = min(low, points[order[i], axis]), max(high, points[order[i], axis])
            if high - low > widest:
                widest, split_axis, cut = high - low, axis, (low + high) / 2
        middle = start
        for i in range(start, stop):
            point = order[i]
            order[i], order[middle] = order[middle], point
            middle += points[point, split_axis] < cut
        pending.append(middle if start < middle < stop else (start + stop) // 2)
    return order, np.array(ends)


@fast_kernel
def _measure(leaf: Array, references: Array, row: int, handicap: float, far: Array) -> None:
    far[:] = 0
    for axis in range(0, len(leaf), 4):
        a, b = references[row, axis], references[row, axis + 1]
        c, d = references[row, axis + 2], references[row, axis + 3]
        for i in range(len(far)):
            first, second = (leaf[axis, i] - a) ** 2, (leaf[axis + 1, i] - b) ** 2
            far[i] += first + second + (leaf[axis + 2, i] - c) ** 2 + (leaf[axis + 3, i] - d) ** 2
    for i in range(len(far)):
        far[i] *= handicap


@fast_kernel
def _least_possible(leaf: Array, leading: Array, handicaps: Array, bounds: Array) -> None:
    """Each reference's distance from the leaf's box, a little less for rounding."""
    bounds[:] = 0
    for axis in range(len(leading)):
        low = high = leaf[axis, 0]
        for value in leaf[axis]:
            low, high = min(low, value), max(high, value)
        middle, half, values = (low + high) * np.float32(0.5), (high - low) * np.float32(0.5), leading[axis]
        half += np.float32(1e-6) * abs(middle)
        for row in range(len(bounds)):
            bounds[row] += max(abs(values[row] - middle) - half, np.float32(0)) ** 2
    for row in range(len(bounds)):
        bounds[row] *= np.float32(0.999) * handicaps[row]


@kernel
def _rank(far: Array, row: int, first_row: int, least: Array, rows: Array) -> None:
    """Update each point's best and runner-up. Rows come in order, and this one's owner starts at `first_row`."""
    for i in range(len(far)):
        value, best, second, best_row, second_row = far[i], least[0, i], least[1, i], rows[0, i], rows[1, i]
        wins, rival = value < best, best_row < first_row
        places = rival & (value < second)
        least[0, i], least[1, i] = min(value, best), max(value, best) if places else second
        rows[0, i] = row if wins else best_row
        rows[1, i] = (best_row if wins else row) if places else second_row


@kernel
def _search(points: Array, references: Array, leading: Array, handicaps: Array, first_rows: Array) -> Array:
    order, ends = _leaves(points)
    found = np.empty((2, len(points)), np.int32)
    leaf, bounds = np.empty((points.shape[1], LEAF), np.float32), np.empty(len(references), np.float32)
    far, least, rows = np.empty(LEAF, np.float32), np.empty((2, LEAF), np.float32), np.empty((2, LEAF), np.int32)
    for number in range(len(ends) - 1):
        members = order[ends[number] : ends[number + 1]]
        for i in range(LEAF):
            point = members[min(i, len(members) - 1)]
            for axis in range(len(leaf)):
                leaf[axis, i] = points[point, axis]
        _least_possible(leaf, leading, handicaps, bounds)
        # No runner-up is further than both of two entries. The nearest to the box give a first limit.
        one = other = -1
        for row in range(len(bounds)):
            if other < 0 or bounds[row] < bounds[other]:
                if one < 0 or bounds[row] < bounds[one]:
                    one, other = row, one if one >= 0 and first_rows[one] != first_rows[row] else other
                elif first_rows[one] != first_rows[row]:
                    other = row
        limit = np.float32(np.inf if other < 0 else 0)
        for row in (one, max(other, 0)):
            _measure(leaf, references, row, handicaps[row], far)
            for value in far:
                limit = max(limit, value)
        least[:], rows[:], measured = np.inf, -1, 0
        for row in range(len(bounds)):
            if bounds[row] <= limit:
                _measure(leaf, references, row, handicaps[row], far)
                _rank(far, row, first_rows[row], least, rows)
                measured += 1
                if measured % 8 == 0:
                    worst = np.float32(0)
                    for value in least[1]:
                        worst = max(worst, value)
                    limit = min(limit, worst)
        for i, point in enumerate(members):
            found[0, point], found[1, point] = rows[0, i], rows[1, i]
    return found


def nearest_entries(references: Array, handicaps: Array, owners: Array, points: Array) -> Array:
    """For `points` (axes, n): the nearest `references` (axes, m) of two different `owners`, as indices (2, n).

    A distance is the squared Euclidean one times the reference's handicap. `owners` rise. With one owner the second
    index is -1.
    """
    if not points.shape[1]:
        return np.empty((2, 0), np.int32)
    centred = references - references.mean(1, keepdims=True)
    turn = np.zeros((len(points), len(points) + -len(points) % 4), np.float32)
    turn[:, : len(points)] = np.linalg.eigh(centred @ centred.T)[1][:, ::-1]
    turned = references.T.astype(np.float32) @ turn
    leading, first_rows = turned.T[:LEADING].copy(), np.searchsorted(owners, owners)
    return _search(points.T.astype(np.float32, copy=False) @ turn, turned, leading, handicaps.astype("f4"), first_rows)
