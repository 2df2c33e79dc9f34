"""Recipes for retouching: the mixtures that come nearest to a colour."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ..colour.colorimetry import lab_of
from ..colour.difference import delta_e
from ..kernel import Array
from .unmixing import Unmixer

DRAWS, POLISHED = 20_000, 12
SIMPLER = 0.5
"""The ΔE that one more pigment must save."""


class Recipe(NamedTuple):
    """Pigments, their shares, the predicted spectrum, and its ΔE 2000 from the target."""

    pigments: Array
    shares: Array
    spectrum: Array
    difference: float


def _polished(unmixer: Unmixer, pigments: Array, shares: Array, weights: Array, lab: Array) -> Recipe:
    paints, grounds = unmixer.paints.where(pigments), unmixer.grounds[-1:]

    def mixture(logs: Array) -> Array:
        parts = np.exp(np.r_[0, logs].clip(-12, 12))
        return parts / parts.sum()

    def miss(logs: Array) -> Array:
        return lab_of(weights, paints.reflectance(mixture(logs)[None], grounds).T)[:, 0] - lab

    logs = np.log(shares[1:] / shares[0]) + 20
    if len(logs):  # Lab is in single precision, so the steps are wide, and are taken away from zero.
        logs = least_squares(lambda shifted: miss(shifted - 20), logs, diff_step=1e-4, max_nfev=30).x
    shares = mixture(logs - 20)
    spectrum = paints.reflectance(shares[None], grounds)
    return Recipe(pigments, shares, spectrum[0], float(delta_e(lab, lab_of(weights, spectrum.T))[0]))


def recipes_for(unmixer: Unmixer, weights: Array, lab: Array, seed: int) -> list[Recipe]:
    """The best first. `weights` turn the paints' bands into XYZ."""
    rng = np.random.default_rng(seed)
    absorption, scattering, _ = unmixer.paints
    found: list[Recipe] = []
    for size in range(1, min(unmixer.most, len(absorption)) + 1):
        sets = (
            np.sort(rng.integers(len(absorption), size=(DRAWS, size)), 1)
            if size > 1
            else np.arange(len(absorption))[:, None]
        )
        sets = sets[(np.diff(sets) > 0).all(1)]
        shares = rng.dirichlet(np.full(size, 0.5), len(sets)) + 1e-6
        mixed = (np.einsum("ns,nsb->nb", shares, part[sets]) for part in (absorption, scattering))
        spectra = unmixer.paints.seen(next(mixed), next(mixed), unmixer.grounds[-1:])
        order = np.argsort(delta_e(lab, lab_of(weights, spectra.T)))
        distinct = order[np.sort(np.unique(sets[order], axis=0, return_index=True)[1])[:POLISHED]]
        found += [_polished(unmixer, sets[i], shares[i], weights, lab) for i in distinct]
    found = [recipe for recipe in found if recipe.shares.min() > 5e-4]
    return sorted(found, key=lambda recipe: recipe.difference + SIMPLER * len(recipe.pigments))
