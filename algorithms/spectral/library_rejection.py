"""Open-set rejection: how far a spectrum is from every spectrum that a library's pigment could have.

Each swatch is the centre of a Gaussian whose axes are what thickness, dust and light do to it. The misfit is the
Mahalanobis distance from the nearest such centre, scaled to be the spectral angle where none of those can help.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ..kernel import Array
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
    """The bands in which its lightest shade is darkest."""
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
    deviations = (GAIN / triangles[:, -1, -1:]).astype(np.float32)
    to_gain = (deviations / lengths).astype(np.float32)
    charges = np.square(DUST_COST * np.repeat(COVERS, len(shades)), dtype=np.float32)[:, None]
    absorbed = np.flatnonzero(shades[-1] <= np.quantile(shades[-1], 0.25))
    return _Pigment(explaining, deviations, to_gain, charges, absorbed, shades[-1, absorbed].mean())


def _pallor(pigment: _Pigment, spectra: Array, some: Array) -> Array:
    """The misfit in radians for being pale where a pigment absorbs, without which a white passes for a thin grey."""
    paler = spectra.take(pigment.absorbed[:, None] * spectra.shape[1] + some).mean(0) - pigment.absorbed_level
    return PALLOR_COST * np.maximum(paler - PALER, 0)


def _squared_misfits(pigment: _Pigment, places: Array) -> Array:
    """In square radians and without the pallor, for spectra whose cosine series are `places` (terms, n)."""
    explaining = pigment.explaining
    sizes = np.sqrt(np.einsum("ij,ij->j", places, places)) + np.float32(1e-9)
    places = places / sizes
    explained = (explaining.reshape(-1, len(places)) @ places).reshape(*explaining.shape[:2], -1)
    left = 1 - np.einsum("swn,swn->sn", explained, explained)
    gains = np.log(np.maximum(pigment.to_gain * explained[:, -1] * sizes, 1e-3))
    beyond = gains - gains.clip(*np.log(LIGHT, dtype=np.float32))
    reach = np.where(beyond < 0, np.float32(SHADOW_REACH), np.float32(GLARE_REACH))
    return (left + pigment.charges + beyond**2 / (pigment.deviations**2 + reach**2)).min(0).clip(0)


def misfits(library: Array, owners: Array, spectra: Array, chosen: Array) -> Array:
    """In degrees, of each of `spectra` (bands, n) from its `chosen` pigment.

    `owners` has the pigment of each shade of the `library` (shades, bands).
    """
    spectra = np.ascontiguousarray(spectra, np.float32)
    places = spectra.T @ _cosines(len(spectra)).T  # Each spectrum's terms lie together, so they are quick to gather.
    found = np.empty(len(chosen), np.float32)
    order = np.argsort(chosen, kind="stable")
    pigments, starts = np.unique(chosen[order], return_index=True)
    for owner, members in zip(pigments, np.split(order, starts[1:]), strict=False):
        pigment = _pigment(library[owners == owner].astype(float).tobytes(), len(spectra))
        run = RUN // (pigment.explaining[..., 0].size + COSINES) + 1
        for start in range(0, len(members), run):
            some = members[start : start + run]
            squares = _squared_misfits(pigment, places.take(some, 0).T)
            found[some] = np.degrees(np.sqrt(squares + _pallor(pigment, spectra, some) ** 2))
    return found


def limits(spectra: Array, noise: float | Array, most: float = MAX_MISFIT) -> Array:
    """The greatest misfit of a match for each of `spectra` (bands, n): `most`, and what `noise` in each band adds."""
    terms = min(len(spectra), COSINES)
    by_noise = np.square(noise) * (terms + 2.5 * np.sqrt(2 * terms))
    squares = np.einsum("ij,ij->j", spectra, spectra) + 1e-12
    excused = np.degrees(np.sqrt(np.maximum(FLOOR**2 * len(spectra), by_noise) / squares))
    return np.hypot(most, np.minimum(excused, MOST_EXCUSED))


def roughness(spectra: Array) -> Array:
    """The noise in one band of each of `spectra` (bands, n); or 0 where bands are too few to tell it from shape."""
    if len(spectra) < MANY_BANDS:
        return np.zeros(spectra.shape[1])
    # A fourth difference of white noise has 70 times its variance, and 0.6745 deviations is its median size.
    return np.median(np.abs(np.diff(spectra, 4, axis=0)), 0) / (0.6745 * np.sqrt(70))
