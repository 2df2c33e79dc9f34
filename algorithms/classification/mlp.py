"""Two shallow networks: a multilayer perceptron (MLP, or back-propagation network) and a radial basis network."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.special import softmax

from ..kernel import Array


class Perceptron(NamedTuple):
    """One hidden layer of tanh units. The last row of each matrix is its bias."""

    hidden: Array
    output: Array

    def has_classes(self, count: int) -> bool:
        """Whether its labels are those from 0 to `count` - 1."""
        return self.output.shape[1:] == (count,)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The likeliest class, and its probability."""
        units = np.tanh(features @ self.hidden[:-1] + self.hidden[-1])
        shares = softmax(units @ self.output[:-1] + self.output[-1], 1)
        return shares.argmax(1), shares.max(1)


def fit_perceptron(features: Array, labels: Array, seed: int) -> Perceptron:
    """Twenty hidden units."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = MLPClassifier((20,), "tanh", solver="lbfgs", alpha=0.1, random_state=seed).fit(features, labels)
    hidden, output = (np.vstack(layer) for layer in zip(fitted.coefs_, fitted.intercepts_, strict=True))
    return Perceptron(hidden, output if output.shape[1] > 1 else np.c_[0 * output, output])


def _activity(features: Array, centres: Array) -> Array:
    return np.exp(-cdist(features, centres, "sqeuclidean") / features.shape[1])


class RadialBasisNetwork(NamedTuple):
    """Gaussian units of unit width at `centres`, and the weights from them to the classes."""

    centres: Array
    mixing: Array

    def has_classes(self, count: int) -> bool:
        """Whether its labels are those from 0 to `count` - 1."""
        return self.mixing.shape[1:] == (count,)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The class with the strongest output, and that output."""
        outputs = _activity(features, self.centres) @ self.mixing
        return outputs.argmax(1), outputs.max(1).clip(0, 1)


def fit_radial_basis_network(features: Array, labels: Array, seed: int) -> RadialBasisNetwork:
    """Up to forty centres by k-means, and output weights by ridge regression."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        centres = kmeans2(features, min(40, len(np.unique(features, axis=0))), minit="++", rng=seed)[0]
    activity = _activity(features, centres)
    targets = activity.T @ np.eye(labels.max() + 1)[labels]
    return RadialBasisNetwork(centres, np.linalg.solve(activity.T @ activity + 0.01 * np.eye(len(centres)), targets))
