"""Drawings hold features of any dimension, with their attributes and symbols."""

from pathlib import Path
from xml.etree import ElementTree

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pandas as pd
import pypdf
import pytest
import shapely
from danqing.processing.vector.legend import LINE, POINT, Entry, Symbol
from danqing.processing.vector.qml import layer_style
from pdfs import drawn_lines
from PIL import Image
from scenes import hatches, on_map, refused, write_layer, write_raster

LOSS = shapely.box(0, 0, 2, 1)
CRACK = shapely.LineString([(0, 0), (3, 4), (3.9, 4)])
NAIL = shapely.Point(1, 3)


@pytest.fixture
def survey():
    return write_layer(
        "survey.gpkg",
        [NAIL, CRACK, LOSS],
        name=["nail", "crack", "loss"],
        colour=["#0000ff", "#ff0000", "#00ff00"],
        severity=[1, 3, 2],
    )


def test_the_dxf(survey):
    results = danqing.export_cad(input=survey, output="d.dxf", units="mm")
    document = ezdxf.readfile("d.dxf")
    space = document.modelspace()
    (crack,) = space.query('*[layer=="crack"]')
    (nail,) = space.query('*[layer=="nail"]')
    assert (results["polygon_count"], results["notes"], document.audit().errors) == (1, [], [])
    assert (crack.closed, crack.get_points("xy")) == (False, [(0, 0), (3000, 4000), (3900, 4000)])
    assert (nail.dxftype(), nail.dxf.location) == ("POINT", (1000, 3000, 0))
    assert hatches("d.dxf").to_dict() == {"loss": 2e6}
    assert len(space.query('*[layer=="EDGES"]')) == 1
    assert [text.dxf.text for text in space.query("TEXT")] == ["crack   5.9 m", "loss   2 m²", "nail   × 1"]


def test_our_own_dxf_gives_its_features_back(survey):
    danqing.export_cad(input=survey, output="d.dxf")
    danqing.export_cad(input="d.dxf", output="again.gpkg")
    again = gpd.read_file("again.gpkg").set_index("name")
    assert shapely.equals(again.geometry[["nail", "crack", "loss"]].to_numpy(), [NAIL, CRACK, LOSS]).all()


def test_the_svg_has_points_over_lines_over_polygons(survey):
    danqing.export_cad(input=survey, output="d.svg")
    picture = ElementTree.parse("d.svg").getroot()
    loss, crack, nail = picture.iterfind("{*}g")
    assert (picture.get("width"), picture.get("height")) == ("4220mm", "4320mm")
    assert (loss.get("fill"), crack.get("fill"), crack.get("stroke")) == ("#00ff00", "none", "#ff0000")
    assert crack.find("{*}path").get("d") == "M160 4160L3160 160L4060 160"
    assert [nail.find("{*}circle").get(axis) for axis in ("cx", "cy")] == ["1160", "1160"]


def test_a_line_is_at_the_scale_of_the_pdf():
    danqing.export_cad(input=write_layer("l.gpkg", [CRACK], name=["crack"]), output="d.pdf", scale=20)
    (line,) = drawn_lines(pypdf.PdfReader("d.pdf").pages[0])
    start, bend, end = line.points
    assert [*(bend - start), *(end - bend)] == pytest.approx([150, 200, 45, 0], abs=0.01)


@pytest.mark.parametrize("shape", [NAIL, shapely.LineString([(0, 1), (2, 1)]), shapely.LineString([(1, 0), (1, 2)])])
def test_a_drawing_with_no_width_or_no_height(shape):
    layer = write_layer("l.gpkg", [shape], name=["mark"])
    for name in ("d.dxf", "d.svg", "d.pdf", "d.shp"):
        danqing.export_cad(input=layer, output=name)
    (caption,) = ezdxf.readfile("d.dxf").modelspace().query("TEXT")
    assert caption.dxf.height > 0.005
    assert min(map(float, ElementTree.parse("d.svg").getroot().get("viewBox").split()[2:])) >= 80
    assert "d 1:" in pypdf.PdfReader("d.pdf").pages[0].extract_text()
    assert gpd.read_file("d.shp").geometry[0].equals(shape)


def test_a_layer_keeps_the_users_fields(survey):
    danqing.export_cad(input=survey, output="out.gpkg")
    danqing.export_cad(input="out.gpkg", output="again.gpkg")
    for name in ("out.gpkg", "again.gpkg"):
        assert gpd.read_file(name).drop(columns="geometry").to_dict("list") == {
            "class": [3, 1, 2],
            "name": ["nail", "crack", "loss"],
            "colour": ["#0000ff", "#ff0000", "#00ff00"],
            "area": [0, 0, 2],
            "length": [0, 5.9, 0],
            "severity": [1, 3, 2],
        }
    refused(danqing.export_cad, "cannot mix", input=survey, output="out.shp")


