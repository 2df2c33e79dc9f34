import numpy as np
import pytest
from danqing.algorithms.outlines.flood_fill import ConflictError, flood_fill
from danqing.algorithms.outlines.sieve import sieve
from danqing.algorithms.regions import regions_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage.segmentation import flood


def sieved(labels, least):
    labels = labels.copy()
    sieve(labels, least, np.zeros((9, 3)))
    return labels


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([2, 9, 150]), st.booleans())
def test_no_speck_is_left_and_no_larger_region_changes(seed, least, tall):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 1100)), 0.6 + seed % 3)
    labels = np.digitize(noise / noise.std(), [-1, 0, 1]).astype(np.int16)
    labels[:, :3] = -1
    labels = np.ascontiguousarray(labels.T) if tall else labels
    found = sieved(labels, least)
    regions, areas, _ = regions_of(found)
    assert (areas[regions] >= least)[found >= 0].all() and ((found < 0) == (labels < 0)).all()
    plain = np.zeros(labels.shape, bool)
    for label in range(4):
        pieces = ndimage.label(labels == label)[0]
        plain |= (np.bincount(pieces.ravel())[pieces] >= least) & (pieces > 0)
    assert (found == labels)[plain].all()


def test_a_thin_line_is_measured_through_all_its_blocks():
    labels = np.zeros((9, 2600), np.int16)
    labels[2, 900:2400] = 1
    labels[6, 900:2399] = 2
    assert np.bincount(sieved(labels, 1500).ravel())[1:].tolist() == [1500]


@settings(max_examples=10)
@given(st.integers(0, 99), st.booleans())
def test_a_flood_crosses_blocks_as_scikit_images_does(seed, tall):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(60, 2100)), 1.5)
    labels = (noise > 0.8 * noise.std()).astype(np.int16)
    labels = np.ascontiguousarray(labels.T) if tall else labels
    places = np.argwhere(labels == 0)
    row, column = places[len(places) // 2]
    expected = np.where(flood(labels, (row, column), connectivity=1), 7, labels)
    blocks = 0
    for box, new in flood_fill(labels, np.array([(row, column, 7)]), exact=True):
        labels[box] = np.where(new < 0, labels[box], new)
        blocks += 1
    assert blocks > 1 and (labels == expected).all()


def test_two_seeds_far_apart_in_one_region_conflict():
    with pytest.raises(ConflictError):
        list(flood_fill(np.zeros((4, 2100), np.int16), np.array([(0, 0, 1), (3, 2099, 2)])))
