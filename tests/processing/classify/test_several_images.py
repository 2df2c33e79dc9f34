"""Training on a list of images, as a batch and the panel do."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import shapely
from cubes import NM, grotto, write_cube
from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.running import run
from paints import mural
from rasterio import Affine
from scenes import NAMES, PLACE, band, on_map, refused, write_layer, write_raster


def train(tool, images, **values):
    images = list(map(str, images))
    files = {"input": images[0], "output": "unused.tif", "model": "m.danqing"}
    return run(all_tools()[tool], files | values, images=images)


def mapped(image):
    danqing.apply_model(input=image, model="m.danqing", output="c.tif")
    return band("c.tif")


@pytest.mark.parametrize("kind", ["samples", "palette", "cube"])
def test_a_list_of_one_gives_the_model_of_a_single_run(kind, small):
    tool, image, samples = "segment_painting", small.photo, small.samples if kind == "samples" else None
    if kind == "cube":
        tool, (image, _, samples) = "classify_pigments", mural(1)
    getattr(danqing, tool)(input=image, samples=samples, output="c.tif", model="single.danqing")
    assert train(tool, [image], samples=samples)["learnt_from"] == [str(image)]
    assert not Path("unused.tif").exists()
    np.testing.assert_equal(*map(safetensors.numpy.load_file, ("m.danqing", "single.danqing")))


@pytest.mark.parametrize(("method", "least"), [("auto", 0.97), ("sam", 0.7)])
def test_each_sample_is_read_from_its_own_cube(method, least):
    """The samples take turns between two unlike murals that lie in one place."""
    murals, layers = [mural(1), mural(2)], []
    for turn, (cube, _, samples) in enumerate(murals):
        layers.append(gpd.read_file(samples).assign(image=cube).iloc[turn::2])
    pd.concat(layers).to_file("s.gpkg")
    cubes = [cube for cube, _, _ in murals]
    results = train("classify_pigments", cubes, samples="s.gpkg", method=method, unknown=False, report="r.html")
    assert results["learnt_from"] == cubes and "Mean spectra" in Path("r.html").read_text("utf-8")
    for cube, truth, _ in murals:
        assert (mapped(cube) == truth)[truth < 7].mean() > least


def test_cubes_of_other_bands_are_refused():
    cube, _, samples = grotto(1)
    cubes = write_cube("a.tif", cube), write_cube("b.tif", cube[::2], NM[::2])
    refused(train, "differ in their bands", tool="map_weathering", images=cubes, samples=samples)
    assert train("map_weathering", cubes[:1], samples=samples)["learnt_from"] == ["a.tif"]


@pytest.mark.parametrize("sampled", [True, False])
def test_broken_and_empty_images_are_passed_over(sampled, small):
    Path("broken.tif").write_bytes(Path(small.photo).read_bytes()[:9000])
    empty = write_raster("empty.tif", 0 * small.rgb, nodata=0)
    values = {"tool": "segment_painting", "samples": small.samples if sampled else None}
    assert train(images=["broken.tif", empty, small.photo], **values)["learnt_from"] == [str(small.photo)]
    refused(train, "damaged", images=["broken.tif"], **values)


def test_what_cannot_be_used_is_counted_and_its_class_left_out(small):
    points = [*small.clicks, shapely.Point(9000, 9000), shapely.Point(5, 5)]
    samples = write_layer("s.gpkg", on_map(points), name=[*NAMES[small.labels], "far away", ""])
    beside = write_raster("beside.tif", small.rgb, transform=Affine.translation(1, 0) @ PLACE)
    assert train("segment_painting", [beside, small.photo], samples=samples)["notes"][-3:] == [
        "Features left out because they have no label: 1.",
        "Features left out because they are outside the raster: 1.",
        "The model learnt from: photo.tif.",
    ]
    results = danqing.apply_model(input=beside, model="m.danqing", output="c.tif")
    assert {row["name"] for row in results["classes"]} == {*NAMES, "unknown"}


def test_a_palette_has_the_paints_of_twelve_pictures_and_samples_may_lie_on_sixty():
    rgb = np.random.default_rng(0).integers(0, 4, (3, 64, 64), np.uint8)
    rgb[0, :, :32] += 200
    images = [write_raster(f"{i}.tif", rgb) for i in range(61)]
    rgb[2, :, 32:] += 200
    images.append(write_raster("blue.tif", rgb))
    used = train("segment_painting", images, classes=3)["learnt_from"]
    assert (len(used), used[0], used[-1]) == (12, "0.tif", "blue.tif")
    assert len({*mapped("0.tif")[30, [10, 50]], *mapped("blue.tif")[30, [10, 50]]}) == 3
    samples = write_layer("s.gpkg", on_map(shapely.points([10, 50], 30)), name=["red", "black"])
    refused(train, "lie on 61 images", tool="segment_painting", images=images[:61], samples=samples)
    assert len(train("segment_painting", images[:60], samples=samples)["learnt_from"]) == 60
