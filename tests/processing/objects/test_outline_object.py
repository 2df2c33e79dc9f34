"""`outline_object`: with the real network on a small picture, and with a stand-in where only the views matter."""

from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import shapely
from danqing.processing.framework.kept import Kept
from danqing.processing.framework.weights import LackingNetworkError
from danqing.processing.objects import views
from PIL import Image
from rasterio import Affine, features
from scenes import CRS, PLACE, on_map, refused, write_layer, write_raster
from scipy import ndimage
from shapely import LineString, Point, box

DISC, RING = Point(30, 32).buffer(17), Point(92, 36).buffer(24) - Point(92, 36).buffer(9)
LEFT, RIGHT = box(24, 78, 62, 112), box(62, 78, 104, 112)
COLOURS = np.array([(205, 195, 170), (40, 70, 140), (160, 50, 40), (40, 110, 80), (200, 150, 40)], float)


def painted(shapes, side=128, fine=4):
    labels = features.rasterize(
        zip(shapes, range(1, 5), strict=False), (fine * side,) * 2, transform=Affine.scale(1 / fine), dtype="uint8"
    )
    rgb = np.array(Image.fromarray(COLOURS.astype("u1")[labels]).reduce(fine)).transpose(2, 0, 1)
    return rgb + np.random.default_rng(0).integers(0, 6, rgb.shape, "u1")


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    return write_raster(tmp_path_factory.mktemp("objects") / "photo.tif", painted([DISC, RING, LEFT, RIGHT]))


def marks(*shapes, **fields):
    return gpd.GeoDataFrame(geometry=list(on_map(shapes)), crs=CRS).assign(**fields)


def outlined(photo, samples, **values):
    """The layer, in pixels."""
    results = danqing.outline_object(input=photo, samples=samples, output="o.gpkg", **values)
    layer = gpd.read_file("o.gpkg")
    assert layer.is_valid.all() and results["total_area"] == pytest.approx(layer.union_all().area)
    return layer.set_geometry(on_map(layer.geometry, ~PLACE))


def miss(found, true):
    """The mean distance between the edges."""
    return (found ^ true).area / true.length


def test_a_click_a_box_and_a_stroke_each_give_their_object(photo):
    samples = marks(Point(30, 32), box(67, 11, 117, 61), LineString([(30, 95), (50, 95)]), name=["石青", "=A1", "石青"])
    layer = outlined(photo, samples, dxf="o.dxf")
    assert (list(layer["name"]), list(layer["object"])) == (["石青", "=A1", "石青"], [1, 2, 3])
    assert miss(layer.geometry[0], DISC) < 0.1 and miss(layer.geometry[2], LEFT) < 0.2
    assert miss(shapely.Polygon(layer.geometry[1].exterior), shapely.Polygon(RING.exterior)) < 0.1
    assert layer["area"][0] == pytest.approx(DISC.area * 1e-6, rel=0.01)
    assert "石青" in ezdxf.readfile("o.dxf").layers


def test_more_clicks_add_and_those_named_outside_take_away(photo):
    both = marks(Point(40, 95), Point(85, 95), name="robe")
    assert miss(outlined(photo, both).geometry.item(), LEFT | RIGHT) < 0.2
    apart = outlined(photo, both.assign(object=["a", "b"]))
    assert list(apart["object"]) == ["a", "b"] and miss(apart.geometry[1], RIGHT) < 0.2
    for word in ("Outside", "排除"):
        holed = marks(box(67, 11, 117, 61), Point(92, 36), Point(92, 18), name=["halo", word, None])
        assert miss(outlined(photo, holed).geometry.item(), RING) < 0.15
    cut = marks(Point(30, 32), box(0, 0, 60, 20), name=["disc", "outside"], object=7)
    assert outlined(photo, cut).intersection(box(0, 0, 60, 20)).area.sum() < 1e-3


def test_unnamed_clicks_a_legend_and_a_mask(photo):
    layer = outlined(photo, marks(Point(30, 32), id=[0]), mask=marks(box(0, 0, 30, 128)))
    assert layer["name"].item() == "object" and miss(layer.geometry.item(), DISC & box(0, 0, 30, 128)) < 0.1
    outlined(photo, marks(Point(30, 32), name=["paint loss"]), legend="mural", sheet="o.pdf")
    assert danqing.measure_condition(input="o.gpkg", output="q.csv")["damaged_area"] == pytest.approx(9.07e-4, rel=0.01)


