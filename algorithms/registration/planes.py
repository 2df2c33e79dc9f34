"""Smoothing and reducing planes (..., rows, columns) of single precision."""

import numpy as np

from ..kernel import Array, fast_kernel


@fast_kernel
def _convolved(planes: Array, taps: Array) -> Array:
    count, height, width = planes.shape
    reach = len(taps) // 2
    found = np.zeros_like(planes)
    line = np.empty(width + 2 * reach, np.float32)
    for plane in range(count):
        for i in range(height):
            line[:] = 0
            middle, target = line[reach : reach + width], found[plane, i]
            for k in range(len(taps)):
                source, tap = planes[plane, min(max(i + k - reach, 0), height - 1)], taps[k]
                for j in range(width):
                    middle[j] += tap * source[j]
            line[:reach], line[reach + width :] = middle[0], middle[-1]
            for k in range(len(taps)):
                source, tap = line[k : k + width], taps[k]
                for j in range(width):
                    target[j] += tap * source[j]
    return found


def blurred(planes: Array, sigma: float) -> Array:
    """SciPy's `gaussian_filter` of each plane, with `mode="nearest"` and `truncate=3`, several times as fast."""
    planes = np.ascontiguousarray(planes, np.float32)
    reach = int(3 * sigma + 0.5)
    if not reach:
        return planes
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    stack = planes.reshape(-1, *planes.shape[-2:])
    return _convolved(stack, (taps / taps.sum()).astype(np.float32)).reshape(planes.shape)


def cell_means(planes: Array, side: int) -> Array:
    """The means over square cells. The last row and column are repeated to fill theirs."""
    short = [(0, -size % side) for size in planes.shape[-2:]]
    if short[0][1] or short[1][1]:
        planes = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + short, "edge")
    rows = planes.reshape(*planes.shape[:-2], -1, side, planes.shape[-1]).sum(-2, np.float32)
    return np.asarray(sum(rows[..., start::side] for start in range(side))) / np.float32(side * side)


def enlarged(cells: Array, side: int, shape: tuple[int, ...]) -> Array:
    """From `cell_means` back to pixels, by bilinear interpolation."""
    for axis in (-1, -2):
        places = ((np.arange(shape[axis]) + 0.5) / side - 0.5).clip(0, cells.shape[axis] - 1)
        before = places.astype(int)
        share = (places - before).astype(np.float32).reshape(-1, *[1] * (-1 - axis))
        first = cells.take(before, axis)
        cells = cells.take(before + 1, axis, mode="clip")
        cells -= first
        cells *= share
        cells += first
    return cells


def gaps_filled(planes: Array, valid: Array) -> Array:
    """With the mean of the valid pixels nearby in each gap, so that a filter finds no edge at its rim."""
    if valid.all():
        return planes
    return np.where(valid, planes, blurred(planes * valid, 3) / (blurred(valid, 3) + np.float32(1e-6)))
