"""Orthophotos as users bring them."""

from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from danqing.processing.georeferencing.grid import AS_SHOWN
from PIL import Image
from pyproj import Geod
from rasterio import Affine
from rasterio.control import GroundControlPoint
from scenes import CRS, PLACE, band, hatches, on_map, refused, write_raster

LOCAL = 'LOCAL_CS["Local Coordinates ({0})",LOCAL_DATUM["Local Datum",0],UNIT["{0}",{1}]]'
PIXELS = 420 * 240


@pytest.mark.parametrize("name", ["photo.jpg", "photo.png"])
def test_a_plain_picture_lies_as_qgis_shows_it(small, name):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.moveaxis(small.rgb, 0, -1)).save(name, quality=95, exif=exif)
    values = {"input": name, "samples": small.write_samples("s.gpkg", None, AS_SHOWN), "polygons": "p.gpkg"}
    results = small.segment(**values)
    polygons = gpd.read_file("p.gpkg")
    assert (band("classes.tif") == small.truth).mean() > 0.95
    assert polygons.total_bounds.tolist() == [0, -240, 420, 0]
    assert (results["area_unit"], polygons["area"].sum()) == ("px", pytest.approx(PIXELS))
    assert small.segment(**values, pixel_size=0.002, dxf="d.dxf")["area_unit"] == "m²"
    assert gpd.read_file("p.gpkg").total_bounds.tolist() == [0, -240, 420, 0]
    assert hatches("d.dxf").sum() == pytest.approx(PIXELS * 4e-6, rel=1e-3)


@pytest.mark.parametrize(
    ("crs", "transform", "unit", "pixel"),
    [
        (LOCAL.format("metre", 1), Affine(0.001, 0, -2, 0, -0.001, 3), "m²", 1e-6),
        (LOCAL.format("m", 0.001), Affine(1, 0, 5, 0, -1, 3), "m²", 1e-6),
        ("EPSG:32630", Affine(0.1, 0, 0, 0, -0.1, 0), "px", 1),
        ("EPSG:2263", Affine(0.01, 0, 1e6, 0, -0.01, 2e5), "m²", 0.003048006**2),
        (CRS, PLACE @ Affine.rotation(25), "m²", 1e-6),
        (
            "EPSG:4326",
            Affine(1e-8, 0, 102, 0, -1e-8, 25),
            "m²",
            Geod(ellps="WGS84").geometry_area_perimeter(shapely.box(102, 25, 102.001, 25.001))[0] / 1e10,
        ),
        ("EPSG:3857", Affine(0.002, 0, 1e6, 0, -0.002, 8399738), "m²", 1.0034e-6),
    ],
)
def test_right_place_and_right_areas(small, crs, transform, unit, pixel):
    photo, samples = write_raster("p.tif", small.rgb, crs, transform), small.write_samples("s.gpkg", crs, transform)
    results = small.segment(input=photo, samples=samples, polygons="p.gpkg", dxf="d.dxf")
    polygons = gpd.read_file("p.gpkg")
    assert (band("classes.tif") == small.classes).all()
    assert polygons.total_bounds == pytest.approx(on_map([shapely.box(0, 0, 420, 240)], transform)[0].bounds, rel=1e-12)
    assert shapely.coverage_is_valid(polygons.geometry)
    assert (results["area_unit"], ezdxf.readfile("d.dxf").units) == (unit, 0 if unit == "px" else 6)
    assert [polygons["area"].sum(), hatches("d.dxf").sum()] == pytest.approx([PIXELS * pixel] * 2, rel=1e-3)
    with rasterio.open(photo) as source, rasterio.open("classes.tif") as result:
        assert (result.crs, result.transform) == (source.crs, source.transform)


def test_control_points_only(small):
    points = [GroundControlPoint(y, x, *PLACE @ (x, y)) for x in (0, 420) for y in (0, 240)]
    small.segment(input=write_raster("p.tif", small.rgb, transform=None, gcps=points), polygons="p.gpkg")
    polygons = gpd.read_file("p.gpkg")
    assert polygons.total_bounds == pytest.approx(gpd.read_file(small.results["polygons"]).total_bounds, abs=0.001)
    assert (polygons.crs, polygons["area"].sum()) == (CRS, pytest.approx(PIXELS * 1e-6, rel=0.01))


def test_a_world_file(small):
    Image.fromarray(np.moveaxis(small.rgb, 0, -1)).save("p.png")
    Path("p.pgw").write_text("0.001\n0\n0\n-0.001\n573200.0005\n2781899.9995\n")
    assert small.segment(input="p.png")["area_unit"] == "unit²"
    assert (band("classes.tif") == small.classes).all()
    assert small.segment(input="p.png", crs=CRS)["area_unit"] == "m²"


