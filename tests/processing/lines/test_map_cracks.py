from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from brushwork import GREEN, Wall, apart, clicks, jagged, traced, wave
from scenes import PLACE, keeps_the_earlier, on_map, refused, write_layer, write_raster

pytestmark = pytest.mark.usefixtures("no_weights")
CRACK, OTHER_CRACK = jagged(20, 280, 30), jagged(20, 280, 125, 1)
INK, OTHER_INK = wave(20, 280, 78, 10), wave(20, 280, 172, 10)


def cracks(photo="wall.tif", **values):
    return traced(photo, "map_cracks", **values)


def mural():
    wall = Wall().paint(INK, 5, strength=1).paint(OTHER_INK, 5, strength=1)
    return wall.paint(CRACK, 2, strength=1).paint(OTHER_CRACK, 2, strength=1)


def test_cracks_side_by_side_have_their_widths_lengths_and_directions():
    wall, widths = Wall(480, 300), (1, 10, 2, 6, 1.5, 3, 4)
    lines = [jagged(20, 280, 70 + 60 * i, i, -0.2) for i in range(len(widths))]
    for line, width in zip(lines, widths, strict=True):
        wall.paint(line, width, strength=1)
    layer = cracks(wall.save())
    assert layer["name"].tolist() == ["crack"] * len(widths)
    layer = layer.iloc[np.argsort(layer.centroid.y)]
    assert 1000 * layer["width"].to_numpy() == pytest.approx(widths, abs=0.3)
    assert 1000 * layer["max_width"].to_numpy() == pytest.approx(widths, abs=0.6)
    assert 1000 * layer["length"].to_numpy() == pytest.approx(shapely.length(lines), rel=0.05)
    assert layer["direction"].to_numpy() == pytest.approx(np.degrees(np.arctan(0.2)), abs=2)


def test_a_fine_crack_that_is_half_filled_keeps_its_width():
    layer = cracks(Wall().paint(CRACK, 3, strength=0.55).save())
    assert layer["width"].tolist() == pytest.approx([0.003], abs=0.0004)


def test_a_crack_that_opens_has_its_greatest_width_and_a_branch_meets_it():
    branch = shapely.LineString([CRACK.interpolate(0.3, True), (110, 80), (105, 100), (130, 150)])
    wall = Wall().paint(CRACK, 3, strength=1).paint(CRACK & shapely.box(200, 0, 260, 99), 7, strength=1)
    layer = cracks(wall.paint(branch, 3, strength=1).save())
    assert len(layer) == 2 and layer.geometry[0].distance(layer.geometry[1]) < 0.2
    assert 1000 * layer.attrs["greatest_width"] == pytest.approx(7, abs=0.5) and layer["width"].max() < 0.0045


def test_widest_leaves_broad_bands_or_takes_them():
    band = wave(20, 580, 250, 20, 600)
    Wall(400, 600).paint(CRACK, 3, strength=1).paint(wave(320, 580, 60), 20, strength=1).save()
    assert len(cracks()) == 2 and apart(cracks(widest=6), CRACK) < 4
    Wall(500, 600).paint(band, 60, strength=1).save()
    assert cracks(widest=120)["width"].tolist() == pytest.approx([0.06], rel=0.1)


def test_a_sound_wall_gives_an_empty_layer_and_says_so():
    layer = cracks(Wall().paint(shapely.Point(90, 90), 8).save(noise=8), dxf="o.dxf", sheet="o.pdf")
    assert layer.empty and {"name", "length", "width", "max_width", "direction"} <= set(layer)
    assert "No cracks were found" in layer.attrs["notes"][0] and layer.attrs["crack_count"] == 0


