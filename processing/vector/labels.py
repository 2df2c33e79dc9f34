"""The classes that a layer's features name."""

import re
from collections.abc import Callable
from itertools import count

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from ..framework.messages import UserError, later
from ..framework.names import code_in, meaning
from ..framework.punctuation import half_width
from .edited_labels import Label, Trusted, commonest, reconciled
from .layer_styles import stated_legend
from .layers import Note
from .legend import LINE, POLYGON, Entry, Legend, check_count, hex_colour, is_colour, spare_colour, tidy
from .merged_maps import cause_of_renaming

NAME_FIELDS = ("classname", "class_name", "name")
CODE_FIELDS = ("classvalue", "class_value", "class")
OTHER_PROGRAMS = ("label", "layer")
"""Where labelme and CAD have the class."""
_COLOUR_FIELDS = ("colour", "color")
_NEVER_THE_CLASS = ("id", "fid", "objectid", "image", "shape_length", "shape_leng", "shape_area")


def _fields(layer: gpd.GeoDataFrame) -> list[str]:
    return [str(column) for column in layer.columns if column != layer.geometry.name]


def field_named(layer: gpd.GeoDataFrame, *wanted: str) -> str | None:
    """The first of these fields that the layer has, in any case."""
    fields = _fields(layer)
    return next(
        (field for name in wanted for field in sorted(fields, key=name.__ne__) if field.casefold() == name.casefold()),
        None,
    )


def _filled(layer: gpd.GeoDataFrame, *wanted: str) -> str | None:
    """The first of these fields that holds anything."""
    fields = filter(None, (field_named(layer, name) for name in wanted))
    return next((field for field in fields if any(map(tidy, layer[field]))), None)


def _texts(layer: gpd.GeoDataFrame, field: str | None) -> list[str]:
    if field is None:
        return [""] * len(layer)
    index, values = pd.factorize(layer[field].astype(str).where(layer[field].notna(), ""))
    texts = [tidy(value) for value in values]
    return [texts[i] for i in index]


def _are_codes(texts: list[str]) -> bool:
    return any(texts) and all(code_in(text) is not None for text in set(texts) if text)


def _has(layer: gpd.GeoDataFrame, dimension: int) -> bool:
    return dimension in shapely.get_dimensions(layer.geometry.to_numpy())


def _is_measured(layer: gpd.GeoDataFrame) -> bool:
    """Whether it has the field `area`, or for lines `length`, as our own layers do."""
    return bool(field_named(layer, "area") or (field_named(layer, "length") and _has(layer, LINE)))


def _names_features(layer: gpd.GeoDataFrame, name_field: str, code_field: str) -> bool:
    """Whether the names tell features apart, as P0, P1 and P2 do, while the other field holds their class."""
    pairs = [pair for pair in zip(_texts(layer, name_field), _texts(layer, code_field), strict=True) if all(pair)]
    if not pairs or name_field.casefold() != "name":
        return False
    names, classes = ({meaning(pair[side]) for pair in set(pairs)} for side in (0, 1))
    nested = len({(meaning(name), meaning(kind)) for name, kind in set(pairs)}) == len(names)
    repeated = 2 * len(names) <= len(pairs)
    coded = _are_codes(list(classes))
    is_ours = _is_measured(layer) or (nested and len(names) == len(classes))
    if coded and field_named(layer, "colour") and is_ours:
        return False
    numbered = sum(bool(re.search(r"\d", name)) for name in names) > 0.8 * len(names)
    if numbered and repeated:
        return not nested and (not coded or len(set(pairs)) > 0.8 * len(pairs))
    return numbered or (not repeated and 1 < len(classes) <= len(names) * (0.5 if coded else 0.99))


def class_field(layer: gpd.GeoDataFrame, wanted: str | None, source: str) -> str:
    """The field that is `wanted`, or else the one that plainly holds the class."""
    if wanted:
        found = field_named(layer, wanted)
    else:
        names, codes = _filled(layer, *NAME_FIELDS), _filled(layer, *CODE_FIELDS)
        if names and codes and _names_features(layer, names, codes):
            return codes
        others = [field for field in _fields(layer) if field.casefold() not in _NEVER_THE_CLASS]
        # QGIS's "Merge vector layers" adds `layer` and `path`, which say only where a feature came from.
        foreign = None if field_named(layer, "path") else _filled(layer, *OTHER_PROGRAMS)
        found = names or codes or foreign or (others[0] if len(others) == 1 else None)
    if found:
        return found
    text = (
        later("{source} has no field '{wanted}'. Its fields are: {fields}.")
        if wanted
        else later("Say which field of {source} holds the class. Its fields are: {fields}.")
    )
    raise UserError(text, source=source, wanted=wanted, fields=", ".join(_fields(layer)) or "-")


