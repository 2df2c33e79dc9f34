"""Edges right to the pixel: each edge pixel is unmixed into the two paints beside it, as they look just there."""

import numpy as np

from ..kernel import Array, inline, int64, kernel
from .mixed_pixels import PURE, dot, unmix_pair

REACH = 4
ALONG = np.array([1.0, 0.9, 0.65, 0.3])
"""Weights of the pixels 0 to 3 steps along an edge."""
ALL_STEPS = 3


@kernel
def _edge_pixels(labels: Array) -> Array:
    """Flat indices of the pixels beside another class, leaving out a margin."""
    height, width = labels.shape
    found, count = np.empty(height * width, np.int32), 0
    for y in range(REACH, height - REACH):
        above, row, below = labels[y - 1], labels[y], labels[y + 1]
        for x in range(REACH, width - REACH):
            own = row[x]
            found[count] = y * width + x
            count += (own >= 0) & ((above[x] != own) | (below[x] != own) | (row[x - 1] != own) | (row[x + 1] != own))
    return found[:count]


@inline
def _rival(labels: Array, y: int, x: int) -> int:
    """The commonest other class among the four neighbours, or -1."""
    rival, most = -1, 0
    around = (labels[y - 1, x], labels[y + 1, x], labels[y, x - 1], labels[y, x + 1])
    for other in around:
        count = (around[0] == other) + (around[1] == other) + (around[2] == other) + (around[3] == other)
        if other >= 0 and other != labels[y, x] and count > most:
            rival, most = other, count
    return rival


@inline
def _local_colour(packed: Array, pure: Array, y: int, x: int, paint: int) -> tuple[float, float, float, int]:
    total = int64(0)
    for row in range(y - 3, y + 4):
        colours, paints = packed[row, x - 3 : x + 5], pure[row, x - 3 : x + 5]
        for i in range(7):
            total += colours[i] * (paints[i] == paint)
    count = total >> 48
    share = 1 / max(count, 1)
    return (total & 65535) * share, (total >> 16 & 65535) * share, (total >> 32 & 65535) * share, count


@kernel
def _unmix(rgb: Array, labels: Array, mixed: Array, edge: Array, noise: float) -> tuple[Array, Array, Array]:
    """Each edge pixel's rival class, the rival's share in it, and how far a mixture of the two explains its colour."""
    width = labels.shape[1]
    # Three channels and a count share one word, so that a neighbourhood is summed in one pass.
    packed, pure = np.empty(labels.shape, np.int64), np.empty_like(labels)
    for y in range(labels.shape[0]):
        for x in range(width):
            packed[y, x] = int64(rgb[0, y, x]) | int64(rgb[1, y, x]) << 16 | int64(rgb[2, y, x]) << 32 | 1 << 48
            pure[y, x] = labels[y, x] if mixed[y, x] == PURE else -1
    rivals = np.full(labels.shape, -1, np.int16)
    shares, trust = np.zeros(labels.shape, np.float32), np.ones(labels.shape, np.float32)
    for i in edge:
        y, x = divmod(i, width)
        rival = _rival(labels, y, x)
        if rival < 0:
            continue
        a, b = _local_colour(packed, pure, y, x, labels[y, x]), _local_colour(packed, pure, y, x, rival)
        rivals[y, x], shares[y, x], trust[y, x] = rival, 0.25, 0.1
        if a[3] and b[3]:
            span = (b[0] - a[0], b[1] - a[1], b[2] - a[2])
            seen = (rgb[0, y, x] - a[0], rgb[1, y, x] - a[1], rgb[2, y, x] - a[2])
            contrast = dot(span, span) + 1e-3
            shares[y, x], unexplained = unmix_pair(contrast, dot(seen, span), dot(seen, seen))
            trust[y, x] = 1 / (1 + unexplained / (4 * noise * noise + 0.01 * contrast))
    return rivals, shares, trust


@inline
def _tangent(labels: Array, y: int, x: int, own: int, rival: int) -> tuple[float, float, float]:
    """The direction of the edge between two classes, and how straight it is, from 0 to 1."""
    xx, yy, xy = 0, 0, 0
    for row in range(y - 3, y + 3):
        above, below = labels[row, x - 3 : x + 4], labels[row + 1, x - 3 : x + 4]
        for i in range(6):
            falling = int64(below[i + 1] == own) - int64(above[i] == own)
            rising = int64(above[i + 1] == own) - int64(below[i] == own)
            gx, gy = falling + rising, falling - rising
            xx, yy, xy = xx + gx * gx, yy + gy * gy, xy + gx * gy
    spread = np.sqrt((xx - yy) ** 2 + 4 * xy * xy) + 1e-6
    ty, tx = (spread + xx - yy, -2.0 * xy) if xx >= yy else (-2.0 * xy, spread + yy - xx)
    longest = max(abs(ty), abs(tx))
    return ty / longest, tx / longest, spread / (xx + yy + 1e-3)


@kernel
def _vote(labels: Array, edge: Array, rivals: Array, shares: Array, trust: Array, steps: int) -> tuple[Array, Array]:
    width = labels.shape[1]
    placed, coverage = labels.copy(), np.full(labels.shape, 255, np.uint8)
    for i in edge:
        y, x = divmod(i, width)
        own, rival = labels[y, x], rivals[y, x]
        if rival < 0:
            continue
        ty, tx, straight = _tangent(labels, y, x, own, rival)
        lead, total = 0.0, 1e-6
        for step in range(-steps, steps + 1):
            fy, fx = y + step * ty, x + step * tx
            y0, x0 = int(fy + 1e-9), int(fx + 1e-9)
            beyond = fy - y0 + fx - x0
            y1, x1 = (y0 + 1, x0) if abs(tx) > abs(ty) else (y0, x0 + 1)
            reach = ALONG[abs(step)] * (straight if step else 1.0)
            for row, column, part in ((y0, x0, 1 - beyond), (y1, x1, beyond)):
                first, second, share = labels[row, column], rivals[row, column], shares[row, column]
                weight = reach * part * trust[row, column] * (first in (own, rival))
                lead += weight * (1 - share) * (int(first == own) - int(first == rival))
                lead += weight * share * (int(second == own) - int(second == rival))
                total += weight
        placed[y, x] = own if lead >= 0 else rival
        coverage[y, x] = min(abs(lead) / total, 1.0) * 255
    return placed, coverage


def place_edges(rgb: Array, labels: Array, mixed: Array, noise: float, steps: int = ALL_STEPS) -> tuple[Array, Array]:
    """Move edges by up to a pixel. Returns the labels and each pixel's sub-pixel coverage.

    Coverage runs from 0, for an even mixture of two paints, to 255, and tells where between two pixels an edge lies.
    Pixels up to so many `steps` along an edge vote with it. That steadies long edges, and shrinks small round spots.
    """
    edge = _edge_pixels(labels)
    return _vote(labels, edge, *_unmix(rgb, labels, mixed, edge, noise), steps)
