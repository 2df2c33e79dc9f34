"""Edges right to the pixel: each edge pixel is unmixed into the two paints beside it, as they look just there."""

import numpy as np

from ..kernel import Array, inline, int64, kernel, unsigned
from .mixed_pixels import PURE, dot, unmix_pair

REACH = 4
ALONG = np.array([1.0, 0.9, 0.65, 0.3])
"""Weights of the pixels 0 to 3 steps along an edge."""
ALL_STEPS = 3
_SQUARES = 0x3F3F3F3F3F3F
"""The upper left pixels of the squares of four, in 7 by 7 pixels that are held as a byte for each row."""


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
def _rival(own: int, around: tuple[int, int, int, int]) -> int:
    """The commonest other class among the four neighbours, or -1."""
    rival, most = -1, 0
    for other in around:
        count = (around[0] == other) + (around[1] == other) + (around[2] == other) + (around[3] == other)
        count *= (other >= 0) & (other != own)
        rival, most = other if count > most else rival, max(count, most)
    return rival


@inline
def _mean_colour(total: int) -> tuple[float, float, float]:
    share = 1 / (total >> 48)
    return (total & 65535) * share, (total >> 16 & 65535) * share, (total >> 32 & 65535) * share


@kernel
def _unmix(rgb: Array, labels: Array, mixed: Array, edge: Array, noise: float) -> tuple[Array, Array, Array]:
    """Each edge pixel's rival class, the rival's share in it, and how far a mixture of the two explains its colour.

    They are flat, as the pixels' indices are.
    """
    width, classes, codes, (red, green, blue) = labels.shape[1], labels.ravel(), mixed.ravel(), rgb.reshape(3, -1)
    # Three channels and a count share one word, so that a neighbourhood is summed in one pass.
    packed = np.empty(len(classes), np.int64)
    for i in range(len(packed)):
        packed[i] = (int64(red[i]) | int64(green[i]) << 16 | int64(blue[i]) << 32 | 1 << 48) * (codes[i] == PURE)
    rivals = np.full(len(classes), -1, np.int16)
    shares, trust = np.zeros(len(classes), np.float32), np.ones(len(classes), np.float32)
    totals = np.zeros(classes.max() + 2, np.int64)
    for i in edge:
        own = classes[i]
        rival = _rival(own, (classes[i - width], classes[i + width], classes[i - 1], classes[i + 1]))
        if rival < 0:
            continue
        totals[own + 1] = totals[rival + 1] = 0  # The other classes' sums are never read, and may overflow.
        for row in range(-3, 4):
            for column in range(-3, 4):
                near = unsigned(i + row * width + column)
                totals[unsigned(classes[near] + 1)] += packed[near]
        rivals[i], shares[i], trust[i] = rival, 0.25, 0.1
        if totals[own + 1] and totals[rival + 1]:
            a, b = _mean_colour(totals[own + 1]), _mean_colour(totals[rival + 1])
            span, seen = (b[0] - a[0], b[1] - a[1], b[2] - a[2]), (red[i] - a[0], green[i] - a[1], blue[i] - a[2])
            contrast = dot(span, span) + 1e-3
            shares[i], unexplained = unmix_pair(contrast, dot(seen, span), dot(seen, seen))
            trust[i] = 1 / (1 + unexplained / (4 * noise * noise + 0.01 * contrast))
    return rivals, shares, trust


@inline
def _ones(bits: int) -> int:
    """How many of the `_SQUARES` are set."""
    bits &= _SQUARES
    bits -= bits >> 1 & 0x555555555555
    bits = (bits & 0x333333333333) + (bits >> 2 & 0x333333333333)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F) * 0x010101010101 >> 40 & 255


@inline
def _tangent(own: int) -> tuple[float, float, float]:
    """The direction of an edge, and how straight it is, from 0 to 1. The pixels of one side are the bits of `own`.

    This is the structure tensor of the differences along the two diagonals of each square of four.
    """
    falls, rises = own ^ own >> 9, own >> 1 ^ own >> 8
    both, opposed = falls & rises, own >> 9 ^ own >> 1
    falling, rising, product = _ones(falls), _ones(rises), _ones(both & ~opposed) - _ones(both & opposed)
    xx, yy, xy = falling + rising + 2 * product, falling + rising - 2 * product, falling - rising
    spread = np.sqrt((xx - yy) ** 2 + 4 * xy * xy) + 1e-6
    ty, tx = (spread + xx - yy, -2.0 * xy) if xx >= yy else (-2.0 * xy, spread + yy - xx)
    longest = max(abs(ty), abs(tx))
    return ty / longest, tx / longest, spread / (xx + yy + 1e-3)


@kernel
def _vote(labels: Array, edge: Array, rivals: Array, shares: Array, trust: Array, steps: int) -> tuple[Array, Array]:
    width, classes = labels.shape[1], labels.ravel()
    placed, coverage = classes.copy(), np.full(len(classes), 255, np.uint8)
    for i in edge:
        own, rival, bits = classes[i], rivals[i], 0
        if rival < 0:
            continue
        for row in range(7):
            for column in range(7):
                bits |= int64(classes[unsigned(i + (row - 3) * width + column - 3)] == own) << 8 * row + column
        ty, tx, straight = _tangent(bits)
        aside, lead, total = width if abs(tx) > abs(ty) else 1, 0.0, 1e-6
        for step in range(-steps, steps + 1):
            down, across = REACH + step * ty, REACH + step * tx
            row, column = int(down + 1e-9), int(across + 1e-9)
            beyond, place = down - row + across - column, i + (row - REACH) * width + column - REACH
            reach = ALONG[unsigned(abs(step))] * (straight if step else 1.0)
            for near, part in ((unsigned(place), 1 - beyond), (unsigned(place + aside), beyond)):
                first = int64(classes[near] == own) - int64(classes[near] == rival)
                second = int64(rivals[near] == own) - int64(rivals[near] == rival)
                weight = reach * part * trust[near] * (first * first)
                lead += weight * (first + shares[near] * (second - first))
                total += weight
        placed[i] = own if lead >= 0 else rival
        coverage[i] = min(abs(lead) / total, 1.0) * 255
    return placed.reshape(labels.shape), coverage.reshape(labels.shape)


def place_edges(rgb: Array, labels: Array, mixed: Array, noise: float, steps: int = ALL_STEPS) -> tuple[Array, Array]:
    """Move edges by up to a pixel. Returns the labels and each pixel's sub-pixel coverage.

    Coverage runs from 0, for an even mixture of two paints, to 255, and tells where between two pixels an edge lies.
    Pixels up to so many `steps` along an edge vote with it. That steadies long edges, and shrinks small round spots.
    """
    edge = _edge_pixels(labels)
    return _vote(labels, edge, *_unmix(rgb, labels, mixed, edge, noise), steps)
