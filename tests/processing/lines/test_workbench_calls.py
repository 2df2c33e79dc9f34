"""What the workbench asks of both tools: one line from two clicks, corrections, and the lines of a view."""

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from brushwork import GREEN, WHITE, Wall, apart, clicks, jagged, traced, wave
from danqing.processing.lines.canvas import Canvas
from PIL import Image
from scenes import PLACE, on_map, refused, write_layer, write_raster

pytestmark = pytest.mark.usefixtures("no_weights")
both = pytest.mark.parametrize("tool", ["trace_lines", "map_cracks"])
UPPER, LOWER, ACROSS = wave(20, 280, 50, 10), wave(20, 280, 150, 10), shapely.LineString([(200, 15), (215, 100)])


def wall():
    return Wall().paint(shapely.union_all([UPPER, LOWER, ACROSS]), 4, strength=1).save()


def corrections(*named, path="corrections.gpkg"):
    names, shapes = zip(*named, strict=True)
    return write_layer(path, on_map(shapes), name=list(names))


def extent_of(left, top, right, bottom):
    (west, north), (east, south) = PLACE @ (left, top), PLACE @ (right, bottom)
    return west, east, south, north


@both
def test_two_clicks_follow_a_half_circle_past_a_straighter_line(tool):
    arc = shapely.LineString([(150 - 90 * np.cos(turn), 150 - 90 * np.sin(turn)) for turn in np.linspace(0, np.pi, 99)])
    Wall().paint(arc, 3, strength=0.6).paint(wave(20, 280, 185, 4), 5, strength=1).save()
    layer = traced(tool=tool, guides=write_layer("ends.geojson", on_map([shapely.LineString([(63, 148), (238, 151)])])))
    assert len(layer) == 1 and apart(layer, arc) < 1.2


def test_a_followed_crack_keeps_its_corners_and_takes_the_nearest_sample_s_name():
    stairs = shapely.LineString([(40, 160), (100, 160), (100, 110), (170, 110), (170, 60), (250, 60)])
    Wall().paint(stairs, 3, strength=1).save()
    ends = write_layer("ends.gpkg", on_map(shapely.points([(42, 162), (249, 57)])))
    layer = traced(tool="map_cracks", guides=ends, samples=clicks(crack=wave(20, 280, 10, 2), joint=stairs))
    assert layer["name"].tolist() == ["joint"] and apart(layer, stairs) < 2.5
    assert layer["width"][0] == pytest.approx(0.003, rel=0.15)


@both
@pytest.mark.parametrize("path", ["c.gpkg", "c.geojson"])
def test_polygons_erase_and_rename_just_what_they_hold_and_the_later_wins(tool, path):
    areas = {
        "完好": shapely.box(100, 120, 140, 200),
        "old": shapely.box(0, 120, 200, 200),
        "new": shapely.box(0, 120, 60, 200),
    }
    layer = traced(wall(), tool, corrections=corrections(*areas.items(), path=path))
    assert sorted(layer[layer["name"] == "old"].explode().bounds[["minx", "maxx"]].round(2).to_numpy().tolist()) == [
        [60, 100],
        [140, 200],
    ]
    assert layer[layer["name"] == "new"].total_bounds[2] == pytest.approx(60)
    assert layer.length.sum() == pytest.approx(traced(tool=tool).length.sum() - (LOWER & areas["完好"]).length, abs=1)


@both
def test_a_drawn_line_replaces_the_one_that_it_runs_along_but_not_one_that_it_crosses(tool):
    drawn = shapely.affinity.translate(wave(120, 280, 50, 10).simplify(0.5), 0, 1)
    before = traced(wall(), tool)
    layer = traced(tool=tool, corrections=corrections(("first", drawn), ("mine", drawn)))
    (mine,) = layer[layer["name"].isin(["first", "mine"])].itertuples()
    assert mine.name == "mine" and mine.geometry.hausdorff_distance(drawn) < 0.1
    assert mine.width == pytest.approx(0.004, rel=0.15)
    assert layer.length.sum() == pytest.approx(before.length.sum(), abs=8)
    assert ACROSS.within(layer[layer["name"] != "mine"].union_all().buffer(3))


@both
def test_a_point_or_a_line_named_sound_erases_and_outlasts_samples(tool):
    erasing = corrections(("sound", ACROSS.centroid), ("sound", UPPER), ("crack", shapely.Point(5, 5)))
    for values in ({}, {"samples": clicks(crack=UPPER)}):
        layer = traced(wall(), tool, corrections=erasing, **values)
        assert len(layer) == 1 and apart(layer, LOWER) < 1


