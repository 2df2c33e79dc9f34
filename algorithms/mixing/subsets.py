"""Non-negative least squares on a few of many columns, by trying every subset."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from numba.np.unsafe import ndarray as unsafe

from ..kernel import Array, fast_kernel, inline

MOST = 4
"""Columns of a subset."""
_RUN = 512
to_fixed_tuple: Any = unsafe.to_fixed_tuple


@cache
def all_subsets(count: int, size: int) -> Array:
    """(subsets, size), each in rising order."""
    return np.array(list(combinations(range(count), size)), np.int64).reshape(-1, size)


@inline
def _solved(g: tuple[Any, ...], p: tuple[Any, ...]) -> tuple[Any, ...]:
    """The gain and the amounts, by Gauss's elimination on the ten entries of a symmetric matrix of four by four."""
    one, least = np.float32(1), np.float32(1e-9)
    i0 = one / max(g[0], least)
    b1, b2, b3, q1 = g[4] - g[1] * g[1] * i0, g[5] - g[1] * g[2] * i0, g[6] - g[1] * g[3] * i0, p[1] - g[1] * p[0] * i0
    i1 = one / max(b1, least)
    c2, c3 = g[7] - g[2] * g[2] * i0 - b2 * b2 * i1, g[8] - g[2] * g[3] * i0 - b2 * b3 * i1
    i2, q2 = one / max(c2, least), p[2] - g[2] * p[0] * i0 - b2 * q1 * i1
    q3 = p[3] - g[3] * p[0] * i0 - b3 * q1 * i1 - c3 * q2 * i2
    a3 = q3 / max(g[9] - g[3] * g[3] * i0 - b3 * b3 * i1 - c3 * c3 * i2, least)
    a2 = (q2 - c3 * a3) * i2
    a1 = (q1 - b2 * a2 - b3 * a3) * i1
    a0 = (p[0] - g[1] * a1 - g[2] * a2 - g[3] * a3) * i0
    return a0 * p[0] + a1 * p[1] + a2 * p[2] + a3 * p[3], a0, a1, a2, a3


@inline
def _problem(table: Array, r: tuple[Any, ...], x: int) -> tuple[Any, ...]:
    first = table[r[0], x], table[r[1], x], table[r[2], x], table[r[3], x], table[r[4], x]
    rest = table[r[5], x], table[r[6], x], table[r[7], x], table[r[8], x], table[r[9], x]
    return _solved(first + rest, (table[r[10], x], table[r[11], x], table[r[12], x], table[r[13], x]))


@fast_kernel
def _best(table: Array, places: Array) -> tuple[Array, Array]:
    total, zero = table.shape[1], np.float32(0)
    found, chosen = np.zeros((1 + MOST, total), np.float32), np.zeros(total, np.int32)
    part, gain = np.empty((len(table), _RUN), np.float32), np.empty(_RUN, np.float32)
    for start in range(0, total, _RUN):
        count, best, which = min(_RUN, total - start), found[0, start:], chosen[start:]
        for i in range(len(table)):
            source, row = table[i, start:], part[i]
            for x in range(count):
                row[x] = source[x]
        for number in range(len(places)):
            rows = to_fixed_tuple(places[number], 14)
            for x in range(count):
                own, a0, a1, a2, a3 = _problem(part, rows, x)
                gain[x] = own if (a0 >= zero) & (a1 >= zero) & (a2 >= zero) & (a3 >= zero) else zero
            for x in range(count):
                which[x], best[x] = np.int32(number) if gain[x] > best[x] else which[x], max(gain[x], best[x])
        for x in range(count):
            amounts = _problem(part, to_fixed_tuple(places[which[x]], 14), x)
            for i in range(1, 1 + MOST if best[x] > 0 else 0):
                found[i, start + x] = amounts[i]
    return found, chosen


@cache
def _places(count: int, size: int) -> Array:
    """Each subset's rows in the table of `best_subsets`. A small one is padded with columns that explain nothing."""
    packed, (i, j), spare = count * (count + 1) // 2, np.triu_indices(MOST), count + np.arange(MOST - size)
    rows = np.where(np.eye(count + MOST), packed + count + 1, packed + count)
    rows[np.triu_indices(count)] = np.arange(packed)
    members = np.array([(*subset, *spare) for subset in all_subsets(count, size)])
    return np.c_[rows[members[:, i], members[:, j]], packed + np.minimum(members, count)].astype(np.uint64)


def best_subsets(gram: Array, pulls: Array, most: int) -> Iterator[tuple[Array, Array, Array]]:
    """For each size up to `most`, and each problem: the subset whose amounts a ≥ 0 give most 2 a·pulls - a·gram·a.

    `gram` is (pairs in the order of `np.triu_indices`, n) and `pulls` (columns, n). Gives that gain, the subset's
    number among `all_subsets`, and the amounts (size, n). The problems are solved in step, several to an instruction.
    """
    table = np.concatenate([gram, pulls, 0 * pulls[:1], 0 * pulls[:1] + 1], dtype=np.float32)
    for size in range(1, min(most, len(pulls)) + 1):
        found, chosen = _best(np.ascontiguousarray(table), _places(len(pulls), size))
        yield found[0], chosen, found[1 : 1 + size]
