"""The published method for weathering (Cao et al.): ΔE and principal components into a classifier."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..classification.learners import Learner, fit_learner, stored_learner
from ..classification.protocol import Classifier, Labelling, TrainingSet, required
from ..classification.registry import BANDS, COMPONENTS, DELTA_E, Method
from ..colour.colorimetry import lab_of
from ..filters.pca import principal_components
from ..kernel import Array


def _features(spectra: Array, xyz: Array, projection: Array) -> Array:
    """(n, features): ΔE76 from black if there are `xyz` weights, then the projections."""
    colour = [np.linalg.norm(lab_of(xyz, spectra), axis=0)] if len(xyz) else []
    return np.column_stack([*colour, (projection @ spectra).T])


def _permutation_importance(learner: Learner, features: Array, labels: Array, seed: int) -> Array:
    """The share of the accuracy on the samples that is lost by shuffling each feature."""
    rng = np.random.default_rng(seed)
    right = (learner.predict(features)[0] == labels).mean()
    lost = []
    for column in range(features.shape[1]):
        shuffled = np.tile(features, (5, 1))
        rng.shuffle(shuffled[:, column])
        lost.append(max(right - (learner.predict(shuffled)[0] == np.tile(labels, 5)).mean(), 0))
    return np.array(lost) / (sum(lost) or 1)


@dataclass(frozen=True)
class DeltaEPcaClassifier(Classifier):
    """How features are made and standardised (mean and deviation), each one's importance, and the learner."""

    xyz: Array
    projection: Array
    standard: Array
    importance: Array
    learner: Learner

    halo = 0
    STORED = ("xyz", "projection", "standard", "importance")

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """On the method's features. The principal components are those of the survey."""
        none = np.empty((0, len(training.spectra)))
        xyz = required(training.colour_weights) if DELTA_E in method.features else none
        projection = np.eye(len(training.spectra)) if BANDS in method.features else none
        if COMPONENTS in method.features:
            patches, valid = required(training.survey)
            projection = principal_components(patches[:, valid]).axes[:3]
        features = _features(training.spectra, xyz, projection)
        standard = np.stack([features.mean(0), features.std(0) + 1e-12])
        features = (features - standard[0]) / standard[1]
        learner = fit_learner(method.learner, features, training.labels, training.seed)
        importance = _permutation_importance(learner, features, training.labels, training.seed)
        return cls(xyz, projection, standard, importance, learner)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Self:
        """From its own arrays and its learner's."""
        xyz, projection, standard, importance = (arrays[name] for name in cls.STORED)
        return cls(xyz, projection, standard, importance, stored_learner(method.learner, arrays, classes)).tried(bands)

    def arrays(self) -> dict[str, Array]:
        """Its own, and its learner's."""
        return {name: getattr(self, name) for name in self.STORED} | self.learner._asdict()

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify each pixel on its own."""
        features = _features(bands[:, valid], self.xyz, self.projection)
        found, sureness = self.learner.predict((features - self.standard[0]) / self.standard[1])
        labels, confidence = np.full(valid.shape, -1, np.int16), np.zeros(valid.shape, np.uint8)
        labels[valid] = found
        confidence[valid] = 100 * sureness + 0.5
        return Labelling(labels, confidence)
