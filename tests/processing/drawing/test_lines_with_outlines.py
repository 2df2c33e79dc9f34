"""Traced lines and a class map's outlines make one drawing, in which nothing is drawn twice."""

from collections import Counter
from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pypdf
import pytest
import shapely
from danqing.processing.drawing import edges
from danqing.processing.drawing.drawing import Drawing
from danqing.processing.drawing.edges import Strokes, shared_edges
from danqing.processing.drawing.formats import write_drawing
from danqing.processing.framework.declaration import changed, tool
from danqing.processing.framework.options import SheetOptions
from danqing.processing.framework.parameters import DRAWING
from danqing.processing.framework.running import run
from danqing.processing.georeferencing.scale import Scale
from hypothesis import given, settings
from hypothesis import strategies as st
from pdfs import drawn_lines
from rasterio import Affine, features
from scenes import PLACE, on_map, refused, write_layer, write_raster

STROKES = shapely.linestrings([[(0, 40), (70, 40)], [(70, 40), (120, 40)]])
FRAME, DIVIDE = 2 * (120 + 80), 40
"""In pixels, which are millimetres."""


def inked():
    """An ink line 4 px wide, with one paint under it and two above."""
    labels = np.zeros((80, 120), np.uint8)
    labels[:40, :60], labels[:40, 60:], labels[38:42] = 1, 2, 3
    return labels


@pytest.fixture
def survey():
    lines = write_layer("l.gpkg", on_map(STROKES), name=["ink", "ink"], width=[0.004, 0.004], inferred=[False, True])
    return {"input": write_raster("c.tif", inked()), "lines": lines}


def test_both_borders_of_an_ink_line_give_way_to_its_centre_line(survey):
    danqing.vectorise(**survey, output="d.shp", style="lines")
    drawn = gpd.read_file("d.shp")
    outlines, ink = (drawn[drawn["name"] == name] for name in ("outline", "ink"))
    assert set(drawn.geom_type) == {"LineString"}
    assert ink[["length", "width", "inferred"]].to_numpy(float).round(6).tolist() == [
        [0.07, 0.004, 0],
        [0.05, 0.004, 1],
    ]
    assert outlines["length"].sum() == pytest.approx((FRAME + DIVIDE) / 1000, abs=0.002)
    assert outlines.distance(on_map([shapely.Point(60, 40)])[0]).min() < 0.0013  # The divide runs on to the stroke.
    assert '"inferred"' in Path("d.qml").read_text("utf-8").replace("&quot;", '"')


def test_a_coloured_layer_keeps_its_polygons(survey):
    danqing.vectorise(**survey, output="d.gpkg")
    drawn = gpd.read_file("d.gpkg")
    assert drawn.groupby("name")["length"].sum()[["ink", "outline"]].tolist() == pytest.approx([0.12, 0.44], abs=0.002)
    assert drawn["area"].sum() == pytest.approx(0.0096)


def test_the_sheet_draws_each_line_once_and_dashes_what_is_inferred(survey):
    for name in ("d.pdf", "d.dxf"):
        danqing.vectorise(**survey, output=name, style="lines", scale=1)
    lengths = Counter()
    for line in drawn_lines(pypdf.PdfReader("d.pdf").pages[0]):
        lengths[round(line.weight, 2), line.dashed] += shapely.LineString(line.points).length
    assert lengths == pytest.approx({(0.18, False): FRAME + DIVIDE, (0.25, False): 70, (0.25, True): 50}, abs=2)
    document = ezdxf.readfile("d.dxf")
    assert [line.dxf.linetype for line in document.modelspace().query('*[layer=="ink"]')] == ["BYLAYER", "DASHED"]
    assert [document.layers.get(name).is_on() for name in ("3", "ink", "EDGES")] == [False, True, True]


def test_in_a_batch_each_image_gets_the_lines_that_lie_on_it(survey):
    Path("in").mkdir()
    for i, name in enumerate("abc"):
        write_raster(f"in/{name}.tif", inked(), transform=PLACE @ Affine.translation(100 * i, 0))
    danqing.batch(tool="vectorise", input="in", output="out", lines=survey["lines"], workers=1)
    drawn = [gpd.read_file(f"out/{name}.gpkg").query("name == 'ink'").length.sum() for name in "abc"]
    assert drawn == pytest.approx([0.12, 0.02, 0])


def test_lines_that_were_traced_before_the_scale_was_known():
    classes = write_raster("c.tif", inked(), None, Affine.identity())
    lines = write_layer("l.gpkg", on_map(STROKES, Affine.scale(1, -1)), None, width=[4, 4])
    danqing.vectorise(input=classes, lines=lines, pixel_size=0.002, output="d.gpkg", style="lines")
    drawn = gpd.read_file("d.gpkg")
    assert drawn["width"].dropna().tolist() == [0.008, 0.008]
    assert drawn.groupby("name")["length"].sum().tolist() == pytest.approx([0.24, 0.88], abs=0.004)


@pytest.mark.parametrize("part", ["mask", "extent"])
def test_lines_end_where_a_mask_or_an_extent_does(survey, part):
    (half,) = on_map([shapely.box(0, 0, 50, 80)])
    value = write_layer("m.gpkg", [half]) if part == "mask" else np.array(half.bounds)[[0, 2, 1, 3]].tolist()
    danqing.vectorise(**survey, output="d.gpkg", **{part: value})
    assert gpd.read_file("d.gpkg").query("name == 'ink'")["length"].tolist() == pytest.approx([0.05])


