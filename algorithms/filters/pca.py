"""Linear transforms of spectra: principal components, minimum noise fraction, and smoothing."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ..kernel import Array


class Components(NamedTuple):
    """The mean spectrum, the axes (components, bands) from the strongest, and each one's share of the variance."""

    mean: Array
    axes: Array
    shares: Array


def principal_components(spectra: Array) -> Components:
    """Of `spectra` (bands, n). Each axis is turned so that its largest weight is positive."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(spectra, bias=True)))
    variances, axes = variances[::-1].clip(0), axes.T[::-1]
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])
    return Components(spectra.mean(1, float), axes * signs[:, None], variances / max(variances.sum(), 1e-300))


def noise_filter(patches: Array, valid: Array, count: int | None) -> tuple[Array, Array, int]:
    """The matrix and offset that keep `count` components of minimum noise fraction (Green et al. 1988), and that count.

    `patches` is (bands, n, rows, columns). Noise is what differs between neighbours, edges left out. By default the
    components are kept that have at least as much signal as noise.
    """
    steps = np.diff(patches)[:, valid[..., 1:] & valid[..., :-1]]
    sizes = np.linalg.norm(steps / (steps.std(1, keepdims=True) + 1e-30), axis=0)
    noise = np.cov(steps[:, sizes <= 2 * np.median(sizes)]) / 2
    noise += np.eye(len(noise)) * (1e-6 * noise.diagonal().mean() + 1e-30)
    ratios, axes = eigh(np.cov(patches[:, valid]), noise)
    count = min(count or max(int((ratios > 2).sum()), 1), len(ratios))
    matrix, mean = noise @ axes[:, -count:] @ axes[:, -count:].T, patches[:, valid].mean(1, float)
    return matrix, mean - matrix @ mean, count


def smoothing_filter(wavelengths: Array, reach: int) -> Array:
    """The matrix of a Savitzky-Golay parabola over `reach` bands on each side, for bands at any spacing."""
    count, size = len(wavelengths), min(2 * reach + 1, len(wavelengths))
    matrix = np.zeros((count, count))
    for band in range(count):
        start = min(max(band - reach, 0), count - size)
        matrix[band, start : start + size] = np.linalg.pinv(
            np.vander(wavelengths[start : start + size] - wavelengths[band], 3)
        )[-1]
    return matrix
