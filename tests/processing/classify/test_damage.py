"""Condition maps from ordinary photographs."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scenes import NAMES, band, on_map, refused, write_layer, write_raster
from scipy import ndimage

LOSS = 8


def mapped(scene, names, **values):
    samples = write_layer("s.gpkg", on_map(scene.clicks), name=names)
    return danqing.map_damage(input=scene.photo, samples=samples, output="c.tif", **values)


def pixels(results):
    return {row["name"]: row["pixels"] for row in results["classes"]}


def test_paint_loss_is_the_same_whether_sound_paint_is_one_class_or_many(beam):
    as_many = mapped(beam, NAMES[beam.labels], polygons="p.gpkg", dxf="d.dxf", report="r.html", model="m.danqing")
    found = band("c.tif")
    assert "taken for sound surface: blue" in as_many["notes"][0] and as_many["overall_accuracy"] > 0.95
    as_one = mapped(beam, np.where(beam.labels == LOSS, "paint loss", "sound"))
    true = (beam.truth == LOSS).sum()
    for results in (as_many, as_one):
        assert pixels(results) == pytest.approx({"sound": beam.truth.size - true, "paint loss": true}, rel=0.05)
    polygons = gpd.read_file("p.gpkg")
    assert set(polygons["name"]) == {"paint loss"} and polygons["area"].sum() == pytest.approx(true / 1e6, rel=0.05)
    danqing.apply_model(input=beam.photo, model="m.danqing", output="again.tif", polygons="again.gpkg")
    assert (band("again.tif") == found).all() and len(gpd.read_file("again.gpkg")) == len(polygons)


def test_unsampled_paint_and_deep_shade_are_sound(small):
    kept = np.isin(NAMES[small.labels], ("paint loss", "blue", "green"))
    names = np.where(small.labels == LOSS, "颜料层脱落", "完好")[kept]
    shaded = small.rgb * np.interp(np.arange(420), (250, 300), (1, 0.6))
    values = {"samples": write_layer("s.gpkg", on_map(small.clicks[kept]), name=names), "output": "c.tif"}
    results = danqing.map_damage(input=write_raster("p.tif", shaded.astype(np.uint8)), **values)
    loss = band("c.tif") == results["classes"][1]["class"]
    assert loss[small.truth != LOSS].mean() < 0.005 and loss[small.truth == LOSS].mean() > 0.85


def test_the_smallest_damage_is_in_millimetres(small):
    mapped(small, NAMES[small.labels], polygons="all.gpkg")
    mapped(small, NAMES[small.labels], polygons="large.gpkg", smallest=10)
    every, large = (gpd.read_file(name)["area"] * 1e6 for name in ("all.gpkg", "large.gpkg"))
    assert every.min() < 40 and large.min() > 70 and len(large) == (every > 25 * np.pi).sum()
    samples = write_layer("s.gpkg", shapely.points([(1, -1), (9, -9)]), crs=None, name=["sound", "crack"])
    bare = write_raster("bare.png", small.rgb, None, None, "PNG")
    refused(danqing.map_damage, "pixel_size", input=bare, samples=samples, output="x.tif", smallest=3)


@pytest.mark.parametrize("inside", [False, True])
def test_kinds_may_overlap(inside, no_weights):
    """The salt lies half on the stain, or wholly `inside` it."""
    rgb = np.full((3, 120, 200), 170.0)
    stain, salt = shapely.box(20, 20, 120, 100), shapely.box(*((60, 40, 110, 80) if inside else (80, 40, 160, 80)))
    for box, factors in ((stain, (1, 0.8, 0.5)), (salt, (0.8, 1.1, 1.4))):
        left, top, right, bottom = map(int, box.bounds)
        rgb[:, top:bottom, left:right] *= np.array(factors)[:, None, None]
    noisy = ndimage.gaussian_filter(rgb, (0, 0.6, 0.6)) + np.random.default_rng(0).normal(0, 2, rgb.shape)
    shapes = on_map([shapely.box(2, 2, 190, 14), stain.buffer(-3), salt.buffer(-3)])
    samples = write_layer("s.gpkg", shapes, name=["sound", "water stain", "efflorescence"])
    photo = write_raster("p.tif", noisy.astype(np.uint8))
    danqing.map_damage(input=photo, samples=samples, output="c.tif", polygons="p.gpkg", sheet="s.pdf")
    areas = gpd.read_file("p.gpkg").set_index("name")["area"]
    assert len(areas) == 2
    assert areas.to_dict() == pytest.approx(
        {"water stain": stain.area / 1e6, "efflorescence": salt.area / 1e6}, rel=0.04
    )


def test_a_sound_wall_gives_empty_outputs_and_another_wall_is_refused(small):
    mapped(small, NAMES[small.labels], model="m.danqing")
    blue = np.median(small.rgb[:, NAMES[small.truth] == "blue"], 1)[:, None, None] + np.zeros((80, 80))
    values = {"model": "m.danqing", "output": "o.tif", "polygons": "p.gpkg", "dxf": "d.dxf", "sheet": "s.pdf"}
    assert danqing.apply_model(input=write_raster("b.tif", blue.astype(np.uint8)), **values)["polygon_count"] == 0
    other = write_raster("g.tif", np.full((3, 80, 80), 110, np.uint8))
    refused(danqing.apply_model, "right model", input=other, **values)


@pytest.mark.parametrize("names", [("blue", "red"), ("crack", "flaking")])
def test_samples_must_show_both(small, names):
    samples = write_layer("s.gpkg", on_map(small.clicks[:2]), name=names)
    refused(danqing.map_damage, "both sound surface and damage", input=small.photo, samples=samples, output="c.tif")


def test_weathering_takes_a_photograph_the_same_way(small):
    mapped(small, np.where(small.labels == LOSS, "paint loss", "sound"))
    results = danqing.map_weathering(input=small.photo, samples="s.gpkg", output="w.tif", polygons="w.gpkg")
    assert (band("w.tif") == band("c.tif")).mean() > 0.999
    assert set(gpd.read_file("w.gpkg")["name"]) == set(pixels(results)) == {"sound", "paint loss"}


def test_a_batch_maps_a_building_and_its_folder_is_totalled(small):
    Path("photos").mkdir()
    for name in "ab":
        write_raster(f"photos/{name}.tif", small.rgb)
    samples = write_layer("s.gpkg", on_map(small.clicks), name=NAMES[small.labels], image=["a"] * len(small.labels))
    danqing.batch(tool="map_damage", input="photos", samples=samples, legend="caihua", polygons="yes", output="out")
    danqing.measure_condition(folder="out", output="all.csv")
    true = 2 * (small.truth == LOSS).sum() / 1e6
    assert pd.read_csv("all.csv")["area"].max() == pytest.approx(true, rel=0.1)


def test_synonyms_are_one_kind_in_samples_and_corrections(small):
    names = np.where(small.labels == LOSS, np.resize(["paint loss", "颜料层脱落"], len(small.labels)), "sound")
    fixes = write_layer(
        "f.gpkg", on_map([shapely.box(0, 0, 9, 9), shapely.box(20, 0, 29, 9)]), name=["完好", "颜料脱落"]
    )
    assert list(pixels(mapped(small, names, corrections=fixes))) == ["sound", "paint loss"]


def test_quantities_split_pairs_join_grades_and_count_only_what_was_mapped(small):
    boxes = [shapely.box(i, 0, i + 1, 1) for i in range(2)]
    drawn = write_layer("d.gpkg", boxes, name=["flaking", "flaking + soot"], severity=["1", "轻度"])
    rows = danqing.measure_condition(input=drawn, output="q.csv")["quantities"]
    areas = {(row["kind"], row["severity"]): row["area"] for row in rows}
    assert (areas["flaking", "1"], areas["soot", "1"], rows[-1]["area"]) == pytest.approx((2, 1, 2))

    west, south, east, north = on_map([shapely.box(0, 0, 210, 240)])[0].bounds
    half = mapped(small, NAMES[small.labels], polygons="p.gpkg", extent=(west, east, south, north))
    whole = write_layer("z.gpkg", on_map([shapely.box(0, 0, 420, 240)]), name=["beam"])
    results = danqing.measure_condition(input="p.gpkg", zones=whole, output="q.csv")
    assert results["quantities"][-1]["share"] == pytest.approx(half["classes"][1]["share"], rel=0.03)
    assert "reach beyond what was mapped" in results["notes"][0]
