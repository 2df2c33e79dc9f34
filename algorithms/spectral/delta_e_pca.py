"""The published method for weathering (Cao et al.): ΔE and principal components into a classifier."""

from dataclasses import dataclass

import numpy as np

from ..classification.forest import Forest, fit_forest
from ..classification.knn import Neighbours, Network, RadialNetwork, fit_neighbours, fit_network, fit_radial_network
from ..classification.protocol import Labelling
from ..classification.svm import Svm
from ..colour.colorimetry import lab_of
from ..filters.pca import principal_components
from ..kernel import Array

FeatureClassifier = Svm | Forest | Neighbours | Network | RadialNetwork
KINDS: dict[str, type[FeatureClassifier]] = {
    "svm": Svm,
    "forest": Forest,
    "rf": Forest,
    "knn": Neighbours,
    "bp": Network,
    "rbf": RadialNetwork,
}


def _features(spectra: Array, xyz: Array, projection: Array) -> Array:
    """(n, features): ΔE76 from black if there are `xyz` weights, then the projections."""
    colour = [np.linalg.norm(lab_of(xyz, spectra), axis=0)] if len(xyz) else []
    return np.column_stack([*colour, (projection @ spectra).T])


@dataclass(frozen=True)
class DeltaEPcaModel:
    """How features are made and standardised (mean and deviation), the classifier, and each feature's importance."""

    xyz: Array
    projection: Array
    standard: Array
    importance: Array
    classifier: FeatureClassifier

    def arrays(self) -> dict[str, Array]:
        """All that `from_arrays` needs."""
        return {
            name: getattr(self, name) for name in ("xyz", "projection", "standard", "importance")
        } | self.classifier._asdict()

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: str) -> "DeltaEPcaModel":
        """The model that gave these `arrays`."""
        kind = KINDS[method.rsplit("_", 1)[-1]]
        classifier = kind(*(arrays[name] for name in kind._fields))
        return cls(arrays["xyz"], arrays["projection"], arrays["standard"], arrays["importance"], classifier)

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns), each pixel on its own."""
        labels, confidence = np.full(valid.shape, -1, np.int16), np.zeros(valid.shape, np.uint8)
        features = _features(bands[:, valid], self.xyz, self.projection)
        found, sureness = self.classifier.predict((features - self.standard[0]) / self.standard[1])
        labels[valid], confidence[valid] = found, 100 * sureness + 0.5
        return Labelling(labels, confidence)


def _importance(classifier: FeatureClassifier, features: Array, labels: Array, seed: int) -> Array:
    """The share of the accuracy on the samples that is lost by shuffling each feature."""
    rng, tiled, lost = np.random.default_rng(seed), np.tile(features, (5, 1)), []
    right = (classifier.predict(features)[0] == labels).mean()
    for column in range(features.shape[1]):
        shuffled = tiled.copy()
        rng.shuffle(shuffled[:, column])
        lost.append(max(right - (classifier.predict(shuffled)[0] == np.tile(labels, 5)).mean(), 0))
    return np.array(lost) / (sum(lost) or 1)


def fit_delta_e_pca(spectra: Array, labels: Array, others: Array, xyz: Array, method: str, seed: int) -> DeltaEPcaModel:
    """Learn from `spectra` (bands, n); the components are those of `others`. `method` is features, then a kind."""
    chosen, kind = method.rsplit("_", 1)
    projection = (
        principal_components(others).axes[:3]
        if "pca" in chosen
        else np.eye(len(spectra))[: None if chosen == "spectrum" else 0]
    )
    features = _features(spectra, xyz, projection)
    standard = np.stack([features.mean(0), features.std(0) + 1e-12])
    features = (features - standard[0]) / standard[1]
    classifier: FeatureClassifier
    if kind == "rf":
        classifier = fit_forest(features, labels, 100, max(int(features.shape[1] ** 0.5), 1), seed)
    elif kind == "knn":
        classifier = fit_neighbours(features, labels)
    else:
        classifier = (fit_network if kind == "bp" else fit_radial_network)(features, labels, seed)
    return DeltaEPcaModel(xyz, projection, standard, _importance(classifier, features, labels, seed), classifier)
