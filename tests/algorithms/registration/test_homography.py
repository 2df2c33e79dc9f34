import numpy as np
import pytest
from danqing.algorithms.registration.homography import UnderdeterminedError, fit_transformation, transformed
from hypothesis import given
from hypothesis import strategies as st


@given(st.integers(0, 999), st.sampled_from(["similarity", "affine", "projective"]))
def test_a_fit_recovers_its_transformation_at_map_coordinates(seed, kind):
    rng = np.random.default_rng(seed)
    matrix = np.array([(*rng.normal(0, 1e-3, 2), 0), (*rng.normal(0, 1e-3, 2), 0), (0, 0, 1)]) + np.diag(
        [4e-3, 4e-3, 0]
    )
    if kind == "similarity":
        matrix[1, :2] = -matrix[0, 1], matrix[0, 0]
    if kind == "projective":
        matrix[2, :2] = rng.uniform(0, 1e-4, 2)
    source = rng.uniform(0, 4000, (12, 2))
    target = transformed(matrix, source) + np.array([573200, 2781900])
    assert transformed(fit_transformation(source[:8], target[:8], kind), source) == pytest.approx(target, abs=1e-6)


@pytest.mark.parametrize(("kind", "terms"), [("affine", 6), ("projective", 8)])
def test_no_small_change_lessens_the_residuals_at_the_target(kind, terms):
    rng = np.random.default_rng(0)
    source = rng.uniform(-1, 1, (9, 2))
    target = source + rng.normal(0, 0.1, source.shape)
    matrix = fit_transformation(source, target, kind)
    least = np.linalg.norm(transformed(matrix, source) - target)
    for step in np.r_[np.eye(terms, 9), -np.eye(terms, 9)] * 1e-4:
        assert np.linalg.norm(transformed(matrix + step.reshape(3, 3), source) - target) > least


@pytest.mark.parametrize(
    ("kind", "bad"),
    [
        ("similarity", [(5, 5)] * 4),
        ("affine", [(0, 0), (1, 1), (2, 2), (3, 3.001)]),
        ("projective", [(0, 0), (1, 0), (2, 0), (0, 1)]),
    ],
)
def test_collinear_points_are_refused_on_either_side(kind, bad):
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    for source, target in ((square, np.array(bad, float)), (np.array(bad, float), square)):
        with pytest.raises(UnderdeterminedError):
            fit_transformation(source, target, kind)
