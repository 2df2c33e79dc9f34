"""Maps whose codes differ, merged into one layer, against a `class` that was edited."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from danqing.processing.vector.legend import Entry
from danqing.processing.vector.qml import layer_style, tostring
from scenes import CRS, refused

COLOURS = {"blue": "#0000f", "gold": "#ffcc0", "green": "#00ff0", "red": "#ff000"}
FIRST = ["blue", "green", "red"]


def beam(names, west=0, shade=0):
    """Two polygons of each class, side by side. Another `shade` is another photograph's."""
    rows = [(code, name, f"{COLOURS[name]}{shade}", 1.0) for code, name in enumerate(names, 1)] * 2
    x = west + np.arange(len(rows))
    table = pd.DataFrame(rows, columns=["class", "name", "colour", "area"])
    return gpd.GeoDataFrame(table, geometry=shapely.box(x, 0, x + 1, 1), crs=CRS)


def merged(*beams):
    return pd.concat(beams, ignore_index=True)


def exported(layer, **values):
    layer.to_file("m.gpkg")
    notes = danqing.export_cad(input="m.gpkg", output="e.gpkg", **values)["notes"]
    return gpd.read_file("e.gpkg")["name"].tolist(), " ".join(notes)


@pytest.fixture(autouse=True, params=["styled", "bare"])
def style(request):
    if request.param == "styled":
        legend = [Entry(code, name, f"{COLOURS[name]}0") for code, name in enumerate(FIRST, 1)]
        Path("m.qml").write_bytes(tostring(layer_style(legend)))


@pytest.mark.parametrize(
    ("names", "shade"),
    [(["green", "red"], 0), (["green", "red"], 1), (["blue", "red"], 1), (["red"], 1), (["blue", "gold", "red"], 1)],
)
def test_unedited_polygons_keep_their_names(names, shade):
    layer = merged(beam(FIRST), beam(names, 20, shade), beam(names, 40, shade)[-1:])
    assert exported(layer)[0] == layer["name"].tolist()


def test_the_fields_that_qgis_adds_tell_the_maps_apart():
    layer = merged(beam(FIRST).assign(layer="a", path="a.gpkg"), beam(["blue", "red"], 6).assign(layer="b", path="b"))
    names, notes = exported(layer)
    assert names == layer["name"].tolist()
    assert "maps whose codes differ" in notes


@pytest.mark.parametrize("row", [2, 8, 12])
@pytest.mark.parametrize("shade", [0, 1])
def test_an_edit_among_maps_with_the_same_codes_is_followed_and_counted(row, shade):
    layer = merged(beam(FIRST), beam(FIRST, 20, shade), beam(FIRST, 40)[2:3])
    layer.loc[row, "class"] = 1
    names, notes = exported(layer)
    assert names == [FIRST[code - 1] for code in layer["class"]]
    assert "their name says: 1." in notes


@pytest.mark.parametrize("case", ["a class short", "on top", "merged and edited"])
def test_what_may_be_either_is_refused_until_a_field_is_chosen(case):
    second = {"a class short": beam(["blue", "red"], 20), "on top": beam(["green", "red"])}
    layer = merged(beam(FIRST), beam(FIRST, 40), second.get(case, beam(["green", "red"], 20)))
    if case == "merged and edited":
        layer.loc[2, "class"] = 1
    layer.to_file("m.gpkg")
    refused(danqing.export_cad, "class_field", input="m.gpkg", output="e.gpkg")
    names, notes = exported(layer, class_field="name")
    assert names == layer["name"].tolist() and (notes.startswith("Classes overlap") if case == "on top" else not notes)
    names, notes = exported(layer, class_field="class")
    assert names == [FIRST[code - 1] for code in layer["class"]]
    assert f"their name says: {(layer['name'] != names).sum()}." in notes
