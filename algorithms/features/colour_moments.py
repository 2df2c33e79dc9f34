"""Colour moments of superpixels."""

import numpy as np

from ..kernel import Array, kernel


@kernel
def colour_moments(channels: Array, cells: Array) -> Array:
    """(superpixels, 3, channels): the mean, the deviation, and the cube root of the third central moment.

    `channels` is (rows, columns, channels), and `cells` numbers the superpixels from 0, with -1 for no-data.
    """
    moments, counts = np.zeros((cells.max() + 1, 3, channels.shape[2])), np.zeros(cells.max() + 1)
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            cell = cells[y, x]
            if cell >= 0:
                counts[cell] += 1
                for k in range(channels.shape[2]):
                    value = np.float64(channels[y, x, k])
                    moments[cell, 0, k] += value
                    moments[cell, 1, k] += value * value
                    moments[cell, 2, k] += value * value * value
    for cell, count in enumerate(counts):
        for k in range(channels.shape[2]):
            mean, square, cube = moments[cell, 0, k] / count, moments[cell, 1, k] / count, moments[cell, 2, k] / count
            moments[cell, 0, k], moments[cell, 1, k] = mean, np.sqrt(max(square - mean * mean, 0.0))
            moments[cell, 2, k] = np.cbrt(cube - 3 * mean * square + 2 * mean**3)
    return moments
