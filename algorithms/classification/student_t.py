"""Each pigment as a cloud of spectra: a Student bump, thickened around the samples themselves."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..kernel import Array, fast_kernel

FREEDOM = 8
"""Degrees of freedom of the bumps."""
_RUN = 256


@fast_kernel
def _distances(places: Array, whitening: Array, centres: Array, examples: Array, ends: Array) -> tuple[Array, Array]:
    depth, size = places.shape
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
                    weight, values = whitening[k, i, j], places[j, start : start + count]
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


class Clouds(NamedTuple):
    """For each class: its mean, the triangular matrix that makes its spread round, and its examples after that."""

    means: Array
    whitening: Array
    examples: Array
    ends: Array

    def judge(self, places: Array, softness: float) -> tuple[Array, Array]:
        """For (axes, n): a soft probability of each class, and the strangeness, which is about 1 within a cloud."""
        centres, depth = np.einsum("kij,kj->ki", self.whitening, self.means), len(places)
        central, nearest = _distances(
            np.ascontiguousarray(places, np.float32), self.whitening, centres, self.examples, self.ends
        )
        logs = (np.log(FREEDOM + central) + 4 * np.log(FREEDOM + nearest)) * np.float32(-(FREEDOM + depth) / 2)
        logs += np.log(self.whitening.diagonal(0, 1, 2)).sum(1)[:, None]
        shares = np.exp((logs - logs.max(0)) / np.float32(softness))
        return shares / shares.sum(0), nearest.min(0) / np.float32(depth)

    def far(self, k: int, points: Array) -> Array:
        """Squared distances of (n, axes) from one cloud's centre."""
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


def fit_clouds(known: list[Array], found: list[Array], allowances: Array | None) -> Clouds:
    """From each class's samples and the pixels `found` to be of it, both (n, axes) in units of noise.

    With `allowances`, which widen each covariance, classes borrow only the spread that they all have. Without, they
    borrow much of each other's.
    """
    groups = [np.r_[mine, more] for mine, more in zip(known, found, strict=True)]
    sizes, means = np.array(list(map(len, groups))), np.stack([group.mean(0) for group in groups])
    spreads = np.stack([np.atleast_2d(np.cov(group.T, bias=True)) for group in groups]) + 0.03 * np.eye(means.shape[1])
    if allowances is None:
        common, least, gap = np.average(spreads, 0, sizes), 0.5, 1
    else:
        common, least, gap = 2 * _of_matrices(np.exp, np.average(_of_matrices(np.log, spreads), 0, sizes)), 0.1, 8
    shares = np.minimum(least + 30 / sizes, 1)[:, None, None]
    spreads = (1 - shares) * spreads + shares * common + (0 if allowances is None else allowances)
    whitening = np.linalg.inv(np.linalg.cholesky(spreads))
    examples = [_covering((known[k] - means[k]) @ whitening[k].T, gap) for k in range(len(known))]
    singles = [np.ascontiguousarray(part, np.float32) for part in (means, whitening, np.concatenate(examples))]
    return Clouds(singles[0], singles[1], singles[2], np.cumsum([0, *map(len, examples)]))
