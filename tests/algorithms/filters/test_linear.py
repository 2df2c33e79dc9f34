import numpy as np
from danqing.algorithms.filters.linear import linear_filter
from hypothesis import given
from hypothesis import strategies as st


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 699), st.integers(1, 700))
def test_it_is_the_matrix_product_with_the_same_bits_in_any_part(rows, count, start, length):
    rng = np.random.default_rng(0)
    matrix, bands = rng.normal(size=(rows, count)), rng.random((count, 2, 700), np.float32)
    whole, part = linear_filter(matrix, bands), np.s_[..., start : start + length]
    np.testing.assert_allclose(whole, np.tensordot(matrix, bands, 1), atol=1e-5)
    assert np.array_equal(linear_filter(matrix, bands[part]), whole[part])
