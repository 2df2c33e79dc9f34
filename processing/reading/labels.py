"""The classes that a layer's features name."""

from collections import Counter
from collections.abc import Callable

import geopandas as gpd
import numpy as np

from ...algorithms.kernel import Array
from ..messages import UserError, later
from .legend import Entry, Legend, check_count, code_in, is_colour, meaning, spare_colour, tidy


def field_named(layer: gpd.GeoDataFrame, *wanted: str) -> str | None:
    """The first of these fields that the layer has, in any case."""
    fields = [str(column) for column in layer.columns if column != layer.geometry.name]
    return next(
        (field for name in wanted for field in sorted(fields, key=name.__ne__) if field.casefold() == name.casefold()),
        None,
    )


def class_field(layer: gpd.GeoDataFrame, wanted: str | None, source: str) -> str:
    """The field that is `wanted`, or else the one that plainly holds the class."""
    fields = [str(column) for column in layer.columns if column != layer.geometry.name]
    others = [field for field in fields if field.casefold() not in ("id", "fid", "objectid")]
    usual = [
        field for name in ("name", "class") if (field := field_named(layer, name)) and any(map(tidy, layer[field]))
    ]
    found = field_named(layer, wanted) if wanted else next(iter(usual), others[0] if len(others) == 1 else None)
    if found:
        return found
    text = (
        later("{source} has no field '{wanted}'. Its fields are: {fields}.")
        if wanted
        else later("Say which field of {source} holds the class. Its fields are: {fields}.")
    )
    raise UserError(text, source=source, wanted=wanted, fields=", ".join(fields) or "-")


def _companions(
    layer: gpd.GeoDataFrame, field: str | None, labels: Array, usable: Callable[[str], bool]
) -> list[str] | None:
    """Another field's value for each class, if it has just one for each."""
    if not field:
        return None
    found: list[set[str]] = [set() for _ in range(labels.max() + 1)]
    for label, value in set(zip(labels[labels >= 0].tolist(), map(tidy, layer[field][labels >= 0]), strict=True)):
        found[label] |= {value} if usable(value) else set()
    return [values.pop() for values in found] if all(len(values) == 1 for values in found) else None


def _colours(layer: gpd.GeoDataFrame, labels: Array, codes: list[int]) -> list[str]:
    """Each class's commonest colour: a polygon that was given another class in QGIS still has its old one."""
    field = field_named(layer, "colour", "color")
    counts = (
        Counter(pair for pair in zip(labels.tolist(), layer[field], strict=True) if is_colour(pair[1]))
        if field
        else Counter()
    )
    commonest = dict(pair for pair, _ in reversed(counts.most_common()))
    return [commonest.get(i, spare_colour(code)) for i, code in enumerate(codes)]


def read_labels(
    layer: gpd.GeoDataFrame, field: str | None, source: str, key: Callable[[str], str] = meaning
) -> tuple[Legend, Array, bool]:
    """The legend, each feature's index in it (-1 for an empty label), and whether the layer gave the codes.

    Labels with one `key` are one class.

    Whole numbers keep their values. Names and codes are completed from the fields `name` and `class` where those
    agree with the labels, and colours from `colour`; otherwise names get the codes 1, 2, 3 in alphabetical order.
    """
    field = class_field(layer, field, source)
    texts = [tidy(label) for label in layer[field]]
    spellings = {key(text): text for text in reversed(dict.fromkeys(texts)) if text}
    if not spellings:
        raise UserError(
            "The field '{field}' of {source} is empty. Enter each feature's class there.", field=field, source=source
        )
    check_count(len(spellings), source)
    order = {name: i for i, name in enumerate(sorted(spellings, key=lambda name: (code_in(name) or 0, name)))}
    labels, names = np.array([order[key(text)] if text else -1 for text in texts]), [spellings[name] for name in order]
    numbers = names
    if all(code_in(name) is not None for name in names):
        given = _companions(layer, field_named(layer, "name"), labels, bool)
        names = given if given and len(set(map(key, given))) == len(names) else names
    else:
        numbers = _companions(layer, field_named(layer, "class"), labels, lambda text: code_in(text) is not None) or []
    coded = len({int(number) for number in numbers}) == len(names)
    codes = [int(number) for number in numbers] if coded else list(range(1, len(names) + 1))
    colours = _colours(layer, labels, codes)
    by_code = np.argsort(codes)
    return [Entry(codes[i], names[i], colours[i]) for i in by_code], np.append(np.argsort(by_code), -1)[labels], coded
