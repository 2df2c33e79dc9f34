"""Choosing pigments from a library too large for every subset to be tried."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import nnls

from ..kernel import Array
from ..spectral.library_matching import Matcher
from .lattice import film_distances, film_lattice
from .subsets import all_subsets
from .unmixing import Unmixer

MOST = 12
"""Pigments of a palette."""
MOST_PAIRED = 48
"""Pigments of which every pair is tried as a thin film."""


def _partners(columns: Array, kept: list[int], count: int) -> list[int]:
    """The columns that, each in turn beside those `kept`, best cancel with positive shares."""
    lifted = np.r_[columns, np.ones((1, columns.shape[1]))]
    basis = np.linalg.qr(lifted[:, kept])[0]
    left = lifted - basis @ (basis.T @ lifted)
    gains = np.maximum(left[-1], 0) ** 2 / (np.square(left).sum(0) + 1e-12)
    return np.argsort(-gains, kind="stable")[:count].tolist()


def _film_shortlist(unmixer: Unmixer, spectrum: Array) -> Array:
    """The pigments of the nearest thin films. Taken for opaque, a thin film would point to quite other pigments."""
    paints, grounds = unmixer.paints, unmixer.grounds
    pool = np.arange(len(paints.absorption))
    if len(pool) > MOST_PAIRED:
        alone = film_distances(paints, grounds, np.eye(len(pool)), spectrum[:, None])[:, 0]
        opaque = shortlist(unmixer._replace(grounds=grounds[:0]), spectrum[-paints.absorption.shape[1] :])
        pool = np.union1d(opaque, np.argsort(alone)[: MOST_PAIRED - len(opaque)])
    lattice = film_lattice(len(pool))
    far = film_distances(paints.where(pool), grounds, lattice, spectrum[:, None])
    nearest = np.where(lattice > 0, far, np.inf).min(0)
    return np.sort(pool[np.argsort(nearest, kind="stable")[:MOST]])


def shortlist(unmixer: Unmixer, spectrum: Array) -> Array:
    """The pigments worth trying for one spectrum: those of a free fit, and then better partners for the best."""
    paints = unmixer.paints
    if len(paints.absorption) <= MOST:
        return np.arange(len(paints.absorption))
    if len(unmixer.grounds):
        return _film_shortlist(unmixer, spectrum)
    columns = unmixer.opaque(spectrum[:, None], paints.scattering.mean(0)[:, None]).columns(paints)
    free = nnls(np.r_[columns, np.ones((1, columns.shape[1]))], np.eye(len(columns) + 1)[-1], maxiter=100_000)[0]
    weights = free * np.linalg.norm(columns, axis=0)
    tried = np.unique([*np.argsort(-weights)[: min(np.count_nonzero(free), 10)], *_partners(columns, [], 3)])
    for _ in range(4):
        best = tried[unmixer.among(tried).amounts(spectrum[:, None])[:, 0] > 0]
        rests: list[list[int]] = [[]]
        for size in range(1, min(len(best) + 1, unmixer.most)):
            rests += best[all_subsets(len(best), size)].tolist()
        fresh = np.unique([*best, *(partner for rest in rests for partner in _partners(columns, rest, 2))])
        if np.array_equal(fresh, tried):
            break
        tried = fresh
    return tried


def palette(unmixer: Unmixer, spectra: Array, seed: int) -> Array:
    """At most `MOST` pigments for an image, of which `spectra` (bands, n) are a sample.

    Its k-means centres each put some forward, and the one that is least missed is dropped until few are left.
    """
    if len(unmixer.paints.absorption) <= MOST:
        return np.arange(len(unmixer.paints.absorption))
    points = np.unique(spectra.T[:: spectra.shape[1] // 10_000 + 1].astype(float), axis=0)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        centres, members = kmeans2(points, min(32, len(points)), minit="++", rng=seed)
    weights = np.sqrt(np.bincount(members, minlength=len(centres)))
    proposed = []
    for centre in centres:
        some = shortlist(unmixer, centre)
        proposed.append(some[unmixer.among(some).amounts(centre[:, None])[:, 0] > 0])
    chosen = np.unique(np.concatenate(proposed))
    typical = centres.T
    while len(chosen) > 1:
        found = unmixer.among(chosen)(typical)
        use = np.argsort(found[:-2] @ weights, kind="stable")
        if len(chosen) > 2 * MOST:
            chosen = np.delete(chosen, use[: (len(chosen) - 2 * MOST) // 2 + 1])
            continue
        misses = [unmixer.among(np.delete(chosen, i))(typical)[-2] @ weights for i in range(len(chosen))]
        if len(chosen) <= MOST and min(misses) > 1.02 * found[-2] @ weights + 1e-4 * weights.sum():
            break
        chosen = np.delete(chosen, np.argmin(misses))
    return chosen


def pure_palette(shades: Array, owners: Array, mixtures: Unmixer, spectra: Array) -> Array | None:
    """The commonest `owners` of the pure `shades` (n, bands), if they fit a wall's `spectra` better than `mixtures`.

    Among hundreds of pigments, some wrong three will always mimic a pure one that is dusty or thinly laid.
    """
    spectra = spectra[:, :: spectra.shape[1] // 5000 + 1]
    pigments, entries = np.unique(owners, return_inverse=True)
    matcher = Matcher.of("auto", shades.T, entries)
    rows, angles = (part[0] for part in matcher.favouring(spectra).match(spectra))
    counts = np.bincount(matcher.owners[rows])
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts > len(rows) / 100), MOST)]
    misfit = np.median(np.sin(np.radians(angles)) * np.sqrt(np.square(spectra).mean(0)))
    if len(commonest) and misfit < np.median(mixtures(spectra, wall=True)[-2]):
        return pigments[np.sort(commonest)]
    return None


def unmix_each(unmixer: Unmixer, spectra: Array) -> tuple[Array, Array]:
    """What the `unmixer` finds for (bands, n) as measured, and as on a wall. A large library gives each a shortlist."""
    count, total = len(unmixer.paints.absorption), spectra.shape[1]
    found = np.zeros((2, count + 2, total))
    for some in np.arange(total).reshape(1 if count <= MOST else total, -1):
        chosen = shortlist(unmixer, spectra[:, some[0]])
        for values, wall in zip(found, (False, True), strict=True):
            values[np.ix_(np.r_[chosen, -2, -1], some)] = unmixer.among(chosen)(spectra[:, some], wall)
    return found[0], found[1]
