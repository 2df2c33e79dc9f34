from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pytest
import shapely
from brushwork import GOLD, GREEN, INK, PLASTER, RED, WHITE, Wall, apart, clicks, traced, wave
from scenes import PLACE, keeps_the_earlier, on_map, refused, write_layer, write_raster

UPPER, MIDDLE, LOWER = (wave(20, 280, y, 12) for y in (40, 100, 160))


@pytest.mark.parametrize("width", [2, 4, 8, 14, 30])
def test_a_line_of_any_width_is_one_stroke_with_that_width(width):
    size = max(width / 6, 1)
    line = wave(20 * size, 280 * size, 60 * size, 20 * size, 170 * size)
    layer = traced(Wall(int(120 * size), int(300 * size)).paint(line, width).save())
    assert len(layer) == 1 and not layer["inferred"].any()
    assert apart(layer, line) < 0.5 * size + 0.1
    assert layer["width"][0] == pytest.approx(width / 1000, rel=0.15)
    assert layer["length"][0] == pytest.approx(line.length / 1000, rel=0.05) == layer.attrs["total_length"]


def test_strokes_run_through_a_crossing_and_a_loss_which_is_marked():
    across, loss = shapely.LineString([(60, 20), (130, 180)]), MIDDLE.interpolate(0.7, True)
    Wall(ground=GREEN).paint(MIDDLE).paint(across).paint(loss, 20, PLASTER, 1).save()
    layer = traced(dxf="lines.dxf")
    assert layer.attrs["line_count"] == 2 and len(layer) == 3
    (bridge,) = layer[layer["inferred"]].itertuples()
    assert bridge.geometry.distance(loss) < 1 and 12 < bridge.geometry.length < 30
    assert apart(layer[layer["stroke"] == bridge.stroke], MIDDLE) < 1
    assert apart(layer[layer["stroke"] != bridge.stroke], across) < 1
    types = [entity.dxf.linetype for entity in ezdxf.readfile("lines.dxf").query('*[layer=="dark line"]')]
    assert sorted(types.count(one) for one in set(types)) == [1, 3]


def test_a_ring_is_closed_and_a_branch_meets_it():
    ring, branch = shapely.Point(90, 100).buffer(60, 64).exterior, shapely.LineString([(150, 100), (280, 110)])
    layer = traced(Wall().paint(ring).paint(branch).save()).sort_values("length")
    short, long = layer.geometry
    assert long.is_closed and apart(layer[1:], ring) < 0.6 and short.distance(long) < 0.1


@pytest.mark.parametrize("output", ["o.gpkg", "o.shp", "o.geojson", "o.dxf", "o.svg", "o.pdf"])
def test_colour_fields_and_specks_are_no_lines_and_it_says_so(output):
    wall = Wall().paint(shapely.box(150, -9, 400, 400), 0, GREEN, 1).paint(shapely.Point(70, 100), 70, RED, 1)
    wall.paint(shapely.multipoints(40 * np.indices((8, 5)).reshape(2, -1).T + 11), 4)
    results = danqing.trace_lines(input=wall.save(noise=6), output=output)
    assert results["line_count"] == 0 and "No lines were found" in results["notes"][0] and Path(output).exists()
    if output == "o.gpkg":
        assert {"name", "length", "width", "inferred"} <= set(gpd.read_file(output))


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (200, 2), (40, 40)])
def test_a_tiny_or_blank_picture_has_no_lines(shape):
    assert traced(Wall(*shape).save(noise=0), borders=True).empty


def test_no_break_at_the_borders_of_blocks():
    """One line crosses a border, one winds along it, and a ring lies on it."""
    along = shapely.LineString([(1024 + y, x) for x, y in wave(10, 150, 0, 3, 90).coords])
    lines = [wave(700, 1250, 180, 10), along, shapely.Point(1030, 260).buffer(45, 64).exterior]
    wall = Wall(320, 1300).paint(shapely.union_all(lines))
    layer = traced(wall.save())
    assert len(layer) == 3 and layer.length.sum() == pytest.approx(shapely.length(lines).sum(), rel=0.03)
    assert all(min(apart(layer[i : i + 1], line) for i in range(3)) < 1 for line in lines)
    Path("wall.tif").touch()  # So that nothing is kept from the first run.
    assert traced(tile_size=64, workers=1).geometry.equals(layer.geometry)


