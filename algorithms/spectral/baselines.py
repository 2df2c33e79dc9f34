"""The papers' baselines that need no torch. Each judges a pixel by its own spectrum alone."""

from typing import NamedTuple

import numpy as np

from ..classification.forest import fit_forest
from ..classification.knn import fit_neighbours
from ..classification.protocol import Classifier, Labelling
from ..classification.svm import fit_svm
from ..filters.pca import principal_components
from ..kernel import Array
from .delta_e_pca import DeltaEPcaModel, FeatureClassifier
from .distances import distances
from .library_matching import two_best

MEASURES = ("mdc", "sam", "sid")


class NearestMean(NamedTuple):
    """The class whose mean spectrum, of `means` (bands, classes), is nearest by a measure."""

    measure: str
    means: Array

    def arrays(self) -> dict[str, Array]:
        """The weights, for a model file."""
        return {"means": self.means}

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns). Confidence is 50% where the second class is as near as the first."""
        far = distances(self.measure, self.means, bands.reshape(len(bands), -1))
        labels, least = two_best(far, np.arange(len(far)))
        confidence = 100.5 * least[1] / (least.sum(0) + 1e-30)
        return Labelling(
            np.where(valid, labels[0].reshape(valid.shape), -1).astype(np.int16),
            confidence.astype(np.uint8).reshape(valid.shape),
        )


def fit_baseline(spectra: Array, labels: Array, method: str, seed: int) -> Classifier:
    """Learn from `spectra` (bands, n). The SVM and KNN see standardised bands, on at most 30 principal axes."""
    if method in MEASURES:
        return NearestMean(method, np.stack([spectra[:, labels == k].mean(1) for k in range(labels.max() + 1)], 1))
    scale = spectra.std(1) + 1e-20
    axes = np.eye(len(spectra)) if method == "forest" else principal_components(spectra / scale[:, None]).axes[:30]
    features = (axes / scale @ spectra).T
    standard = np.stack([features.mean(0), np.ones(len(axes))])
    features -= standard[0]
    classifier: FeatureClassifier
    if method == "svm":
        classifier = fit_svm(features, labels, 100, 1 / len(spectra))
    elif method == "forest":
        classifier = fit_forest(features, labels, 100, max(int(len(spectra) ** 0.5), 1), seed)
    else:
        classifier = fit_neighbours(features, labels)
    return DeltaEPcaModel(np.empty((0, len(spectra))), axes / scale, standard, np.empty(0), classifier)
