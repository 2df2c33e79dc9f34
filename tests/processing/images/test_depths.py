"""Pictures whose bit depth is unusual, or is not stated."""

from pathlib import Path

import danqing
import numpy as np
import pytest
import tifffile
from danqing.processing.framework.workspace import Workspace
from danqing.processing.georeferencing.grid import AS_SHOWN
from danqing.processing.images.opening import open_source
from danqing.processing.images.picture import as_picture

RGB = np.random.default_rng(0).integers(0, 256, (100, 120, 3), "u1")


def picture_of(path, **options):
    workspace = Workspace()
    with workspace.stack:
        picture = as_picture(open_source(path, workspace), **options)
        return picture, picture.read(picture.raster.area)[0].transpose(1, 2, 0)


@pytest.mark.parametrize("white", [255, 1023, 65535])
@pytest.mark.parametrize(("name", "kind", "values"), [("p.ppm", 6, RGB), ("p.pgm", 5, RGB[..., :1])])
def test_ppm_and_pgm(name, kind, values, white):
    stored = (values * (white / 255)).round().astype("u1" if white == 255 else ">u2")
    Path(name).write_bytes(f"P{kind}\n# from 1 camera\n120 100\n{white}\n".encode() + stored.tobytes())
    picture, found = picture_of(name)
    assert picture.raster.grid.transform == AS_SHOWN
    assert (found == values).all()


def test_signed_rgb_is_a_photograph():
    tifffile.imwrite("signed.tif", (RGB * (32767 / 255)).round().astype("i2"), photometric="rgb")
    tifffile.imwrite("plain.tif", RGB)
    results = danqing.colour_difference(input="signed.tif", reference="plain.tif", align=False, output="d.tif")
    assert results["mean_difference"] < 0.01


@pytest.mark.parametrize(("count", "value"), [(3, 9000), (3, 60_000), (100, 65535), (100, 61_000)])
def test_a_few_highlights_hide_twelve_bits_only_from_measurement(count, value):
    stored = (RGB * (4095 / 255)).round().astype("u2")
    stored[0, :count] = value
    stored[1, 0] = 30_000
    tifffile.imwrite("p.tif", stored)
    assert (picture_of("p.tif")[1][2:] == RGB[2:]).all()
    assert picture_of("p.tif", measured=True)[0].white == 65535


def test_a_small_object_on_black_is_not_burnt_out():
    stored = np.full(RGB.shape, 900, "u2")
    stored[:10, :10] = RGB[:10, :10] * np.uint16(257)
    tifffile.imwrite("p.tif", stored)
    assert (picture_of("p.tif")[1][:10, :10] == RGB[:10, :10]).all()
