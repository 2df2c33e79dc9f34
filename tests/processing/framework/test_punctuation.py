"""Numbers and lists as a Chinese input method types them."""

from pathlib import Path

import danqing
import numpy as np
import pytest
from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.declaration import Kind, Parameter
from danqing.processing.vector.typed import typed_lab
from scenes import band, write_raster


@pytest.mark.parametrize(
    ("kind", "typed", "meant"),
    [
        (Kind.NUMBER, "－２．５", -2.5),
        (Kind.NUMBER, "0。4\u3000", 0.4),
        (Kind.INTEGER, "１２", 12),
        (Kind.SWITCH, "ｎｏ", False),
        (Kind.EXTENT, "（－１，2、 3；４）", (-1, 2, 3, 4)),
        (Kind.EXTENT, "1，2，3，4 【EPSG：4543】", (1, 2, 3, 4)),
        (Kind.CRS, "EPSG：４５４３", "EPSG:4543"),
        (Kind.CRS, 'LOCAL_CS["东壁（上）"]', 'LOCAL_CS["东壁（上）"]'),
        (Kind.TEXT, "东壁，第１幅。", "东壁，第１幅。"),
        (Kind.FILE, "梁（１）.csv", "梁（１）.csv"),
    ],
)
def test_numbers_are_read_and_names_are_left_as_they_are(kind, typed, meant):
    assert Parameter("name", kind, "").checked(typed) == meant


def test_a_comma_in_one_number_is_still_refused():
    with pytest.raises(danqing.UserError, match="１，５"):
        all_tools()["rectify"].checked({"input": "a", "output": "b.tif", "width": "１，５"})


def test_colours():
    assert typed_lab("（６２。5，－3、14）", "colour").tolist() == [62.5, -3, 14]
    assert typed_lab("＃ＦＦＦＦＦＦ", "colour") == pytest.approx([100, 0, 0], abs=0.1)


@pytest.mark.parametrize(
    "typed", ["４００，550；700", "400～700纳米", "400——700", "400至700 ｎｍ", "【400、550、700】"]
)
def test_wavelengths(typed):
    cube = write_raster("c.tif", np.random.default_rng(0).random((3, 8, 8), np.float32))
    for name, wavelengths in ("typed.tif", typed), ("plain.tif", "400,550,700"):
        danqing.stack_bands(input=cube, wavelengths=wavelengths, output=name)
    found, expected = (danqing.describe_raster(input=name)["wavelengths"] for name in ("typed.tif", "plain.tif"))
    assert found == expected == [400, 550, 700]


def test_corners_and_control_points():
    pixels = np.arange(600, dtype=np.uint16).reshape(20, 30)
    photo = write_raster("p.tif", pixels, None, None)
    danqing.rectify(
        input=photo, corners="（0，0）；（３０，0）、30，20\u30000,20", width="0。3", height=0.2, output="r.tif"
    )
    assert np.array_equal(band("r.tif"), pixels)
    Path("t.csv").write_text("列，行，x（毫米），y\n0，0，0，200\n30,0，３００，200\n0，20,0,0\n", "utf-8")
    danqing.rectify(input=photo, points="t.csv", output="r.tif")
    assert np.array_equal(band("r.tif"), pixels)
