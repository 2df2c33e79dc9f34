"""A random forest."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array


class Forest(NamedTuple):
    """All trees' nodes: the roots, and each node's feature, threshold, two children and class shares.

    A leaf is its own child.
    """

    roots: Array
    columns: Array
    thresholds: Array
    children: Array
    shares: Array
    classes: Array

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The class with the largest mean share, and that share."""
        features, total = features.astype(np.float32), np.zeros((len(features), len(self.classes)))
        for root in self.roots:
            nodes, moving = np.full(len(features), root), np.arange(len(features))
            while len(moving):
                at = nodes[moving]
                nodes[moving] = self.children[
                    at, (features[moving, self.columns[at]] > self.thresholds[at]).view(np.uint8)
                ]
                moving = moving[nodes[moving] > at]
            total += self.shares[nodes]
        return self.classes[total.argmax(1)], total.max(1) / len(self.roots)


def fit_forest(features: Array, labels: Array, trees: int, tried: int, seed: int) -> Forest:
    """Grow `trees` trees, trying `tried` features at each split."""
    from sklearn.ensemble import RandomForestClassifier

    fitted = RandomForestClassifier(trees, max_features=tried, random_state=seed).fit(features, labels)
    grown = [estimator.tree_ for estimator in fitted.estimators_]
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in grown])
    children = np.where(children < 0, np.arange(len(children))[:, None], children + np.repeat(roots, sizes)[:, None])
    columns = np.concatenate([tree.feature.clip(0) for tree in grown])
    thresholds, shares = (
        np.concatenate([tree.threshold for tree in grown]),
        np.concatenate([tree.value[:, 0] for tree in grown]),
    )
    return Forest(roots, columns, thresholds, children, shares, fitted.classes_)
