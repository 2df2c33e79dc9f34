"""However a map is cut into chunks, the same raster, polygons and figures are made of it."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from danqing.algorithms.classification.protocol import Labelling
from danqing.processing.class_maps.outputs import finish
from danqing.processing.framework.declaration import changed, tool
from danqing.processing.framework.options import ClassMapOptions, RasterOptions
from danqing.processing.framework.parameters import PHOTO
from danqing.processing.framework.running import run
from danqing.processing.images.picture import open_picture
from danqing.processing.vector.legend import Entry
from scenes import PLACE, band, on_map, write_layer, write_raster
from scipy import ndimage

SHAPE = 140, 1100
(WEST, NORTH), (EAST, SOUTH) = PLACE @ (63, 1), PLACE @ (1025, 129)
EXTENT = WEST, EAST, SOUTH, NORTH
"""It leaves chunks of one pixel's width on three sides."""
LEGEND = [Entry(code, f"paint {code}", colour) for code, colour in enumerate(["#ff0000", "#00ff00", "#2020c0"], 1)]


def blotches():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(3, *SHAPE)), (0, 4, 4))
    labels = noise.argmax(0).astype(np.uint8)
    labels[np.random.default_rng(1).random(SHAPE) < 0.004] = 0
    labels[68:71] = 1  # One region through every column of chunks.
    return labels


class _Options(ClassMapOptions, RasterOptions):
    input: str = changed(PHOTO, label="Labels, confidence and coverage")


def finished(tile_size, **values):
    """The files and figures of a map that is read from the three bands of a picture, and the number of its chunks."""
    windows = []

    def labelling(chunk):
        windows.append(chunk.window)
        labels, confidence, coverage = chunk.values
        return Labelling(np.where(chunk.wanted, labels.astype(np.int16), np.int16(-1)), confidence, coverage)

    @tool("Finish", "Tests", _Options)
    def only_finish(options, job):
        picture = open_picture(options, job.workspace)
        return finish(picture, picture.raster.map_chunks(labelling), LEGEND, None, options.output, options)

    outputs = {"output": "c.tif", "confidence": "s.tif", "polygons": "p.gpkg", "areas": "a.csv"}
    results = run(only_finish, {"input": "in.tif", "tile_size": tile_size, **outputs, **values})
    files = [band("c.tif").tobytes(), band("s.tif").tobytes(), polygons_of("p.gpkg"), Path("a.csv").read_bytes()]
    return [results, *files], len(windows)


def polygons_of(path):
    return gpd.read_file(path).to_wkb().to_numpy().tolist()


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"extent": EXTENT, "smoothing": 0},
        {"min_area": 30, "corrections": "fixes.gpkg"},
        {"min_area": 30, "corrections": "fixes.gpkg", "extent": EXTENT},
    ],
)
def test_finishing(values):
    rng = np.random.default_rng(2)
    write_raster("in.tif", np.stack([blotches(), *rng.integers(50, 100, (2, *SHAPE), np.uint8)]))
    fixes = [shapely.Point(500.5, 68.2), shapely.LineString([(20, 3.3), (1090, 130)]), shapely.box(120, 50, 135, 133)]
    write_layer("fixes.gpkg", on_map(fixes), name=["loss", "crack", "paint 1"])
    whole, count = finished(2048, **values)
    assert count == 1 and whole[0]["polygon_count"] > 100
    assert whole[0]["class_count"] == (5 if "corrections" in values else 3)
    for tile_size in (64, 100):
        cut, count = finished(tile_size, **values)
        assert count >= 20
        assert [one == other for one, other in zip(cut, whole, strict=True)] == [True] * 5


@pytest.mark.parametrize("values", [{}, {"min_area": 30, "extent": EXTENT}])
def test_vectorising(values):
    write_raster("c.tif", blotches())
    for tile_size in (64, 2048):
        danqing.vectorise(input="c.tif", output=f"{tile_size}.gpkg", tile_size=tile_size, **values)
    assert len(polygons_of("64.gpkg")) > 100 and polygons_of("64.gpkg") == polygons_of("2048.gpkg")
