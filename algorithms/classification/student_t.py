"""Student-t class models. Their heavy tails keep an odd pixel from being claimed by the widest class."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..kernel import Array, fast_kernel

FREEDOM = 8
"""Degrees of freedom of `StudentClasses`."""
_RUN = 256


@fast_kernel
def _distances(points: Array, whitening: Array, centres: Array, examples: Array, ends: Array) -> tuple[Array, Array]:
    """Squared Mahalanobis distances (classes, n) from each class's mean, and from its mean or nearest example."""
    depth, size = points.shape
    central, nearest = np.zeros((len(centres), size), np.float32), np.zeros((len(centres), size), np.float32)
    turned, dots = np.empty((depth, _RUN), np.float32), np.empty(_RUN, np.float32)
    for start in range(0, size, _RUN):
        count = min(_RUN, size - start)
        for k in range(len(centres)):
            far, near = central[k, start : start + count], nearest[k, start : start + count]
            for i in range(depth):
                row = turned[i]
                row[:] = -centres[k, i]
                for j in range(i + 1):
                    weight, values = whitening[k, i, j], points[j, start : start + count]
                    for x in range(count):
                        row[x] += weight * values[x]
                for x in range(count):
                    far[x] += row[x] * row[x]
            for example in examples[ends[k] : ends[k + 1]]:
                length = np.float32(0)
                for i in range(depth):
                    length += example[i] * example[i]
                dots[:] = length
                for i in range(depth):
                    weight, row = np.float32(-2) * example[i], turned[i]
                    for x in range(count):
                        dots[x] += weight * row[x]
                for x in range(count):
                    near[x] = min(near[x], dots[x])
            for x in range(count):
                near[x] = max(near[x] + far[x], np.float32(0))
    return central, nearest


def shrunk(covariances: Array, sizes: Array, common: Array, least: float) -> Array:
    """Each class's covariance with the `common` one in it: a share of `least`, and more as its sample is small."""
    shares = np.minimum(least + 30 / sizes, 1)[:, None, None]
    return (1 - shares) * covariances + shares * common


def whitening_of(covariances: Array) -> Array:
    """The lower triangular matrices after which distances are Mahalanobis distances."""
    return np.linalg.inv(np.linalg.cholesky(covariances))


def log_densities(central: Array, whitening: Array, freedom: int, nearest: Array | None = None) -> Array:
    """Each class's log density (classes, n) less the likeliest's, from squared Mahalanobis distances to the means.

    Those to the `nearest` example of each class, if given, count four times as much.
    """
    logs = np.log(freedom + central)
    if nearest is not None:
        logs += 4 * np.log(freedom + nearest)
    logs *= np.float32(-(freedom + whitening.shape[-1]) / 2)
    logs += np.log(whitening.diagonal(0, 1, 2)).sum(1)[:, None]
    return logs - logs.max(0)


class StudentClasses(NamedTuple):
    """Each class's mean and whitening matrix, and its whitened examples, which lie between two of the `ends`."""

    means: Array
    whitening: Array
    examples: Array
    ends: Array

    def judge(self, points: Array, softness: float) -> tuple[Array, Array]:
        """For (axes, n): a soft probability of each class, and the distance from the nearest mean or example.

        That is the squared Mahalanobis distance for each axis, and so about 1 within a class.
        """
        centres = np.einsum("kij,kj->ki", self.whitening, self.means)
        points = np.ascontiguousarray(points, np.float32)
        central, nearest = _distances(points, self.whitening, centres, self.examples, self.ends)
        shares = np.exp(log_densities(central, self.whitening, FREEDOM, nearest) / np.float32(softness))
        return shares / shares.sum(0), nearest.min(0) / np.float32(len(points))

    def mahalanobis(self, k: int, points: Array) -> Array:
        """Squared distances of (n, axes) from one class's mean."""
        return np.square((points - self.means[k]) @ self.whitening[k].T).sum(1)


def _covering(points: Array, gap: float) -> Array:
    """Few of the points, so that none is a squared `gap` from both those and the origin."""
    gaps, chosen = np.square(points).sum(1), list[int]()
    while gaps.max() > gap:
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.square(points - points[chosen[-1]]).sum(1))
    return points[chosen]


def _of_matrices(function: Callable[[Array], Array], matrices: Array) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return vectors * function(values)[..., None, :] @ vectors.mT


def fit_student_classes(groups: list[Array], samples: list[Array], priors: Array | None) -> StudentClasses:
    """From each class's points, and those `samples` of them that may serve as examples: (n, axes), in units of noise.

    With `priors`, which widen each covariance, classes borrow only the spread that they all have. Without, they
    borrow much of each other's.
    """
    sizes = np.array([len(group) for group in groups])
    means = np.stack([group.mean(0) for group in groups])
    spreads = np.stack([np.atleast_2d(np.cov(group.T, bias=True)) for group in groups]) + 0.03 * np.eye(means.shape[1])
    if priors is None:
        whitening = whitening_of(shrunk(spreads, sizes, np.average(spreads, 0, sizes), 0.5))
    else:
        geometric_mean = _of_matrices(np.exp, np.average(_of_matrices(np.log, spreads), 0, sizes))
        whitening = whitening_of(shrunk(spreads, sizes, 2 * geometric_mean, 0.1) + priors)
    gap = 1 if priors is None else 8
    examples = [_covering((own - means[k]) @ whitening[k].T, gap) for k, own in enumerate(samples)]
    return StudentClasses(
        np.ascontiguousarray(means, np.float32),
        np.ascontiguousarray(whitening, np.float32),
        np.ascontiguousarray(np.concatenate(examples), np.float32),
        np.cumsum([0, *map(len, examples)]),
    )
