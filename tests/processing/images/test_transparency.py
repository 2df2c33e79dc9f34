"""What is transparent is no-data, and what is hidden is written nowhere."""

import base64
import io
import re
from pathlib import Path

import danqing
import numpy as np
import pytest
import shapely
import tifffile
from cubes import seen
from PIL import Image
from scenes import band, write_layer

CODES = np.arange(3, dtype="u1").repeat(20)[None].repeat(40, 0)
PAINTS = np.array([[30, 60, 160], [40, 140, 80], [190, 40, 30]], "u1")
RGB = PAINTS[CODES]


def differences(source):
    Image.fromarray(RGB).save("plain.png")
    danqing.colour_difference(input=source, reference="plain.png", align=False, output="d.tif")
    return band("d.tif")


@pytest.fixture
def masked():
    Image.fromarray(RGB).save("p.png")
    return {
        "input": "p.png",
        "mask": write_layer("m.gpkg", [shapely.box(0, -40, 60, 0) - shapely.box(8, -32, 56, -8)], None),
    }


@pytest.mark.parametrize("tool", [danqing.denoise, danqing.stack_bands])
def test_a_copy_holds_nothing_under_its_mask(tool, masked):
    tool(**masked, output="o.tif")
    expected = RGB.copy()
    expected[8:32, 8:56] = 0
    assert (tifffile.imread("o.tif", key=0) == expected).all()


def test_true_colour_holds_nothing_under_its_mask(masked):
    np.save("c.npy", np.full((40, 60, 16), 0.5, "f4"))
    danqing.true_colour(input="c.npy", wavelengths="400-700", mask=masked["mask"], output="o.tif")
    picture = tifffile.imread("o.tif", key=0)
    assert picture[:8].min() > 180
    assert not picture[8:32, 8:56].any()


def test_a_report_holds_no_colour_under_zero_alpha(masked):
    secret = RGB.copy()
    secret[8:32, 8:56] = 255, 0, 255
    pictures = []
    for values in (RGB, secret):
        Image.fromarray(values).save("p.png")
        danqing.colour_difference(**masked, reference_lab="50,0,0", output="d.tif", report="r.html")
        data = re.search(r'image/webp;base64,([^"]+)', Path("r.html").read_text("utf-8"))[1]
        pictures.append(np.array(Image.open(io.BytesIO(base64.b64decode(data)))))
    assert (pictures[0] == pictures[1]).all()


@pytest.mark.parametrize("factor", [np.uint8(1), np.uint16(257)])
def test_cmyk_with_alpha(factor):
    inks = np.dstack([255 - RGB, 0 * CODES, (CODES != 1) * np.uint8(255)])
    tifffile.imwrite("p.tif", inks * factor, photometric="separated", extrasamples=["unassalpha"])
    np.testing.assert_allclose(differences("p.tif"), np.where(CODES == 1, np.nan, 0), atol=0.01)


def test_lab_with_alpha():
    lab = np.dstack([0 * CODES + 128, 0 * CODES, 0 * CODES, (CODES != 1) * np.uint8(255)])
    tifffile.imwrite("p.tif", lab, photometric="cielab", extrasamples=["unassalpha"])
    danqing.colour_difference(input="p.tif", reference_lab="50.2,0,0", output="d.tif")
    np.testing.assert_allclose(band("d.tif"), np.where(CODES == 1, np.nan, 0), atol=0.1)


def test_every_clear_entry_of_a_palette_is_no_data():
    image = Image.fromarray(CODES)
    image.putpalette(PAINTS.ravel().tolist())
    image.save("p.png", transparency=bytes([0, 255, 0]))
    np.testing.assert_allclose(differences("p.png"), np.where(CODES == 1, 0, np.nan), atol=0.01)
    assert danqing.vectorise(input="p.png", output="v.gpkg")["polygon_count"] == 1


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_premultiplied_colours_are_restored(dtype, white):
    alpha = np.ones((40, 60, 1))
    alpha[:5], alpha[5:12] = 0, 0.6
    stored = np.dstack([RGB / 255 * alpha, alpha]) * white
    stored = stored if dtype == "f4" else stored.round()
    tifffile.imwrite("p.tif", stored.astype(dtype), photometric="rgb", extrasamples=["assocalpha"])
    found = seen("p.tif")[0].transpose(1, 2, 0) * 255 / white
    np.testing.assert_allclose(found, np.where(alpha > 0, RGB, np.nan), atol=1)
