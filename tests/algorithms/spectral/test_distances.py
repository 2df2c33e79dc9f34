import numpy as np
import pytest
from danqing.algorithms.spectral.distances import distances
from danqing.algorithms.spectral.identification import Identifier
from danqing.algorithms.spectral.library_matching import Matcher, two_best
from danqing.algorithms.spectral.nearest_entries import nearest_entries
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


@given(seeds, st.integers(1, 40), st.integers(1, 35), st.sampled_from([0, 1, 63, 700]), st.sampled_from([0, 0.01, 1]))
@settings(max_examples=60)
def test_the_pruned_search_finds_what_measuring_every_distance_does(seed, entries, axes, count, spread):
    rng = np.random.default_rng(seed)
    owners = np.arange(entries).repeat(rng.integers(1, 6, entries))
    references = rng.normal(size=(axes, len(owners))) / np.arange(1, axes + 1)[:, None]
    points = references[:, rng.integers(min(len(owners), 4), size=count)] + spread * rng.normal(size=(axes, count))
    handicaps, each = rng.uniform(1, 3, len(owners)), np.arange(count)
    far = cdist(references.T, points.T, "sqeuclidean") * handicaps[:, None]
    best, second = nearest_entries(references, handicaps, owners, points)
    assert far[best, each] == pytest.approx(far.min(0), rel=1e-4, abs=1e-7)
    if entries == 1:
        assert (second == -1).all()
    else:
        others = np.where(owners[:, None] == owners[best], np.inf, far)
        assert others[second, each] == pytest.approx(others.min(0), rel=1e-4, abs=1e-7) and (second >= 0).all()


@given(seeds, st.sampled_from(["auto", "sam", "sid", "mdc"]))
@settings(max_examples=12)
def test_spectra_are_judged_alike_on_a_basis_and_in_their_bands(seed, measure):
    rng = np.random.default_rng(seed)
    library, owners = 0.5 + rng.normal(0, 0.02, (12, 60)).cumsum(1).clip(-0.4, 0.4), np.arange(6).repeat(2)
    others = rng.uniform(0, 1, (4, 60))
    basis = np.linalg.qr(np.r_[library, others].T)[0].astype("f4")
    spectra = library[rng.integers(12, size=200)] + rng.uniform(0, 0.6, (200, 1)) * others[rng.integers(4, size=200)]
    identifier = Identifier(Matcher.of(measure, library.T, owners), library, owners, 12, 2.5)
    plain = identifier.judge(spectra.T, 0.002)
    on_basis = identifier._replace(basis=basis).judge(basis.T @ spectra.T, 0.002)
    assert 0 < plain.matched.mean() < 1
    assert (plain.matched == on_basis.matched).mean() > 0.99 and (plain.rows == on_basis.rows).mean() > 0.99