def _typed_colour(text: str) -> str:
    """`#rrggbb` of that, of `#rgb`, or of red, green and blue with commas; or nothing. Digits alone may be a code."""
    text = half_width(text).lower()
    if re.fullmatch(r"#[\da-f]{3}", text):
        return "#" + "".join(2 * digit for digit in text[1:])
    if re.fullmatch(r"\d{1,3}( ?, ?\d{1,3}){2,3}", text) and max(rgb := list(map(int, text.split(",")))) < 256:
        return hex_colour(rgb)
    text = text if text.startswith("#") or text.isdigit() else f"#{text}"
    return text if is_colour(text) else ""


def _colours(layer: gpd.GeoDataFrame, note: Note | None) -> list[str]:
    """From `colour`, or from the three fields of ArcGIS's training samples."""
    field = field_named(layer, *_COLOUR_FIELDS)
    channels = [field_named(layer, name) for name in ("red", "green", "blue")]
    if not field and all(channels) and field_named(layer, "classname", "classvalue"):
        values = layer[channels].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
        return [hex_colour(rgb) if ((rgb >= 0) & (rgb <= 255)).all() else "" for rgb in values]
    texts = _texts(layer, field)
    colours = {text: _typed_colour(text) for text in dict.fromkeys(texts)}
    if note and (odd := [text for text, colour in colours.items() if text and not colour]):
        text = later("These colours were not understood, and were ignored: {colours}. Write a colour as #rrggbb.")
        note(text, colours=", ".join(odd[:5]))
    return [colours[text] for text in texts]


def _renamed(labels: list[Label], settled: list[Label], key: Callable[[str], str]) -> Array:
    """Which features are given another class than their name says."""
    keys = {name: key(name) for name in {label.name for label in labels + settled}}
    pairs = zip(labels, settled, strict=True)
    return np.array([bool(own.name) and keys[own.name] != keys[found.name] for own, found in pairs])


def _trusted_field(
    layer: gpd.GeoDataFrame, labels: list[Label], styled: Legend, key: Callable[[str], str], source: str
) -> Trusted:
    """The edited one; or the name, where maps were merged that each have their own codes."""
    settled = reconciled(labels, "edit", styled, key)
    renamed = _renamed(labels, settled, key)
    if not renamed.any():
        return "edit"
    # QGIS's "Merge vector layers" adds `path`.
    files = _texts(layer, field_named(layer, "path") if field_named(layer, "layer") else None)
    cause = cause_of_renaming(labels, settled, renamed, layer.geometry.to_numpy(), files)
    if cause == "doubt":
        raise UserError(
            "In {source}, the fields 'class' and 'name' disagree for {count} of the features. If you edited 'class', "
            "give 'class_field' as class. If you merged maps whose codes differ, give it as name.",
            source=source,
            count=np.count_nonzero(renamed),
        )
    return "name" if cause == "merge" else "edit"


