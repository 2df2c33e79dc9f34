"""The published method for painted beams (Yan et al.): superpixels, colour moments, and a tuned classifier."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..classification.forest import Forest, fit_forest
from ..classification.metrics import folds_of
from ..classification.protocol import PATCH, Labelling
from ..classification.svm import Svm, fit_svm
from ..colour.spaces import ten_channels
from ..features.colour_moments import colour_moments
from ..filters.morphology import remove_flecks
from ..kernel import Array
from ..optimisation.population import Search
from ..optimisation.sparrow_search import missa, ssa
from ..optimisation.swarms import ga_pso, pso, soa, woa
from .slic import search_slic, slic

SEARCHES = {"missa": missa, "ssa": ssa, "pso": pso, "woa": woa, "soa": soa, "ga_pso": ga_pso}
Fit = Callable[[Array, Array, Array], Svm | Forest]


def clean_channels(rgb: Array, valid: Array) -> Array:
    """The ten colour channels (rows, columns, 10) of a picture without its flecks."""
    return ten_channels(np.moveaxis(remove_flecks(rgb, valid), 0, -1))


def lab_of(channels: Array) -> Array:
    """Lab (3, rows, columns) out of the ten channels."""
    return np.ascontiguousarray(np.moveaxis(channels[..., 3:6], -1, 0))


def describe(channels: Array, valid: Array, step: int, compactness: float) -> tuple[Array, Array]:
    """The superpixels, and the 30 colour moments of each."""
    cells = slic(lab_of(channels), valid, step, compactness)
    return cells, colour_moments(channels, cells).reshape(-1, 30)


def principal_axes(moments: Array) -> tuple[Array, Array]:
    """The mean, and the components that hold over 0.1% of the variance, scaled to give the first a variance of 1."""
    variances, axes = np.linalg.eigh(np.cov(moments.T))
    return moments.mean(0), axes[:, variances >= 0.001 * variances.sum()] / np.sqrt(variances[-1] + 1e-9)


def tunable(kind: str, seed: int) -> tuple[Fit, Array]:
    """How to fit an `svm` (C, gamma) or an `rf` (trees, features tried), and the lowest and highest settings."""
    if kind == "svm":
        return lambda x, y, settings: fit_svm(x, y, *settings), np.array([(0.1, 0.01), (100, 10)])
    return lambda x, y, settings: fit_forest(x, y, round(settings[0]), round(settings[1]), seed), np.array(
        [(5.0, 5), (50, 20)]
    )


def validation_error(fit: Fit, features: Array, labels: Array, seed: int) -> Callable[[Array], float]:
    """The share of samples that 3-fold validation gets wrong, as a function of the classifier's two settings."""
    folds = folds_of(labels, np.arange(len(labels)), 3, seed)
    tests = [folds == fold for fold in np.unique(folds[folds >= 0])]

    def error(settings: Array) -> float:
        found = [
            fit(features[~test], labels[~test], settings).predict(features[test])[0] != labels[test] for test in tests
        ]
        return float(np.concatenate(found).mean()) if found else float(np.abs(np.log(settings)).sum())

    return error


@dataclass(frozen=True)
class PublishedModel:
    """SLIC's step and compactness, the projection of the moments, and the classifier."""

    slic: Array
    mean: Array
    axes: Array
    classifier: Svm | Forest

    def arrays(self) -> dict[str, Array]:
        """All that `from_arrays` needs."""
        return {"slic": self.slic, "mean": self.mean, "axes": self.axes, **self.classifier._asdict()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "PublishedModel":
        """The model that gave these `arrays`."""
        kind = Forest if "roots" in arrays else Svm
        return cls(arrays["slic"], arrays["mean"], arrays["axes"], kind(*(arrays[name] for name in kind._fields)))

    def label(self, rgb: Array, valid: Array) -> Labelling:
        """Classify a picture (3, rows, columns) of bytes."""
        cells, moments = describe(clean_channels(rgb, valid), valid, int(self.slic[0]), self.slic[1])
        labels, sureness = self.classifier.predict((moments - self.mean) @ self.axes)
        return Labelling(
            np.append(labels, -1).astype(np.int16)[cells], np.append(100 * sureness + 0.5, 0).astype(np.uint8)[cells]
        )


def fit_published(patches: Array, valid: Array, labels: Array, method: str, seed: int) -> PublishedModel:
    """Learn from `patches` (3, n, PATCH, PATCH). `method` is a key of `SEARCHES` with `_svm`, or `pso_rf`."""
    optimiser, kind = method.rsplit("_", 1)
    channels = clean_channels(patches.reshape(3, -1, PATCH), valid.reshape(-1, PATCH))
    few = np.s_[:: -(-len(labels) // 16)]
    step, compactness = search_slic(
        lab_of(channels.reshape(-1, PATCH, PATCH, 10)[few].reshape(-1, PATCH, 10)), valid[few].reshape(-1, PATCH)
    )
    cells, moments = describe(channels, valid.reshape(-1, PATCH), step, compactness)
    mean, axes = principal_axes(moments) if kind == "svm" else (np.zeros(30), np.eye(30))
    features = (moments[cells[PATCH // 2 :: PATCH, PATCH // 2]] - mean) @ axes

    fit, box = tunable(kind, seed)
    search = Search(validation_error(fit, features, labels, seed), box[0], box[1], np.random.default_rng(seed))
    SEARCHES[optimiser](search)
    return PublishedModel(np.array([step, compactness]), mean, axes, fit(features, labels, search.best))
