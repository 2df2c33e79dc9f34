"""Lists of unequal length, held as one array and the index at which each list begins."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..kernel import Array


def bounds_of(counts: Array) -> Array:
    """Where lists of these lengths begin, and where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(counts, dtype=np.int64)])


def ranges(firsts: Array, counts: Array) -> Array:
    """The indices of all the ranges, one after another."""
    bounds = bounds_of(counts)
    return np.asarray(np.repeat(firsts - bounds[:-1], counts) + np.arange(bounds[-1]))


def chosen_lists(values: Array, bounds: Array, chosen: Array) -> tuple[Array, Array]:
    """The values and the bounds of the lists for which `chosen` is true."""
    counts = np.diff(bounds)
    return values.compress(np.repeat(chosen, counts), axis=0), bounds_of(counts[chosen])


def joined_bounds(bounds: Sequence[Array]) -> Array:
    """For arrays of values that are put end to end."""
    return bounds_of(np.concatenate([np.diff(own) for own in bounds]))


def slices(bounds: Array, size: int) -> Iterator[tuple[int, int]]:
    """The first list and the end of each group of lists that has about `size` values."""
    cuts = np.searchsorted(bounds, np.arange(0, bounds[-1], size))
    return pairwise(np.unique(np.r_[cuts, len(bounds) - 1]).tolist())
