"""Minimum noise fraction (MNF; Green et al. 1988). Noise is what differs between neighbours, edges left out.

Patches are (bands, n, rows, columns). `mnf_axes` and `mnf_filter` estimate the noise differently, since the first
must have a scale even from a few noiseless pixels, and the second must not mistake faint signal for noise.
"""

import numpy as np
from scipy.linalg import eigh

from ..kernel import Array


def _pixels(patches: Array, chosen: Array) -> Array:
    """As `patches[:, chosen]`, but each band stays in one piece, which is quicker."""
    return patches.reshape(len(patches), -1).compress(chosen.ravel(), 1)


def _steps(patches: Array, valid: Array) -> Array:
    """The differences (bands, m) between valid neighbours in a row."""
    return _pixels(np.diff(patches), valid[..., 1:] & valid[..., :-1])


def _transform(signal: Array, noise: Array) -> tuple[Array, Array, Array]:
    """From two covariances: each component's ratio of them, the largest first, and the matrices there and back."""
    ratios, axes = eigh(signal, noise)
    axes = axes[:, ::-1]
    return ratios[::-1], axes.T, noise @ axes


def noise_covariance(patches: Array, valid: Array, level: float) -> Array:
    """Of an image whose values are of about this `level`. It is never singular."""
    some = np.s_[..., :: valid.size // 20_000 + 1, :]
    steps = _steps(patches[some], valid[some]).astype(float)
    noise = np.eye(len(patches)) * (0.003 * level) ** 2
    if steps.shape[1] > 2 * len(patches):
        usual = np.median(np.abs(steps[:, ::5]), 1, keepdims=True) + 0.001 * level
        sizes = np.linalg.norm(steps / usual, axis=0)
        small = _pixels(steps, sizes <= np.quantile(sizes, 0.6))
        noise += small @ small.T / (2 * small.shape[1])
    return noise


def mnf_axes(patches: Array, valid: Array, spectra: Array, most: int = 24) -> tuple[Array, Array]:
    """The matrix to the components that have most signal for their noise, which they scale to 1; and the one back.

    The known `spectra` (bands, n) count as much as all the `patches`.
    """
    level = float(np.sqrt(np.mean(np.square(spectra)))) + 1e-20
    seen = _pixels(patches, valid)
    # Any smooth shape gets a little room, or a pigment that was not seen might cast the same shadow as one that was.
    along = np.linspace(0, 1, len(patches))
    smooth = (0.02 * level) ** 2 * np.exp(-np.abs(along - along[:, None]) / 0.3)
    signal = seen @ seen.T / seen.shape[1] + spectra @ spectra.T / spectra.shape[1] + smooth
    _, axes, back = _transform(signal, noise_covariance(patches, valid, level))
    return np.ascontiguousarray(axes[:most]), back[:, :most]


def mnf_filter(patches: Array, valid: Array, count: int | None) -> tuple[Array, Array, int]:
    """The matrix and offset that keep `count` components of a spectrum, and that count.

    By default the components are kept that have at least as much signal as noise.
    """
    steps = _steps(patches, valid)
    sizes = np.linalg.norm(steps / (steps.std(1, keepdims=True) + 1e-30), axis=0)
    noise = np.cov(steps[:, sizes <= 2 * np.median(sizes)]) / 2
    noise += np.eye(len(noise)) * (1e-6 * noise.diagonal().mean() + 1e-30)
    ratios, axes, back = _transform(np.cov(patches[:, valid]), noise)
    count = min(count or max(int((ratios > 2).sum()), 1), len(ratios))
    matrix = back[:, :count] @ axes[:count]
    mean = patches[:, valid].mean(1, float)
    return matrix, mean - matrix @ mean, count
