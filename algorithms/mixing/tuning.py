"""Fitting the published method for concentration, and its five rivals."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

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


def _svr_settings(point: Array) -> dict[str, Any]:
    return dict(
        zip(("cost", "gamma", "epsilon"), (10 ** (point * (3, 3, 1.5) - (0, 4, 3))).round(6).tolist(), strict=True)
    )


def fit_regression(
    ladder: Ladder, method: str, seed: int, watch: Callable[[], None], tested: bool = False
) -> tuple[Regression, Search | None]:
    """On the interpolated ladder. A search is judged on measured swatches kept from its fits and interpolation."""
    wide = ladder.interpolated()[:2]
    if method == "kubelka_munk":
        return fit_two_constant(*ladder[:2]), None
    if method == "svm":
        return fit_svr(*wide, 1, 1 / wide[0].shape[1], 0.01), None
    if method in ("frnn", "bp"):
        return fit_frnn(*wide, 10, "relu" if method == "frnn" else "logsig", 0, seed, method == "bp"), None
    fit: Callable[..., Regression] = partial(fit_frnn, seed=seed) if method == "boa_frnn" else fit_svr
    settings = _network_settings if method == "boa_frnn" else _svr_settings
    folds = [
        (ladder.where(~held).interpolated(), ladder.where(held))
        for held in ladder.replicate_folds() or ladder.step_folds()
    ]

    def cost(point: Array) -> float:
        watch()
        errors = [
            fit(*known[:2], **settings(point))(unseen.spectra).clip(0, 1) - unseen.shares
            for known, unseen in folds or [(ladder, ladder.interpolated())]
        ]
        return float(np.log(np.square(np.concatenate(errors)).mean() + 1e-10) / 2)

    draw = _draw_network if method == "boa_frnn" else lambda rng, count: rng.random((count, 3))
    points, costs = entropy_search(cost, draw, TRIALS // (1 + tested), seed)
    return fit(*wide, **(best := settings(points[costs.argmin()]))), Search(best, np.exp(costs))
