"""Neither the form of an input nor the tile size changes a result, and no folder gets into a library."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import rioxarray
from cubes import read
from danqing.processing.spectra.database import read_database
from paints import BANDS, PIGMENTS, ladder, mural, spectra, table


@pytest.fixture
def wall():
    cube, _, samples = mural(1)
    table("library.csv", spectra(BANDS), BANDS, name=PIGMENTS)
    return cube, samples


def in_memory(cube, samples):
    with rioxarray.open_rasterio(cube) as data:
        return {"input": data.load(), "wavelengths": BANDS.tolist()}, gpd.read_file(samples)


@pytest.mark.parametrize("tool", ["match_library", "unmix_pigments", "map_concentration"])
def test_maps_are_the_same_from_memory_and_in_small_tiles(wall, tool):
    def mapped(layer, **values):
        if tool == "map_concentration":
            values |= {"model": "m.danqing", "zones": layer, "averages": "a.gpkg"}
        else:
            values |= {"library": "library.csv"}
        getattr(danqing, tool)(output="o.tif", confidence="c.tif", **values)
        means = gpd.read_file("a.gpkg")["concentration"] if "zones" in values else []
        return np.r_[read("o.tif").ravel(), read("c.tif").ravel(), means]

    danqing.train_concentration(input=ladder("l.csv", 6, 1, 1), model="m.danqing")
    values, layer = in_memory(*wall)
    assert np.array_equal(mapped(wall[1], input=wall[0]), mapped(layer, **values, tile_size=50), equal_nan=True)
    assert layer.equals(gpd.read_file(wall[1]))


def test_regions_and_samples_from_memory(wall):
    cube, samples = wall
    values, layer = in_memory(cube, samples)
    match = {"library": "library.csv", "output": "o.tif"}
    expected = danqing.match_library(input=cube, regions=samples, **match)["best_matches"]
    assert danqing.match_library(**values, regions=layer, **match)["best_matches"] == expected
    assert len(expected) == len(layer)
    expected = danqing.search_library(input=cube, samples=samples, library="library.csv")["matches"]
    assert danqing.search_library(**values, samples=layer, library="library.csv")["matches"] == expected
    assert danqing.build_library(**values, samples=layer, output="l.gpkg")["added"] == len(layer)


def test_a_swatch_names_its_file_without_the_folder(wall):
    cube, samples = wall
    danqing.build_library(input=Path(cube).absolute(), samples=samples, output="l.gpkg")
    danqing.build_library(input=Path("library.csv").absolute(), output="l.gpkg")
    assert {swatch.source for swatch in read_database(Path("l.gpkg"))} == {"mural1.tif", "library.csv"}
