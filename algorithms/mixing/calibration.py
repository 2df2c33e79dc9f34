"""Fitting a model of concentration, with its uncertainty calibrated by cross-validation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..classification.cross_validation import cross_validate
from ..kernel import Array
from .concentration import Z90, Concentration, as_shares
from .forward import Forward, fit_forward
from .ladder import Ladder
from .tuning import Search, fit_regression


class Trial(NamedTuple):
    """Swatches that a fit never saw: true shares, those found, their deviations, and the gap to the nearest step."""

    true: Array
    found: Array
    deviations: Array
    gaps: Array

    @property
    def answered(self) -> Array:
        """Which were taken for mixtures of these pigments."""
        return np.isfinite(self.found[:, 0])

    @property
    def errors(self) -> Array:
        """Of those that got an answer."""
        return (self.found - self.true)[self.answered]


def error_figures(trial: Trial | None) -> dict[str, float | None]:
    """In points of concentration, and R²; or none, if most swatches got no answer and the few left would flatter.

    They are as short as calls to scikit-learn, and spare its import.
    """
    if not trial or trial.answered.mean() < 0.5:
        return dict.fromkeys(("rmse", "mae", "max_error", "r2"))
    errors = 100 * trial.errors
    return {
        "rmse": float(np.sqrt(np.square(errors).mean())),
        "mae": float(np.abs(errors).mean()),
        "max_error": float(np.abs(errors).max()),
        "r2": float(1 - np.square(errors).mean() / max(1e4 * trial.true.var(0).mean(), 1e-9)),
    }


def _uncalibrated(forward: Forward, spectra: Array) -> list[Array]:
    """The shares and the deviations, each (n, pigments), that the physics alone gives for (n, bands)."""
    estimate = Concentration(forward, None, np.array([1, 0])).estimator()
    return np.split(estimate(spectra.T).T, 2, 1)


def cross_validated(
    ladder: Ladder, folds: Array | None, method: str, seed: int, watch: Callable[[], None]
) -> Trial | None:
    """The whole fit, with its search, repeated without each fold."""
    if folds is None:
        return None

    def predict(train: Array, test: Array) -> Array:
        watch()
        known, unseen = ladder.where(train), ladder.where(test)
        if method == "auto":
            found, deviations = _uncalibrated(fit_forward(known), unseen.spectra)
        else:
            regression = fit_regression(known, method, seed, watch, tested=True)[0]
            found = as_shares(regression(unseen.spectra))
            deviations = np.zeros_like(found)
        return np.c_[found, deviations, cdist(unseen.shares, known.shares).min(1) / 2**0.5]

    rows = cross_validate(predict, folds)
    found, deviations = np.split(rows[:, :-1], 2, 1)
    return Trial(ladder.shares[folds >= 0], found, deviations, rows[:, -1])


def _added_deviation(forward: Forward, trial: Trial) -> float:
    """The least to add to the physics' own, so that nine of a regression's errors in ten are within the interval."""
    deviations = np.nan_to_num(_uncalibrated(forward, forward.spectra(trial.true))[1], nan=0.01)
    excess = np.square((trial.found - trial.true) / Z90) - np.square(deviations)
    return float(np.sqrt(np.quantile(excess, 0.9).clip(0)))


def _factor(replicates: Trial) -> float:
    """By which the deviations must grow to match the errors of held-out replicates."""
    inner = replicates.answered & (replicates.true.max(1) < 1)
    scores = np.square((replicates.found - replicates.true) / replicates.deviations)[inner].mean(1)
    # Few scores say little, so they are pooled with a prior: the fit's own error adds a fifth to the variance.
    return float(np.sqrt((scores.clip(0, 16).sum() + 80 * 1.2) / (len(scores) + 80)))


def _error_between_steps(steps: Trial, factor: float) -> float:
    """What held-out steps show beyond their deviations, for each unit of distance from a measured step."""
    expected = np.square(factor * steps.deviations[steps.answered]).mean()
    excess = max(np.square(steps.errors).mean() - 1.3 * expected, 0)
    return float(np.sqrt(excess / np.square(steps.gaps[steps.answered]).mean()))


def fit_concentration(
    ladder: Ladder, method: str, seed: int, watch: Callable[[], None]
) -> tuple[Concentration, Trial | None, Search | None]:
    """Fit, and size the uncertainty by swatches held out: whole replicates if there are any, and whole steps."""
    forward = fit_forward(ladder)
    trial = cross_validated(ladder, ladder.folds(), method, seed, watch)
    if method != "auto":
        regression, search = fit_regression(ladder, method, seed, watch)
        added = _added_deviation(forward, trial) if trial else 0.0
        return Concentration(forward, regression, np.array([1, added])), trial, search
    factor, steps = 1.0, trial
    if trial and ladder.replicate_folds() is not None:
        factor = _factor(trial) if trial.answered.any() else 1.0
        steps = cross_validated(ladder, ladder.step_folds(), method, seed, watch)
    if steps and steps.answered.any() and not forward.noise[6]:
        forward = forward._replace(noise=np.r_[forward.noise[:6], _error_between_steps(steps, factor)])
    return Concentration(forward, None, np.array([factor, 0])), trial, None
