"""A model of concentration: shares, how far to trust them, and whether a spectrum is of these pigments at all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..colour.colorimetry import resampling
from ..kernel import Array
from .forward import Forward
from .inverse import Inverse
from .tuning import KINDS, Regression

Z90 = 1.645
"""Standard deviations within which nine in ten lie."""
MOST_PIGMENTS = 6
REACH = 0.1
"""How far beyond the ladder's range a share is still given."""
ASTRAY = 0.3
"""The deviation that each unit beyond that range adds to the physics' share. A regression may not follow at all."""


class Camera(NamedTuple):
    """The matrices from the ladder's bands to another instrument's and `back`, and its `noise` in one band."""

    seeing: Array
    back: Array
    noise: float = 0

    @classmethod
    def of(cls, ladder: Array, bands: Array, views: Array, noise: float = 0) -> "Camera":
        """From the wavelengths of both. Each row of `views` picks one of the ladder's grounds that is seen."""
        return cls(np.kron(views, resampling(ladder, bands)), np.kron(views.T, resampling(bands, ladder)), noise)


class Concentration(NamedTuple):
    """The physics, which gives every method its no-data and the shape of its uncertainty; and any `regression`.

    `calibration` is a factor on that uncertainty, and a deviation that is added to it.
    """

    forward: Forward
    regression: Regression | None
    calibration: Array

    @property
    def span(self) -> tuple[Array, Array]:
        """Each pigment's least share in the ladder, and its greatest."""
        return self.forward.steps.min(0), self.forward.steps.max(0)

    def estimator(self, camera: Camera | None = None) -> Callable[[Array], Array]:
        """From spectra (bands, n) to each share and then each one's deviation, or NaN. By default, as the ladder's."""
        same = np.eye(self.forward.bends.shape[1])
        camera = camera or Camera(same, same)
        inverse = Inverse.of(self.forward, camera.seeing, camera.noise)
        pigments = self.forward.steps.shape[1]
        factor, added = self.calibration.astype(np.float32)

        least, most = (ends.astype(np.float32)[:, None] for ends in self.span)
        astray = 1 if self.regression else ASTRAY

        def estimate(spectra: Array) -> Array:
            found = inverse(spectra)
            shares, deviations = found[:pigments], factor * found[pigments:]
            beyond = np.maximum(least - shares, shares - most).clip(0)
            found[pigments:] = np.sqrt(np.square(deviations) + added**2 + np.square(astray * beyond.max(0)))
            found[:, (beyond > REACH + np.minimum(deviations, REACH)).any(0)] = np.nan
            if self.regression:
                known = np.flatnonzero(np.isfinite(found[0]))
                for some in np.array_split(known, len(known) // 4096 + 1):
                    found[:pigments, some] = as_shares(self.regression(spectra[:, some].T @ camera.back.T)).T
            return found

        return estimate

    def arrays(self) -> dict[str, Array]:
        """For a model file."""
        fitted = self.regression._asdict() if self.regression else {}
        own = {f"regression.{name}": array for name, array in fitted.items()}
        return {**self.forward._asdict(), **own, "calibration": self.calibration}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: str) -> "Concentration":
        """The model that gave these `arrays`. Raises if they are not whole."""
        forward = Forward(*(arrays[name] for name in Forward._fields))
        if not 2 <= forward.steps.shape[1] <= MOST_PIGMENTS:
            raise ValueError
        kind = None if method == "auto" else KINDS[method]
        regression = kind(*(arrays[f"regression.{name}"] for name in kind._fields)) if kind else None
        model = cls(forward, regression, arrays["calibration"])
        model.estimator()(forward.spectra(forward.steps).T)
        return model


def as_shares(values: Array) -> Array:
    """Rows that are within 0 to 1 and sum to 1."""
    values = values.clip(1e-12, 1)
    return values / values.sum(1, keepdims=True)


def concentration_classes(shares: Array, deviations: Array, count: int) -> tuple[Array, Array]:
    """Which of `count` equal ranges each share is in, or `count` for NaN; and the chance that the true one is too."""
    labels = np.nan_to_num(np.minimum(np.floor(shares * count), count - 1), nan=count)
    low = np.where(labels > 0, labels / count, -9)
    high = np.where(labels < count - 1, (labels + 1) / count, 9)
    return labels, ndtr((high - shares) / deviations) - ndtr((low - shares) / deviations)
