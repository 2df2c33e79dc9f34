"""Choosing pigments from a library too large for every subset to be tried."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import nnls

from ..kernel import Array
from ..pigments.ranking import Matcher
from .subsets import all_subsets
from .unmixing import Unmixer

MOST = 12
"""Pigments of a palette."""


def _partners(columns: Array, kept: list[int], count: int) -> list[int]:
    """The columns that, each in turn beside those `kept`, best cancel with positive shares."""
    lifted = np.r_[columns, np.ones((1, columns.shape[1]))]
    basis = np.linalg.qr(lifted[:, kept])[0]
    left = lifted - basis @ (basis.T @ lifted)
    gains = np.maximum(left[-1], 0) ** 2 / (np.square(left).sum(0) + 1e-12)
    return np.argsort(-gains, kind="stable")[:count].tolist()


def shortlist(unmixer: Unmixer, spectrum: Array) -> Array:
    """The pigments worth trying for one spectrum: those of a free fit, and then better partners for the best."""
    paints = unmixer.paints
    if len(paints.absorption) <= MOST:
        return np.arange(len(paints.absorption))
    columns = unmixer.opaque(spectrum[-paints.absorption.shape[1] :, None], paints.scattering.mean(0)[:, None]).columns(
        paints
    )
    free = nnls(np.r_[columns, np.ones((1, columns.shape[1]))], np.eye(len(columns) + 1)[-1], maxiter=100_000)[0]
    weights = free * np.linalg.norm(columns, axis=0)
    tried = np.unique([*np.argsort(-weights)[: min(np.count_nonzero(free), 10)], *_partners(columns, [], 3)])
    for _ in range(4):
        best = tried[unmixer.among(tried).amounts(spectrum[:, None])[:, 0] > 0]
        rests: list[list[int]] = [
            [],
            *(
                best[some].tolist()
                for size in range(1, min(len(best) + 1, unmixer.most))
                for some in all_subsets(len(best), size)
            ),
        ]
        fresh = np.unique([*best, *(partner for rest in rests for partner in _partners(columns, rest, 2))])
        if np.array_equal(fresh, tried):
            break
        tried = fresh
    return tried


def palette(unmixer: Unmixer, spectra: Array, seed: int) -> Array:
    """At most `MOST` pigments for an image, of which `spectra` (bands, n) are a sample.

    Its typical spectra each put some forward, and the one that is least missed is dropped until few are left.
    """
    if len(unmixer.paints.absorption) <= MOST:
        return np.arange(len(unmixer.paints.absorption))
    points = np.unique(spectra.T[:: spectra.shape[1] // 10_000 + 1].astype(float), axis=0)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        centres, members = kmeans2(points, min(32, len(points)), minit="++", rng=seed)
    weights = np.sqrt(np.bincount(members, minlength=len(centres)))
    lists = (shortlist(unmixer, centre) for centre in centres)
    chosen = np.unique(
        np.concatenate(
            [
                some[unmixer.among(some).amounts(centre[:, None])[:, 0] > 0]
                for some, centre in zip(lists, centres, strict=True)
            ]
        )
    )
    opaque, typical = unmixer._replace(grounds=unmixer.grounds[:0]), centres.T[-unmixer.paints.absorption.shape[1] :]
    while len(chosen) > 1:
        found = opaque.among(chosen)(typical)
        use = np.argsort(found[:-2] @ weights, kind="stable")
        if len(chosen) > 2 * MOST:
            chosen = np.delete(chosen, use[: (len(chosen) - 2 * MOST) // 2 + 1])
            continue
        misses = [opaque.among(np.delete(chosen, i))(typical)[-2] @ weights for i in range(len(chosen))]
        if len(chosen) <= MOST and min(misses) > 1.02 * found[-2] @ weights + 1e-4 * weights.sum():
            break
        chosen = np.delete(chosen, np.argmin(misses))
    return chosen


def unmixed_palette(matcher: Matcher, spectra: Array) -> tuple[Array, float]:
    """The commonest entries of a wall that is painted in pure pigments, and its median RMS misfit as such."""
    rows, angles = (part[0] for part in matcher.favouring(spectra).match(spectra))
    counts = np.bincount(matcher.owners[rows])
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts > len(rows) / 100), MOST)]
    return np.sort(commonest), float(np.median(np.sin(np.radians(angles)) * np.sqrt(np.square(spectra).mean(0))))
