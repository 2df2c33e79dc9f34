import numpy as np
import pytest
import torch
from danqing.algorithms.classification.cross_validation import BUFFER, spatial_split
from danqing.algorithms.filters.bilateral import REACH, bilateral_filter
from danqing.algorithms.networks.base import windows
from danqing.algorithms.networks.model import NETWORKS
from danqing.algorithms.spectral.distances import distances
from danqing.algorithms.spectral.library_matching import two_best
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import entropy

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("bands", [3, 20])
def test_a_picture_gives_what_its_patches_do(name, bands):
    torch.manual_seed(0)
    network = NETWORKS[name](torch.randn(bands, min(bands, 14)), 5).eval()
    picture = torch.randn(1, min(bands, 14), network.side + 2, network.side + 4)
    with torch.inference_mode():
        assert torch.allclose(network(picture)[0], network(windows(picture, network.side))[0], atol=1e-4)


def test_the_lstm_maps_as_it_trains():
    network, spectra = NETWORKS["lstm"](torch.randn(20, 14), 5), torch.randn(300, 14, 1, 1)
    with torch.no_grad():
        assert torch.allclose(network.train()(spectra)[0], network.eval()(spectra)[0], atol=1e-5)


def test_hybridsn_has_the_published_size():
    assert sum(part.numel() for part in NETWORKS["hybridsn"](torch.zeros(200, 30), 16).parameters()) == 5_122_176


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


@given(seeds)
@settings(max_examples=10)
def test_quieting_reaches_no_further_than_it_says(seed):
    rng = np.random.default_rng(seed)
    places, valid = rng.normal(size=(4, 30, 40)).astype("f4"), rng.random((30, 40)) > 0.1
    part = bilateral_filter(places[..., 11:].copy(), valid[:, 11:].copy())
    assert part[..., REACH:] == pytest.approx(bilateral_filter(places, valid)[..., 11 + REACH :], abs=1e-5)


@given(seeds)
@settings(max_examples=30)
def test_a_spatial_split_keeps_its_distance_and_every_class(seed):
    rng = np.random.default_rng(seed)
    places, labels = rng.integers(150, size=(200, 2)), rng.integers(5, size=200)
    train, test = spatial_split(places, labels, 0.5, rng)
    assert set(labels[train]) == set(labels)
    assert cdist(places[train], places[test], "chebyshev").min() > BUFFER
