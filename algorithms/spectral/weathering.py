"""The default method for weathering: the shape of the spectrum, which shade does not change, and its surroundings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.linalg import eigh

from ..classification.patches import centres
from ..classification.protocol import Classifier, Labelling, TrainingSet, check, required
from ..classification.registry import Method
from ..classification.self_training import self_train
from ..classification.student_t import log_densities, shrunk, whitening_of
from ..colour.colorimetry import mixed
from ..kernel import Array

SMOOTHING, VOTING = 0.7, 3.2
"""Gaussian widths, in pixels, over which spectra and then class probabilities are averaged."""
FREEDOM = 16
"""Degrees of freedom of the Student-t class models."""
ROUNDS = 4


def _blurred(bands: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(bands, sigma, mode="constant", truncate=3, axes=(-2, -1))


def _features(bands: Array, valid: Array, floor: float, axes: Array | None = None) -> Array:
    """Each spectrum over its mean, and the log of that mean; on `axes` if given; and then smoothed.

    Blurring first would let the brighter side of every edge spread.
    """
    brightness = np.maximum(bands.mean(0), np.float32(floor))
    features = np.concatenate([bands / brightness, np.log(brightness)[None]])
    features = features if axes is None else mixed(axes, features)
    return _blurred(features * valid, SMOOTHING) / np.maximum(_blurred(valid.astype(np.float32), SMOOTHING), 1e-6)


@dataclass(frozen=True)
class WeatheringClassifier(Classifier):
    """Discriminant axes over a spectrum's shape and log brightness, and a Student-t model of each class on them.

    Brightness is a feature like any other, so it counts only as far as it is steady within the classes. It is never
    taken as less than `floor`.
    """

    axes: Array
    centres: Array
    whitening: Array
    floor: Array
    importance: Array

    halo = 12
    STORED = ("axes", "centres", "whitening", "floor", "importance")

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """Learn from the samples, and then by self-training on the survey, while that leaves the samples as right."""
        survey, surveyed = required(training.survey)
        floor = 0.02 * float(np.abs(training.spectra).mean()) + 1e-20
        labelled = centres(_features(training.patches, training.valid, floor)).T
        unlabelled = _features(survey, surveyed, floor)

        def accuracy(model: Self) -> float:
            return float((centres(model.shares(training.patches, training.valid)).argmax(0) == training.labels).mean())

        def refit(_: Self, labels: Array) -> Self | None:
            features = np.r_[labelled, unlabelled[:, labels >= 0].T]
            model = cls._discriminant(features, np.r_[training.labels, labels[labels >= 0]], floor)
            return model if accuracy(model) >= least else None

        first = cls._discriminant(labelled, training.labels, floor)
        least = accuracy(first) - 0.03
        return self_train(first, lambda model: model.shares(survey, surveyed) * surveyed, refit, ROUNDS)

    @classmethod
    def _discriminant(cls, features: Array, labels: Array, floor: float) -> Self:
        """Fisher's linear discriminant on (n, features), with covariances shrunk as far as their sample is small."""
        groups = [features[labels == k].astype(float) for k in range(labels.max() + 1)]
        means = np.stack([group.mean(0) for group in groups])
        spreads = np.stack([np.cov(group.T, bias=True) for group in groups])
        size = features.shape[1]
        shrink = size / (size + len(features) / 2)
        within = spreads.mean(0)
        within = (1 - shrink) * within + np.diag(shrink * within.diagonal() + 1e-6 * features.var(0).mean() + 1e-12)
        within[-1, -1] += 0.05**2  # Light varies over any carving, whatever a few samples show.
        axes = eigh(np.cov(means.T), within)[1][:, -min(len(groups) - 1, size) :].T
        whitening = whitening_of(shrunk(axes @ spreads @ axes.T, np.bincount(labels), np.eye(len(axes)), 0.1))
        pull = (axes.T @ (axes @ (means - means.mean(0)).T)).std(1) * np.sqrt(within.diagonal())
        return cls(axes, means @ axes.T, whitening, np.array([floor]), pull / (pull.sum() + 1e-300))

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Self:
        """From its fields."""
        check(len(arrays["centres"]) == classes)
        return cls(*(arrays[name] for name in cls.STORED)).tried(bands)

    def arrays(self) -> dict[str, Array]:
        """Its fields."""
        return {name: getattr(self, name) for name in self.STORED}

    def shares(self, bands: Array, valid: Array) -> Array:
        """Each class's probability (classes, ..., rows, columns), averaged with the neighbours'."""
        points = _features(bands, valid, self.floor.item(), self.axes).reshape(len(self.axes), -1)
        classes = zip(self.centres.astype(np.float32), self.whitening, strict=True)
        far = np.stack([np.square(mixed(whitening, points - mean[:, None])).sum(0) for mean, whitening in classes])
        logs = log_densities(far, self.whitening, FREEDOM).reshape(-1, *valid.shape)
        shares = np.exp(logs)
        shares = _blurred(shares * (valid / shares.sum(0)), VOTING)
        shares *= np.exp(0.1 * logs)  # A pixel that is quite sure holds a sharp edge in its place.
        return shares / np.maximum(shares.sum(0), 1e-9)

    def label(self, bands: Array, valid: Array) -> Labelling:
        """The lead of the first class over the second serves as the sub-pixel coverage."""
        shares = self.shares(bands, valid)
        labels, top = shares.argmax(0), shares.max(0)
        np.put_along_axis(shares, labels[None], 0, 0)
        coverage = (255 * (top - shares.max(0))).astype(np.uint8)
        return Labelling(np.where(valid, labels, -1).astype(np.int16), (100 * top + 0.5).astype(np.uint8), coverage)
