"""An honest accuracy from the training samples."""

from dataclasses import replace

import numpy as np

from ...algorithms.classification.area_accuracy import Trials
from ...algorithms.classification.cross_validation import cross_validate, matched_folds
from ...algorithms.classification.metrics import agreement, confusion
from ...algorithms.classification.patches import middles, stacked
from ...algorithms.classification.protocol import Classifier, TrainingSet, required
from ...algorithms.classification.registry import Method
from ...algorithms.kernel import Array
from ...algorithms.segmentation.painting import PaintingClassifier
from ..framework.messages import tr
from ..framework.workspace import Workspace
from ..report.html import Accuracy
from ..vector.legend import Legend
from .model_file import Model
from .training_set import Samples

FOLDS = 3


def fitted_for_test(method: Method, training: TrainingSet) -> Classifier:
    """Ready for other samples of the images that it learns from. It marks nothing as unknown."""
    return method.fit(replace(training, unknown=False, describe=None)).adapted(lambda: required(training.survey))


def cross_validated_accuracy(model: Model, samples: Samples, workspace: Workspace) -> Accuracy:
    """Grouped k-fold cross-validation of the whole fit. A model with context has left out each sample already."""
    training, legend, method = samples.training, samples.legend, model.method
    if not samples.by_user:
        why = tr("The paints were found without samples, so there is nothing to check the map against.")
        return Accuracy(why, None, legend)
    folds = matched_folds(
        training.labels, training.groups, required(training.places), samples.everywhere(), FOLDS, training.seed
    )
    single = [legend[label].name for label in np.unique(training.labels[folds < 0])]
    if len(single) >= len(legend) / 2:
        why = tr(
            "No accuracy is given, since these classes have one sample each, which leaves none to check the map with: "
            "{names}.",
            names=", ".join(single),
        )
        return Accuracy(why, None, legend)

    def predict(train: Array, test: Array) -> Array:
        classifier = fitted_for_test(method, training.where(train))
        labelling = classifier.label(stacked(training.patches[:, test], 0), stacked(training.valid[test], 0))
        return middles(labelling.labels, 0)

    fitted = model.classifier
    if isinstance(fitted, PaintingClassifier) and fitted.context:
        found = required(fitted.held_out).chances.argmax(1)[folds >= 0]
    else:
        found = cross_validate(predict, folds, workspace.each)
    how = tr(
        "Each of the {count} samples was classed by a model trained without it, before any corrections. A stroke or "
        "polygon was left out either whole or part by part, whichever better represents the rest of the map.",
        count=len(set(training.groups[folds >= 0])),
    )
    if single:
        how += " " + tr(
            "These classes have one sample each, and so were not checked: {names}.", names=", ".join(single)
        )
    return _held_out(how, training.where(folds >= 0), found, legend, method.spectral)


def _held_out(how: str, test: TrainingSet, found: Array, legend: Legend, spectral: bool) -> Accuracy:
    trials = Trials.of(test.labels, found, test.groups, len(legend), spectral)
    return Accuracy(how, agreement(confusion(test.labels, found, len(legend))), legend, trials)


def hold_out_accuracy(network: Classifier, samples: Samples) -> Accuracy:
    """A network is too slow to train three times, so it is tested on the samples that decided when it stopped."""
    legend, held_out = samples.legend, required(network.history).held_out
    if not held_out.any():
        return Accuracy(
            tr("All the samples were used for training, so none is left to check the map against."), None, legend
        )
    test = samples.training.where(held_out)
    how = tr(
        "{count} whole samples were kept out of training. They were also used to decide when to stop training, so the "
        "figures are a little too high.",
        count=len(set(test.groups)),
    )
    return _held_out(how, test, network.predict(test), legend, spectral=True)
