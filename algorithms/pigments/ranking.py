"""The best and the runner-up among a library's entries."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, kernel
from .measures import distances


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
    """Library `spectra` (bands, n) with each one's entry in `owners`, and orthonormal `axes` that span them."""

    measure: str
    spectra: Array
    owners: Array
    axes: Array

    @classmethod
    def of(cls, measure: str, spectra: Array, owners: Array) -> "Matcher":
        """Thirty-two axes hold all of a library but its noise. Divergence needs the bands themselves."""
        few = measure != "sid" and len(spectra) > 32
        axes = np.linalg.eigh(spectra @ spectra.T)[1][:, -32:].T if few else np.eye(len(spectra))
        return cls(measure, spectra, owners, axes.astype(np.float32))

    def match(self, spectra: Array) -> tuple[Array, Array]:
        """For (bands, n): the best spectra (2, n) of the two best entries, and the angles to them in degrees."""
        places, references = self.axes @ spectra.astype(np.float32), self.axes @ self.spectra
        run = max(250_000 // len(self.owners), 64)
        rows = np.concatenate(
            [
                two_best(distances(self.measure, references, places[:, start : start + run]), self.owners)[0]
                for start in range(0, max(places.shape[1], 1), run)
            ],
            1,
        )
        units = (references / (np.linalg.norm(references, axis=0) + 1e-30)).T.astype(np.float32)
        cosines = np.einsum("knb,bn->kn", units[rows], places) / (np.linalg.norm(places, axis=0) + 1e-30)
        return rows, np.degrees(np.arccos(cosines.clip(-1, 1)))