def test_a_drawn_line_is_measured_in_its_own_ink_and_is_inferred_over_bare_wall():
    Wall(ground=GREEN).paint(UPPER, 6, WHITE).save(noise=1)
    layer = traced(corrections=corrections(("white", UPPER), ("lost", LOWER))).set_index("name")
    assert layer["inferred"].to_dict() == {"white": False, "lost": True}
    assert layer["width"]["white"] == pytest.approx(0.006, rel=0.15)


@both
def test_empty_layers_and_corrections_outside_the_extent_change_nothing(tool):
    gpd.GeoDataFrame({"name": []}, geometry=[], crs=4543).to_file("empty.gpkg")
    view = {"tool": tool, "extent": extent_of(0, 0, 300, 110)}
    plain = traced(wall(), **view)
    assert traced(samples="empty.gpkg", corrections="empty.gpkg", **view).equals(plain)
    assert traced(corrections=corrections(("x", LOWER), ("sound", LOWER.buffer(5))), **view).equals(plain)
    elsewhere = corrections(("x", shapely.affinity.translate(LOWER, 9000)))
    refused(getattr(danqing, tool), "falls on the raster", input="wall.tif", corrections=elsewhere, output="o.gpkg")


@both
@pytest.mark.parametrize("taught", [False, True])
def test_a_view_has_the_lines_of_the_whole_and_reads_only_near_it(tool, taught, monkeypatch):
    lines = [jagged(20, 280, 40), jagged(900, 1200, 30, 1), jagged(980, 1120, 70, 2), jagged(2200, 2400, 50, 3)]
    pixels = Wall(100, 2500).paint(shapely.union_all(lines), 3, strength=1).pixels()
    values = {"tool": tool, "samples": clicks(crack=lines[0]) if taught else None}
    box = shapely.box(950, 10, 1150, 90)
    part = traced(write_raster("a.tif", pixels), extent=extent_of(*box.bounds), **values)
    whole = traced(write_raster("b.tif", pixels), **values)
    assert part.length.sum() > 330 and part.union_all().hausdorff_distance(whole.union_all() & box) < 0.15
    windows, view = [], Canvas.view
    monkeypatch.setattr(Canvas, "view", lambda canvas, window: windows.append(window) or view(canvas, window))
    assert apart(traced("a.tif", extent=extent_of(2150, 0, 2450, 100), **values), lines[3]) < 4
    assert windows and min(window.col_off for window in windows) > 1900
    write_raster("a.tif", np.concatenate([pixels[..., :2100], pixels[..., 1500:1900]], 2))
    assert traced("a.tif", extent=extent_of(2150, 0, 2450, 100), **values).empty


def guided(tool, *paths):
    guides = write_layer("guides.gpkg", on_map(list(map(shapely.LineString, paths))))
    return getattr(danqing, tool)(input="wall.tif", guides=guides, output="o.gpkg")


def test_a_guide_gives_only_the_crack_that_is_seen_along_it():
    crack = wave(20, 200, 150, 4)
    Wall().paint(crack, 5, strength=1).save()
    beside = guided("map_cracks", [(50, 105), (170, 105)], [(100, 30), (160, 30)], [(900, 10), (990, 10)])
    assert beside["crack_count"] == 0
    assert "No crack was seen along 2" in str(beside["notes"]) and "that is traced: 1." in str(beside["notes"])
    too_far = guided("map_cracks", [crack.coords[0], (280, 150)])
    assert too_far["total_length"] == pytest.approx(crack.length / 1000, rel=0.05)
    assert "only in part" in str(too_far["notes"])


@both
def test_a_guide_that_ends_on_the_corners_of_pixels_works_both_ways(tool):
    line = wave(20, 280, 150, 9)
    photo = "plain.png"
    with Image.open(Wall().paint(line, 3, strength=1).save()) as wall:
        wall.save(photo)
    for shares in np.random.default_rng(0).uniform((0, 0.6), (0.4, 1), (8, 2)):
        ends = shapely.get_coordinates(shapely.line_interpolate_point(line, shares, normalized=True)).round()
        for path in (ends, ends[::-1]):
            guides = write_layer("g.gpkg", [shapely.LineString(path * (1, -1))], crs=None)
            length = getattr(danqing, tool)(input=photo, guides=guides, output="o.gpkg")["total_length"]
            assert length == pytest.approx(np.ptp(shares) * line.length, rel=0.1)


@both
def test_no_stretch_along_guides_counts_twice(tool):
    line = wave(20, 200, 150, 4)
    Wall().paint(line, 4, strength=1).save()
    start, middle, end = (line.interpolate(share, normalized=True).coords[0] for share in (0, 0.5, 1))
    for paths in ([[start, end], [end, middle]], [[start, middle, end, middle, start]]):
        length = guided(tool, *paths)["total_length"]
        west, _, east, _ = gpd.read_file("o.gpkg").total_bounds
        assert length > 0.08 and length == pytest.approx(east - west, rel=0.1)
