"""Open-set rejection: how far a spectrum is from every spectrum that a library's pigment could have.

Each swatch is the centre of a Gaussian whose axes are what thickness, dust and light do to it. The misfit is the
Mahalanobis distance from the nearest such centre, scaled to be the spectral angle where none of those can help.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ..kernel import Array, fast_kernel
from .dust import COVERS, dustier, sloping_veil, thicker, under_dust

MAX_MISFIT = 2.5
"""In degrees. A spectrum with a greater misfit is not of that pigment."""
COSINES = 40
"""Spectra are compared in so many terms of their cosine series, which leaves out most of a fine instrument's noise."""
MANY_BANDS = 24
"""With so many, a spectrum shows its own noise."""
FLOOR = 0.003
"""The difference in reflectance that any two instruments may show."""
MOST_EXCUSED = 14
"""The most degrees that noise may excuse, or a spectrum that is all noise would match everything."""
DARKER, LIGHTER, THICKNESS, VEIL, VEIL_SLOPE, TILT, GAIN = 60, 25, 3, 4.5, 0.3, 0.1, 1e4
"""How far one radian of misfit reaches along each of `_changes`."""
DUST_COST = 0.1
"""The misfit, in radians, that each unit of dust counts as."""
LIGHT = (0.64, 1.16)
"""The gains that shade and uneven light give at no cost."""
SHADOW_REACH, GLARE_REACH = 1.7, 4
"""How far one radian of misfit reaches below and above `LIGHT`, in the logarithm of the gain."""
PALER, PALLOR_COST = 0.08, 0.5
"""How much a paint may brighten in the bands that it absorbs most, and the radians for each unit beyond that."""
RUN = 400_000
"""Products at a time, which stay in the processor's cache."""


def _changes(shades: Array, dust: float) -> Array:
    """(shades, ways, bands): how each of a pigment's `shades`, darkest first, may differ under so much `dust`."""
    steps = np.diff(shades, axis=0, prepend=shades[:1], append=shades[-1:])
    slope = sloping_veil(shades, shades.shape[1])
    dusty = under_dust(shades, dust)
    ways = [
        DARKER * steps[:-1],
        LIGHTER * steps[1:],
        THICKNESS * thicker(shades),
        VEIL * dustier(shades),
        VEIL_SLOPE * dust * slope,
        TILT * slope * dusty,
        GAIN * dusty,
    ]
    return np.stack(ways, 1)


@cache
def _cosines(bands: int) -> Array:
    """Orthonormal rows (terms, bands)."""
    waves = np.cos(np.outer(np.arange(min(bands, COSINES)), np.arange(bands) + 0.5) * np.pi / bands)
    return (waves / np.linalg.norm(waves, axis=1, keepdims=True)).astype(np.float32)


class _Pigment(NamedTuple):
    """What a misfit needs of one pigment, for each of its shades under each cover of dust."""

    explaining: Array
    deviations: Array
    to_gain: Array
    charges: Array
    absorbed: Array
    """Weights that average the bands in which its lightest shade is darkest."""
    absorbed_level: float


@lru_cache(1024)
def _pigment(stored: bytes, bands: int) -> _Pigment:
    """From the bytes of its shades (shades, bands). Every chunk asks for the same pigments again."""
    shades = np.frombuffer(stored).reshape(-1, bands)
    shades = shades[np.argsort(np.linalg.norm(shades, axis=1))]
    changes = np.concatenate([_changes(shades, dust) for dust in COVERS]) @ _cosines(bands).T
    lengths = np.linalg.norm(changes[:, -1], axis=1, keepdims=True) / GAIN + 1e-6
    changes /= lengths[..., None]
    triangles = np.linalg.cholesky(changes @ changes.mT + np.eye(changes.shape[1]))
    explaining = np.linalg.solve(triangles, changes).astype(np.float32)
    # The gain is eliminated last, so its deviation and its estimate can be read from the last row.
    deviations = (GAIN / triangles[:, -1, -1]).astype(np.float32)
    to_gain = (deviations / lengths[:, 0]).astype(np.float32)
    charges = np.square(DUST_COST * np.repeat(COVERS, len(shades)), dtype=np.float32)
    absorbed = (shades[-1] <= np.quantile(shades[-1], 0.25)).astype(np.float32)
    absorbed /= absorbed.sum()
    return _Pigment(explaining, deviations, to_gain, charges, absorbed, float(shades[-1] @ absorbed))


