"""Spectra in units of their noise, and averaged with the like ones around them."""

import numpy as np
from scipy.linalg import eigh

from ..kernel import Array, fast_kernel


def noise_of(patches: Array, valid: Array, level: float) -> Array:
    """The covariance of what differs between neighbours in (bands, n, rows, columns), edges left out."""
    some = np.s_[..., :: valid.size // 20_000 + 1, :]
    steps = np.diff(patches[some])[:, valid[some][..., 1:] & valid[some][..., :-1]].astype(float)
    noise = np.eye(len(patches)) * (0.003 * level) ** 2
    if steps.shape[1] > 2 * len(patches):
        sizes = np.linalg.norm(steps / (np.median(np.abs(steps[:, ::5]), 1, keepdims=True) + 0.001 * level), axis=0)
        calm = steps[:, sizes <= np.quantile(sizes, 0.6)]
        noise += calm @ calm.T / (2 * calm.shape[1])
    return noise


def mnf_axes(patches: Array, valid: Array, spectra: Array, most: int = 24) -> tuple[Array, Array]:
    """The matrix to the components that have most signal for their noise, which they scale to 1; and the one back.

    The known `spectra` (bands, n) count as much as all the `patches`.
    """
    level, along = float(np.sqrt(np.mean(np.square(spectra)))) + 1e-20, np.linspace(0, 1, len(patches))
    noise, seen = noise_of(patches, valid, level), patches[:, valid]
    # Any smooth shape gets a little room, or a pigment that was not seen might cast the same shadow as one that was.
    smooth = (0.02 * level) ** 2 * np.exp(-np.abs(along - along[:, None]) / 0.3)
    signal = seen @ seen.T / seen.shape[1] + spectra @ spectra.T / spectra.shape[1] + smooth
    axes = eigh(signal, noise)[1][:, ::-1][:, :most]
    return np.ascontiguousarray(axes.T), noise @ axes


@fast_kernel
def _pass(guide: Array, values: Array, valid: Array, step: int, tolerance: float) -> Array:
    depth, height, width = values.shape
    total, weights, far = np.empty_like(values), np.empty(width, np.float32), np.empty(width, np.float32)
    one, falloff = np.float32(1), np.float32(1 / tolerance)
    for y in range(height):
        weights[:] = 1
        for axis in range(depth):
            summed, here = total[axis, y], values[axis, y]
            for x in range(width):
                summed[x] = here[x]
        for other in range(y - step, y + step + 1, step):
            for shift in range(-step, step + 1, step):
                left, right = max(-shift, 0), min(width - shift, width)
                if not 0 <= other < height or (other == y and not shift) or left >= right:
                    continue
                share, usable, sums = far[left:right], valid[other, left + shift :], weights[left:right]
                share[:] = 0
                for axis in range(len(guide)):
                    here, there = guide[axis, y, left:right], guide[axis, other, left + shift : right + shift]
                    for x in range(len(share)):
                        share[x] += (here[x] - there[x]) * (here[x] - there[x])
                for x in range(len(share)):
                    near = max(one - share[x] * falloff, np.float32(0))
                    share[x] = near * near * np.float32(usable[x])
                    sums[x] += share[x]
                for axis in range(depth):
                    summed, there = total[axis, y, left:right], values[axis, other, left + shift : right + shift]
                    for x in range(len(share)):
                        summed[x] += share[x] * there[x]
        for axis in range(depth):
            summed = total[axis, y]
            for x in range(width):
                summed[x] /= weights[x]
    return total


def averaged(guide: Array, values: Array, valid: Array, step: int, tolerance: float) -> Array:
    """Each pixel's `values` with those of its eight neighbours `step` away, as far as they are alike in the `guide`.

    A neighbour counts for nothing once its squared distance is `tolerance` times what noise alone would give.
    """
    return _pass(guide, values, valid, step, tolerance * 2 * (len(guide) + 4.0))


REACH = 7
PASSES = ((1, 6), (2, 3), (4, 2))
"""The step and tolerance of each pass. Noise falls with each, and so may the tolerance."""


def bilateral_filter(places: Array, valid: Array) -> Array:
    """Components (axes, rows, columns) with less noise and the same edges."""
    for step, tolerance in PASSES:
        places = averaged(places, places, valid, step, tolerance)
    return places
