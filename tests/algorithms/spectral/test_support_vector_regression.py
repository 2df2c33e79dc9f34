import numpy as np
import pytest
from danqing.algorithms.spectral.support_vector_regression import fit_svr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.svm import SVR


@given(st.integers(0, 10**6), st.integers(2, 40), st.sampled_from([0.05, 1.0, 10.0]), st.sampled_from([0.002, 2.0]))
@settings(max_examples=40)
def test_it_predicts_what_scikit_learn_does(seed, count, cost, epsilon):
    rng = np.random.default_rng(seed)
    points, targets = rng.random((count + 9, 4)), rng.normal(0, 0.3, count)
    near = 1 / (1 + cdist(points, points[:count], "sqeuclidean"))
    weights, offset = fit_svr(near[:count], targets, cost, epsilon, 1e-7)
    expected = SVR(kernel="precomputed", C=cost, epsilon=epsilon, tol=1e-7).fit(near[:count], targets).predict(near)
    assert near @ weights + offset == pytest.approx(expected, abs=1e-4)
