"""A support vector machine with a Gaussian kernel, one class against one."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..kernel import Array


class Svm(NamedTuple):
    """Support vectors, their weights (vectors, pairs of classes), each pair's intercept, the classes, and gamma."""

    vectors: Array
    weights: Array
    intercepts: Array
    classes: Array
    gamma: Array

    def has_classes(self, count: int) -> bool:
        """Whether its labels are those from 0 to `count` - 1."""
        return np.array_equal(self.classes, np.arange(count))

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The class with most votes, and from 0 to 1 how clearly it won its closest contest."""
        pairs = np.array(list(combinations(range(len(self.classes)), 2)))
        labels, sureness = np.empty(len(features), int), np.empty(len(features))
        rows = max(200_000 // (len(pairs) + len(self.vectors)), 1)
        lengths = np.square(self.vectors).sum(1)
        for start in range(0, len(features), rows):
            part = slice(start, start + rows)
            far = np.square(features[part]).sum(1)[:, None] + lengths - 2 * features[part] @ self.vectors.T
            margins = np.exp(-self.gamma * far) @ self.weights + self.intercepts
            table = np.full((len(margins), len(self.classes), len(self.classes)), np.inf, np.float32)
            table[:, pairs[:, 0], pairs[:, 1]] = margins
            table[:, pairs[:, 1], pairs[:, 0]] = -margins
            labels[part] = (table > 0).sum(2).argmax(1)
            sureness[part] = 0.5 + np.tanh(2 * table[np.arange(len(table)), labels[part]].min(1)) / 2
        return self.classes[labels], sureness


def fit_svm(features: Array, labels: Array, cost: float, gamma: float) -> Svm:
    """Fit with libsvm. There must be two classes at least."""
    from sklearn import config_context
    from sklearn.svm import SVC

    with config_context(assume_finite=True, skip_parameter_validation=True):
        fitted = SVC(C=cost, gamma=gamma).fit(features, labels)
    count = len(fitted.classes_)
    first, second = np.triu_indices(count, 1)
    owners = np.repeat(np.arange(count), fitted.n_support_)[:, None]
    weights = (owners == first) * fitted.dual_coef_[second - 1].T + (owners == second) * fitted.dual_coef_[first].T
    sign = -1 if count == 2 else 1  # scikit-learn turns the decision round for two classes.
    return Svm(fitted.support_vectors_, sign * weights, sign * fitted.intercept_, fitted.classes_, np.array([gamma]))
