"""The best and the runner-up among a library's entries."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .distances import distances, embedded
from .dust import COVERS, under_dust
from .nearest_entries import nearest_entries

RUN = 700_000
"""Distances at a time, which stay in the processor's cache."""
RAREST = 2.5
"""For `auto`: the factor on the squared distance of an entry that the image does not otherwise show."""


@kernel
def two_best(far: Array, owners: Array) -> tuple[Array, Array]:
    """For each column of `far`: the rows (2, n) that are least, of two different `owners`; and their values.

    An owner's rows lie together. With one owner the second row is -1.
    """
    size = far.shape[1]
    rows, least = np.full((2, size), -1, np.int32), np.full((2, size), 1e30, np.float32)
    own_rows, own = np.zeros(size, np.int32), np.full(size, np.inf, np.float32)
    for row in range(len(far)):
        values = far[row]
        for x in range(size):
            better = values[x] < own[x]
            own_rows[x], own[x] = row if better else own_rows[x], values[x] if better else own[x]
        if row + 1 < len(far) and owners[row + 1] == owners[row]:
            continue
        for x in range(size):
            if own[x] < least[1, x]:
                place = int(own[x] >= least[0, x])
                rows[1, x], least[1, x] = rows[0, x], least[0, x]
                rows[place, x], least[place, x] = own_rows[x], own[x]
        own[:] = np.inf
    return rows, np.maximum(least, np.float32(0))


@kernel
def class_sums(bands: Array, labels: Array, classes: int) -> Array:
    """(classes, bands): the sum of the spectra (bands, rows, columns) that have each label. -1 is none."""
    sums = np.zeros((classes, len(bands)))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label >= 0:
                for band in range(len(bands)):
                    sums[label, band] += bands[band, y, x]
    return sums


def _angles(references: Array, spectra: Array, rows: Array) -> Array:
    """In degrees, between each of `spectra` (bands, n) and the references that `rows` (2, n) name."""
    units = (references / (np.linalg.norm(references, axis=0) + 1e-30)).astype(np.float32)
    cosines = np.array([np.einsum("bn,bn->n", units.take(some, 1), spectra) for some in rows])
    cosines /= np.sqrt(np.einsum("bn,bn->n", spectra, spectra)) + 1e-30
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


class Matcher(NamedTuple):
    """Library `spectra` (bands, n), each one's entry in `owners`, its `dust` and its handicap; and `axes` for them."""

    measure: str
    spectra: Array
    owners: Array
    dust: Array
    handicaps: Array
    axes: Array

    @classmethod
    def of(cls, measure: str, spectra: Array, owners: Array) -> "Matcher":
        """Thirty-two axes hold all of a library but its noise. Divergence needs the bands themselves."""
        covers = COVERS if measure == "auto" else (0,)
        dust = np.tile(covers, len(owners))
        owners = owners.repeat(len(covers))
        spectra = under_dust(spectra.repeat(len(covers), 1), dust)
        few = measure != "sid" and len(spectra) > 32
        axes = np.linalg.eigh(spectra @ spectra.T)[1][:, -32:].T if few else np.eye(len(spectra))
        return cls(measure, spectra, owners, dust, (1 + dust).astype(np.float32), axes.astype(np.float32))

    def distances(self, spectra: Array) -> Array:
        """(library spectra, n), with the handicaps, for a few spectra (bands, n)."""
        places = self.axes @ spectra.astype(np.float32, copy=False)
        return distances(self.measure, self.axes @ self.spectra, places) * self.handicaps[:, None]

    def favouring(self, sample: Array) -> "Matcher":
        """Of entries that fit alike, `auto` then takes the commoner in the image of which (bands, n) is a `sample`.

        Each entry's share of the image is found by expectation-maximisation (EM).
        """
        if self.measure != "auto" or not sample.size:
            return self
        sample = sample[:, :: sample.shape[1] // min(4000, 10**7 // len(self.owners) + 1) + 1].astype(np.float32)
        far = np.minimum.reduceat(self.distances(sample), np.flatnonzero(np.diff(self.owners, prepend=-1))).clip(1e-6)
        likelihoods, shares = (far.min(0) / far).astype(float) ** 5, np.ones(len(far))
        for _ in range(30):
            shares = shares * (likelihoods @ (1 / (shares @ likelihoods))) + 1e-9
        factors = np.minimum((shares.max() / shares) ** 0.2, RAREST)
        return self._replace(handicaps=(self.handicaps * factors[self.owners]).astype(np.float32))

    def match(self, spectra: Array, basis: Array | None = None) -> tuple[Array, Array]:
        """For (bands, n): the best spectra (2, n) of the two best entries, and the angles to them in degrees.

        The spectra may be given by their coordinates on a `basis` (bands, k).
        """
        axes = self.axes if basis is None else self.axes @ basis
        places, references = axes @ spectra.astype(np.float32, copy=False), self.axes @ self.spectra
        if self.measure == "sid":
            runs = np.array_split(places, places.shape[1] // max(RUN // len(self.owners), 32) + 1, 1)
            rows = np.concatenate([two_best(distances("sid", references, run), self.owners)[0] for run in runs], 1)
        else:
            known, seen = (embedded(self.measure, part) for part in (references, places))
            rows = nearest_entries(known, self.handicaps, self.owners, seen)
        return rows, _angles(references, places, rows)

    def match_as(self, spectra: Array, entries: Array) -> tuple[Array, Array]:
        """As `match` for a few spectra, but each one's best is of its given entry. With no other, the second is -1."""
        far, own = self.distances(spectra), self.owners[:, None] == entries
        rows = np.array([np.where(chosen, far, np.inf).argmin(0) for chosen in (own, ~own)], np.int32)
        rows[1, own.all(0)] = -1
        return rows, _angles(self.axes @ self.spectra, self.axes @ spectra.astype(np.float32), rows) * (rows >= 0)
