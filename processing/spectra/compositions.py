"""Compositions as people write them."""

import re
import unicodedata
from typing import NamedTuple

from ..vector.legend import tidy

_NUMBER = r"(?:\d{1,15}(?:[.,]\d{1,30})?|\.\d{1,30})"
_GRAMS = {"kg": 1000, "g": 1, "gram": 1, "grams": 1, "克": 1, "mg": 0.001, "毫克": 0.001}
AMOUNT_UNITS = "|".join([*_GRAMS, "ml", "毫升", "parts?", "份"])
"""A pattern for the units in which pigments are measured out. They give a share only beside the other amounts."""
_AMOUNT = rf"(?P<number>{_NUMBER})(?:/(?P<of>[1-9]\d{{0,5}}))?\s*(?:(?:wt|vol)\.?\s*)?(?P<unit>%|{AMOUNT_UNITS})?"
_NAME_FIRST = re.compile(rf"(?P<name>.*?\D)(?<!\d[-~/.,])[\s:=(]*{_AMOUNT}\)?", re.IGNORECASE)
_AMOUNT_FIRST = re.compile(rf"{_AMOUNT}(?:\s+of\s|(?![a-z])|(?<=%))\s*(?P<name>[^\W\d].*)", re.IGNORECASE)
_RATIO = re.compile(rf"(.+?)[\s(=]+({_NUMBER}(?:\s*[:/]\s*{_NUMBER})+)\)?")
_FREE_NUMBER = re.compile(rf"(?<![A-Za-z)\d]){_NUMBER}(?![A-Za-z\d])")
ROUNDING = 0.02
"""By how much stated shares may miss the whole."""
LONGEST = 200
"""Letters in one pigment's part of a composition."""


class _Part(NamedTuple):
    """A pigment and any `amount`, whose `unit` is `share` (of 1), `g`, another that was written, or empty."""

    name: str
    amount: float | None
    unit: str = ""


def _part(text: str) -> _Part:
    found = _NAME_FIRST.fullmatch(text) or _AMOUNT_FIRST.fullmatch(text)
    if not found:
        return _Part(tidy(text), None)
    name = tidy(found["name"].rstrip(":=( "))
    amount = float(found["number"].replace(",", ".")) / int(found["of"] or 1)
    unit = (found["unit"] or "").lower()
    if unit in _GRAMS:
        return _Part(name, amount * _GRAMS[unit], "g")
    if unit == "%":
        return _Part(name, amount / 100, "share")
    return _Part(name, amount, unit.rstrip("s") or ("share" if found["of"] else ""))


def _side_by_side(names: list[str], amounts: list[str]) -> list[_Part]:
    amounts = [amount.strip() for amount in amounts]
    if len(names) != len(amounts) or not all(re.fullmatch(_NUMBER, amount) for amount in amounts):
        return []
    return [_Part(tidy(name), float(amount.replace(",", "."))) for name, amount in zip(names, amounts, strict=True)]


def _lone_part(text: str) -> list[_Part]:
    """A pure pigment, whose name may end in a number as `Pigment Blue 29` does; or nothing, if it is only a part."""
    part = _part(text)
    if part.unit or (part.amount == 100 and _FREE_NUMBER.search(text)):
        return [part]
    if re.search(r"[:=%]", text):
        return [part] if part.amount in (1, 100) else []
    if len(_FREE_NUMBER.findall(text)) > 1 or re.search(r"\s0?[.,]\d+$", text):
        return []
    return [_Part(tidy(text), 1)]


def _items(text: str) -> list[str]:
    return [item.strip()[:LONGEST] for item in re.split(r"[;+、]|,(?!\d)|(?<=%) in ", text) if item.strip()]


def _parts(text: str) -> list[_Part]:
    if "|" in text:
        names, amounts = text.split("|", 1)
        return _side_by_side(names.split("-"), amounts.split("-"))
    ratio = _RATIO.fullmatch(text[:LONGEST])
    if ratio and re.search("[:/+]", ratio[1]) and not _FREE_NUMBER.search(ratio[1]):
        return _side_by_side(re.split("[:/+]", ratio[1]), re.split("[:/]", ratio[2]))
    items = _items(text)
    return _lone_part(items[0]) if len(items) == 1 else list(map(_part, items))


def _amounts(parts: list[_Part]) -> list[float]:
    """In one unit, or empty. Shares must make up the whole, unless one pigment has none and so is the rest."""
    units = {part.unit for part in parts if part.amount}
    given = [part.amount for part in parts if part.amount is not None]
    if len(units) != 1:
        return []
    left = 1 - sum(given)
    if units == {"share"} and len(given) == len(parts) - 1 and left >= 0:
        return [left if part.amount is None else part.amount for part in parts]
    if len(given) < len(parts) or (units == {"share"} and abs(left) > ROUNDING):
        return []
    return given


def composition_of(text: str) -> dict[str, float]:
    """Shares that sum to 1, or nothing if the text does not state them all. A lone name is a pure pigment.

    Amounts stand before or after their names, or follow them all as in `azurite:chalk 3:7` or `azurite-chalk|30-70`.
    """
    parts = _parts(unicodedata.normalize("NFKC", text).strip())
    if not all(part.name and "%" not in part.name for part in parts):
        return {}
    amounts = _amounts(parts)
    shares: dict[str, float] = {}
    for part, amount in zip(parts, amounts, strict=False):
        if amount:
            shares[part.name] = shares.get(part.name, 0) + amount / sum(amounts)
    return shares


def has_amounts(text: str) -> bool:
    """Whether it holds a number that is not within a word or a chemical formula."""
    text = unicodedata.normalize("NFKC", text)
    return "%" in text or bool(_FREE_NUMBER.search(text)) or any(_part(item).unit for item in _items(text))


def pair_in(text: str) -> list[str]:
    """The two names of `azurite + chalk`, or nothing."""
    text = unicodedata.normalize("NFKC", text)
    names = list(map(tidy, text.split("+")))
    if len(names) != 2 or not all(names) or composition_of(text):
        return []
    return [] if any(_part(name[:LONGEST]).unit for name in names) else names
