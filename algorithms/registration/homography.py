"""Fitting the plane transformation between control points. Transformations are 3 by 3 matrices."""

import numpy as np
from scipy.optimize import least_squares

from ..kernel import Array

POINTS_NEEDED = {"similarity": 2, "affine": 3, "projective": 4}


class UnderdeterminedError(ValueError):
    """The points do not fix the transformation."""


def transformed(matrix: Array, points: Array) -> Array:
    """Apply a transformation to points (n, 2)."""
    x, y, w = (points[:, 0] * a + points[:, 1] * b + c for a, b, c in matrix)
    return np.stack([x / w, y / w], 1)


def _normaliser(points: Array) -> Array:
    centre = points.mean(0)
    size = np.sqrt(((points - centre) ** 2).sum(1).mean())
    if size <= 1e-13 * np.abs(centre).max():
        raise UnderdeterminedError
    return np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, size]]) / size


def _equations(source: Array, target: Array, kind: str) -> Array:
    (x, y), (u, v), one, zero = source.T, target.T, np.ones(len(source)), np.zeros(len(source))
    if kind == "similarity":
        return np.r_[np.c_[x, -y, one, zero], np.c_[y, x, zero, one]]
    rows = np.r_[np.c_[x, y, one, zero, zero, zero, -u * x, -u * y], np.c_[zero, zero, zero, x, y, one, -v * x, -v * y]]
    return np.asarray(rows if kind == "projective" else rows[:, :6])


def fit_transformation(source: Array, target: Array, kind: str) -> Array:
    """The transformation of this `kind` with the least squared residuals at the target.

    Raises `UnderdeterminedError` when, on either side, too many of the points lie on one line or one spot.
    """
    before, after = _normaliser(source), _normaliser(target)
    source, target = transformed(before, source), transformed(after, target)
    for points in (source, target):
        if np.linalg.matrix_rank(_equations(points, points, kind), rtol=0.002) < 2 * POINTS_NEEDED[kind]:
            raise UnderdeterminedError
    terms = np.linalg.lstsq(_equations(source, target, kind), target.T.ravel())[0]
    if kind == "similarity":
        terms = np.array([terms[0], -terms[1], terms[2], terms[1], terms[0], terms[3]])
    elif kind == "projective":
        terms = least_squares(lambda t: (transformed(np.append(t, 1).reshape(3, 3), source) - target).ravel(), terms).x
    return np.asarray(np.linalg.inv(after) @ np.r_[terms, np.array([0, 0, 1])[len(terms) - 6 :]].reshape(3, 3) @ before)
