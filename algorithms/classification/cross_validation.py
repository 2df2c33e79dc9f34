"""Cross-validation, and dividing samples into those to train on and those to test on."""

from collections.abc import Callable, Iterable

import numpy as np

from ..kernel import Array

BLOCK, BUFFER = 24, 4
"""Pixels."""
PIECES = 5

Each = Callable[[Callable[[Array], Array], list[Array]], Iterable[Array]]
"""Something like `map`."""


def cross_validate(predict: Callable[[Array, Array], Array], folds: Array, each: Each = map) -> Array:
    """What is predicted of each sample by a fit without its fold, in the samples' order.

    `predict(train, test)` gets two masks of the samples, fits on the first, and gives a row for each of the second.
    `folds` numbers each sample's fold; `np.arange(n)` leaves one out at a time. A sample of fold -1 always trains,
    and has no row in the result. One at least must be held out. `each` may run the folds side by side.
    """
    tests = [folds == fold for fold in np.unique(folds[folds >= 0])]
    found = np.concatenate(list(each(lambda test: predict(~test, test), tests)))
    samples = np.concatenate([np.flatnonzero(test) for test in tests])
    return found[np.argsort(samples)]


def grouped_folds(labels: Array, groups: Array, count: int, seed: int) -> Array:
    """Stratified group k-fold: whole `groups` of each class are dealt into `count` folds.

    A class with one group is never held out, and gets -1. scikit-learn's `StratifiedGroupKFold` would hold it out,
    and leave a fit without that class; and its import would add 0.9 s to the default method for pigments.
    """
    rng = np.random.default_rng(seed)
    folds, dealt = np.full(len(labels), -1), 0
    for label in np.unique(labels):
        names, members = np.unique(groups[labels == label], return_inverse=True)
        if len(names) > 1:
            folds[labels == label] = (dealt + rng.permutation(len(names)))[members] % count
            dealt += len(names)
    return folds


def among_first(labels: Array, count: int) -> Array:
    """Whether each sample is among the first `count` of its class."""
    order = np.argsort(labels, kind="stable")
    ranks = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.asarray(ranks[np.argsort(order)] < count)


def _cut(groups: Array, places: Array, counts: Array) -> Array:
    """Each of the `groups` cut across its length, into as many pieces as `counts` has for its samples."""
    pieces = np.zeros(len(groups), np.int64)
    for name in np.unique(groups[counts > 1]):
        own = np.flatnonzero(groups == name)
        along = places[own, np.ptp(places[own], axis=0).argmax()]
        pieces[own[np.argsort(along, kind="stable")]] = np.arange(len(own)) * counts[own] // len(own)
    return groups * PIECES + pieces


def group_counts(labels: Array, groups: Array) -> Array:
    """For each sample, the number of groups in its class."""
    return np.asarray(np.bincount(labels[np.unique(groups, return_index=True)[1]])[labels])


def votes(groups: Array) -> Array:
    """Each sample's weight. A click has 1. A polygon's pixels repeat one another, and have a few in all."""
    return np.asarray(np.bincount(groups)[groups] ** -0.75)


def divided_groups(labels: Array, groups: Array, places: Array) -> Array:
    """The `groups`, with those of a class that has few of them cut into at least `PIECES` in all."""
    return _cut(groups, places, -(-PIECES // group_counts(labels, groups)))


def matched_folds(labels: Array, groups: Array, places: Array, mapped: Array, count: int, seed: int) -> Array:
    """`grouped_folds` of whole groups or of their halves, by nearest-neighbour distance matching (Milà et al. 2022).

    Held-out samples should lie about as far from those that train as the `mapped` places (n, 2) do. Where polygons
    cover much of an image, a whole one is further from the rest than the map ever is, and is judged too harshly.
    """
    from scipy.spatial import KDTree

    whole = grouped_folds(labels, groups, count, seed)
    if len(np.unique(groups)) == len(groups) or (whole < 0).all():
        return whole
    halves = grouped_folds(labels, _cut(groups, places, np.full(len(groups), 2)), count, seed)
    wanted = np.median(KDTree(places).query(mapped)[0])

    def mismatch(folds: Array) -> float:
        apart = cross_validate(lambda train, test: KDTree(places[train]).query(places[test])[0], folds)
        return float(abs(np.log((np.median(apart) + 1) / (wanted + 1))))

    return min(whole, halves, key=mismatch)


def _dealt(labels: Array, units: Array, share: float, rng: np.random.Generator) -> Array:
    """A `share` of each class's units, but at least one, and not the last of several."""
    chosen = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        names = rng.permutation(np.unique(units[labels == label]))
        count = max(min(round(share * len(names)), len(names) - 1), 1)
        chosen |= (labels == label) & np.isin(units, names[:count])
    return chosen


def random_split(labels: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The papers' split, pixel by pixel. Neighbours fall on both sides of it, so it flatters."""
    train = _dealt(labels, np.arange(len(labels)), share, rng)
    return train, ~train


def spatial_split(places: Array, labels: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """By whole blocks of `places` (n, 2). No test pixel is within the buffer of a training pixel."""
    from scipy.spatial import KDTree

    blocks = (places + rng.integers(BLOCK, size=2)) // BLOCK
    train = _dealt(labels, blocks[:, 0] << 24 | blocks[:, 1], share, rng)
    return train, KDTree(places[train]).query(places, p=np.inf)[0] > BUFFER
