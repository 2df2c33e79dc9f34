"""Every click counts: which samples the map is held to, and which contradict their class."""

from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.segmentation.painting import HeldOut
from ..framework.messages import tr
from .pins import Pins
from .training_set import Samples

MOST_NAMED = 10


def contradicting(groups: Array, held_out: HeldOut) -> Array:
    """The index of one such sample in each click, stroke or polygon that mostly contradicts its class."""
    odd = held_out.contradicts & (np.bincount(groups, held_out.contradicts) > np.bincount(groups) / 2)[groups]
    return np.flatnonzero(odd)[np.unique(groups[odd], return_index=True)[1]]


def _point_out(samples: Samples, held_out: HeldOut, firsts: Array) -> None:
    training, (owners, rows, columns) = samples.training, samples.located()
    named = []
    for i in firsts[:MOST_NAMED]:
        raster = samples.pictures[owners[i]].raster
        x, y = raster.grid.transform @ (columns[i] + 0.5, rows[i] + 0.5)
        digits = max(int(np.ceil(-np.log10(abs(raster.grid.transform.determinant)) / 2)), 0)
        place = f"{x:.{digits}f}, {y:.{digits}f}" + f" ({Path(raster.name).name})" * (len(samples.pictures) > 1)
        name, other = (samples.legend[label].name for label in (training.labels[i], held_out.chances[i].argmax()))
        named.append(tr("'{name}' at {place} looks like '{other}'", name=name, place=place, other=other))
    samples.pictures[0].raster.workspace.progress.note(
        "Samples that contradict their class: {count}. {named}. Each of them affects the map only at its own place. "
        "If it is right, sample more places like it. If it is wrong, rename or remove it.",
        count=len(firsts),
        named="; ".join(named),
    )


def pinned(samples: Samples, held_out: HeldOut | None = None) -> Pins:
    """The clicks; and the strokes and polygons that mostly contradict their class, of which the user is told.

    Other strokes and polygons only teach, since a rough one covers lines and flecks that it does not mean.
    """
    training, (owners, rows, columns) = samples.training, samples.located()
    chosen = np.bincount(training.groups)[training.groups] == 1
    if held_out and len(odd := contradicting(training.groups, held_out)):
        chosen |= np.isin(training.groups, training.groups[odd])
        _point_out(samples, held_out, odd)
    masks = (chosen & (owners == index) for index in range(len(samples.pictures)))
    pairs = zip(samples.pictures, masks, strict=True)
    return Pins.joined([Pins.at(picture, rows[own], columns[own], training.labels[own]) for picture, own in pairs])
