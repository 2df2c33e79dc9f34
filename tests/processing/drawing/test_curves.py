"""Splines, circles and regularised outlines, in CAD and SVG and back."""

from pathlib import Path
from xml.etree import ElementTree

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import shapely
from rasterio import features
from scenes import band, hatches, on_map, refused, write_layer, write_raster
from scipy import ndimage

TURN = np.linspace(0, 2 * np.pi, 600, endpoint=False)
CLOUD = shapely.Polygon((80, 80) + (45 + 9 * np.sin(4 * TURN))[:, None] * np.c_[np.cos(TURN), np.sin(TURN)])
WAVE = shapely.LineString([(x, 150 + 4 * np.sin(x / 15)) for x in range(10, 290, 2)])


@pytest.fixture
def motifs():
    """A cloud, another that it overlaps, and one alone."""
    shapes = [(shapely.transform(CLOUD, lambda xy, x=x: np.add(xy, (x, 0))), i) for i, x in enumerate((0, 50, 180), 1)]
    return write_raster("c.tif", features.rasterize(shapes, (160, 330), dtype="uint8"))


def drawn(path, layer):
    return ezdxf.readfile(path).modelspace().query(f'*[layer=="{layer}"]')


def svg_paths(path, group):
    return list(ElementTree.parse(path).iterfind(f"{{*}}g[@id='{group}']/{{*}}path"))


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson"])
def test_splines_reach_cad_and_svg_through_a_layer(motifs, ending):
    danqing.vectorise(input=motifs, output=f"p.{ending}")
    areas = gpd.read_file(f"p.{ending}").groupby("name")["area"].sum().tolist()
    for name in ("d.dxf", "d.svg"):
        danqing.export_cad(input=f"p.{ending}", output=name)
    assert not ezdxf.readfile("d.dxf").audit().errors
    assert [entity.dxftype() for name in "123" for entity in drawn("d.dxf", name)] == ["SPLINE"] * 3
    assert hatches("d.dxf").tolist() == pytest.approx(areas, rel=2e-3)
    outline, hatch = (gpd.read_file("d.dxf", where=f"Layer = '{name}'").geometry[0] for name in ("3", "3_HATCH"))
    assert outline.hausdorff_distance(hatch.boundary) < 5e-5
    assert set(svg_paths("d.svg", "class3")[0].get("d")) & set("ACL") == {"C"}


def test_splines_are_read_back_rectified_and_taken_as_samples(motifs):
    danqing.vectorise(input=motifs, output="d.dxf")
    danqing.export_cad(input="d.dxf", output="again.gpkg")
    pixels = np.bincount(band(motifs).ravel())
    assert gpd.read_file("again.gpkg").groupby("name")["area"].sum().tolist() == pytest.approx(pixels / 1e6, rel=3e-3)

    corners = shapely.get_coordinates(on_map(shapely.points([(0, 0), (330, 0), (330, 160), (0, 160)])))
    places = " ".join(f"{x},{y}" for x, y in corners)
    danqing.rectify(input="d.dxf", corners=places, width=0.66, height=0.16, fit="affine", output="r.dxf")
    assert hatches("r.dxf").tolist() == pytest.approx(2 * pixels / 1e6, rel=3e-3)

    photo = write_raster("p.tif", np.uint8([(9, 99, 200, 40), (9, 200, 99, 40), (9, 9, 9, 200)])[:, band(motifs)])
    results = danqing.segment_painting(input=photo, samples="d.dxf", output="s.tif")
    assert [row["pixels"] for row in results["classes"][:4]] == pytest.approx(pixels, rel=0.01)


