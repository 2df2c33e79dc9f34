"""What swatches are made of: compositions, concentrations, and the grounds that they lie on."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.kubelka_munk import CARD
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..tables.reading import is_missing, numbers_in, read_tables
from ..vector.legend import meaning, tidy
from .swatches import Swatch

_NUMBER = r"\d+(?:[.,]\d+)?|\.\d+"
_GROUNDS = {"black": 0, "黑": 0, "黑色": 0, "white": 1, "白": 1, "白色": 1}


def composition_of(text: str) -> dict[str, float]:
    """Shares that sum to 1 from `azurite 30; chalk 70`, `azurite:0.3 + chalk:0.7` or `azurite-chalk|30-70`.

    A lone name is a pure pigment. Anything else is empty.
    """
    text = unicodedata.normalize("NFKC", text).strip()
    if "|" in text:
        names, amounts = (side.split("-") for side in text.split("|", 1))
        pairs = list(zip(names, amounts, strict=True)) if len(names) == len(amounts) else [("", "")]
    else:
        items = [item.strip() for item in re.split(r"[;+、]|,(?!\d)", text) if item.strip()]
        if len(items) == 1 and not re.search(r"[:=%]", text):
            return {tidy(items[0]): 1.0}
        found = [re.fullmatch(rf"(.*?\D)\s*({_NUMBER})\s*%?", item[:200]) for item in items]
        pairs = [(match[1].rstrip(":= "), match[2]) if match else ("", "") for match in found]
    if not all(tidy(name) and re.fullmatch(_NUMBER, amount.strip()[:30]) for name, amount in pairs):
        return {}
    parts = [(tidy(name), float(amount.strip()[:30].replace(",", "."))) for name, amount in pairs]
    total, shares = sum(amount for _, amount in parts), dict[str, float]()
    for name, amount in parts:
        shares |= {name: shares.get(name, 0) + amount / total} if amount else {}
    return shares


def fractions(swatches: Sequence[Swatch], headings: Sequence[str], unit: str, progress: Progress) -> Array:
    """Columns of concentrations as (swatches, columns) from 0 to 1, with NaN for an empty cell.

    They are percent if the `unit`, a heading or a cell says so, or else if they reach above 2.
    """
    path = Path(swatches[0].source)
    cells = [["" if is_missing(cell) else cell for cell in map(swatch.field, headings)] for swatch in swatches]
    filled = {i + 2: [re.sub(r"\s*[%％]$", "", cell) or "0" for cell in row] for i, row in enumerate(cells) if any(row)}
    values = np.full((len(cells), len(headings)), np.nan)
    if not filled:
        return values
    values[np.array(list(filled)) - 2] = numbers_in(path, filled)
    texts = [*(swatches[0].heading(heading) or "" for heading in headings), *(cell for row in cells for cell in row)]
    top = np.nanmax(values)
    if unit == "auto" and any(re.search(r"[%％]|percent", text, re.IGNORECASE) for text in texts):
        unit = "percent"
    elif unit == "auto" and 1 < top <= 2:
        raise UserError(
            "The concentrations in {path} reach {top:g}: too much for a fraction, and little for percent. Give "
            "'concentration_unit'.",
            path=path,
            top=top,
        )
    whole = 100 if unit == "percent" or (unit == "auto" and top > 2) else 1
    if np.nanmin(values) < 0 or top > whole:
        raise UserError(
            "The concentrations in {path} run from {low:g} to {top:g}, and must be within 0 to {whole}.",
            path=path,
            low=np.nanmin(values),
            top=top,
            whole=whole,
        )
    if whole == 100:
        progress.note("The concentrations in {name} were read as percent.", name=path.name)
    elif unit == "auto":
        progress.note("The concentrations in {name} were read as fractions of 1.", name=path.name)
    return (values / whole).round(12)


def compositions(swatches: Sequence[Swatch], unit: str, progress: Progress) -> list[dict[str, float]]:
    """Each swatch's, if it has one. In `ochre + orpiment`, the concentration is the share of the first."""
    texts = [swatch.field("composition") for swatch in swatches]
    found = list(map(composition_of, texts))
    if pairs := [i for i, text in enumerate(texts) if not found[i] and text.count("+") == 1]:
        firsts = fractions([swatches[i] for i in pairs], ["concentration"], unit, progress)[:, 0]
        for i, share in zip(pairs, firsts, strict=True):
            parts = zip(texts[i].split("+"), (share, 1 - share), strict=True)
            found[i] = {tidy(name): part for name, part in parts if part > 0}
    spellings = {meaning(name): name for shares in reversed(found) for name in shares}
    return [{spellings[meaning(name)]: share for name, share in shares.items()} for shares in found]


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
