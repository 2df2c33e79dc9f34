import json
from functools import partial
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import safetensors.numpy
import shapely
from danqing.algorithms.regions import regions_of
from danqing.algorithms.segmentation import superpixel_svm as published
from danqing.processing.tools.segment_painting import METHODS
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import NAMES, PLACE, band, hatches, on_map, refused, write_layer, write_raster


def test_all_outputs_agree(beam):
    results = beam.results
    assert (beam.classes == beam.truth).mean() > 0.98
    polygons, table = gpd.read_file(results["polygons"]), pd.read_csv(results["areas"]).set_index("name")
    table, total = table.drop("Total"), table.loc["Total"]
    assert list(polygons.columns) == ["class", "name", "colour", "area", "geometry"]
    assert shapely.coverage_is_valid(polygons.geometry)
    assert (
        table["pixels"].tolist()
        == np.bincount(beam.classes.ravel(), minlength=255)[table["class"].astype(int)].tolist()
    )
    assert total["area"] == pytest.approx(0.48)
    for areas in (polygons.groupby("name")["area"].sum(), hatches(results["dxf"])):
        assert areas.to_dict() == pytest.approx(table["area"][table["pixels"] > 0].to_dict(), rel=0.005)
    confidence = band(results["confidence"])
    assert confidence[beam.classes == beam.truth].mean() > confidence[beam.classes != beam.truth].mean() + 0.2


def test_the_raster_has_each_paints_colour_and_tells_how_it_was_made(beam):
    with rasterio.open(beam.results["output"]) as source:
        for code in range(9):
            assert source.colormap(1)[code][:3] == pytest.approx(np.median(beam.rgb[:, beam.truth == code], 1), abs=30)
        made = json.loads(source.tags()["DANQING"])
    assert (made["danqing"], made["parameters"]["input"]) == (danqing.__version__, "photo.tif")
    assert 'label="paint loss"' in (beam.folder / "c.qml").read_text()


def test_the_report_stands_alone_and_says_how_accuracy_was_found(beam):
    page = Path(beam.results["report"]).read_text("utf-8")
    assert page.count('src="data:image/') == page.count("src=") == 2
    assert "trained without it" in page
    assert str(beam.folder) not in page
    assert np.sum(beam.results["confusion_matrix"]) == len(set(zip(beam.rows, beam.columns, strict=True)))


def test_accuracy_is_held_out(small, no_weights):
    shuffled = write_layer("s.gpkg", on_map(small.clicks), name=np.random.default_rng(0).permutation(small.labels))
    assert small.segment(samples=shuffled, report="r.html")["overall_accuracy"] < 0.3


@settings(max_examples=8)
@given(st.sampled_from([0, 500, 1021, 1022, 1023]), st.sampled_from([1025, 1026, 1200]), st.integers(0, 300))
def test_an_extent_changes_no_pixel_and_is_covered_by_polygons(beam, left, right, top):
    (west, north), (east, south) = PLACE @ (left, top), PLACE @ (right, 400)
    values = {"extent": (west, east, south, north), "polygons": "p.gpkg", "smoothing": 0}
    danqing.apply_model(input=beam.photo, model=beam.results["model"], output="c.tif", **values)
    part = beam.classes[top:, left:right]
    assert (band("c.tif") == part).all()
    assert gpd.read_file("p.gpkg").groupby("class")["area"].sum().to_dict() == pytest.approx(
        {c: (part == c).sum() / 1e6 for c in np.unique(part)}, rel=1e-4
    )


def test_a_mask(beam):
    beam.segment(mask=write_layer("m.gpkg", on_map([shapely.Polygon([(100, 50), (300, 50), (100, 250)])])))
    found = band("classes.tif")
    assert found.shape == (200, 200)
    assert (found != 255).mean() == pytest.approx(0.5, abs=0.01)
    assert (found == beam.classes[50:250, 100:300])[found != 255].all()


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_gives_the_very_same_map(small, method, monkeypatch):
    monkeypatch.setattr(published, "Search", partial(published.Search, budget=40))  # The forest takes a minute.
    few = np.isin(small.labels, (0, 2, 4)) & (np.arange(len(small.labels)) % 3 == 0)
    samples = write_layer("s.gpkg", on_map(small.clicks[few]), name=small.labels[few])
    small.segment(samples=samples, method=method, model="m.danqing")
    danqing.apply_model(input=small.photo, model="m.danqing", output="again.tif")
    assert (band("again.tif") == band("classes.tif")).all()
    assert (band("again.tif") == small.truth)[np.isin(small.truth, (0, 2, 4))].mean() > 0.8


