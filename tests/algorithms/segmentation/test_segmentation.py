import numpy as np
import pytest
from danqing.algorithms.classification.protocol import PATCH, TrainingSet
from danqing.algorithms.classification.registry import METHODS, PAINTING
from danqing.algorithms.demo_beam import GOLD, LOSS, WHITE, draw_beam
from danqing.algorithms.regions import label_regions, regions_of
from danqing.algorithms.segmentation.palette import find_palette
from danqing.algorithms.segmentation.slic import slic
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage import color, measure, segmentation

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=24)


def mapped(rgb, rows, columns, labels):
    padded, valid = np.pad(rgb, ((0, 0), (32, 32), (32, 32))), np.pad(np.ones(rgb.shape[1:], bool), 32)
    windows = [np.s_[..., y : y + PATCH, x : x + PATCH] for y, x in zip(rows, columns, strict=True)]
    patches, usable = np.stack([padded[w] for w in windows], 1), np.stack([valid[w] for w in windows])
    model = METHODS[PAINTING]["auto"].fit(TrainingSet(patches, usable, labels.astype(int), np.arange(len(labels))))
    return model.label(padded, valid).labels[32:-32, 32:-32].copy()


@pytest.mark.parametrize(("seed", "shadow"), [(11, 0.3), (12, 0.6)])
def test_auto_keeps_gilding_thin_lines_and_small_losses_but_not_flecks(seed, shadow):
    beam = draw_beam(seed=seed, shadow=shadow)
    found, truth = mapped(beam.rgb, *beam.clicks()), beam.truth.astype(np.int16)
    assert (found == truth).mean() > 0.98
    assert (found[truth == GOLD] == GOLD).mean() > 0.93
    assert (found[11:13][truth[11:13] == WHITE] == WHITE).mean() > 0.95
    regions, areas, first = regions_of(truth)
    losses = (truth.flat[first] == LOSS) & (areas >= 10)
    assert (np.bincount(regions.ravel(), (found == LOSS).ravel()) > areas / 2)[losses].mean() > 0.95
    assert len(regions_of(found)[1]) < 1.3 * len(areas)


def test_a_click_on_a_fleck_teaches_nothing_wrong():
    beam = draw_beam(1200, seed=13)
    rows, columns, labels = beam.clicks()
    rgb = beam.rgb.copy()
    for y, x in zip(rows[:2], columns[:2], strict=True):
        rgb[:, y - 1 : y + 2, x - 1 : x + 2] = np.median(rgb[:, beam.truth == WHITE], 1)[:, None, None]
    assert (mapped(rgb, rows, columns, labels) == beam.truth).mean() > 0.98


def test_the_palette_is_found_from_a_count():
    beam = draw_beam(seed=14, shadow=0.1)
    rows, columns, paints = find_palette(beam.rgb, np.ones(beam.truth.shape, bool), 9, 0)
    assert sorted(np.bincount(beam.truth[rows, columns][paints == i]).argmax() for i in range(9)) == list(range(9))


@given(arrays(np.int16, SHAPES, elements=st.integers(0, 2)))
def test_regions_are_those_of_scikit_image(labels):
    regions, areas, _ = label_regions(labels, np.zeros(labels.shape, np.uint8))
    assert (regions + 1 == measure.label(labels, background=-1, connectivity=1)).all()
    assert areas.tolist() == np.bincount(regions.ravel()).tolist()


def test_superpixels_are_connected_and_as_pure_as_those_of_scikit_image(small):
    def purity(superpixels):
        return (
            np.bincount(superpixels.ravel() * 9 + small.truth.ravel(), minlength=9 * (superpixels.max() + 1))
            .reshape(-1, 9)
            .max(1)
            .sum()
            / superpixels.size
        )

    rgb = np.moveaxis(small.rgb, 0, -1)
    ours = slic(np.moveaxis(color.rgb2lab(rgb), -1, 0), np.ones(small.truth.shape, bool), 8, 10)
    assert measure.label(ours + 1, connectivity=1).max() == ours.max() + 1
    assert purity(ours) > purity(segmentation.slic(rgb, ours.size // 64, 10, start_label=0)) - 0.005
