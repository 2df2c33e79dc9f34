"""Counting where a class map and reference samples agree."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.metrics import agreement, confusion
from ...algorithms.kernel import Array
from ..framework.messages import UserError, tr
from ..framework.progress import Progress
from ..images.classes import ClassRaster
from ..report.html import Accuracy
from ..vector.legend import matched
from ..vector.samples import Marks


def made_from(classes: ClassRaster, parameter: str) -> str | None:
    """The name of a file that one of our class maps was made from."""
    with suppress(KeyError, ValueError, TypeError):
        return str(json.loads(classes.raster.tags["DANQING"])["parameters"][parameter])
    return None


def _how(classes: ClassRaster, source: str, pixels: int, progress: Progress) -> str:
    name = Path(source).name
    if made_from(classes, "samples") == name:
        progress.note(
            "The map was trained on a file of this same name. If these are its training samples, the figures "
            "flatter it."
        )
    return tr("All {pixels} pixels under the samples in {name} were compared with the map.", pixels=pixels, name=name)


def assess(classes: ClassRaster, marks: Marks, source: str, progress: Progress) -> Accuracy:
    """The agreement over all pixels that both label. `source` is the layer that the marks were read from."""
    legend, indices = matched(classes.legend, marks.legend, marks.coded)
    added = [entry.name for entry in legend[len(classes.legend) :]]
    if added:
        if len(added) == len(marks.legend):
            raise UserError(
                "The samples' classes ({theirs}) are none of the map's ({ours}). Check which field holds the class.",
                theirs=", ".join(added[:20]),
                ours=", ".join(entry.name for entry in classes.legend[:20]),
            )
        progress.note(
            "These classes are not in the map, so all their pixels count as wrong: {names}.", names=", ".join(added)
        )
    rows = np.append(indices, -1) + 1

    def compared(window: Window, labels: Array) -> Array:
        """The confusion matrix, with a first row for pixels under no sample, and a first column for no-data."""
        return confusion(rows.take(labels.ravel()), classes.read(window).ravel() + 1, len(legend) + 1)

    counts = np.zeros((len(legend) + 1,) * 2, np.int64)
    for block in marks.map_blocks(compared, classes.raster.area, classes.raster.workspace):
        counts += block
    matrix, unmapped = counts[1:, 1:], int(counts[1:, 0].sum())
    if not matrix.any():
        raise UserError("No sample lies on a mapped pixel: all are on no-data, or outside the extent or mask.")
    if unmapped:
        progress.note("Samples left out because they are on no-data: {count}.", count=unmapped)
    return Accuracy(_how(classes, source, matrix.sum(), progress), agreement(matrix), legend)
