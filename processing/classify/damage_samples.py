"""Samples of a condition survey: one class for all sound surface, and one for each kind of damage or overlap of two."""

from dataclasses import replace

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ..framework.messages import UserError, tr
from ..framework.parameters import LEGENDS
from ..vector.damage import first_names, is_sound, kinds_in, symbolised
from ..vector.layers import Note
from ..vector.legend import Entry, Legend
from ..vector.legend_files import read_legend, spelling
from ..vector.samples import Marks

LEAST_OVERLAP = 0.25
"""The share of the smaller of two samples that must lie on the other, for the overlap to have been meant."""


def _known(legend: Legend, source: str) -> list[bool]:
    kinds = read_legend(source)
    return [any(spelling(kind) in kinds for kind in kinds_in(entry.name)) for entry in legend]


def likeliest_legend(legend: Legend) -> str:
    """The built-in legend that has most of these classes."""
    return max(LEGENDS, key=lambda source: sum(_known(legend, source)))


def _sound_classes(legend: Legend, source: str, note: Note) -> Array:
    """Those that are named as sound or, if none is, those that are no damage of any legend, such as the paints."""
    sound = np.array([is_sound(entry.name) for entry in legend])
    if not sound.any():
        sound = ~np.any([_known(legend, one) for one in (source, *LEGENDS)], 0)
        if sound.any() and not sound.all():
            names = ", ".join(entry.name for entry, chosen in zip(legend, sound, strict=True) if chosen)
            note("No class is named 'sound', so these were taken for sound surface: {names}.", names=names)
    if sound.all() or not sound.any():
        raise UserError(
            "The samples must show both sound surface and damage, and their classes are: {names}. Name those on sound "
            "surface 'sound', and the others after their kind of damage.",
            names=", ".join(entry.name for entry in legend[:20]),
        )
    return sound


def _in_first_words(names: list[str], source: str) -> list[str]:
    """With each kind under the first of its synonyms that is used, in overlaps too."""
    kinds = [kind for name in names for kind in kinds_in(name)]
    firsts = dict(zip(kinds, first_names(kinds, source), strict=True))
    return [" + ".join(dict.fromkeys(firsts[kind] for kind in kinds_in(name))) for name in names]


def _overlaps(marks: Marks) -> tuple[Array, Array, Array]:
    """Pairs of samples of different kinds that lie on one another, and each sample as an area. Label 0 is sound."""
    areas = np.where(shapely.get_dimensions(marks.parts) < 2, shapely.buffer(marks.parts, 1.5), marks.parts)
    areas = shapely.make_valid(areas)
    one, other = shapely.STRtree(areas).query(areas, "intersects")
    differ = (marks.labels[one] != marks.labels[other]) & (marks.labels[one] > 0) & (marks.labels[other] > 0)
    one, other = one[differ], other[differ]
    shared = shapely.area(shapely.intersection(areas[one], areas[other]))
    meant = shared >= LEAST_OVERLAP * np.minimum(shapely.area(areas[one]), shapely.area(areas[other]))
    return one[meant], other[meant], areas


def _with_overlaps(marks: Marks, names: list[str]) -> Marks:
    """What two kinds share is cut out of both, and becomes a class of its own. Its name is added to `names`."""
    ones, others, areas = _overlaps(marks)
    if not len(ones):
        return marks
    whole = shapely.make_valid(marks.parts)
    parts, shared, labels = whole.copy(), [], []
    for one, other in zip(ones, others, strict=True):
        parts[one] = shapely.difference(parts[one], areas[other])
        if (shapely.area(areas[one]), one) < (shapely.area(areas[other]), other):
            pair = sorted(marks.labels[[one, other]])
            name = " + ".join(dict.fromkeys(kind for label in pair for kind in kinds_in(names[label])))
            names += [name] * (name not in names)
            shared.append(shapely.intersection(whole[one], areas[other]))
            labels.append(names.index(name))
    pieces, owners = shapely.get_parts([*parts, *shared], return_index=True)
    kept = ~shapely.is_empty(pieces)
    return replace(marks, parts=pieces[kept], labels=np.r_[marks.labels, labels][owners[kept]])


def _with_symbols(legend: Legend, source: str, note: Note) -> Legend:
    """An overlap is shown as the last of its kinds that has no class of its own, or else in a darker colour."""
    kinds = {spelling(kind): kind for entry in legend for kind in kinds_in(entry.name)}
    drawn = dict(zip(kinds, symbolised([Entry(0, kind, "") for kind in kinds.values()], source, note), strict=True))
    alone, entries = {spelling(entry.name) for entry in legend}, []
    for entry in legend:
        own = list(map(spelling, kinds_in(entry.name)))
        shown = drawn[next((kind for kind in reversed(own) if kind not in alone), own[-1])]
        darker = "#" + bytes(part * 3 // 5 for part in shown.rgb).hex()
        is_mixed = len(own) > 1 and set(own) <= alone
        entries.append(entry._replace(colour=darker if is_mixed else shown.colour, symbol=shown.symbol))
    return entries


def damage_marks(marks: list[Marks], source: str | None, note: Note) -> list[Marks]:
    """Each image's samples under one legend, whose first class is sound surface, with the symbols of `source`."""
    given = marks[0].legend
    source = source or likeliest_legend(given)
    sound = _sound_classes(given, source, note)
    first = given[sound.argmax()]
    name = first.name if sound.sum() == 1 and is_sound(first.name) else tr("sound")
    meant = np.where(sound, name, _in_first_words([entry.name for entry in given], source)).tolist()
    names = list(dict.fromkeys([name, *meant]))
    legend = [given[meant.index(one)]._replace(name=one) for one in names]
    relabelled = np.array([names.index(one) for one in meant])
    marks = [_with_overlaps(replace(own, labels=relabelled[own.labels]), names) for own in marks]
    last = max(entry.code for entry in given)
    legend += [Entry(last + number, name, "") for number, name in enumerate(names[len(legend) :], 1)]
    used = np.unique(np.concatenate([[0], *(own.labels for own in marks)]))
    kept = [replace(own, legend=legend).of_classes(used) for own in marks]
    legend = _with_symbols(kept[0].legend, source, note)
    return [replace(own, legend=legend) for own in kept]
