"""Resampling bands that have gaps, under a projective transformation.

scikit-image's `warp` takes one band at a time, and the mask as one more. It measured 14 times as long for a class map,
1.7 times for a cube of 100 bands, and 1.15 times for a photograph.
"""

import numpy as np

from ..kernel import Array, kernel


@kernel
def _warp(values: Array, valid: Array, matrix: Array, height: int, width: int, nearest: bool) -> tuple[Array, Array]:
    found, weights = np.zeros((len(values), height, width)), np.zeros((height, width))
    for row in range(height):
        for column in range(width):
            depth = matrix[2, 0] * column + matrix[2, 1] * row + matrix[2, 2]
            x = (matrix[0, 0] * column + matrix[0, 1] * row + matrix[0, 2]) / depth
            y = (matrix[1, 0] * column + matrix[1, 1] * row + matrix[1, 2]) / depth
            if nearest:
                x, y = np.floor(x + 0.5), np.floor(y + 0.5)
            if not (-1 < x < valid.shape[1] and -1 < y < valid.shape[0]):
                continue
            left, top, total = int(np.floor(x)), int(np.floor(y)), 0.0
            for i in range(max(top, 0), min(top + 2, valid.shape[0])):
                for j in range(max(left, 0), min(left + 2, valid.shape[1])):
                    if valid[i, j]:
                        weight = (1 - abs(y - i)) * (1 - abs(x - j))
                        total += weight
                        for band in range(len(values)):
                            found[band, row, column] += weight * values[band, i, j]
            weights[row, column] = total
            for band in range(len(values)):
                found[band, row, column] /= max(total, 1e-9)
    return found, weights


def warp(values: Array, valid: Array, matrix: Array, shape: tuple[int, int], nearest: bool) -> tuple[Array, Array]:
    """Bands of this `shape`, and their validity. `matrix` takes its (column, row) to those of `values`.

    Interpolation is bilinear, among the valid pixels alone.
    """
    bands, weights = _warp(np.array(values, float, order="C"), np.array(valid, order="C"), matrix, *shape, nearest)
    return (bands if values.dtype.kind == "f" else bands.round()).astype(values.dtype), weights >= 0.5
