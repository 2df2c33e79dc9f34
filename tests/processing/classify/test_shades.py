"""Paints that differ only in lightness must not be taken for one another in other light."""

import danqing
import numpy as np
import pytest
import safetensors.numpy
import shapely
from danqing.algorithms.classification.registry import METHODS, PAINTING
from danqing.algorithms.segmentation.illumination import Correction
from danqing.processing.classify.model_file import load_model
from scenes import PLACE, band, write_layer, write_raster

PAINTS = {
    "grey photograph": [[62], [103], [83]],
    "black, grey and white": [[30] * 3, [120] * 3, [220] * 3],
    "three blues": [[24, 44, 100], [36, 66, 150], [50, 92, 210]],
    "two close reds and a blue": [[228, 68, 57], [183, 55, 46], [30, 60, 160]],
}
ROWS, COLUMNS = np.indices((300, 450))
FIELDS = COLUMNS // 150
BANDS = ROWS // 14 % 3


def photograph(truth, paints, noise=2, shade=0.0):
    light = 1 - shade * (1 + np.sin(COLUMNS / 110)) / 2
    colours = np.moveaxis(np.array(paints)[truth], -1, 0) * light
    noisy = colours + np.random.default_rng(0).normal(0, noise, truth.shape)
    return write_raster("photo.tif", noisy.clip(0, 255).astype(np.uint8))


def samples(truth):
    rng = np.random.default_rng(1)
    rows, columns = np.concatenate([rng.permutation(np.argwhere(truth == paint))[:15] for paint in range(3)]).T
    points = shapely.points(*(PLACE @ (columns + 0.5, rows + 0.5)))
    return write_layer("samples.gpkg", points, name=np.repeat(list("abc"), 15))


def share_right(photo, truth, **others):
    danqing.segment_painting(input=photo, samples=samples(truth), output="c.tif", **others)
    return (band("c.tif") == truth + 1).mean()


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("paints", PAINTS)
def test_evenly_lit_fields_keep_their_paint(paints, noise):
    assert share_right(photograph(FIELDS, PAINTS[paints], noise), FIELDS) > 0.999


@pytest.mark.parametrize("paints", ["grey photograph", "three blues"])
def test_graded_bands_are_followed_into_shade_that_is_deeper_than_their_steps(paints):
    assert share_right(photograph(BANDS, PAINTS[paints], shade=0.55), BANDS) > 0.98


def test_a_wide_field_stays_right_though_only_bands_were_sampled():
    paints = PAINTS["grey photograph"]
    danqing.segment_painting(input=photograph(BANDS, paints), samples=samples(BANDS), output="c.tif", model="m.danqing")
    danqing.apply_model(input=photograph(FIELDS, paints), model="m.danqing", output="fields.tif")
    assert (band("fields.tif") == FIELDS + 1).mean() > 0.999


@pytest.mark.parametrize("classes", [3, None])
@pytest.mark.parametrize("paints", ["grey photograph", "three blues"])
def test_shades_are_told_apart_without_samples(paints, classes):
    truth = np.digitize(COLUMNS, (200, 350))
    danqing.segment_painting(input=photograph(truth, PAINTS[paints]), classes=classes, output="c.tif")
    assert (band("c.tif") == truth + 1).mean() > 0.999


def test_a_model_keeps_its_correction_and_an_older_one_corrects_everywhere():
    photo = photograph(BANDS, PAINTS["three blues"], shade=0.55)
    share_right(photo, BANDS, model="m.danqing")
    danqing.apply_model(input=photo, model="m.danqing", output="again.tif")
    assert (band("again.tif") == band("c.tif")).all()
    assert load_model("m.danqing").classifier.colour.correction is Correction.WHERE_PAINTS_MEET

    method, arrays = METHODS[PAINTING]["auto"], safetensors.numpy.load_file("m.danqing")
    with pytest.raises(ValueError, match="Correction"):
        method.restore(arrays | {"correction": np.array([7])}, 3, 4)
    del arrays["correction"]
    assert method.restore(arrays, 3, 4).colour.correction is Correction.EVERYWHERE
