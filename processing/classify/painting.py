"""Fitting a method to lessons and running it over a picture."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.protocol import HALO, Classifier, Labelling
from ...algorithms.segmentation.painting import fit_auto
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import grown, overlap, whole_block, within
from ..images.picture import Picture
from ..raster.encoding import Encoding, Mode
from .model_file import Model
from .training_set import TrainingSet, check_method


def fit_painting(training: TrainingSet, method: str, seed: int) -> Classifier:
    """Any of the methods for painted work."""
    patches, valid, labels = training.patches, training.valid, training.pixels.labels
    if method == "auto":
        return fit_auto(patches, valid, labels)
    from ...algorithms.segmentation.superpixel_svm import fit_published

    return fit_published(patches, valid, labels, method, seed)


def train(job: Job, picture: Picture, training: TrainingSet, method: str) -> Model:
    """Fit a method."""
    check_method(method, training.legend)
    classifier = fit_painting(training, method, job.seed)
    return Model(
        method, training.legend, classifier, "grey" if picture.grey else "srgb", exposure=picture.exposure(job)
    )


def _suits(job: Job, picture: Picture, model: Model) -> bool:
    """Grey is often saved as a palette or as three equal bands."""
    if model.input == "grey" and not picture.grey:
        return bool(np.ptp(picture.survey(job, 32)[0], axis=0).max() <= 1)
    return picture.grey == (model.input == "grey")


def _as_learnt(job: Job, picture: Picture, model: Model) -> Picture:
    """On the scale of the model's own picture; and, if it is that very picture, with the values that the model saw."""
    if model.exposure:
        return picture.beside(job, model.exposure)
    raster = picture.raster
    if Path(raster.name).name == model.unconverted and raster.encoding.mode is Mode.RGB_OR_GREY:
        return replace(picture, raster=replace(raster, encoding=Encoding()))
    return picture


def labelled(job: Job, picture: Picture, model: Model) -> Iterator[tuple[Window, Labelling]]:
    """The class map, cell by cell. A cell is always worked whole, so an extent or mask changes no pixel's class."""
    if model.bands is not None:
        raise UserError("This model is for spectral images, and not for photographs.")
    if not _suits(job, picture, model):
        raise UserError(
            "The model and {path} do not match: one is in colour and the other grey. Train a model on a picture of "
            "this kind.",
            path=job.input,
        )
    picture = _as_learnt(job, picture, model)
    raster = picture.raster

    def label(window: Window) -> Labelling:
        seen = overlap(grown(whole_block(window), HALO), grown(raster.grid.whole, HALO // 4))
        rgb, valid = picture.read(seen)
        core, wanted = within(window, seen).toslices(), raster.wanted(window)
        if not (valid[core] & wanted).any():
            return Labelling(np.full(wanted.shape, -1, np.int16), np.zeros(wanted.shape, np.uint8))
        return model.classifier.label(np.ascontiguousarray(rgb), valid).cropped(core, wanted)

    return raster.map(job, label)
