"""Files that earlier releases wrote, beside the maps that they gave then. They must open in every later release."""

import shutil
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from cubes import NM, write_cube
from scenes import ROOT, band, write_raster

STORED = ROOT / "tests" / "stored" / "format_1"


@pytest.mark.parametrize("model", sorted(STORED.glob("*.danqing")), ids=lambda path: path.stem)
def test_a_model_of_format_1_gives_its_map(model):
    with np.load(STORED / "maps.npz") as maps:
        photo = model.stem.startswith("photo")
        source = write_raster("i.tif", maps["photo"]) if photo else write_cube("i.tif", maps["cube"], NM[::3])
        danqing.apply_model(input=source, model=model, output="c.tif")
        assert (band("c.tif") == maps[model.stem]).mean() > 0.999


@pytest.mark.parametrize("model", sorted(STORED.with_name("format_2").glob("*.danqing")), ids=lambda path: path.stem)
def test_a_model_of_format_2_gives_its_map(model):
    with np.load(model.with_name("maps.npz")) as maps:
        danqing.apply_model(input=write_raster("i.tif", maps["photo"]), model=model, output="c.tif")
        assert (band("c.tif") == maps[model.stem]).mean() > 0.995


@pytest.mark.parametrize("model", sorted(STORED.glob("concentration/*.danqing")), ids=lambda path: path.stem)
def test_a_model_of_concentration_gives_its_shares(model):
    danqing.map_concentration(input=model.with_name("ladder.csv"), model=model, output="o.csv")
    assert pd.read_csv("o.csv")["predicted"].tolist() == pytest.approx(pd.read_csv("o.csv")[model.stem], abs=0.002)


@pytest.mark.parametrize("name", ["library.gpkg", "library.sqlite"])
def test_a_library_opens_whole_and_can_be_added_to(name):
    stored = gpd.read_file(shutil.copy(STORED / name, name), layer="swatches")
    assert danqing.build_library(input=name, output=f"again{Path(name).suffix}")["added"] == len(stored) == 3
    again = gpd.read_file(f"again{Path(name).suffix}", layer="swatches")
    assert again.equals(stored) and stored["grain_size"][0] == "40 µm"
    assert danqing.build_library(input=STORED / "concentration" / "ladder.csv", output=name)["swatch_count"] == 15
