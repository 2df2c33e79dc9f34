"""Every click counts, unsampled paint is unknown, and a model suits the next photograph."""

import danqing
import numpy as np
import pytest
import shapely
from danqing.algorithms.demo_beam import draw_beam
from danqing.processing.classify.model_file import load_model
from scenes import NAMES, ROOT, band, on_map, refused, write_layer, write_raster
from scipy import ndimage

UNKNOWN = 254


def without(scene, name):
    kept = NAMES[scene.labels] != name
    labels = scene.labels[kept]
    return write_layer("s.gpkg", on_map(scene.clicks[kept]), name=NAMES[labels], **{"class": labels})


@pytest.mark.parametrize("name", NAMES)
def test_a_paint_that_nobody_sampled_is_unknown(small, name):
    small.segment(samples=without(small, name))
    unknown, own = band("classes.tif") == UNKNOWN, NAMES[small.truth] == name
    pieces, _ = ndimage.label(own, np.ones((3, 3)))
    patches = own & (np.bincount(pieces.ravel())[pieces] >= 60)  # Smaller ones may pass for flecks.
    assert unknown[patches].mean() > 0.8 and unknown[~own].mean() < 0.02


def test_unknown_can_be_turned_off(small):
    assert small.segment(samples=without(small, "red"), unknown=False)["class_count"] == 8
    assert band("classes.tif").max() < 9


def test_a_wrong_click_is_pointed_out_holds_at_its_own_place_and_spoils_nothing(beam, small):
    labels = beam.labels.copy()
    wrong = np.flatnonzero(NAMES[labels] == "blue")[:2]
    labels[wrong] = NAMES.tolist().index("red")
    samples = write_layer("s.gpkg", on_map(beam.clicks), name=NAMES[labels], **{"class": labels})
    results = beam.segment(samples=samples, model="m.danqing")
    found = band("classes.tif")
    assert (found[beam.rows, beam.columns] == labels).all()
    assert (found != beam.truth).sum() < (beam.classes != beam.truth).sum() + 600
    (note,) = results["notes"]
    place = on_map(beam.clicks[wrong])[0]
    assert "their class: 2." in note and f"'red' at {place.x:.3f}, {place.y:.3f} looks like 'blue'" in note

    danqing.apply_model(input=beam.photo, model="m.danqing", output="again.tif")
    assert (band("again.tif") == found).all()
    other = draw_beam(1200, 400, seed=7)  # The same pattern in the same place, which must not inherit the spots.
    danqing.apply_model(input=write_raster("o.tif", other.rgb), model="m.danqing", output="other.tif")
    places = beam.rows[wrong], beam.columns[wrong]
    assert (band("other.tif")[places] == other.truth[places]).all()


def test_a_long_stroke_teaches_all_the_looks_that_it_passes(no_weights):
    """The stroke crosses a dozen narrow stripes of other colours, of which 60 of its pixels would miss half."""
    rng = np.random.default_rng(0)
    rgb = np.empty((3, 80, 960))
    rgb[:, :40], rgb[:, 40:] = np.array([200, 160, 70])[:, None, None], np.array([40, 60, 140])[:, None, None]
    for left in range(40, 960, 80):
        rgb[:, :40, left : left + 12] = rng.uniform((120, 40, 0), (255, 255, 120))[:, None, None]
    strokes = on_map([shapely.LineString([(0, y), (960, y)]) for y in (20.5, 60.5)])
    photo = write_raster("p.tif", (rgb + rng.normal(0, 2, rgb.shape)).clip(0, 255).astype(np.uint8))
    danqing.segment_painting(input=photo, samples=write_layer("s.gpkg", strokes, name=["a", "b"]), output="c.tif")
    assert (band("c.tif")[:36] == 1).mean() > 0.985


@pytest.mark.parametrize("gains", [(1.5, 1, 0.5), (0.7, 0.9, 1.3), (0.5, 0.5, 0.5)])
def test_another_white_balance_is_allowed_for(beam, gains):
    cast = (beam.rgb * np.array(gains)[:, None, None]).clip(0, 255).astype(np.uint8)
    results = danqing.apply_model(input=write_raster("o.tif", cast), model=beam.results["model"], output="c.tif")
    assert (band("c.tif") == beam.classes).mean() > 0.98
    assert "times as strong" in results["notes"][0]


