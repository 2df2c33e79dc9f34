"""TIFFs of several pages."""

from pathlib import Path

import danqing
import numpy as np
import pytest
import tifffile
from cubes import seen
from scenes import refused

STACK = np.random.default_rng(0).integers(4000, size=(6, 30, 40), dtype="u2")
NM = [400, 450, 500, 550, 600, 650]
PHOTO = (STACK[:3] // 16).astype("u1").transpose(1, 2, 0)
LABELS = {"Labels": [f"wall_{nm}nm.tif" for nm in NM]}


@pytest.mark.parametrize(
    ("options", "wavelengths"),
    [
        ({"imagej": True, "metadata": LABELS, "byteorder": ">"}, NM),
        ({"imagej": True, "metadata": {"axes": "ZYX"}, "truncate": True}, None),
        ({"imagej": True, "metadata": {"Labels": [f"slice {i}" for i in range(101, 107)]}}, None),
        ({"ome": True, "metadata": {"axes": "CYX", "Channel": {"EmissionWavelength": NM}}}, NM),
        ({"ome": True, "metadata": {"axes": "CYX", "Channel": {"Name": list(map(str, NM))}}, "tile": (16, 16)}, NM),
        ({"compression": "lzw", "metadata": None}, None),
        ({"bigtiff": True}, None),
    ],
)
def test_pages_of_one_size_are_bands(options, wavelengths):
    tifffile.imwrite("s.tif", STACK, **options)
    values, cube = seen("s.tif")
    np.testing.assert_array_equal(values, STACK)
    assert cube.wavelengths == (wavelengths and pytest.approx(wavelengths))
    whole = Path("s.tif").read_bytes()
    if "imagej" in options:
        Path("s.tif").write_bytes(whole[: len(whole) // 2])
        refused(danqing.describe_raster, "incomplete", input="s.tif")


def test_a_wide_compressed_stack():
    wide = np.tile(STACK, 60)
    tifffile.imwrite("s.tif", wide, compression="zlib", rowsperstrip=8)
    np.testing.assert_array_equal(seen("s.tif")[0], wide)
    np.testing.assert_array_equal(seen("s.tif|page=3")[0], wide[2:3])


def test_an_array_that_was_saved_with_its_bands_last():
    tifffile.imwrite("s.tif", STACK.transpose(1, 2, 0))
    refused(danqing.describe_raster, "axes=yxb", input="s.tif")
    np.testing.assert_array_equal(seen("s.tif|axes=yxb")[0], STACK)


@pytest.mark.parametrize("marked", [0, 1])
@pytest.mark.parametrize("preview_first", [False, True])
def test_a_scan_with_a_preview_page(marked, preview_first):
    pages = [(PHOTO, 0), (PHOTO[::4, ::4], marked)]
    with tifffile.TiffWriter("scan.tif") as file:
        for picture, kind in pages[::-1] if preview_first else pages:
            file.write(picture, subfiletype=kind)
    Path("scan.tfw").write_text("0.5\n0\n0\n-0.5\n10.25\n19.75\n", "utf-8")
    values, cube = seen("scan.tif")
    np.testing.assert_array_equal(values, PHOTO.transpose(2, 0, 1))
    assert cube.raster.grid.bounds.tolist() == [10, 5, 30, 20]


@pytest.mark.parametrize("name", ["wall.dng", "wall.tif"])
def test_a_raw_file_is_not_taken_for_its_thumbnail(name):
    with tifffile.TiffWriter(name) as file:
        file.write(PHOTO[::4, ::4], subfiletype=1, subifds=1, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
        file.write(STACK[0], photometric="cfa")
    refused(danqing.segment_painting, "raw file.*Develop", input=name, output="o.tif")


def test_a_scan_with_an_infrared_page():
    with tifffile.TiffWriter("scan.tif") as file:
        file.write(PHOTO)
        file.write(PHOTO[..., 0])
    np.testing.assert_array_equal(seen("scan.tif")[0], PHOTO.transpose(2, 0, 1))


def test_a_picture_under_its_thumbnail():
    with tifffile.TiffWriter("wall.tif") as file:
        file.write(PHOTO[::4, ::4], subfiletype=1, subifds=1)
        file.write(PHOTO)
    np.testing.assert_array_equal(seen("wall.tif")[0], PHOTO.transpose(2, 0, 1))


def test_pages_that_are_no_bands_must_be_named():
    tifffile.imwrite("album.tif", np.stack([PHOTO, PHOTO[::-1]]))
    refused(danqing.describe_raster, r"2 pages.*album.tif\|page=1", input="album.tif")
    refused(danqing.describe_raster, "2 pages", input="album.tif|page=3")
    np.testing.assert_array_equal(seen("album.tif|page=2")[0], PHOTO[::-1].transpose(2, 0, 1))
    tifffile.imwrite("dates.tif", STACK.reshape(2, 3, 30, 40), imagej=True, metadata={"axes": "TCYX"})
    refused(danqing.describe_raster, "6 pages", input="dates.tif")
