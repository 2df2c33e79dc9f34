"""Naming a spectrum from a library, or saying that it is none of its pigments."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter

from ..kernel import Array
from .measures import distances
from .ranking import Matcher
from .rejection import limits, misfits

SHORTLIST = 30
"""The least number of pigments, nearest by angle, whose misfit a search works out."""
SHARPENINGS = (0.75, 1.5)
"""The strengths of unsharp masking that are tried on a pixel that may be a blend."""


class Verdict(NamedTuple):
    """The matcher's `rows` (2, n) of the best entry and the runner-up, their `angles`, and whether the best fits."""

    rows: Array
    angles: Array
    matched: Array


class Identifier(NamedTuple):
    """A `matcher`, the `library` (shades, bands) and `owners` that it was made of, and the limits of a match."""

    matcher: Matcher
    library: Array
    owners: Array
    max_angle: float
    max_misfit: float

    def judge(self, spectra: Array, noise: float | Array) -> Verdict:
        """For (bands, n) with so much `noise` in a band. A runner-up that fits overtakes a best entry that does not."""
        rows, angles = self.matcher.match(spectra)
        widest = limits(spectra, noise, self.max_misfit)
        fits = np.zeros(rows.shape, bool)
        for rank in range(2):
            tried = np.flatnonzero(~fits[0] & (rows[rank] >= 0) & (angles[rank] <= self.max_angle))
            entries = self.matcher.owners[rows[rank, tried]]
            fits[rank, tried] = misfits(self.library, self.owners, spectra[:, tried], entries) <= widest[tried]
        return Verdict(np.where(fits[1], rows[::-1], rows), np.where(fits[1], angles[::-1], angles), fits.any(0))

    def judge_pixels(self, bands: Array, valid: Array, wanted: Array, noise: float) -> Verdict:
        """For the `wanted` pixels of (bands, rows, columns).

        The lens blends two paints at an edge, so a pixel with no match is judged again with the blur taken out.
        """
        spectra = bands[:, wanted]
        verdict = self.judge(spectra, noise)
        doubtful = np.flatnonzero(~verdict.matched)
        if not len(doubtful):
            return verdict
        places = tuple(axis[doubtful] for axis in np.nonzero(wanted))
        sums = np.stack([uniform_filter(np.where(valid, band, 0), 3)[places] for band in bands])
        detail = spectra[:, doubtful] - sums / uniform_filter(valid.astype(np.float32), 3)[places]
        # Where only noise sets a pixel off from its neighbours, more tries would be more chances of a false match.
        on_edge = np.square(detail).mean(0) > 2 * noise**2
        for strength in SHARPENINGS:
            tried = on_edge & ~verdict.matched[doubtful]
            again = self.judge(spectra[:, doubtful[tried]] + strength * detail[:, tried], noise)
            for old, new in zip(verdict, again, strict=True):
                old[..., doubtful[tried][again.matched]] = new[..., again.matched]
        return verdict


def nearest_shades(library: Array, owners: Array, spectra: Array, count: int) -> tuple[Array, Array]:
    """For each of `spectra` (bands, n): a row of the `library` for each of `count` pigments, and their misfits.

    Both are (n, count), with the least misfit first.
    """
    listed = []
    for spectrum in spectra.T:
        order = np.argsort(distances("auto", library.T, spectrum[:, None])[:, 0], kind="stable")
        firsts = np.sort(np.unique(owners[order], return_index=True)[1])
        listed.append(order[firsts[: max(count, SHORTLIST)]])
    rows = np.array(listed)
    found = np.stack([misfits(library, owners, spectra, owners[column]) for column in rows.T], 1)
    order = np.argsort(found, kind="stable")[:, :count]
    return np.take_along_axis(rows, order, 1), np.take_along_axis(found, order, 1)
