"""What must hold in every tool that takes a photograph: each is given the same picture, saved in every way."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from brushwork import Wall, apart, traced
from danqing.processing.georeferencing.grid import AS_SHOWN
from PIL import Image
from rasterio import Affine
from rasterio.control import GroundControlPoint
from scenes import CRS, NAMES, PLACE, keeps_the_earlier, on_map, refused, write_layer, write_raster

SHAPE = 120, 160
HOLE = np.indices(SHAPE)[0] < 9
LOCAL = 'LOCAL_CS["Local Coordinates (m)",LOCAL_DATUM["Local Datum",0],UNIT["metre",1]]'
PLACES = {
    "none": (None, AS_SHOWN),
    "local": (LOCAL, Affine(0.001, 0, -2, 0, -0.001, 3)),
    "stand-in": ("EPSG:32630", Affine(0.1, 0, 0, 0, -0.1, 0)),
    "feet": ("EPSG:2263", Affine(0.01, 0, 1e6, 0, -0.01, 2e5)),
    "degrees": ("EPSG:4326", Affine(1e-8, 0, 102, 0, -1e-8, 25)),
    "turned": (CRS, PLACE @ Affine.rotation(20)),
}
LEARNERS = ("segment_painting", "map_weathering", "classify_pigments")
TOOLS = (*LEARNERS, "apply_model", "superpixels", "denoise", "colour_difference", "principal_components", "rectify")


@pytest.fixture
def rgb(small):
    return small.rgb[:, 60:180, 160:320]


@pytest.fixture
def settings(small):
    """A tool's other parameters, for a picture in this place."""
    truth, rng = small.truth[60:180, 160:320], np.random.default_rng(0)
    inside = ~HOLE & np.all([np.roll(truth, step, axis) == truth for step in (-1, 1) for axis in (0, 1)], 0)
    chosen = np.concatenate([rng.choice(np.flatnonzero(inside & (truth == k)), 12) for k in (0, 2, 6, 7)])
    rows, columns = np.unravel_index(chosen, SHAPE)

    def of(tool, crs=CRS, transform=PLACE):
        points = on_map(shapely.points(columns + 0.5, rows + 0.5), transform)
        if tool in (*LEARNERS, "suggest_samples"):
            return {"samples": write_layer("s.gpkg", points, crs, name=NAMES[truth[rows, columns]])}
        corners = np.array([transform @ corner for corner in ((0, 0), (160, 0), (160, 120), (0, 120))])
        return {
            "apply_model": {"model": small.results["model"]},
            "superpixels": {"step": 8, "compactness": 10, "mosaic": "mosaic.tif"},
            "colour_difference": {"reference_lab": "50,0,0"},
            "rectify": {"corners": corners.ravel().tolist(), "width": 0.16, "height": 0.12},
        }.get(tool, {})

    return of


def result(tool, path, values):
    """The first band of what a tool makes, masked."""
    getattr(danqing, tool)(input=path, output="结果 é.tif", **values)
    with rasterio.open(values.get("mosaic", "结果 é.tif")) as made:
        return made.read(1, masked=True).astype(float)


def assert_alike(tool, found, plain, closely, kind):
    both = ~np.ma.getmaskarray(found)
    if tool in (*LEARNERS, "apply_model"):
        assert (found == plain)[both].mean() > (0.99 if closely else 0.75), kind
    else:
        assert abs(np.corrcoef(found[both], plain[both])[0, 1]) > (0.999 if closely else 0.95), kind