def test_smooth_lines_are_splines_and_inferred_ones_dashed():
    crack = shapely.LineString([(0, 0), (30, 9), (41, 40), (70, 35), (80, 70), (120, 60)])
    layer = write_layer("l.gpkg", on_map([WAVE, crack]), name=["ink"] * 2, inferred=[True, False])
    for name in ("d.dxf", "d.svg"):
        danqing.export_cad(input=layer, output=name)
    assert [entity.dxftype() for entity in drawn("d.dxf", "ink")] == ["SPLINE", "LWPOLYLINE"]
    wave, corners = svg_paths("d.svg", "class1-lines")
    assert ("C" in wave.get("d"), corners.get("d").count("L")) == (True, 5)
    assert ("stroke-dasharray" in wave.attrib, "stroke-dasharray" in corners.attrib) == (True, False)
    danqing.export_cad(input="d.dxf", output="again.gpkg")
    assert shapely.hausdorff_distance(gpd.read_file("again.gpkg").geometry, on_map([WAVE, crack])).max() < 1e-4


def test_an_edge_that_a_line_draws_is_left_out(motifs):
    border = shapely.transform(CLOUD.exterior, lambda xy: xy + np.array([180, 0]))
    lines = write_layer("l.gpkg", on_map([shapely.LineString(border.coords)]), name=["ink"], width=[0.003])
    for name, given in (("all", None), ("less", lines)):
        for ending in ("dxf", "svg"):
            danqing.vectorise(input=motifs, output=f"{name}.{ending}", style="lines", lines=given)
    counts = [(len(drawn(f"{name}.dxf", "EDGES")), len(svg_paths(f"{name}.svg", "edges"))) for name in ("all", "less")]
    assert counts[0][0] == counts[0][1] == counts[1][0] + 1 == counts[1][1] + 1
    assert not svg_paths("less.svg", "class1")


def test_an_svg_holds_its_photograph(motifs):
    photo = write_raster("p.tif", np.full((3, 160, 330), 90, np.uint8))
    danqing.vectorise(input=motifs, output="d.svg", style="photograph", underlay=photo)
    image = ElementTree.parse("d.svg").find("{*}image")
    assert image.get("{http://www.w3.org/1999/xlink}href").startswith("data:image/jpeg;base64,")
    matrix = [float(number) for number in image.get("transform")[7:-1].split()]
    assert [*matrix, float(image.get("width"))] == pytest.approx([1, 0, 0, 1, 0, 0, 330], abs=1e-4)


def test_a_regularised_roundel_is_a_circle_and_its_departure_is_stated():
    labels = features.rasterize([shapely.Point(100, 90).buffer(70, quad_segs=64)], (180, 200), dtype="uint8")
    moves = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(2, 180, 200)), (0, 3, 3))
    labels = ndimage.map_coordinates(labels, np.indices(labels.shape) + 0.8 * moves / moves.std(), order=0)
    results = danqing.vectorise(input=write_raster("c.tif", labels), output="d.dxf", regularise=True, units="mm")
    (roundel,) = drawn("d.dxf", "1")
    assert (roundel.dxftype(), roundel.dxf.radius) == ("CIRCLE", pytest.approx(70, abs=0.4))
    assert 0.0004 < results["mean_departure"] < 0.001 < results["greatest_departure"] < 0.004
    assert f"by {1000 * results['greatest_departure']:.3g} mm at most" in results["notes"][0]
    assert "mean_departure" not in danqing.vectorise(input="c.tif", output="p.gpkg")
    refused(danqing.vectorise, "exact pixel edges", input="c.tif", output="p.gpkg", regularise=True, smoothing=0)


def test_free_motifs_alone_are_said_to_be_left(motifs):
    results = danqing.vectorise(input=motifs, output="p.gpkg", regularise=True)
    assert (results["greatest_departure"], results["notes"][0][:16]) == (0, "No straight edge")


def test_a_report_states_the_departure(small):
    small.segment(polygons="p.gpkg", report="r.html", regularise=True)
    assert "departs from the surface by" in Path("r.html").read_text("utf-8")
    assert shapely.coverage_is_valid(gpd.read_file("p.gpkg").geometry)
