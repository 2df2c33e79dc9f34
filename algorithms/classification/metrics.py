"""Agreement between a map and the truth: the confusion matrix, overall and average accuracy, kappa and F1.

These are tested against scikit-learn's. Importing those takes 0.9 s, which the default methods do not otherwise pay,
and they want every pixel's label where a map in chunks gives only the sum of its matrices.
"""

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
