"""What every method of segmentation takes and gives."""

from typing import NamedTuple, Protocol

import numpy as np

from ..kernel import Array

PATCH = 64
"""Side of the picture that is taken around each sample. The sample is at (PATCH // 2, PATCH // 2)."""
HALO = 64
"""Pixels of context that a method wants on every side."""


class Labelling(NamedTuple):
    """Each pixel's class (-1 for no-data), confidence in percent, and firmness (see `place_edges`) if known."""

    labels: Array
    confidence: Array
    coverage: Array | None = None

    def cropped(self, core: tuple[slice, ...], wanted: Array) -> "Labelling":
        """Without the halo around `core`, and with no-data where that is not `wanted`."""
        coverage = None if self.coverage is None else self.coverage[core]
        return Labelling(np.where(wanted, self.labels[core], np.int16(-1)), self.confidence[core], coverage)


class Classifier(Protocol):
    """A fitted method."""

    def label(self, bands: Array, valid: Array, /) -> Labelling:
        """Classify (bands, rows, columns): bytes of a picture, or spectra."""

    def arrays(self) -> dict[str, Array]:
        """The weights, for a model file."""
