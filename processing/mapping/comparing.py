"""The papers' tables, on the user's own data."""

import re
import time
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from rasterio.windows import Window
from skimage.metrics import structural_similarity

from ...algorithms.accuracy import Agreement, agreement, confusion
from ...algorithms.kernel import Array
from ...algorithms.pigments.auto import REACH
from ...algorithms.pigments.guarded import PigmentMethod
from ...algorithms.splits import BLOCK, BUFFER, random_split, spatial_split
from ..extras import need_torch
from ..job import Job
from ..messages import UserError, later, tr
from ..methods import PIGMENT_METHODS, PLAIN_METHODS
from ..reading.classes import ClassRaster, open_classes
from ..reading.cube import Cube
from ..reading.grid import grown, overlap, within
from ..reading.legend import matched
from ..writing.report import Section
from .finishing import map_image
from .lessons import Lessons, centres
from .model_file import Model
from .pigments import fit_pigments
from .previews import Preview
from .spectral import labelled, model_of

PICTURE = 700
MEASURES = {
    "overall_accuracy": later("OA, %"),
    "average_accuracy": later("AA, %"),
    "kappa": later("Kappa, %"),
    "precision": later("Precision, %"),
    "recall": later("Recall, %"),
    "f1": later("F1, %"),
}


def chosen_methods(text: str) -> list[str]:
    """From names with commas between, or `all`."""
    names = list(dict.fromkeys(re.findall(r"[^\s,;，、]+", text.lower())))
    names = list(PIGMENT_METHODS) if names == ["all"] else names
    if not names or set(names) - set(PIGMENT_METHODS):
        raise UserError(
            "'{name}' cannot be {value!r}. It takes: {form}.",
            name="methods",
            value=text,
            form=", ".join(("all", *PIGMENT_METHODS)),
        )
    if set(names) - set(PLAIN_METHODS):
        need_torch()
    return names


def splits(job: Job, lessons: Lessons) -> list[tuple[Array, Array]]:
    """Which samples train and which test, for each repeat."""
    (rows, columns, labels, _), rng = lessons.pixels, np.random.default_rng(job.seed)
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
            names=", ".join(lessons.legend[i].name for i in sorted(untested)),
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
    job: Job, cube: Cube, train: Lessons, test: Lessons, method: str, seed: int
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
        found.append(
            fitted.label(values.reshape(cube.count, -1, side), valid.reshape(-1, side)).labels[
                side // 2 :: side, side // 2
            ]
        )
    return fitted, seconds, np.concatenate(found)


def reference_of(job: Job, cube: Cube) -> ClassRaster | None:
    """The job's `reference`, which must lie on the cube's pixels."""
    if not job.reference:
        return None
    reference = open_classes(job, "reference")
    ours, theirs = cube.raster.grid, reference.raster.grid
    if ours.shape != theirs.shape or not (~ours.transform @ theirs.transform).almost_equals(
        ~ours.transform @ ours.transform, 0.01
    ):
        raise UserError("The reference map {path} must have the same pixels as the input.", path=job.reference)
    return reference


def _mapped(job: Job, cube: Cube, model: Model, reference: ClassRaster | None) -> tuple[Image.Image, dict[str, float]]:
    """The map as a picture; and its time, and its likeness to the reference when both are drawn in colour."""
    preview, area, sums = Preview(cube.raster.area_grid.shape, PICTURE), cube.raster.area, np.zeros(5)
    legend, indices = matched(model.legend, reference.legend if reference else [], True)
    colours, seconds = np.array([*(entry.rgb for entry in legend), (0, 0, 0)], np.float32), -time.perf_counter()
    for window, (labels, *_) in labelled(job, cube, model):
        preview.add(window, labels)
        seconds += time.perf_counter()
        if reference:
            truth = np.array([*indices, -1])[reference.read(within(window, Window(-area.col_off, -area.row_off, 0, 0)))]
            both = (truth >= 0) & (labels >= 0)
            ours, theirs = colours[np.where(both, labels, -1)], colours[np.where(both, truth, -1)]
            sums[:3] += both.sum(), (truth == labels)[both].sum(), np.square(ours - theirs).sum(dtype=float) / 3
            if min(both.shape) >= 7:
                likeness = structural_similarity(ours, theirs, data_range=255, channel_axis=2, full=True)[1]
                sums[3:] += both.sum(), likeness[both].sum(dtype=float) / 3
        seconds -= time.perf_counter()
    figures = {"mapping_seconds": seconds + time.perf_counter()}
    if sums[0]:
        rmse = float(np.sqrt(sums[2] / sums[0]))
        figures |= {
            "map_accuracy": sums[1] / sums[0],
            "rmse": rmse,
            "psnr": 20 * np.log10(255 / max(rmse, 0.00255)),
            "ssim": sums[4] / max(sums[3], 1),
        }
    return map_image(preview.values, model.legend), {name: float(value) for name, value in figures.items()}


