"""The pixels on a border between pigments hold some of both, and often look like a third. Each is unmixed."""

import numpy as np

from ..kernel import Array, fast_kernel

REACH, SLOTS = 3, 4
"""Pure pixels are looked for this far off, and of this many pigments."""
STRANGER, CONTRAST = 20, 150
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
            least, own, sides = 1.4 * brightness[y, x] + 8, labels[y, x], 0
            for step in range(1, REACH + 1):
                above, below, left, right = (
                    max(y - step, 0),
                    min(y + step, height - 1),
                    max(x - step, 0),
                    min(x + step, width - 1),
                )
                sides |= (brightness[above, x] > least) & (labels[above, x] == own)
                sides |= 2 * ((brightness[below, x] > least) & (labels[below, x] == own))
                sides |= 4 * ((brightness[y, left] > least) & (labels[y, left] == own))
                sides |= 8 * ((brightness[y, right] > least) & (labels[y, right] == own))
            found[y, x] = sides & 3 == 3 or sides & 12 == 12
    return found


def anchors(quiet: Array, labels: Array, unknown: int) -> Array:
    """The pure pixels, but for those of thin lines.

    An ink line looks like its background in shade. Lines may look unknown together with their blurred flanks, so an
    unknown patch must be wide and even.
    """
    brightness = np.sqrt(np.einsum("ijk,ijk->jk", quiet, quiet))
    lines = _dark_lines(brightness, labels) & (labels >= 0)
    pure = pure_pixels(np.where(lines, unknown + 1, labels)) & ~lines
    rows, columns = np.nonzero(pure[1:-1, 1:-1] & (labels[1:-1, 1:-1] == unknown))
    around = np.stack([brightness[rows + 1 + y, columns + 1 + x] for y, x in ((0, 1), (0, -1), (1, 0), (-1, 0))])
    pure[rows + 1, columns + 1] = (around.max(0) < 1.3 * around.min(0) + 8) | (around.min(0) == 0)
    return pure & ((labels != unknown) | pure_pixels(np.where(labels < 0, -1, pure.astype(np.int16))))


@fast_kernel
def unmix_borders(places: Array, labels: Array, pure: Array, centres: Array) -> tuple[Array, Array]:
    """Labels, with each border pixel given to the larger part of the pair that explains it best; and their firmness.

    `places` is (rows, columns, axes), in units of noise. Pigments look as their pure pixels nearby do. One that has
    none there, as in a thin line, looks like its entry in `centres`, and must explain the pixel `STRANGER` better.
    Where a pair differs by less than `CONTRAST`, one pixel cannot tell, and keeps its label.
    """
    height, width, depth = places.shape
    found, coverage = labels.copy(), np.full(labels.shape, 255, np.uint8)
    looks, owners = np.empty((SLOTS + len(centres), depth), np.float32), np.empty(SLOTS + len(centres), np.int64)
    weights = np.empty(SLOTS, np.float32)
    looks[SLOTS:], owners[SLOTS:] = centres, np.arange(len(centres))
    for y in range(height):
        for x in range(width):
            if pure[y, x] or labels[y, x] < 0:
                continue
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
                        owners[slot], weights[slot], count = labels[row, column], 0, count + 1
                        looks[slot] = 0
                    weights[slot] += 1
                    for axis in range(depth):
                        looks[slot, axis] += places[row, column, axis]
            for slot in range(count):
                for axis in range(depth):
                    looks[slot, axis] /= weights[slot]
            least, winner, lead, apart = np.inf, -1, 0.0, 0.0
            for a in range(len(looks) if labels[y, x] == len(centres) else count):
                for b in range(a + 1, 0 if count <= a < SLOTS else len(looks)):
                    known = False
                    for slot in range(count if b >= SLOTS > a else 0):
                        known |= owners[slot] == owners[b]
                    if count <= b < SLOTS or known or (b >= SLOTS and least < STRANGER):
                        continue
                    span, along, off = np.float32(1e-6), np.float32(0), np.float32(0)
                    for axis in range(depth):
                        step, out = looks[b, axis] - looks[a, axis], places[y, x, axis] - looks[a, axis]
                        span, along, off = span + step * step, along + step * out, off + out * out
                    share = min(max(float(along / span), 0.0), 1.0)
                    cost = float(
                        off - 2 * share * along + share * share * span + STRANGER * ((a >= SLOTS) + (b >= SLOTS))
                    )
                    if cost < least:
                        least, winner, lead, apart = (
                            cost,
                            owners[b if share > 0.5 else a],
                            abs(2 * share - 1),
                            float(span),
                        )
            explained = least < 3 * depth + 2 * STRANGER + 0.05 * apart
            if winner >= 0 and (explained if labels[y, x] == len(centres) else apart > CONTRAST):
                found[y, x], coverage[y, x] = winner, 255 * lead
    return found, coverage
