"""Non-negative least squares on a few of many columns, by trying every subset."""

from functools import cache
from itertools import combinations

import numpy as np

from ..kernel import Array, fast_kernel

_RUN = 128


@cache
def all_subsets(count: int, size: int) -> Array:
    """(subsets, size), each in rising order."""
    return np.array(list(combinations(range(count), size)), np.int64).reshape(-1, size)


def pair_rows(count: int) -> Array:
    """The row of each pair in a packed symmetric matrix, whose order is that of `np.triu_indices`."""
    rows = np.zeros((count, count), np.int64)
    rows[np.triu_indices(count)] = np.arange(count * (count + 1) // 2)
    return np.maximum(rows, rows.T)


@fast_kernel
def best_subsets(gram: Array, pairs: Array, pulls: Array, subsets: Array) -> tuple[Array, Array, Array]:
    """For each problem, the subset whose positive amounts a give the highest 2 a·pulls - a·gram·a.

    `gram` is (packed pairs, n) and `pulls` (columns, n). Gives that gain, the subset's number, and the amounts
    (size, n). All problems are solved in step, so that each line below is one vector instruction for several.
    """
    size, total = subsets.shape[1], gram.shape[1]
    gains, chosen, amounts = np.zeros(total), np.zeros(total, np.int64), np.zeros((size, total))
    work, factor, gain = np.empty((size, size + 1, _RUN)), np.empty(_RUN), np.empty(_RUN)
    for start in range(0, total, _RUN):
        count = min(_RUN, total - start)
        for number in range(len(subsets)):
            members = subsets[number]
            for i in range(size):
                for j in range(i, size + 1):
                    source = (pulls[members[i]] if j == size else gram[pairs[members[i], members[j]]])[start:]
                    for x in range(count):
                        work[i, j, x] = source[x]
            gain[:] = 0
            for i in range(size):
                for x in range(count):
                    work[i, i, x] = 1 / max(work[i, i, x], 1e-12)
                    gain[x] += work[i, size, x] * work[i, size, x] * work[i, i, x]
                for j in range(i + 1, size):
                    for x in range(count):
                        factor[x] = work[i, j, x] * work[i, i, x]
                    for k in range(j, size + 1):
                        for x in range(count):
                            work[j, k, x] -= factor[x] * work[i, k, x]
            for i in range(size - 1, -1, -1):
                for j in range(i + 1, size):
                    for x in range(count):
                        work[i, size, x] -= work[i, j, x] * work[j, size, x]
                for x in range(count):
                    work[i, size, x] *= work[i, i, x]
                    gain[x] = gain[x] if work[i, size, x] > 0 else 0.0
            best = gains[start:]
            for x in range(count):
                if gain[x] > best[x]:
                    best[x], chosen[start + x] = gain[x], number
                    for i in range(size):
                        amounts[i, start + x] = work[i, size, x]
    return gains, chosen, amounts