def exact_copies(rgb):
    Path("彩画 é").mkdir()
    rasterio.shutil.copy(write_raster("彩画 é/梁 1.tif", rgb, bigtiff="yes", tiled=True), "big.vrt", driver="VRT")
    points = [GroundControlPoint(y, x, *PLACE @ (x, y)) for x in (0, 160) for y in (0, 120)]
    return [
        "big.vrt",
        write_raster("16 bits.tif", rgb * np.uint16(257)),
        write_raster("12 bits.tif", (rgb * (4095 / 255)).round().astype("u2"), compress="lzw", blockysize=1),
        write_raster("floats.tif", rgb / np.float32(255)),
        write_raster("control points.tif", rgb, transform=None, gcps=points),
        write_raster("world.png", rgb, driver="PNG", worldfile="yes"),
    ]


def with_holes(rgb):
    with rasterio.open(write_raster("mask.tif", rgb), "r+") as target:
        target.write_mask(~HOLE)
    return [
        "mask.tif",
        write_raster("alpha.tif", np.r_[rgb, 255 * ~HOLE[None]].astype("u1"), photometric="rgb", alpha="yes"),
        write_raster("nan.tif", np.where(HOLE, np.nan, rgb / 255).astype("f4")),
        write_raster("huge.tif", np.where(HOLE, -9.2e18, rgb / 255).astype("f4")),
        write_raster("nodata.tif", np.where(HOLE, 0, rgb), nodata=0),
    ]


def lossy_copies(rgb):
    image = Image.fromarray(np.moveaxis(rgb, 0, -1)).quantize(256, dither=Image.Dither.NONE)
    with rasterio.open(write_raster("palette.tif", np.array(image), photometric="palette"), "r+") as target:
        target.write_colormap(1, dict(enumerate(np.reshape(image.getpalette(), (-1, 3)).tolist())))
    return ["palette.tif", write_raster("ycbcr.tif", rgb, compress="jpeg", photometric="ycbcr", jpeg_quality=98)]


@pytest.mark.parametrize("tool", TOOLS)
def test_any_storage_gives_the_same(tool, rgb, settings):
    plain = result(tool, write_raster("plain.tif", rgb), values := settings(tool))
    for path in exact_copies(rgb):
        assert_alike(tool, found := result(tool, path, values), plain, True, path)
        assert not np.ma.is_masked(found), path
    for path in lossy_copies(rgb)[tool == "rectify" :]:  # That one keeps the palette.
        assert_alike(tool, result(tool, path, values), plain, False, path)
    infrared = write_raster("infrared.tif", np.r_[rgb, rgb[:1] * ~HOLE], photometric="rgb", alpha="yes")
    assert not np.ma.is_masked(result(tool, infrared, values))


@pytest.mark.parametrize("tool", TOOLS)
def test_no_data_stays_no_data_and_sways_nothing(tool, rgb, settings):
    values = settings(tool)
    first, *others = ((path, result(tool, path, values)) for path in with_holes(rgb))
    for path, found in (first, *others):
        assert (np.ma.getmaskarray(found) == HOLE).all(), path
        assert_alike(tool, found, first[1], True, path)
    empty = write_raster("empty.tif", 0 * rgb, nodata=0)
    refused(getattr(danqing, tool), "no-data", input=empty, output="o.tif", **values)


@pytest.mark.parametrize("tool", TOOLS)
def test_any_place_gives_the_same_and_is_passed_on(tool, rgb, settings):
    plain = result(tool, write_raster("plain.tif", rgb), settings(tool))
    for kind, (crs, transform) in PLACES.items():
        photo = write_raster("p.tif", rgb, crs, transform if crs else None)
        assert_alike(tool, result(tool, photo, settings(tool, crs, transform)), plain, True, kind)
        with rasterio.open(photo) as source, rasterio.open("结果 é.tif") as made:
            assert tool == "rectify" or (made.crs, made.transform) == (source.crs, transform), kind


@pytest.mark.parametrize("tool", ["superpixels", "denoise", "colour_difference", "principal_components", "rectify"])
def test_a_grey_picture_is_as_three_equal_bands(tool, rgb, settings):
    three = result(tool, write_raster("three.tif", rgb[[1, 1, 1]]), values := settings(tool))
    assert_alike(tool, result(tool, write_raster("grey.tif", rgb[1]), values), three, True, "grey")


