"""Fitting a layer to a shapefile's limits, which count bytes and not characters."""

from collections.abc import Callable, Iterable
from itertools import count

import geopandas as gpd

from ..framework.messages import UserError

NAME_BYTES = 10
VALUE_BYTES = 254


def _cut(text: str, size: int) -> str:
    """As many whole characters as fit in `size` bytes of UTF-8."""
    return text.encode()[:size].decode(errors="ignore")


def short_names(fields: Iterable[str]) -> dict[str, str]:
    """A distinct name that fits, for each field. Those that fit already have the first claim to theirs."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for field in sorted(fields, key=lambda field: len(field.encode()) > NAME_BYTES):
        endings = ("" if number == 1 else str(number) for number in count(1))
        candidates = (_cut(field, NAME_BYTES - len(ending)).rstrip() + ending for ending in endings)
        names[field] = next(name for name in candidates if name.casefold() not in taken)
        taken.add(names[field].casefold())
    return names


def _is_too_long(value: object) -> bool:
    return isinstance(value, str) and len(value.encode()) > VALUE_BYTES


def fitted_to_shapefile(layer: gpd.GeoDataFrame, note: Callable[..., None]) -> gpd.GeoDataFrame:
    """The layer with its names and texts cut between characters. `note` is told what was cut."""
    if layer.geom_type.dropna().str.removeprefix("Multi").nunique() > 1:
        raise UserError("A shapefile cannot mix points, lines and polygons. Write a GeoPackage instead.")
    layer = layer.copy()
    fields = [field for field in layer if field != layer.geometry.name]
    for field in fields:
        too_long = layer[field].map(_is_too_long).to_numpy(bool)
        if too_long.any():
            layer.loc[too_long, field] = [_cut(text, VALUE_BYTES) for text in layer.loc[too_long, field]]
            note("Long texts in '{field}' were cut to fit a shapefile. A GeoPackage keeps them whole.", field=field)
    renamed = {field: name for field, name in short_names(fields).items() if name != field}
    if renamed:
        names = ", ".join(f"{field} → {name}" for field, name in renamed.items())
        note("These fields were renamed to fit a shapefile: {names}. A GeoPackage keeps them whole.", names=names)
    return layer.rename(columns=renamed)
