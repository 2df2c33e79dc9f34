"""Square patches (..., n, side, side) around samples, each of which is at (side // 2, side // 2)."""

import numpy as np

from ..kernel import Array

GAP = 4
"""Rows of no-data below each stacked patch, across which no filter reaches."""


def centres(patches: Array) -> Array:
    """The sampled pixel of each patch."""
    middle = patches.shape[-1] // 2
    return patches[..., middle, middle]


def stacked(patches: Array, gap: int = GAP) -> Array:
    """The patches one under another, as one image with `gap` rows of no-data below each."""
    parted = np.pad(patches, [(0, 0)] * (patches.ndim - 2) + [(0, gap), (0, 0)])
    return np.ascontiguousarray(parted.reshape(*patches.shape[:-3], -1, patches.shape[-1]))


def middles(image: Array, gap: int = GAP) -> Array:
    """The sampled pixels of an image of `stacked` patches."""
    side = image.shape[-1]
    return image[..., side // 2 :: side + gap, side // 2]
