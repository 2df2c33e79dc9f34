import numpy as np
import pytest
from danqing.algorithms.registration.warp import warp
from hypothesis import given
from hypothesis import strategies as st
from skimage import transform


@given(st.integers(0, 10**6), st.booleans())
def test_it_resamples_as_scikit_image_does(seed, nearest):
    rng = np.random.default_rng(seed)
    values, valid = rng.random((2, 20, 30)), rng.random((20, 30)) > 0.1
    matrix = np.eye(3) + rng.normal(0, [[0.2, 0.2, 3], [0.2, 0.2, 3], [0.003, 0.003, 0]])
    weights, *bands = (
        transform.warp(band, matrix, output_shape=(25, 25), order=int(not nearest), clip=False)
        for band in (1.0 * valid, *(values * valid))
    )
    found, kept = warp(values, valid, matrix, (25, 25), nearest)
    assert (kept == (weights >= 0.5)).all()
    assert found[:, kept] == pytest.approx(np.array(bands)[:, kept] / weights[kept])
