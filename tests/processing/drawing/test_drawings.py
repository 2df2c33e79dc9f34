import csv
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import danqing
import ezdxf
import ezdxf.path
import geopandas as gpd
import numpy as np
import pypdf
import pytest
import shapely
from danqing.algorithms.outlines.drawing import draw_polygons, trace_array
from pdfs import drawn_lines
from PIL import Image
from rasterio import Affine, features
from scenes import PLACE, hatches, on_map, refused, write_layer, write_raster

AWKWARD = ["a,b", "a/b", "=SUM(A1)", "<script>x</script>", "石绿", "EDGES", "x", "x_hatch", "50%%d \\U+0041 {y}'\""]


def test_streaming_gives_the_polygons_of_the_whole_array(beam):
    labels = np.tile(beam.truth, (3, 1))[:1026]
    danqing.vectorise(input=write_raster("c.tif", labels), output="p.gpkg")
    expected, classes = draw_polygons(trace_array(labels, tile=5000), labels.shape)
    found = gpd.read_file("p.gpkg")
    assert found["class"].tolist() == classes.tolist()
    assert shapely.equals_exact(found.geometry.to_numpy(), on_map(expected), 1e-8).all()


@pytest.mark.parametrize("name", ["p.gpkg", "p.shp", "p.geojson"])
def test_layers_keep_names_colours_and_the_coverage(small, name):
    danqing.vectorise(input=small.results["output"], output=name)
    polygons = gpd.read_file(name)
    assert set(zip(polygons["name"], polygons["colour"], strict=True)) == {
        (row["name"], row["colour"]) for row in small.results["classes"] if row["pixels"]
    }
    assert (polygons.crs.to_epsg(), polygons.is_valid.all(), shapely.coverage_is_valid(polygons.geometry)) == (
        4543,
        True,
        True,
    )


@pytest.mark.parametrize("dtype", ["int8", "int32", "float32"])
def test_any_class_raster(dtype):
    labels = np.repeat([[-3, -3, 0, 0, 100, -99]], 4, 0).astype(dtype)
    danqing.vectorise(input=write_raster("c.tif", labels, nodata=-99), output="p.gpkg")
    assert gpd.read_file("p.gpkg").set_index("class")["area"].to_dict() == pytest.approx({-3: 8e-6, 0: 8e-6, 100: 4e-6})


def test_what_is_no_class_raster_is_refused(small):
    for values, cause in (
        (small.rgb, "3 bands"),
        (small.rgb[0], "continuous"),
        (small.truth / 7, "continuous"),
        (np.arange(2500, dtype="uint16").reshape(50, 50), "continuous"),
    ):
        refused(danqing.vectorise, cause, input=write_raster("c.tif", values), output="p.gpkg")
    refused(danqing.vectorise, "counts pixels", input=small.results["output"], output="p.gpkg", min_area=1e-5)


def test_the_dxf(beam):
    document, polygons = ezdxf.readfile(beam.results["dxf"]), gpd.read_file(beam.results["polygons"])
    auditor, space = document.audit(), document.modelspace()
    assert (document.dxfversion, document.units, auditor.errors, auditor.fixes) == ("AC1021", 6, [], [])
    for row in (row for row in beam.results["classes"] if row["pixels"]):
        own = polygons[polygons["name"] == row["name"]]
        outlines = space.query(f'LWPOLYLINE CIRCLE SPLINE[layer=="{row["name"]}"]')
        assert document.layers.get(row["name"]).rgb == tuple(bytes.fromhex(row["colour"][1:]))
        assert len(space.query(f'HATCH[layer=="{row["name"]}_HATCH"]')) == len(own)
        assert [ezdxf.path.make_path(one).is_closed for one in outlines] == [True] * len(
            shapely.get_rings(own.geometry)
        )
        assert hatches(beam.results["dxf"])[row["name"]] == pytest.approx(own["area"].sum(), rel=2e-4)
    edges = gpd.read_file(beam.results["dxf"], where="Layer = 'EDGES'")
    rings = gpd.read_file(beam.results["dxf"], where="Layer NOT IN ('EDGES', 'LEGEND') AND Layer NOT LIKE '%HATCH'")
    assert edges.length.sum() == pytest.approx((rings.length.sum() + 3.2) / 2, rel=1e-4)
    assert sum(len(line) for line in space.query('LWPOLYLINE[layer!="EDGES"]')) < polygons.count_coordinates().sum() / 2
    assert len(space.query('TEXT[layer=="LEGEND"]')) == 9


