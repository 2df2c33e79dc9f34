"""Fitting a method to lessons, judging it on held-out samples, and running it over a picture."""

from collections.abc import Iterator

import numpy as np
from rasterio.windows import Window

from ...algorithms.accuracy import agreement, confusion, folds_of
from ...algorithms.kernel import Array
from ...algorithms.segmentation.auto import fit_auto
from ...algorithms.segmentation.labelling import HALO, PATCH, Labeller, Labelling
from ..job import Job
from ..messages import UserError, tr
from ..reading.grid import CELL, grown, overlap, within
from ..reading.picture import Picture
from ..writing.report import Accuracy
from .lessons import Lessons
from .model_file import Model

FOLDS = 3


def _fit(method: str, patches: Array, valid: Array, labels: Array, seed: int) -> Labeller:
    if method == "auto":
        return fit_auto(patches, valid, labels)
    from ...algorithms.segmentation.published import fit_published

    return fit_published(patches, valid, labels, method, seed)


def train(job: Job, picture: Picture, lessons: Lessons, method: str) -> Model:
    """Fit a method."""
    labeller = _fit(method, lessons.patches, lessons.valid, lessons.pixels.labels, job.seed)
    return Model(method, lessons.legend, labeller, picture.grey)


def held_out_accuracy(job: Job, lessons: Lessons, method: str) -> Accuracy:
    """Repeat the whole fit without some samples, and see what it makes of them."""
    legend, (_, _, labels, groups), patches, valid = lessons
    if not job.samples:
        return Accuracy(
            tr("The paints were found without samples, so there is nothing to check the map against."), None, legend
        )
    folds = folds_of(labels, groups, FOLDS, job.seed)
    if single := [legend[i].name for i in np.unique(labels[folds < 0])]:
        return Accuracy(
            tr(
                "No accuracy is given, since these classes have one sample each and none to hold out: {names}.",
                names=", ".join(single),
            ),
            None,
            legend,
        )

    def judged(fold: int) -> Array:
        test = folds == fold
        labeller = _fit(method, patches[:, ~test], valid[~test], labels[~test], job.seed)
        found = labeller.label(
            np.ascontiguousarray(patches[:, test].reshape(3, -1, PATCH)), valid[test].reshape(-1, PATCH)
        ).labels
        return confusion(labels[test], found[PATCH // 2 :: PATCH, PATCH // 2], len(legend))

    how = tr(
        "Each of the {count} samples was classed by a model trained without it ({folds} folds, whole samples held "
        "out), before any corrections. "
        "Samples tend to lie in clear paint away from edges, so the whole map is likely to be less accurate than this.",
        count=len(set(groups)),
        folds=FOLDS,
    )
    return Accuracy(how, agreement(np.sum(list(job.each(judged, range(FOLDS))), 0)), legend)


def labelled(job: Job, picture: Picture, model: Model) -> Iterator[tuple[Window, Labelling]]:
    """The class map, cell by cell. A cell is always worked whole, so an extent or mask changes no pixel's class."""
    if picture.grey != model.grey:
        raise UserError(
            "The model and {path} do not match: one is in colour and the other grey. Train a model on a picture of "
            "this kind.",
            path=job.input,
        )
    raster = picture.raster

    def label(window: Window) -> Labelling:
        cell = Window(window.col_off // CELL * CELL, window.row_off // CELL * CELL, CELL, CELL)
        seen = overlap(grown(cell, HALO), grown(raster.grid.whole, HALO // 4))
        rgb, valid = picture.read(seen)
        core, wanted = within(window, seen).toslices(), raster.wanted(window)
        if not (valid[core] & wanted).any():
            return Labelling(np.full(wanted.shape, -1, np.int16), np.zeros(wanted.shape, np.uint8))
        labels, confidence, firmness = model.labeller.label(np.ascontiguousarray(rgb), valid)
        return Labelling(
            np.where(wanted, labels[core], np.int16(-1)), confidence[core], None if firmness is None else firmness[core]
        )

    return raster.map(job, label)
