"""Classifiers of feature vectors. Each is held as plain arrays, so that it outlives scikit-learn's versions."""

from ..kernel import Array
from .forest import Forest, fit_forest
from .knn import Neighbours, fit_neighbours
from .mlp import Perceptron, RadialBasisNetwork, fit_perceptron, fit_radial_basis_network
from .protocol import check
from .svm import Svm

Learner = Svm | Forest | Neighbours | Perceptron | RadialBasisNetwork
LEARNERS: dict[str, type[Learner]] = {
    "svm": Svm,
    "forest": Forest,
    "knn": Neighbours,
    "mlp": Perceptron,
    "rbf": RadialBasisNetwork,
}


def fit_learner(name: str, features: Array, labels: Array, seed: int) -> Learner:
    """With the usual sizes. An SVM has none, and is fitted by `fit_svm`."""
    if name == "forest":
        return fit_forest(features, labels, 100, max(int(features.shape[1] ** 0.5), 1), seed)
    if name == "knn":
        return fit_neighbours(features, labels)
    if name == "mlp":
        return fit_perceptron(features, labels, seed)
    return fit_radial_basis_network(features, labels, seed)


def stored_learner(name: str, arrays: dict[str, Array], classes: int) -> Learner:
    """The learner whose fields are among the `arrays`. Raises unless it tells so many `classes` apart."""
    kind = LEARNERS[name]
    learner = kind(*(arrays[field] for field in kind._fields))
    check(learner.has_classes(classes))
    return learner
