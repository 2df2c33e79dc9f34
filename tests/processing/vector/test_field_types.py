"""The user's fields and keys come back as they were."""

import sqlite3
from contextlib import closing

import danqing
import numpy as np
import pyogrio
import pytest
import shapely
from danqing.processing.vector.layers import read_layer
from scenes import CRS

LONG = 20240301123456789
CORNERS = {"corners": "0,1 2,1 2,0 0,0", "width": 4, "height": 2}


def survey(keys=(101, 205), shapes=None):
    fields = {
        "fid": np.array(keys),
        "name": np.array(["red", "blue"], object),
        "long": np.array([LONG, 0]),
        "short": np.array([7, 0], np.int32),
        "ok": np.array([True, False]),
        "day": np.array(["2024-03-01", "NaT"], "datetime64[D]"),
        "time": np.array(["2024-03-01T08:30:15.250", "NaT"], "datetime64[ms]"),
    }
    nulls = [None, None, *[np.array([False, True])] * 5]
    shapes = shapely.to_wkb(shapes or shapely.box([0, 1], 0, [1, 2], 1))
    options = {"layer": "u", "geometry_type": "Unknown", "crs": CRS, "gdal_tz_offsets": {"time": np.array([100, 0])}}
    pyogrio.raw.write("u.gpkg", shapes, list(fields.values()), list(fields), nulls, **options)
    return "u.gpkg"


def stored(path):
    fields = ["fid", "long", "short", "ok", "day", "time"]
    with closing(sqlite3.connect(path)) as file:
        types = {row[1]: row[2] for row in file.execute(f"PRAGMA table_info({path[0]})")}
        return [types[field] for field in fields], file.execute(f"SELECT {','.join(fields)} FROM {path[0]}").fetchall()


@pytest.mark.parametrize(("tool", "values"), [(danqing.rectify, CORNERS), (danqing.export_cad, {})])
def test_types_nulls_and_keys_are_kept(tool, values):
    tool(input=survey(), output="r.gpkg", **values)
    assert stored("r.gpkg") == stored("u.gpkg")
    assert stored("r.gpkg")[1][0][:5] == (101, LONG, 7, 1, "2024-03-01")
    for name in ("r.shp", "r.geojson"):
        tool(input="u.gpkg", output=name, **values)
        layer = read_layer(name)
        assert [str(layer[field][0]) for field in ("fid", "long", "day")] == ["101", str(LONG), "2024-03-01"]
        assert layer.loc[1, ["long", "short", "ok", "day"]].isna().all()


def test_keys_outlive_clipping_and_splitting():
    pair = shapely.multipolygons(shapely.box([0, 0.6], 0, [0.4, 0.9], 1))
    danqing.export_cad(input=survey((1, 2), [pair, shapely.box(1, 0, 2, 1)]), output="e.gpkg")
    assert [row[0] for row in stored("e.gpkg")[1]] == [1, 1, 2]
    danqing.rectify(input="u.gpkg", output="r.gpkg", extent=[1.2, 2, 0, 1], **CORNERS)
    assert [row[0] for row in stored("r.gpkg")[1]] == [2]


@pytest.mark.parametrize("subset", ["name <> 'green'", "SELECT * FROM u"])
def test_long_numbers_through_a_filter(subset):
    assert read_layer(f"{survey()}|subset={subset}")["long"].dropna().tolist() == [LONG]