def test_wrong_lines_are_refused(survey):
    areas = write_layer("p.gpkg", on_map([shapely.box(0, 0, 5, 5)]))
    refused(danqing.vectorise, "holds no lines", **survey | {"lines": areas}, output="d.dxf")
    refused(danqing.vectorise, "Nothing in", **survey | {"lines": write_layer("far.gpkg", STROKES)}, output="d.dxf")


@pytest.mark.parametrize("ending", ["gpkg", "shp", "geojson", "dxf", "svg", "pdf"])
def test_an_empty_drawing(ending):
    class Options(SheetOptions):
        output = changed(DRAWING)

    @tool("", "", Options)
    def nothing(options, job):
        drawing = Drawing(np.empty(0, object), np.empty(0, int), [], None, Scale(1, 1, "m"))
        write_drawing(options.output, drawing, options, job.workspace)
        return {}

    path = Path(run(nothing, {"output": f"d.{ending}"})["output"])
    assert b"nan" not in path.read_bytes().split() if ending in ("svg", "pdf") else gpd.read_file(path).empty


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**31))
def test_edges_are_drawn_once_and_none_is_lost(seed):
    random = np.random.default_rng(seed)
    shapes = features.shapes(random.integers(0, 3, (6, 6), np.uint8), transform=Affine.scale(20))
    polygons = shapely.segmentize([shapely.geometry.shape(shape) for shape, _ in shapes], 20)
    boundaries, once = shapely.union_all(shapely.boundary(polygons)), shared_edges(polygons)
    assert shapely.length(once).sum() == pytest.approx(boundaries.length)

    lines = shapely.linestrings(np.round(random.uniform(0, 6, (3, 4, 2))) * 20 + random.normal(0, 0.3, (3, 4, 2)))
    strokes = Strokes(lines, np.full(3, 2.0))
    left = strokes.remains(once)
    drawn = shapely.union_all([*shapely.buffer(left.lines, 0.01), *shapely.buffer(lines, 2 * edges.STRAYING + 1)])
    assert boundaries.difference(drawn).is_empty
    assert shapely.equals_exact(left.lines[left.whole], once[left.owners[left.whole]]).all()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(edges, "BLOCK", 7)
        assert shapely.equals_exact(strokes.remains(once).lines, left.lines).all()


@pytest.mark.parametrize("again", [False, True])
def test_a_combined_layer_is_exported_as_it_was_drawn(survey, again):
    for name in ("d.gpkg", "d.dxf"):
        danqing.vectorise(**survey, output=name)
    for name in ("e.gpkg", "e.dxf"):
        danqing.export_cad(input="d.gpkg", lines=survey["lines"] if again else None, output=name)
    first, second = (gpd.read_file(name).groupby(["class", "name"])["length"].sum() for name in ("d.gpkg", "e.gpkg"))
    assert second.to_dict() == pytest.approx(first.to_dict(), abs=1e-4)
    first, second = (ezdxf.readfile(name) for name in ("d.dxf", "e.dxf"))
    assert {one.dxf.name: one.is_on() for one in second.layers} == {one.dxf.name: one.is_on() for one in first.layers}
    assert len(second.modelspace().query('*[layer=="EDGES"]')) == len(first.modelspace().query('*[layer=="EDGES"]'))


def test_an_outline_that_the_user_drew_is_kept(survey):
    danqing.vectorise(**survey, output="d.gpkg")
    layer = gpd.read_file("d.gpkg")
    layer.loc[layer.query("name == 'outline'").index[0], "geometry"] = on_map([shapely.LineString([(0, 9), (60, 9)])])[
        0
    ]
    danqing.export_cad(input=layer, output="e.dxf")
    assert len(ezdxf.readfile("e.dxf").modelspace().query('*[layer=="outline"]')) == 1


def test_an_input_with_no_scale_takes_that_of_the_lines():
    classes = write_raster("c.tif", inked(), None, Affine.identity())
    strokes = on_map(STROKES, Affine.scale(1, -1))
    lines = write_layer("l.gpkg", strokes, None, width=[0.008] * 2, unit_size=["0.002 m"] * 2)
    danqing.vectorise(input=classes, output="p.gpkg")
    for draw, source in ((danqing.vectorise, classes), (danqing.export_cad, "p.gpkg")):
        for size, note in ((None, "takes that of the lines"), (0.004, "used for both")):
            results = draw(input=source, lines=lines, pixel_size=size, output="d.gpkg")
            drawn, pixel = gpd.read_file("d.gpkg"), size or 0.002
            assert note in results["notes"][0]
            assert results["area_unit"] == "m²"
            assert drawn["area"].sum() == pytest.approx(9600 * pixel**2)
            assert drawn["width"].dropna().tolist() == pytest.approx([4 * pixel] * 2)


def test_an_empty_layer_of_lines_leaves_the_outlines(survey):
    gpd.read_file(survey["lines"])[:0].to_file("none.gpkg")
    results = danqing.vectorise(**survey | {"lines": "none.gpkg"}, output="d.gpkg")
    assert "no lines were added" in results["notes"][0]
    assert gpd.read_file("d.gpkg")["area"].sum() == pytest.approx(0.0096)