@fast_kernel
def _least_misfits(products: Array, sizes: Array, pigment: _Pigment) -> Array:
    """In degrees, from the `products` (n, rows) of spectra with a pigment's `explaining` and then its `absorbed`.

    Being pale where a pigment absorbs counts too, or a white would pass for a thin grey.
    """
    shades, ways = pigment.explaining.shape[:2]
    found = np.empty(len(sizes), np.float32)
    for i in range(len(sizes)):
        least, scale = np.inf, 1 / (sizes[i] * sizes[i])
        for shade in range(shades):
            explained = np.float32(0)
            for way in range(ways):
                explained += products[i, shade * ways + way] ** 2
            misfit = 1 - explained * scale + pigment.charges[shade]
            if misfit < least:
                gain = max(pigment.to_gain[shade] * products[i, shade * ways + ways - 1], 1e-3)
                if not LIGHT[0] <= gain <= LIGHT[1]:
                    end, reach = (LIGHT[0], SHADOW_REACH) if gain < LIGHT[0] else (LIGHT[1], GLARE_REACH)
                    misfit += np.log(gain / end) ** 2 / (pigment.deviations[shade] ** 2 + reach**2)
                least = min(misfit, least)
        pallor = PALLOR_COST * max(products[i, -1] - pigment.absorbed_level - PALER, 0)
        found[i] = np.degrees(np.sqrt(max(least, 0) + pallor**2))
    return found


def misfits(library: Array, owners: Array, spectra: Array, chosen: Array, basis: Array | None = None) -> Array:
    """In degrees, of each of `spectra` (bands, n) from its `chosen` pigment.

    `owners` has the pigment of each shade of the `library` (shades, bands). The spectra may be given by their
    coordinates on a `basis` (bands, k).
    """
    bands = library.shape[1]
    basis = np.eye(bands, dtype=np.float32) if basis is None else basis
    cosines, rows = _cosines(bands) @ basis, np.ascontiguousarray(spectra.T, np.float32)  # Rows are quick to gather.
    places = rows @ cosines.T
    sizes, found = np.sqrt(np.einsum("ij,ij->i", places, places)) + np.float32(1e-9), np.empty(len(rows), np.float32)
    order = np.argsort(chosen.astype(np.min_scalar_type(owners.max())), kind="stable")
    for members in np.split(order, 1 + np.flatnonzero(np.diff(chosen[order]))) if len(order) else []:
        pigment = _pigment(library[owners == chosen[members[0]]].astype(float).tobytes(), bands)
        weights = np.vstack([pigment.explaining.reshape(-1, len(cosines)) @ cosines, pigment.absorbed @ basis])
        run = RUN // sum(weights.shape) + 1
        for start in range(0, len(members), run):
            some = members[start : start + run]
            found[some] = _least_misfits(rows.take(some, 0) @ weights.T, sizes[some], pigment)
    return found


def limits(spectra: Array, noise: float | Array, most: float = MAX_MISFIT, bands: int = 0) -> Array:
    """The greatest misfit of a match for each of `spectra` (bands, n): `most`, and what `noise` in each band adds.

    Spectra that are given on an orthonormal basis need their number of `bands`.
    """
    bands = bands or len(spectra)
    terms = min(bands, COSINES)
    by_noise = np.square(noise) * (terms + 2.5 * np.sqrt(2 * terms))
    squares = np.einsum("ij,ij->j", spectra, spectra) + 1e-12
    excused = np.degrees(np.sqrt(np.maximum(FLOOR**2 * bands, by_noise) / squares))
    return np.hypot(most, np.minimum(excused, MOST_EXCUSED))


def roughness(spectra: Array) -> Array:
    """The noise in one band of each of `spectra` (bands, n); or 0 where bands are too few to tell it from shape."""
    if len(spectra) < MANY_BANDS:
        return np.zeros(spectra.shape[1])
    # A fourth difference of white noise has 70 times its variance, and 0.6745 deviations is its median size.
    return np.median(np.abs(np.diff(spectra, 4, axis=0)), 0) / (0.6745 * np.sqrt(70))
