"""A kernel density estimate of each paint's colours, from a few samples.

Its kernel is a Student-t, but not `classification.student_t`'s: there is one for each sample, with a covariance that
follows from the sample's colour, so it has a closed form and no matrix is fitted or stored.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..classification.cross_validation import votes
from ..kernel import Array, inline, kernel

NAT = 12.0
"""Steps of a cost table to one unit of negative log-probability."""
STRAY = 2e-8
"""Density of colours that are no paint's: a third of an even spread over the RGB cube."""
MOST_SAMPLES = 32
TINTS = (2.5, 3.5, 5, 7, 10)
"""The widths that are tried for the kernels, in grey levels."""


class Evidence(NamedTuple):
    """What speaks for each class at each pixel. `indices` (rows, columns) point into the tables `best` and `costs`.

    A row of `costs` has each class's negative log-probability, in steps of 1 / `NAT`. `best` is its cheapest class.
    """

    indices: Array
    best: Array
    costs: Array


def lookup_colours() -> Array:
    """The colour (n, 3) that each `lookup_index` stands for."""
    return np.indices((64, 64, 64), np.float32).reshape(3, -1).T * 4 + 1.5


@inline
def lookup_index(red: int, green: int, blue: int) -> int:
    """Index in a table with 64 steps for each channel."""
    return (np.int32(red) >> 2 << 12) | (np.int32(green) >> 2 << 6) | (np.int32(blue) >> 2)  # type: ignore[return-value]


@kernel
def _add_density(total: Array, colours: Array, sample: Array, weight: float, shade: float, tint: float) -> None:
    """Add a Student-t kernel (5 degrees of freedom), `tint` wide, and longer by `shade` towards black."""
    red, green, blue = sample[0], sample[1], sample[2]
    brightness = red * red + green * green + blue * blue + 1
    length = 2 * tint * tint + shade * shade * brightness
    across = np.float32(0.2 / (tint * tint))
    along = np.float32((0.2 / length - across) / brightness)
    height = np.float32(0.0725 * weight / (tint * tint * np.sqrt(length)))
    reds, greens, blues = colours[0], colours[1], colours[2]
    for i in range(len(total)):
        r, g, b = reds[i] - red, greens[i] - green, blues[i] - blue
        lighter = r * red + g * green + b * blue
        fall = np.float32(1) + across * (r * r + g * g + b * b) + along * lighter * lighter
        fall *= fall
        total[i] += height / (fall * fall)


@kernel
def _density(colours: Array, samples: Array, weights: Array, shade: float, tint: float) -> Array:
    total = np.zeros(colours.shape[1], np.float32)
    for i in range(len(samples)):
        _add_density(total, colours, samples[i], weights[i], shade, tint)
    return total


def density(colours: Array, samples: Array, shade: float, tint: float, weights: Array | None = None) -> Array:
    """Density at `colours` (n, 3) of a paint that was seen as `samples` (m, 3)."""
    weights = np.full(len(samples), 1 / max(len(samples), 1)) if weights is None else weights
    columns = np.ascontiguousarray(colours.T, np.float32)
    return _density(columns, np.ascontiguousarray(samples, np.float32), weights, float(shade), float(tint))


