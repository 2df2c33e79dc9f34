"""Open-set rejection for any method for pigments: the default method stands beside it, and says what is unknown."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..classification.protocol import Classifier, History, Labelling, Survey, TrainingSet, required
from ..classification.registry import Method
from ..kernel import Array
from .pigments import PigmentClassifier


@dataclass(frozen=True)
class OpenSetClassifier(Classifier):
    """The labels of a `closed` classifier, but for the patches that the `detector` finds to be of no class.

    Where nothing is to be unknown, `fit` and `from_arrays` give the closed classifier alone.
    """

    closed: Classifier
    detector: PigmentClassifier

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Classifier:
        """Both learn from the same samples."""
        closed = method.unwrapped().fit(training, method)
        return cls(closed, PigmentClassifier.fit(training, method)) if training.unknown else closed

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Classifier:
        """The detector's arrays are the optional part of such a model."""
        if arrays.keys().isdisjoint(PigmentClassifier.STORED):
            return method.unwrapped().from_arrays(arrays, method, bands, classes)
        detector = PigmentClassifier.from_arrays(arrays, method, bands, classes)
        return cls(method.unwrapped().from_arrays(arrays, method, bands, detector.classes), detector)

    def arrays(self) -> dict[str, Array]:
        """Those of both."""
        return self.detector.arrays() | self.closed.arrays()

    @property
    def halo(self) -> int:
        """The wider of the two."""
        return max(self.closed.halo, self.detector.halo)

    @property
    def history(self) -> History | None:
        """The closed classifier's."""
        return self.closed.history

    def adapted(self, survey: Callable[[], Survey], blur: Array | None = None) -> Self:
        """With both adapted."""
        return replace(self, closed=self.closed.adapted(survey, blur), detector=self.detector.adapted(survey, blur))

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Unknown pigment gets the label after the last class's, and no confidence."""
        labels, confidence, _ = self.closed.label(bands, valid)
        unknown = required(self.detector.model).unknown_patches(bands, valid)
        return Labelling(np.where(unknown, np.int16(self.detector.classes), labels), confidence * ~unknown)

    def predict(self, samples: TrainingSet) -> Array:
        """Samples are of known classes, so the closed classifier alone judges them."""
        return self.closed.predict(samples)
