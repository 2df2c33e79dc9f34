"""Dividing samples into those to train on and those to test on."""

import numpy as np
from scipy.spatial import KDTree

from ..kernel import Array

BLOCK, BUFFER = 24, 4
"""Pixels."""


def _dealt(labels: Array, units: Array, share: float, rng: np.random.Generator) -> Array:
    """A `share` of each class's units, but at least one, and not the last of several."""
    chosen = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        names = rng.permutation(np.unique(units[labels == label]))
        chosen |= (labels == label) & np.isin(units, names[: max(min(round(share * len(names)), len(names) - 1), 1)])
    return chosen


def random_split(labels: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The papers' split, pixel by pixel. Neighbours fall on both sides of it, so it flatters."""
    train = _dealt(labels, np.arange(len(labels)), share, rng)
    return train, ~train


def spatial_split(places: Array, labels: Array, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """By whole blocks of `places` (n, 2). No test pixel is within the buffer of a training pixel."""
    blocks = (places + rng.integers(BLOCK, size=2)) // BLOCK
    train = _dealt(labels, blocks[:, 0] << 24 | blocks[:, 1], share, rng)
    return train, KDTree(places[train]).query(places, p=np.inf)[0] > BUFFER
