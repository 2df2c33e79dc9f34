"""Evening out what differs between two photographs of an unchanged wall: tone, colour, light and shade.

Colours are sRGB (3, rows, columns) of 0 to 1. There noise is much the same at every level, and light is a factor.
"""

from typing import NamedTuple

import numpy as np

from ..colour.colorimetry import mixed, srgb_to_xyz
from ..kernel import Array
from .planes import blurred, cell_means, enlarged

CLIPPED = 0.98
_OF_LAB = np.array([[1 / 116, 1 / 500, 0], [1 / 116, 0, 0], [1 / 116, 0, -1 / 200]])


def srgb_of(lab: Array) -> Array:
    """sRGB from Lab. It is not clipped at white, since a cube may be brighter."""
    roots = mixed(_OF_LAB, lab) + np.float32(4 / 29)
    relative = np.where(roots > 6 / 29, roots * roots * roots, (roots - 4 / 29) * (108 / 841))
    light = mixed(np.linalg.inv(srgb_to_xyz()) * srgb_to_xyz().sum(1), relative).clip(0)
    return np.minimum(12.92 * light, 1.055 * np.maximum(light, 0.0031308) ** (1 / 2.4) - 0.055)


def local_ratio(above: Array, below: Array, sigma: float) -> Array:
    """The ratio of two local means, by normalised convolution. Where little is known, a wider one fills in."""
    if max(above.shape[-2:]) <= 2:
        wider = (above.sum((-2, -1), keepdims=True) + 1e-12) / (below.sum((-2, -1), keepdims=True) + 1e-12)
        return np.broadcast_to(wider, above.shape).astype(np.float32)
    wider = enlarged(local_ratio(cell_means(above, 2), cell_means(below, 2), sigma), 2, above.shape)
    prior = 0.05 * blurred(below, 3 * sigma) + np.float32(1e-9)
    return (blurred(above, sigma) + prior * wider) / (blurred(below, sigma) + prior)


def shading(expected: Array, seen: Array, weights: Array, cell: int) -> Array:
    """The smooth factor (rows, columns) that takes the `expected` brightness to that `seen`, over about a `cell`."""
    above, below = cell_means(weights * seen, cell), cell_means(weights * expected, cell)
    gain = local_ratio(above, below, 1.2)
    gain *= local_ratio(above, below * gain, 1.2)  # Twicing: one smoothing alone rounds off the edge of a shadow.
    return enlarged(gain, cell, weights.shape)


def _terms(srgb: Array) -> Array:
    return np.concatenate([srgb, srgb * srgb, np.ones_like(srgb[:1])])


class Lighting(NamedTuple):
    """From the earlier picture's colours to the later's, but for shade."""

    tones: Array
    """(3, 7): a quadratic in red, green and blue, for the camera and its white balance."""
    gains: Array
    """(3, rows, columns): the broad changes of the light, and of its colour, across the pictures."""

    def toned(self, srgb: Array) -> Array:
        """Without the `gains`."""
        return mixed(self.tones, _terms(srgb)).clip(0.004)


def fit_lighting(earlier: Array, later: Array, valid: Array) -> Lighting:
    """From two small, aligned pictures, by iteratively reweighted least squares. What has changed is outvoted."""
    unclipped = valid & (np.maximum(earlier, later).max(0) < CLIPPED)
    usable = unclipped if unclipped.sum() > valid.sum() / 10 else valid
    earlier, later = (blurred(part * usable, 1.5) / (blurred(usable, 1.5) + 1e-6) for part in (earlier, later))
    earlier, later, usable = earlier[:, ::2, ::2], later[:, ::2, ::2], usable[::2, ::2]
    balance = np.median((later[:, usable] + 0.01) / (earlier[:, usable] + 0.01), axis=1)
    plain = np.c_[np.diag(balance), np.zeros((3, 4))]
    lighting = Lighting(plain, np.ones_like(earlier))
    weights, shade = usable.astype(np.float32), np.ones(usable.shape, np.float32)
    cell = max(max(usable.shape) // 12, 2)
    terms = _terms(earlier)[:, usable].astype(float)
    for round_ in range(6):
        toned = lighting.toned(earlier)
        shade = shading((toned * lighting.gains).mean(0), later.mean(0), weights, 3)
        misfit = np.linalg.norm(later - toned * lighting.gains * shade, axis=0)
        weights = usable * (1 - (misfit / (4 * np.median(misfit[usable]) + 0.004)) ** 2).clip(0) ** 2
        tones = np.empty((3, 7))
        for band in range(3):
            lit = terms * (shade * lighting.gains[band])[usable]
            weighted = lit * weights[usable]
            ridge = 1e-5 * weights.sum()  # A grey wall says nothing of how colours mix.
            tones[band] = np.linalg.solve(
                weighted @ lit.T + ridge * np.eye(7), weighted @ later[band, usable] + ridge * plain[band]
            )
        lighting = lighting._replace(tones=tones)
        if round_ >= 2:
            expected = lighting.toned(earlier) * shade
            tint = local_ratio(cell_means(weights * later, cell), cell_means(weights * expected, cell), 1)
            lighting = lighting._replace(gains=enlarged(tint, cell, usable.shape))
    broad = enlarged(local_ratio(cell_means(weights * shade, cell), cell_means(weights, cell), 0.7), cell, usable.shape)
    return lighting._replace(gains=(lighting.gains * broad).astype(np.float32))
