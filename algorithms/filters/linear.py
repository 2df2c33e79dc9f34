"""A matrix applied to every pixel's bands, with a result that does not depend on the pixel's place in the array.

BLAS adds up in another order at the ends of its own strips, so its last bit changes with the size of a chunk. This
kernel treats all pixels alike, and takes about 1.4 times as long (65,536 pixels of 34 or 120 bands).
"""

import numpy as np

from ..kernel import Array, fast_kernel

STRIP = 256


@fast_kernel
def _add_products(weights: Array, strip: Array, sums: Array) -> None:
    """Three rows of weights on four bands at a time, which is what the processor's registers hold."""
    for k in range(0, len(strip), 4):
        a0, a1, a2, a3 = weights[0, k], weights[0, k + 1], weights[0, k + 2], weights[0, k + 3]
        b0, b1, b2, b3 = weights[1, k], weights[1, k + 1], weights[1, k + 2], weights[1, k + 3]
        c0, c1, c2, c3 = weights[2, k], weights[2, k + 1], weights[2, k + 2], weights[2, k + 3]
        for i in range(STRIP):
            x0, x1, x2, x3 = strip[k, i], strip[k + 1, i], strip[k + 2, i], strip[k + 3, i]
            sums[0, i] += a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
            sums[1, i] += b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
            sums[2, i] += c0 * x0 + c1 * x1 + c2 * x2 + c3 * x3


@fast_kernel
def _product(weights: Array, pixels: Array, result: Array) -> None:
    """The last strip is worked on at full length too, so no pixel takes another path."""
    strip = np.zeros((weights.shape[1], STRIP), np.float32)
    sums = np.empty((3, STRIP), np.float32)
    for start in range(0, pixels.shape[1], STRIP):
        for band in range(len(pixels)):
            given = pixels[band, start : start + STRIP]
            for i in range(len(given)):
                strip[band, i] = given[i]
        for first in range(0, len(weights), 3):
            sums[:] = 0
            _add_products(weights[first : first + 3], strip, sums)
            for row in range(first, min(first + 3, len(result))):
                made = result[row, start : start + STRIP]
                for i in range(len(made)):
                    made[i] = sums[row - first, i]


def linear_filter(matrix: Array, bands: Array) -> Array:
    """A matrix (m, n) times bands (n, ...), as float32 (m, ...)."""
    weights = np.zeros((len(matrix) + -len(matrix) % 3, len(bands) + -len(bands) % 4), np.float32)
    weights[: len(matrix), : len(bands)] = matrix
    pixels = np.ascontiguousarray(bands, np.float32).reshape(len(bands), -1)
    result = np.empty((len(matrix), pixels.shape[1]), np.float32)
    _product(weights, pixels, result)
    return result.reshape(len(matrix), *bands.shape[1:])
