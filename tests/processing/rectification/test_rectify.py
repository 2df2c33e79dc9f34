from pathlib import Path
from xml.etree import ElementTree

import danqing
import ezdxf
import ezdxf.path
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import rioxarray
import shapely
from danqing.algorithms.registration.homography import fit_transformation
from PIL import Image
from scenes import NAMES, PLACE, band, hatches, on_map, refused, write_layer, write_raster
from skimage import transform
from skimage.io import imread

CORNERS = np.array([(40, 60), (560, 20), (540, 380), (70, 300)], float)
ROWS = "0,0,10,5.48\n420,0,10.84,5.48\n420,240,10.84,5\n0,240,10,5\n210,120,10.42,5.24\n"


@pytest.fixture
def oblique(small):
    """The small beam, photographed askew."""
    frame = np.array([(0, 0), (420, 0), (420, 240), (0, 240)], float)
    back = fit_transformation(CORNERS - 0.5, frame - 0.5, "projective")
    seen = transform.warp(
        np.moveaxis(small.rgb, 0, -1), back, output_shape=(400, 600), order=3, preserve_range=True, mode="edge"
    )
    Image.fromarray(seen.round().astype(np.uint8)).save("oblique.png")
    return "oblique.png"


@pytest.mark.parametrize("form", ["rows", "coordinates", "layer"])
def test_four_corners_and_a_size(small, oblique, form):
    points = CORNERS * (1, 1 if form == "rows" else -1)
    corners = {"corners": " ".join(f"{x},{y}" for x, y in points)}
    if form == "layer":
        corners = {"corner_layer": write_layer("c.gpkg", [shapely.Polygon(points)], None)}
    results = danqing.rectify(input=oblique, **corners, width=0.42, height=0.24, resolution=0.001, output="r.tif")
    with rasterio.open("r.tif") as result:
        assert tuple(result.bounds) == pytest.approx((0, 0, 0.42, 0.24))
        assert np.abs(result.read() - small.rgb.astype(int)).mean() < 4
    assert "say nothing" in results["notes"][0]
    assert danqing.segment_painting(input="r.tif", classes=5, output="c.tif")["area_unit"] == "m²"


def test_a_georeferencer_file_with_residuals(small):
    rows = [f"{x / 500 + 10},{5 - y / 500},{x},{-y},1,0,0,0" for x in (0, 420) for y in (0, 240)]
    lines = [
        "#CRS: " + rasterio.CRS.from_epsg(4543).to_wkt(),
        "mapX,mapY,sourceX,sourceY,enable,dX,dY,residual",
        *rows,
        "10.43,4.76,210,-120,1,0,0,0",
        "99,99,1,-1,0,0,0,0",
    ]
    Path("p.points").write_text("\n".join(lines))
    photo = write_raster("p.tif", small.rgb, None, None)
    results = danqing.rectify(input=photo, points="p.points", fit="affine", output="r.tif", residuals="r.csv")
    assert pd.read_csv("r.csv")["residual"].tolist() == pytest.approx([0.002] * 4 + [0.008])
    assert results["rms_residual"] == pytest.approx(0.004)
    with rasterio.open("r.tif") as result:
        assert (result.crs.to_epsg(), result.res) == (4543, pytest.approx((0.002, 0.002)))


@pytest.mark.parametrize(
    "content",
    [
        ("column,row,x,y\n" + ROWS).encode(),
        ("东梁控制点，第二次测量\r\n\r\nColumn;Row;X (m);Y (m)\r\n" + ROWS.replace(",", ";").replace(".", ",")).encode(
            "gbk"
        ),
        ("pixelX\tpixelY\tmapX\tmapY\n" + ROWS.replace(",", "\t") + "\t\t\t\n").encode("utf-16"),
        b"\xef\xbb\xbfcolumn row x(mm) y(mm)\n0 0 10000 5480\n420 0 10840 5480\n420 240 10840 5000\n0 240 10000 5000\n",
        None,
    ],
)
def test_tables_as_users_save_them_move_a_class_map_unblended(small, content):
    name = "t.csv" if content else "t.xlsx"
    if content:
        Path(name).write_bytes(content)
    else:
        pd.DataFrame(
            [map(float, row.split(",")) for row in ROWS.split()], columns=["column", "row", "x", "y"]
        ).to_excel(name, startrow=2)
    danqing.rectify(input=small.results["output"], points=name, output="r.tif")
    danqing.vectorise(input="r.tif", output="p.gpkg")
    assert (band("r.tif") == small.classes).all()
    assert gpd.read_file("p.gpkg").total_bounds == pytest.approx([10, 5, 10.84, 5.48])
    assert "paint loss" in set(gpd.read_file("p.gpkg")["name"])