def test_millimetres_a_local_origin_and_an_underlay(small):
    danqing.export_cad(
        input=small.results["polygons"],
        output="d.dxf",
        units="mm",
        local_origin=True,
        hatches=False,
        underlay=small.photo,
    )
    document = ezdxf.readfile("d.dxf")
    (image,) = document.modelspace().query("IMAGE")
    assert (document.units, document.audit().errors, len(hatches("d.dxf"))) == (4, [], 0)
    assert gpd.read_file("d.dxf", where="Layer = 'EDGES'").total_bounds == pytest.approx([0, 0, 420, 240], abs=1e-3)
    assert [*image.dxf.insert.vec2, *image.dxf.u_pixel.vec2, *image.dxf.v_pixel.vec2] == pytest.approx(
        [0, 0, 1, 0, 0, 1], abs=1e-3
    )
    assert Path(image.image_def.dxf.filename).exists()


def test_millimetres_need_a_true_scale(small):
    plain = write_raster("c.tif", small.truth, None, Affine.identity())
    refused(danqing.vectorise, "no true scale", input=plain, output="d.dxf", units="mm")


def test_edited_polygons():
    bow_tie = shapely.Polygon([(9, 0), (11, 2), (11, 0), (9, 2)])
    shapes = [
        shapely.MultiPolygon(shapely.box([0, 6], 0, [2, 7], 2).tolist()),
        shapely.box(2, 0, 4, 1),
        bow_tie,
        shapely.box(2, 1, 4, 2),
        None,
    ]
    results = danqing.export_cad(
        input=write_layer("p.gpkg", shapes, paint=["Red", "RED", "Red", None, "Red"]), output="d.dxf"
    )
    assert hatches("d.dxf").to_dict() == {"RED": 2, "Red_2": 8, "no class": 2}
    assert results["notes"] == ["Features left out because they have no geometry: 1."]


def test_names_stay_text_everywhere(small):
    samples = write_layer("s.gpkg", on_map(small.clicks), name=np.array(AWKWARD)[small.labels])
    small.segment(samples=samples, unknown=False, polygons="p.gpkg", dxf="d.dxf", areas="a.csv", report="r.html")
    for name in ("d.svg", "d.pdf"):
        danqing.export_cad(input="p.gpkg", output=name)
    document = ezdxf.readfile("d.dxf")
    layers = [layer.dxf.name for layer in document.layers]
    assert len({name.lower() for name in layers}) == 2 * 9 + 6
    assert not set("".join(layers)) & set('<>/\\":;?*|,=`')
    assert not document.audit().errors
    assert "石绿" in hatches("d.dxf")
    assert any(text.dxf.text.startswith("50%%%%%%d \\") for text in document.modelspace().query("TEXT"))
    with Path("a.csv").open(encoding="utf-8-sig") as file:
        assert {row["name"] for row in csv.DictReader(file)} == {
            name.replace("=", "'=") for name in [*AWKWARD, "Total"]
        }
    assert "<script" not in Path("r.html").read_text("utf-8")
    for style in ("classes.qml", "p.qml"):
        assert {entry.get("label") for entry in ElementTree.parse(style).iter()} >= set(AWKWARD)
    assert {title.text.split("   ")[0] for title in ElementTree.parse("d.svg").iterfind(".//{*}title")} == set(AWKWARD)
    assert "石绿" in pypdf.PdfReader("d.pdf").pages[0].extract_text()


def test_svg_is_at_true_size_and_upright():
    labels = np.zeros((30, 50), np.uint8)
    labels[:10, :20] = 1
    danqing.vectorise(input=write_raster("c.tif", labels), output="d.svg")
    picture = ElementTree.parse("d.svg").getroot()
    assert (picture.get("width"), picture.get("height")) == ("50mm", "30mm")
    path = picture.find("{*}g[@id='class1']/{*}path").get("d")
    assert {tuple(round(float(n)) for n in step.split()) for step in path.strip("MZ").split("L")} == {
        (0, 0),
        (20, 0),
        (20, 10),
        (0, 10),
    }


