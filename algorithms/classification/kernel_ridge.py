"""Kernel ridge regression on prototypes (Nyström's method), with cross-validation in closed form."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array


class KernelRidge(NamedTuple):
    """The `weights` (prototypes, classes) of the kernel's values, and each sample's scores had it been `held_out`."""

    weights: Array
    held_out: Array


def fit_kernel_ridge(kernel: Array, prototypes: Array, labels: Array, groups: Array, ridge: float) -> KernelRidge:
    """Regress the `labels`, one against the rest, on the `kernel` (samples, prototypes).

    `prototypes` are the indices of the samples that its columns stand for. Samples of one of the `groups` are held
    out together. A class counts the same however many samples it has.
    """
    sizes = np.bincount(labels)
    values, vectors = np.linalg.eigh(kernel[prototypes].astype(float))
    kept = values > 1e-6 * values[-1]
    whitening = vectors[:, kept] / np.sqrt(values[kept])
    root = np.sqrt(np.median(sizes) / sizes)[labels, None]
    design, targets = kernel @ whitening * root, (np.eye(len(sizes))[labels] - 1 / len(sizes)) * root
    solver = np.linalg.solve(design.T @ design + ridge * np.eye(design.shape[1]), design.T)
    coefficients = solver @ targets
    residuals = targets - design @ coefficients
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        residuals[own] = np.linalg.solve(np.eye(len(own)) - design[own] @ solver[:, own], residuals[own])
    return KernelRidge((whitening @ coefficients).astype(np.float32), (targets - residuals) / root)