def test_suggested_samples_lie_on_the_picture(rgb, settings):
    def suggested(photo, crs=CRS, transform=PLACE):
        danqing.suggest_samples(input=photo, output="o.gpkg", **settings("suggest_samples", crs, transform))
        return shapely.get_coordinates(on_map(gpd.read_file("o.gpkg").geometry, ~transform))

    plain = suggested(write_raster("plain.tif", rgb))
    for path in exact_copies(rgb):
        assert suggested(path) == pytest.approx(plain, abs=0.01), path
    for crs, transform in PLACES.values():
        photo = write_raster("p.tif", rgb, crs, transform if crs else None)
        assert suggested(photo, crs, transform) == pytest.approx(plain, abs=0.01)
    assert all(suggested(path)[:, 1].min() > 9 for path in with_holes(rgb))


@pytest.mark.parametrize("tool", ["trace_lines", "map_cracks"])
def test_lines_lie_on_the_picture(tool):
    line = shapely.LineString([(30, 0), (130, 120)])
    rgb = Wall(*SHAPE).paint(line).pixels()
    for path in (*exact_copies(rgb), *lossy_copies(rgb), write_raster("grey.tif", rgb[1])):
        assert apart(traced(path, tool), line) < 0.7, path
    for kind, (crs, transform) in PLACES.items():
        layer = traced(write_raster("p.tif", rgb, crs, transform if crs else None), tool, transform)
        assert apart(layer, line) < 0.7, kind
        assert layer["width"][0] / layer["length"][0] == pytest.approx(4 / line.length, rel=0.15), kind
    for path in with_holes(rgb):
        layer = traced(path, tool)
        assert len(layer) == 1 and 9 <= layer.total_bounds[1] < 14, path


@pytest.mark.parametrize("tool", ["map_damage", "map_change", "outline_object"])
def test_a_loss_is_found_in_its_place(tool, rgb):
    loss = shapely.Point(70, 50).buffer(22)
    later = np.where(
        shapely.contains_xy(loss, *np.indices(SHAPE)[::-1] + 0.5), np.uint8([[[235]], [[90]], [[220]]]), rgb
    )
    sound = [(x, y) for x in range(10, 160, 35) for y in (14, 88, 110)]
    marks = shapely.points([(70, 50), (60, 45), (78, 60), *sound * (tool == "map_damage")])

    def overlap(photo, crs=CRS, transform=PLACE):
        names = ["paint loss"] * 3 + ["sound"] * (len(marks) - 3)
        values = {"samples": write_layer("s.gpkg", on_map(marks, transform), crs, name=names), "output": "o.gpkg"}
        if tool == "map_change":
            values = {"reference": write_raster("earlier.tif", rgb, crs, transform if crs else None)}
        if tool != "outline_object":
            values |= {"output": "o.tif", "polygons": "o.gpkg"}
        getattr(danqing, tool)(input=photo, **values)
        found = gpd.read_file("o.gpkg")
        found = shapely.union_all(on_map(found.geometry[~found["name"].isin(["sound", "unchanged"])], ~transform))
        return (found & loss).area / (found | loss).area

    step = 5 if tool == "outline_object" else 1  # Its network takes seconds for each.
    for path in (*exact_copies(later), *lossy_copies(later), *with_holes(later))[::-step]:
        assert overlap(path) > 0.9, path
    for kind, (crs, transform) in list(PLACES.items())[::-step]:
        assert overlap(write_raster("p.tif", later, crs, transform if crs else None), crs, transform) > 0.9, kind


@pytest.mark.parametrize("tool", TOOLS)
def test_a_cancel_or_an_output_in_use_keeps_the_earlier_one(tool, rgb, settings):
    keeps_the_earlier(getattr(danqing, tool), input=write_raster("p.tif", rgb), **settings(tool))