def test_each_look_takes_its_own_lines():
    Wall(ground=GREEN).paint(UPPER, 3, RED).paint(MIDDLE, 4, WHITE).save()
    assert apart(traced(), UPPER) < 1 and apart(traced(look="light"), MIDDLE) < 1
    Wall(ground=GOLD).emboss(LOWER).save()
    assert apart(traced(look="raised"), LOWER) < 1
    assert apart(traced(samples=clicks(沥粉=LOWER)), LOWER) < 1


def test_a_stated_width_can_enlarge_the_picture():
    curl = shapely.Point(60, 50).buffer(6).exterior
    layer = traced(Wall(100, 120).paint(curl, 1.5).save(), line_width=1.5)
    assert len(layer) == 1 and apart(layer, curl) < 0.5
    assert layer["width"][0] == pytest.approx(0.0015, rel=0.25)


def test_borders_are_drawn_only_where_no_line_is():
    field = shapely.Point(80, 100).buffer(55, 64)
    layer = traced(Wall().paint(field, 0, RED, 1).paint(wave(160, 290, 100), 6).save(), borders=True)
    assert sorted(layer["name"]) == ["border", "dark line"]
    assert apart(layer[layer["name"] == "border"], field.exterior) < 1


def test_samples_teach_kinds_which_are_found_on_other_grounds_too():
    lines = {name: (wave(20, 280, y, 8), wave(320, 580, y, 8)) for name, y in (("ink", 40), ("红", 100), ("gold", 160))}
    wall = Wall(200, 600, GREEN).paint(shapely.box(300, -9, 700, 300), 0, (90, 110, 160), 1)
    for pair, colour in zip(lines.values(), (INK, RED, GOLD), strict=True):
        wall.paint(shapely.union_all(pair), 4, colour)
    layer = traced(wall.save(), samples=clicks(**{name: pair[0] for name, pair in lines.items()}))
    assert len(layer) == 6
    for name, pair in lines.items():
        own = layer[layer["name"] == name]
        assert all(min(apart(own[i : i + 1], line) for i in range(2)) < 1 for line in pair)
    assert len(traced(samples=clicks(红=lines["红"][0]))) == 2


@pytest.mark.parametrize("clicked", [2.5, 20])
def test_samples_on_one_line_lose_none_that_is_found_without_them(clicked):
    others = [wave(20, 480, y, 8, 300) for y in (110, 170, 230, 290)]
    first = wave(20, 480, 45, 8, 300)
    wall = Wall(330, 500).paint(first, clicked, strength=1)
    wall.paint(shapely.union_all(others), 22.5 - clicked, strength=0.5).save()
    layer = traced(samples=clicks(ink=first))
    assert layer.attrs["line_count"] == 5 and layer.length.sum() == pytest.approx(5 * first.length, rel=0.05)
    assert sorted(1000 * layer["width"]) == pytest.approx(sorted([clicked, *[22.5 - clicked] * 4]), rel=0.2)


@pytest.mark.parametrize("with_ink", [True, False])
def test_samples_named_sound_teach_what_to_leave(with_ink):
    rng, x = np.random.default_rng(0), np.arange(20, 281, 6)
    cracks = [shapely.LineString(np.c_[x, y + rng.normal(0, 0.8, len(x))]) for y in (70, 130)]
    Wall().paint(shapely.union_all([UPPER, LOWER]), 5).paint(shapely.union_all(cracks), 1.5).save()
    assert traced().attrs["line_count"] == 4
    layer = traced(samples=clicks(sound=cracks[0], **{"ink": UPPER} if with_ink else {}))
    assert len(layer) == 2 and (layer["width"] > 0.004).all()


def test_a_rough_path_or_two_ends_give_that_one_line():
    faint, bold = wave(20, 280, 100, 30), shapely.LineString([(30, 30), (270, 170)])
    Wall().paint(faint, 3, strength=0.25).paint(bold, 5).paint(wave(20, 280, 170, 5)).save()
    corners = np.array(faint.coords)[np.linspace(0, 299, 9).astype(int)] + np.resize([[1, 3], [-1, -3]], (9, 2))
    rough = write_layer("rough.gpkg", on_map([shapely.LineString(corners)]))
    layer = traced(guides=rough)
    assert layer.attrs["line_count"] == 1 and apart(layer, faint) < 4  # Closer than that, the two lines merge.
    ends = write_layer("ends.gpkg", on_map(shapely.points([(32, 29), (269, 172)])))
    assert apart(traced(guides=ends), bold) < 1.5
    odd = write_layer("odd.gpkg", on_map(shapely.points([(32, 29)])))
    refused(danqing.trace_lines, "odd number of points", input="wall.tif", guides=odd, output="o.gpkg")


