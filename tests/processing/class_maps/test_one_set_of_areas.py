"""Specks, corrections and palettes: every output of a run shows the same map, on the image that was meant."""

import shutil
from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from danqing.algorithms.regions import regions_of
from rasterio import Affine, features
from scenes import NAMES, PLACE, band, on_map, refused, write_layer, write_raster
from scipy import ndimage


def mapped(small, **values):
    return danqing.apply_model(**{"input": small.photo, "model": small.results["model"], "output": "c.tif", **values})


def assert_one_set_of_areas(results, raster):
    table = pd.read_csv("a.csv").dropna(subset="class").astype({"class": int}).set_index("class")
    table = table[table["pixels"] > 0]
    assert dict(zip(*np.unique(band(raster), return_counts=True), strict=True)) == table["pixels"].to_dict()
    assert [row["pixels"] for row in results["classes"] if row["pixels"]] == table["pixels"].tolist()
    areas = gpd.read_file("p.gpkg").groupby("class")["area"].sum()
    assert areas.to_dict() == pytest.approx(table["area"].to_dict(), rel=0.004)
    captions = [text.dxf.text.split()[-2] for text in ezdxf.readfile("d.dxf").modelspace().query("TEXT")]
    assert list(map(float, captions)) == pytest.approx(table["area"].tolist(), rel=0.005)
    assert all(f"<td>{count}<td>" in Path("r.html").read_text("utf-8") for count in table["pixels"])


ALL = {"polygons": "p.gpkg", "dxf": "d.dxf", "areas": "a.csv", "report": "r.html"}


def test_min_area_gives_one_set_of_areas(small):
    assert_one_set_of_areas(mapped(small, min_area=400, **ALL), "c.tif")
    assert (band("c.tif") != small.classes).sum() > 1000
    mapped(small, min_area=400, output="alone.tif")
    assert (band("alone.tif") == band("c.tif")).all()


def test_grades_give_one_set_of_areas():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 14, (3, 120, 160)), (0, 1.5, 1.5))
    photo = write_raster("p.tif", (119 + noise).astype(np.uint8))
    results = danqing.colour_difference(input=photo, reference_lab="50,0,0", output="e.tif", grades="g.tif", **ALL)
    assert_one_set_of_areas(results, "g.tif")


