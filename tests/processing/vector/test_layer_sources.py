"""Layers from CAD and labelme, under awkward names, and with QGIS's options."""

import base64
import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from danqing.processing.georeferencing.grid import AS_SHOWN, Grid
from danqing.processing.vector.layers import in_pixels, read_layer
from PIL import Image, ImageOps
from scenes import CRS, NAMES, PLACE, band, on_map, refused, write_layer

SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


@pytest.mark.parametrize("ending", [".gpkg", ".shp", ".geojson"])
def test_a_path_that_looks_like_an_archives(ending):
    write_layer(f"x{ending}", [shapely.Point(1, 2)], name=["朱砂"])
    Path("done!").mkdir()
    for file in Path().glob("x.*"):
        if file.suffix != ".cpg":
            shutil.move(file, f"done!/a;b!{file.suffix}")
    assert read_layer(f"done!/a;b!{ending}")["name"].tolist() == ["朱砂"]


def test_the_options_of_a_qgis_source():
    write_layer("s.gpkg", [shapely.Point(0, 0)], layer="other", name=["x"])
    shapes = [shapely.Point(0, 0), shapely.MultiPoint([(1, 1)]), shapely.box(0, 0, 1, 1)]
    write_layer("s.gpkg", shapes, layer="clicks", name=list("abc"))
    for options, names in {
        "layerid=1": "abc",
        "layerid=0|layername=clicks": "abc",
        "layername=clicks|geometrytype=Point|uniqueGeometryType=yes": "ab",
        "geometrytype=Polygon25D|layername=clicks": "c",
        "layername=clicks|subset=\"name\" || 'x' != 'bx'": "ac",
        "subset=SELECT * FROM clicks WHERE name = 'b'": "b",
    }.items():
        assert "".join(read_layer(f"s.gpkg|{options}")["name"]) == names
    for options, cause in {"layerid=5": "number 5", "flavour=x": "flavour=x", "layerid=1|subset=no(": "no\\("}.items():
        with pytest.raises(danqing.UserError, match=cause):
            read_layer(f"s.gpkg|{options}")


@pytest.mark.parametrize(("name", "encoding"), [("昆明市独立坐标系", "gbk"), ("Système côté", "cp1252")])
def test_a_coordinate_system_whose_name_is_not_unicode(name, encoding):
    own = "+proj=tmerc +lon_0=102.5 +x_0=500000 +ellps=GRS80"
    layer = gpd.GeoDataFrame({"name": ["石绿石青"]}, geometry=[shapely.Point(500000, 0)], crs=own)
    layer.to_file("s.shp", encoding="gbk")
    layer.to_file("s.gpkg")
    Path("s.cpg").unlink()
    wkt = layer.crs.to_wkt("WKT1_GDAL").replace("unknown", name, 1).encode(encoding)
    Path("s.prj").write_bytes(wkt)
    with closing(sqlite3.connect("s.gpkg")) as database, database:
        database.execute("UPDATE gpkg_spatial_ref_sys SET definition = CAST(? AS TEXT) WHERE srs_id > 9999", [wkt])
    for path in ("s.shp", "s.gpkg"):
        found = read_layer(path)
        assert (found.crs.name, found["name"][0]) == (name, "石绿石青")
        assert found.to_crs(4490).geometry[0].x == pytest.approx(102.5)


def test_samples_tagged_with_the_next_zone_are_told_of(small):
    notes = small.segment(samples=small.write_samples("s.gpkg", "EPSG:4544"))["notes"]
    assert len(notes) == 1 and "CM 105E" in notes[0] and "CM 102E" in notes[0]
    assert (band("classes.tif") == small.classes).all()
    assert not small.segment(samples=small.write_samples("s.geojson", "EPSG:4326"))["notes"]
    with pytest.raises(danqing.UserError, match="assign it to the layer"):
        in_pixels(read_layer("s.gpkg"), Grid.of((240, 420), PLACE, rasterio.CRS.from_string(CRS)), "s.gpkg")


