"""The best and the runner-up among a library's entries."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .distances import distances_from
from .dust import COVERS, under_dust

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

    def favouring(self, sample: Array) -> "Matcher":
        """Of entries that fit alike, `auto` then takes the commoner in the image of which (bands, n) is a `sample`.

        Each entry's share of the image is found by expectation-maximisation (EM).
        """
        if self.measure != "auto" or not sample.size:
            return self
        sample = sample[:, :: sample.shape[1] // min(4000, 10**7 // len(self.owners) + 1) + 1].astype(np.float32)
        far = distances_from("auto", self.axes @ self.spectra, self.handicaps)(self.axes @ sample)
        far = np.minimum.reduceat(far, np.flatnonzero(np.diff(self.owners, prepend=-1))).clip(1e-6)
        likelihoods, shares = (far.min(0) / far).astype(float) ** 5, np.ones(len(far))
        for _ in range(30):
            shares = shares * (likelihoods @ (1 / (shares @ likelihoods))) + 1e-9
        factors = np.minimum((shares.max() / shares) ** 0.2, RAREST)
        return self._replace(handicaps=(self.handicaps * factors[self.owners]).astype(np.float32))

    def match(self, spectra: Array) -> tuple[Array, Array]:
        """For (bands, n): the best spectra (2, n) of the two best entries, and the angles to them in degrees."""
        places, references = self.axes @ spectra.astype(np.float32), self.axes @ self.spectra
        far = distances_from(self.measure, references, self.handicaps)
        run = max(RUN // len(self.owners), 32)
        starts = range(0, max(places.shape[1], 1), run)
        rows = np.concatenate([two_best(far(places[:, start : start + run]), self.owners)[0] for start in starts], 1)
        units = (references / (np.linalg.norm(references, axis=0) + 1e-30)).T.astype(np.float32)
        cosines = np.einsum("knb,bn->kn", units[rows], places) / (np.linalg.norm(places, axis=0) + 1e-30)
        return rows, np.degrees(np.arccos(cosines.clip(-1, 1)))
