"""A model of concentration: shares, how far to trust them, and whether a spectrum is of these pigments at all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..kernel import Array
from .forward import Forward, fit_forward
from .inverse import Inverse
from .ladder import Ladder
from .tuning import KINDS, Regression, Search, fit_regression

Z90 = 1.645


class Camera(NamedTuple):
    """The matrices from the ladder's bands to another instrument's and `back`, and its `noise` in one band."""

    seeing: Array
    back: Array
    noise: float = 0


class Concentration(NamedTuple):
    """The physics, which gives every method its no-data and the shape of its uncertainty; and any `regression`.

    `calibration` is a factor on that uncertainty, and a deviation that is added to it.
    """

    forward: Forward
    regression: Regression | None
    calibration: Array

    def estimator(self, camera: Camera | None = None) -> Callable[[Array], Array]:
        """From spectra (bands, n) to each share and then each one's deviation, or NaN. By default, as the ladder's."""
        camera = camera or Camera(same := np.eye(self.forward.bends.shape[1]), same)
        inverse = Inverse.of(self.forward, camera.seeing, camera.noise)
        pigments, (factor, added) = self.forward.steps.shape[1], self.calibration.astype(np.float32)

        def estimate(spectra: Array) -> Array:
            found = inverse(spectra)
            found[pigments:] = np.sqrt(np.square(factor * found[pigments:]) + added**2)
            if self.regression:
                for some in np.array_split(known := np.flatnonzero(np.isfinite(found[0])), len(known) // 4096 + 1):
                    found[:pigments, some] = as_shares(self.regression(spectra[:, some].T @ camera.back.T)).T
            return found

        return estimate

    def arrays(self) -> dict[str, Array]:
        """For a model file."""
        own = {
            f"regression.{name}": array
            for name, array in (self.regression._asdict() if self.regression else {}).items()
        }
        return {**self.forward._asdict(), **own, "calibration": self.calibration}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: str) -> "Concentration":
        """The model that gave these `arrays`. Raises if they are not whole."""
        kind, forward = (
            None if method == "auto" else KINDS[method],
            Forward(*(arrays[name] for name in Forward._fields)),
        )
        if not 2 <= forward.steps.shape[1] <= MOST_PIGMENTS:
            raise ValueError
        model = cls(
            forward,
            kind(*(arrays[f"regression.{name}"] for name in kind._fields)) if kind else None,
            arrays["calibration"],
        )
        model.estimator()(forward.spectra(forward.steps).T)
        return model


MOST_PIGMENTS = 6


def as_shares(values: Array) -> Array:
    """Rows that are within 0 to 1 and sum to 1."""
    values = values.clip(1e-12, 1)
    return values / values.sum(1, keepdims=True)


class Trial(NamedTuple):
    """Swatches that a fit never saw: true shares, those found, their deviations, and the gap to the nearest step."""

    true: Array
    found: Array
    deviations: Array
    gaps: Array

    @property
    def errors(self) -> Array:
        """Of those that got an answer."""
        return (self.found - self.true)[np.isfinite(self.found[:, 0])]


def held_out(ladder: Ladder, folds: list[Array], method: str, seed: int, watch: Callable[[], None]) -> Trial | None:
    """The whole fit, with its search, repeated without each fold."""
    parts = []
    for held in folds:
        watch()
        known, (spectra, true, _) = ladder.where(~held), ladder.where(held)
        if method == "auto":
            found, deviations = np.split(
                Concentration(fit_forward(known), None, np.array([1, 0])).estimator()(spectra.T).T, 2, 1
            )
        else:
            found, deviations = as_shares(fit_regression(known, method, seed, watch, True)[0](spectra)), 0 * true
        parts.append((true, found, deviations, cdist(true, known.shares).min(1) / 2**0.5))
    return Trial(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def fit_concentration(
    ladder: Ladder, method: str, seed: int, watch: Callable[[], None]
) -> tuple[Concentration, Trial | None, Search | None]:
    """Fit, and size the uncertainty by swatches held out: whole replicates if there are any, and whole steps."""
    forward, replicates, steps = fit_forward(ladder), ladder.replicate_folds(), ladder.step_folds()
    trial, calibration = held_out(ladder, replicates or steps, method, seed, watch), np.array([1.0, 0.0])
    if method != "auto":
        regression, search = fit_regression(ladder, method, seed, watch)
        if trial:
            own = (
                Concentration(forward, None, calibration)
                .estimator()(forward.spectra(trial.true).T)[-trial.true.shape[1] :]
                .T
            )
            calibration = _widened(np.abs(trial.found - trial.true), np.nan_to_num(own, nan=0.01))
        return Concentration(forward, regression, calibration), trial, search
    if trial and replicates and len(trial.errors):
        inner = np.isfinite(trial.found[:, 0]) & (trial.true.max(1) < 1)
        scores = np.square((trial.found - trial.true) / trial.deviations)[inner].mean(1)
        # Few scores say little, so they are pooled with a prior: the fit's own error adds a fifth to the variance.
        calibration[0] = np.sqrt((scores.clip(0, 16).sum() + 80 * 1.2) / (len(scores) + 80))
    between = held_out(ladder, steps, method, seed, watch) if replicates else trial
    if between and len(between.errors) and not forward.noise[6]:
        known = np.isfinite(between.found[:, 0])
        squares, expected = (
            np.square(between.errors).mean(),
            np.square(calibration[0] * between.deviations[known]).mean(),
        )
        astray = np.sqrt(max(squares - 1.3 * expected, 0) / np.square(between.gaps[known]).mean())
        forward = forward._replace(noise=np.r_[forward.noise[:6], astray])
    return Concentration(forward, None, calibration), trial, None


def _widened(errors: Array, deviations: Array) -> Array:
    """The least deviation to add, so that nine errors in ten are within the interval."""
    return np.array([1, np.sqrt(np.quantile(np.square(errors / Z90) - np.square(deviations), 0.9).clip(0))])
