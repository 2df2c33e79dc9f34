"""`measure_condition`, against figures that can be worked out by hand or by one plain overlay."""

import csv
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import openpyxl
import pytest
import shapely
from danqing.algorithms.outlines import overlay
from danqing.processing.class_maps.kinds import by_kind
from danqing.processing.drawing.drawing import Drawing
from danqing.processing.drawing.formats import write_drawing
from danqing.processing.framework.declaration import Kind, parameter, tool
from danqing.processing.framework.options import DrawingOptions
from danqing.processing.framework.running import run
from danqing.processing.georeferencing.scale import Scale
from danqing.processing.vector.legend import OUTLINE_TAG, SURVEYED_TAG, Entry
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import refused
from shapely import LineString, Point, box

WALL = [
    ("flaking", "slight", box(0, 0, 2, 1)),
    ("flaking", "severe", box(1, 0, 3, 1)),
    ("detachment", None, box(0, 0, 1, 2)),
    ("crack", "severe", LineString([(1, 1.5), (4, 1.5)])),
    ("nail", None, Point(3.5, 0.5)),
]


def layer(rows, fields=("name", "severity"), crs=32650):
    return gpd.GeoDataFrame(rows, columns=[*fields, "geometry"], crs=crs)


def zones(*rows, fields=("name",), crs=32650):
    return layer(rows, fields, crs)


def measured(**values):
    """Each row under its names, from the image to the severity."""
    rows = danqing.measure_condition(**{"output": "q.csv"} | values)["quantities"]
    return {tuple(row[key] for key in ("image", "zone", "kind", "severity") if row.get(key)): row for row in rows}


def figures(row):
    return pytest.approx((row["count"], row["area"], row["length"]))


def test_overlaps_count_once_in_every_total():
    rows = measured(input=layer(WALL))
    assert figures(rows["flaking", "slight"]) == (1, 2, 0) == figures(rows["flaking", "severe"])
    assert figures(rows["flaking", "Total"]) == (2, 3, 0)
    assert figures(rows["crack", "severe"]) == (1, 0, 3)
    assert figures(rows["Total",]) == (5, 4, 3)
    assert rows["Total",]["share"] is None and rows["flaking", "Total"]["share_of_damage"] == pytest.approx(0.75)


def test_zones_cut_the_damage_and_give_its_share():
    bays = zones(("west", box(0, 0, 2, 2)), ("east", box(2, 0, 4, 2)), ("beam", box(0, 0, 4, 0.25)))
    rows = measured(input=layer(WALL), zones=bays)
    assert figures(rows["west", "Total"]) == (4, 3, 1) and rows["west", "Total"]["share"] == pytest.approx(0.75)
    assert figures(rows["east", "Total"]) == (3, 1, 2), "the slight flaking only touches it"
    assert figures(rows["beam", "Total"]) == (3, 0.75, 0)
    assert figures(rows["Total", "Total"]) == (5, 4, 3) and rows["Total", "Total"]["share"] == pytest.approx(0.5)
    assert not [key for key in rows if key[0] in ("Outside the zones", "All zones")]


def test_damage_outside_the_zones_is_not_lost_and_a_sound_zone_is_listed():
    rows = measured(input=layer(WALL), zones=zones(("west", box(0, 0, 2, 2)), ("roof", box(0, 5, 1, 6))))
    assert figures(rows["roof", "Total"]) == (0, 0, 0) and rows["roof", "Total"]["surface"] == pytest.approx(1)
    assert figures(rows["Outside the zones", "Total"]) == (3, 1, 2)
    assert rows["All zones", "Total"]["share"] == pytest.approx(3 / 5)
    assert figures(rows["Total", "Total"]) == (5, 4, 3)


def test_sound_surface_is_no_damage_and_gives_the_share():
    rows = measured(input=layer([("完好", None, box(0, 0, 3, 1)), ("起甲", None, box(3, 0, 4, 1))]))
    assert list(rows) == [("起甲",), ("Total",)] and rows["Total",]["share"] == pytest.approx(0.25)


def test_chinese_fields_and_names_in_both_languages():
    shapes = [("起甲", "重度", "a", box(0, 0, 2, 1)), ("Flaking", "重度", "b", box(1, 0, 3, 1))]
    rows = measured(input=layer(shapes, ("病害类型", "程度", "备注")), legend="mural")
    assert figures(rows["Flaking", "重度"]) == (2, 3, 0)


