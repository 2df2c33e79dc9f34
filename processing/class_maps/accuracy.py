"""Counting where a class map and reference samples agree."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...algorithms.classification.metrics import agreement, confusion
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..images.classes import ClassRaster
from ..report.html import Accuracy
from ..vector.legend import matched
from ..vector.samples import Marks


def made_from(classes: ClassRaster, parameter: str) -> str | None:
    """The name of a file that one of our class maps was made from."""
    with suppress(KeyError, ValueError, TypeError):
        return str(json.loads(classes.raster.tags["DANQING"])["parameters"][parameter])
    return None


def _how(job: Job, classes: ClassRaster, pixels: int) -> str:
    name = Path(job.samples).name
    if made_from(classes, "samples") == name:
        job.note(
            "The map was trained on a file of this same name. If these are its training samples, the figures "
            "flatter it."
        )
    return tr("All {pixels} pixels under the samples in {name} were compared with the map.", pixels=pixels, name=name)


def assess(job: Job, classes: ClassRaster, marks: Marks) -> Accuracy:
    """The agreement over all pixels that both label."""
    legend, indices = matched(classes.legend, marks.legend, marks.coded)
    if added := [entry.name for entry in legend[len(classes.legend) :]]:
        if len(added) == len(marks.legend):
            raise UserError(
                "The samples' classes ({theirs}) are none of the map's ({ours}). Check which field holds the class.",
                theirs=", ".join(added[:20]),
                ours=", ".join(entry.name for entry in classes.legend[:20]),
            )
        job.note(
            "These classes are not in the map, so all their pixels count as wrong: {names}.", names=", ".join(added)
        )
    matrix, unmapped = np.zeros((len(legend), len(legend)), np.int64), 0
    for window, (rows, columns, labels, _) in marks.pixels(job, classes.raster.area):
        found = classes.read(window)[rows - window.row_off, columns - window.col_off]
        matrix += confusion(np.array(indices)[labels[found >= 0]], found[found >= 0], len(legend))
        unmapped += int(np.count_nonzero(found < 0))
    if not matrix.any():
        raise UserError("No sample lies on a mapped pixel: all are on no-data, or outside the extent or mask.")
    if unmapped:
        job.note("Samples left out because they are on no-data: {count}.", count=unmapped)
    return Accuracy(_how(job, classes, matrix.sum()), agreement(matrix), legend)
