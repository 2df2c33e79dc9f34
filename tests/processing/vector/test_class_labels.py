"""Which class a feature has, in layers that were edited in QGIS or made by other programs."""

import json
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from danqing.processing.vector.labels import read_labels
from danqing.processing.vector.layers import read_layer
from danqing.processing.vector.legend import Entry
from danqing.processing.vector.qml import layer_style, tostring
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import CRS, NAMES, band, hatches, on_map, write_layer

BLUE, GREEN, RED = Entry(1, "blue", "#0000ff"), Entry(2, "green", "#00ff00"), Entry(3, "red", "#ff0000")
DRAWN = [BLUE] * 2 + [GREEN] * 3 + [RED] * 6
"""More red than any other, so that a majority would be misled when red is given another class."""


def polygons(rows, style=None):
    codes, names, colours = zip(*(row[:3] for row in rows), strict=True)
    boxes = shapely.box(np.arange(len(rows)), 0, np.arange(len(rows)) + 1, 1)
    table = {"class": codes, "name": names, "colour": colours, "area": 1.0}
    Path("p.qml").unlink(missing_ok=True)
    if style:
        Path("p.qml").write_bytes(tostring(layer_style(style)))
    return gpd.GeoDataFrame(table, geometry=boxes, crs=CRS)


def classes(layer, field=None):
    legend, labels, _ = read_labels(layer, field, "p.gpkg")
    return [legend[label] if label >= 0 else None for label in labels]


def points(**fields):
    count = len(next(iter(fields.values())))
    return gpd.GeoDataFrame(fields, geometry=shapely.points(np.arange(count), 0))


@pytest.mark.parametrize("style", [None, [BLUE, GREEN, RED]])
@pytest.mark.parametrize(
    ("edit", "count"),
    [({"code": 1}, 1), ({"code": 1}, 5), ({"code": 1}, 6), ({"name": "blue"}, 1), ({"name": "Blue "}, 5)],
)
def test_the_field_that_was_edited_decides(style, edit, count):
    rows = DRAWN[:-count] + [RED._replace(**edit)] * count
    assert classes(polygons(rows, style)) == DRAWN[:-count] + [BLUE] * count


@pytest.mark.parametrize("style", [None, [BLUE, GREEN, RED]])
def test_new_polygons_and_new_classes(style):
    added = [(2, None, None), (None, "green", None), (0, "green", None), (None, "loss", None), (9, "red", RED.colour)]
    found = classes(polygons([*DRAWN, *added, (None, None, None)], style))[len(DRAWN) :]
    assert found[:3] == [GREEN] * 3
    assert [entry[:2] for entry in found[3:5]] == [(10, "loss"), (9, "9")]
    assert found[5] is None
    renamed = DRAWN[:-6] + [RED._replace(name="朱砂")] * 6
    assert classes(polygons(renamed, style)) == renamed


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.booleans()), min_size=1, max_size=8))
def test_with_its_style_any_edits_are_followed(edits):
    legend = [Entry(7, "red", "#ff0000"), Entry(0, "ink", "#000000"), Entry(3, "gold", "#ffcc00")]
    rows = [
        legend[old]._replace(name=legend[new].name) if by_name else legend[old]._replace(code=legend[new].code)
        for old, new, by_name in edits
    ]
    assert classes(polygons(rows, legend)) == [legend[new] for _, new, _ in edits]


def test_a_chosen_field_and_a_strangers_style():
    layer = polygons([*DRAWN, RED._replace(code=1)], [Entry(1, "road", "#111111"), Entry(3, "river", "#222222")])
    assert classes(layer)[-1] == classes(layer, "class")[-1] == BLUE
    assert classes(layer, "name")[-1] == RED


def test_an_edited_class_reaches_the_drawing_and_the_next_map(small):
    layer = gpd.read_file(small.results["polygons"])
    largest = layer[layer["name"] == "red"].area.idxmax()
    layer.loc[largest, "class"] = 0
    layer.to_file("p.gpkg")
    danqing.export_cad(input="p.gpkg", output="d.dxf")
    assert hatches("d.dxf")["blue"] == pytest.approx(layer[layer["class"] == 0].area.sum(), rel=0.002)
    small.segment(corrections="p.gpkg")
    assert (band("classes.tif") == 0).sum() == pytest.approx(1e6 * layer[layer["class"] == 0].area.sum(), rel=0.01)


