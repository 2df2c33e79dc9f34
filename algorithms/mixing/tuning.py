"""Fitting the published method for concentration, and its five rivals."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..classification.cross_validation import cross_validate
from ..kernel import Array
from ..optimisation.entropy_search import entropy_search
from .ladder import Ladder
from .regressions import ACTIVATIONS, Frnn, Svr, TwoConstant, fit_frnn, fit_svr, fit_two_constant

Regression = Frnn | Svr | TwoConstant
KINDS: dict[str, type[Regression]] = {
    "boa_frnn": Frnn,
    "kubelka_munk": TwoConstant,
    "frnn": Frnn,
    "boa_svm": Svr,
    "svm": Svr,
    "bp": Frnn,
}
TRIALS = 24
"""Of a search. One that is repeated only to be tested gets half as many."""


class Search(NamedTuple):
    """The settings that were chosen, and each trial's RMSE."""

    settings: dict[str, Any]
    errors: Array


def _draw_network(rng: np.random.Generator, count: int) -> Array:
    return np.c_[rng.random((count, 2)), 0.5 * np.eye(len(ACTIVATIONS))[rng.integers(len(ACTIVATIONS), size=count)]]


def _network_settings(point: Array) -> dict[str, Any]:
    activation = list(ACTIVATIONS)[point[2:].argmax()]
    return {
        "width": round(300 ** point[0]),
        "activation": activation,
        "ridge": float(f"{10 ** (2.5 * point[1] - 5):.2g}"),
    }


def _draw_svr(rng: np.random.Generator, count: int) -> Array:
    return rng.random((count, 3))


def _svr_settings(point: Array) -> dict[str, Any]:
    cost, gamma, epsilon = (10 ** (point * (3, 3, 1.5) - (0, 4, 3))).round(6).tolist()
    return {"cost": cost, "gamma": gamma, "epsilon": epsilon}


def _search(
    ladder: Ladder, method: str, fit: Callable[..., Regression], trials: int, seed: int, watch: Callable[[], None]
) -> Search:
    """Bayesian optimisation of the cross-validated error. Held-out swatches are kept from the interpolation too."""
    settings = _network_settings if method == "boa_frnn" else _svr_settings
    draw = _draw_network if method == "boa_frnn" else _draw_svr
    folds = ladder.folds()

    @cache
    def interpolated(train: bytes) -> Ladder:
        return ladder.where(np.frombuffer(train, bool)).interpolated()

    def cost(point: Array) -> float:
        def errors_of(known: Ladder, unseen: Ladder) -> Array:
            return fit(known.spectra, known.shares, **settings(point))(unseen.spectra).clip(0, 1) - unseen.shares

        watch()
        if folds is None:  # With no swatch to spare, only the interpolated ones are left to judge by.
            errors = errors_of(ladder, ladder.interpolated())
        else:
            errors = cross_validate(
                lambda train, test: errors_of(interpolated(train.tobytes()), ladder.where(test)), folds
            )
        return float(np.log(np.square(errors).mean() + 1e-10) / 2)

    points, costs = entropy_search(cost, draw, trials, seed)
    return Search(settings(points[costs.argmin()]), np.exp(costs))


def fit_regression(
    ladder: Ladder, method: str, seed: int, watch: Callable[[], None], tested: bool = False
) -> tuple[Regression, Search | None]:
    """One of `KINDS`, and its search if it has one. All but the physics learn from the interpolated ladder."""
    if method == "kubelka_munk":
        return fit_two_constant(ladder.spectra, ladder.shares), None
    spectra, shares, _ = ladder.interpolated()
    if method == "svm":
        return fit_svr(spectra, shares, 1, 1 / spectra.shape[1], 0.01), None
    if method in ("frnn", "bp"):
        return fit_frnn(spectra, shares, 10, "relu" if method == "frnn" else "logsig", 0, seed, method == "bp"), None
    fit: Callable[..., Regression] = partial(fit_frnn, seed=seed) if method == "boa_frnn" else fit_svr
    search = _search(ladder, method, fit, TRIALS // 2 if tested else TRIALS, seed, watch)
    return fit(spectra, shares, **search.settings), search