def test_finished_drawings(small):
    values = {
        "corners": " ".join("{},{}".format(*PLACE @ corner) for corner in [(0, 0), (420, 0), (420, 240), (0, 240)]),
        "width": 0.84,
        "height": 0.48,
    }
    danqing.rectify(input=small.results["polygons"], output="r.gpkg", **values)
    before, after = gpd.read_file(small.results["polygons"]), gpd.read_file("r.gpkg")
    assert after["area"].tolist() == pytest.approx((4 * before["area"]).tolist(), rel=1e-4)
    assert shapely.coverage_is_valid(after.geometry)
    danqing.rectify(input=small.results["dxf"], output="r.dxf", **values)
    assert hatches("r.dxf").to_dict() == pytest.approx(after.groupby("name")["area"].sum().to_dict(), rel=1e-3)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("column,row,x,y\n0,0,0,0\n10,10,1,1\n20,20,2,2\n", "collinear"),
        ("column,row,x,y\n0,0,0,1\n100,0,1,1\n200,0,2,1\n0,100,0,0\n", "collinear"),
        ("column,row,x,y\n0,0,0,0\n", "needs 2 control points"),
        ('column,row,x,y\n0,0,0,0\n9,9,"1,250",1\n', "Line 3.*'1,250'"),
        ("column,row,x,y\n0,0,0,0\n9,9,,1\n", "Line 3"),
        ("column,row,x,y\n9000,9000,0,0\n9900,9000,1,0\n", "None of the control points"),
        (ROWS, "no heading"),
    ],
)
def test_bad_control_points(small, table, cause):
    Path("t.csv").write_text(table)
    refused(danqing.rectify, cause, input=small.photo, points="t.csv", output="r.tif")


@pytest.mark.parametrize("order", [(0, 1, 3, 2), (0, 2, 1, 3), (0, 3, 2, 1)])
@pytest.mark.parametrize("points", [CORNERS, np.array([(0, 0), (420, 0), (420, 240), (0, 240)])])
def test_corners_out_of_order(oblique, points, order):
    corners = " ".join(f"{x},{y}" for x, y in points[list(order)])
    refused(danqing.rectify, "out of order", input=oblique, corners=corners, width=1, height=1, output="r.tif")


def placed_bounds(content, name="t.csv", **values):
    """Where a table of control points puts a picture of 420 by 240."""
    Path(name).write_text(content, "utf-8")
    photo = write_raster("p.tif", np.ones((240, 420), np.uint8), None, None)
    danqing.rectify(input=photo, points=name, output="r.tif", **values)
    with rasterio.open("r.tif") as result:
        return tuple(result.bounds)


IN_MM = "0,0,100,480\n420,0,940,480\n420,240,940,0\n0,240,100,0\n"


@pytest.mark.parametrize(
    "heading",
    [
        "column,row,x (毫米),y (毫米)",
        "column,row,X（毫米）,Y（毫米）",
        "column (px),row (px),x (millimetres),y [Millimeters]",
        "column,row,x_mm,y/mm",
        "column,row,x (in mm),y",
        "列号,行号,X坐标(单位:毫米),Y坐标/毫米",
        "column,row,x,y\npx,px,mm,mm",
        "East beam. Units: mm\ncolumn,row,x,y",
    ],
)
def test_a_heading_gives_the_unit(heading):
    assert placed_bounds(f"{heading}\n{IN_MM}") == pytest.approx((0.1, 0, 0.94, 0.48), abs=1e-9)


def test_units_are_converted_to_the_system_or_refused():
    found = placed_bounds(f"column,row,x (mm),y (mm)\n{IN_MM}", target_crs="EPSG:2263")
    assert found == pytest.approx(np.array((0.1, 0, 0.94, 0.48)) / 0.3048006, abs=1e-6)
    assert placed_bounds(f"column,row,x (in),y (in)\n{IN_MM}")[2] == pytest.approx(940 * 0.0254)
    Path("t.csv").write_text(f"column,row,x (chi),y (chi)\n{IN_MM}")
    refused(danqing.rectify, "'chi', which is no known unit", input="p.tif", points="t.csv", output="r.tif")