class ByColour:
    """Stands in for the network: the patch of one colour under the last click inside, on cells as coarse as its own."""

    def __init__(self):
        self.encoded = self.decoded = 0

    def encode(self, rgb, *_):
        self.encoded += 1
        return np.array(Image.fromarray(rgb).reduce(4), float)

    def decode(self, cells, places, roles, *_):
        self.decoded += 1
        place = places[roles == 1][-1] if 1 in roles else places.mean(0)
        cell = tuple((place[::-1] * len(cells)).astype(int))
        patches, _ = ndimage.label(np.linalg.norm(cells - cells[cell], axis=-1) < 70)
        return np.repeat(np.where(patches == patches[cell], 4.0, -4.0)[None], 4, 0), np.full(4, 0.9)


@pytest.fixture
def network(monkeypatch):
    network = ByColour()
    monkeypatch.setattr(views, "load_network", lambda _: network)
    for name in ("_views", "_masks"):
        monkeypatch.setattr(views, name, Kept(8))
    return network


def test_small_and_large_objects_are_fitted_at_full_resolution(network):
    large = Point(900, 1200).buffer(600, 64) | box(900, 900, 1700, 1100)
    small = Point(2000.5, 300).buffer(7)
    photo = write_raster("large.tif", painted([large, small], 2300, 1), tiled=True)
    layer = outlined(photo, marks(Point(900, 1200), Point(2000, 300), name=["a", "b"]))
    assert miss(layer.geometry[0], large) < 0.2 and miss(layer.geometry[1], small) < 0.2


def test_a_prepared_view_is_kept_until_the_file_changes(network):
    photo = write_raster("photo.tif", painted([DISC, LEFT]))
    (west, north), (east, south) = PLACE @ (0, 0), PLACE @ (100, 120)
    view = (west, east, south, north)
    danqing.outline_object(input=photo, view=view, output="o.geojson")
    assert gpd.read_file("o.geojson").empty
    clicks, before = marks(Point(30, 32), Point(33, 30), Point(28, 35), name="a", object=1), network.decoded
    for count in (1, 2, 3):
        assert miss(outlined(photo, clicks[:count], view=view).geometry.item(), DISC) < 0.1
        assert (network.encoded, network.decoded) == (1, before + count)
    write_raster("photo.tif", painted([smaller := Point(30, 32).buffer(10)]))
    assert miss(outlined(photo, clicks, view=view).geometry.item(), smaller) < 0.1


def test_no_data_is_never_inside(network):
    rgb = painted([DISC])
    rgb[:, :, :30] = 0
    layer = outlined(write_raster("holed.tif", rgb, nodata=0), marks(Point(36, 32)))
    assert miss(layer.geometry.item(), DISC - box(0, 0, 30, 128)) < 0.15


def test_a_batch_gives_each_picture_its_own_marks(network):
    Path("photos").mkdir()
    for name in "abc":
        write_raster(f"photos/{name}.tif", painted([DISC, LEFT]))
    write_layer("s.gpkg", on_map([Point(30, 32), Point(40, 95)]), name=["loss"] * 2, image=["a.tif", "b.tif"])
    danqing.batch(tool="outline_object", input="photos", samples="s.gpkg", output="out", workers=1)
    areas = [1e6 * gpd.read_file(f"out/{name}.gpkg").area.sum() for name in "abc"]
    assert areas == pytest.approx([DISC.area, LEFT.area, 0], rel=0.02)


def test_mistakes_are_named(photo, network):
    run, values = danqing.outline_object, {"input": photo, "output": "o.gpkg"}
    refused(run, "Give 'samples'", **values)
    refused(run, "named outside", **values, samples=marks(Point(5, 5), name=["outside"]))
    refused(run, "falls on the raster", **values, samples=marks(Point(500, 5)))
    refused(run, "Say which field", **values, samples=marks(Point(5, 5), a=["outside"], b=["x"]))
    refused(run, "shows nothing", **values, view="0,1,0,1")
    refused(run, "the most is 200", **values, samples=marks(*shapely.points(np.arange(201) / 2 + 1, 9), object=1))


def test_missing_weights_have_an_error_of_their_own(photo, no_weights):
    with pytest.raises(LackingNetworkError, match="danqing set-up"):
        danqing.outline_object(input=photo, samples=marks(Point(30, 32)), output="o.gpkg")


def test_fields_are_kept_where_the_marks_agree_and_an_overlap_counts_once(network):
    photo = write_raster("photo.tif", painted([DISC, LEFT]))
    points = Point(30, 32), Point(33, 30), Point(40, 95), Point(45, 95)
    clicks = marks(*points, name="loss", severity=[3, None, 1, 2], by=["Li", "Li", None, "Wu"], area=9.0)
    layer = outlined(photo, clicks)
    assert layer["severity"].fillna(0).tolist() == [3, 0] and layer["by"].tolist() == ["Li", "Wu"]
    both = danqing.outline_object(input=photo, samples=marks(*points[:2], name=["loss", "soot"]), output="o.gpkg")
    assert both["object_count"] == 2 and both["total_area"] == pytest.approx(DISC.area * 1e-6, rel=0.02)