@pytest.mark.parametrize(("scale", "stated", "millimetres"), [(None, ("1:10", "A3"), 300), (4, ("1:4", "A1"), 750)])
def test_the_pdf_is_at_its_stated_scale(scale, stated, millimetres):
    classes = write_raster("c.tif", np.zeros((10, 30), np.uint8), transform=PLACE @ Affine.scale(100))
    danqing.vectorise(input=classes, output="d.pdf", scale=scale)
    (page,) = pypdf.PdfReader("d.pdf").pages
    assert set(stated) <= set(page.extract_text().split())
    assert np.ptp(np.concatenate([line.points for line in drawn_lines(page)])[:, 0]) == pytest.approx(
        millimetres, abs=0.01
    )
    refused(danqing.vectorise, "sheets of A0, and 100 is the most", input=classes, output="d.pdf", scale=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in converter is a shell script")
def test_dwg_goes_through_the_oda_converter(small, monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(folder))
    refused(danqing.vectorise, "ODA File Converter, from https", input=small.results["output"], output="d.dwg")
    (folder / "ODAFileConverter").write_text('#!/bin/sh\necho "$3 $4" > "$2/drawing.dwg"\n')
    (folder / "ODAFileConverter").chmod(0o755)
    monkeypatch.setitem(os.environ, "DISPLAY", ":0")
    danqing.vectorise(input=small.results["output"], output="d.dwg")
    assert Path("d.dwg").read_text() == "ACAD2007 DWG\n"
    for failure in ("", 'echo AC1021 cut short > "$2/drawing.dwg"'):
        (folder / "ODAFileConverter").write_text(f'#!/bin/sh\necho "OdError" > "$2/drawing.dwg.err"\n{failure}\n')
        refused(danqing.vectorise, "failed: OdError", input=small.results["output"], output="d.dwg")


def test_a_regular_polygon_is_exported_as_drawn():
    angles = 2 * np.pi * np.arange(11) / 11
    corners = np.c_[np.cos(angles), np.sin(angles)]
    danqing.export_cad(input=write_layer("p.gpkg", [shapely.Polygon(corners)], name=["boss"]), output="d.dxf")
    (outline,) = ezdxf.readfile("d.dxf").modelspace().query('LWPOLYLINE[layer=="boss"]')
    assert sorted(outline.get_points("xyb")) == sorted((x, y, 0) for x, y in corners)


@pytest.mark.parametrize("part", ["mask", "extent"])
def test_an_underlay_shows_nothing_that_was_left_out(part):
    outline = shapely.box(16, 8, 96, 72)
    west, south, east, north = on_map([outline])[0].bounds
    values = {"extent": [west, east, south, north]}
    if part == "mask":
        outline = shapely.Point(56, 40).buffer(35) - shapely.Point(50, 40).buffer(9)
        values = {"mask": write_layer("m.gpkg", on_map([outline]))}
    shown = features.rasterize([outline], (80, 120)) > 0
    photo = write_raster("photo.tif", np.repeat([np.where(shown, 200, 0)], 3, 0).astype(np.uint8))
    classes = write_raster("c.tif", (np.indices(shown.shape)[1] // 60).astype(np.uint8))
    danqing.vectorise(input=classes, output="a.dxf", underlay=photo, **values)
    danqing.vectorise(input=classes, output="p.gpkg", **values)
    danqing.export_cad(input="p.gpkg", output="b.dxf", underlay=photo)
    for name in "ab":
        pixels = np.array(Image.open(f"{name}_photo.jpg").convert("L"))
        assert pixels.min() > 150
        assert (pixels < 228).sum() == pytest.approx(shown.sum(), rel=0.06)
        (image,) = ezdxf.readfile(f"{name}.dxf").modelspace().query("IMAGE")
        assert tuple(image.dxf.insert.vec2) == pytest.approx(on_map([outline])[0].bounds[:2], abs=1.1e-3)
    danqing.export_cad(input="p.gpkg", output="b.dxf", underlay=photo, whole_underlay=True)
    assert np.array(Image.open("b_photo.jpg")).shape == (80, 120, 3)