def test_a_second_layer_and_zones_in_another_system():
    moved = layer(WALL).assign(geometry=lambda own: own.translate(500_000, 4_000_000))
    bay = zones(("west", box(500_000, 4_000_000, 500_002, 4_000_002))).to_crs(4326)
    row = measured(input=moved[:3], lines=moved[3:4].to_crs(32649), zones=bay)["west", "Total"]
    assert (row["count"], row["area"], row["length"]) == pytest.approx((4, 3, 1), rel=1e-5)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_the_cells_change_nothing(seed):
    random = np.random.default_rng(seed)
    shapes = shapely.buffer(shapely.points(random.uniform(0, 10, (60, 2))), random.uniform(0.1, 2, 60), quad_segs=3)
    cracks = shapely.linestrings(random.uniform(0, 10, (5, 6, 2)))
    names, bay = [*random.choice(["a", "b"], 60), *["crack"] * 5], Point(5, 5).buffer(3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlay, "MOST_VERTICES", 100)
        assert len(list(overlay.cells(shapes))) > 2
        rows = measured(input=layer(zip(names, [*shapes, *cracks], strict=True), ["name"]), zones=zones(("bay", bay)))
    own = shapes[np.equal(names[:60], "a")]
    assert figures(rows["bay", "a"]) == (bay.intersects(own).sum(), (shapely.union_all(own) & bay).area, 0)
    assert figures(rows["Total", "Total"]) == (65, shapely.union_all(shapes).area, shapely.length(cracks).sum())


class _Mapped(DrawingOptions):
    output = parameter(Kind.LAYER_OUT, "")


def write_mapped(path, name, shapes, surveyed_area=None):
    """As a tool writes what it has found on a photograph of 1 cm pixels."""
    labels, scale = np.zeros(len(shapes), int), Scale(0.01, 0.01, "m")
    drawing = Drawing(np.array(shapes, object), labels, [Entry(1, name, "#ff0000")], None, scale)

    @tool("", "", _Mapped)
    def mapped(options, job):
        found = Drawing(**vars(drawing) | {"surveyed_area": surveyed_area})
        write_drawing(options.output, found, options, job.workspace)
        return {}

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    run(mapped, {"output": path})


@pytest.fixture
def hall():
    write_mapped("hall/damage/east_polygons.gpkg", "paint loss", [box(0, -100, 100, 0)], 4)
    write_mapped("hall/damage/west_polygons.gpkg", "Paint_loss", [box(0, -100, 50, 0)], 4)
    write_mapped("hall/damage/north_polygons.gpkg", "paint loss", [], 2)
    write_mapped("hall/cracks/east.gpkg", "crack", [LineString([(0, -150), (200, -150)])])
    write_mapped("hall/cracks/north.gpkg", "crack", [])


def test_a_folder_totals_a_building_whose_photographs_share_their_coordinates(hall):
    rows = measured(folder="hall")
    assert figures(rows["east", "Total"]) == (2, 1, 2) and rows["east", "Total"]["share"] == pytest.approx(0.25)
    assert figures(rows["north", "Total"]) == (0, 0, 0)
    assert figures(rows["Total", "paint loss"]) == (2, 1.5, 0)
    assert rows["Total", "Total"]["share"] == pytest.approx(0.15), "the sound wall counts towards the surface"
    assert gpd.read_file("hall/cracks/north.gpkg").empty and gpd.list_layers("hall/cracks/north.gpkg").iloc[0, 1] == (
        "LineString"
    )


def test_the_share_is_that_of_the_class_map(small):
    samples = gpd.read_file(small.samples)
    samples["name"] = np.where(samples["name"] == samples["name"][0], "paint loss", "sound")
    mapped = danqing.map_damage(input=small.photo, samples=samples, output="a.tif", polygons="a.gpkg")
    (wanted,) = [row["share"] for row in mapped["classes"] if row["name"] == "paint loss"]
    assert measured(input="a.gpkg")["Total",]["share"] == pytest.approx(wanted, rel=0.02)
    wide = zones(("wide", box(573_199, 2_781_899, 573_201, 2_781_901)), crs=4543)
    assert measured(input="a.gpkg", zones=wide)["wide", "Total"]["share"] == pytest.approx(wanted, rel=0.02)


def test_the_zones_of_a_building_name_their_images(hall):
    beams = [("beam", f"{image}.jpg", box(0, -50, 200, 0)) for image in ("east", "west", "north")]
    rows = measured(input="hall/**/*.gpkg", zones=zones(*beams, fields=("name", "image"), crs=None))
    assert figures(rows["west", "beam", "Total"]) == (1, 0.25, 0)
    assert rows["Total", "beam", "Total"]["share"] == pytest.approx(0.75 / 3)


