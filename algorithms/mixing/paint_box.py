"""A library's pigments with their Kubelka-Munk constants, by the theory that its swatches allow."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array
from .acceptance import Acceptance, Limits, theory_error
from .constants import GAIN, fit_paints
from .kubelka_munk import CARD, Paints, Surface, glossy, remission
from .ladder import Ladder
from .unmixing import Unmixer

TIGHT_GAIN = 0.004
"""How far brightness is trusted among many pigments, where a fit would else spend it to hide the theory's errors."""


class Theory(NamedTuple):
    """single_constant, two_constant, finite or auto; Saunderson's correction (yes, no or auto); pigments at `most`."""

    name: str
    saunderson: str
    most: int

    def suiting(self, ladder: Ladder) -> "Theory":
        """With auto replaced by the fullest theory that these swatches allow."""
        if self.name != "auto":
            return self
        opaque = "two_constant" if _tinted(ladder).any() else "single_constant"
        return self._replace(name="finite" if len(ladder.grounds) else opaque)

    def fitted(self, ladder: Ladder) -> Array:
        """Which pigments get a scattering of their own."""
        if self.name == "single_constant":
            return np.zeros(ladder.shares.shape[1], bool)
        return ladder.shares.max(0) > 0 if len(ladder.grounds) else _tinted(ladder)


class PaintBox(NamedTuple):
    """Paints, a card's black and white, and the measured pure `shades` (n, bands) with their pigments in `owners`.

    `error` is the misfit, in degrees, with which the theory explains the library's own mixtures and films.
    """

    paints: Paints
    theory: Theory
    grounds: Array
    error: float
    shades: Array
    owners: Array

    def among(self, chosen: Array) -> "PaintBox":
        """With only the pigments of these rising indices."""
        kept = np.isin(self.owners, chosen)
        owners = np.searchsorted(chosen, self.owners[kept])
        return self._replace(paints=self.paints.where(chosen), shades=self.shades[kept], owners=owners)

    def unmixer(self, views: Array) -> Unmixer:
        """Two flags say whether the paint is seen over black and over white. Only finite layers let a ground show."""
        return Unmixer(self.paints, self.grounds[views & (self.theory.name == "finite")], self.theory.most)

    def acceptance(self, unmixer: Unmixer, limits: Limits) -> Acceptance:
        """A pigment's pure shades are the theory's own, and for opaque paint the measured ones too."""
        owners = np.arange(len(self.paints.absorption))
        shades = self.paints.reflectance(np.eye(len(owners)), unmixer.grounds)
        if not len(unmixer.grounds):
            shades, owners = np.r_[shades, self.shades], np.r_[owners, self.owners]
        return Acceptance.of(shades, owners, limits, self.error)


def _tinted(ladder: Ladder) -> Array:
    """Which pigments occur in a mixture."""
    return (ladder.shares[ladder.shares.max(1) < 1] > 0).any(0)


def _ratios(spectra: Array, shares: Array, surface: Surface) -> Array:
    """Each pigment's K/S. It is linear in the shares, so one that was never painted pure is found from its mixtures."""
    pure = (shares == 1).any(0)
    weights = np.where((shares.max(1) == 1) | (shares[:, ~pure].sum(1) > 0), 1.0, 0)[:, None]
    ratios = remission(surface.body(spectra) if any(surface) else spectra)
    return np.linalg.lstsq(weights * shares, weights * ratios)[0].clip(1e-5)


def _paints(ladder: Ladder, over_white: Array, theory: Theory) -> Paints:
    """Pigments whose constants are not fitted take the median scattering of those that are, or else 1."""
    fitted = theory.fitted(ladder)
    surface = glossy(over_white) if theory.saunderson == "yes" else Surface()
    scattering = np.ones((len(fitted), over_white.shape[1]))
    if not fitted.any():
        return Paints(_ratios(over_white, ladder.shares, surface), scattering, surface)
    some = ladder.where(ladder.shares[:, fitted].sum(1) > 0.999)
    own = fit_paints(
        some._replace(shares=some.shares[:, fitted]),
        None if theory.saunderson == "auto" else surface,
        GAIN if fitted.sum() <= 2 else TIGHT_GAIN,
    )
    scattering *= np.median(own.scattering, 0)
    absorption = _ratios(over_white, ladder.shares, own.surface) * scattering
    absorption[fitted], scattering[fitted] = own.absorption, own.scattering
    return Paints(absorption, scattering, own.surface)


def fit_paint_box(ladder: Ladder, theory: Theory, shades: Array, owners: Array) -> PaintBox:
    """From swatches of known recipe, by a `theory` that is not auto."""
    films, bands = ladder.grounds.shape
    over_white = ladder.spectra[:, -bands:]
    grounds = ladder.grounds if films else np.outer(CARD, np.ones(bands))
    paints = _paints(ladder, over_white, theory)
    error = 0.0
    if theory.name == "finite" and films:
        error = theory_error(Unmixer(paints, grounds, theory.most), ladder.spectra, ladder.shares)
    elif _tinted(ladder).any():
        error = theory_error(Unmixer(paints, grounds[:0], theory.most), over_white, ladder.shares)
    return PaintBox(paints, theory, grounds, error, shades, owners)
