"""Fitting any method of the registry to samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.classification.protocol import NetworkSettings
from ...algorithms.classification.registry import Method
from ...algorithms.segmentation.painting import PaintingClassifier
from ..framework.declaration import Results
from ..framework.messages import UserError, tr
from ..framework.options import NetworkOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..images.cube import Cube
from ..images.picture import Picture
from ..report.html import Accuracy, Section, write_report
from ..vector.legend import Legend, with_unknown
from .adapting import colour_survey
from .contradictions import pinned
from .model_file import Model, save_model
from .training_set import Samples


class Trained(NamedTuple):
    """A model, and what a report can say of its training."""

    model: Model
    accuracy: Accuracy | None
    sections: Sequence[Section] = ()


def check_class_count(method: Method, legend: Legend) -> None:
    """Refuse more classes than a method can take."""
    if method.most_classes and len(legend) > method.most_classes:
        raise UserError(
            "The samples have {count} classes, and {method} takes at most {most}. Choose the method auto, or check "
            "that these are the samples that you meant.",
            count=len(legend),
            method=method.name,
            most=method.most_classes,
        )


def train(method: Method, samples: Samples, output: Output | None = None) -> Model:
    """Fit a method, and save it if there is an `output`."""
    check_class_count(method, samples.legend)
    legend = with_unknown(samples.legend) if samples.training.unknown else samples.legend
    training = samples.training
    if output and samples.pictures:
        training = replace(training, survey=colour_survey(samples.pictures))
    model = Model(method, method.fit(training), legend, samples.input)
    if samples.by_user and isinstance(model.classifier, PaintingClassifier):
        model = replace(model, pins=pinned(samples, model.classifier.held_out))
    if output:
        save_model(output, model)
    return model


def network_settings(options: NetworkOptions, progress: Progress) -> NetworkSettings:
    """For one training, whose progress is shown with the loss at the start of each epoch."""
    shown = [tr("Training the network")]

    def watch(done: float, epoch: int, loss: float) -> None:
        if not np.isfinite(loss):
            raise UserError(
                "The network's training has failed, because its loss grew without limit. Lower 'learning_rate'."
            )
        if epoch >= len(shown):
            shown.append(tr("Epoch {epoch}, loss {loss:.3f}", epoch=epoch, loss=loss))
        progress.advance(done, shown[-1])

    paper = options.schedule == "paper"
    return NetworkSettings(paper, options.epochs, options.learning_rate, options.batch_size, options.device, watch)


def finish_training(
    images: Sequence[Picture | Cube], trained: Trained, report: Output | None, **tables: Any
) -> Results:
    """End a run that maps nothing: write its `report`, and say which `images` it learnt from."""
    if report:
        write_report(report, trained.accuracy, sections=trained.sections, **tables)
    return {"learnt_from": [image.raster.name for image in images]}
