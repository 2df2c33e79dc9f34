"""From any output, through what QGIS does to it, into any other tool: the same size, place, classes and areas."""

import json
from pathlib import Path
from xml.etree import ElementTree

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from danqing.processing.georeferencing.grid import AS_SHOWN
from danqing.processing.georeferencing.scale import WALL
from rasterio import Affine
from scenes import CRS, PLACE, band, hatches, on_map, refused, write_layer, write_raster

pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")

LABELS = np.repeat([[1] * 30 + [2] * 20 + [7] * 10], 20, 0).astype(np.uint8)
PIXELS = {"1": 600, "2": 400, "7": 200}
MILLIMETRES = 'LOCAL_CS["Scan",LOCAL_DATUM["Scan",0],UNIT["millimetre",0.001]]'
SITE_GRID = "+proj=tmerc +lon_0=94.8 +lat_0=40 +ellps=GRS80"
PLACES = {
    "wall": (WALL, Affine(0.04, 0, 0, 0, -0.04, 0.8), None, 0.04, "m²"),
    "wall, stamped as degrees": ("EPSG:4326", Affine(0.04, 0, 0, 0, -0.04, 0.8), None, 0.04, "m²"),
    "wall in mm": (MILLIMETRES, Affine(0.5, 0, 3, 0, -0.5, 20), None, 0.0005, "m²"),
    "projected": (CRS, PLACE, None, 0.001, "m²"),
    "projected, no code": (SITE_GRID, Affine(0.01, 0, 1, 0, -0.01, 2), None, 0.01, "m²"),
    "degrees": ("EPSG:4326", Affine(1e-7 / 1.1131949, 0, 102, 0, -1e-7 / 1.1057428, 0), None, 0.01, "m²"),
    "feet": ("EPSG:2263", Affine(0.01, 0, 1e6, 0, -0.01, 2e5), None, 0.003048006, "m²"),
    "none": (None, AS_SHOWN, None, 1, "px"),
    "pixel size": (None, AS_SHOWN, 0.002, 0.002, "m²"),
    "world file": (None, Affine(0.5, 0, 7, 0, -0.5, 30), None, 0.5, "unit²"),
    "world file, pixel size": (None, Affine(0.5, 0, 7, 0, -0.5, 30), 0.002, 0.002, "m²"),
    "stand-in": ("EPSG:32630", Affine(0.1, 0, 0, 0, -0.1, 0), None, 1, "px"),
    "wrong scale": (CRS, PLACE, 0.00102, 0.00102, "m²"),
}


def saved_as(source, name, rows=slice(None)):
    """As QGIS saves or hands over a layer: fields, geometry and system, and nothing else."""
    layer = gpd.read_file(source)[rows]
    layer.attrs = {}
    layer.to_file(name)
    return name


def assert_drawn(source, pixel, unit, pixels=PIXELS):
    results = danqing.export_cad(input=source, output="d.dxf")
    assert (results["area_unit"], ezdxf.readfile("d.dxf").units) == (unit, 6 if unit == "m²" else 0)
    expected = {name: count * pixel**2 for name, count in pixels.items()}
    assert hatches("d.dxf").to_dict() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("place", PLACES)
def test_polygons_keep_their_size_and_place(place):
    crs, transform, pixel_size, pixel, unit = PLACES[place]
    classes = write_raster("c.tif", LABELS, crs, transform)
    for name in ("p.gpkg", "p.shp", "p.geojson"):
        danqing.vectorise(input=classes, output=name, pixel_size=pixel_size)
        assert_drawn(name, pixel, unit)
    # GeoJSON loses a system that has no code, and the copy of a selection then says that it is in degrees.
    selection = saved_as(saved_as("p.shp", "saved.geojson"), "selection.gpkg", slice(0, 1))
    assert_drawn(selection, pixel, unit, {"1": 600})
    danqing.export_cad(input=selection, output="again.shp")
    again = gpd.read_file("again.shp")
    assert again["area"].tolist() == pytest.approx([600 * pixel**2], rel=1e-4)
    assert again.total_bounds == pytest.approx(on_map([shapely.box(0, 0, 30, 20)], transform)[0].bounds, rel=1e-12)
    danqing.vectorise(input=classes, mask="again.shp", output="masked.gpkg")
    assert gpd.read_file("masked.gpkg")["class"].tolist() == [1]


@pytest.mark.parametrize("place", PLACES)
def test_rasters_keep_their_size_and_place(place):
    crs, transform, pixel_size, pixel, unit = PLACES[place]
    photo = write_raster("p.tif", np.stack([LABELS * 30, 255 - LABELS * 30, LABELS]), crs, transform)
    samples = write_layer("s.gpkg", on_map(shapely.points([15, 40, 55], 10), transform), crs, name=[1, 2, 7])
    west, south, east, north = on_map([shapely.box(10, 5, 60, 20)], transform)[0].bounds
    values = {"pixel_size": pixel_size, "extent": [west, east, south, north]}
    danqing.segment_painting(input=photo, samples=samples, output="c.tif", confidence="s.tif", **values)
    assert danqing.describe_raster(input="s.tif")["pixel_size"] == pytest.approx(pixel, rel=1e-5)
    danqing.vectorise(input="c.tif", output="p.gpkg")
    assert gpd.read_file("p.gpkg").total_bounds == pytest.approx([west, south, east, north], rel=1e-12)
    assert_drawn("p.gpkg", pixel, unit, {"1": 300, "2": 300, "7": 150})
    if place != "wrong scale":  # "Save as" keeps no tags.
        with rasterio.open("c.tif") as made:
            write_raster("saved.tif", band("c.tif"), made.crs, made.transform)
        assert danqing.describe_raster(input="saved.tif")["pixel_size"] == pytest.approx(pixel, rel=1e-5)


