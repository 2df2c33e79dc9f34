"""An honest accuracy from the training samples."""

from dataclasses import replace

import numpy as np

from ...algorithms.classification.cross_validation import cross_validate, grouped_folds
from ...algorithms.classification.metrics import agreement, confusion
from ...algorithms.classification.patches import middles, stacked
from ...algorithms.classification.protocol import Classifier, TrainingSet, required
from ...algorithms.classification.registry import Method
from ...algorithms.kernel import Array
from ..framework.messages import tr
from ..framework.workspace import Workspace
from ..report.html import Accuracy
from .training_set import Samples

FOLDS = 3


def fitted_for_test(method: Method, training: TrainingSet) -> Classifier:
    """Ready for other samples of the images that it learns from. It marks nothing as unknown."""
    return method.fit(replace(training, unknown=False)).adapted(lambda: required(training.survey))


def cross_validated_accuracy(method: Method, samples: Samples, workspace: Workspace) -> Accuracy:
    """Grouped k-fold cross-validation of the whole fit."""
    training, legend = samples.training, samples.legend
    if not samples.by_user:
        why = tr("The paints were found without samples, so there is nothing to check the map against.")
        return Accuracy(why, None, legend)
    folds = grouped_folds(training.labels, training.groups, FOLDS, training.seed)
    if single := [legend[label].name for label in np.unique(training.labels[folds < 0])]:
        why = tr(
            "No accuracy is given, since these classes have one sample each and none to hold out: {names}.",
            names=", ".join(single),
        )
        return Accuracy(why, None, legend)

    def predict(train: Array, test: Array) -> Array:
        classifier = fitted_for_test(method, training.where(train))
        labelling = classifier.label(stacked(training.patches[:, test], 0), stacked(training.valid[test], 0))
        return middles(labelling.labels, 0)

    found = cross_validate(predict, folds, workspace.each)
    how = tr(
        "Each of the {count} samples was classed by a model trained without it ({folds} folds, whole samples held "
        "out), before any corrections. "
        "Samples tend to lie in clear places away from edges, so the whole map is likely to be less accurate than "
        "this.",
        count=len(set(training.groups)),
        folds=FOLDS,
    )
    return Accuracy(how, agreement(confusion(training.labels, found, len(legend))), legend)


def hold_out_accuracy(network: Classifier, samples: Samples) -> Accuracy:
    """A network is too slow to train three times, so it is tested on the samples that decided when it stopped."""
    legend, held_out = samples.legend, required(network.history).held_out
    if not held_out.any():
        return Accuracy(tr("All samples were trained on, so none is left to check the map against."), None, legend)
    test = samples.training.where(held_out)
    how = tr(
        "{count} whole samples were kept out of training. They also decided when it stopped, and lie in clear "
        "places, so the whole map is likely to be less accurate than this.",
        count=len(set(test.groups)),
    )
    return Accuracy(how, agreement(confusion(test.labels, network.predict(test), len(legend))), legend)