@pytest.mark.parametrize("last", ["Total,840,480,2080,960", "合计,,,2080,960", "mean,210,120,9,9", ",840,480,2080,960"])
def test_a_totals_row_is_no_point(last):
    rows = "".join(f"P{i},{row}\n" for i, row in enumerate(IN_MM.split()))
    assert placed_bounds(f"id,column,row,x,y\n{rows}{last}\n") == pytest.approx((100, 0, 940, 480), abs=1e-6)


def georeferenced(code, west, south, pixel):
    rows = [f"{west + x * pixel},{south + (240 - y) * pixel},{x},{-y},1" for x in (0, 420) for y in (0, 240)]
    return "\n".join([f"#CRS: {rasterio.CRS.from_epsg(code).to_wkt()}", "mapX,mapY,sourceX,sourceY,enable", *rows])


@pytest.mark.parametrize(
    ("code", "west", "south", "pixel"),
    [(4326, 0, 0, 0.001), (4326, 10, 5, 0.002), (4490, 500, 1000, 1e-4), (3857, 0, 0, 0.001)],
)
def test_wall_metres_with_the_stamp_of_a_new_project(code, west, south, pixel):
    assert placed_bounds(georeferenced(code, west, south, pixel), "p.points")[0] == pytest.approx(west)
    assert danqing.describe_raster(input="r.tif")["pixel_size"] == pytest.approx(pixel)


def test_true_degrees_are_kept_and_doubtful_ones_refused():
    placed_bounds(georeferenced(4326, 102, 25, 1e-7), "p.points")
    assert danqing.describe_raster(input="r.tif")["pixel_size"] == pytest.approx(0.0106, rel=0.01)
    placed_bounds(georeferenced(4326, 102, 25, 1e-4), "p.points", target_crs="EPSG:4326")
    assert danqing.describe_raster(input="r.tif")["pixel_size"] == pytest.approx(10.6, rel=0.01)
    refused(danqing.rectify, "said to be in degrees", input="p.tif", points="p.points", output="r.tif")


def frame(transform=PLACE):
    return " ".join("{},{}".format(*transform @ corner) for corner in [(0, 0), (420, 0), (420, 240), (0, 240)])


@pytest.mark.parametrize(("width", "height"), [(0.42, 0.24), (0.84, 0.3)])
def test_a_drawing_keeps_closed_outlines_and_its_photograph(small, width, height):
    far = rasterio.Affine(0.001, 0, 39_500_000, 0, -0.001, 4_400_000)
    photo = write_raster("photo.tif", small.rgb, "EPSG:4527", far)
    danqing.vectorise(input=write_raster("c.tif", small.truth, "EPSG:4527", far), output="d.dxf", underlay=photo)
    Path("wall").mkdir()
    danqing.rectify(input="d.dxf", corners=frame(far), width=width, height=height, output="wall/r.dxf")
    before, after = (ezdxf.readfile(name) for name in ("d.dxf", "wall/r.dxf"))
    outlines = [[line.closed for line in drawing.modelspace().query("LWPOLYLINE")] for drawing in (before, after)]
    assert outlines[0] == outlines[1]
    kinds = [
        [entity.dxftype().replace("ELLIPSE", "CIRCLE") for entity in drawing.modelspace().query('*[layer!="LEGEND"]')]
        for drawing in (before, after)
    ]
    assert sorted(kinds[0]) == sorted(kinds[1])
    assert not after.audit().errors
    expected = (hatches("d.dxf") * width * height / 0.42 / 0.24).to_dict()
    assert hatches("wall/r.dxf").to_dict() == pytest.approx(expected, rel=1e-3)
    (image,) = after.modelspace().query("IMAGE")
    assert np.array_equal(*(imread(path) for path in (Path("wall", image.image_def.dxf.filename), "d_photo.jpg")))
    place = [*image.dxf.insert.vec2, *(420 * image.dxf.u_pixel.vec2 + 240 * image.dxf.v_pixel.vec2)]
    assert place == pytest.approx([0, 0, width, height], abs=1e-6)


