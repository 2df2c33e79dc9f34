"""A DXF as an input: far from the origin, with a unit or an origin of its own, and with severities."""

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import shapely
from danqing.processing.rectification.cad_bending import Bending, bend_entities
from danqing.processing.vector.layers import read_layer
from scenes import CRS, on_map, write_layer, write_raster
from shapely import LineString, box

FAR = np.array([512345.678, 4412345.678])
PLACES = [{"local_origin": True}, {"units": "mm"}, {"local_origin": True, "units": "mm"}]


def small_curves(origin):
    """A few millimetres across."""
    document = ezdxf.new()
    space = document.modelspace()
    ring = np.array([(0, 0, 0.4), (0.003, 0, -0.2), (0.003, 0.003, 0.4), (0, 0.003, 0)]) + np.r_[origin, 0]
    space.add_lwpolyline(ring.tolist(), "xyb", close=True)
    space.add_circle(np.add(origin, 0.01).tolist(), 0.002)
    space.add_hatch().paths.add_polyline_path(np.add(ring, (0.02, 0, 0)).tolist())
    return document


def test_small_curves_are_the_same_far_from_the_origin():
    areas = []
    for origin in (np.zeros(2), FAR):
        document = small_curves(origin)
        document.saveas("read.dxf")
        bend_entities(document.modelspace(), Bending(lambda xy, origin=origin: xy - origin, 1e-6, 0.03, None))
        document.saveas("bent.dxf")
        areas += [read_layer(name).area.tolist() for name in ("read.dxf", "bent.dxf")]
    assert areas[0][1] == pytest.approx(np.pi * 0.002**2, rel=1e-3)
    assert np.array(areas) == pytest.approx(np.array([areas[0]] * 4), rel=2e-3)


def zone_areas(zones):
    rows = danqing.measure_condition(input="d.dxf", zones=zones, output="q.csv")["quantities"]
    return [row["area"] for row in rows if row["kind"] == "Total"]


@pytest.mark.parametrize("place", PLACES)
def test_zones_and_lines_on_the_map_meet_a_drawing_with_coordinates_of_its_own(place):
    damage = write_layer("d.gpkg", [box(2, 1, 3, 2), box(5, 1, 7, 2)], name=["flaking"] * 2)
    danqing.export_cad(input=damage, output="d.dxf", **place)
    zones = write_layer("z.gpkg", [box(0, 0, 4, 3), box(4, 0, 8, 3)], name=["west", "east"])
    assert zone_areas(zones) == pytest.approx([1, 2, 3])
    lines = write_layer("l.gpkg", [LineString([(2, 1.5), (7, 1.5)])], name=["crack"])
    danqing.export_cad(input="d.dxf", lines=lines, output="again.gpkg")
    assert gpd.read_file("again.gpkg").total_bounds == pytest.approx([2, 1, 7, 2])

    danqing.export_cad(input="d.dxf", output="again.dxf", units=place.get("units", "m"))
    west, south, east, north = bounds = read_layer("d.dxf").total_bounds
    assert read_layer("again.dxf").total_bounds == pytest.approx(bounds)
    in_cad = ezdxf.new()
    half = box(west, south, (west + east) / 2, north)
    in_cad.modelspace().add_lwpolyline(shapely.get_coordinates(half).tolist(), dxfattribs={"layer": "west"})
    in_cad.saveas("z.dxf")
    assert zone_areas("z.dxf") == pytest.approx([1, 1, 2, 3]), "west, all zones, outside them, and the total"


@pytest.mark.parametrize("place", PLACES)
def test_such_a_drawing_lies_on_its_raster(place):
    classes = write_raster("c.tif", np.repeat([[1] * 10 + [2] * 10], 10, 0).astype("u1"))
    mask = write_layer("m.gpkg", on_map([box(10, 0, 20, 10)]), CRS, name=["east"])
    danqing.export_cad(input=mask, output="m.dxf", **place)
    danqing.vectorise(input=classes, mask="m.dxf", output="p.gpkg")
    assert gpd.read_file("p.gpkg")["class"].tolist() == [2]


def test_severities_come_back_as_severities():
    shapes = [box(x, 0, x + 1, 1) for x in (0, 2, 4)]
    damage = write_layer("d.gpkg", shapes, name=["起甲", "起甲", "crust (2)"], severity=["1", "重度", None])
    danqing.export_cad(input=damage, output="d.dxf", legend="mural")
    layer = read_layer("d.dxf").fillna({"severity": ""})
    assert set(zip(layer["Layer"], layer["severity"], strict=True)) == {
        ("起甲", "1"),
        ("起甲", "重度"),
        ("crust (2)", ""),
    }
