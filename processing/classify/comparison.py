"""The papers' tables, on the user's own data."""

import time
from typing import Any

import numpy as np

from ...algorithms.classification.cross_validation import BLOCK, BUFFER, random_split, spatial_split
from ...algorithms.classification.metrics import Agreement, agreement, confusion
from ...algorithms.kernel import Array
from ...algorithms.spectral.open_set import PigmentMethod
from ...algorithms.spectral.pigments import REACH, middles, stacked
from ..framework.declaration import wrong_value
from ..framework.extras import need_torch
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..framework.methods import PIGMENT_METHODS, PLAIN_METHODS
from ..images.cube import Cube
from ..report.html import Section
from ..vector.typed import typed_names
from .comparison_report import MEASURES, comparison_sections
from .likeness import PICTURE, mapped, reference_of, reference_picture, shown_part
from .pigments import fit_pigments
from .spectral import model_of
from .training_set import TrainingSet, centres, check_method


def chosen_methods(text: str) -> list[str]:
    """From names with commas between, or `all`."""
    names = list(dict.fromkeys(typed_names(",".join(text.lower().split()))))
    names = list(PIGMENT_METHODS) if names == ["all"] else names
    if not names or set(names) - set(PIGMENT_METHODS):
        raise wrong_value("methods", text, ", ".join(("all", *PIGMENT_METHODS)))
    if set(names) - set(PLAIN_METHODS):
        need_torch()
    return names


def splits(job: Job, training: TrainingSet) -> list[tuple[Array, Array]]:
    """Which samples train and which test, for each repeat."""
    (rows, columns, labels, _), rng = training.pixels, np.random.default_rng(job.seed)
    found = [
        random_split(labels, job.train_share, rng)
        if job.split == "random"
        else spatial_split(np.c_[rows, columns], labels, job.train_share, rng)
        for _ in range(job.repeats)
    ]
    if not all(test.any() for _, test in found):
        raise UserError("No sample is left to test on. Sample each class in several places that lie well apart.")
    if untested := set(labels) - set(labels[np.any([test for _, test in found], 0)]):
        job.note(
            "These classes were sampled in one place only, and so are not tested: {names}.",
            names=", ".join(training.legend[i].name for i in sorted(untested)),
        )
    return found


def protocol(job: Job, parts: list[tuple[Array, Array]]) -> str:
    """How the figures were obtained."""
    how = (
        tr(
            "Sampled pixels were split at random, as in the papers. Neighbouring pixels fall on both sides, so these "
            "figures flatter every method."
        )
        if job.split == "random"
        else tr(
            "Whole blocks of {block} pixels were held out, and test pixels within {buffer} of a training pixel were "
            "dropped.",
            block=BLOCK,
            buffer=BUFFER,
        )
    )
    train, test = np.mean(np.sum(parts, 2), 0)
    return f"{how} " + tr(
        "Mean ± standard deviation of {repeats} splits, with about {train:.0f} pixels to train on and {test:.0f} to "
        "test on. Nothing is marked unknown.",
        repeats=len(parts),
        train=train,
        test=test,
    )


def _trial(
    job: Job, cube: Cube, train: TrainingSet, test: TrainingSet, method: str, seed: int
) -> tuple[PigmentMethod, float, Array]:
    """A fitted method, the seconds that took, and its labels for the test samples."""
    start = time.perf_counter()
    if method not in PLAIN_METHODS:
        from .networks import labels_at, train_network

        network = train_network(job, cube, train, method, seed)[0]
        return PigmentMethod(None, network), time.perf_counter() - start, labels_at(job, cube, network, test.pixels)
    fitted = fit_pigments(job, cube, train, method, False).on(*cube.survey(job, wanted=False))
    seconds = time.perf_counter() - start
    if fitted.classifier:
        return fitted, seconds, fitted.label(centres(test.patches)[:, None], centres(test.valid)[None]).labels[0]
    side, found = REACH + 1, []
    for some in np.array_split(np.arange(len(test.valid)), -(-len(test.valid) // 128)):
        values, valid = cube.scaled(*cube.raster.around(job, *test.pixels.where(some)[:2], side))
        found.append(middles(fitted.label(stacked(values), stacked(valid)).labels))
    return fitted, seconds, np.concatenate(found)


def _figures(found: Agreement) -> list[float]:
    tested = found.matrix.sum(1) > 0
    means = (np.nan_to_num(part[tested]).mean() for part in (found.precision, found.recall, found.f1))
    return [found.overall, found.average, float(np.nan_to_num(found.kappa)), *means]


def compare(
    job: Job, cube: Cube, training: TrainingSet, methods: list[str]
) -> tuple[list[dict[str, Any]], list[Section]]:
    """A row of figures for each method, and the report."""
    for method in methods:
        check_method(method, training.legend)
    shown = cube if job.reference else shown_part(job, cube)
    parts, reference, legend = splits(job, training), reference_of(job, cube), training.legend
    rows, pictures, recalls = list[dict[str, Any]](), [(tr("Photograph"), shown.reduced(job, PICTURE)[0])], []
    if reference:
        pictures.append((tr("Reference map"), reference_picture(job, cube, reference, legend)))
    for number, method in enumerate(methods):
        matrices, seconds = [], []
        for repeat, (train, test) in enumerate(parts):
            job.stage(method, (number + (repeat + 1) / len(parts)) / len(methods))
            fitted, spent, labels = _trial(
                job, cube, training.where(train), training.where(test), method, job.seed + repeat
            )
            matrices.append(confusion(training.pixels.labels[test], labels, len(legend)))
            seconds.append(spent)
        picture, figures = mapped(job, shown, model_of(job, cube, method, legend, fitted), reference)
        measured = np.array([_figures(agreement(matrix)) for matrix in matrices])
        means, spreads = measured.mean(0).tolist(), measured.std(0, ddof=int(len(parts) > 1)).tolist()
        row = dict(zip(MEASURES, means, strict=True)) | {
            f"{name}_sd": spread for name, spread in zip(MEASURES, spreads, strict=True)
        }
        rows.append({"method": method, **row, "training_seconds": float(np.mean(seconds)), **figures})
        pictures.append((method, picture))
        recalls.append(agreement(np.sum(matrices, 0)).recall)
    return rows, comparison_sections(rows, protocol(job, parts), pictures, training, recalls)