def test_layers_on_one_map_are_one_surface_under_its_zones():
    Path("wall").mkdir()
    layer(WALL[:2]).to_file("wall/flaking.shp")
    layer(WALL[2:3]).to_file("wall/detachment.gpkg")
    zones(("wall", box(0, 0, 4, 2))).to_file("wall/zones.gpkg")
    assert figures(measured(folder="wall", zones="wall/zones.gpkg")["Total", "Total"]) == (3, 4, 0)


def test_units_are_never_added(hall):
    layer([("soot", None, box(0, 0, 5, 5))], crs=32650).assign(unit_size="1 px").set_crs(
        None, allow_override=True
    ).pipe(lambda own: Path("hall/loose.geojson").write_text(own.to_json()))
    rows = danqing.measure_condition(folder="hall", output="q.csv")["quantities"]
    totals = {row["area_unit"]: row["area"] for row in rows if row["image"] == row["kind"] == "Total"}
    assert totals == pytest.approx({"m²": 1.5, "px": 25})


def test_names_stay_text_and_figures_are_numbers():
    names = ["=1+1", "#N/A", "起甲"]
    shapes = layer([(name, "@x", box(i, 0, i + 0.5, 1)) for i, name in enumerate(names)])
    for output in ("q.xlsx", "q.csv"):
        danqing.measure_condition(input=shapes, zones=zones(("007", box(0, 0, 3, 1))), output=output)
    heading, *rows = openpyxl.load_workbook("q.xlsx").active.iter_rows()
    assert {cell.data_type for row in rows for cell in row[:2]} == {"s"}
    assert {row[1].value for row in rows} == {*names, "Total"} and rows[0][0].value == "007"
    total = {title.value: cell.value for title, cell in zip(heading, rows[-1], strict=True)}
    assert (total["area"], total["share of the surface"]) == pytest.approx((1.5, 0.5))
    cells = [cell for row in csv.reader(Path("q.csv").read_text("utf-8-sig").splitlines()) for cell in row]
    assert "'=1+1" in cells and not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_mistakes_are_named():
    measure, wall = danqing.measure_condition, layer(WALL)
    refused(measure, "Give either 'input'", output="q.csv")
    refused(measure, "holds no layers", folder=".", output="q.csv")
    refused(measure, "holds no polygons", input=wall, zones=wall[3:], output="q.csv")
    refused(measure, "falls on", input=wall, zones=zones(("far", box(50, 50, 51, 51))), output="q.csv")
    refused(measure, "'zone_field'", input=wall, zones=zones(("a", "b", box(0, 0, 1, 1)), fields="xy"), output="q.csv")
    refused(measure, "another has none", input=wall, lines=layer(WALL[3:4], crs=None), output="q.csv")


def write_surveyed(path, shapes, outline, recorded=True):
    """As `map_damage` records what it has looked at."""
    tags = {SURVEYED_TAG: repr(outline.area)} | ({OUTLINE_TAG: outline.wkt} if recorded else {})
    Path(path).parent.mkdir(exist_ok=True)
    layer([("flaking", None, shape) for shape in shapes]).to_file(path, layer_metadata=tags)
    return path


BAYS = (("seen", box(0, 0, 2, 2)), ("half", box(2, 0, 6, 2)), ("unseen", box(6, 0, 8, 2)))


def test_a_zones_share_is_of_the_part_that_was_looked_at():
    outline = box(0, 0, 4, 2) - box(0, 1, 1, 2)
    rows = measured(input=write_surveyed("a.gpkg", [box(1, 0, 3, 1)], outline), zones=zones(*BAYS))
    shares = [rows[zone, "Total"]["share"] for zone in ("seen", "half", "unseen", "Total")]
    assert shares == pytest.approx([1 / 3, 1 / 4, None, 2 / 7])
    write_surveyed("wall/a.gpkg", [box(1, 0, 3, 1)], outline)
    write_surveyed("wall/b.gpkg", [], box(3, 0, 7, 2))
    rows = measured(folder="wall", zones=zones(*BAYS))
    assert [rows[zone, "Total"]["surface"] for zone in ("half", "unseen", "Total")] == pytest.approx([8, 2, 13])


def test_a_share_is_empty_rather_than_too_low():
    old = write_surveyed("a.gpkg", [box(1, 0, 3, 1)], box(0, 0, 4, 2), recorded=False)
    moved = write_surveyed("b.gpkg", [box(1, 0, 3, 1)], box(50, 0, 54, 2))
    for source in (old, moved):
        rows = measured(input=source, zones=zones(*BAYS))
        assert [rows[zone, "Total"]["share"] for zone in ("half", "Total")] == [None, pytest.approx(0.25)]