def test_a_view_of_one_paint_is_not_turned_into_another(beam):
    field = np.median(beam.rgb[:, NAMES[beam.truth] == "green"], 1)[:, None, None] + np.zeros((90, 90))
    photo = write_raster("o.tif", field.astype(np.uint8))
    assert not danqing.apply_model(input=photo, model=beam.results["model"], output="c.tif")["notes"]
    assert (NAMES[band("c.tif")] == "green").all()


def test_grey_stone_is_no_beam_until_it_is_sampled(beam):
    relief = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(150, 200)), 8)
    photo = write_raster("o.tif", (np.interp(relief, (-0.1, 0.1), (60, 150)) + np.zeros((3, 1, 1))).astype(np.uint8))
    values = {"input": photo, "model": beam.results["model"], "output": "c.tif"}
    results = danqing.apply_model(**values)
    assert (band("c.tif") == UNKNOWN).all() and results["mean_confidence"] == 0 and "right model" in results["notes"][0]
    danqing.apply_model(**values, samples=write_layer("s.gpkg", on_map([shapely.box(9, 9, 190, 140)]), name=["stone"]))
    assert (band("c.tif") == 9).mean() > 0.95


def test_extra_samples_extend_a_model_in_another_light(beam, small):
    beam.segment(samples=without(beam, "red"), model="m.danqing")
    cast = write_raster("o.tif", (small.rgb * np.array([0.9, 1, 0.7])[:, None, None]).astype(np.uint8))
    reds = write_layer("x.gpkg", on_map(small.clicks[NAMES[small.labels] == "red"]), name=["red"] * 15)
    results = danqing.apply_model(
        input=cast, model="m.danqing", samples=reds, extended_model="x.danqing", output="c.tif"
    )
    names = {row["class"]: row["name"] for row in results["classes"]}
    assert (np.vectorize(names.get)(band("c.tif")) == NAMES[small.truth]).mean() > 0.96
    danqing.apply_model(input=cast, model="x.danqing", output="again.tif")
    assert (band("again.tif") == band("c.tif")).all()
    danqing.apply_model(input=beam.photo, model="x.danqing", output="first.tif")
    assert (np.vectorize(names.get)(band("first.tif")) == NAMES[beam.truth]).mean() > 0.97
    assert len(load_model("m.danqing").legend) == len(names) - 1


def test_which_models_take_extra_samples(small):
    stored = ROOT / "tests" / "stored" / "format_1"
    values = {"input": small.photo, "output": "c.tif"}
    refused(
        danqing.apply_model, "method auto", **values, model=stored / "photo-missa_svm.danqing", samples=small.samples
    )
    refused(
        danqing.apply_model, "needs extra", **values, model=stored / "photo-auto.danqing", extended_model="x.danqing"
    )
    one = write_layer("x.gpkg", on_map(small.clicks[:1]), name=["patch"])
    results = danqing.apply_model(**values, model=stored / "photo-auto.danqing", samples=one)
    assert band("c.tif")[small.rows[0], small.columns[0]] == results["classes"][-1]["class"]


def test_a_wrong_polygon_does_not_outvote_the_clicks(small):
    depth = ndimage.distance_transform_edt(NAMES[small.truth] == "blue")
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    wrong = shapely.Point(column, row).buffer(min(depth.max() - 2, 12))
    samples = write_layer("s.gpkg", on_map([*small.clicks, wrong]), name=[*NAMES[small.labels], "red"])
    results = small.segment(samples=samples)
    classes = {row["name"]: row for row in results["classes"]}
    assert "'red' at" in results["notes"][0] and int(classes["red"]["colour"][1:3], 16) > 100
    assert (band("classes.tif") == classes["blue"]["class"])[depth > 0].mean() > 0.9


