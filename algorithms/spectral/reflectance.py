"""Reflectance from a camera's responses, learnt from a chart. Rows are patches or pixels."""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.spatial.distance import cdist

from ..classification.cross_validation import cross_validate
from ..colour.colorimetry import lab_of, missing_ranges, xyz_weights
from ..colour.difference import delta_e
from ..kernel import Array
from .chart import Chart
from .support_vector_regression import fit_svr

Predict = Callable[[Array], Array]
Fit = Callable[[Array, Array], Predict]
Kernel = Callable[[Array, Array], Array]


def _pseudo_inverse(responses: Array, spectra: Array) -> Predict:
    matrix = np.linalg.pinv(responses) @ spectra
    return lambda x: x @ matrix


def _polynomial(responses: Array, spectra: Array, ridge: float) -> Predict:
    first, second = np.array(list(combinations_with_replacement(range(responses.shape[1] + 1), 2))).T

    def terms(x: Array) -> Array:
        x = np.c_[np.ones(len(x)), x]
        return x[:, first] * x[:, second]

    known = terms(responses)
    matrix = known.T @ np.linalg.solve(known @ known.T + ridge * np.eye(len(known)), spectra)
    return lambda x: terms(x) @ matrix


def _cauchy(x: Array, y: Array, width: float, degree: int = 0) -> Array:
    """The paper's local kernel, times its polynomial one if there is a `degree`."""
    return (x @ y.T / x.shape[1] + 1) ** degree / (1 + cdist(x, y, "sqeuclidean") / (width * x.shape[1]))


def _svr(responses: Array, spectra: Array, kernel: Kernel, cost: float) -> Predict:
    """One machine for each of the spectra's first ten principal components."""
    mean, gram = spectra.mean(0), kernel(responses, responses)
    axes = np.linalg.svd(spectra - mean, full_matrices=False)[2][:10] / np.sqrt(spectra.shape[1])
    weights, offsets = np.zeros((len(gram), len(axes))), np.zeros(len(axes))
    for i, target in enumerate(axes @ (spectra - mean).T):
        weights[:, i], offsets[i] = fit_svr(gram, target, float(cost), 0.002, 0.001)
    return lambda x: (kernel(x, responses) @ weights + offsets) @ (axes * spectra.shape[1]) + mean


def _hue_kernel(x: Array, y: Array, width: float, share: float) -> Array:
    """Linear, plus a local term in the responses' proportions. Both scale with the light, so shade keeps its shape."""
    bright_x, bright_y = (np.abs(part).mean(1, keepdims=True) + 0.01 for part in (x, y))
    local = np.exp(-cdist(x / bright_x, y / bright_y) / (width * np.sqrt(x.shape[1])))
    return x @ y.T / x.shape[1] + share * bright_x * bright_y.T * local


def _kernel_ridge(responses: Array, spectra: Array, kernel: Kernel, ridge: float) -> Predict:
    weights = np.linalg.solve(kernel(responses, responses) + ridge * np.eye(len(responses)), spectra)
    return lambda x: kernel(x, responses) @ weights


SETTINGS: dict[str, list[Fit]] = {
    "pseudo_inverse": [_pseudo_inverse],
    "polynomial": [partial(_polynomial, ridge=ridge) for ridge in (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1)],
    "svr": [partial(_svr, kernel=partial(_cauchy, width=w), cost=c) for w, c in product((0.1, 0.5, 3), (1, 10))],
    "multi_kernel_svr": [
        partial(_svr, kernel=partial(_cauchy, width=w, degree=d), cost=c)
        for w, d, c in product((0.3, 3), (1, 2), (0.5, 5))
    ],
    "kernel_ridge": [
        partial(_kernel_ridge, kernel=partial(_hue_kernel, width=w, share=s), ridge=r)
        for w, s, r in product((0.5, 2), (0.003, 0.03, 0.3), (1e-5, 1e-4, 1e-3))
    ],
}
"""Each method, once for every setting that is tried."""


def cross_validated(fit: Fit, responses: Array, spectra: Array, folds: int) -> Array:
    """Each patch's spectrum as predicted without its fold. Neighbouring patches are in different folds."""
    return cross_validate(
        lambda train, test: fit(responses[train], spectra[train])(responses[test]), np.arange(len(spectra)) % folds
    )


def rmse(found: Array, spectra: Array) -> float:
    """The mean, over patches, of the root mean square error."""
    return float(np.sqrt(((found - spectra) ** 2).mean(1)).mean())


def fit_reconstruction(responses: Array, spectra: Array, method: str) -> Predict:
    """Fit a method with the setting that validates best. Responses may be on any scale."""
    scale = np.abs(responses).max(0) + 1e-30
    known, settings = responses / scale, SETTINGS[method]

    def error(fit: Fit) -> float:
        return rmse(cross_validated(fit, known, spectra, 5), spectra)

    best = min(settings, key=error) if len(settings) > 1 else settings[0]
    predict = best(known, spectra)
    return lambda x: predict(x / scale).clip(0)


def validation_errors(chart: Chart, method: str) -> tuple[float, float | None]:
    """The RMSE and, if the chart covers the visible, the mean ΔE 2000 of a method.

    The cross-validation is nested: the method's setting too is chosen without the patches that are held out.
    """
    found = cross_validated(partial(fit_reconstruction, method=method), chart.seen, chart.spectra, 8)
    if missing_ranges(chart.wavelengths):
        return rmse(found, chart.spectra), None
    weights = xyz_weights(chart.wavelengths)
    differences = delta_e(lab_of(weights, chart.spectra.T), lab_of(weights, found.T))
    return rmse(found, chart.spectra), float(differences.mean())