def test_sound_polygons_show_what_was_looked_at_only_if_they_reach_the_damage():
    flaking = ("flaking", None, box(3, 0, 4, 2))
    whole = measured(input=layer([flaking, ("sound", None, box(0, 0, 3, 2))]), zones=zones(*BAYS))
    patchy = layer([flaking, ("sound", None, box(0, 0, 1, 1))])
    assert whole["half", "Total"]["share"] == pytest.approx(0.5)
    assert measured(input=patchy, zones=zones(*BAYS))["half", "Total"]["share"] == pytest.approx(0.25)
    assert measured(input=patchy)["Total",]["share"] is None


def test_a_map_of_damage_knows_the_outline_of_what_it_looked_at():
    shapes = np.array([box(0, 0, 2, 1), box(0, 1, 1, 2)])
    legend = [Entry(1, "sound", "#ffffff"), Entry(2, "flaking", "#ff0000")]
    damage = by_kind(Drawing(shapes, np.arange(2), legend, None, Scale(1, 1, "m")), 3)
    assert damage.surface.equals(shapely.union_all(shapes)) and list(damage.geometries) == [shapes[1]]


def test_a_pixel_size_never_overrules_a_true_scale():
    wall, cracks = layer(WALL[:1]), layer([("crack", None, LineString([(0, 0), (300, 0)]))], crs=None)
    refused(danqing.measure_condition, "already has a true scale", input=wall, pixel_size=0.001, output="q.csv")
    assert figures(measured(input=wall, lines=cracks, pixel_size=0.01)["Total",]) == (2, 2, 3)
    assert figures(measured(input=wall, pixel_size=1)["Total",]) == (1, 2, 0)
    assert figures(measured(input=layer(WALL[:1], crs=4326), pixel_size=1)["Total",]) == (1, 2, 0)


@pytest.mark.parametrize("fields", [{"width": 2}, {"宽度(mm)": "2"}, {"w": 2.5, "id": 1}, {"备注": "new"}, {}])
def test_a_field_that_only_describes_is_no_kind_and_no_zone(fields):
    cracks, patch = (
        layer([(shape,)], ()).assign(**fields) for shape in (LineString([(0, 0), (3, 0)]), box(0, 0, 1, 1))
    )
    assert list(measured(input=patch, lines=cracks)) == [("damage",), ("crack",), ("Total",)]
    assert list(measured(input=patch.assign(Schaden="Russ"))) == [("Russ",), ("Total",)]
    assert ("damage", "severe") in measured(input=patch.assign(severity="severe"))
    assert ("1" if "id" in fields else "Zone 1", "Total") in measured(input=patch, zones=patch)


def test_polygons_given_as_lines_are_no_damage():
    refused(danqing.measure_condition, "only polygons", input=layer(WALL), lines=layer(WALL[:1]), output="q.csv")
    assert figures(measured(input=layer(WALL[:1]), lines=layer(WALL[2:]))["Total",]) == (3, 2, 3)


@pytest.mark.parametrize("field", ["damage", "type", "Schaden"])
def test_names_that_number_the_patches_are_no_kinds(field):
    patches = layer([(f"P{x}", box(x, 0, x + 1, 1)) for x in (0, 2, 4)], ("Name",))
    rows = measured(input=patches.assign(**{field: ["flaking", "flaking", "sound"]}))
    assert list(rows) == [("flaking",), ("Total",)] and figures(rows["Total",]) == (2, 2, 0)
    assert ("soot",) in measured(input=patches.assign(Name="soot", **{field: "surface"}))


def test_layers_of_one_picture_must_agree_on_its_scale():
    areas, lines = (layer([row], crs=None).assign(unit_size="0.01 m") for row in (WALL[0], WALL[3]))
    assert figures(measured(input=areas, lines=lines)["Total",]) == (2, 2e-4, 0.03)
    other = lines.assign(unit_size="0.001 m")
    refused(danqing.measure_condition, "disagree about its scale", input=areas, lines=other, output="q.csv")


def test_a_stroke_with_an_inferred_part_is_one():
    parts = [("line", x == 1, LineString([(x, 0), (x + 1, 0)])) for x in (0, 1, 2, 3)]
    strokes = layer(parts, ("name", "inferred"))
    danqing.export_cad(input=strokes, output="s.dxf")
    assert figures(measured(input=strokes)["Total",]) == (2, 0, 4) == figures(measured(input="s.dxf")["Total",])


def test_a_name_is_never_taken_for_a_total():
    rows = measured(input=layer([("total", None, box(0, 0, 2, 1))]), zones=zones(("Total", box(0, 0, 1, 1))))
    assert rows["“Total”", "“total”"]["area"] == 1 and rows["Total", "Total"]["area"] == 2
