"""Folders of tiles, of band images and of a camera's files."""

import json
import shutil
from itertools import pairwise, product
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import rasterio
from cubes import NM, chart_cube, listed, read, seen, write_cube, write_envi
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from rasterio import Affine
from scenes import PLACE, refused, write_raster

WALL = np.random.default_rng(0).integers(1, 255, (3, 40, 60), "u1")
CUBE = chart_cube()


def write_tile(path, values, top, left, **options):
    Path(path).parent.mkdir(exist_ok=True)
    return write_raster(path, values, transform=PLACE @ Affine.translation(left, top), **options)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.sets(st.integers(5, 35), max_size=2), st.sets(st.integers(10, 50), min_size=1, max_size=2), st.integers(0, 4))
def test_any_cutting_into_tiles_gives_the_picture_back(rows, columns, overlap):
    shutil.rmtree("tiles", ignore_errors=True)
    cuts = product(pairwise([0, *sorted(rows), 40]), pairwise([0, *sorted(columns), 60]))
    for (top, bottom), (left, right) in cuts:
        write_tile(f"tiles/{right}_{bottom}.tif", WALL[:, top : bottom + overlap, left : right + overlap], top, left)
    values, cube = seen("tiles")
    assert (values == WALL).all()
    assert cube.raster.grid.transform.almost_equals(PLACE, 1e-7)


def test_gaps_collars_and_a_preview():
    collared = np.r_[WALL[:, :20, 20:], np.full((1, 20, 40), 255, "u1")]
    collared[:, :, :10] = 0
    write_tile("tiles/a.tif", WALL[:, :20, :30], 0, 0)
    write_tile("tiles/b.png", collared, 0, 20, driver="PNG")
    write_tile("tiles/c.tif", WALL[:, 20:, :30], 20, 0)
    Image.new("RGB", (9, 9)).save("tiles/preview.jpg")
    expected = WALL.astype(float)
    expected[:, 20:, 30:] = np.nan
    np.testing.assert_array_equal(seen("tiles")[0], expected)
    for _ in range(2):  # The first result is not taken for a tile by the second run.
        notes = danqing.segment_painting(input="tiles", classes=2, output="tiles/classes.tif")["notes"]
    assert any("preview.jpg" in note for note in notes)
    assert ((read("tiles/classes.tif")[0] == 255) == np.isnan(expected[0])).all()
    refused(danqing.denoise, "is an input", input="tiles", output="tiles/c.tif")
    write_tile("tiles/heights.tif", WALL[0].astype("f4"), 0, 0)
    refused(danqing.describe_raster, "not tiles of one picture", input="tiles")


def test_a_finer_tile_keeps_its_detail():
    write_tile("tiles/a.tif", WALL[:, :, :20], 0, 0)
    write_raster("tiles/b.tif", WALL[:, :20, :25], transform=PLACE @ Affine.translation(10, 0) @ Affine.scale(2))
    expected = WALL[:, :20, :25].repeat(2, 1).repeat(2, 2)[:, :, 10:]
    assert (seen("tiles")[0] == np.dstack([WALL[:, :, :20], expected])).all()


def test_more_tiles_than_may_be_open():
    resource = pytest.importorskip("resource")
    for top, left in product(range(0, 40, 8), range(0, 60, 5)):
        write_tile(f"tiles/{top}_{left}.tif", WALL[:, top : top + 8, left : left + 5], top, left)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(list(Path("/dev/fd").iterdir())) + 40, limits[1]))
    try:
        assert (seen("tiles")[0] == WALL).all()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_tiles_of_a_cube():
    Path("tiles").mkdir()
    for left in (0, 60):
        write_cube(f"tiles/{left}.tif", CUBE[:, :, left : left + 60], transform=PLACE @ Affine.translation(left, 0))
    values, cube = seen("tiles")
    assert (values == CUBE).all()
    assert cube.wavelengths.tolist() == NM.tolist()


