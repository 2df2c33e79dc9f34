from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from danqing.algorithms.rectification import fit_transformation, transformed
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import PLACE, band, hatches, refused, write_layer, write_raster
from skimage import transform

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


@given(st.integers(0, 999), st.sampled_from(["similarity", "affine", "projective"]))
def test_a_fit_recovers_its_transformation_at_map_coordinates(seed, kind):
    rng = np.random.default_rng(seed)
    matrix = np.array([(*rng.normal(0, 1e-3, 2), 0), (*rng.normal(0, 1e-3, 2), 0), (0, 0, 1)]) + np.diag(
        [4e-3, 4e-3, 0]
    )
    if kind == "similarity":
        matrix[1, :2] = -matrix[0, 1], matrix[0, 0]
    if kind == "projective":
        matrix[2, :2] = rng.uniform(0, 1e-4, 2)
    source = rng.uniform(0, 4000, (12, 2))
    target = transformed(matrix, source) + np.array([573200, 2781900])
    assert transformed(fit_transformation(source[:8], target[:8], kind), source) == pytest.approx(target, abs=1e-6)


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


@pytest.mark.parametrize("order", [(0, 1, 3, 2), (0, 3, 2, 1)])
def test_corners_out_of_order(oblique, order):
    corners = " ".join(f"{x},{y}" for x, y in CORNERS[list(order)])
    refused(danqing.rectify, "out of order", input=oblique, corners=corners, width=1, height=1, output="r.tif")
