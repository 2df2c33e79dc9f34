"""What must hold in every tool that takes samples: each is given the same hard layers."""

import shutil
from pathlib import Path

import danqing
import geopandas as gpd
import pandas as pd
import pytest
from cubes import read
from paints import mural
from scenes import refused, write_raster

HOSTILE = "=SUM(A1)<script>"
TOOLS = {
    "segment_painting": {"input": "photo.tif", "output": "o.tif"},
    "assess_accuracy": {"input": "truth.tif"},
    "classify_pigments": {"output": "o.tif"},
    "map_weathering": {"output": "o.tif"},
    "compare_methods": {"methods": "sam"},
    "build_library": {"output": "o.gpkg"},
    "search_library": {"library": "l.gpkg"},
}
LEARNERS = ("segment_painting", "classify_pigments", "map_weathering", "compare_methods")


@pytest.fixture
def layer():
    cube, truth, samples = mural(1, shape=(100, 140))
    write_raster("photo.tif", (255 * read(cube)[[7, 5, 2]].clip(0, 1)).astype("u1"))
    write_raster("truth.tif", truth.astype("u1"))
    danqing.build_library(input=cube, samples=samples, output="l.gpkg")
    shutil.move(cube, "c.tif")
    return gpd.read_file(samples)


def values_of(tool):
    return {"input": "c.tif", "samples": "s.shp", "report": "r.html", **TOOLS[tool]}


@pytest.mark.parametrize("tool", TOOLS)
def test_samples_as_people_make_them(tool, layer):
    """A GBK shapefile in degrees, of polygons, points or lines with heights, spelt two ways, with strays."""
    layer = layer.replace({"azurite": "石青", "ink": HOSTILE})
    layer.loc[layer.index[layer["name"] == "chalk"][1::2], "name"] = "Chalk "
    stray = {"name": ["chalk", "chalk"], "class": [6, 6]}
    layer = pd.concat([layer, gpd.GeoDataFrame(stray, geometry=[None, layer.translate(9)[0]], crs=layer.crs)])
    for shapes in (layer.geometry, layer.centroid, layer.boundary):
        layer.set_geometry(shapes.force_3d(5)).to_crs(4490).to_file("s.shp", encoding="gbk")
        Path("s.cpg").unlink()
        results = getattr(danqing, tool)(**values_of(tool))
        page = Path("r.html").read_text("utf-8")
        assert "<script>" not in page and any("left out" in note for note in results["notes"])
        assert tool == "assess_accuracy" or ("石青" in page and "=SUM(A1)&lt;script&gt;" in page)
        assert results.get("class_count", 7) == 7 + (tool in ("classify_pigments", "segment_painting"))
        assert results.get("overall_accuracy", 1) > 0.8


@pytest.mark.parametrize("tool", TOOLS)
def test_samples_that_cannot_be_used(tool, layer):
    run, values = getattr(danqing, tool), values_of(tool)
    layer.set_geometry(layer.translate(500)).to_file("s.shp")
    refused(run, "The layer spans x 573700.*the raster spans x 573200", **values)
    if tool in LEARNERS:
        layer[layer["name"] == "ink"].to_file("s.shp")
        refused(run, "of one class, 'ink'", **values)
        layer.set_geometry(layer.geometry.where(layer["name"] != "ink", layer.translate(9))).to_file("s.shp")
        refused(run, "No usable sample is left for: ink", **values)
