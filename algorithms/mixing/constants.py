"""Kubelka-Munk constants from swatches of known recipe."""

import numpy as np
from scipy.optimize import least_squares

from ..kernel import Array
from .kubelka_munk import Paints, Surface, glossy, remission
from .ladder import Ladder

NOISE, GAIN, THICKNESS = 0.004, 0.02, 0.25
"""How far a swatch is trusted: in one band, in its brightness, and in the logarithm of its thickness."""
SCATTERING = (3, 1, 0.3, 0.15)
"""How far the logarithm of scattering may stray: its level, slope, bend and twist."""


def fit_paints(ladder: Ladder, surface: Surface | None = None, gain: float = GAIN) -> Paints:
    """Absorption band by band, and scattering as a smooth curve. Few swatches leave much open, so priors hold the rest.

    Unless it is given, the `surface` is fitted if there are steps to spare, and is otherwise that of glossy paint.
    `gain` is how far a swatch's brightness is trusted.
    """
    spectra, shares, grounds = ladder.pooled()
    weights = np.sqrt(np.bincount(ladder.steps()))[:, None] / NOISE
    steps, pigments = shares.shape
    bands = grounds.shape[1]
    curves = np.polynomial.legendre.legvander(np.linspace(-1, 1, bands), 3).T
    usual = surface or glossy(spectra)
    surface = surface or (usual if steps < 2 * pigments + 2 else None)
    lengths = np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-9
    units, discount = spectra / lengths, 1 - 1 / np.hypot(1, gain * lengths / NOISE)
    purest = shares.T**8 + 1e-12
    ratios = np.log(remission(usual.body(purest / purest.sum(1, keepdims=True) @ spectra[:, -bands:])) + 1e-4)
    films, ends = steps if len(grounds) else 0, np.cumsum([pigments * bands, pigments * 4, 2])
    prior = np.r_[ratios.ravel(), np.tile([1.0, 0, 0, 0], pigments), usual, np.zeros(films)]
    slack = np.r_[np.full(ends[0], 6), np.tile(SCATTERING, pigments), 0.03, 0.4, np.full(films, THICKNESS)]

    def unpacked(values: Array) -> tuple[Paints, Array]:
        ratio, scattering, own, thickness = np.split(values, ends)
        scattering = np.exp((scattering.reshape(-1, 4) @ curves).clip(-12, 12))
        absorption = np.exp(ratio.reshape(-1, bands).clip(-15, 15)) * scattering
        amounts = shares * np.exp(thickness.clip(-3, 3))[:, None] if films else shares
        return Paints(absorption, scattering, surface or Surface(*own.clip((-0.02, -0.5), (0.06, 0.75)))), amounts

    def misfit(values: Array) -> Array:
        paints, amounts = unpacked(values)
        errors, moved = paints.reflectance(amounts, grounds) - spectra, values - prior
        errors -= discount * units * (units * errors).sum(1, keepdims=True)
        return np.r_[(errors * weights).ravel(), moved / slack, np.diff(moved[: ends[0]].reshape(-1, bands)).ravel()]

    def slopes(values: Array) -> Array:
        """One band's absorption touches no other band, so all are nudged at once."""
        (paints, amounts), base = unpacked(values), misfit(values)
        jacobian, seen = np.zeros((len(base), len(values))), paints.reflectance(amounts, grounds)
        absorbed, scattered = amounts @ paints.absorption, amounts @ paints.scattering
        change = (paints.seen(absorbed * (1 + 1e-6), scattered, grounds) - seen) / 1e-6
        parts = amounts[:, None] * paints.absorption.T / absorbed[..., None]
        rows = np.arange(spectra.shape[1])
        block: Array = np.zeros((steps, len(rows), pigments, bands))
        block[:, rows, :, rows % bands] = (change[..., None] * parts[:, rows % bands]).swapaxes(0, 1)
        block = block.reshape(steps, len(rows), -1)
        block -= (discount * units)[..., None] * (units[:, None] @ block)
        jacobian[: spectra.size, : ends[0]] = (block * weights[..., None]).reshape(spectra.size, -1)
        jacobian[spectra.size :][: ends[0], : ends[0]] = np.eye(ends[0]) / 6
        jacobian[spectra.size + len(values) :, : ends[0]] = np.kron(np.eye(pigments), np.diff(np.eye(bands), axis=0))
        for i in range(ends[0], len(values)):
            jacobian[:, i] = (misfit(values + 1e-6 * (np.arange(len(values)) == i)) - base) / 1e-6
        return jacobian

    return unpacked(least_squares(misfit, prior, slopes, max_nfev=80, ftol=1e-4).x)[0]
