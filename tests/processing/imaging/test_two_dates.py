"""An earlier image is laid on the later one before they are compared, or else refused."""

import danqing
import numpy as np
import photographs as ph
import pytest
from danqing.algorithms.demo_beam import draw_beam
from danqing.algorithms.registration.alignment import align_whole, translation
from danqing.algorithms.registration.homography import transformed
from danqing.algorithms.registration.orientation import upright
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scenes import band, refused, write_raster
from scipy import ndimage
from skimage import transform
from threadpoolctl import threadpool_limits


def compare(later, earlier, **values):
    return danqing.colour_difference(input=later, reference=earlier, output="d.tif", **values)


def resampled(values, matrix):
    """At each pixel, what lies where the matrix takes it."""
    between = transform.AffineTransform(translation(-0.5, -0.5) @ matrix @ translation(0.5, 0.5))
    return transform.warp(values.astype(float), between, order=3, mode="reflect")


@pytest.mark.parametrize("shift", [(0, 1), (-2, 1), (31, -47)])
def test_a_shift_is_no_damage_and_damage_stays(shift, small):
    earlier = np.roll(small.rgb, shift, (1, 2))
    later = small.rgb.copy()
    later[:, 100:120, 200:220] = 255
    results = compare(write_raster("b.tif", later), write_raster("a.tif", earlier))
    assert results["largest_shift"] == pytest.approx(np.hypot(*shift), abs=0.01)
    assert (band("d.tif") > 0.01).sum() == (band("d.tif")[100:120, 200:220] > 3).sum() == 400
    assert compare("b.tif", "a.tif", align=False)["mean_difference"] > 3


def test_a_slight_turn_is_taken_out_in_any_extent(small):
    soft = ndimage.gaussian_filter(small.rgb, (0, 1, 1))
    matrix = transform.AffineTransform(rotation=0.01, scale=1.005, translation=(0.4, -2.3)).params
    earlier = np.stack([resampled(values, matrix) for values in soft]).round().astype("u1")
    assert compare(write_raster("b.tif", soft), write_raster("a.tif", earlier))["mean_difference"] < 0.5
    whole = band("d.tif")
    compare("b.tif", "a.tif", extent="573200.1,573200.15,2781899.85,2781899.9")
    assert band("d.tif")[:50, :50] == pytest.approx(whole[100:150, 100:150], abs=1e-3, nan_ok=True)


@settings(max_examples=4)
@given(st.floats(-9, 9), st.floats(-9, 9), st.floats(-0.02, 0.02), st.floats(0.98, 1.02), st.floats(0.5, 1))
def test_the_estimate_is_right_to_a_fraction_of_a_pixel(x, y, angle, scale, light):
    scene = ndimage.gaussian_filter(np.random.default_rng(0).normal(50, 60, (200, 260)), 1.5)
    matrix = transform.AffineTransform(rotation=angle, scale=scale, translation=(x, y)).params
    valid = np.ones(scene.shape, bool)
    with threadpool_limits(1):
        found = align_whole((resampled(scene, matrix), valid), (scene * light, valid), np.eye(3))
    points = np.array([(30, 30), (230, 30), (230, 170), (30, 170)], float)
    assert found.holds
    assert transformed(found.matrix, points) == pytest.approx(transformed(matrix, points), abs=0.25)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_upright_is_as_pillow_shows_it(orientation):
    values = np.arange(6, dtype="u1").reshape(2, 3)
    with Image.open(ph.pillow("p.png", values, exif=ph.exif(orientation))) as image:
        shown = np.array(ImageOps.exif_transpose(image))
    matrix, shape = upright(orientation, values.shape)
    columns, rows = transformed(matrix, np.argwhere(values >= 0)[:, ::-1] + 0.5).astype(int).T
    assert (shape, shown[rows, columns].tolist()) == (shown.shape, list(range(6)))


@pytest.mark.parametrize(
    ("name", "turns", "orientation"), [("a.jpg", 2, 3), ("a.png", 1, 6), ("a.webp", 3, 1), ("a.png", 0, 3)]
)
def test_a_turned_photograph_is_turned_back_whatever_its_tag(name, turns, orientation, small):
    values = np.moveaxis(small.rgb, 0, -1)
    ph.pillow(name, np.rot90(values, turns), exif=ph.exif(orientation))
    results = compare(ph.pillow("b.png", values), name)
    assert results["mean_difference"] < 0.5
    assert any("turned" in note for note in results["notes"]) == bool(turns)
    assert np.isfinite(band("d.tif")).all()


def test_with_no_detail_the_tag_decides():
    ramp = np.linspace(40, 200, 30).astype("u1")[:, None].repeat(20, 1)
    results = compare(ph.pillow("b.png", ramp), ph.pillow("a.png", ramp[::-1], exif=ph.exif(3)))
    assert results["mean_difference"] < 1e-5


def test_another_wall_is_refused(small):
    other = np.rot90(draw_beam(600, 420, seed=1).rgb[:, :, :240], 1, (1, 2))
    values = {"input": small.photo, "reference": write_raster("a.tif", other), "output": "d.tif"}
    refused(danqing.colour_difference, "does not show the same detail", **values)
    assert danqing.colour_difference(**values, align=False)["mean_difference"] > 10


@pytest.mark.parametrize("kind", ["blank", "stripes", "stain"])
def test_what_shows_no_shift_is_not_moved(kind):
    rng = np.random.default_rng(0)
    rows, columns = np.indices((160, 200))
    for name, radius in (("a.tif", 20), ("b.tif", 23)):
        marks = {"blank": 0, "stripes": columns // 23 % 2, "stain": np.hypot(rows - 80, columns - 90) < radius}[kind]
        write_raster(name, (90 + 100 * marks + rng.normal(0, 3, (3, 160, 200))).astype("u1"))
    assert compare("b.tif", "a.tif")["largest_shift"] == 0
