"""An honest accuracy from the training samples."""

import numpy as np

from ...algorithms.classification.metrics import agreement, confusion, folds_of
from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import tr
from ..report.html import Accuracy
from .training_set import Fit, TrainingSet

FOLDS = 3


def cross_validated_accuracy(job: Job, training: TrainingSet, fit: Fit) -> Accuracy:
    """Repeat the whole fit without some samples, and see what it makes of them."""
    legend, (_, _, labels, groups), patches, valid = training
    if not job.samples:
        return Accuracy(
            tr("The paints were found without samples, so there is nothing to check the map against."), None, legend
        )
    side, folds = valid.shape[-1], folds_of(labels, groups, FOLDS, job.seed)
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
        classifier = fit(training.where(~test))
        found = classifier.label(
            np.ascontiguousarray(patches[:, test].reshape(len(patches), -1, side)), valid[test].reshape(-1, side)
        ).labels
        return confusion(labels[test], found[side // 2 :: side, side // 2], len(legend))

    how = tr(
        "Each of the {count} samples was classed by a model trained without it ({folds} folds, whole samples held "
        "out), before any corrections. "
        "Samples tend to lie in clear places away from edges, so the whole map is likely to be less accurate than "
        "this.",
        count=len(set(groups)),
        folds=FOLDS,
    )
    return Accuracy(how, agreement(np.sum(list(job.each(judged, range(FOLDS))), 0)), legend)
