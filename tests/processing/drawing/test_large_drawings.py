"""Drawings that are written part by part, and drawings that leave out what their scale cannot show."""

from collections import Counter
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import shapely
from danqing.algorithms.outlines.drawing import Outlining
from danqing.processing.class_maps import outlining
from danqing.processing.drawing import drafted_parts, stored_polygons
from pdfs import drawn_lines
from pypdf import PdfReader
from scenes import hatches, on_map, write_layer, write_raster
from scipy import ndimage


@pytest.fixture
def classes():
    """Blotches and specks in one background, and a class 4 that is nothing but specks."""
    rng = np.random.default_rng(0)
    noise = ndimage.gaussian_filter(rng.normal(size=(3, 150, 120)), (0, 4, 4))
    labels = np.where(noise.max(0) > 0.08, noise.argmax(0) + 1, 0).astype(np.uint8)
    labels[rng.random(labels.shape) < 0.004] = 1
    labels[10::30, 10::30] = 4
    return write_raster("c.tif", labels)


@pytest.fixture
def in_parts(monkeypatch):
    """As if the map were a thousand times as large."""
    monkeypatch.setattr(outlining, "Outlining", partial(Outlining, band_edges=1000))
    monkeypatch.setattr(stored_polygons, "BATCH", 500)
    monkeypatch.setattr(drafted_parts, "PART", 200)
    monkeypatch.setattr(drafted_parts, "FEW", 0)


def sides(document, layers):
    """How often each side of the polylines is drawn, whichever way it runs."""
    counts = Counter()
    for line in document.modelspace().query("LWPOLYLINE"):
        points = line.get_points("xyb")
        ends = points[1:] + points[:1] * line.closed
        for (*a, bulge), (*b, _) in zip(points, ends, strict=False) if line.dxf.layer in layers else ():
            counts[min((*a, *b, bulge), (*b, *a, -bulge))] += a != b
    return +counts


def legend(path):
    return [text.dxf.text for text in ezdxf.readfile(path).modelspace().query("TEXT")]


@pytest.mark.usefixtures("in_parts")
def test_a_drawing_in_parts_is_whole(classes):
    for name in ("p.gpkg", "d.dxf", "d.svg"):
        count = danqing.vectorise(input=classes, output=name, pixel_size=0.002)["polygon_count"]
    polygons, document = gpd.read_file("p.gpkg"), ezdxf.readfile("d.dxf")
    assert len(polygons) == count and shapely.coverage_is_valid(polygons.geometry)
    assert set(polygons["unit_size"]) == {"2 m"}
    auditor, entities = document.audit(), list(document.modelspace())
    assert (auditor.errors, auditor.fixes) == ([], [])
    handles = [int(entity.dxf.handle, 16) for entity in entities]
    assert len(set(handles)) == len(handles) and max(handles) < int(document.header["$HANDSEED"], 16)
    assert all(entity.dxftype() == "HATCH" for entity in entities[:count])
    assert hatches("d.dxf").tolist() == pytest.approx(polygons.groupby("name")["area"].sum().tolist(), rel=0.01)
    assert len(ElementTree.parse("d.svg").findall(".//{*}path")) == count

    edges, outlines = sides(document, {"EDGES"}), sides(document, set("01234"))
    assert set(edges.values()) == {1} and set(outlines) <= set(edges)
    danqing.export_cad(input="p.gpkg", output="again.dxf")
    assert legend("again.dxf") == legend("d.dxf")


@pytest.mark.usefixtures("in_parts")
def test_a_sheet_in_parts_has_every_fill_and_each_edge_once(classes):
    count = danqing.vectorise(input=classes, output="p.gpkg")["polygon_count"]
    danqing.vectorise(input=classes, output="parts.pdf", scale=1)
    danqing.export_cad(input="p.gpkg", output="whole.pdf", scale=1)
    parts, whole = (PdfReader(name).pages[0] for name in ("parts.pdf", "whole.pdf"))
    assert parts.extract_text().replace("parts", "whole") == whole.extract_text()
    assert parts.get_contents().get_data().count(b"f*") == whole.get_contents().get_data().count(b"f*") >= count
    drawn = sum(shapely.LineString(line.points).length for line in drawn_lines(parts))
    assert drawn == pytest.approx(1000 * shapely.union_all(gpd.read_file("p.gpkg").boundary).length, rel=0.005)


@pytest.mark.usefixtures("in_parts")
def test_bands_that_are_begun_in_other_threads_change_nothing(classes):
    for workers in (1, 2, 5):
        danqing.vectorise(input=classes, output=f"{workers}.gpkg", workers=workers)
    one, *others = (gpd.read_file(f"{workers}.gpkg").geometry for workers in (1, 2, 5))
    assert all(one.geom_equals_exact(other, 0).all() for other in others)


@pytest.mark.usefixtures("in_parts")
def test_a_large_drawing_is_rounded_to_a_hundredth_of_a_pixel(classes):
    for name in ("p.gpkg", "d.dxf"):
        danqing.vectorise(input=classes, output=name)
    vertices = np.array(list(sides(ezdxf.readfile("d.dxf"), {"EDGES"})))[:, :2]
    assert np.array_equal(vertices, vertices.round(5))
    borders = shapely.union_all(gpd.read_file("p.gpkg").boundary)
    assert np.median(shapely.distance(shapely.points(vertices), borders)) < 0.01 * 0.001


@pytest.mark.parametrize("tool", ["vectorise", "export_cad"])
def test_a_scale_leaves_out_specks_but_no_class_and_no_area(classes, tool):
    danqing.vectorise(input=classes, output="p.gpkg")
    draw = partial(getattr(danqing, tool), input=classes if tool == "vectorise" else "p.gpkg")
    full, small = draw(output="full.dxf", scale=1), draw(output="small.dxf", scale=20)
    assert not full["notes"] and "too small to see at 1:20" in small["notes"][0]
    assert small["polygon_count"] == full["polygon_count"] and legend("small.dxf") == legend("full.dxf")
    assert Path("small.dxf").stat().st_size < 0.6 * Path("full.dxf").stat().st_size

    fills = gpd.read_file("small.dxf", where="Layer LIKE '%HATCH'")
    assert fills.is_valid.all() and shapely.coverage_is_valid(fills.geometry)
    assert fills.area.sum() == pytest.approx(0.150 * 0.120, rel=1e-3)
    assert set(fills["Layer"][fills.area < 10e-6]) == {"4_HATCH"} and sum(fills["Layer"] == "4_HATCH") == 20
    draw(output="layer.gpkg", scale=20)
    assert len(gpd.read_file("layer.gpkg")) == full["polygon_count"]


def test_a_condition_map_keeps_every_patch_at_any_scale():
    speck = shapely.box(50, 50, 51, 51)
    shapes = on_map([shapely.box(0, 0, 200, 200) - speck, speck, shapely.box(200, 0, 400, 200)])
    layer = write_layer("p.gpkg", shapes, name=["flaking", "loss", "loss"])
    results = danqing.export_cad(input=layer, output="d.dxf", legend="mural", scale=50)
    assert len(ezdxf.readfile("d.dxf").modelspace().query('LWPOLYLINE[layer=="loss"]')) == 2
    assert "too small" not in str(results["notes"])


def test_shapes_that_touch_nothing_are_drawn_at_any_scale():
    layer = write_layer("p.gpkg", on_map(shapely.box([0, 300], 0, [200, 301], [200, 1])), name=["red"] * 2)
    danqing.export_cad(input=layer, output="d.dxf", scale=50)
    assert hatches("d.dxf")["red"] == pytest.approx(0.040001)