@pytest.mark.parametrize(
    ("version", "page"), [("R2010", None), ("R2000", "gbk"), ("R2000", "escaped"), ("R2000", "untrue"), ("R12", "gbk")]
)
def test_what_is_closed_in_a_dxf_is_an_area(version, page):
    document = ezdxf.new(version)
    document.encoding = "gbk" if page == "gbk" else "cp1252"
    space = document.modelspace()
    space.add_polyline2d(SQUARE, close=True, dxfattribs={"layer": "脱落"})
    space.add_circle((5, 5), 2, {"layer": "脱落"})
    space.add_circle((25, 5), 3, {"layer": "金"})
    space.add_polyline2d([(40, 0, 0), (44, 0, 1)], "xyb", close=True, dxfattribs={"layer": "half"})
    space.add_polyline2d([(50, 0), (54, 0), (54, 3)], dxfattribs={"layer": "Größe"[: 2 if page else 5]})
    space.add_text("no feature")
    expected = {"脱落": 100 - 4 * np.pi, "金": 9 * np.pi, "half": 2 * np.pi, "Größe"[: 2 if page else 5]: 0}
    if version != "R12":
        space.add_hatch(dxfattribs={"layer": "金"}).paths.add_edge_path().add_arc((25, 5), 3)
        space.add_hatch(dxfattribs={"layer": "fill"}).paths.add_polyline_path(np.add(SQUARE, 70).tolist())
        document.blocks.new("mark").add_lwpolyline(SQUARE, close=True)
        space.add_blockref("mark", (90, 0), {"layer": "block", "xscale": -0.5})
        expected |= {"fill": 100, "block": 50}
    document.saveas("d.dxf", encoding="gbk" if page == "untrue" else None)
    layer = read_layer("d.dxf")
    assert len(layer) == len(expected)
    assert dict(zip(layer["Layer"], layer.area, strict=True)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_closed_polyline_as_a_correction_and_a_mask(small, unit):
    document = ezdxf.new("R2007", units=6 if unit == 1 else 4)
    corners = unit * shapely.get_coordinates(on_map([shapely.box(100, 50, 160, 90)]))[:4]
    document.modelspace().add_lwpolyline(corners.tolist(), close=True, dxfattribs={"layer": "脱落"})
    document.saveas("d.dxf")
    values = {"input": small.photo, "model": small.results["model"], "output": "c.tif"}
    added = danqing.apply_model(**values, corrections="d.dxf")["classes"][-1]
    assert (added["name"], added["pixels"]) == ("脱落", 2400)
    danqing.apply_model(**values, mask="d.dxf")
    assert (band("c.tif") == small.classes[50:90, 100:160]).all()


def test_a_dxf_that_gdal_has_converted():
    document = ezdxf.new()
    document.modelspace().add_lwpolyline(SQUARE, close=True, dxfattribs={"layer": "脱落"})
    document.saveas("d.dxf")
    gpd.read_file("d.dxf").assign(Layer="脱落".encode().decode("latin1")).set_crs(CRS).to_file("d.gpkg")
    layer = read_layer("d.gpkg")
    assert (layer.area.tolist(), layer["Layer"][0]) == ([100], "脱落")


def test_our_own_drawing_is_read_back(small):
    results = danqing.assess_accuracy(input=small.results["output"], samples=small.results["dxf"])
    assert results["overall_accuracy"] > 0.97
    assert np.sum(results["confusion_matrix"]) == pytest.approx(small.classes.size, rel=0.002)


def labelme(path, image, size, shapes):
    shapes = [
        {"label": label, "shape_type": kind, "points": points, "mask": next(iter(mask), None)}
        for label, kind, points, *mask in shapes
    ]
    document = {"shapes": shapes, "imagePath": image, "imageWidth": size[0], "imageHeight": size[1]}
    Path(path).write_text(json.dumps(document, ensure_ascii=False), "utf-8")
    return path


def test_every_shape_of_labelme():
    mask = io.BytesIO()
    Image.fromarray(np.tri(4, dtype=np.uint8)).save(mask, "PNG")
    shapes = [
        ("a", "polygon", [[0, 0], [20, 0], [0, 20]]),
        ("b", "rectangle", [[5, 6], [2, 2]]),
        ("c", "circle", [[40, 10], [43, 14]]),
        ("d", "line", [[50, 0], [50, 9]]),
        ("e", "linestrip", [[52, 0], [52, 9], [55, 9]]),
        ("f", "point", [[58.5, 3.5]]),
        ("g", "mask", [[30, 20], [33, 23]], base64.b64encode(mask.getvalue()).decode()),
    ]
    layer = read_layer(labelme("s.json", "..\\p.png", (60, 30), shapes))
    parts, owners = in_pixels(layer, Grid.of((30, 60), PLACE, None), "s.json")
    assert layer["label"][owners].tolist() == list("abcdefg")
    assert shapely.area(parts) == pytest.approx([200 - 12, 12, 25 * np.pi, 0, 0, 0, 10], rel=1e-3)
    assert shapely.length(parts[3:5]).tolist() == [9, 12]
    assert (parts[5].bounds[:2], parts[6].bounds) == ((58.5, 3.5), (30, 20, 34, 24))
    with pytest.raises(danqing.UserError, match="of 60 x 30 pixels, and this raster has 120 x 60"):
        in_pixels(layer, Grid.of((60, 120), PLACE, None), "s.json")
    with pytest.raises(danqing.UserError, match="file of labelme"):
        read_layer(labelme("s.json", "p.png", (60, 30), [("a", "polygon", "no")]))


@pytest.mark.parametrize("beside", [True, False])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_labelme_shows_a_photograph_upright(orientation, beside):
    stored = np.zeros((24, 40), np.uint8)
    stored[5, 9] = 255
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(stored).save("p.jpg", exif=exif, quality=100)
    with Image.open("p.jpg") as image:
        shown = np.asarray(ImageOps.exif_transpose(image))
    row, column = np.unravel_index(shown.argmax(), shown.shape)
    click = ("a", "point", [[column + 0.5, row + 0.5]])
    layer = read_layer(labelme("s.json", "p.jpg" if beside else "gone/p.jpg", shown.shape[::-1], [click]))
    assert in_pixels(layer, Grid.of((24, 40), AS_SHOWN, None), "s.json", "p.jpg")[0][0].coords[0] == (9.5, 5.5)


def test_labelme_samples_on_an_orthophoto_and_a_folder_of_them(small):
    clicks = [(NAMES[i], "point", [point.coords[0]]) for i, point in zip(small.labels, small.clicks, strict=True)]
    results = small.segment(samples=labelme("s.json", "photo.tif", (420, 240), clicks))
    names = np.array(["", *(row["name"] for row in results["classes"])])
    assert (names[band("classes.tif")] == NAMES[small.classes]).mean() > 0.995 and not results["notes"]
    refused(small.segment, "was drawn on", samples=labelme("t.json", "photo.tif", (42, 24), clicks))
    Path("in").mkdir()
    for name, half in (("a", clicks[:60]), ("b", clicks[60:])):
        shutil.copy(small.photo, f"in/{name}.tif")
        labelme(f"in/{name}.json", f"{name}.tif", (420, 240), half)
    danqing.batch(tool="segment_painting", input="in", output="out", samples="in")
    assert (band("out/b.tif") == band("classes.tif")).mean() > 0.99


@pytest.mark.parametrize("stated", [0, 2, 9])
def test_a_geopackage_is_read_whole_whatever_count_it_stores(stated):
    write_layer("s.gpkg", shapely.points(range(5), 0), name=list("abcde"))
    with closing(sqlite3.connect("s.gpkg")) as file, file:
        file.execute("UPDATE gpkg_ogr_contents SET feature_count = ?", (stated,))
    assert list(read_layer("s.gpkg")["name"]) == list("abcde")
