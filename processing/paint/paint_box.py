"""A user's library as the named pigments of a paint box."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.ladder import Ladder
from ...algorithms.mixing.paint_box import PaintBox, Theory, fit_paint_box
from ..framework.messages import UserError
from ..framework.names import meaning
from ..framework.progress import Progress
from ..spectra.pigment_names import chinese_name, first_spellings
from ..spectra.recipes import Recipes, bare_cards, compositions, in_first_spellings
from ..spectra.swatches import Swatch, on_bands
from ..vector.typed import typed_names
from .ladders import films_of
from .references import covered_bands

MOST_FITTED = 1500
"""Pigments times bands."""


class NamedBox(NamedTuple):
    """With its pigments' names, its wavelengths, and which `bands` those are of all that were asked for."""

    box: PaintBox
    names: list[str]
    wavelengths: Array
    bands: Array

    def among(self, chosen: Array) -> "NamedBox":
        """With only the pigments of these rising indices."""
        return self._replace(box=self.box.among(chosen), names=[self.names[i] for i in chosen])


def _with_pure_paints(recipes: Recipes, swatches: Sequence[Swatch]) -> Recipes:
    """A swatch with no composition is a pure pigment; but of a pigment's several shades, only the first is."""
    cards, has_mixtures = bare_cards(swatches), any(recipes)
    first: dict[str, str] = {}
    found = []
    for i, (swatch, recipe) in enumerate(zip(swatches, recipes, strict=True)):
        name = re.sub(r"[_ -]o[bw]$", "", swatch.entry)
        thinner = "--" in swatch.name and first.setdefault(name, swatch.name) != swatch.name
        described = recipe or swatch.field("composition") or (has_mixtures and swatch.field("concentration"))
        found.append(recipe if described or thinner or i in cards else {name: 1.0})
    return in_first_spellings(found)


def _only_of(recipes: Recipes, wanted: list[str]) -> Recipes:
    """Recipes that hold any other than the `wanted` pigments are emptied. A name may be Chinese, or part of one."""
    names = {name for recipe in recipes for name in recipe}
    kept: set[str] = set()
    for word in map(meaning, wanted):
        spellings = first_spellings([*names, word])
        found = (
            {name for name in names if spellings[name] == spellings[word]}
            or {name for name in names if chinese_name(name) == word}
            or {name for name in names if word in meaning(name)}
        )
        if not found:
            raise UserError("The library has no pigment '{name}'.", name=word)
        kept |= found
    return [recipe if not wanted or recipe.keys() <= kept else {} for recipe in recipes]


def _pure_shades(swatches: Sequence[Swatch], names: list[str], bands: Array) -> tuple[Array, Array]:
    """The spectra (n, bands) of the unmixed swatches of these pigments, and their rising indices in `names`."""
    spellings = first_spellings([*names, *(swatch.entry for swatch in swatches)])
    numbers = {name: i for i, name in enumerate(names)}
    places = {name: numbers[first] for name, first in spellings.items() if first in numbers}
    pure = [swatch for swatch in swatches if swatch.entry in places and not swatch.field("composition")]
    pure.sort(key=lambda swatch: places[swatch.entry])
    return on_bands(pure, bands), np.array([places[swatch.entry] for swatch in pure], int)


def _check_fittable(ladder: Ladder, theory: Theory) -> None:
    count, bands = theory.fitted(ladder).sum(), ladder.grounds.shape[1]
    if theory.name == "two_constant" and not count:
        raise UserError(
            "Two constants need swatches of known mixtures, or films over black and white. The library has only pure "
            "pigments."
        )
    if count * bands > MOST_FITTED:
        raise UserError(
            "Constants can be fitted for {most} pigments at once, and the library mixes {count}. Name those to "
            "use in 'pigments'.",
            most=MOST_FITTED // bands,
            count=count,
        )


class PaintLibrary(NamedTuple):
    """The swatches from a `source`, any `pigments` that the user named, their concentrations' `unit`, and a theory."""

    swatches: Sequence[Swatch]
    source: str
    pigments: str | None
    unit: str
    theory: Theory

    def fitted(self, wavelengths: Array, progress: Progress) -> NamedBox:
        """On those of the `wavelengths` that it covers."""
        swatches, bands, spectra = covered_bands(self.swatches, wavelengths, progress)
        recipes = _with_pure_paints(compositions(swatches, self.unit, progress), swatches)
        unread = [swatch for swatch, recipe in zip(swatches, recipes, strict=True) if not recipe]
        if vague := [text for swatch in unread if (text := swatch.field("composition"))]:
            progress.note(
                "Swatches left out because their composition, such as '{text}', has no amounts: {count}.",
                text=vague[0],
                count=len(vague),
            )
        recipes = _only_of(recipes, typed_names(self.pigments))
        names = list(dict.fromkeys(name for recipe in recipes for name in recipe))
        if not names:
            raise UserError("{path} has no swatch of a pure pigment or of a known composition.", path=self.source)
        shares = np.array([[recipe.get(name, 0) if recipe else np.nan for name in names] for recipe in recipes])
        ladder = films_of(swatches, spectra, shares, progress)
        theory = self.theory.suiting(ladder)
        _check_fittable(ladder, theory)
        box = fit_paint_box(ladder, theory, *_pure_shades(swatches, names, wavelengths[bands]))
        return NamedBox(box, names, wavelengths[bands], bands).among(np.flatnonzero(ladder.shares.max(0) > 0))