def test_the_beam_is_as_long_on_paper():
    danqing.vectorise(input=write_raster("c.tif", LABELS, *PLACES["wall"][:2]), output="p.geojson")
    assert gpd.read_file("p.geojson").crs.is_engineering
    danqing.export_cad(input=saved_as("p.geojson", "edited.geojson"), output="d.svg")
    assert ElementTree.parse("d.svg").getroot().get("width") == "2400mm"
    danqing.export_cad(input="edited.geojson", output="d.pdf", scale=10)


@pytest.mark.parametrize("ending", ["gpkg", "geojson"])
def test_reshaped_and_new_polygons_keep_the_scale(ending):
    danqing.vectorise(input=write_raster("c.tif", LABELS, None, AS_SHOWN), output="p.gpkg", pixel_size=0.002)
    layer = gpd.read_file("p.gpkg")[:2]
    layer.geometry = [shapely.box(0, -10, 10, 0), shapely.box(10, -10, 15, 0)]
    layer.loc[1, ["area", "unit_size"]] = None
    layer.to_file(f"e.{ending}")
    assert_drawn(f"e.{ending}", 0.002, "m²", {"1": 100, "2": 50})


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:32646"])
def test_a_reprojected_layer_is_believed(crs):
    danqing.vectorise(input=write_raster("c.tif", LABELS, *PLACES["projected, no code"][:2]), output="p.gpkg")
    gpd.read_file("p.gpkg").to_crs(crs).to_file("moved.gpkg")
    danqing.export_cad(input="moved.gpkg", output="again.gpkg")
    again = gpd.read_file("again.gpkg")
    assert (again.crs, again["area"].sum()) == (crs, pytest.approx(0.12, rel=1e-3))


def test_a_layer_georeferenced_by_hand_is_believed():
    danqing.vectorise(input=write_raster("c.tif", LABELS, None, AS_SHOWN), output="p.gpkg", pixel_size=0.002)
    layer = gpd.read_file("p.gpkg")
    placed = layer.affine_transform([0.0021, 0, 0, 0.0021, 573200, 2781900]).set_crs(CRS, allow_override=True)
    layer.set_geometry(placed).to_file("placed.gpkg")
    assert_drawn("placed.gpkg", 0.0021, "m²")


@pytest.mark.parametrize("place", ["wall", "wall in mm", "degrees", "none", "pixel size"])
def test_geojson_from_before_the_field(place):
    crs, transform, pixel_size, pixel, unit = PLACES[place]
    danqing.vectorise(input=write_raster("c.tif", LABELS, crs, transform), output="p.geojson", pixel_size=pixel_size)
    features = json.loads(Path("p.geojson").read_bytes())["features"]
    for feature in features:
        feature["properties"].pop("unit_size", None)
    Path("old.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert_drawn("old.geojson", pixel, unit)
    assert_drawn(saved_as("old.geojson", "copy.gpkg"), pixel, unit)


def test_metres_that_only_claim_to_be_degrees_are_not_drawn_in_kilometres():
    beam = write_layer("b.geojson", [shapely.box(0, 0, 2.4, 0.4)], "EPSG:4326", name=["red"])
    refused(danqing.export_cad, "267 km long", input=beam, output="d.dxf")
    danqing.export_cad(input=beam, output="d.dxf", pixel_size=1)
    assert hatches("d.dxf")["red"] == pytest.approx(0.96)


@pytest.mark.parametrize("units", ["m", "mm"])
def test_our_own_drawing_keeps_its_size(units):
    danqing.vectorise(input=write_raster("c.tif", LABELS), output="first.dxf", units=units)
    assert_drawn("first.dxf", 0.001, "m²")


def test_long_chinese_names_and_texts_in_a_shapefile():
    fields = {"病害类型名称一": ["起甲"], "病害类型名称二": ["酥碱" * 60], "description": ["x"], "area": ["东壁"]}
    layer = write_layer("p.gpkg", [shapely.box(0, -10, 10, 0)], None, **fields)
    results = danqing.rectify(input=layer, corners="0,0 10,0 10,-10 0,-10", width=1, height=1, output="r.shp")
    found = gpd.read_file("r.shp").iloc[0]
    assert found[["病害类", "病害类2", "descriptio", "area"]].tolist() == ["起甲", "酥碱" * 42, "x", "东壁"]
    assert "病害类型名称二 → 病害类2" in " ".join(results["notes"])
