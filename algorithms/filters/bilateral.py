"""The bilateral filter, for components in units of their noise: each pixel is averaged with like ones nearby."""

import numpy as np

from ..kernel import Array, fast_kernel

REACH = 7
PASSES = ((1, 6), (2, 3), (4, 2))
"""The step and tolerance of each pass. Noise falls with each, and so may the tolerance."""


@fast_kernel
def _pass(guide: Array, values: Array, valid: Array, step: int, tolerance: float) -> Array:
    depth, height, width = values.shape
    total, weights, far = np.empty_like(values), np.empty(width, np.float32), np.empty(width, np.float32)
    one, falloff = np.float32(1), np.float32(1 / tolerance)
    for y in range(height):
        weights[:] = 1
        for axis in range(depth):
            summed, here = total[axis, y], values[axis, y]
            for x in range(width):
                summed[x] = here[x]
        for other in range(y - step, y + step + 1, step):
            for shift in range(-step, step + 1, step):
                left, right = max(-shift, 0), min(width - shift, width)
                if not 0 <= other < height or (other == y and not shift) or left >= right:
                    continue
                share, usable, sums = far[left:right], valid[other, left + shift :], weights[left:right]
                share[:] = 0
                for axis in range(len(guide)):
                    here, there = guide[axis, y, left:right], guide[axis, other, left + shift : right + shift]
                    for x in range(len(share)):
                        share[x] += (here[x] - there[x]) * (here[x] - there[x])
                for x in range(len(share)):
                    near = max(one - share[x] * falloff, np.float32(0))
                    share[x] = near * near * np.float32(usable[x])
                    sums[x] += share[x]
                for axis in range(depth):
                    summed, there = total[axis, y, left:right], values[axis, other, left + shift : right + shift]
                    for x in range(len(share)):
                        summed[x] += share[x] * there[x]
        for axis in range(depth):
            summed = total[axis, y]
            for x in range(width):
                summed[x] /= weights[x]
    return total


def joint_bilateral(guide: Array, values: Array, valid: Array, step: int, tolerance: float) -> Array:
    """Each pixel's `values` with those of its eight neighbours `step` away, as far as they are alike in the `guide`.

    A neighbour counts for nothing once its squared distance is `tolerance` times what noise alone would give.
    """
    return _pass(guide, values, valid, step, tolerance * 2 * (len(guide) + 4.0))


def bilateral_filter(components: Array, valid: Array) -> Array:
    """Components (axes, rows, columns) with less noise and the same edges."""
    for step, tolerance in PASSES:
        components = joint_bilateral(components, components, valid, step, tolerance)
    return components
