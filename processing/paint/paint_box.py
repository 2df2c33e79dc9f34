"""A library's pigments with their Kubelka-Munk constants, by the theory that its swatches allow."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.acceptance import theory_error
from ...algorithms.mixing.constants import GAIN, fit_paints
from ...algorithms.mixing.kubelka_munk import Paints, Surface, glossy, remission
from ...algorithms.mixing.unmixing import Unmixer
from ..framework.job import Job
from ..framework.messages import UserError
from ..spectra.pigment_names import chinese_name
from ..spectra.recipes import CARD, Films, compositions
from ..spectra.swatches import Swatch
from ..vector.legend import meaning
from ..vector.typed import typed_names
from .ladders import films_of
from .references import covered_bands

MOST_FITTED = 1500
"""Pigments times bands."""
FIRM_GAIN = 0.004
"""How far brightness is trusted among many pigments, where a fit would else spend it to hide the theory's errors."""


class PaintBox(NamedTuple):
    """Pigments by name, the `bands` of the input that they cover, the theory, and a card's black and white.

    `error` is the misfit, in degrees, with which the theory explains the library's own mixtures and films.
    """

    names: list[str]
    paints: Paints
    bands: Array
    theory: str
    grounds: Array
    error: float


def _recipes(job: Job, swatches: Sequence[Swatch]) -> list[dict[str, float]]:
    """A swatch with no composition is a pure pigment; but of a pigment's several shades, only the first is."""
    recipes, cards, first = compositions(job, swatches), Films.of(swatches).cards, dict[str, str]()
    mixed = any(recipes)
    for i, swatch in enumerate(swatches):
        name = re.sub(r"[_ -]o[bw]$", "", swatch.entry)
        thinner = "--" in swatch.name and first.setdefault(name, swatch.name) != swatch.name
        if not (
            recipes[i]
            or i in cards
            or thinner
            or swatch.field("composition")
            or (mixed and swatch.field("concentration"))
        ):
            recipes[i] = {name: 1.0}
    wanted = list(map(meaning, typed_names(job.pigments)))
    names, kept = {name for recipe in recipes for name in recipe}, set[str]()
    for word in wanted:
        if not (
            found := {name for name in names if meaning(name) == word}
            or {name for name in names if chinese_name(name) == word}
            or {name for name in names if word in meaning(name)}
        ):
            raise UserError("The library has no pigment '{name}'.", name=word)
        kept |= found
    return [recipe if not wanted or recipe.keys() <= kept else {} for recipe in recipes]


def paint_box(job: Job, swatches: Sequence[Swatch], wavelengths: Array) -> PaintBox:
    """By the job's `theory`, `saunderson` and `pigments`."""
    swatches, bands, spectra = covered_bands(job, swatches, wavelengths)
    recipes = _recipes(job, swatches)
    names = list(dict.fromkeys(name for recipe in recipes for name in recipe))
    if not names:
        raise UserError("{path} has no swatch of a pure pigment or of a known composition.", path=job.library)
    shares = np.array([[recipe.get(name, 0) if recipe else np.nan for name in names] for recipe in recipes])
    ladder, theory = films_of(job, swatches, spectra, shares), job.theory
    tinted, films = (ladder.shares[ladder.shares.max(1) < 1] > 0).any(0), bool(len(ladder.grounds))
    if theory == "auto":
        theory = "finite" if films else "two_constant" if tinted.any() else "single_constant"
    if theory == "two_constant" and not (films or tinted.any()):
        raise UserError(
            "Two constants need swatches of known mixtures, or films over black and white. The library has only pure "
            "pigments."
        )
    whole, grounds = (
        ladder.spectra[:, -bands.sum() :],
        ladder.grounds if films else np.outer(CARD, np.ones(bands.sum())),
    )
    fitted = (
        np.zeros(len(names), bool) if theory == "single_constant" else (ladder.shares > 0).any(0) if films else tinted
    )
    surface = {"yes": glossy(whole), "no": Surface(), "auto": None if fitted.any() else Surface()}[job.saunderson]
    scattering = np.ones((len(names), bands.sum()))
    if fitted.any():
        if fitted.sum() * bands.sum() > MOST_FITTED:
            raise UserError(
                "Constants can be fitted for {most} pigments at once, and the library mixes {count}. Name those to "
                "use in 'pigments'.",
                most=MOST_FITTED // bands.sum(),
                count=fitted.sum(),
            )
        some = ladder.where(ladder.shares[:, fitted].sum(1) > 0.999)
        own = fit_paints(
            some._replace(shares=some.shares[:, fitted]), surface, GAIN if fitted.sum() <= 2 else FIRM_GAIN
        )
        scattering[:], surface = np.median(own.scattering, 0), own.surface
    surface = surface or Surface()
    # K/S is linear in the shares, so a pigment that was never painted pure is found from its mixtures.
    pure = (ladder.shares == 1).any(0)
    weights = np.where((ladder.shares.max(1) == 1) | (ladder.shares[:, ~pure].sum(1) > 0), 1.0, 0)[:, None]
    ratios = remission(surface.body(whole) if any(surface) else whole)
    absorption = np.linalg.lstsq(weights * ladder.shares, weights * ratios)[0].clip(1e-5) * scattering
    if fitted.any():
        absorption[fitted], scattering[fitted] = own[:2]
    used = ladder.shares.max(0) > 0
    paints, error = Paints(absorption, scattering, surface), 0.0
    if theory == "finite" and films:
        error = theory_error(Unmixer(paints, grounds, job.max_pigments), ladder.spectra, ladder.shares)
    elif tinted.any():
        error = theory_error(Unmixer(paints, grounds[:0], job.max_pigments), whole, ladder.shares)
    names = [name for name, kept in zip(names, used, strict=True) if kept]
    return PaintBox(names, paints.where(used), bands, theory, grounds, error)
