"""Telling an edited `class` from the code that another map gave, in a layer that several maps were merged into.

One feature looks the same either way. But an edit contradicts the rest of its own map, while a map that has other
codes agrees with itself.
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from .edited_labels import Label

Cause = Literal["edit", "merge", "doubt"]


def _joined(geometries: Array) -> Array:
    """A number for each feature. Those that a chain of shared vertices joins have the same one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    xy, owners = shapely.get_coordinates(geometries, return_index=True)
    vertices, distinct = pd.factorize(xy[:, 0] + 1j * xy[:, 1], use_na_sentinel=False)
    size = len(geometries) + len(distinct)
    links = coo_array((np.ones(len(owners), bool), (owners, len(geometries) + vertices)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][: len(geometries)])


def _overlap(geometries: Array, others: Array) -> bool:
    """Whether some of the `geometries` lie on the `others`, as the polygons of one map never do."""
    return bool(shapely.STRtree(shapely.point_on_surface(geometries)).query(others, "contains").size)


def _contradict(labels: Iterable[Label]) -> bool:
    """Whether a paint has two codes, or a code two paints. Editing a name does neither, since the colour stays."""
    distinct = set(labels)
    if len({(label.name, label.colour) for label in distinct}) < len(distinct):
        return True
    return any(
        one.code == other.code and one.name != other.name and (one.colour != other.colour or not one.colour)
        for one in distinct
        for other in distinct
    )


def _of_several_colours(labels: Iterable[Label]) -> set[str]:
    """The names that were measured on several photographs. A colour that an edit took to another name is no sign."""
    paints = pd.DataFrame([label for label in set(labels) if label.colour], columns=Label._fields)
    paints = paints.drop_duplicates(["name", "colour"]).drop_duplicates("colour", keep=False)
    return set(paints["name"][paints["name"].duplicated()])


def cause_of_renaming(
    labels: Sequence[Label], settled: Sequence[Label], renamed: Array, geometries: Array, files: Sequence[str]
) -> Cause:
    """Why the codes of the `renamed` features stand for other classes than their names say.

    `settled` are the labels with every such code taken for an edit. `files` say where each feature came from, if the
    layer tells.
    """
    whole = np.array([label.code is not None and bool(label.name) for label in labels])
    if not _contradict(compress(labels, whole)):
        return "edit"
    agreeing = {label for label, found in zip(labels, settled, strict=True) if label == found}
    usual_paints = {(label.name, label.colour) for label in agreeing}
    measured_again = _of_several_colours([*agreeing, *compress(labels, renamed)])
    is_stated = len(set(files)) > 1
    maps = np.unique(files, return_inverse=True)[1] if is_stated else _joined(geometries)
    causes: set[Cause] = set()
    of_other_maps: set[Label] = set()
    undecided: list[tuple[set[Label], Cause]] = []
    for number in np.unique(maps[renamed]):
        own = whole & (maps == number)
        held = set(compress(labels, own))
        odd = set(compress(labels, own & renamed))
        names = {label.name for label in held}
        is_usual = any((label.name, label.colour) in usual_paints for label in odd)
        has_own_colours = bool(names & measured_again) and not is_usual
        if _contradict(held):
            may_be_two = has_own_colours or _overlap(geometries[own & renamed], geometries[own & ~renamed])
            causes.add("doubt" if may_be_two and not is_stated else "edit")
        elif is_stated or has_own_colours or len({label.name for label in odd}) > 1:
            causes.add("merge")
            of_other_maps |= held
        else:
            undecided.append((odd, "edit" if len(names) == 1 else "doubt"))
    # What a mask has cut off from a map goes with that map.
    causes |= {cause for odd, cause in undecided if not odd <= of_other_maps}
    return causes.pop() if len(causes) == 1 else "doubt"