def _middle(job: Job, cube: Cube) -> Cube:
    """With no reference to measure them by, the maps are only small pictures, and need not cover a large image."""
    area = cube.raster.area
    if cube.raster.stencil or area.width * area.height <= 2 * PICTURE**2:
        return cube
    job.note("The maps, and their times, are of the middle of the image only. Give 'extent' to choose another part.")
    middle = grown(Window(area.col_off + area.width // 2, area.row_off + area.height // 2, 0, 0), PICTURE // 2)
    return Cube(replace(cube.raster, area=overlap(middle, area)))


def _figures(found: Agreement) -> list[float]:
    tested = found.matrix.sum(1) > 0
    means = (np.nan_to_num(part[tested]).mean() for part in (found.precision, found.recall, found.f1))
    return [found.overall, found.average, float(np.nan_to_num(found.kappa)), *means]


def compare(job: Job, cube: Cube, lessons: Lessons, methods: list[str]) -> tuple[list[dict[str, Any]], list[Section]]:
    """A row of figures for each method, and the report."""
    shown = cube if job.reference else _middle(job, cube)
    parts, reference, legend = splits(job, lessons), reference_of(job, cube), lessons.legend
    rows, pictures, recalls = list[dict[str, Any]](), [(tr("Photograph"), shown.reduced(job, PICTURE)[0])], []
    if reference:
        preview, (both, indices) = (
            Preview(cube.raster.area_grid.shape, PICTURE),
            matched(legend, reference.legend, True),
        )
        for window, labels in cube.raster.map(job, reference.read):
            preview.add(window, np.array([*indices, -1])[labels])
        pictures.append((tr("Reference map"), map_image(preview.values, both)))
    for number, method in enumerate(methods):
        matrices, seconds = [], []
        for repeat, (train, test) in enumerate(parts):
            job.stage(method, (number + (repeat + 1) / len(parts)) / len(methods))
            fitted, spent, labels = _trial(
                job, cube, lessons.where(train), lessons.where(test), method, job.seed + repeat
            )
            matrices.append(confusion(lessons.pixels.labels[test], labels, len(legend)))
            seconds.append(spent)
        picture, figures = _mapped(job, shown, model_of(job, cube, method, legend, fitted), reference)
        measured = np.array([_figures(agreement(matrix)) for matrix in matrices])
        means, spreads = measured.mean(0).tolist(), measured.std(0, ddof=int(len(parts) > 1)).tolist()
        row = dict(zip(MEASURES, means, strict=True)) | {
            f"{name}_sd": spread for name, spread in zip(MEASURES, spreads, strict=True)
        }
        rows.append({"method": method, **row, "training_seconds": float(np.mean(seconds)), **figures})
        pictures.append((method, picture))
        recalls.append(agreement(np.sum(matrices, 0)).recall)
    return rows, _sections(rows, protocol(job, parts), pictures, lessons, recalls)


def _sections(
    rows: list[dict[str, Any]],
    how: str,
    pictures: list[tuple[str, Image.Image]],
    lessons: Lessons,
    recalls: list[Array],
) -> list[Section]:
    table = [[tr(text) for text in ("Method", *MEASURES.values(), later("Training, s"), later("Mapping, s"))]] + [
        [
            row["method"],
            *(f"{100 * row[name]:.2f} ± {100 * row[name + '_sd']:.2f}" for name in MEASURES),
            f"{row['training_seconds']:.1f}",
            f"{row['mapping_seconds']:.1f}",
        ]
        for row in rows
    ]
    by_class = [[tr("Class"), "", *(row["method"] for row in rows)]] + [
        [entry.name, entry.colour, *("-" if np.isnan(recall[i]) else f"{100 * recall[i]:.1f}" for recall in recalls)]
        for i, entry in enumerate(lessons.legend)
    ]
    sections = [
        Section(tr("Accuracy"), how, table),
        Section(tr("Recall, %"), table=by_class),
        Section(tr("Maps"), tr("From the last split."), pictures=pictures),
    ]
    if "rmse" in rows[0]:
        likeness = [
            [
                row["method"],
                f"{100 * row['map_accuracy']:.2f}",
                f"{row['rmse']:.2f}",
                f"{row['psnr']:.2f}",
                f"{row['ssim']:.4f}",
            ]
            for row in rows
        ]
        text = tr(
            "Both maps are drawn in the legend's colours, from 0 to 255, so RMSE, PSNR and SSIM depend on those "
            "colours."
        )
        sections.append(
            Section(
                tr("Against the reference map"),
                text,
                [[tr("Method"), tr("OA, %"), "RMSE", "PSNR, dB", "SSIM"], *likeness],
            )
        )
    return sections
