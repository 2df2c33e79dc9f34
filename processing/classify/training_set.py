"""What a method learns from: patches around the user's samples, or around those of a palette that was found."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.classification.protocol import PATCH, Classifier
from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..georeferencing.grid import BLOCK, overlap, spanning
from ..images.cube import Cube
from ..images.picture import Picture
from ..raster.raster import Raster
from ..raster.surveying import survey
from ..vector.legend import Entry, Legend, has_own_colours, hex_colour
from ..vector.samples import Pixels, read_marks, thinned

MOST_SVM_CLASSES = 64
MOST_SAMPLES = 60
"""Pixels of one class that are learnt from."""


class TrainingSet(NamedTuple):
    """The classes, the samples, and the values (bands, n, side, side) and validity around them."""

    legend: Legend
    pixels: Pixels
    patches: Array
    valid: Array

    def where(self, chosen: Array) -> "TrainingSet":
        """Some of the samples."""
        return TrainingSet(self.legend, self.pixels.where(chosen), self.patches[:, chosen], self.valid[chosen])


Fit = Callable[[TrainingSet], Classifier]


def centres(patches: Array) -> Array:
    """The sampled pixel of each patch."""
    return patches[..., patches.shape[-1] // 2, patches.shape[-1] // 2]


def check_method(method: str, legend: Legend) -> None:
    """An SVM weighs every sample for every pair of classes, so its time and memory grow with their cube."""
    if method.endswith("svm") and len(legend) > MOST_SVM_CLASSES:
        raise UserError(
            "The samples have {count} classes, and {method} takes at most {most}. Choose the method auto, or check "
            "that these are the samples that you meant.",
            count=len(legend),
            method=method,
            most=MOST_SVM_CLASSES,
        )


def _paint_colour(colours: Array) -> str:
    """The median of a class's samples (3, n)."""
    return hex_colour(np.median(colours, 1))


def _without_extent(raster: Raster) -> Raster:
    """All that the mask lets through. A palette found there is the same for every part that is mapped."""
    area = raster.grid.whole
    if raster.stencil:
        left, top, right, bottom = shapely.total_bounds(raster.stencil.parts).round(4)
        area = overlap(area, spanning(top, left, np.ceil(bottom), np.ceil(right))) or area
    return replace(raster, area=area)


def _palette_samples(job: Job, picture: Picture) -> tuple[Legend, Pixels]:
    from ...algorithms.segmentation.palette import find_palette

    patches, valid, windows = picture.survey(job, 300)
    rows, columns, labels = find_palette(
        np.ascontiguousarray(patches.reshape(3, -1, PATCH)), valid.reshape(-1, PATCH), job.classes, job.seed
    )
    count = int(labels.max()) + 1
    if count < 2:
        raise UserError("{path} is nearly all one colour, so there is nothing to tell apart.", path=job.input)
    if job.classes and count < job.classes:
        job.note("The picture has only {count} colours.", count=count)
    corners = np.array([(window.row_off, window.col_off) for window in windows])[rows // PATCH]
    legend = [Entry(code, tr("paint {code}", code=code), "") for code in range(1, count + 1)]
    return legend, Pixels(corners[:, 0] + rows % PATCH, corners[:, 1] + columns, labels, np.arange(len(labels)))


def _user_samples(job: Job, raster: Raster, most: int, side: int) -> tuple[Legend, Pixels]:
    marks = read_marks(job, job.samples, job.class_field, raster.grid)
    if len(marks.legend) < 2:
        raise UserError(
            "All the samples are of one class, '{name}'. Sample at least two, or check which field holds the class.",
            name=marks.legend[0].name,
        )
    found = [Pixels(*np.empty((4, 0), np.int64))]
    for window, pixels in marks.pixels(job, raster.grid.whole, side):
        if len(pixels.rows) > most * len(marks.legend):  # Do not spend a polygon's few picks on no-data.
            pixels = pixels.where(raster.read(window)[1][pixels.rows - window.row_off, pixels.columns - window.col_off])
        found.append(thinned(pixels, most, job.seed))
    return marks.legend, thinned(Pixels(*map(np.concatenate, zip(*found, strict=True))), most, job.seed)


def _usable(job: Job, raster: Raster, legend: Legend, pixels: Pixels, patches: Array, valid: Array) -> TrainingSet:
    usable = centres(valid)
    if not usable.any():
        survey(job, raster, 8, 32)  # Raises if the fault is the raster's.
    if not usable.all():
        job.note("Samples left out because they are on no-data: {count}.", count=np.count_nonzero(~usable))
        pixels, patches, valid = pixels.where(usable), patches[:, usable], valid[usable]
    if lacking := [entry.name for i, entry in enumerate(legend) if i not in pixels.labels]:
        raise UserError(
            "No usable sample is left for: {names}. Each is outside the raster, on no-data, without geometry, or on "
            "another class's pixel. Move or remove them.",
            names=", ".join(lacking),
        )
    return TrainingSet(legend, pixels, patches, valid)


def picture_training_set(job: Job, picture: Picture, within_extent: bool = False) -> TrainingSet:
    """From the job's `samples` and `class_field` or, without samples, its number of `classes`.

    Samples count wherever they lie. A palette is that of the whole picture, unless it is wanted `within_extent`.
    """
    if not within_extent:
        picture = replace(picture, raster=_without_extent(picture.raster))
    if job.samples and job.classes:
        raise UserError("Give either samples or a number of paints, not both.")
    legend, pixels = (
        _user_samples(job, picture.raster, MOST_SAMPLES, BLOCK) if job.samples else _palette_samples(job, picture)
    )
    training = _usable(
        job, picture.raster, legend, pixels, *picture.as_bytes(*picture.raster.around(job, *pixels[:2], PATCH))
    )
    if has_own_colours(legend):
        return training
    colours = [_paint_colour(centres(training.patches)[:, training.pixels.labels == i]) for i in range(len(legend))]
    return training._replace(
        legend=[entry._replace(colour=colour) for entry, colour in zip(legend, colours, strict=True)]
    )


def cube_training_set(job: Job, cube: Cube) -> TrainingSet:
    """From the job's `samples` and `class_field`, with patches of 11 by 11 spectra."""
    if cube.count < 2:
        raise UserError("{path} has one band, and spectra need more. Run 'Stack bands' first.", path=job.input)
    legend, pixels = _user_samples(job, cube.raster, min(200, 40_000 // cube.count + 20), cube.side)
    return _usable(job, cube.raster, legend, pixels, *cube.scaled(*cube.raster.around(job, *pixels[:2], 11)))
