"""The published method for painted beams (Yan et al.): superpixels, colour moments, and a tuned classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..classification.cross_validation import cross_validate, grouped_folds
from ..classification.forest import fit_forest
from ..classification.learners import Learner, stored_learner
from ..classification.patches import middles, stacked
from ..classification.protocol import HALO, PATCH, Classifier, Labelling, TrainingSet, check
from ..classification.registry import Method
from ..classification.svm import fit_svm
from ..colour.spaces import ten_channels
from ..features.colour_moments import colour_moments
from ..filters.morphology import remove_flecks
from ..kernel import Array
from ..optimisation.population import Search
from ..optimisation.sparrow_search import missa, ssa
from ..optimisation.swarms import ga_pso, pso, soa, woa
from .slic import search_slic, slic

SEARCHES = {"missa": missa, "ssa": ssa, "pso": pso, "woa": woa, "soa": soa, "ga_pso": ga_pso}
Fit = Callable[[Array, Array, Array], Learner]


def clean_channels(rgb: Array, valid: Array) -> Array:
    """The ten colour channels (rows, columns, 10) of a picture without its flecks."""
    return ten_channels(np.moveaxis(remove_flecks(rgb, valid), 0, -1))


def lab_of(channels: Array) -> Array:
    """Lab (3, rows, columns) out of the ten channels."""
    return np.ascontiguousarray(np.moveaxis(channels[..., 3:6], -1, 0))


def superpixel_moments(channels: Array, valid: Array, step: int, compactness: float) -> tuple[Array, Array]:
    """The superpixels, and the 30 colour moments of each."""
    superpixels = slic(lab_of(channels), valid, step, compactness)
    return superpixels, colour_moments(channels, superpixels).reshape(-1, 30)


def principal_axes(moments: Array) -> tuple[Array, Array]:
    """The mean, and the components that hold over 0.1% of the variance, scaled to give the first a variance of 1."""
    variances, axes = np.linalg.eigh(np.cov(moments.T))
    return moments.mean(0), axes[:, variances >= 0.001 * variances.sum()] / np.sqrt(variances[-1] + 1e-9)


def tunable(learner: str, seed: int) -> tuple[Fit, Array]:
    """How to fit an `svm` (C, gamma) or a `forest` (trees, features tried), and the lowest and highest settings."""

    def svm(features: Array, labels: Array, settings: Array) -> Learner:
        return fit_svm(features, labels, *settings)

    def forest(features: Array, labels: Array, settings: Array) -> Learner:
        return fit_forest(features, labels, round(settings[0]), round(settings[1]), seed)

    return (svm, np.array([(0.1, 0.01), (100, 10)])) if learner == "svm" else (forest, np.array([(5.0, 5), (50, 20)]))


def validation_error(fit: Fit, features: Array, labels: Array, seed: int) -> Callable[[Array], float]:
    """The share of samples that 3-fold cross-validation gets wrong, as a function of the learner's two settings."""
    folds = grouped_folds(labels, np.arange(len(labels)), 3, seed)

    def error(settings: Array) -> float:
        if (folds < 0).all():  # With one sample of each class, settings near 1 are as good as any.
            return float(np.abs(np.log(settings)).sum())

        def wrong(train: Array, test: Array) -> Array:
            return np.asarray(fit(features[train], labels[train], settings).predict(features[test])[0] != labels[test])

        return float(cross_validate(wrong, folds).mean())

    return error


@dataclass(frozen=True)
class SuperpixelClassifier(Classifier):
    """SLIC's step and compactness, the projection of the moments, and the learner."""

    slic: Array
    mean: Array
    axes: Array
    learner: Learner

    halo = HALO
    STORED = ("slic", "mean", "axes")

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """Learn from patches (3, n, PATCH, PATCH) of bytes. The method's optimiser is a key of `SEARCHES`."""
        valid, labels, seed = stacked(training.valid, 0), training.labels, training.seed
        channels = clean_channels(stacked(training.patches, 0), valid)
        few = np.repeat(np.arange(len(labels)) % -(-len(labels) // 16) == 0, PATCH)
        step, compactness = search_slic(lab_of(channels[few]), valid[few])
        superpixels, moments = superpixel_moments(channels, valid, step, compactness)
        mean, axes = principal_axes(moments) if method.learner == "svm" else (np.zeros(30), np.eye(30))
        features = (moments[middles(superpixels, 0)] - mean) @ axes
        fit, (low, high) = tunable(method.learner, seed)
        search = Search(validation_error(fit, features, labels, seed), low, high, np.random.default_rng(seed))
        SEARCHES[method.optimiser](search)
        return cls(np.array([step, compactness]), mean, axes, fit(features, labels, search.best))

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Self:
        """From its own arrays and its learner's."""
        settings, mean, axes = (arrays[name] for name in cls.STORED)
        check(2 <= settings[0] <= PATCH)
        return cls(settings, mean, axes, stored_learner(method.learner, arrays, classes)).tried(3, np.uint8)

    def arrays(self) -> dict[str, Array]:
        """Its own, and its learner's."""
        return {name: getattr(self, name) for name in self.STORED} | self.learner._asdict()

    def label(self, rgb: Array, valid: Array) -> Labelling:
        """Classify a picture (3, rows, columns) of bytes."""
        superpixels, moments = superpixel_moments(clean_channels(rgb, valid), valid, int(self.slic[0]), self.slic[1])
        labels, sureness = self.learner.predict((moments - self.mean) @ self.axes)
        labels, confidence = np.append(labels, -1), np.append(100 * sureness + 0.5, 0)  # For no-data's number, -1.
        return Labelling(labels.astype(np.int16)[superpixels], confidence.astype(np.uint8)[superpixels])
