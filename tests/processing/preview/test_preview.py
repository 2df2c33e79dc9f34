"""A view of a map is a part of the very map that a whole run gives."""

import danqing
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import NAMES, PLACE, band, on_map, refused, textured_wall, wall_clicks, write_layer, write_raster


def extent(left, top, right, bottom):
    (west, north), (east, south) = PLACE @ (left, top), PLACE @ (right, bottom)
    return west, east, south, north


@pytest.fixture(scope="module")
def corrected(beam):
    """The options of a run with corrections, and its map."""
    shapes = on_map([shapely.box(900, 100, 1100, 160), shapely.LineString([(0, 0), (1200, 400)])])
    values = {"input": beam.photo, "samples": beam.samples}
    values["corrections"] = write_layer(beam.folder / "mended.gpkg", shapes, name=["repair", NAMES[2]])
    whole = band(danqing.segment_painting(**values, output=beam.folder / "mended.tif")["output"])
    return values | {"cache": str(beam.folder / "cache")}, whole


@settings(max_examples=8)
@given(st.integers(0, 1100), st.integers(0, 390), st.integers(1, 700), st.integers(1, 400))
def test_any_view_has_the_pixels_of_the_whole_map(corrected, left, top, width, height):
    values, whole = corrected
    results = danqing.preview_map(**values, extent=extent(left, top, left + width, top + height), output="v.tif")
    assert results["exact"] and np.array_equal(band("v.tif"), whole[top : top + height, left : left + width])


def test_a_draft_is_coarser_and_nearly_the_same(corrected):
    values, whole = corrected
    results = danqing.preview_map(**values, draft=True, doubts=5, output="v.tif")
    with rasterio.open("v.tif") as draft, rasterio.open(values["input"]) as photo:
        assert draft.width < 1200 and np.allclose(draft.bounds, photo.bounds, rtol=0, atol=1e-6)
        assert (draft.read(1, out_shape=whole.shape) == whole).mean() > 0.9
    assert not results["exact"] and len(results["doubts"]) == 5
    assert [one["name"] for one in results["classes"]] == [*NAMES, "unknown", "repair"]


def test_with_context_a_draft_does_not_wait_and_the_view_is_exact(no_weights):
    rgb, truth = textured_wall(120, 1300)
    values = {"input": write_raster("p.tif", rgb), "samples": wall_clicks(truth)}
    danqing.segment_painting(**values, output="whole.tif")
    view = values | {"cache": "cache", "extent": extent(950, 20, 1250, 110), "output": "v.tif"}
    assert danqing.preview_map(**view, draft=True)["context"] is None
    assert danqing.preview_map(**view)["context"] == "filter_bank"
    assert (band("v.tif") == band("whole.tif")[20:110, 950:1250]).all()
    assert danqing.preview_map(**view, draft=True)["context"] == "filter_bank"
    assert (band("v.tif") == band("whole.tif")[20:110, 950:1250]).mean() > 0.9


def test_damage_is_that_of_map_damage(small):
    names = np.where(small.labels == small.labels.max(), "paint loss", "sound")
    values = {"input": small.photo, "samples": write_layer("s.gpkg", on_map(small.clicks), name=names), "min_area": 9}
    danqing.map_damage(**values, output="whole.tif")
    results = danqing.preview_map(**values, subject="damage", output="v.tif")
    assert (band("v.tif") == band("whole.tif")).all() and results["classes"][0]["name"] == "sound"


def test_nothing_that_was_kept_outlives_a_change_of_the_photograph_or_the_samples(small):
    values = {"input": "p.tif", "cache": "cache", "output": "v.tif"}
    for rgb, labels in ((small.rgb, small.labels), (small.rgb // 2, small.labels), (small.rgb // 2, 8 - small.labels)):
        write_raster("p.tif", rgb)
        values["samples"] = write_layer("s.gpkg", on_map(small.clicks), **{"class": labels})
        colours = [one["sampled_colour"] for one in danqing.preview_map(**values)["classes"]]
        assert (band("v.tif")[small.rows, small.columns] == labels).all()
        first = np.median(rgb[:, small.rows, small.columns][:, labels == 0], 1)
        assert np.abs(first - list(bytes.fromhex(colours[0][1:]))).max() < 5


def test_a_view_that_is_overtaken_gives_up(corrected):
    class Overtaken(danqing.Feedback):
        def is_overtaken(self):
            return True

    refused(danqing.preview_map, "Stopped", **corrected[0], output="v.tif", feedback=Overtaken())


def test_a_region_is_what_a_correction_point_recolours(beam):
    """The first runs the length of the beam, far beyond what is looked at first."""
    values = {"input": beam.photo, "samples": beam.samples}
    points = write_layer("p.gpkg", on_map(shapely.points([(600.5, 4.5), (610.5, 4.5), (-9, 0)])), name=["new"] * 3)
    results = danqing.outline_region(**values, points=points, output="r.gpkg")
    regions = gpd.read_file("r.gpkg")
    assert results["polygon_count"] == 1 and any("not on the map: 1" in note for note in results["notes"])
    assert regions["name"].item() == NAMES[beam.classes[4, 600]] and regions.is_valid.all()
    assert np.ptp(regions.total_bounds[::2]) > 0.3
    regions.assign(name="new").to_file("shape.gpkg")
    by_point, by_shape = (band(beam.segment(corrections=name)["output"]) for name in (points, "shape.gpkg"))
    assert (by_point == by_shape).all() and (by_shape != beam.classes).any()
    refused(danqing.outline_region, "points only", **values, points="shape.gpkg", output="x.gpkg")