@pytest.mark.parametrize("version", ["R12", "R2010"])
def test_another_programs_drawing_is_sheared_and_mirrored_whole(version):
    drawing = ezdxf.new(version)
    disc = [(1, 1, 1), (3, 1, 1)]
    drawing.modelspace().add_polyline2d(disc, "xyb", close=True)
    drawing.modelspace().add_circle((6, 1), 1)
    drawing.blocks.new("boss").add_polyline2d(disc, "xyb", close=True)
    drawing.modelspace().add_blockref("boss", (0, 4))
    drawing.saveas("d.dxf")
    Path("t.csv").write_text("sourceX,sourceY,mapX,mapY\n1,1,-3,2\n6,1,-13,2\n1,5,-7,10\n")
    danqing.rectify(input="d.dxf", points="t.csv", output="r.dxf")
    outlines = [ezdxf.path.make_path(entity) for entity in ezdxf.readfile("r.dxf").modelspace()]
    shapes = [shapely.Polygon([point.vec2 for point in outline.flattening(1e-4)]) for outline in outlines]
    assert all(outline.is_closed for outline in outlines)
    assert shapely.area(shapes) == pytest.approx([4 * np.pi] * 3, rel=1e-3)
    centres = sorted(shapely.get_coordinates(shapely.centroid(shapes)).tolist())
    assert np.array(centres) == pytest.approx(np.array([(-13, 2), (-9, 10), (-5, 2)]), abs=1e-3)


def test_a_layer_keeps_its_style_and_classes(small):
    def labels(name):
        return {entry.get("value"): entry.get("label") for entry in ElementTree.parse(name).iter("category")}

    values = {"corners": frame(), "width": 0.84, "height": 0.48}
    before = gpd.read_file(small.results["polygons"])
    before.to_file("selection.gpkg")
    danqing.rectify(input="selection.gpkg", output="r.geojson", **values)
    assert labels("r.qml").items() >= {(str(code), name) for code, name in enumerate(NAMES)}
    fields = ["class", "name", "colour"]
    assert gpd.read_file("r.geojson")[fields].to_numpy().tolist() == before[fields].to_numpy().tolist()
    Path("selection.qml").write_text('<qgis><renderer-v2><category value="1" label="mine"/></renderer-v2></qgis>')
    danqing.rectify(input="selection.gpkg", output="s.shp", **values)
    assert labels("s.qml") == {"1": "mine"}


def test_nothing_masked_out_is_rectified(small):
    secret = np.zeros((3, 240, 420), np.uint8)
    secret[:, :, 200:] = secret[:, 50:90, 50:90] = 255
    outline = shapely.box(0, 0, 200, 240) - shapely.box(50, 50, 90, 90)
    values = {"corners": frame(), "width": 0.5, "height": 0.24, "mask": write_layer("m.gpkg", on_map([outline]))}
    danqing.rectify(input=write_raster("p.tif", secret), output="r.tif", **values)
    assert not band("r.tif").any()
    danqing.rectify(input=small.results["polygons"], output="r.gpkg", **values)
    assert gpd.read_file("r.gpkg")["area"].sum() == pytest.approx(outline.area / 1e6 * 0.5 / 0.42)
    refused(danqing.rectify, "cannot be cut", input=small.results["dxf"], output="r.dxf", **values)


def test_classes_that_another_program_named_only_in_part():
    codes = np.repeat([[1] * 210 + [300] * 210], 240, 0).astype(np.uint16)
    write_raster("c.tif", codes)
    names = "<CategoryNames><Category/><Category>red</Category></CategoryNames>"
    Path("c.tif.aux.xml").write_text(f'<PAMDataset><PAMRasterBand band="1">{names}</PAMRasterBand></PAMDataset>')
    danqing.rectify(input="c.tif", corners=frame(), width=0.42, height=0.24, output="r.tif")
    danqing.vectorise(input="r.tif", output="p.gpkg")
    assert gpd.read_file("p.gpkg")[["class", "name"]].to_numpy().tolist() == [[1, "red"], [300, "300"]]


def test_data_in_memory_is_rectified_as_its_file_is(small):
    values = {"corners": frame(), "width": 0.84, "height": 0.3}
    with rioxarray.open_rasterio(small.photo) as photo:
        danqing.rectify(input=photo, output="memory.tif", **values)
    danqing.rectify(input=small.photo, output="file.tif", **values)
    assert np.array_equal(imread("memory.tif"), imread("file.tif"))
    layer = gpd.read_file(small.results["polygons"])
    before = layer.copy()
    danqing.rectify(input=layer, output="memory.gpkg", **values)
    danqing.rectify(input=small.results["polygons"], output="file.gpkg", **values)
    assert gpd.read_file("memory.gpkg").equals(gpd.read_file("file.gpkg")) and layer.equals(before)
    refused(danqing.rectify, "must end in .gpkg", input=layer, output="r.tif", **values)


