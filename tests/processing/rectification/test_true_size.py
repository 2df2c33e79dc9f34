"""What is rectified has the size that was asked for, whatever the input's scale, unit and origin."""

from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from ezdxf import bbox
from scenes import PLACE, refused, write_layer, write_raster

PIXELS = np.array([(0, 0), (60, 0), (60, 40), (0, 40)])
SIZE = {"width": 1.2, "height": 0.8}
BAND = [0, 0.6, 1.2, 0.8]
WRITTEN = [
    {"pixel_size": 0.002},
    {"local_origin": True},
    {"pixel_size": 0.002, "units": "mm"},
    {"pixel_size": 0.0005, "units": "mm", "local_origin": True},
    {"pixel_size": 0.002, "units": "mm", "local_origin": True},
]


def classes(*place):
    labels = np.ones((40, 60), np.uint8)
    labels[:10] = 2
    return write_raster("c.tif", labels, *(place or (None, None)))


def typed(points):
    return " ".join(f"{x},{y}" for x, y in points)


def bounds(path, layer):
    box = bbox.extents(ezdxf.readfile(path).modelspace().query(f'*[layer=="{layer}"]'))
    return [*box.extmin.vec2, *box.extmax.vec2]


@pytest.mark.parametrize("written", WRITTEN)
def test_a_dxf_takes_pixels_and_its_own_coordinates(written):
    danqing.vectorise(input=classes(), output="d.dxf", layouts=False, **written)
    west, south, east, north = bounds("d.dxf", "EDGES")
    own = [(west, north), (east, north), (east, south), (west, south)]
    Path("p.csv").write_text("column,row,x,y\n0,0,0,0.8\n60,0,1.2,0.8\n60,40,1.2,0\n")
    for points in ({"corners": typed(PIXELS), **SIZE}, {"corners": typed(own), **SIZE}, {"points": "p.csv"}):
        for photograph in (None, "c.tif"):
            danqing.rectify(input="d.dxf", photograph=photograph, output="r.dxf", **points)
            assert bounds("r.dxf", "2") == pytest.approx(BAND, abs=1e-6)
    assert not ezdxf.readfile("r.dxf").ezdxf_metadata().get("DANQING_FROM_MAP")


def test_a_local_dxf_of_a_georeferenced_photograph():
    danqing.vectorise(input=classes("EPSG:4543", PLACE), output="d.dxf", local_origin=True, units="mm")
    for corners, photograph in (([PLACE @ tuple(corner) for corner in PIXELS], None), (PIXELS, "c.tif")):
        danqing.rectify(input="d.dxf", corners=typed(corners), photograph=photograph, output="r.dxf", **SIZE)
        assert bounds("r.dxf", "2") == pytest.approx(BAND, abs=1e-5)


def test_two_readings_that_both_fit_are_noted():
    danqing.vectorise(input=classes(), output="d.dxf", pixel_size=0.002, units="mm")
    notes = danqing.rectify(input="d.dxf", corners=typed(PIXELS * (1, -1)), output="r.dxf", **SIZE)["notes"]
    assert any("read in the drawing's own coordinates" in note for note in notes)


def test_pixels_are_refused_for_a_scaled_dxf_with_no_record():
    drawing = ezdxf.new()
    drawing.modelspace().add_lwpolyline(PIXELS * (0.002, -0.002), close=True)
    drawing.saveas("d.dxf")
    values = {"input": "d.dxf", "corners": typed(PIXELS), "output": "r.dxf", **SIZE}
    refused(danqing.rectify, "far beyond the drawing", **values)
    refused(danqing.rectify, "does not lie on", photograph=classes(), **values)


def test_a_scaled_dxf_is_unrolled_as_its_photograph_is():
    corners = np.array([(5, -12), (55, -12), (55, -28), (5, -28)])
    beam = {"width": 1.2, "height": 0.42, "radius": 0.3, "axis": "horizontal", "focal_length": 35}
    found = []
    for size in (None, 0.002):
        danqing.vectorise(input=classes(), output="d.dxf", pixel_size=size)
        danqing.rectify(input="d.dxf", corners=typed(corners * (size or 1)), photograph="c.tif", output="r.dxf", **beam)
        found.append(bounds("r.dxf", "2"))
    assert found[1] == pytest.approx(found[0], abs=1e-4)


@pytest.mark.parametrize("extent", [None, [0, 1.5, 0, 2]])
def test_a_width_grows_across_its_line(extent):
    lines = shapely.linestrings([[(0, 1), (3, 1)], [(1, 0), (1, 2)], [(0, 0), (2, 2)]])
    layer = write_layer("l.gpkg", lines, colour=["#000000"] * 3, length=shapely.length(lines), width=[0.01] * 3)
    danqing.rectify(input=layer, corners="0,2 3,2 3,0 0,0", width=6, height=10, extent=extent, output="r.gpkg")
    widths = sorted(gpd.read_file("r.gpkg")["width"])
    assert widths == pytest.approx([0.02, 0.01 * 10 * (2 / 29) ** 0.5, 0.05])


def test_a_picture_has_the_size_of_its_rectangle():
    values = {"input": classes(), "corners": "4,2 56,6 54,38 6,34", "output": "r.tif", **SIZE}
    danqing.rectify(**values)
    with rasterio.open("r.tif") as result:
        assert tuple(result.bounds) == pytest.approx((0, 0, 1.2, 0.8))
        assert result.res[0] == result.res[1]
    assert "1.19 by 0.77 m" in danqing.rectify(**values, resolution=0.07)["notes"][-1]