def test_a_rough_path_over_bare_wall_is_all_inferred():
    layer = traced(
        Wall().save(noise=1), guides=write_layer("rough.gpkg", on_map([shapely.LineString([(30, 30), (200, 90)])]))
    )
    assert layer["inferred"].all() and layer.attrs["inferred_length"] > 0.15


def test_a_path_that_is_tiny_or_masked_out_gives_nothing():
    paths = [shapely.LineString([(30, 30), (31, 30)]), shapely.LineString([(200, 30), (290, 150)])]
    mask = write_layer("mask.gpkg", on_map([shapely.box(0, 0, 100, 200)]))
    assert traced(Wall().save(), guides=write_layer("rough.gpkg", on_map(paths)), mask=mask).empty


def test_lines_keep_inside_the_extent_and_the_mask():
    Wall().paint(UPPER).paint(LOWER).save()
    area = shapely.box(50, 0, 250, 100) - shapely.box(140, 0, 150, 100)
    layer = traced(mask=write_layer("mask.gpkg", on_map([area])))
    assert layer.within(area.buffer(0.01)).all()
    assert layer.length.sum() == pytest.approx((UPPER & area).length, rel=0.1)
    (west, north), (east, south) = PLACE @ (100, 110), PLACE @ (300, 200)
    assert apart(traced(extent=(west, east, south, north)), LOWER & shapely.box(100, 110, 300, 200)) < 1


def test_one_picture_teaches_a_batch():
    Path("photos").mkdir()
    Wall(ground=GREEN).paint(UPPER, 4, GOLD).paint(MIDDLE).save("photos/a.tif")
    Wall(ground=GREEN).paint(LOWER, 4, GOLD).paint(UPPER).save("photos/b.tif")
    values = {"samples": clicks(gold=UPPER), "sampled_image": "photos/a.tif", "dxf": "yes"}
    assert danqing.batch(tool="trace_lines", input="photos", output="out", **values)["done"] == 2
    layer = gpd.read_file("out/b.gpkg")
    assert layer["name"].tolist() == ["gold"] and on_map(layer.geometry, ~PLACE)[0].distance(LOWER) < 1
    assert Path("out/b_dxf.dxf").exists()


def test_what_cannot_be_used_is_refused():
    given = {"input": Wall().paint(UPPER).save(noise=1), "output": "o.gpkg"}
    refused(danqing.trace_lines, "No line was found under the samples of 'ink'", samples=clicks(ink=LOWER), **given)
    many = clicks("many.gpkg", **{f"kind {i}": UPPER for i in range(13)})
    refused(danqing.trace_lines, "13 kinds", samples=many, **given)
    empty = write_raster("empty.tif", np.zeros((3, 50, 50), "u1"), nodata=0)
    refused(danqing.trace_lines, "only no-data", input=empty, output="o.gpkg")
    refused(
        danqing.trace_lines,
        "only no-data",
        input=empty,
        output="o.gpkg",
        samples=clicks(ink=shapely.LineString([(0, 9), (40, 9)])),
    )
    keeps_the_earlier(danqing.trace_lines, input="wall.tif", output="o.svg")


@pytest.mark.parametrize("tool", ["trace_lines", "map_cracks"])
def test_width_is_measured_across_the_line_on_oblong_pixels(tool):
    rgb = np.random.default_rng(0).normal(190, 2, (3, 80, 200))
    rgb[:, 38:42, 10:190] = 30
    photo = write_raster("p.tif", rgb.astype(np.uint8), transform=PLACE @ PLACE.scale(1, 3))
    getattr(danqing, tool)(input=photo, output="l.gpkg")
    assert gpd.read_file("l.gpkg")["width"].tolist() == pytest.approx([0.012], rel=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_no_part_of_an_unbroken_line_along_a_guide_is_inferred(seed):
    line = wave(50, 750, 100, 25, 440)
    Wall(200, 800).paint(line, 4.5, strength=0.9).save(seed=seed)
    layer = traced(guides=write_layer("g.gpkg", on_map([shapely.LineString(np.array(line.coords)[[0, 150, -1]])])))
    assert apart(layer, line) < 1 and not layer["inferred"].any()
