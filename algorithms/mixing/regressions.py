"""The published network from spectrum to concentration, and its rivals. Features are (n, bands)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..kernel import Array
from .kubelka_munk import remission

Pair = tuple[Array, Array]


def _logsig(x: Array) -> Pair:
    return (y := expit(x)), y * (1 - y)


def _tansig(x: Array) -> Pair:
    return (y := np.tanh(x)), 1 - y * y


ACTIVATIONS: dict[str, Callable[[Array], Pair]] = {
    "relu": lambda x: (np.maximum(x, 0), x > 0),
    "leaky_relu": lambda x: (np.maximum(x, 0.01 * x), np.where(x > 0, 1, 0.01)),
    "logsig": _logsig,
    "tansig": _tansig,
    "dlogsig": lambda x: ((pair := _logsig(x))[1], pair[1] * (1 - 2 * pair[0])),
    "dtansig": lambda x: ((pair := _tansig(x))[1], -2 * pair[0] * pair[1]),
}
"""Each gives its value and its slope."""


class Frnn(NamedTuple):
    """One hidden layer. The last row of each matrix is its bias, and `activation` indexes `ACTIVATIONS`."""

    hidden: Array
    output: Array
    activation: Array

    def __call__(self, features: Array) -> Array:
        """Shares (n, pigments), not yet held to 0 to 1."""
        units = list(ACTIVATIONS.values())[self.activation[0]](features @ self.hidden[:-1] + self.hidden[-1])[0]
        return units @ self.output[:-1] + self.output[-1]


def fit_frnn(
    features: Array, shares: Array, width: int, activation: str, ridge: float, seed: int, descent: bool = False
) -> Frnn:
    """By L-BFGS on standardised features or, for plain back-propagation, by `descent` with momentum."""
    mean, deviation = features.mean(0), features.std(0) + 1e-3
    inputs, rng = np.c_[(features - mean) / deviation, np.ones(len(features))], np.random.default_rng(seed)
    shapes = (inputs.shape[1], width), (width + 1, shares.shape[1])
    weights = np.concatenate([rng.uniform(-1, 1, shape).ravel() * (6 / sum(shape)) ** 0.5 * 0.3 for shape in shapes])
    held = np.concatenate([np.r_[np.ones((rows - 1) * columns), np.zeros(columns)] for rows, columns in shapes]) * ridge

    def parts(flat: Array) -> list[Array]:
        return [
            part.reshape(shape) for part, shape in zip(np.split(flat, [inputs.shape[1] * width]), shapes, strict=True)
        ]

    def loss(flat: Array) -> tuple[float, Array]:
        hidden, output = parts(flat)
        units, slopes = ACTIVATIONS[activation](inputs @ hidden)
        errors = units @ output[:-1] + output[-1] - shares
        gradient = np.concatenate(
            [(inputs.T @ (errors @ output[:-1].T * slopes)).ravel(), (units.T @ errors).ravel(), errors.sum(0)]
        )
        value = np.square(errors).sum() / len(errors) + held @ flat**2
        return 500 * value, 1000 * (gradient / len(errors) + held * flat)

    if descent:
        speed = 0 * weights
        for _ in range(1000):
            speed = 0.9 * speed - 2e-5 * loss(weights)[1]
            weights = weights + speed
    else:
        weights = minimize(loss, weights, jac=True, method="L-BFGS-B", options={"maxiter": 500}).x
    hidden, output = parts(weights)
    hidden = np.r_[hidden[:-1] / deviation[:, None], [hidden[-1] - mean / deviation @ hidden[:-1]]]
    return Frnn(hidden, output, np.array([list(ACTIVATIONS).index(activation)]))


class Svr(NamedTuple):
    """Each band's factor, which holds gamma too; the swatches after that; and their weights, then the intercepts."""

    factors: Array
    vectors: Array
    weights: Array

    def __call__(self, features: Array) -> Array:
        """Shares (n, pigments), not yet held to 0 to 1."""
        scaled = features * self.factors
        far = np.square(scaled).sum(1)[:, None] + np.square(self.vectors).sum(1) - 2 * scaled @ self.vectors.T
        return np.exp(-far) @ self.weights[:-1] + self.weights[-1]


def fit_svr(features: Array, shares: Array, cost: float, gamma: float, epsilon: float) -> Svr:
    """With a Gaussian kernel on standardised features."""
    from sklearn.svm import SVR

    factors, weights = gamma**0.5 / (features.std(0) + 1e-3), np.zeros((len(features) + 1, shares.shape[1]))
    for column, wanted in zip(weights.T, shares.T, strict=True):
        fitted = SVR(C=cost, gamma=1, epsilon=epsilon).fit(features * factors, wanted)
        column[fitted.support_], column[-1] = fitted.dual_coef_[0], fitted.intercept_[0]
    return Svr(factors, features * factors, weights)


class TwoConstant(NamedTuple):
    """Opaque Kubelka-Munk as in the textbooks: linear least squares on K/S, both ways."""

    absorption: Array
    scattering: Array

    def __call__(self, features: Array) -> Array:
        """Shares (n, pigments), not yet held to 0 to 1."""
        lines = self.absorption - remission(features)[:, None] * self.scattering
        shares = np.linalg.solve(lines @ lines.mT + 1e-9 * np.eye(len(self.absorption)), np.ones(len(self.absorption)))
        return shares / shares.sum(1, keepdims=True)


def fit_two_constant(features: Array, shares: Array) -> TwoConstant:
    """Band by band, with the last pigment's scattering as the unit."""
    ratios, pigments = remission(features).T[..., None], shares.shape[1]
    lines = np.concatenate([np.broadcast_to(shares, (len(ratios), *shares.shape)), -ratios * shares[:, :-1]], 2)
    constants = (np.linalg.pinv(lines) @ (ratios * shares[:, -1:]))[..., 0].T
    return TwoConstant(constants[:pigments], np.r_[constants[pigments:], np.ones((1, len(ratios)))])