def test_a_click_inside_a_rough_polygon_counts():
    rgb = np.zeros((3, 60, 60), np.uint8) + np.array([170, 40, 35], np.uint8)[:, None, None]
    rgb[:, 20:28, 20:28] = 225
    samples = write_layer("s.gpkg", on_map([shapely.box(0, 0, 60, 60), shapely.Point(24, 24)]), name=["red", "white"])
    danqing.segment_painting(input=write_raster("p.tif", rgb), samples=samples, output="c.tif")
    assert ((band("c.tif") == 2) == (rgb[0] == 225)).all()


def test_an_extra_sample_overrules_a_wrong_click_but_has_no_place_in_a_batch(small):
    names = NAMES[small.labels]
    wrong = np.flatnonzero(names == "blue")[:1]
    names[wrong] = "red"
    assert small.segment(samples=write_layer("s.gpkg", on_map(small.clicks), name=names), model="m.danqing")["notes"]
    spotted = band("classes.tif")
    values = {"model": "m.danqing", "samples": write_layer("x.gpkg", on_map(small.clicks[wrong]), name=["blue"])}
    danqing.apply_model(input=small.photo, output="c.tif", **values)
    square = np.s_[small.rows[wrong[0]] - 1 :, small.columns[wrong[0]] - 1 :]
    assert (band("c.tif")[square][:3, :3] != spotted[square][1, 1]).all()
    with pytest.raises(danqing.UserError, match="could not be done"):
        danqing.batch(tool="apply_model", input=small.photo, output="results", **values)


def test_suggested_samples_keep_the_users_codes(small):
    samples = write_layer("s.gpkg", on_map(small.clicks), name=NAMES[small.labels], **{"class": 10 * small.labels + 10})
    danqing.suggest_samples(input=small.photo, samples=samples, output="more.gpkg")
    assert [row["class"] for row in small.segment(samples="more.gpkg")["classes"]] == [*range(10, 100, 10), UNKNOWN]


def test_much_unknown_paint_is_told_and_widens_the_interval(small):
    commonest = max(small.results["classes"], key=lambda row: row["share"])["name"]
    results = small.segment(samples=without(small, commonest), report="r.html")
    unknown = results["classes"][-1]["share"]
    assert unknown > 0.2 and f"{100 * unknown:.0f}% of the map is like none" in str(results["notes"])
    assert results["accuracy_low"] < 1 - 0.9 * unknown


def test_typical_samples_of_a_busy_picture_leave_its_shade_known(no_weights):
    rng = np.random.default_rng(0)
    paints = np.array([(190, 140, 80), (60, 130, 100), (170, 40, 40), (120, 60, 200)])
    truth = rng.integers(3, size=(40, 60)).repeat(4, 0).repeat(4, 1)
    truth[100:150, 20:70] = 3
    light = np.interp(np.arange(240), (120, 240), (1, 0.6))[:, None] * rng.uniform(0.9, 1.1, (160, 240, 1))
    photo = write_raster("p.tif", (paints[truth] * light).astype("u1").transpose(2, 0, 1))
    rows, columns = 4 * rng.integers((0, 0), (24, 30), (60, 2)).T + 2
    samples = write_layer("s.gpkg", on_map(shapely.points(columns, rows)), name=NAMES[truth[rows, columns]])
    danqing.segment_painting(input=photo, samples=samples, output="o.tif")
    is_unknown = band("o.tif") == 254
    assert is_unknown[truth < 3].mean() < 0.01 and is_unknown[truth == 3].mean() > 0.95


def test_one_class_with_a_colour_leaves_the_others_theirs_and_added_classes_differ(small):
    given = np.where(small.labels == 0, "#d7191c", None)
    samples = write_layer("s.gpkg", on_map(small.clicks), name=NAMES[small.labels], colour=given)
    added = write_layer("c.gpkg", on_map(shapely.box([10, 40], 10, [30, 60], 30)), name=["repair", "stain"])
    results = small.segment(samples=samples, corrections=added)
    colours, plain = ({row["name"]: row["colour"] for row in own["classes"]} for own in (results, small.results))
    assert {name: colours[name] for name in plain} == plain | {NAMES[0]: "#d7191c"}
    results = danqing.classify_pigments(input=small.photo, samples=samples, corrections=added, output="o.tif")
    assert len({entry["colour"] for entry in results["classes"]}) == len(results["classes"])
