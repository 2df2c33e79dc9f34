"""Samples as users bring them."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from scenes import CRS, NAMES, band, on_map, refused, write_layer, write_raster

CHINESE = np.array(["群青", "二青", "石绿", "二绿", "朱砂", "金", "白", "墨", "脱落"])


def names_of(results):
    return {row["class"]: row["name"] for row in results["classes"]}


@pytest.mark.parametrize(
    "shape",
    [
        lambda point: shapely.force_3d(point, 5),
        lambda point: shapely.MultiPoint([point]),
        lambda point: shapely.Point(point.x + 0.3, point.y).buffer(0.05),
        lambda point: shapely.LineString([(point.x - 0.1, point.y), (point.x + 0.1, point.y)]),
        lambda point: shapely.GeometryCollection([shapely.MultiPolygon([point.buffer(1.2)])]),
    ],
)
def test_every_kind_of_geometry_counts(small, shape):
    results = small.segment(samples=write_layer("s.gpkg", on_map(map(shape, small.clicks)), name=small.labels))
    assert (band("classes.tif") == small.truth).mean() > 0.96
    assert not results["notes"]


def test_large_polygons(small, no_weights):
    polygons = gpd.read_file(small.results["polygons"])
    polygons.set_geometry(polygons.buffer(-0.0012)).to_file("s.gpkg")
    small.segment(samples="s.gpkg")
    assert (band("classes.tif") == small.truth).mean() > 0.96


def test_other_coordinate_systems(small):
    layer = gpd.read_file(small.samples)
    layer.to_crs(4326).to_file("degrees.gpkg")
    layer.set_crs(layer.crs.to_wkt("WKT1_ESRI"), allow_override=True).to_file("respelt.shp")
    layer.set_crs(4326, allow_override=True).to_file("mislabelled.geojson")
    for samples in ("degrees.gpkg", "respelt.shp", "mislabelled.geojson", small.write_samples("none.gpkg", None)):
        small.segment(samples=samples)
        assert (band("classes.tif") == small.classes).all()
    layer.set_geometry(layer.translate(50, 0)).to_file("far.gpkg")
    refused(small.segment, r"layer spans x 573250.*raster spans x 573200 to 573200.42", samples="far.gpkg")


@pytest.mark.parametrize("encoding", ["GBK", "UTF-8"])
def test_chinese_in_a_shapefile_that_does_not_name_its_encoding(small, encoding):
    gpd.GeoDataFrame({"颜料": CHINESE[small.labels]}, geometry=on_map(small.clicks), crs=CRS).to_file(
        "s.shp", encoding=encoding
    )
    Path("s.cpg").unlink()
    results = small.segment(samples="s.shp", class_field="颜料", polygons="p.shp")
    assert set(names_of(results).values()) - {"unknown"} == set(gpd.read_file("p.shp")["name"]) == set(CHINESE)


def test_one_class_for_each_meaning(small):
    names = [f"{name.title()} " if i % 15 else name for i, name in enumerate(NAMES[small.labels])]
    samples = write_layer(
        "s.gpkg", on_map(small.clicks), paint=names, number=small.labels * 100.0, text=[f"{n}.0" for n in small.labels]
    )
    assert names_of(small.segment(samples=samples, class_field="paint", unknown=False)) == dict(
        enumerate(sorted(NAMES), 1)
    )
    assert list(names_of(small.segment(samples=samples, class_field="TEXT"))) == [*range(9), 254]
    small.segment(samples=samples, class_field="number")
    assert (band("classes.tif") == small.classes * np.uint16(100)).all()
    refused(small.segment, "Say which field.*paint, number, text", samples=samples)
    refused(small.segment, "no field 'pigment'", samples=samples, class_field="pigment")


def test_three_hundred_classes():
    colours = np.indices((7, 7, 7)).reshape(3, -1)[:, :300] * 40
    truth = np.arange(300).reshape(15, 20).repeat(12, 0).repeat(12, 1)
    rows, columns = np.divmod(np.arange(300), 20)
    samples = write_layer("s.gpkg", on_map(shapely.points(12 * columns + 6, 12 * rows + 6)), name=np.arange(300))
    danqing.segment_painting(
        input=write_raster("p.tif", colours[:, truth].astype(np.uint8)),
        samples=samples,
        output="c.tif",
        dxf="d.dxf",
        report="r.html",
    )
    assert (band("c.tif") == truth).mean() > 0.98


def test_what_is_left_out_is_counted(small):
    rgb = small.rgb.copy()
    rgb[:, 0, 0] = 0
    extra = [
        shapely.Point(9.5, 9.5),
        None,
        shapely.Point(-9, -9),
        shapely.Point(0.5, 0.5),
        shapely.Point(5.5, 5.5),
        shapely.Point(5.6, 5.6),
    ]
    names = [*NAMES[small.labels], " ", "red", "red", "red", "red", "ink"]
    results = small.segment(
        input=write_raster("p.tif", rgb, nodata=0),
        samples=write_layer("s.gpkg", on_map([*small.clicks, *extra]), name=names),
    )
    for cause in ("no label", "no geometry", "outside the raster", "on no-data", "two different labels"):
        assert any(note.endswith(f"{cause}: 1.") for note in results["notes"])


def test_a_class_left_with_no_sample_is_named(small):
    samples = write_layer(
        "s.gpkg", on_map([*small.clicks, shapely.Point(-9, -9)]), name=[*NAMES[small.labels], "ochre"]
    )
    refused(small.segment, "left for: ochre", samples=samples)


def test_one_class_is_refused(small):
    refused(
        small.segment,
        "one class, 'red'",
        samples=write_layer("s.gpkg", on_map(small.clicks[:3]), name=["red", "Red", "RED"]),
    )


@pytest.mark.parametrize("method", ["auto", "missa_svm"])
def test_one_sample_for_each_class_works_without_a_false_accuracy(small, method):
    samples = write_layer("s.gpkg", on_map(small.clicks[::15]), name=small.labels[::15])
    results = small.segment(samples=samples, report="r.html", method=method)
    assert (band("classes.tif") == small.truth).mean() > 0.75
    assert "overall_accuracy" not in results
    assert "No accuracy is given" in Path("r.html").read_text("utf-8")


def test_a_geopackage_of_several_layers(small):
    write_layer("s.gpkg", [shapely.Point(0, 0)], layer="other")
    write_layer("s.gpkg", on_map(small.clicks), layer="clicks", name=small.labels)
    refused(small.segment, "several layers: other, clicks", samples="s.gpkg")
    small.segment(samples="s.gpkg|layername=clicks")
    assert (band("classes.tif") == small.classes).all()
