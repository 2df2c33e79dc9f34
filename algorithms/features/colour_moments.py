"""Colour moments of superpixels."""

import numpy as np

from ..kernel import Array, kernel


@kernel
def colour_moments(channels: Array, superpixels: Array) -> Array:
    """(superpixels, 3, channels): the mean, the deviation, and the cube root of the third central moment.

    `channels` is (rows, columns, channels), and `superpixels` numbers the superpixels from 0, with -1 for no-data.
    """
    moments, counts = np.zeros((superpixels.max() + 1, 3, channels.shape[2])), np.zeros(superpixels.max() + 1)
    for y in range(superpixels.shape[0]):
        for x in range(superpixels.shape[1]):
            number = superpixels[y, x]
            if number >= 0:
                counts[number] += 1
                for k in range(channels.shape[2]):
                    value = np.float64(channels[y, x, k])
                    moments[number, 0, k] += value
                    moments[number, 1, k] += value * value
                    moments[number, 2, k] += value * value * value
    for number, count in enumerate(counts):
        for k in range(channels.shape[2]):
            mean, square, cube = (
                moments[number, 0, k] / count,
                moments[number, 1, k] / count,
                moments[number, 2, k] / count,
            )
            moments[number, 0, k], moments[number, 1, k] = mean, np.sqrt(max(square - mean * mean, 0.0))
            moments[number, 2, k] = np.cbrt(cube - 3 * mean * square + 2 * mean**3)
    return moments
