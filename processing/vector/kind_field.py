"""The field that holds the kinds in a user's own condition survey, where `name` may only number the patches."""

import re

import geopandas as gpd
import pandas as pd

from ..framework.names import code_in
from ..framework.parameters import LEGENDS
from .damage import GENERAL_KIND_FIELDS, KIND_FIELDS, is_sound, kinds_in
from .labels import CODE_FIELDS, NAME_FIELDS, OTHER_PROGRAMS, field_named
from .legend import tidy
from .legend_files import read_legend, spelling

_SAMPLED = 200


def _words(values: pd.Series) -> list[str]:
    """Of the first features that have any."""
    return [word for word in map(tidy, values.dropna().head(_SAMPLED)) if word]


def _are_numbered(names: list[str]) -> bool:
    """As P1, P2 and P3 are."""
    return len({name for name in names if re.search(r"\d", name)}) > 0.8 * len(names)


def _known_share(names: list[str]) -> float:
    """Of those that are sound, or are a kind in a built-in legend."""
    known = {name for source in LEGENDS for name in read_legend(source)}
    return sum(is_sound(name) or spelling(kinds_in(name)[0]) in known for name in names) / max(len(names), 1)


def kind_field(layer: gpd.GeoDataFrame) -> str | None:
    """None if the usual fields for a class will do."""
    usual = field_named(layer, *NAME_FIELDS, *CODE_FIELDS, *OTHER_PROGRAMS)
    if (found := field_named(layer, *KIND_FIELDS)) or not usual:
        return found or field_named(layer, *GENERAL_KIND_FIELDS)
    names = _words(layer[usual])
    if _known_share(names):
        return None
    is_numbered = _are_numbered(names)
    if general := field_named(layer, *GENERAL_KIND_FIELDS):
        kinds = _words(layer[general])
        if _known_share(kinds) or (is_numbered and any(code_in(kind) is None for kind in kinds)):
            return general
    others = [str(field) for field in layer if field != layer.geometry.name] if is_numbered else []
    return next((field for field in others if _known_share(_words(layer[field])) > 0.5), None)
