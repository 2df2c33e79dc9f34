"""Whether the mixture that comes nearest to a spectrum explains it, or is only the nearest wrong answer."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array
from ..spectral.dust import left_on_a_wall
from ..spectral.identification import Identifier
from ..spectral.library_matching import Matcher
from ..spectral.library_rejection import FLOOR
from .unmixing import Unmixer

PURE = 1.25
"""The factor on the largest misfit for a pure shade, which has fewer ways than a mixture to fit by chance."""
MOST_TRIED = 100
"""Swatches on which the theory's own error is measured."""


def mixture_misfits(spectra: Array, residuals: Array, noise: float | Array) -> Array:
    """The RMS `residuals` of `spectra` (bands, n) as angles in degrees, less what `noise` in each band accounts for."""
    by_noise = np.square(noise) * (1 + np.sqrt(2 / len(spectra)))
    excess = np.square(residuals) - np.maximum(by_noise, FLOOR**2)
    return np.degrees(np.sqrt(excess.clip(0) / (np.square(spectra).mean(0) + 1e-12)))


def theory_error(unmixer: Unmixer, spectra: Array, shares: Array) -> float:
    """The misfit that 19 in 20 of a library's own swatches (n, bands) are within, when their pigments are known."""
    found = []
    for i in range(0, len(spectra), len(spectra) // MOST_TRIED + 1):
        spectrum = spectra[i, :, None]
        largest = np.argsort(-shares[i])[: min(np.count_nonzero(shares[i]), unmixer.most)]
        found.append(mixture_misfits(spectrum, unmixer.among(largest)(spectrum, wall=True)[-2], 0))
    return float(np.quantile(found, 0.95))


class Limits(NamedTuple):
    """The greatest misfit of a match, in degrees, and its greatest RMS residual."""

    misfit: float
    residual: float


class Acceptance(NamedTuple):
    """The limits of a mixture's misfit and residual, and an `identifier` of the pigments' pure shades."""

    max_misfit: float
    max_residual: float
    identifier: Identifier

    @classmethod
    def of(cls, shades: Array, owners: Array, limits: Limits, error: float) -> "Acceptance":
        """For pigments with these pure `shades` (n, bands), which the theory mixes with an `error` in degrees."""
        order = np.argsort(owners, kind="stable")
        shades, owners = shades[order], owners[order]
        identifier = Identifier(Matcher.of("auto", shades.T, owners), shades, owners, 180, PURE * limits.misfit)
        return cls(float(np.hypot(limits.misfit, error)), limits.residual, identifier)

    def _shade_residuals(self, spectra: Array, pigments: Array) -> Array:
        """Of each of `spectra` (bands, n) from the nearest shade of its own of the `pigments`, on a wall."""
        least = np.full(len(pigments), np.inf)
        for shade, owner in zip(self.identifier.library, self.identifier.owners, strict=True):
            own = np.flatnonzero(pigments == owner)
            if len(own):
                fitted = np.tile(shade, (len(own), 1))
                least[own] = np.minimum(least[own], left_on_a_wall(fitted - spectra[:, own].T, fitted))
        return np.sqrt(least)

    def judge(self, spectra: Array, found: Array, noise: Array) -> tuple[Array, Array]:
        """The shares (pigments, n) of what an `Unmixer` `found` on a wall, or NaN for no match; and the residuals.

        The theory knows one shade of a pigment. What it cannot explain may be another shade, and is then that pigment,
        with that shade's residual if it is less. No match has a residual over the limit.
        """
        shares, residuals = found[:-2].copy(), found[-2].copy()
        failed = (mixture_misfits(spectra, residuals, noise) > self.max_misfit) | (residuals > self.max_residual)
        rejected = np.flatnonzero(failed)
        rows, _, matched = self.identifier.judge(spectra[:, rejected], noise[rejected])
        pure, pigments = rejected[matched], self.identifier.matcher.owners[rows[0, matched]]
        residuals[pure] = np.minimum(residuals[pure], self._shade_residuals(spectra[:, pure], pigments))
        shares[:, rejected] = np.where(matched, 0, np.nan)
        shares[pigments, pure] = 1
        shares[:, residuals > self.max_residual] = np.nan
        return shares, residuals
