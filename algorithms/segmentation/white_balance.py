"""Another white balance and exposure: the von Kries gains under which two pictures have the same colours."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..kernel import Array, fast_kernel

NO_GAINS = np.ones(3)
MOST_COLOURS = 96
WIDTH = 7.0
"""In grey levels: how far apart two pictures' colours may be and still be one."""
STRAY = 2e-4
"""The likeness that is granted to a colour with no match, so that a paint which one picture lacks sways nothing."""
CLEAR_GAIN = 0.5
"""In nats: by how much gains must fit better than none."""
LEAST_SHARED = 0.6
"""The share of either picture's colours that must be found in the other, for gains to be believed."""
NEAR = 13.0
"""The distance in grey levels within which a colour is found."""


def dominant_colours(patches: Array, valid: Array) -> Array:
    """Rows of red, green, blue and a weight, for the fullest cells of a histogram of `patches` (3, n, ...).

    Only the smoother pixels count, since those on edges are mixtures and grey is among them in any picture.
    The weights are flattened, so that which colours a picture has counts for more than how much of each.
    """
    steps = np.abs(np.gradient(patches.astype(np.float32), axis=(2, 3))).sum((0, 1))[valid]
    pixels = patches[:, valid][:, steps <= np.quantile(steps, 0.7)]
    cells = np.ravel_multi_index(tuple(pixels // 12), (22, 22, 22))
    counts = np.bincount(cells)
    fullest = np.argsort(-counts, kind="stable")[: min(MOST_COLOURS, np.count_nonzero(counts))]
    weights = counts[fullest] ** 0.7
    means = [np.bincount(cells, band)[fullest] / counts[fullest] for band in pixels]
    return np.stack([*means, weights / weights.sum()], 1).astype(np.float32)


@fast_kernel
def _misfits(learnt: Array, seen: Array, gains: Array) -> Array:
    """For each row of `gains`: how badly each set of colours explains the other, in nats, with clipping at 255."""
    misfits = np.zeros(len(gains))
    for trial in range(len(gains)):
        backward = np.zeros(len(learnt))
        lit = np.minimum(learnt[:, :3] * gains[trial], 255)
        for i in range(len(seen)):
            forward = 0.0
            for j in range(len(learnt)):
                apart = (seen[i, 0] - lit[j, 0]) ** 2 + (seen[i, 1] - lit[j, 1]) ** 2 + (seen[i, 2] - lit[j, 2]) ** 2
                likeness = 1 / (1 + apart / (3 * WIDTH**2)) ** 3
                forward += likeness * learnt[j, 3]
                backward[j] += likeness * seen[i, 3]
            misfits[trial] -= seen[i, 3] * np.log(forward + STRAY)
        misfits[trial] -= (learnt[:, 3] * np.log(backward + STRAY)).sum()
    return misfits / 2


class Match(NamedTuple):
    """The `gains` of red, green and blue; and the shares of the `learnt` and of the `seen` colours that then match."""

    gains: Array
    learnt: float
    seen: float

    @property
    def is_foreign(self) -> bool:
        """Whether the picture is of something else: it lacks most of the learnt colours, and has many others."""
        return self.learnt < 0.45 and self.seen < 0.7


def _match(learnt: Array, sampled: Array, seen: Array, gains: Array) -> Match:
    """A rare paint is among the `sampled` colours only, and may still fill a close view."""
    known = np.minimum(np.r_[learnt[:, :3], sampled] * gains, 255)
    near = np.linalg.norm(known[:, None] - seen[:, :3], axis=2) < NEAR * gains.mean()
    return Match(gains, float(learnt[:, 3] @ near[: len(learnt)].any(1)), float(seen[:, 3] @ near.any(0)))


def match_colours(learnt: Array, sampled: Array, seen: Array) -> Match:
    """Between the `dominant_colours` of the pictures that a model `learnt` from and `sampled`, and those of another.

    The gains are 1 unless others are clearly better and account for most of both pictures. A view of one paint could
    be made to look like any other.
    """
    if learnt.shape == seen.shape and (learnt == seen).all():
        return _match(learnt, sampled, seen, NO_GAINS)
    exposures, casts = np.linspace(-1, 0.8, 10), np.linspace(-0.9, 0.9, 10)
    trials = np.array([(green + red, green, green + blue) for green, red, blue in product(exposures, casts, casts)])
    trials = np.r_[np.zeros((1, 3)), trials]
    first = misfits = _misfits(learnt, seen, np.exp(trials))
    steps = np.array(list(product((0, -1, 1), repeat=3)))
    for step, kept in ((0.08, 8), (0.04, 4), (0.02, 2), (0.01, 1), (0.01, 1)):
        trials = (trials[np.argsort(misfits, kind="stable")[:kept], None] + step * steps).reshape(-1, 3)
        misfits = _misfits(learnt, seen, np.exp(trials))
    best = _match(learnt, sampled, seen, np.exp(trials[misfits.argmin()]))
    is_clear = first[0] - misfits.min() > CLEAR_GAIN and min(best.learnt, best.seen) > LEAST_SHARED
    return best if is_clear else _match(learnt, sampled, seen, NO_GAINS)


def joined_colours(one: Array, other: Array) -> Array:
    """The `dominant_colours` of two pictures together."""
    return np.asarray(np.r_[one, other] * (1, 1, 1, 0.5), np.float32)


def balanced(rgb: Array, gains: Array) -> Array:
    """Bytes (3, ...) as they would be without the `gains`."""
    if (gains == 1).all():
        return rgb
    tables = np.minimum(np.arange(256) / gains[:, None] + 0.5, 255).astype(np.uint8)
    return np.stack([table.take(band) for table, band in zip(tables, rgb, strict=True)])
