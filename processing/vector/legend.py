"""Classes: their codes, names, colours and symbols."""

import colorsys
import json
import re
from collections.abc import Iterable
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..framework.messages import UserError, tr
from ..framework.names import code_in, meaning, tidied
from .patterns import BORDER_WEIGHT, LEAST_SPACING, LINE_TYPES, PATTERNS

MOST_CLASSES = 1000
UNKNOWN = 254
TAG, SURVEYED_TAG = "DANQING_LEGEND", "DANQING_SURVEYED_AREA"
OUTLINE_TAG = "DANQING_SURVEYED_OUTLINE"
"""Under which a GeoPackage records the outline of all that was looked at, as WKT in the layer's coordinates."""
POINT, LINE, POLYGON = range(3)
"""The dimensions of geometries, as shapely gives them."""


class Symbol(NamedTuple):
    """How a class is drawn, in millimetres on paper. Without a `pattern`, its polygons are filled with its colour."""

    line_weight: float = 0.35
    marker_size: float = 3.0
    pattern: str | None = None
    """One of `PATTERNS`. Its lines or motifs are `spacing` apart, and its motifs or its band `size` across."""
    spacing: float = 4.0
    size: float = 2.0
    line: str = "solid"
    """One of `LINE_TYPES`, for lines and for the borders of areas."""

    @property
    def dashes(self) -> tuple[float, ...]:
        """Of its `line`: the lengths of dashes and gaps in turn."""
        return LINE_TYPES[self.line].dashes

    @property
    def border_weight(self) -> float:
        """An area that is only outlined has the heavier border, so that one too small to show its pattern differs."""
        return self.line_weight if self.pattern == "none" else min(self.line_weight, BORDER_WEIGHT)


class Entry(NamedTuple):
    """One class. The colour is `#rrggbb`. Read it by its fields' names, and store a legend with `legend_json`."""

    code: int
    name: str
    colour: str
    symbol: Symbol | None = None

    @property
    def drawn_as(self) -> Symbol:
        """Its symbol, or else the default one."""
        return self.symbol or Symbol()

    @property
    def rgb(self) -> tuple[int, ...]:
        """The colour as three bytes."""
        return tuple(bytes.fromhex(self.colour[1:]))


Legend = list[Entry]
"""Class maps in memory hold indices into a legend, and -1 for no-data."""


def hex_colour(rgb: Iterable[float]) -> str:
    """`#rrggbb` of values from 0 to 255."""
    return "#" + bytes(round(float(value)) for value in rgb)[:3].hex()


