"""A drawing of damage, made ready to be drawn with symbols."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from ..framework.messages import later, tr
from ..vector.damage import first_names, is_sound, symbolised, weight_factor, with_patterns
from ..vector.layers import Note
from ..vector.legend import POLYGON, Entry
from .drawing import Drawing

HIDDEN = 0.01
"""If more than this share of the polygons lie on those of another class, fills would hide one another."""
_SAMPLED = 2000


def _overlaps(drawing: Drawing) -> bool:
    """Judged by a point inside each of an even sample of the polygons."""
    polygons, labels = drawing.polygons, drawing.labels[drawing.dimensions == POLYGON]
    sample = slice(None, None, len(polygons) // _SAMPLED + 1)
    points = shapely.point_on_surface(polygons[sample])
    over, under = shapely.STRtree(points).query(polygons, "contains")
    return len(np.unique(under[labels[over] != labels[sample][under]])) > HIDDEN * len(points)


def with_one_class_each(drawing: Drawing, legend: str | None) -> Drawing:
    """Classes whose names differ only in spelling, or mean one kind in a `legend`, become the first of them."""
    names = first_names([entry.name for entry in drawing.legend], legend)
    labels, kept = pd.factorize(np.array(names, object))
    return replace(drawing, legend=[drawing.legend[names.index(name)] for name in kept], labels=labels[drawing.labels])


def with_symbols(drawing: Drawing, legend: str | None, note: Note) -> Drawing:
    """With a legend's symbols, and one class for all the names of a kind.

    Without a legend, a drawing keeps its own symbols, and gets patterns only if its classes overlap.
    """
    if legend:
        drawing = with_one_class_each(drawing, legend)
        return replace(drawing, legend=symbolised(drawing.legend, legend, note))
    if not drawing.has_symbols:
        if not _overlaps(drawing):
            return drawing
        note(later("Classes overlap, so they are drawn with patterns. To choose these, give a 'legend'."))
    return replace(drawing, legend=with_patterns(drawing.legend))


def _graded(entry: Entry, severity: str, factor: float | None) -> Entry:
    symbol = entry.drawn_as
    return entry._replace(
        name=tr("{kind} ({severity})", kind=entry.name, severity=severity) if severity else entry.name,
        symbol=symbol._replace(line_weight=symbol.line_weight * (factor or 1)),
    )


def as_condition_map(drawing: Drawing, note: Note) -> Drawing:
    """Without the sound surface, and with a class for each kind and severity, whose pen is the heavier the worse it is.

    Sound surface still counts towards the extent.
    """
    sound = np.array([is_sound(entry.name) for entry in drawing.legend], bool)[drawing.labels]
    severities, which = drawing.severities
    factors = [weight_factor(severity) for severity in severities]
    if strange := [severity for severity, factor in zip(severities, factors, strict=True) if severity and not factor]:
        text = later(
            "Only slight, moderate and severe, or 1, 2 and 3, have line weights of their own. All are drawn alike, "
            "since there are these severities too: {names}."
        )
        note(text, names=", ".join(strange[:20]))
        factors = [None] * len(factors)
    pairs, labels = np.unique(np.c_[drawing.labels, which][~sound], axis=0, return_inverse=True)
    legend = [_graded(drawing.legend[label], severities[grade], factors[grade]) for label, grade in pairs.tolist()]
    if len({entry.code for entry in legend}) < len(legend):
        legend = [entry._replace(code=code) for code, entry in enumerate(legend, 1)]
    return replace(
        drawing,
        geometries=drawing.geometries[~sound],
        labels=labels.ravel(),
        legend=legend,
        attributes=None if drawing.attributes is None else drawing.attributes[~sound],
        filled=False,
        surface=shapely.box(*drawing.extent),
    )
