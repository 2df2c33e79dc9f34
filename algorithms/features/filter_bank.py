"""Texture from a bank of Gaussian derivative filters, for computers that lack the pretrained network."""

import numpy as np
import scipy

from ..kernel import Array
from .tokens import TOKEN

OPPONENTS = np.array([[0.3, 0.59, 0.11], [0.5, -0.5, 0], [0.25, 0.25, -0.5]], np.float32)
"""From RGB to grey, red less green, and yellow less blue."""
SIGMAS = (1, 2, 4, 8)


def _pooled(values: Array) -> Array:
    """The mean in each token."""
    return np.asarray(values.reshape(len(values) // TOKEN, TOKEN, -1, TOKEN).mean((1, 3)))


def filter_bank(rgb: Array) -> Array:
    """Features (rows, columns, n) of sRGB bytes (rows · TOKEN, columns · TOKEN, 3).

    They are each token's colour, and its edges, lines and spots by size and direction; and then the same for its
    surroundings.
    """
    colours = np.moveaxis(rgb.astype(np.float32) @ OPPONENTS.T, -1, 0)
    found = [_pooled(channel) for channel in colours]
    found += [np.log(np.maximum(_pooled(one**2) - _pooled(one) ** 2, 0) + 4) for one in colours]
    for sigma in SIGMAS:
        down, across = np.gradient(scipy.ndimage.gaussian_filter(colours[0], sigma) * sigma)
        bend_down, bend_across = np.gradient(down * sigma, axis=0), np.gradient(across * sigma, axis=1)
        for response in (down, across, bend_down, bend_across):
            found += [np.log(_pooled(np.maximum(sign * response, 0)) + 0.3) for sign in (1, -1)]
        found += [np.log(_pooled(np.abs(down + sign * across)) + 0.3) for sign in (1, -1)]
    own = np.stack(found, -1)
    return np.concatenate([own, scipy.ndimage.gaussian_filter(own, 1.5, axes=(0, 1))], -1)
