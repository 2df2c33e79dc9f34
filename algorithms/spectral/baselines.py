"""The papers' baselines for pigments that need no torch. Each judges a pixel by its own spectrum alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..classification.learners import Learner, fit_learner
from ..classification.protocol import Classifier, Labelling, TrainingSet, check
from ..classification.registry import Method
from ..classification.svm import fit_svm
from ..filters.pca import principal_components
from ..kernel import Array
from .delta_e_pca import DeltaEPcaClassifier
from .distances import distances
from .library_matching import two_best


@dataclass(frozen=True)
class NearestMean(Classifier):
    """The class whose mean spectrum, of `means` (bands, classes), is nearest by a `measure` of `distances`."""

    measure: str
    means: Array

    halo = 0

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """The method's name is the measure."""
        means = [training.spectra[:, training.labels == k].mean(1) for k in range(training.classes)]
        return cls(method.name, np.stack(means, 1))

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Self:
        """From the means."""
        check(arrays["means"].shape == (bands, classes))
        return cls(method.name, arrays["means"]).tried(bands)

    def arrays(self) -> dict[str, Array]:
        """The means."""
        return {"means": self.means}

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Confidence is 50% where the second class is as near as the first."""
        far = distances(self.measure, self.means, bands.reshape(len(bands), -1))
        labels, least = two_best(far, np.arange(len(far)))
        confidence = 100.5 * least[1] / (least.sum(0) + 1e-30)
        return Labelling(
            np.where(valid, labels[0].reshape(valid.shape), -1).astype(np.int16),
            confidence.astype(np.uint8).reshape(valid.shape),
        )


class BandClassifier(DeltaEPcaClassifier):
    """A learner on standardised bands. It is stored and run as the method for weathering is, with no ΔE."""

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """The forest sees every band, and the others at most 30 principal components."""
        spectra, labels = training.spectra, training.labels
        bands = len(spectra)
        scale = spectra.std(1) + 1e-20
        axes = np.eye(bands) if method.learner == "forest" else principal_components(spectra / scale[:, None]).axes[:30]
        features = (axes / scale @ spectra).T
        standard = np.stack([features.mean(0), np.ones(len(axes))])
        features -= standard[0]
        learner: Learner
        if method.learner == "svm":
            learner = fit_svm(features, labels, 100, 1 / bands)
        else:
            learner = fit_learner(method.learner, features, labels, training.seed)
        return cls(np.empty((0, bands)), axes / scale, standard, np.empty(0), learner)
