"""Without samples, the looks of one paint are one class, and two paints of one hue are two."""

import numpy as np
import pytest
from danqing.algorithms.demo_beam import GOLD, draw_beam
from danqing.algorithms.segmentation.palette import find_palette
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

ROWS, COLUMNS = np.indices((200, 384))
BLUE, GREEN, RED, GILT = (36, 66, 150), (40, 130, 100), (172, 52, 42), (204, 160, 66)


def palette(colours, count=None):
    noisy = colours + np.random.default_rng(0).normal(0, 2, colours.shape)
    rgb = np.ascontiguousarray(np.moveaxis(noisy.clip(0, 255), -1, 0), np.uint8)
    return find_palette(rgb, np.ones(rgb.shape[1:], bool), count, 0)


def assert_one_to_one(truth, rows, columns, paints):
    found = np.zeros((paints.max() + 1, truth.max() + 1))
    np.add.at(found, (paints, truth[rows, columns]), 1)
    assert sorted(found.argmax(1)) == list(range(truth.max() + 1))
    assert found.max(1).sum() >= 0.95 * len(paints)


def test_paints_on_a_round_beam_are_sampled_from_light_to_shade():
    truth = COLUMNS // 128
    light = 0.4 + 0.6 * np.sin(np.pi * ROWS / 200)
    rows, columns, paints = palette(np.array([BLUE, GREEN, RED])[truth] * light[..., None])
    assert_one_to_one(truth, rows, columns, paints)
    assert all(np.ptp(light[rows, columns][paints == paint]) > 0.4 for paint in range(3))


@pytest.mark.parametrize("shade", [0, 0.3])
@pytest.mark.parametrize("bands", [[(24, 44, 100), BLUE, (50, 92, 210)], [[30] * 3, [120] * 3, [220] * 3]])
def test_graded_bands_stay_apart_in_shade_as_deep_as_their_steps(bands, shade):
    truth = ROWS // 14 % 3
    light = 1 - shade * COLUMNS / 384
    assert_one_to_one(truth, *palette(np.array(bands)[truth] * light[..., None]))


def test_gilding_is_one_paint_on_a_beam_in_deep_shade():
    beam = draw_beam(seed=5, shadow=0.6)
    rows, columns, paints = find_palette(beam.rgb, np.ones(beam.truth.shape, bool), None, 0)
    assert_one_to_one(beam.truth, rows, columns, paints)
    assert len(set(paints[beam.truth[rows, columns] == GOLD])) == 1


def test_a_pattern_too_fine_to_see_is_no_third_paint():
    grain = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=ROWS.shape), 0.8)
    gilded = np.where(COLUMNS < 100, 0, np.where(COLUMNS < 284, grain > 0, 1))
    share = ndimage.gaussian_filter(gilded.astype(float), 1)[..., None]
    assert palette(share * GILT + (1 - share) * BLUE)[2].max() == 1


def test_a_blank_margin_is_one_more_class():
    truth = COLUMNS // 32 % 3
    dull = np.array([(150, 130, 110), (125, 135, 112), (110, 80, 70)])[truth]
    mottled = dull + np.random.default_rng(2).normal(0, 6, (*truth.shape, 1))
    rgb = np.pad(np.moveaxis(mottled, -1, 0).astype(np.uint8), ((0, 0), (0, 760), (0, 0)))
    truth = np.pad(truth, ((0, 760), (0, 0)), constant_values=3)
    assert_one_to_one(truth, *find_palette(rgb, np.ones(truth.shape, bool), None, 0))


@settings(max_examples=25)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)), st.none() | st.integers(2, 9))
def test_any_picture_gets_points_on_its_data_and_no_more_paints_than_asked(values, count):
    valid = values != 7
    valid[0, 0] = True
    rows, columns, paints = find_palette(np.stack([values, values // 2, 255 - values]), valid, count, 0)
    assert valid[rows, columns].all()
    assert set(paints) == set(range(paints.max() + 1))
    assert paints.max() < (count or 16)
