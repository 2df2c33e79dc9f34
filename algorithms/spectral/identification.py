"""Naming a spectrum from a library, or saying that it is none of its pigments."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..kernel import Array
from .distances import distances
from .library_matching import Matcher
from .library_rejection import limits, misfits

SHORTLIST = 30
"""The least number of pigments, nearest by angle, whose misfit a search works out."""
BATCH = 50
"""Spectra that are searched for together."""
SHARPENINGS = (0.75, 1.5)
"""The strengths of unsharp masking that are tried on what may be a mixed pixel."""
BLUR_LEFT = 0.15
"""The share of a pixel's contrast that may be left by the nearest of those, and so counts as noise."""


def detail_at(bands: Array, valid: Array, rows: Array, columns: Array) -> Array:
    """(bands, ...): how pixels differ from the mean of the valid ones among their three by three."""
    flat, width = bands.reshape(len(bands), -1), valid.shape[1]
    own = flat.take(rows * width + columns, 1)
    sums, counts = np.zeros_like(own), np.zeros(own.shape[1:], np.float32)
    for down, right in product((-1, 0, 1), repeat=2):
        usable = valid[rows + down, columns + right]
        near = flat.take((rows + down) * width + columns + right, 1)
        near[:, ~usable] = 0
        sums += near
        counts += usable
    return own - sums / counts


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
    basis: Array | None = None
    """Orthonormal spectra (bands, k). With them, it takes coordinates on these in place of the many bands."""

    def judge(self, spectra: Array, noise: float | Array) -> Verdict:
        """For (bands, n) with so much `noise` in a band. A runner-up that fits overtakes a best entry that does not."""
        rows, angles = self.matcher.match(spectra, self.basis)
        widest = limits(spectra, noise, self.max_misfit, self.library.shape[1])
        fits = np.zeros(rows.shape, bool)
        for rank in range(2):
            tried = ~fits[0] & (rows[rank] >= 0) & (angles[rank] <= self.max_angle)
            some = np.flatnonzero(tried) if rank else slice(None)  # Picking out nearly all costs more than it spares.
            entries = self.matcher.owners[rows[rank, some]]
            fits[rank, some] = misfits(self.library, self.owners, spectra[:, some], entries, self.basis) <= widest[some]
            fits[rank] &= tried
        return Verdict(np.where(fits[1], rows[::-1], rows), np.where(fits[1], angles[::-1], angles), fits[0] | fits[1])

    def judge_pixels(self, bands: Array, valid: Array, wanted: Array, noise: float) -> Verdict:
        """For the `wanted` pixels of (bands, rows, columns), which leave a rim of one pixel.

        The lens mixes two paints at an edge, so a pixel with no match is judged again with the blur taken out.
        """
        spectra = bands.reshape(len(bands), -1).compress(wanted.ravel(), 1)
        verdict = self.judge(spectra, noise)
        rejected = np.flatnonzero(~verdict.matched)
        if not len(rejected):
            return verdict
        rows, columns = np.nonzero(wanted)
        detail = detail_at(bands, valid, rows[rejected], columns[rejected])
        # Where only noise sets a pixel off from its neighbours, more tries would be more chances of a false match.
        contrasts = np.sqrt(np.square(detail).sum(0) / self.library.shape[1])
        on_edge = contrasts > 2**0.5 * noise
        noises = np.hypot(noise, BLUR_LEFT * contrasts)
        for strength in SHARPENINGS:
            tried = on_edge & ~verdict.matched[rejected]
            again = self.judge(spectra.take(rejected[tried], 1) + strength * detail.compress(tried, 1), noises[tried])
            for old, new in zip(verdict, again, strict=True):
                old[..., rejected[tried][again.matched]] = new[..., again.matched]
        return verdict

    def ranks(self, verdict: Verdict) -> Array:
        """(3, n): the best entry, the runner-up, and the confidence in percent.

        Unknown is one past the last entry. What has no match has no runner-up either.
        """
        rows, angles, matched = verdict
        owners = self.matcher.owners
        named = matched & (angles <= self.max_angle) & (rows >= 0)
        entries = np.where(named, owners[rows], owners[-1] + 1)
        lead = np.where(rows[1] < 0, 1, angles[1] / (angles.sum(0) + 1e-9)) * matched
        return np.r_[entries, [100 * lead + 0.5]].astype(np.int32)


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
    found = np.empty(rows.shape, np.float32)
    for start in range(0, len(rows), BATCH):
        part = slice(start, start + BATCH)
        repeated = spectra[:, part].repeat(rows.shape[1], 1)
        found[part] = misfits(library, owners, repeated, owners[rows[part]].ravel()).reshape(rows[part].shape)
    order = np.argsort(found, kind="stable")[:, :count]
    return np.take_along_axis(rows, order, 1), np.take_along_axis(found, order, 1)