@dataclass(frozen=True)
class ColourDensity:
    """Samples (n, 3), the paint and the weight of each, and each paint's spread as (shade, tint).

    Every sample has a kernel of its own, so a class may be several colours, as gilding is.
    """

    samples: Array
    owners: Array
    weights: Array
    spreads: Array

    def shaded(self, shade: float) -> "ColourDensity":
        """With at least this spread of `shade` for every paint."""
        return replace(self, spreads=np.maximum(self.spreads, (shade, 0)))

    def densities(self, colours: Array) -> Array:
        """(paints, n) for `colours` (n, 3)."""
        colours = np.asfortranarray(colours, np.float32)
        found = np.empty((len(self.spreads), len(colours)), np.float32)
        for paint, (shade, tint) in enumerate(self.spreads):
            own = self.owners == paint
            found[paint] = density(colours, self.samples[own], shade, tint, self.weights[own])
        return found

    @cached_property
    def tables(self) -> tuple[Array, Array, Array]:
        """For each `lookup_index`: the likeliest paint, each paint's cost, and the surprisal (-log density)."""
        parts = [self._tables(part) for part in np.array_split(lookup_colours(), 16)]
        best, costs, surprisal = (np.concatenate(column) for column in zip(*parts, strict=True))
        return best, costs, surprisal

    def _tables(self, colours: Array) -> tuple[Array, Array, Array]:
        found = self.densities(colours)
        best = found.argmax(0).astype(np.int16)
        found += STRAY / len(found)
        total = found.sum(0)
        costs = np.minimum(np.log(total / found) * NAT + 0.5, 255).astype(np.uint8)
        return best, np.ascontiguousarray(costs.T), -np.log(total)


def held_out_densities(colours: Array, labels: Array, groups: Array, spreads: Array) -> Array:
    """Each paint's density (n, paints) at each of the samples' `colours`, from the samples of the other `groups`."""
    found, weights = np.empty((len(colours), len(spreads))), votes(groups)

    def among(chosen: Array, places: Array, shade: float, tint: float) -> Array:
        return density(places, colours[chosen], shade, tint, weights[chosen] / weights[chosen].sum())

    for paint, spread in enumerate(spreads):
        own = labels == paint
        found[:, paint] = among(own, colours, *spread)
        for group in np.unique(groups[own]):
            inside = groups == group
            found[inside, paint] = among(own & ~inside, colours[inside], *spread)
    return found + STRAY / len(spreads)


def _thinned(colours: Array) -> tuple[Array, Array]:
    """At most `MOST_SAMPLES` colours that cover the rest, and the share that each stands for."""
    nearest, distance = np.zeros(len(colours), int), np.full(len(colours), np.inf)
    for i in range(min(len(colours), MOST_SAMPLES)):
        to_new = np.linalg.norm(colours - colours[distance.argmax()], axis=1)
        nearest[to_new < distance] = i
        distance = np.minimum(distance, to_new)
    groups = np.unique(nearest)
    return np.stack([colours[nearest == i].mean(0) for i in groups]), np.bincount(nearest)[groups] / len(colours)


@kernel
def _left_out_score(colours: Array, samples: Array, shade: float, tint: float) -> float:
    total = np.zeros(len(samples), np.float32)
    for i in range(len(samples)):
        before = total[i]
        _add_density(total, colours, samples[i], 1 / max(len(samples) - 1, 1), shade, tint)
        total[i] = before
    return float(np.log(total + STRAY).sum())


def fit_colour_density(colours: Array, labels: Array, noise: float, tints: tuple[float, ...] = TINTS) -> ColourDensity:
    """Fit `colours` (n, 3) of the paints `labels` (0 upwards), with `noise` as the camera's, in grey levels.

    The spreads are those under which each sample is likeliest given the others of its paint. Every paint borrows
    from the rest, so one with a single sample gets the common spread.
    """
    groups = [colours[labels == paint].astype(np.float32) for paint in range(labels.max() + 1)]
    grid = np.array(list(product((0.04, 0.06, 0.09, 0.14), tints)))
    scores = np.array([[_left_out_score(group.T.copy(), group, *spread) for spread in grid] for group in groups])
    common = scores.sum(0) / len(colours) - 0.05 * (np.log(grid / (0.09, 5)) ** 2).sum(1)
    spreads = grid[(scores + 15 * common).argmax(1)]
    spreads[:, 1] = np.hypot(spreads[:, 1], noise / 2)
    samples, weights = zip(*map(_thinned, groups), strict=True)
    owners = np.repeat(np.arange(len(groups)), [len(share) for share in weights])
    return ColourDensity(np.concatenate(samples), owners, np.concatenate(weights), spreads)
