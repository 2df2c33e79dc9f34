"""Agreement between a map and the truth, and the folds with which to measure it honestly."""

from dataclasses import dataclass

import numpy as np

from ..kernel import Array


def confusion(truth: Array, found: Array, classes: int) -> Array:
    """Counts with the truth in rows and the map in columns."""
    return np.bincount(truth.astype(np.int64) * classes + found, minlength=classes**2).reshape(classes, classes)


@dataclass(frozen=True)
class Agreement:
    """The usual measures of a confusion matrix, from 0 to 1. What is undefined for a class is NaN."""

    matrix: Array
    overall: float
    average: float
    kappa: float
    precision: Array
    recall: Array
    f1: Array


def agreement(matrix: Array) -> Agreement:
    """Measure a confusion matrix that is not empty."""
    right, true, found, total = matrix.diagonal(), matrix.sum(1), matrix.sum(0), matrix.sum()
    chance = (true / total) @ (found / total)
    with np.errstate(invalid="ignore", divide="ignore"):
        overall, recall = right.sum() / total, right / true
        kappa = (overall - chance) / (1 - chance)
        return Agreement(
            matrix,
            float(overall),
            float(np.nanmean(recall)),
            float(kappa),
            right / found,
            recall,
            2 * right / (true + found),
        )


def folds_of(labels: Array, groups: Array, count: int, seed: int) -> Array:
    """Deal whole `groups` of each class into `count` folds. A class with one group is never held out, and gets -1."""
    rng, folds, dealt = np.random.default_rng(seed), np.full(len(labels), -1), 0
    for label in np.unique(labels):
        names, members = np.unique(groups[labels == label], return_inverse=True)
        if len(names) > 1:
            folds[labels == label] = (dealt + rng.permutation(len(names)))[members] % count
            dealt += len(names)
    return folds
