"""Open-set rejection for photographs: a colour that no sampled paint shows, in any likely light, is unknown."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import scipy

from ..kernel import Array, kernel
from .colour_density import NAT, ColourDensity, Evidence, lookup_colours
from .mixed_pixels import BUSIEST

EVEN = 3e-5
"""The density that a flat paint has even at its odder samples."""
FAINTEST, STRICTEST = 1e-9, 8e-7
"""The range of the density at which a colour is as likely to be of an unknown paint."""
STRICTEST_DAMAGE = 6e-7
"""Lower, since the middle of a small loss is tinged by the paint around it."""
DEEP_SHADE = 0.16
"""The least spread of shade on a surface that is neither flat nor evenly lit."""
SMALLEST_UNKNOWN = 20.0
"""In pixels. Smaller patches of strange colour are glints and dirt."""
SLIVER_AREA, SLIVER_WIDTH = 200, 5
"""In pixels. A smaller and narrower strip of strange colour is a blend of thin lines that lie side by side."""


def _odd(held_out: Array, labels: Array) -> Array:
    """Each paint's density at its odder samples."""
    return np.array([np.quantile(held_out[labels == paint], 0.1) for paint in range(labels.max() + 1)])


class Rejection(NamedTuple):
    """A colour is unknown if each paint's density there is below its limit, with a spread of at least this `shade`.

    In a survey of damage it is then `sound` surface, which has more colours than anybody samples.
    """

    limits: Array
    shade: float
    sound: int | None = None

    @classmethod
    def of_damage(cls, held_out: Array, labels: Array, sound: int) -> Self:
        """As `fit`, but each kind of damage goes by its own samples, which sound surface's say nothing of."""
        limits = (STRICTEST * (4 * _odd(held_out, labels) / EVEN) ** 1.5).clip(FAINTEST, STRICTEST_DAMAGE)
        limits[sound] = 1  # To be a little like sound surface must not make a colour known, and so perhaps damage.
        return cls(limits, 0.0, sound)

    @classmethod
    def fit(cls, held_out: Array, labels: Array, flatness: float) -> Self:
        """From the density of each sample under its own paint, when it was `held_out`.

        Flat paint has a strict limit. Gilding, whose samples are unlike one another, has more looks than they show.
        So has any paint, in the shade of a surface that has a `flatness` below 1.
        """
        odd = _odd(held_out, labels)
        limits = STRICTEST * (np.minimum(odd, np.median(odd)) / EVEN) ** 1.5
        return cls(limits.clip(FAINTEST, STRICTEST), DEEP_SHADE * min((1 - flatness) / (1 - BUSIEST), 1))

    def widened(self, classes: int) -> Self:
        """For so many `classes`, of which the new ones get the usual limit."""
        usual = np.median(self.limits[self.limits < 1])
        return self._replace(limits=np.r_[self.limits, [usual] * (classes - len(self.limits))])

    def odds(self, paints: ColourDensity) -> Array:
        """For each `lookup_index`, the log odds of an unknown paint against the nearest known one."""
        # A look that a stroke only touched is known as well as one that was clicked.
        known = replace(paints, weights=np.maximum(paints.weights, 1 / 15)).shaded(self.shade)
        densities = known.densities(lookup_colours())
        densities /= self.limits[:, None]
        return np.asarray(-np.log(densities.max(0) + 1e-6), np.float32)


@kernel
def _with_unknown(best: Array, costs: Array, odds: Array) -> tuple[Array, Array]:
    known = costs.shape[1]
    best, wider = best.copy(), np.empty((len(costs), known + 1), np.uint8)
    for i in range(len(costs)):
        least = np.float32(costs[i, best[i]])
        raised = np.log1p(np.exp(odds[i] - least / NAT)) * NAT if odds[i] > -4 else 0.0
        for paint in range(known):
            wider[i, paint] = min(costs[i, paint] + raised + 0.5, 255)
        wider[i, known] = min(max(least + raised - odds[i] * NAT, 0) + 0.5, 255)
        if odds[i] > 0:
            best[i] = known
    return best, wider


def with_unknown(evidence: Evidence, odds: Array) -> Evidence:
    """With one more class, whose log `odds` against the best of the others are given for each row of the tables."""
    return Evidence(evidence.indices, *_with_unknown(evidence.best, evidence.costs, odds))


def remove_slivers(labels: Array, unknown: int) -> None:
    """Give the slivers of the `unknown` class to the nearest known one, in place."""
    strange = labels == unknown
    if not strange.any():
        return
    pieces, _ = scipy.ndimage.label(strange, np.ones((3, 3)))
    boxes = scipy.ndimage.find_objects(pieces)
    for piece in np.flatnonzero(np.bincount(pieces[strange])[1:] < SLIVER_AREA):
        box = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in boxes[piece])
        own, near = pieces[box] == piece + 1, labels[box]
        lacking = strange[box] | (near < 0)
        if not lacking.all() and not scipy.ndimage.binary_erosion(own, np.ones((SLIVER_WIDTH,) * 2)).any():
            near[own] = near[tuple(scipy.ndimage.distance_transform_edt(lacking, return_indices=True)[1])][own]
