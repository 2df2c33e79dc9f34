"""The default method for pigments. It keeps the samples' spectra, and fits a model of them to each image it maps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..classification.cross_validation import cross_validate, grouped_folds
from ..classification.patches import GAP, middles, stacked
from ..classification.protocol import Classifier, Labelling, Survey, TrainingSet, check, required
from ..classification.registry import Method
from ..classification.student_t import fit_student_classes
from ..colour.colorimetry import mixed
from ..filters.bilateral import bilateral_filter
from ..filters.mnf import mnf_axes
from ..kernel import Array
from .pigment_model import PigmentModel, self_trained
from .prior_covariance import prior_covariances

LEAST_LIMIT = 2.0
"""No pixel that is nearer to a class than this is unknown."""
NO_LIMIT = 1e30
"""A limit under which nothing is unknown."""


@dataclass(frozen=True)
class PigmentClassifier(Classifier):
    """The samples' `spectra` (bands, n) and `labels`, with `broad` and `limit` as in the `model` of one image."""

    spectra: Array
    labels: Array
    broad: bool = False
    limit: float = LEAST_LIMIT
    model: PigmentModel | None = None

    halo = 16
    STORED = ("swatches.spectra", "swatches.labels", "swatches.manner")

    @property
    def classes(self) -> int:
        """How many are known."""
        return int(self.labels.max()) + 1

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """Keep the samples' spectra as the bilateral filter leaves them."""
        axes, back = mnf_axes(*required(training.survey), training.spectra)
        filtered = bilateral_filter(stacked(mixed(axes, training.patches)), stacked(training.valid))
        spectra = back @ middles(filtered)
        broad, limit = _validated(training, spectra, filtered, axes)
        return cls(spectra, training.labels, broad, limit if training.unknown else NO_LIMIT)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Self:
        """The last of the `classes` is the unknown one, if there is a limit."""
        spectra, labels, settings = (arrays[name] for name in cls.STORED)
        check(spectra.shape == (bands, len(labels)) and settings.shape == (2,))
        broad, limit = settings
        check(limit > 0 and np.array_equal(np.unique(labels), np.arange(classes - int(limit < NO_LIMIT))))
        return cls(spectra, labels, bool(broad), limit)

    def arrays(self) -> dict[str, Array]:
        """The samples and the two settings. The model is not stored."""
        settings = np.array([self.broad, self.limit], float)
        return dict(zip(self.STORED, (self.spectra, self.labels, settings), strict=True))

    def model_on(self, survey: Survey, axes: Array) -> PigmentModel:
        """Fitted to the image of this `survey`, whose MNF `axes` these are."""
        known = [(axes @ self.spectra[:, self.labels == k]).T for k in range(self.classes)]
        if self.broad:
            classes = fit_student_classes(known, known, None)
        else:
            patches, valid = stacked(mixed(axes, survey[0])), stacked(survey[1])
            priors = prior_covariances(self.spectra, self.labels, axes)
            classes = self_trained(known, bilateral_filter(patches, valid), valid, axes, *priors)
        return PigmentModel(axes, classes, self.broad, np.float64(self.limit))

    def adapted(self, survey: Callable[[], Survey], blur: Array | None = None) -> Self:
        """With a model of that image."""
        seen = self if blur is None else replace(self, spectra=blur @ self.spectra)
        surveyed = survey()
        return replace(self, model=seen.model_on(surveyed, mnf_axes(*surveyed, seen.spectra)[0]))

    def label(self, bands: Array, valid: Array) -> Labelling:
        """By the model of the image to which this was adapted."""
        return required(self.model).label(bands, valid)


def _validated(training: TrainingSet, spectra: Array, filtered: Array, axes: Array) -> tuple[bool, float]:
    """Whether the scene is one of broad, uneven fields, and how far from its class a known pigment can lie.

    Half the samples test the other half. `filtered` is the stacked components of their patches.
    """
    labels, valid = training.labels, stacked(training.valid)
    held = grouped_folds(labels, training.groups, 2, 0) == 0
    if not held.any():
        held = grouped_folds(labels, np.arange(len(labels)), 2, 0) == 0
    if not held.any():
        return False, LEAST_LIMIT

    def trial(broad: bool) -> tuple[int, Array]:
        def predict(train: Array, test: Array) -> Array:
            model = PigmentClassifier(spectra[:, train], labels[train], broad).model_on(required(training.survey), axes)
            rows = np.repeat(test, valid.shape[1] + GAP)
            shares, distances = model.voted(np.ascontiguousarray(filtered[:, rows]), valid[rows])
            return np.stack([middles(shares).argmax(0), middles(distances)], 1, dtype=np.float32)

        found, distances = cross_validate(predict, np.where(held, 0, -1)).T
        return int(np.count_nonzero(found != labels[held])), distances

    errors, distances = trial(broad=False)
    if errors > 0.06 * held.sum():
        broad_errors, broad_distances = trial(broad=True)
        if errors - broad_errors > 4:
            return True, max(LEAST_LIMIT, float(3 * np.quantile(broad_distances, 0.99)))
    return False, max(LEAST_LIMIT, float(2 * np.quantile(distances, 0.9)))