def test_a_crack_is_whole_across_blocks_whatever_the_tiles_and_ends_at_the_mask():
    line = jagged(900, 1180, 40)
    Wall(80, 1200).paint(line, 3, strength=1).save()
    layer = cracks()
    assert len(layer) == 1 and apart(layer, line) < 2.5
    Path("wall.tif").touch()  # So that nothing is kept from the first run.
    assert cracks(tile_size=64, workers=1).equals(layer)
    part = cracks(mask=write_layer("mask.gpkg", on_map([shapely.box(0, 0, 1000, 80)])))
    assert len(part) == 1 and part.total_bounds[2] == pytest.approx(1000, abs=2)


@pytest.mark.parametrize("marked", [{"crack": CRACK, "sound": INK}, {"完好": INK}])
def test_samples_teach_it_to_leave_painted_lines(marked):
    assert len(cracks(mural().save())) == 4
    layer = cracks(samples=clicks(**marked))
    assert layer["name"].tolist() == ["crack"] * 2 and apart(layer, CRACK | OTHER_CRACK) < 8


@pytest.mark.parametrize("sound", [{}, {"sound": shapely.LineString([(20, 10), (280, 10)])}])
def test_samples_on_one_crack_lose_none_that_runs_another_way_or_is_wider_or_on_other_ground(sound):
    upright = shapely.LineString([(y, x) for x, y in jagged(70, 180, 40, 2).coords])
    wide, on_green = jagged(80, 180, 80, 3, 0.9), jagged(215, 290, 170, 4, -1.2)
    wall = Wall().paint(shapely.box(205, 60, 400, 300), 0, GREEN, 1).paint(wide, 12, strength=1)
    wall.paint(shapely.union_all([CRACK, upright, on_green]), 2, strength=1).save()
    layer = cracks(samples=clicks(crack=CRACK, **sound))
    assert len(layer) == 4 and layer.length.sum() == pytest.approx(cracks().length.sum(), rel=0.03)


def test_each_kind_keeps_its_name():
    layer = cracks(mural().save(), samples=clicks(裂隙=CRACK, scratch=INK))
    assert layer["name"].iloc[np.argsort(layer.centroid.y)].tolist() == ["裂隙", "scratch"] * 2


def test_one_picture_teaches_a_batch():
    Path("photos").mkdir()
    mural().save("photos/a.tif")
    Wall().paint(OTHER_INK, 5, strength=1).paint(OTHER_CRACK, 2, strength=1).save("photos/b.tif")
    values = {"samples": clicks(crack=CRACK, sound=INK), "sampled_image": "photos/a.tif"}
    assert danqing.batch(tool="map_cracks", input="photos", output="out", **values)["done"] == 2
    (line,) = on_map(gpd.read_file("out/b.gpkg").geometry, ~PLACE)
    assert line.hausdorff_distance(OTHER_CRACK) < 8


def test_cracks_are_drawn_and_totalled_as_cracks():
    layer = cracks(Wall().paint(CRACK, 3, strength=1).save(), dxf="o.dxf", sheet="o.pdf", legend="stone")
    assert ezdxf.readfile("o.dxf").query('*[layer=="crack"]') and Path("o.pdf").read_bytes().startswith(b"%PDF")
    danqing.measure_condition(input="lines.gpkg", output="o.csv")
    assert pd.read_csv("o.csv")["length"].max() == pytest.approx(layer.attrs["total_length"], abs=1e-3)


def test_what_cannot_be_used_is_refused():
    given = {"input": mural().save(), "output": "o.gpkg"}
    many = clicks(**{f"kind {i}": wave(20, 280, 20 + 10 * i) for i in range(13)})
    refused(danqing.map_cracks, "13 kinds", samples=many, **given)
    empty = write_raster("empty.tif", np.zeros((3, 40, 40), "u1"), nodata=0)
    refused(danqing.map_cracks, "only no-data", input=empty, output="o.gpkg")
    keeps_the_earlier(danqing.map_cracks, input="wall.tif", output="o.svg")


@pytest.mark.parametrize("shape", [(1, 1), (3, 200)])
def test_a_tiny_picture_has_no_cracks(shape):
    assert cracks(Wall(*shape).save()).empty
