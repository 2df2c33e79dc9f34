"""The accuracy of a whole map from held-out samples: weighted by area, less an allowance for borders, with an interval.

People sample every class about equally, whatever it covers, and they sample in clear places. So each class's recall is
weighted by its share of the map (as in Olofsson et al. 2014), and some of the pixels on the borders between classes,
where no sample lies, are taken to be wrong. The interval is that of the Bayesian posterior.
"""

from typing import NamedTuple, Self

import numpy as np

from ..kernel import Array
from .cross_validation import votes

DRAWS = 4000
LEVEL = 0.9
BORROWED = 2.5
"""The number of trials that the other classes are worth to one class."""
BORDER_WIDTH = {0.0: 0.2, 0.15: 3.2}
"""Wrong pixels for each pixel of border, by the share of samples that is wrong. Alike classes have vague borders."""
BUSY = 0.1
"""The pairs across a border, for each pixel, beyond which samples themselves lie near borders."""
UNSEEN = 0.005
"""The share of a map that is wrong because it has a look that no sample has."""
DOUBTED = 0.1
"""Up to this share of a map, what is marked as unknown may as well be of a sampled class."""
SHADED_FIELDS = 0.15
"""The chance that the rest of it is so too. More often that is a background, which was rightly left out."""


class Estimate(NamedTuple):
    """The share of a map that is right, and the ends of its `LEVEL` interval."""

    overall: float
    low: float
    high: float


class Trials(NamedTuple):
    """For each class: the share of its held-out samples that was `right`, and the `number` of independent ones."""

    right: Array
    number: Array
    spectral: bool = False
    """Whether the map is of a cube. Its errors are whole patches that the samples reveal, and not vague borders."""

    @classmethod
    def of(cls, truth: Array, found: Array, groups: Array, classes: int, spectral: bool = False) -> Self:
        """The pixels of one of the `groups`, such as a polygon, are worth little more than one trial."""
        weights = votes(groups)
        number = np.bincount(truth, weights, classes)
        return cls(np.bincount(truth, weights * (truth == found), classes) / np.maximum(number, 1e-9), number, spectral)

    def estimate(self, areas: Array, border: float) -> Estimate:
        """For a map with these `areas` of each class and then of unknown, and so many `border` pairs to a pixel."""
        rng, classes = np.random.default_rng(0), len(self.number)
        right, wrong = self.right * self.number, (1 - self.right) * self.number
        # A class with few trials is expected to be like the others.
        usual = rng.beta(right.sum() + 0.5, wrong.sum() + 0.5, (DRAWS, 1)).clip(1e-4, 1 - 1e-4)
        recalls = rng.beta(right + BORROWED * usual, wrong + BORROWED * (1 - usual))
        clear = recalls @ areas[:classes] / areas[:classes].sum()
        vagueness = 0 if self.spectral else wrong.sum() / self.number.sum()
        width = np.interp(vagueness, list(BORDER_WIDTH), list(BORDER_WIDTH.values()))
        lost = (width * border / (1 + border / BUSY) + UNSEEN) * rng.gamma(1.5, 1 / 1.5, DRAWS)
        unknown = areas[classes:].sum() / areas.sum()
        doubted = min(unknown, DOUBTED)
        missed = doubted * rng.random(DRAWS) + (unknown - doubted) * (rng.random(DRAWS) < SHADED_FIELDS)
        drawn = clear * np.exp(-lost) * (1 - missed)
        return Estimate(*np.quantile(drawn, (0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2)).tolist())