@pytest.mark.parametrize(
    "names",
    [[f"P{i}" for i in range(18)], [f"P{i % 6}" for i in range(18)], range(18), list("abcdefghijklmnopqr")],
)
def test_names_of_points_are_not_classes(names):
    for paints in (["ink", "red", "gold"], [5, 6, 7]):
        found = classes(points(name=list(names), **{"class": np.repeat(paints, 6)}))
        assert [entry.name for entry in found] == [str(paint) for paint in np.repeat(paints, 6)]


def test_kinds_of_one_group_are_not_edits():
    kinds = [Entry(1, "azurite", "#0000aa"), Entry(1, "lapis", "#0000ff"), Entry(2, "ochre", "#aa8800")]
    found = classes(polygons(kinds * 2).drop(columns="area"))
    assert found == [entry._replace(code=code) for code, entry in enumerate(kinds, 1)] * 2


def test_names_that_are_classes_stay_so():
    for names in (["azurite", "lapis", "ochre"], ["paint 1", "paint 2", "paint 3"]):
        for groups in (["blue", "blue", "red"], [1, 1, 2]):
            found = classes(points(name=names * 4, **{"class": groups * 4}))
            assert [entry.name for entry in found] == names * 4
    assert classes(points(name=["P0"], **{"class": ["red"]}))[0].name == "red"


@pytest.mark.parametrize("path", ["s.shp", "s.gdb", "s.json"])
def test_training_samples_of_arcgis(small, path):
    values = 10 * small.labels + 10
    fields = {
        "Classcode": "",
        "Classname": NAMES[small.labels],
        "Classvalue": values.astype("i4"),
        "Count": np.int32(1),
    }
    fields |= {"RED": values.astype("i4"), "GREEN": np.int32(0), "BLUE": np.int32(255)}
    layer = gpd.GeoDataFrame(fields, geometry=on_map(shapely.buffer(small.clicks, 0.6, 1)), crs=CRS)
    if path == "s.json":
        kinds = {name: "String" if name in ("Classcode", "Classname") else "Integer" for name in fields}
        features = [
            {"attributes": row["properties"], "geometry": {"rings": row["geometry"]["coordinates"]}}
            for row in layer.iterfeatures()
        ]
        head = {"geometryType": "esriGeometryPolygon", "spatialReference": {"wkid": 4543}}
        head["fields"] = [{"name": name, "type": f"esriFieldType{kind}"} for name, kind in kinds.items()]
        Path(path).write_text(json.dumps({**head, "features": features}))
    else:
        layer.to_file(path, driver="OpenFileGDB" if path == "s.gdb" else None)
    expected = [(10 * i + 10, name, f"#{10 * i + 10:02x}00ff") for i, name in enumerate(NAMES)]
    for field in ("Classname", "Classvalue"):
        assert read_labels(read_layer(path), field, path)[0] == [Entry(*row) for row in expected]
    assert [
        (row["class"], row["name"], row["colour"]) for row in small.segment(samples=path)["classes"][:-1]
    ] == expected


def test_points_named_in_a_run(small):
    names = [f"P{i}" for i in range(len(small.labels))]
    samples = write_layer("s.gpkg", on_map(small.clicks), name=names, **{"class": NAMES[small.labels]})
    assert [row["name"] for row in small.segment(samples=samples)["classes"]] == [*sorted(NAMES), "unknown"]


def test_colours_as_people_type_them():
    typed = ["#8B4513", "8b4513", "139,69,19", "139，69，19", "139, 69, 19, 255", "#fd0", "green", "300,0,0", None]
    layer, notes = (
        gpd.GeoDataFrame({"name": list("abcdefghi"), "colour": typed}, geometry=[shapely.Point(0, 0)] * 9),
        [],
    )
    legend = read_labels(layer, None, "s.gpkg", note=lambda _, **values: notes.append(values))[0]
    assert [entry.colour for entry in legend[:6]] == ["#8b4513"] * 5 + ["#ffdd00"]
    assert notes == [{"colours": "green, 300,0,0"}]
