"""Uneven light: the gain under which the colours of a neighbourhood look most like the known paints."""

import numpy as np
from scipy import ndimage

from ..kernel import Array, inline, kernel
from .colour_density import ColourDensity, lookup_index

BLOCK = 16
STRIDE = 4
LOG_GAINS = np.linspace(-0.9, 0.6, 16).astype(np.float32)
EVIDENCE = 8.0
"""A neighbourhood counts as this many independent observations, since its pixels repeat one another."""
USUAL = 0.25
"""Expected spread of the log gain. A field of one paint cannot tell its light, and stays near 1."""


@inline
def relit_index(rgb: Array, y: int, x: int, scale: float) -> int:
    """The `lookup_index` of a pixel multiplied by `scale`."""
    red, green, blue = rgb[0, y, x] * scale, rgb[1, y, x] * scale, rgb[2, y, x] * scale
    return lookup_index(min(int(red), 255), min(int(green), 255), min(int(blue), 255))


@kernel
def _misfit(rgb: Array, pure: Array, surprisal: Array, block: int) -> tuple[Array, Array]:
    height, width = pure.shape
    misfit = np.zeros((-(-height // block), -(-width // block), len(LOG_GAINS)), np.float32)
    counts = np.zeros(misfit.shape[:2], np.float32)
    scales = np.exp(-LOG_GAINS)
    for y in range(1, height, STRIDE):
        for x in range(y // STRIDE % STRIDE, width, STRIDE):
            if pure[y, x]:
                row, column = y // block, x // block
                counts[row, column] += 1
                for i in range(len(scales)):
                    # Darker paints have narrower, taller densities, which must not count as a better fit.
                    misfit[row, column, i] += surprisal[relit_index(rgb, y, x, scales[i])] + LOG_GAINS[i]
    return misfit, counts


def _expected_log_gain(misfit: Array, counts: Array, flatness: float) -> Array:
    cost = flatness * EVIDENCE * misfit / (counts[..., None] + 1e-3) + LOG_GAINS**2 / (2 * USUAL**2)
    chance = np.exp(cost.min(-1, keepdims=True) - cost)
    return np.asarray((chance * LOG_GAINS).sum(-1) / chance.sum(-1))


def patch_gains(rgb: Array, pure: Array, paints: ColourDensity, flatness: float) -> Array:
    """One gain for each of the square patches that are stacked down the rows of `rgb`."""
    return np.exp(_expected_log_gain(*_misfit(rgb, pure, paints.tables[2], pure.shape[1]), flatness))[:, 0]


@kernel
def _relit_indices(rgb: Array, scales: Array) -> Array:
    height, width = rgb.shape[1:]
    indices = np.empty((height, width), np.int32)
    for y in range(height):
        row, down = divmod(y + BLOCK // 2, BLOCK)
        line = scales[row] + (scales[row + 1] - scales[row]) * np.float32(down / BLOCK)
        for x in range(width):
            column, right = (x + BLOCK // 2) // BLOCK, (x + BLOCK // 2) % BLOCK
            scale = line[column] + (line[column + 1] - line[column]) * np.float32(right / BLOCK)
            indices[y, x] = relit_index(rgb, y, x, scale)
    return indices


def evenly_lit(rgb: Array, pure: Array, paints: ColourDensity, flatness: float) -> Array:
    """The `lookup_index` of each pixel under even light, judged from the `pure` pixels within 64 pixels."""
    misfit, counts = (
        ndimage.gaussian_filter(part, 1.8, mode="constant", radius=3, axes=(0, 1))
        for part in _misfit(rgb, pure, paints.tables[2], BLOCK)
    )
    return _relit_indices(rgb, np.pad(np.exp(-_expected_log_gain(misfit, counts, flatness)), 1, "edge"))
