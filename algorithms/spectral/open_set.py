"""Any method for pigments. The default method stands guard over the others, and says what is unknown."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..classification.protocol import Classifier, Labelling
from ..kernel import Array
from .baselines import MEASURES, NearestMean
from .delta_e_pca import KINDS, DeltaEPcaModel
from .pigments import REACH, PigmentModel, Swatches


@dataclass(frozen=True)
class PigmentMethod:
    """The default method's `swatches`, another method's `classifier`, or both. `fitted` is the swatches on an image."""

    swatches: Swatches | None
    classifier: Classifier | None
    fitted: PigmentModel | None = None

    @property
    def reach(self) -> int:
        """Pixels of context that are wanted on every side."""
        return REACH if self.swatches or hasattr(self.classifier, "network") else 0

    def on(self, others: Array, usable: Array, blur: Array | None = None) -> "PigmentMethod":
        """For the image of which `others` are patches. `blur` does to a spectrum what that image's camera does."""
        if not self.swatches:
            return self
        swatches = self.swatches if blur is None else self.swatches._replace(spectra=blur @ self.swatches.spectra)
        return replace(self, fitted=swatches.on(others, usable))

    def label(self, bands: Array, valid: Array) -> Labelling:
        """Classify (bands, rows, columns). Unknown pigment gets the label after the last class's."""
        if not self.classifier:
            return cast(PigmentModel, self.fitted).label(bands, valid)
        own = self.classifier.label(bands, valid)
        if not self.fitted:
            return own
        unknown = self.fitted.unknown_patches(bands, valid)
        return Labelling(
            np.where(unknown, np.int16(len(self.fitted.clouds.means)), own.labels), own.confidence * ~unknown
        )

    def arrays(self) -> dict[str, Array]:
        """The weights, for a model file."""
        swatches = {
            f"swatches.{name}": array for name, array in (self.swatches._asdict() if self.swatches else {}).items()
        }
        return swatches | (self.classifier.arrays() if self.classifier else {})

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: str, bands: int, entries: int) -> "PigmentMethod":
        """The method that gave these `arrays`, for a legend of so many `entries`. Raises if they are not whole."""
        swatches, classes = None, entries
        if method == "auto" or "swatches.labels" in arrays:
            swatches = Swatches(*(arrays[f"swatches.{name}"] for name in Swatches._fields))
            classes -= int(swatches.manner[1] < NEVER)
            swatches.check(bands, classes)
        classifier: Classifier
        if method == "auto":
            return cls(swatches, None)
        if method in MEASURES:
            classifier, width = NearestMean(method, arrays["means"]), arrays["means"].shape[1]
        elif method in KINDS:
            classifier = DeltaEPcaModel.from_arrays(arrays, method)
            width = arrays["votes"].shape[1] if method == "knn" else arrays["classes"].max() + 1
        else:
            from ..networks.model import NetworkModel

            classifier, width = NetworkModel.from_arrays(arrays, method, classes), classes
        if width != classes:
            raise ValueError
        classifier.label(np.ones((bands, 2, 2), np.float32), np.ones((2, 2), bool))
        return cls(swatches, classifier)


NEVER = 1e30
"""A limit of strangeness under which nothing is unknown."""
