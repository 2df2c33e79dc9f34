"""k nearest neighbours (KNN)."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..kernel import Array, kernel


@kernel
def _least(far: Array, count: int) -> Array:
    """The columns of each row's `count` least values."""
    columns, kept = np.zeros((len(far), count), np.int64), np.empty(count, np.float32)
    for i in range(len(far)):
        kept[:], worst = np.inf, 0
        for j in range(far.shape[1]):
            if far[i, j] < kept[worst]:
                kept[worst], columns[i, worst] = far[i, j], j
                worst = int(kept.argmax())
    return columns


class Neighbours(NamedTuple):
    """The samples' features, and their classes as rows of a unit matrix."""

    examples: Array
    votes: Array

    def has_classes(self, count: int) -> bool:
        """Whether its labels are those from 0 to `count` - 1."""
        return self.votes.shape[1:] == (count,)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The commonest class among the five nearest, and its share."""
        count = min(5, len(self.examples))
        if features.shape[1] <= 6:
            nearest = KDTree(self.examples).query(features, list(range(1, count + 1)))[1]
        else:  # A tree is no help in many dimensions.
            examples = self.examples.astype(np.float32)
            parts = np.array_split(features, len(features) // 256 + 1)
            lengths = np.square(examples).sum(1) / 2
            nearest = np.concatenate([_least(lengths - part.astype(np.float32) @ examples.T, count) for part in parts])
        shares = sum(self.votes[column] for column in nearest.T) / nearest.shape[1]
        return shares.argmax(1), shares.max(1)


def fit_neighbours(features: Array, labels: Array) -> Neighbours:
    """Keep the samples."""
    return Neighbours(features, np.eye(labels.max() + 1)[labels])