def is_colour(value: object) -> bool:
    """Whether something is `#rrggbb`."""
    return isinstance(value, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", value) is not None


def spare_colour(code: int) -> str:
    """A colour for a class that has none, far from those of the codes next to it."""
    return hex_colour(255 * part for part in colorsys.hsv_to_rgb(code * 0.618 % 1, 0.65, 0.9 - 0.2 * (code % 3)))


def has_own_colour(entry: Entry) -> bool:
    """Whether the user's layer gave a class its colour."""
    return entry.colour not in ("", spare_colour(entry.code))


def completed(legend: Legend, colours: Iterable[str]) -> Legend:
    """Each class in its one of the `colours`, unless it has its own."""
    pairs = zip(legend, colours, strict=True)
    return [entry if has_own_colour(entry) else entry._replace(colour=colour) for entry, colour in pairs]


def told_apart(legend: Legend) -> Legend:
    """With each colour moved as little as will set it off from those before it. Many pigments look alike."""
    taken = np.empty((0, 3))
    shifts = np.array(
        sorted(product(range(-72, 73, 18), repeat=3), key=lambda shift: np.abs(shift).sum() + 5 * np.ptp(shift))
    )
    for entry in legend:
        tried = (entry.rgb + shifts).clip(0, 255)
        squares = (tried**2).sum(1) + (taken[:40] ** 2).sum(1)[:, None] - 2 * taken[:40] @ tried.T
        taken = np.vstack([taken, tried[np.argmax((squares >= 30**2).all(0))]])
    return [entry._replace(colour=hex_colour(rgb)) for entry, rgb in zip(legend, taken, strict=True)]


def tidy(label: Any) -> str:
    """A label as a name: 1.0 is "1", stray spaces and control characters go, and a missing one is empty."""
    if pd.api.types.is_scalar(label) and pd.isna(label):
        return ""
    return tidied(str(label))


def matched(legend: Legend, others: Legend, coded: bool) -> tuple[Legend, list[int]]:
    """`legend` with those of the `others` added that it lacks, and the index of each of them in it.

    Classes match by name. Where one of two has only a number, and the others' codes are their own (`coded`), by code.
    """
    legend, indices = list(legend), []
    by_name = {meaning(entry.name): i for i, entry in enumerate(legend)}
    by_code = {entry.code: i for i, entry in enumerate(legend)}
    for other in others:
        index, same_code = by_name.get(meaning(other.name)), by_code.get(other.code)
        if index is None and code_in(other.name) is not None:
            index = by_code.get(int(other.name))
        elif index is None and coded and same_code is not None and legend[same_code].name == str(other.code):
            index = same_code
        if index is None:
            codes = {entry.code for entry in legend}
            free = next(code for code in count(max(codes - {UNKNOWN}, default=0) + 1) if code not in codes)
            code = other.code if coded and other.code not in codes else free
            index = len(legend)
            colour = spare_colour(code) if other.colour == spare_colour(other.code) else other.colour
            legend.append(other._replace(code=code, colour=colour))
        indices.append(index)
    return legend, indices


def with_unknown(legend: Legend) -> Legend:
    """And then a class for what is none of them. Its code is 254 if all others are below that."""
    name, taken = tr("unknown"), {meaning(entry.name) for entry in legend}
    code = max(UNKNOWN, *(entry.code + 1 for entry in legend))
    return [*legend, Entry(code, tr("unknown, not sampled") if meaning(name) in taken else name, "#ff00ff")]


def _stored_symbol(symbol: Symbol) -> dict[str, object]:
    sizes = {"line_weight": symbol.line_weight, "marker_size": symbol.marker_size}
    return symbol._asdict() if symbol.pattern else dict(sizes)


def legend_json(legend: Iterable[Entry]) -> str:
    """As it is stored: `[code, name, colour]` for each class, and then its symbol if it has one."""
    stored: list[list[object]] = []
    for entry in legend:
        triple = [entry.code, entry.name, entry.colour]
        stored.append([*triple, _stored_symbol(entry.symbol)] if entry.symbol else triple)
    return json.dumps(stored)


def _can_be_drawn(symbol: Symbol) -> bool:
    is_known = symbol.pattern in (None, *PATTERNS) and symbol.line in LINE_TYPES
    is_sized = all(0 <= size < np.inf for size in (symbol.line_weight, symbol.marker_size, symbol.size))
    return is_known and is_sized and LEAST_SPACING <= symbol.spacing < np.inf


def _parsed_entry(code: Any, name: Any, colour: Any, sizes: Any = None) -> Entry:
    symbol = None if sizes is None else Symbol(**sizes)
    if not is_colour(colour) or abs(int(code)) >= 2**31:
        raise ValueError
    if symbol and not _can_be_drawn(symbol):
        raise ValueError
    return Entry(int(code), tidy(name), colour, symbol)


def parsed_legend(text: str) -> Legend:
    """The legend that `legend_json` wrote. Raises `ValueError` or `TypeError` on anything else."""
    legend = [_parsed_entry(*stored) for stored in json.loads(text)]
    codes = {entry.code for entry in legend}
    if not 0 < len(codes) == len(legend) <= MOST_CLASSES + 1:
        raise ValueError
    return legend


def check_count(count: int, source: str) -> None:
    """Refuse more classes than any painting has."""
    if count > MOST_CLASSES:
        raise UserError(
            "{source} has more than {most} different values, so they cannot be classes.",
            source=source,
            most=MOST_CLASSES,
        )
