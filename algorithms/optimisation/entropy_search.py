"""Bayesian optimisation by max-value entropy search (Wang and Jegelka 2017)."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr

from ..kernel import Array

STARTS, CANDIDATES = 8, 400


def _information(mean: Array, deviation: Array, best: float, rng: np.random.Generator) -> Array:
    """What each candidate would tell of the highest value, whose likely values are drawn from the candidates' own."""
    peaks = np.maximum((mean + deviation * rng.normal(size=(32, len(mean)))).max(1), best + 1e-3)
    gamma = (peaks[:, None] - mean) / deviation
    below = log_ndtr(gamma)
    return (gamma * np.exp(-(gamma**2) / 2 - below) / (2 * (2 * np.pi) ** 0.5) - below).mean(0)


def entropy_search(
    cost: Callable[[Array], float], draw: Callable[[np.random.Generator, int], Array], trials: int, seed: int
) -> tuple[Array, Array]:
    """The points (trials, dimensions) that were tried, and their costs. `draw` gives random points of the unit cube."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    rng = np.random.default_rng(seed)
    points = list(draw(rng, STARTS))
    costs = list(map(cost, points))
    kernel = kernels.Matern(0.7, (0.1, 5), 2.5) + kernels.WhiteKernel(0.05, (1e-3, 0.3))
    while len(costs) < trials:
        gains = -(np.array(costs) - np.mean(costs)) / (np.std(costs) + 1e-12)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            process = GaussianProcessRegressor(kernel).fit(points, gains)
        candidates = draw(rng, CANDIDATES)
        mean, deviation = process.predict(candidates, return_std=True)
        deviation = np.sqrt(np.maximum(deviation**2 - process.kernel_.k2.noise_level, 1e-6))
        points.append(candidates[_information(mean, deviation, gains.max(), rng).argmax()])
        costs.append(cost(points[-1]))
    return np.array(points), np.array(costs)
