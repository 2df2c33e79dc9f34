"""The Savitzky-Golay filter, which smooths along a spectrum."""

import numpy as np

from ..kernel import Array


def savitzky_golay_matrix(wavelengths: Array, reach: int) -> Array:
    """The matrix that fits a parabola over `reach` bands on each side. SciPy's filter needs evenly spaced bands."""
    count = len(wavelengths)
    size = min(2 * reach + 1, count)
    matrix = np.zeros((count, count))
    for band in range(count):
        start = min(max(band - reach, 0), count - size)
        near = slice(start, start + size)
        matrix[band, near] = np.linalg.pinv(np.vander(wavelengths[near] - wavelengths[band], 3))[-1]
    return matrix
