"""Uneven light: the gain under which the colours of a neighbourhood look most like the known paints."""

from enum import IntEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..kernel import Array, inline, kernel
from .colour_density import ColourDensity, lookup_index

BLOCK = 16
STRIDE = 4
LOG_GAINS = np.linspace(-0.9, 0.6, 16).astype(np.float32)
EVIDENCE = 8.0
"""A neighbourhood counts as this many independent observations, since its pixels repeat one another."""
USUAL = 0.25
"""Expected spread of the log gain."""
CONTRAST = (0.06, 0.14)
"""Spread of log brightness up to which a neighbourhood is one field, and from which paints surely meet in it."""


class Correction(IntEnum):
    """Where the light is evened out. Model files hold these numbers."""

    EVERYWHERE = 0
    WHERE_PAINTS_MEET = 1
    """For paints that differ only in lightness. A field of one could be another in shade, but two in view tell."""
    NOWHERE = 2


@inline
def relit_index(rgb: Array, y: int, x: int, scale: float) -> int:
    """The `lookup_index` of a pixel multiplied by `scale`."""
    red, green, blue = rgb[0, y, x] * scale, rgb[1, y, x] * scale, rgb[2, y, x] * scale
    return lookup_index(min(int(red), 255), min(int(green), 255), min(int(blue), 255))


@kernel
def _misfit(rgb: Array, pure: Array, surprisal: Array, block: int) -> tuple[Array, Array]:
    """Sums over each block: of the misfit under each gain, and of the powers 0, 1 and 2 of log brightness."""
    height, width = pure.shape
    misfit = np.zeros((-(-height // block), -(-width // block), len(LOG_GAINS)), np.float32)
    moments = np.zeros((*misfit.shape[:2], 3), np.float32)
    scales = np.exp(-LOG_GAINS)
    for y in range(1, height, STRIDE):
        for x in range(y // STRIDE % STRIDE, width, STRIDE):
            if pure[y, x]:
                row, column = y // block, x // block
                # The 15 keeps the noise in black from passing for contrast.
                brightness = np.log(np.float32(15) + rgb[0, y, x] + rgb[1, y, x] + rgb[2, y, x])
                moments[row, column, 0] += 1
                moments[row, column, 1] += brightness
                moments[row, column, 2] += brightness * brightness
                for i in range(len(scales)):
                    # Darker paints have narrower, taller densities, which must not count as a better fit.
                    misfit[row, column, i] += surprisal[relit_index(rgb, y, x, scales[i])] + LOG_GAINS[i]
    return misfit, moments


def _contrast(moments: Array) -> Array:
    """The standard deviation of log brightness."""
    means = moments / np.maximum(moments[..., :1], 1e-6)
    return np.asarray(np.sqrt(np.maximum(means[..., 2] - means[..., 1] ** 2, 0)))


def _expected_log_gain(misfit: Array, moments: Array, flatness: float, correction: Correction) -> Array:
    if correction is Correction.NOWHERE:
        return np.zeros(misfit.shape[:2], np.float32)
    cost = flatness * EVIDENCE * misfit / (moments[..., :1] + 1e-3) + LOG_GAINS**2 / (2 * USUAL**2)
    chance = np.exp(cost.min(-1, keepdims=True) - cost)
    log_gain: Array = (chance * LOG_GAINS).sum(-1) / chance.sum(-1)
    if correction is Correction.WHERE_PAINTS_MEET:
        log_gain *= np.interp(_contrast(moments), CONTRAST, (0, 1))
    return log_gain


def patch_gains(rgb: Array, pure: Array, paints: ColourDensity, flatness: float, correction: Correction) -> Array:
    """One gain for each of the square patches that are stacked down the rows of `rgb`."""
    misfit, moments = _misfit(rgb, pure, paints.tables[2], pure.shape[1])
    return np.exp(_expected_log_gain(misfit, moments, flatness, correction))[:, 0]


def field_paints(colours: Array, paints: ColourDensity, flatness: float, correction: Correction) -> Array:
    """The paint that a wide field of each of the `colours` (n, 3) would be taken for, with nothing else in view."""
    fields = np.tile(colours.T.astype(np.uint8)[:, :, None], STRIDE).repeat(STRIDE, 1)
    gains = patch_gains(fields, np.ones(fields.shape[1:], bool), paints, flatness, correction)
    return np.asarray(paints.densities(np.minimum(colours / gains[:, None], 255)).argmax(0))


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


def _blurred(blocks: Array) -> Array:
    """A Gaussian filter over the first two axes. SciPy's takes longer to import than a small photograph to label."""
    weights = np.exp(-0.5 * (np.arange(-3, 4) / 1.8) ** 2)
    for _ in range(2):
        padded = np.pad(blocks, [(3, 3), *[(0, 0)] * (blocks.ndim - 1)])
        filtered = np.einsum("...k,k", sliding_window_view(padded, len(weights), 0), weights / weights.sum())
        blocks = filtered.astype(blocks.dtype).swapaxes(0, 1)
    return np.ascontiguousarray(blocks)


def evenly_lit(rgb: Array, pure: Array, paints: ColourDensity, flatness: float, correction: Correction) -> Array:
    """The `lookup_index` of each pixel under even light, judged from the `pure` pixels within 64 pixels."""
    misfit, moments = map(_blurred, _misfit(rgb, pure, paints.tables[2], BLOCK))
    log_gains = _expected_log_gain(misfit, moments, flatness, correction)
    return _relit_indices(rgb, np.pad(np.exp(-log_gains), 1, "edge"))
