"""Uncertainty sampling: the places where a classifier is least sure are the most useful to sample next.

A place is a row of four figures: its row, its column, its label, and the confidence there from 0 to 1.
"""

import numpy as np
from scipy import ndimage

from ..kernel import Array

BLOCK = 32
"""Side of the squares that each offer one place."""


def uncertain_places(labels: Array, confidence: Array, count: int) -> Array:
    """The places in one chunk of a map from which `count` may later be picked, the least sure first."""
    # An uncertain edge pixel or fleck teaches nothing; an uncertain patch does.
    inside = (ndimage.minimum_filter(labels, 3) == ndimage.maximum_filter(labels, 3)) & (labels >= 0)
    sure = np.where(inside, ndimage.uniform_filter(confidence.astype(np.float32), 3), np.inf)
    sure = np.pad(sure, [(0, -size % BLOCK) for size in sure.shape], constant_values=np.inf)
    down = len(sure) // BLOCK
    blocks = sure.reshape(down, BLOCK, -1, BLOCK).swapaxes(1, 2).reshape(down, -1, BLOCK**2)
    least_sure = np.indices(blocks.shape[:2]) * BLOCK + np.divmod(blocks.argmin(2), BLOCK)
    rows, columns = least_sure[:, np.isfinite(blocks.min(2))]
    places = np.c_[rows, columns, labels[rows, columns], sure[rows, columns] / 100]
    return places[np.argsort(places[:, 3], kind="stable")[: 4 * count]]


def spread_out(places: Array, count: int) -> Array:
    """At most `count` of the least sure `places`, well apart, with the classes taking turns."""
    uncertainty, picked = 1.001 - places[:, 3], list[int]()
    while len(picked) < count and uncertainty.any():
        picked.append(int(uncertainty.argmax()))
        row, column, label, _ = places[picked[-1]]
        apart = np.hypot(places[:, 0] - row, places[:, 1] - column) > BLOCK / 2
        uncertainty *= np.where(places[:, 2] == label, 0.8, 1) * apart
    return places[picked]
