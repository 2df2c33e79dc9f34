"""Nearest neighbours, a back-propagation network and a radial basis network."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import softmax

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

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The commonest class among the five nearest, and its share."""
        count = min(5, len(self.examples))
        if features.shape[1] <= 6:
            nearest = KDTree(self.examples).query(features, list(range(1, count + 1)))[1]
        else:  # A tree is no help in many dimensions.
            examples, parts = self.examples.astype(np.float32), np.array_split(features, len(features) // 256 + 1)
            lengths = np.square(examples).sum(1) / 2
            nearest = np.concatenate([_least(lengths - part.astype(np.float32) @ examples.T, count) for part in parts])
        shares = sum(self.votes[column] for column in nearest.T) / nearest.shape[1]
        return shares.argmax(1), shares.max(1)


class Network(NamedTuple):
    """One hidden layer of tanh units. The last row of each matrix is its bias."""

    hidden: Array
    output: Array

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The likeliest class, and its probability."""
        shares = softmax(np.tanh(features @ self.hidden[:-1] + self.hidden[-1]) @ self.output[:-1] + self.output[-1], 1)
        return shares.argmax(1), shares.max(1)


class RadialNetwork(NamedTuple):
    """Gaussian units of unit width at `centres`, and the weights from them to the classes."""

    centres: Array
    mixing: Array

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The class with the strongest output, and that output."""
        outputs = _activity(features, self.centres) @ self.mixing
        return outputs.argmax(1), outputs.max(1).clip(0, 1)


def _activity(features: Array, centres: Array) -> Array:
    return np.exp(-cdist(features, centres, "sqeuclidean") / features.shape[1])


def fit_neighbours(features: Array, labels: Array) -> Neighbours:
    """Keep the samples."""
    return Neighbours(features, np.eye(labels.max() + 1)[labels])


def fit_network(features: Array, labels: Array, seed: int) -> Network:
    """Twenty hidden units."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = MLPClassifier((20,), "tanh", solver="lbfgs", alpha=0.1, random_state=seed).fit(features, labels)
    hidden, output = (np.vstack(layer) for layer in zip(fitted.coefs_, fitted.intercepts_, strict=True))
    return Network(hidden, output if output.shape[1] > 1 else np.c_[0 * output, output])


def fit_radial_network(features: Array, labels: Array, seed: int) -> RadialNetwork:
    """Up to forty centres by k-means, and output weights by ridge regression."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        centres = kmeans2(features, min(40, len(np.unique(features, axis=0))), minit="++", rng=seed)[0]
    activity = _activity(features, centres)
    targets = activity.T @ np.eye(labels.max() + 1)[labels]
    return RadialNetwork(centres, np.linalg.solve(activity.T @ activity + 0.01 * np.eye(len(centres)), targets))