def test_no_tile_of_a_nested_vrt_is_replaced():
    inner = write_raster("tile.tif", WALL[0])
    for name in ("a.vrt", "b.vrt", "c.vrt"):
        source = f'<SimpleSource><SourceFilename relativeToVRT="1">{inner}</SourceFilename></SimpleSource>'
        band = f'<VRTRasterBand dataType="Byte" band="1">{source}</VRTRasterBand>'
        Path(inner := name).write_text(f'<VRTDataset rasterXSize="60" rasterYSize="40">{band}</VRTDataset>', "utf-8")
    refused(danqing.denoise, "is an input", input="c.vrt", output="tile.tif")


def test_a_cameras_folder_is_its_cube():
    for folder in ("123/capture", "123/results"):
        Path(folder).mkdir(parents=True)
    Image.new("RGB", (120, 80)).save("123/123.png")
    bands = f"wavelength = {listed(NM)}"
    write_envi("123/capture/123", CUBE * 3000 + 100, bands)
    for name, level in (("WHITEREF", 3100), ("DARKREF", 100), ("WHITEDARKREF", 90)):
        write_envi(f"123/capture/{name}_123", np.full((len(NM), 1, 120), level), bands)
    assert np.allclose(seen("123")[0], CUBE * 3000 + 100)
    write_envi("123/results/REFLECTANCE_123", CUBE, bands, ".dat")
    Image.new("RGB", (120, 80)).save("123/results/REFLECTANCE_123.png")
    for folder in ("123", "123/results"):
        assert np.allclose(seen(folder)[0], CUBE)
    danqing.calibrate_reflectance(input="123", white="123", dark="123", output="r.tif")
    assert np.allclose(read("r.tif"), CUBE, atol=1e-5)
    write_envi("123/capture/lead_white", CUBE, bands)
    refused(danqing.describe_raster, "several cubes: 123.hdr, lead_white.hdr", input="123/capture")


def test_filter_shots_from_a_colour_camera():
    Path("shots").mkdir()
    for channel, nm in enumerate((650, 550, 450)):
        shot = WALL[::-1] // 64
        shot[channel] = WALL[0].clip(4)
        Image.fromarray(shot.transpose(1, 2, 0)).save(f"shots/wall_{nm}nm.png")
    danqing.stack_bands(input="shots", output="c.tif", register=False)
    assert (read("c.tif") == WALL[0].clip(4)).all()
    for number, file in enumerate(sorted(Path("shots").iterdir())):
        file.rename(f"shots/DSC_{number}.png")
    refused(danqing.segment_painting, "colour photographs.*Run over a folder", input="shots", output="o.tif")
    assert danqing.stack_bands(input="shots", output="c.tif", register=False)["band_count"] == 3


@pytest.mark.parametrize("original", ["bands/550nm.tif", "550nm.tif"])
def test_a_band_that_we_denoised_is_used(original):
    Path("bands").mkdir()
    for name, band in zip(("bands/450nm.tif", original, "bands/650nm.tif"), WALL, strict=True):
        write_raster(name, band)
    danqing.denoise(input=original, output="bands/550nm_clean.tif")
    for _ in range(2):
        danqing.stack_bands(input="bands", output="bands/cube.tif", register=False)
        danqing.denoise(input="bands/cube.tif", output="bands/clean_cube.tif", method="reconstruction")
    with rasterio.open("bands/cube.tif") as cube:
        assert cube.descriptions == ("450 nm", "550 nm", "650 nm")
        assert (cube.read(2) == read("bands/550nm_clean.tif")).all()
        assert (cube.read(2) != WALL[1]).any()


def test_class_maps_of_tiles_are_joined_only_if_their_codes_agree():
    for left, name in ((0, "朱砂"), (60, "朱砂"), (120, "石绿")):
        with rasterio.open(write_tile(f"maps/{left}.tif", WALL[0] * 0 + 1, 0, left), "r+") as tile:
            tile.update_tags(DANQING_LEGEND=json.dumps([[1, name, "#aa0000"]]))
    refused(danqing.vectorise, "code 1 to different classes", input="maps", output="v.gpkg")
    Path("maps/120.tif").unlink()
    danqing.vectorise(input="maps", output="v.gpkg")
    polygons = gpd.read_file("v.gpkg")
    assert (polygons["name"].tolist(), polygons.area.tolist()) == (["朱砂"], pytest.approx([0.12 * 0.04]))