def feature_labels(
    layer: gpd.GeoDataFrame,
    field: str,
    source: str,
    key: Callable[[str], str] = meaning,
    chosen: bool = True,
    note: Note | None = None,
) -> list[Label]:
    """Each feature's class by `field`, completed from the layer's other field of names or of codes.

    Unless the user has `chosen` the field, that other one stands in where this is empty, or where it alone was edited.
    `note` is told how many features get another class than their name says.
    """
    texts, colours = _texts(layer, field), _colours(layer, None if field.casefold() in _COLOUR_FIELDS else note)
    by_code = _are_codes(texts)
    other = _filled(layer, *(NAME_FIELDS if by_code else CODE_FIELDS))
    codes, names = (texts, _texts(layer, other)) if by_code else (_texts(layer, other), texts)
    if not other or not _are_codes(codes) or _are_codes(names) or (by_code and _names_features(layer, other, field)):
        rows = zip(texts, colours, strict=True)
        return [Label(code_in(text) if by_code else None, text, colour) for text, colour in rows]
    numbers = {code: code_in(code) for code in set(codes)}
    labels = [Label(numbers[code], name, colour) for code, name, colour in zip(codes, names, colours, strict=True)]
    if not {field.casefold(), other.casefold()} <= {*NAME_FIELDS, *CODE_FIELDS}:
        return _if_one_to_one(labels, texts, by_code, key)
    check_count(min(len(set(codes)), len(set(names))) - 1, source)
    # QGIS shows our polygons and lines by `class`, and our points by `name`.
    is_drawing = _has(layer, POLYGON) or (_has(layer, LINE) and _is_measured(layer))
    shown_by_code = is_drawing and (field if by_code else other).casefold() == "class"
    is_ours = shown_by_code and _is_measured(layer)
    styled = stated_legend(source) if is_ours else []
    # In a layer of the user's own, several names under one code are kinds of one group, and not edits.
    may_be_edited = is_ours or (shown_by_code and len({*names, ""}) <= len({*codes, ""}))
    trusted: Trusted = "code" if by_code else "name"
    if not chosen and not by_code and may_be_edited and (styled or any(colours)):
        trusted = _trusted_field(layer, labels, styled, key, source)
        if note and trusted == "name":
            note(later("The layer holds maps whose codes differ, so each feature's class was taken from its 'name'."))
    settled = reconciled(labels, trusted, styled, key)
    renamed = np.count_nonzero(_renamed(labels, settled, key))
    if note and renamed:
        text = later(
            "Features given the class of their code, which is not the one that their name says: {count}. To go by "
            "the names, give 'class_field' as {field}."
        )
        note(text, count=renamed, field=other if by_code else field)
    labels = settled
    if trusted == "name" and any(code and label.code is None for code, label in zip(codes, labels, strict=True)):
        labels = [label._replace(code=None) for label in labels]  # The codes do not give each name its own.
    return [label if text or not chosen else Label(None, "", "") for label, text in zip(labels, texts, strict=True)]


def _if_one_to_one(labels: list[Label], texts: list[str], by_code: bool, key: Callable[[str], str]) -> list[Label]:
    """A field of the user's own may class the features quite otherwise than `name` or `class` does."""
    pairs = {(label.code, key(label.name)) for label, text in zip(labels, texts, strict=True) if text}
    codes, names = ({pair[side] for pair in pairs} - {None, ""} for side in (0, 1))
    agree = len(pairs) == len(codes) == len(names)
    return [
        label if agree and text else Label(label.code if by_code else None, text, label.colour)
        for label, text in zip(labels, texts, strict=True)
    ]


def read_labels(
    layer: gpd.GeoDataFrame,
    field: str | None,
    source: str,
    key: Callable[[str], str] = meaning,
    note: Note | None = None,
) -> tuple[Legend, Array, bool]:
    """The legend, each feature's index in it (-1 for an empty label), and whether the layer gave the codes.

    Labels with one `key` are one class. Codes that the layer gives are kept, and names without one get the next
    codes in alphabetical order.
    """
    found = class_field(layer, field, source)
    labels = feature_labels(layer, found, source, key, chosen=bool(field), note=note)
    keys = {name: key(name) for name in {label.name for label in labels} if name}
    members: dict[str, list[Label]] = {}
    for label in labels:
        if label.name:
            members.setdefault(keys[label.name], []).append(label)
    if not members:
        raise UserError(
            "The field '{field}' of {source} is empty. Enter each feature's class there.", field=found, source=source
        )
    check_count(len(members), source)
    codes = {name: own[0].code for name, own in members.items() if own[0].code is not None}
    coded = len(set(codes.values())) == len(codes) > 0
    codes = codes if coded else {}
    spare = count(max(codes.values(), default=0) + 1)
    for name in sorted(members.keys() - codes.keys(), key=lambda name: (code_in(name) or 0, name)):
        codes[name] = next(spare)
    index = {name: i for i, name in enumerate(sorted(codes, key=codes.__getitem__))}
    colours = {name: commonest(label.colour for label in own) for name, own in members.items()}
    legend = [Entry(codes[name], members[name][0].name, colours[name] or spare_colour(codes[name])) for name in index]
    return legend, np.array([index[keys[label.name]] if label.name else -1 for label in labels]), coded
