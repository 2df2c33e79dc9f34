"""Where to start unmixing a thin film: the nearest of many films of one or two pigments."""

import numpy as np

from ..kernel import Array
from .kubelka_munk import Paints
from .subsets import all_subsets

SHARES = np.array([0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99])
THICKNESSES = np.array([0.6, 1, 1.6])
"""As a share of the library's usual film."""
SECOND_PIGMENT = 0.005**2
"""What a second pigment must save in each band's squared error. All blacks fit one another within noise."""


def film_lattice(pigments: int) -> Array:
    """Amounts (films, pigments): each pigment alone, and each pair in several proportions, in several thicknesses."""
    pure = np.eye(pigments)
    first, second = pure[all_subsets(pigments, 2).T]
    pairs = SHARES[:, None, None] * first + (1 - SHARES[:, None, None]) * second
    recipes = np.concatenate([pure, *pairs])
    return np.concatenate(THICKNESSES[:, None, None] * recipes)


def film_distances(paints: Paints, grounds: Array, amounts: Array, spectra: Array) -> Array:
    """(films, n): for ranking the films of these `amounts` by their squared distance from `spectra` (bands, n)."""
    films = paints.reflectance(amounts, grounds).astype(spectra.dtype)
    charges = SECOND_PIGMENT * len(spectra) * (np.count_nonzero(amounts, 1) - 1)
    return (np.square(films).sum(1) + charges).astype(spectra.dtype)[:, None] - 2 * films @ spectra
