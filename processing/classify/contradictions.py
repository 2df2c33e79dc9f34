"""Every click counts: which samples the map is held to, and which contradict their class."""

from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.segmentation.painting import HeldOut
from ..framework.messages import tr
from .pins import Pins
from .training_set import Samples

MOST_NAMED = 10


def _point_out(samples: Samples, held_out: HeldOut, odd: Array) -> None:
    """Note the features to which the `odd` samples belong."""
    training, (owners, rows, columns) = samples.training, samples.located()
    firsts = np.flatnonzero(odd)[np.unique(training.groups[odd], return_index=True)[1]]
    named = []
    for i in firsts[:MOST_NAMED]:
        raster = samples.pictures[owners[i]].raster
        x, y = raster.grid.transform @ (columns[i] + 0.5, rows[i] + 0.5)
        digits = max(int(np.ceil(-np.log10(abs(raster.grid.transform.determinant)) / 2)), 0)
        place = f"{x:.{digits}f}, {y:.{digits}f}" + f" ({Path(raster.name).name})" * (len(samples.pictures) > 1)
        name, other = (samples.legend[label].name for label in (training.labels[i], held_out.chances[i].argmax()))
        named.append(tr("'{name}' at {place} looks like '{other}'", name=name, place=place, other=other))
    samples.pictures[0].raster.workspace.progress.note(
        "Samples that contradict their class: {count}. {named}. Each holds at its own place only. If it is right, "
        "sample more places like it; if not, rename or remove it.",
        count=len(firsts),
        named="; ".join(named),
    )


def pinned(samples: Samples, held_out: HeldOut | None = None) -> Pins:
    """The clicks; and the strokes and polygons that mostly contradict their class, of which the user is told.

    Other strokes and polygons only teach, since a rough one covers lines and flecks that it does not mean.
    """
    training, (owners, rows, columns) = samples.training, samples.located()
    sizes = np.bincount(training.groups)[training.groups]
    chosen = sizes == 1
    if held_out:
        odd = np.bincount(training.groups, held_out.contradicts)[training.groups] > sizes / 2
        chosen |= odd
        if odd.any():
            _point_out(samples, held_out, odd & held_out.contradicts)
    masks = (chosen & (owners == index) for index in range(len(samples.pictures)))
    pairs = zip(samples.pictures, masks, strict=True)
    return Pins.joined([Pins.at(picture, rows[own], columns[own], training.labels[own]) for picture, own in pairs])