def test_fields_with_the_names_of_ours_are_not_lost():
    both = shapely.MultiPolygon([LOSS, shapely.box(5, 0, 6, 1)])
    fields = {"kind": ["loss", "salt"], "Name": ["P1", "P2"], "area": ["north bay", "south bay"], "length": [7, 8]}
    layer = write_layer("p.gpkg", [both, shapely.box(8, 0, 9, 3)], **fields)
    danqing.export_cad(input=layer, class_field="kind", output="out.gpkg")
    assert gpd.read_file("out.gpkg")[["name", "area", "Name_2", "area_2", "length"]].to_numpy().tolist() == [
        ["loss", 2, "P1", "north bay", 7],
        ["loss", 1, "P1", "north bay", 7],
        ["salt", 3, "P2", "south bay", 8],
    ]


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson"])
def test_fields_that_a_format_has_no_room_for(ending):
    fields = {"name": "a", "geom": "wall", "fid": "F1", "note": "x", "NOTE": "y", "unit_size": "large"}
    times = {"seen": pd.Timestamp("2020-01-01 10:00"), "took": pd.Timedelta(hours=1)}
    frame = gpd.GeoDataFrame([fields | times], geometry=[LOSS])
    danqing.export_cad(input=frame, output=f"out.{ending}", pixel_size=0.5)
    written = gpd.read_file(f"out.{ending}").iloc[0].tolist()
    assert {"wall", "F1", "x", "y", "large", "0.5 m", "0 days 01:00:00"} <= set(written)


def test_an_edited_class_of_a_line_is_followed():
    lines = shapely.linestrings([[(0, y), (1, y)] for y in range(3)])
    danqing.export_cad(input=write_layer("l.gpkg", lines, name=["crack", "joint", "joint"]), output="ours.gpkg")
    gpd.read_file("ours.gpkg").assign(**{"class": [1, 1, 2]}).to_file("ours.gpkg")
    danqing.export_cad(input="ours.gpkg", output="out.gpkg")
    assert gpd.read_file("out.gpkg")["name"].tolist() == ["crack", "crack", "joint"]


def test_a_collapsed_polygon_is_no_line():
    flat = shapely.Polygon([(5, 0), (6, 0), (7, 0)])
    results = danqing.export_cad(input=write_layer("p.gpkg", [LOSS, flat], name=["a", "a"]), output="out.gpkg")
    assert gpd.read_file("out.gpkg").geom_type.tolist() == ["Polygon"]
    assert results["notes"] == ["Features left out because they have no geometry: 1."]
    refused(danqing.export_cad, "nothing drawn", input=write_layer("f.gpkg", [flat], name=["a"]), output="d.dxf")


def test_the_sizes_of_a_style_reach_every_format(survey):
    legend = [Entry(1, "crack", "#ff0000", Symbol(line_weight=0.7)), Entry(3, "nail", "#0000ff", Symbol(marker_size=5))]
    ElementTree.ElementTree(layer_style(legend, [POINT, LINE])).write("survey.qml")
    danqing.export_cad(input=survey, output="ours.gpkg")
    settings = {(option.get("name"), option.get("value")) for option in ElementTree.parse("ours.qml").iter("Option")}
    assert {("line_width", "0.7"), ("size", "5")} <= settings
    Path("ours.qml").unlink()  # The GeoPackage has them too.
    for name in ("d.dxf", "d.svg", "d.pdf"):
        danqing.export_cad(input="ours.gpkg", output=name)
    document = ezdxf.readfile("d.dxf")
    _, crack, nail = ElementTree.parse("d.svg").iterfind("{*}g")
    assert document.layers.get("crack").dxf.lineweight == 70
    assert document.header["$PDSIZE"] == pytest.approx(5 * 20 / 1000)  # The sheet is at 1:20.
    assert float(crack.get("stroke-width")) == pytest.approx(0.7 * 4320 / 390, rel=0.01)
    assert float(nail.find("{*}circle").get("r")) == pytest.approx(2.5 * 4320 / 390, rel=0.01)
    assert [line.weight for line in drawn_lines(pypdf.PdfReader("d.pdf").pages[0])] == pytest.approx(
        [0.05, 0.7, 5], 1e-4
    )


def test_the_underlay_of_lines_is_cut_to_their_frame():
    photo = write_raster("photo.tif", np.full((3, 200, 200), 90, np.uint8))
    layer = write_layer("l.gpkg", on_map([shapely.LineString([(50, 50), (150, 100)])]), name=["crack"])
    danqing.export_cad(input=layer, output="d.dxf", underlay=photo)
    pixels = np.array(Image.open("d_photo.jpg").convert("L"))
    assert (pixels.shape, np.median(pixels)) == ((58, 108), 90)
