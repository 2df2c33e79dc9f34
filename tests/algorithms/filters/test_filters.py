import numpy as np
import pytest
from danqing.algorithms.filters.bilateral import REACH, bilateral_filter
from danqing.algorithms.filters.mnf import mnf_axes, mnf_filter
from danqing.algorithms.filters.morphology import remove_flecks
from danqing.algorithms.filters.pca import principal_components
from danqing.algorithms.filters.savitzky_golay import savitzky_golay_matrix
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.signal import savgol_filter
from skimage import morphology
from sklearn.decomposition import PCA

seeds = st.integers(0, 10**6)
SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=24)


@given(seeds)
@settings(max_examples=10)
def test_the_bilateral_filter_reaches_no_further_than_it_says(seed):
    rng = np.random.default_rng(seed)
    points, valid = rng.normal(size=(4, 30, 40)).astype("f4"), rng.random((30, 40)) > 0.1
    part = bilateral_filter(points[..., 11:].copy(), valid[:, 11:].copy())
    assert part[..., REACH:] == pytest.approx(bilateral_filter(points, valid)[..., 11 + REACH :], abs=1e-5)


def winding():
    """A thin line that leaves a broad patch, and goes back and forth more often than any sweep."""
    band = np.zeros((24, 24), np.uint8)
    band[:5, :5] = band[2::2] = band[3::4, -1] = band[5::4, 0] = 200
    return band


@given(arrays(np.uint8, SHAPES), st.integers(1, 4), st.sampled_from(["u1", "u2"]))
@example(winding(), 1, "u1")
@example(winding().T, 1, "u2")
def test_reconstruction_is_that_of_scikit_image(band, radius, dtype):
    expected = band = band.astype(dtype)
    for _ in range(2):
        expected = 255 - morphology.reconstruction(
            morphology.erosion(expected, morphology.disk(radius), mode="nearest"), expected
        )
    assert (remove_flecks(band[None], np.ones(band.shape, bool), radius)[0] == expected).all()


def test_savitzky_golay_is_scipys_on_even_bands():
    spectrum = np.random.default_rng(0).random(20)
    assert savitzky_golay_matrix(np.arange(400.0, 600, 10), 3) @ spectrum == pytest.approx(
        savgol_filter(spectrum, 7, 2)
    )


def test_principal_components_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    spectra = rng.normal(size=(5, 5)) @ rng.normal(size=(5, 200))
    ours, theirs = principal_components(spectra), PCA().fit(spectra.T)
    assert ours.axes == pytest.approx(theirs.components_)
    assert ours.shares == pytest.approx(theirs.explained_variance_ratio_)


def test_mnf_finds_the_signal_under_uneven_noise():
    rng = np.random.default_rng(0)
    clean = (rng.random((12, 2)) @ rng.random((2, 30)))[..., None, None] + np.zeros((16, 16))
    noise = rng.normal(size=clean.shape) * np.linspace(0.01, 0.05, 12)[:, None, None, None]
    patches, valid = clean + noise, np.ones(clean.shape[1:], bool)
    matrix, offset, count = mnf_filter(patches, valid, None)
    assert count == 2
    assert (matrix @ patches[:, valid] + offset[:, None] - clean[:, valid]).std() < 0.45 * noise.std()
    axes, back = mnf_axes(patches, valid, clean[..., 0, 0])
    assert back @ axes == pytest.approx(np.eye(12), abs=1e-9)
    assert (axes @ noise[:, valid]).std(1) == pytest.approx(1, abs=0.25)