@pytest.mark.parametrize(("heading", "units"), [("unit", "mm,mm,mm,mm"), ("单位", "毫米,,,"), ("Units", "mm,mm,cm,mm")])
def test_a_column_gives_the_unit(heading, units):
    rows = [
        f"{row},{unit}".replace("940,0,cm", "94,0,cm")
        for row, unit in zip(IN_MM.split(), units.split(","), strict=True)
    ]
    table = "\n".join([f"column,row,x,y,{heading}", *rows])
    assert placed_bounds(table) == pytest.approx((0.1, 0, 0.94, 0.48), abs=1e-9)
    Path("t.csv").write_text(table.replace(",x,", ",x (m),"), "utf-8")
    refused(danqing.rectify, "in doubt", input="p.tif", points="t.csv", output="r.tif")


@pytest.mark.parametrize("fit", ["similarity", "affine", "projective"])
@pytest.mark.parametrize("wrong", [1, 4])
@pytest.mark.parametrize("slip", [0.3, 13.5])
def test_a_blunder_is_named(fit, wrong, slip):
    places = np.array([(0, 0), (300, 0), (300, 200), (0, 200), (120, 60), (200, 170)])
    table = pd.DataFrame(np.c_[places, places * (0.01, -0.01)], columns=["column", "row", "x", "y"])
    values = {"input": write_raster("p.tif", np.ones((200, 300), np.uint8), None, None), "points": "t.csv", "fit": fit}
    table.to_csv("t.csv")
    assert not danqing.rectify(output="r.tif", **values)["notes"]
    table.loc[wrong, "x"] += slip
    table.to_csv("t.csv")
    named = "point {}, at {}, {} ".format(wrong + 1, *places[wrong])
    if slip > 1:
        refused(danqing.rectify, named, output="r.tif", **values)
    else:
        assert named in danqing.rectify(output="r.tif", **values)["notes"][0]


def test_columns_and_rows_that_would_fit_the_world_file_too():
    pixels = np.arange(200 * 300, dtype=np.uint16).reshape(200, 300)
    photo = write_raster("p.tif", pixels, None, rasterio.Affine(0.5, 0, 0, 0, -0.5, 100))
    values = {"input": photo, "width": 1.3, "height": 0.8, "output": "r.tif"}
    assert "columns and rows" in danqing.rectify(corners="10,10 140,10 140,90 10,90", **values)["notes"][0]
    assert np.array_equal(band("r.tif"), pixels[10:90, 10:140])
    danqing.rectify(corners="10,90 140,90 140,10 10,10", **values)
    assert np.array_equal(band("r.tif"), pixels[20:180, 20:280])


@pytest.mark.parametrize(("width", "expected"), [(6.5, ["6.5", "L=6.5"]), (0.003, ["0.003", "L=0.003"])])
def test_dimensions_read_what_they_measure(width, expected):
    drawing = ezdxf.new()
    drawing.modelspace().add_lwpolyline([(0, 0), (3, 0), (3, 2), (0, 2)], close=True)
    for text in ("<>", "L=<>", "3 bays"):
        drawing.modelspace().add_linear_dim((0, -0.2), (0, 0), (3, 0), text=text, dimstyle="Standard").render()
    drawing.saveas("d.dxf")
    results = danqing.rectify(input="d.dxf", corners="0,2 3,2 3,0 0,0", width=width, height=width / 2, output="r.dxf")
    dimensions = ezdxf.readfile("r.dxf").modelspace().query("DIMENSION")
    assert [one.get_geometry_block().query("MTEXT")[0].text for one in dimensions] == [*expected, "3 bays"]
    assert "not a plain measurement: 1." in results["notes"][0]


def test_lines_get_their_length_anew():
    danqing.export_cad(input=write_layer("l.gpkg", [shapely.LineString([(0, 0), (3, 2)])], name=["a"]), output="e.gpkg")
    danqing.rectify(input="e.gpkg", corners="0,2 3,2 3,0 0,0", width=4, height=3, output="r.gpkg")
    assert gpd.read_file("r.gpkg")["length"].tolist() == pytest.approx([5])


def test_a_stroke_gets_its_width_anew():
    fields = {"colour": ["#000000"], "length": [13**0.5], "width": [0.01]}
    layer = write_layer("l.gpkg", [shapely.LineString([(0, 0), (3, 2)])], **fields)
    danqing.rectify(input=layer, corners="0,2 3,2 3,0 0,0", width=6, height=4, output="r.gpkg")
    assert gpd.read_file("r.gpkg")["width"].tolist() == pytest.approx([0.02])