@pytest.mark.parametrize("min_area", [0, 300])
def test_a_point_near_an_edge_corrects_the_polygon_that_it_lies_in(small, min_area):
    mapped(small, min_area=min_area, polygons="p.gpkg")
    layer, before = gpd.read_file("p.gpkg"), band("c.tif")
    shown = features.rasterize(
        zip(layer.geometry, layer.index, strict=True), (960, 1680), transform=PLACE @ Affine.scale(0.25)
    )
    misleading = np.argwhere(layer["class"].to_numpy()[shown] != before.repeat(4, 0).repeat(4, 1))
    regions = regions_of(before.astype(np.int16))[0]
    for row, column in misleading[:: len(misleading) // 3 + 1]:
        point = on_map([shapely.Point((column + 0.5) / 4, (row + 0.5) / 4)])
        mapped(small, min_area=min_area, corrections=write_layer("f.gpkg", point, name=["new"]))
        changed = band("c.tif") != before
        assert len(set(regions[changed])) == 1
        assert (shown[2::4, 2::4][changed] == shown[row, column]).mean() > 0.6
        assert changed.sum() == pytest.approx(1e6 * layer["area"][shown[row, column]], rel=0.15)


def test_min_area_spares_what_the_user_drew_and_takes_the_slivers(small):
    ring = shapely.box(100, 50, 160, 90) - shapely.box(120, 60, 123, 63)
    fixes = write_layer("f.gpkg", on_map([ring, shapely.box(300, 100, 302, 102)]), name=["loss", "nail"])
    rows = mapped(small, corrections=fixes, min_area=20)["classes"]
    assert (band("c.tif")[50:90, 100:160] == rows[-2]["class"]).all() and rows[-1]["pixels"] >= 4


@pytest.mark.parametrize("placed", [False, True])
def test_in_a_batch_corrections_and_masks_are_for_their_own_image(small, placed):
    Path("in").mkdir()
    write_raster("in/a.tif", small.rgb)
    write_raster("in/b.tif", small.rgb, transform=Affine.translation(placed, 0) @ PLACE)
    which = {} if placed else {"image": ["a.tif"]}
    layer = write_layer("f.gpkg", on_map([shapely.box(100, 50, 160, 90)]), name=["overpaint"], **which)
    values = {"tool": "apply_model", "model": small.results["model"], "input": "in"}
    table = pd.read_csv(danqing.batch(**values, output="out", corrections=layer)["areas"]).dropna(subset="class")
    assert table[table["name"] == "overpaint"]["pixels"].tolist() == [2400]
    assert (band("out/b.tif") == small.classes).all()
    if placed:  # What lies outside a mask must not be handed on.
        with pytest.raises(danqing.UserError, match=r"could not be done: b\.tif"):
            danqing.batch(**values, output="masked", mask=layer)
        assert not Path("masked/b.tif").exists()
    else:
        danqing.batch(**values, output="masked", mask=layer)
        assert (band("masked/b.tif") == small.classes).all()
        write_layer("typo.gpkg", on_map([shapely.box(100, 50, 160, 90)]), image=["c.tif"])
        refused(danqing.batch, "names none of the images", **values, output="masked", mask="typo.gpkg")
    assert band("masked/a.tif").shape == (40, 60)


def test_the_field_image_counts_in_a_single_run(small):
    names = NAMES[small.labels]
    both = {"name": [*names, *np.roll(names, 15)], "image": ["D:\\site\\Photo.tif"] * len(names) + ["b"] * len(names)}
    samples = write_layer("s.gpkg", on_map([*small.clicks] * 2), **both)
    fixes = write_layer("f.gpkg", on_map([shapely.box(0, 0, 99, 99)]), name=["overpaint"], image=["b.tif"])
    results = small.segment(samples=samples, corrections=fixes)
    assert (np.sort(NAMES)[band("classes.tif") - 1] == NAMES[small.classes]).mean() > 0.995
    assert results["class_count"] == 10 and any("for another image: 1." in note for note in results["notes"])
    assert danqing.assess_accuracy(input="classes.tif", samples=samples)["overall_accuracy"] > 0.95
    refused(small.segment, "for other images than c.tif", input=shutil.copy(small.photo, "c.tif"), samples=samples)


def legend_of(results):
    return [(row["class"], row["name"], row["colour"]) for row in results["classes"]]


def test_without_samples_every_extent_has_the_same_classes(small):
    whole = small.segment(samples=None, output="whole.tif")
    for left, right in ((0, 90), (200, 420)):
        (west, north), (east, south) = PLACE @ (left, 0), PLACE @ (right, 240)
        assert legend_of(small.segment(samples=None, extent=(west, east, south, north))) == legend_of(whole)
        assert (band("classes.tif") == band("whole.tif")[:, left:right]).all()
    danqing.suggest_samples(input=small.photo, output="s.gpkg", extent=(west, east, south, north))
    assert gpd.read_file("s.gpkg").geometry.x.between(west, east).all()


def test_no_masked_colour_becomes_a_class(small):
    rgb = small.rgb.copy()
    rgb[:, :, 300:] = np.array([255, 0, 255])[:, None, None]
    Path("in").mkdir()
    values = {
        "input": write_raster("in/p.tif", rgb),
        "mask": write_layer("m.gpkg", on_map([shapely.box(0, 0, 290, 240)])),
    }
    results = small.segment(samples=None, **values)
    assert "#ff00ff" not in [row["colour"] for row in results["classes"]]
    (west, north), (east, south) = PLACE @ (200, 0), PLACE @ (420, 240)
    assert legend_of(small.segment(samples=None, extent=(west, east, south, north), **values)) == legend_of(results)
    table = pd.read_csv(danqing.batch(tool="segment_painting", input="in", output="out", mask="m.gpkg")["areas"])
    assert "#ff00ff" not in set(table["colour"])