@pytest.mark.parametrize("kind", ["alpha", "alpha16", "mask", "nan", "undeclared", "nodata", "given"])
def test_no_data_is_never_a_class(small, kind):
    hole, values = np.zeros((240, 420), bool), {}
    hole[:, 380:] = hole[100:130, 50:90] = True
    if kind.startswith("alpha"):
        bands = np.r_[small.rgb, 255 * ~hole[None]].astype(np.uint8)
        write_raster("p.tif", bands if kind == "alpha" else bands * np.uint16(257), photometric="rgb", alpha="yes")
    elif kind == "mask":
        with rasterio.open(write_raster("p.tif", small.rgb), "r+") as target:
            target.write_mask(~hole)
    elif kind in ("nan", "undeclared"):
        write_raster("p.tif", np.where(hole, np.nan if kind == "nan" else -9.2e18, small.rgb / 255).astype(np.float32))
    else:
        write_raster("p.tif", np.where(hole, 0, small.rgb), nodata=0 if kind == "nodata" else None)
        values = {"nodata": 0} if kind == "given" else {}
    results = small.segment(input="p.tif", polygons="p.gpkg", **values)
    assert ((band("classes.tif") == 255) == hole).all()
    assert (band("classes.tif") == small.truth)[~hole].mean() > 0.96
    assert sum(row["pixels"] for row in results["classes"]) == (~hole).sum()
    assert gpd.read_file("p.gpkg")["area"].sum() == pytest.approx((~hole).sum() / 1e6, rel=0.003)


def test_infrared_tagged_as_alpha_is_no_mask(small):
    infrared = np.where(small.truth == 7, 0, small.rgb[0])
    small.segment(input=write_raster("p.tif", np.r_[small.rgb, infrared[None]], photometric="rgb", alpha="yes"))
    assert (band("classes.tif") == small.classes).all()


@pytest.mark.parametrize(
    ("dtype", "factor", "options"),
    [
        ("uint16", 257, {}),
        ("uint16", 4095 / 255, {}),
        ("uint16", 1, {}),
        ("float32", 1 / 255, {}),
        ("float64", 1, {}),
        ("uint8", 1, {"bigtiff": "yes", "tiled": True}),
        ("uint8", 1, {"blockysize": 1, "compress": "lzw"}),
    ],
)
def test_any_storage_gives_the_same_classes(small, dtype, factor, options):
    Path("彩画 é").mkdir()
    photo = write_raster("彩画 é/梁 1.tif", (small.rgb * float(factor)).astype(dtype), **options)
    rasterio.shutil.copy(photo, "p.vrt", driver="VRT")
    for source in (photo, "p.vrt"):
        small.segment(input=source, output="彩画 é/类 别.tif")
        assert (band("彩画 é/类 别.tif") == small.classes).all()


@pytest.mark.parametrize("kind", ["palette", "ycbcr", "grey"])
def test_lossy_storage_gives_nearly_the_same(small, kind):
    image = Image.fromarray(np.moveaxis(small.rgb, 0, -1))
    if kind == "palette":
        image = image.quantize(256, dither=Image.Dither.NONE)
        with rasterio.open(write_raster("p.tif", np.array(image), photometric="palette"), "r+") as target:
            target.write_colormap(1, dict(enumerate(np.reshape(image.getpalette(), (-1, 3)).tolist())))
    elif kind == "ycbcr":
        write_raster("p.tif", small.rgb, compress="jpeg", photometric="ycbcr", jpeg_quality=92, tiled=True)
    else:
        write_raster("p.tif", (25 * small.truth + 20 + small.rgb[0] % 5).astype(np.uint8))
    small.segment(input="p.tif")
    assert (band("classes.tif") == small.truth).mean() > 0.94


def test_unusable_pictures(small):
    Path("text.tif").write_text("no picture")
    Path("short.tif").write_bytes(small.photo.read_bytes()[:150_000])
    Image.fromarray(np.moveaxis(small.rgb, 0, -1)).save("short.jpg")
    Path("short.jpg").write_bytes(Path("short.jpg").read_bytes()[:9000])
    Path("huge.vrt").write_text(
        '<VRTDataset rasterXSize="900000" rasterYSize="900000"><VRTRasterBand dataType="Byte" band="1"/></VRTDataset>'
    )
    for photo, cause in (
        ("missing.tif", "no file missing.tif"),
        ("text.tif", "cannot be read"),
        (small.samples, "not in a format of pictures"),
        ("short.tif", "damaged or incomplete"),
        ("short.jpg", "damaged or incomplete"),
        ("huge.vrt", "limit is 20 gigapixels"),
        (write_raster("empty.tif", 0 * small.rgb, nodata=0), "only no-data"),
        (write_raster("flat.tif", 0 * small.rgb + 9), "one colour"),
        (write_raster("cube.tif", small.rgb.repeat(4, 0)), "12 bands"),
    ):
        refused(danqing.segment_painting, cause, input=photo, output="c.tif", polygons="p.gpkg")
    refused(small.segment, "only no-data", input="empty.tif")
    refused(small.segment, "leave nothing", extent="0,1,0,1")


@pytest.mark.parametrize("shape", [(1, 2), (3, 3), (2, 1100), (9, 5)])
def test_tiny_pictures(shape):
    rgb = np.zeros((3, *shape), np.uint8)
    rgb[0, :, shape[1] // 2 :] = 200
    danqing.segment_painting(
        input=write_raster("p.tif", rgb), output="c.tif", polygons="p.gpkg", dxf="d.dxf", report="r.html"
    )
    assert gpd.read_file("p.gpkg")["area"].sum() == pytest.approx(rgb[0].size / 1e6, rel=1e-4)
