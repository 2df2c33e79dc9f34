"""A random forest."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel


@kernel
def _shares(features: Array, roots: Array, columns: Array, thresholds: Array, children: Array, shares: Array) -> Array:
    total = np.zeros((len(features), shares.shape[1]))
    nodes = np.empty(64, np.uint64)
    for start in range(0, len(features), len(nodes)):
        rows, sums = features[start : start + len(nodes)], total[start : start + len(nodes)]
        for root in roots:
            nodes[:], moving = root, True
            while moving:  # Rows descend in step, so that the processor need not wait on one or guess its way.
                moving = False
                for i in range(len(rows)):
                    node = nodes[i]
                    nodes[i] = children[node, np.uint64(rows[i, np.uint64(columns[node])] > thresholds[node])]
                    moving |= nodes[i] != node
            for i in range(len(rows)):
                for k in range(shares.shape[1]):
                    sums[i, k] += shares[nodes[i], k]
    return total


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

    def has_classes(self, count: int) -> bool:
        """Whether its labels are those from 0 to `count` - 1."""
        return np.array_equal(self.classes, np.arange(count)) and self.shares.shape[1:] == (count,)

    def predict(self, features: Array) -> tuple[Array, Array]:
        """The class with the largest mean share, and that share."""
        nodes = np.arange(len(self.columns))[:, None]
        leaves = (self.children == nodes).all(1)
        onward = leaves | ((self.children > nodes) & (self.children < len(nodes))).all(1)
        sound = self.children.shape == (len(nodes), 2) and len(self.thresholds) == len(self.shares) == len(nodes)
        inside = all(
            0 <= part.min() <= part.max() < end
            for part, end in ((self.columns, features.shape[1]), (self.roots, len(nodes)))
        )
        if not (sound and inside and onward.all()):  # The kernel trusts its indices, and these may come from a file.
            raise ValueError("not a forest for these features")
        total = _shares(np.ascontiguousarray(features, np.float32), *self[:5])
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
    thresholds = np.concatenate([tree.threshold for tree in grown])
    shares = np.concatenate([tree.value[:, 0] for tree in grown])
    return Forest(roots, columns, thresholds, children, shares, fitted.classes_)
