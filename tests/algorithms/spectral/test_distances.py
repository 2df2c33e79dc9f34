import numpy as np
import pytest
from danqing.algorithms.spectral.distances import distances
from danqing.algorithms.spectral.library_matching import two_best
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import entropy

seeds = st.integers(0, 10**6)


@given(seeds)
@settings(max_examples=20)
def test_the_measures_are_the_textbook_ones(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = rng.uniform(0.05, 1, (9, 4)).astype("f4"), rng.uniform(0.05, 1, (9, 6)).astype("f4")
    assert distances("mdc", ours, theirs) == pytest.approx(cdist(ours.T, theirs.T, "sqeuclidean"), abs=1e-5)
    assert distances("sam", ours, theirs) == pytest.approx(2 * cdist(ours.T, theirs.T, "cosine"), abs=1e-5)
    divergence = cdist(ours.T, theirs.T, lambda p, q: entropy(p, q) + entropy(q, p))
    assert distances("sid", ours, theirs) == pytest.approx(divergence, abs=1e-5)


@given(seeds)
@settings(max_examples=30)
def test_the_runner_up_is_of_another_entry(seed):
    rng = np.random.default_rng(seed)
    far, owners = rng.random((12, 30), "f4"), np.sort(np.r_[0, 4, rng.integers(5, size=10)])
    best, second = two_best(far, owners)[0]
    assert (best == far.argmin(0)).all()
    assert (second == np.where(owners[:, None] == owners[best], 9, far).argmin(0)).all()