def test_the_published_method(beam):
    beam.segment(method="missa_svm")
    assert (band("classes.tif") == beam.truth).mean() > 0.94


def test_a_model_maps_the_next_beam(beam, small):
    results = danqing.apply_model(input=small.photo, model=beam.results["model"], output="c.tif", report="r.html")
    assert (band("c.tif") == small.truth).mean() > 0.96
    assert "overall_accuracy" not in results


def test_bad_models_are_refused(beam):
    good = Path(beam.results["model"]).read_bytes()
    for content, cause in (
        (good[:-9], "damaged"),
        (good[:-1] + bytes([good[-1] ^ 1]), "damaged"),
        (b"\x80\x04N.", "not a Danqing model"),
        (safetensors.numpy.save({"a": np.zeros(1)}), "not a Danqing model"),
        (good.replace(b'"danqing_format":"2"', b'"danqing_format":"9"'), "newer"),
    ):
        Path("m.danqing").write_bytes(content)
        refused(danqing.apply_model, cause, input=beam.photo, model="m.danqing", output="c.tif")
    refused(
        danqing.apply_model,
        "grey",
        input=write_raster("g.tif", beam.rgb[1]),
        model=beam.results["model"],
        output="c.tif",
    )


@pytest.mark.parametrize("count", [None, 9])
def test_without_samples_the_map_looks_like_the_painting(beam, count):
    results = beam.segment(samples=None, classes=count, report="r.html")
    assert results["class_count"] == 9 if count else 8 <= results["class_count"] <= 16
    found = band("classes.tif")
    assert sum(np.bincount(beam.truth[found == code]).max() for code in np.unique(found)) / found.size > 0.96
    assert "overall_accuracy" not in results


def test_corrections(beam):
    regions = regions_of(beam.classes.astype(np.int16))[0]
    seeds = [(200, 1150), (3, 600)]
    assert (regions[:, :1024] == regions[seeds[0]]).any(), "the region should span two cells"
    shapes = [*(shapely.Point(x + 0.5, y + 0.5) for y, x in seeds), shapely.box(1000, 100, 1100, 150)]
    fixes = write_layer("f.gpkg", on_map(shapes), name=["Blue ", "7", "overpaint"])
    results = beam.segment(corrections=fixes, confidence="sure.tif", polygons="p.gpkg")
    expected = beam.classes.copy()
    expected[regions == regions[seeds[0]]], expected[regions == regions[seeds[1]]], expected[100:150, 1000:1100] = (
        0,
        7,
        9,
    )
    assert (band("classes.tif") == expected).all()
    assert (band("sure.tif")[expected != beam.classes] == 1).all()
    assert results["classes"][-1]["name"] == "overpaint"
    clash = write_layer("g.gpkg", on_map(shapely.points([(1150.5, 200.5), (1150.5, 201.5)])), name=["red", "ink"])
    refused(beam.segment, "different classes", corrections=clash)


def test_suggested_samples_can_be_renamed_and_used(beam):
    danqing.suggest_samples(input=beam.photo, classes=9, output="s.gpkg")
    points = gpd.read_file("s.gpkg")
    truth = pd.Series(beam.truth[tuple(rasterio.transform.rowcol(PLACE, points.geometry.x, points.geometry.y))])
    points["name"] = truth.groupby(points["name"]).transform(lambda codes: codes.mode()[0])
    points.to_file("renamed.gpkg")
    beam.segment(samples="renamed.gpkg")
    assert (band("classes.tif") == beam.truth).mean() > 0.96


def test_suggestions_go_where_a_paint_was_not_sampled(beam):
    kept = NAMES[beam.labels] != "red"
    samples = write_layer("s.gpkg", on_map(beam.clicks[kept]), name=NAMES[beam.labels[kept]])
    assert danqing.suggest_samples(input=beam.photo, samples=samples, output="more.gpkg", count=12)["suggested"] == 12
    points = gpd.read_file("more.gpkg").dropna()
    assert "red" in NAMES[beam.truth[tuple(rasterio.transform.rowcol(PLACE, points.geometry.x, points.geometry.y))]]
    assert danqing.suggest_samples(input=beam.photo, model=beam.results["model"], output="m.shp")["suggested"] == 20
