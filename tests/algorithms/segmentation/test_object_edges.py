import numpy as np
import pytest
import shapely
from danqing.algorithms.segmentation.object_edges import bilinear, by_colour, enclosed, on_edge, zero_rings
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage


def test_bilinear_is_scipys():
    random = np.random.default_rng(0)
    rgb, xy = random.integers(0, 256, (3, 7, 9), np.uint8), np.r_[random.uniform(0, (8, 6), (50, 2)), [(8, 6)]]
    wanted = [ndimage.map_coordinates(band, xy.T[::-1], float, order=1) for band in rgb]
    assert bilinear(rgb, xy) == pytest.approx(np.transpose(wanted), abs=1e-3)


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_any_field_gives_a_valid_area_of_its_own_size_even_over_noise(seed):
    random = np.random.default_rng(seed)
    field, noise = ndimage.gaussian_filter(random.normal(size=(48, 64)), 3), random.integers(0, 256, (3, 48, 64), "u1")
    rings, frame = zero_rings(field), shapely.box(0, 0, 64, 48)
    assert (enclosed(rings) & frame).area == pytest.approx((field > 0).sum(), rel=0.02)

    def sample(xy):
        return bilinear(noise, xy.reshape(-1, 2).clip(0, (63, 47))).reshape(*xy.shape[:-1], 3)

    assert enclosed([on_edge(ring, sample, 2) for ring in rings]).is_valid


def test_colour_brings_back_a_notch_and_moves_nothing_where_there_is_none():
    rows, columns = np.indices((60, 60))
    logits = 20.0 - np.hypot(rows - 30, columns - 30)
    true = (logits > 0) & ~((abs(rows - 30) < 3) & (columns > 46))
    rgb = np.where(true[..., None], (40, 70, 140), (205, 195, 170))
    assert ((by_colour(logits, rgb, 4) > 0) != true).sum() < ((logits > 0) != true).sum() / 2
    assert ((by_colour(logits, 0 * rgb, 4) > 0) != (logits > 0)).sum() < 0.02 * true.sum()
