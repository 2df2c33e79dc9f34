"""What swatches are made of: compositions, concentrations, and the grounds that they lie on."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.kubelka_munk import CARD
from ..framework.messages import UserError
from ..framework.names import meaning
from ..framework.progress import Progress
from ..tables.reading import read_tables
from ..vector.legend import tidy
from .compositions import composition_of, has_amounts, pair_in
from .concentrations import fractions
from .pigment_names import first_spellings
from .swatches import Swatch

_GROUNDS = {"black": 0, "黑": 0, "黑色": 0, "white": 1, "白": 1, "白色": 1}
Recipes = list[dict[str, float]]
"""For each swatch, the shares of its pigments, or nothing."""


def in_first_spellings(recipes: Recipes) -> Recipes:
    """With one name for each pigment."""
    spellings = first_spellings(name for recipe in recipes for name in recipe)
    found: Recipes = [{} for _ in recipes]
    for recipe, respelt in zip(recipes, found, strict=True):
        for name, share in recipe.items():
            respelt[spellings[name]] = respelt.get(spellings[name], 0) + share
    return found


def _check_read(swatches: Sequence[Swatch], recipes: Recipes) -> None:
    """Refuse amounts that give no shares. Beside a pigment `azurite`, a lone `azurite 30` is such an amount."""
    known = {meaning(name) for recipe in recipes for name in recipe}
    known |= {meaning(swatch.entry) for swatch in swatches if not swatch.field("composition")}
    for swatch, recipe in zip(swatches, recipes, strict=True):
        text = swatch.field("composition")
        numbered = re.fullmatch(r"(.+) \d\d?", text) if text in recipe else None
        if (not recipe and has_amounts(text)) or (numbered and meaning(numbered[1]) in known):
            raise UserError(
                "The composition of '{name}' in {path}, '{text}', does not give the share of every pigment. Write it "
                "like 'azurite 30%; chalk 70%', 'azurite 3; chalk 7' or 'azurite 100%'.",
                name=swatch.name,
                path=swatch.source,
                text=text,
            )


def compositions(swatches: Sequence[Swatch], unit: str, progress: Progress) -> Recipes:
    """Each swatch's, if it has one. In `ochre + orpiment`, the concentration is the share of the first."""
    texts = [swatch.field("composition") for swatch in swatches]
    found = list(map(composition_of, texts))
    if pairs := [i for i, text in enumerate(texts) if pair_in(text)]:
        firsts = fractions([swatches[i] for i in pairs], ["concentration"], unit, progress)[:, 0]
        for i, share in zip(pairs, firsts, strict=True):
            parts = zip(pair_in(texts[i]), (share, 1 - share), strict=True)
            found[i] = {name: part for name, part in parts if part > 0}
    _check_read(swatches, found)
    return in_first_spellings(found)


def _stem(swatch: Swatch) -> tuple[str, str]:
    """A name without, and with only, the ending that says the ground."""
    found = re.fullmatch(r"(.+)[_ -](ob|ow|b|w)", swatch.name, re.IGNORECASE)
    return (found[1], found[2].lower()) if found else (swatch.name, "")


def with_recipes(swatches: Sequence[Swatch], source: str) -> list[Swatch]:
    """With the compositions of a table of two columns, the first of which has the swatches' names."""
    stems = {meaning(name) for swatch in swatches for name in (swatch.name, _stem(swatch)[0])}
    tables = (
        {meaning(tidy(row[0])): tidy(row[1]) for row in table if len(row) > 1} for table in read_tables(Path(source))[0]
    )
    listed = max(
        tables, key=lambda table: sum(name in stems and bool(composition_of(text)) for name, text in table.items())
    )
    if not stems & listed.keys():
        raise UserError("{path} names none of the swatches in its first column.", path=source)
    cards, found = bare_cards(swatches), []
    for i, swatch in enumerate(swatches):
        text = listed.get(meaning(swatch.name)) or (i not in cards and listed.get(meaning(_stem(swatch)[0])))
        found.append(
            swatch._replace(fields={**swatch.fields, swatch.heading("composition") or "composition": text})
            if text
            else swatch
        )
    return found


def bare_cards(swatches: Sequence[Swatch]) -> dict[int, int]:
    """The swatches that are only a card's black (0) or white (1): `x_b` and `x_w` beside an `x_ob` or `x_ow`."""
    painted = {stem for stem, end in map(_stem, swatches) if end in ("ob", "ow")}
    return {
        i: "bw".index(end)
        for i, (stem, end) in enumerate(map(_stem, swatches))
        if end in ("b", "w") and stem in painted
    }


def views_of(ground: str) -> Array:
    """Two flags: whether paint on this ground is seen over black, and over white."""
    return np.array([ground == "black", ground == "white"])


class Films(NamedTuple):
    """For each film of paint, its swatch over black and over white, or -1. One with no ground named is the second.

    `cards` are the swatches of the bare grounds.
    """

    swatches: Array
    cards: dict[int, int]

    @classmethod
    def of(cls, swatches: Sequence[Swatch]) -> "Films":
        """Pairs have the endings `_ob` and `_ow`, or one name with `black` and `white` in a field `ground`."""
        cards = bare_cards(swatches)
        films: dict[tuple[str, int], list[int]] = {}
        seen: Counter[tuple[str, int]] = Counter()
        for i, swatch in enumerate(swatches):
            stem, end = _stem(swatch)
            ground = {"ob": 0, "ow": 1}.get(end, _GROUNDS.get(meaning(swatch.field("ground"))))
            if i not in cards:
                # Unnamed rows pair up in their order.
                key = stem if end in ("ob", "ow") else swatch.field("name")
                film = films.setdefault(("", -1 - i) if ground is None else (key, seen[key, ground]), [-1, -1])
                film[1 if ground is None else ground] = i
                seen[key, -1 if ground is None else ground] += 1
        return cls(np.array(list(films.values()), int).reshape(-1, 2), cards)

    def among(self, usable: Array) -> "Films":
        """The films all of whose swatches are flagged as `usable`."""
        return self._replace(swatches=self.swatches[(usable[self.swatches] | (self.swatches < 0)).all(1)])

    @property
    def paired(self) -> Array:
        """Which films were measured over both grounds."""
        return self.swatches.min(1) >= 0

    def by_grounds(self, finite: bool, black: bool) -> Iterator[tuple[Array, Array]]:
        """Each set of grounds that occurs, as two flags, and the swatches (films, grounds) that lie on it.

        Unless layers are `finite`, each swatch stands alone. Where none names its ground, that may be `black`.
        """
        rows = self.swatches
        if not finite:
            rows = np.c_[np.full((rows >= 0).sum(), -1), rows[rows >= 0]]
        elif black and (rows[:, 0] < 0).all():
            rows = rows[:, ::-1]
        for views in np.unique(rows >= 0, axis=0):
            yield views, rows[((rows >= 0) == views).all(1)][:, views]

    def grounds(self, spectra: Array) -> Array:
        """The black and the white (2, bands), given all the swatches' `spectra`."""
        measured = ([spectra[i] for i, own in self.cards.items() if own == ground] for ground in (0, 1))
        return np.array(
            [
                np.mean(found, 0) if found else np.full(spectra.shape[1], usual)
                for found, usual in zip(measured, CARD, strict=True)
            ]
        )
