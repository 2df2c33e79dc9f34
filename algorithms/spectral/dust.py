"""The dust model: grey dust hides a share of the paint, which may also be thicker or thinner. Bands come last.

Each method sets its own sizes for these changes, since they weigh them against different things.
"""

import numpy as np

from ..kernel import Array

GREY = 0.3
"""The reflectance of dust."""
COVERS = (0, 0.08, 0.18)
"""The shares of the paint hidden by dust that a library's spectra are tried under."""
SHADE, VEIL = 0.05, 0.25
"""The residual that a change in brightness counts as, and that an even veil does, for each unit."""


def under_dust(spectra: Array, cover: Array | float) -> Array:
    """With this share of the paint hidden."""
    return spectra * (1 - cover) + GREY * cover


def dustier(spectra: Array, grey: float = GREY) -> Array:
    """The change for each unit of cover. Raw counts have no scale, and so need a `grey` of their own."""
    return grey - spectra


def veil(spectra: Array) -> Array:
    """The even part of `dustier`. The rest is a change in gain, so this serves a fit that has a gain of its own."""
    return np.ones_like(spectra)


def sloping_veil(spectra: Array, bands: int) -> Array:
    """The change for dust that is yellower than grey: from -1 to 1 along each run of so many `bands`."""
    return np.resize(np.linspace(-1, 1, bands), spectra.shape)


def thicker(spectra: Array, white: float = 1) -> Array:
    """The change for each unit by which the absorbance is multiplied (Beer-Lambert)."""
    return spectra * np.log((spectra / white).clip(0.01))


def left_on_a_wall(misses: Array, fitted: Array) -> Array:
    """The mean square of `misses` (n, bands) after ridge regression on a gain of the `fitted` spectra and a `veil`."""
    bands = misses.shape[1]
    own = np.einsum("ij,ij->i", fitted, fitted) / bands + SHADE**2
    mean = fitted.mean(1)
    by_light = np.einsum("ij,ij->i", misses, fitted) / bands
    by_dust = misses.mean(1)
    explained = (1 + VEIL**2) * by_light**2 - 2 * mean * by_light * by_dust + own * by_dust**2
    return (np.einsum("ij,ij->i", misses, misses) / bands - explained / (own * (1 + VEIL**2) - mean**2)).clip(0)
