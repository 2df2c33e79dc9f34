"""A GeoDataFrame does all that its file would, and is left as it was."""

from pathlib import Path
from xml.etree import ElementTree

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from danqing.processing.framework.declaration import InMemory
from danqing.processing.vector.layers import read_layer
from danqing.processing.vector.legend import Entry
from danqing.processing.vector.qml import layer_style
from geopandas.testing import assert_geodataframe_equal
from rasterio import Affine
from scenes import CRS, band, hatches, on_map, refused, write_raster


def test_samples_and_a_mask(small):
    names = np.array(list("abcdefghi"))[small.labels]
    samples = gpd.GeoDataFrame({"name": names}, geometry=on_map(small.clicks), crs=CRS).to_crs(4326)
    mask = gpd.GeoDataFrame(geometry=on_map([shapely.Point(200, 120).buffer(110)]), crs=CRS)
    samples.to_file("s.gpkg")
    mask.to_file("m.gpkg")
    danqing.segment_painting(input=small.photo, samples="s.gpkg", mask="m.gpkg", output="files.tif")
    danqing.segment_painting(input=small.photo, samples=samples, mask=mask, output="frames.tif")
    assert np.array_equal(band("frames.tif"), band("files.tif"))
    assert len(np.unique(band("frames.tif"))) > 5
    assert_geodataframe_equal(samples, gpd.read_file("s.gpkg"), check_dtype=False)


def test_our_polygons_keep_their_scale_and_ignore_a_style_of_the_frames_name():
    classes = write_raster("c.tif", np.repeat([[1] * 30 + [2] * 20], 20, 0).astype(np.uint8), None, Affine.identity())
    danqing.vectorise(input=classes, output="p.geojson", pixel_size=0.002)
    frame = gpd.read_file("p.geojson").set_crs(4326, allow_override=True)
    before = frame.copy()
    swapped = [Entry(1, "2", "#000000"), Entry(2, "1", "#ffffff")]
    ElementTree.ElementTree(layer_style(swapped)).write(Path("GeoDataFrame.qml"))
    danqing.export_cad(input=frame, output="d.dxf")
    assert hatches("d.dxf").to_dict() == pytest.approx({"1": 0.0024, "2": 0.0016})
    assert_geodataframe_equal(frame, before)
    assert frame.attrs == {}


def test_a_frame_that_no_file_could_be():
    shapes = [shapely.LineString([(0, 0, 9), (3, 4, 9)]), shapely.LineString([(0, 1, 9), (2, 1, 9)])]
    frame = gpd.GeoDataFrame({"name": ["a", "b"], 7: [1, 2]}, geometry=shapes, crs=CRS, index=["x", "x"])
    frame = frame.astype({"name": "category"}).rename_geometry("path").assign(middle=lambda own: own.centroid)
    before = frame.copy()
    danqing.export_cad(input=frame, output="out.gpkg")
    written = gpd.read_file("out.gpkg")
    assert written[["name", "length", "7"]].to_numpy().tolist() == [["a", 5, 1], ["b", 2, 2]]
    assert not written.has_z.any()
    layer = read_layer(InMemory.of(frame))
    layer.loc[0, ["7", "geometry"]] = [5, None]
    assert_geodataframe_equal(frame, before)


@pytest.mark.parametrize("frame", [gpd.GeoDataFrame(geometry=[]), gpd.GeoDataFrame({"name": ["a"]})])
def test_a_frame_without_features_is_refused(frame):
    refused(danqing.export_cad, "GeoDataFrame has no points, lines or polygons", input=frame, output="d.dxf")
