import numpy as np
import pytest
from danqing.algorithms.registration.deformation import Deformation, deformed, middles
from danqing.algorithms.registration.optical_flow import CELL, optical_flow
from danqing.algorithms.registration.planes import blurred, cell_means
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import transform

SCENE = ndimage.gaussian_filter(np.random.default_rng(0).normal(50, 60, (160, 200)), 1.5).astype("f4")
VALID = np.ones(SCENE.shape, bool)


@settings(max_examples=8, deadline=None)
@given(st.floats(-4, 4), st.floats(-4, 4), st.floats(0, 2), st.floats(0.4, 1))
def test_smooth_shifts_are_found_past_a_change_and_in_any_light(x, y, bulge, light):
    rows, columns = np.indices(SCENE.shape)
    shifts = np.array([x + bulge * np.sin(rows / 40), y + bulge * np.cos(columns / 40)])
    first = ndimage.map_coordinates(SCENE, [rows + shifts[1], columns + shifts[0]], mode="nearest")
    first[60:84, 90:114] = SCENE[:24, :24]
    found = optical_flow((first, VALID), (SCENE * light, VALID), levels=3)
    errors = np.hypot(*(found - cell_means(shifts, CELL)))[2:-2, 2:-2]
    assert errors.mean() < 0.15
    assert np.quantile(errors, 0.98) < 0.5


@pytest.mark.parametrize("sigma", [0.1, 0.7, 3, 70])
def test_the_blur_is_scipys(sigma):
    assert np.allclose(
        blurred(SCENE, sigma), ndimage.gaussian_filter(SCENE, sigma, mode="nearest", truncate=3), atol=1e-3
    )


def test_the_resampling_is_scikit_images_and_keeps_out_of_gaps():
    matrix = np.array([[1, 0, 2.3], [0, 1, -1.6], [0, 0, 1]])
    values, _ = deformed(SCENE[None], VALID, Deformation(matrix), SCENE.shape)
    assert np.allclose(values[0, 5:-5, 5:-5], transform.warp(SCENE, matrix, order=3, clip=False)[5:-5, 5:-5], atol=1e-3)
    gaps = SCENE > 60
    values, known = deformed(np.where(gaps, 1e9, 1)[None], ~gaps, Deformation(matrix), SCENE.shape)
    assert np.allclose(values[0, known], 1)


def test_a_deformation_between_reduced_pictures_is_the_same_between_the_whole_ones():
    shifts = np.random.default_rng(0).normal(size=(2, 4, 5)).astype("f4")
    small = Deformation(np.array([[1, 0.1, 3], [0, 0.9, -2], [1e-3, 0, 1]]), shifts, 8.0)
    whole = small.between(np.array([[3.0, 0, 10], [0, 3, 20], [0, 0, 1]]), np.diag([2.0, 2, 1]))
    xs, ys = middles(0, 40), middles(0, 32)
    assert np.allclose(whole.places(3 * xs + 10, 3 * ys + 20), 2 * small.places(xs, ys), atol=1e-4)
