"""Border unmixing: the pixels between two pigments hold some of both, and often look like a third.

A photograph's edges are unmixed by the same `unmix_pair`, but `subpixel_edges` need not search for the pair as this
does: three channels cannot tell pairs apart, so it takes the two neighbouring labels, and votes along the edge.
"""

import numpy as np

from ..kernel import Array, fast_kernel, inline
from ..segmentation.mixed_pixels import unmix_pair

REACH, SLOTS = 3, 4
"""Pure pixels are looked for this far off, and of this many pigments."""
PENALTY, CONTRAST = 20, 150
"""Squared distances, in units of noise."""


def pure_pixels(labels: Array) -> Array:
    """Those with data, whose four neighbours are of their class or have none."""
    wide = np.pad(labels, 1, constant_values=-1)
    pure = labels >= 0
    for other in (wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]):
        pure &= (other == labels) | (other < 0)
    return pure


@fast_kernel
def _dark_lines(brightness: Array, labels: Array) -> Array:
    """Pixels that have their own class on both sides, and much brighter."""
    height, width = labels.shape
    found = np.zeros(labels.shape, np.bool_)
    for y in range(height):
        for x in range(width):
            least = 1.4 * brightness[y, x] + 8
            own, sides = labels[y, x], 0
            for step in range(1, REACH + 1):
                above, below = max(y - step, 0), min(y + step, height - 1)
                left, right = max(x - step, 0), min(x + step, width - 1)
                sides |= (brightness[above, x] > least) & (labels[above, x] == own)
                sides |= 2 * ((brightness[below, x] > least) & (labels[below, x] == own))
                sides |= 4 * ((brightness[y, left] > least) & (labels[y, left] == own))
                sides |= 8 * ((brightness[y, right] > least) & (labels[y, right] == own))
            found[y, x] = sides & 3 == 3 or sides & 12 == 12
    return found


def endmember_pixels(filtered: Array, labels: Array, unknown: int) -> Array:
    """The pure pixels, but for those of thin lines.

    An ink line looks like its background in shade. Lines may look unknown together with their blurred flanks, so an
    unknown patch must be wide and even.
    """
    brightness = np.sqrt(np.einsum("ijk,ijk->jk", filtered, filtered))
    lines = _dark_lines(brightness, labels) & (labels >= 0)
    pure = pure_pixels(np.where(lines, unknown + 1, labels)) & ~lines
    rows, columns = np.nonzero(pure[1:-1, 1:-1] & (labels[1:-1, 1:-1] == unknown))
    around = np.stack([brightness[rows + 1 + y, columns + 1 + x] for y, x in ((0, 1), (0, -1), (1, 0), (-1, 0))])
    pure[rows + 1, columns + 1] = (around.max(0) < 1.3 * around.min(0) + 8) | (around.min(0) == 0)
    return pure & ((labels != unknown) | pure_pixels(np.where(labels < 0, -1, pure.astype(np.int16))))


@inline
def _local_endmembers(
    pixels: Array, labels: Array, pure: Array, y: int, x: int, endmembers: Array, owners: Array, weights: Array
) -> int:
    """Fill the first slots with the mean and the label of each pigment's pure pixels nearby. Gives how many."""
    height, width, depth = pixels.shape
    count = 0
    for row in range(max(y - REACH, 0), min(y + REACH + 1, height)):
        for column in range(max(x - REACH, 0), min(x + REACH + 1, width)):
            if not pure[row, column]:
                continue
            slot = 0
            while slot < count and owners[slot] != labels[row, column]:
                slot += 1
            if slot == SLOTS:
                continue
            if slot == count:
                owners[slot] = labels[row, column]
                endmembers[slot], weights[slot] = 0, 0
                count += 1
            weights[slot] += 1
            for axis in range(depth):
                endmembers[slot, axis] += pixels[row, column, axis]
    for slot in range(count):
        for axis in range(depth):
            endmembers[slot, axis] /= weights[slot]
    return count


@fast_kernel
def unmix_borders(pixels: Array, labels: Array, pure: Array, means: Array) -> tuple[Array, Array]:
    """Labels, with each border pixel given to the larger part of the pair that explains it best; and the coverage.

    `pixels` is (rows, columns, axes), in units of noise. A pigment's endmember is the mean of its pure pixels nearby.
    One that has none there, as in a thin line, has its entry in `means`, and must explain the pixel `PENALTY` better.
    Where a pair differs by less than `CONTRAST`, one pixel cannot tell, and keeps its label.
    """
    height, width, depth = pixels.shape
    found, coverage = labels.copy(), np.full(labels.shape, 255, np.uint8)
    total = SLOTS + len(means)
    endmembers, owners = np.empty((total, depth), np.float32), np.empty(total, np.int64)
    endmembers[SLOTS:], owners[SLOTS:] = means, np.arange(len(means))
    weights = np.empty(SLOTS, np.float32)
    for y in range(height):
        for x in range(width):
            if pure[y, x] or labels[y, x] < 0:
                continue
            count = _local_endmembers(pixels, labels, pure, y, x, endmembers, owners, weights)
            unknown = labels[y, x] == len(means)
            least, winner, lead, apart = np.inf, -1, 0.0, 0.0
            for a in range(total if unknown else count):
                for b in range(a + 1, 0 if count <= a < SLOTS else total):
                    nearby = False
                    for slot in range(count if b >= SLOTS > a else 0):
                        nearby |= owners[slot] == owners[b]
                    if count <= b < SLOTS or nearby or (b >= SLOTS and least < PENALTY):
                        continue
                    span, along, off = np.float32(1e-6), np.float32(0), np.float32(0)
                    for axis in range(depth):
                        step = endmembers[b, axis] - endmembers[a, axis]
                        out = pixels[y, x, axis] - endmembers[a, axis]
                        span, along, off = span + step * step, along + step * out, off + out * out
                    share, residual = unmix_pair(float(span), float(along), float(off))
                    cost = residual + PENALTY * ((a >= SLOTS) + (b >= SLOTS))
                    if cost < least:
                        least, apart = cost, float(span)
                        winner, lead = owners[b if share > 0.5 else a], abs(2 * share - 1)
            explained = least < 3 * depth + 2 * PENALTY + 0.05 * apart
            if winner >= 0 and (explained if unknown else apart > CONTRAST):
                found[y, x], coverage[y, x] = winner, 255 * lead
    return found, coverage
