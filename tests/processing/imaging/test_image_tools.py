from pathlib import Path

import danqing
import numpy as np
import pytest
import rasterio
import shapely
from danqing.algorithms.filters.morphology import remove_flecks
from scenes import band, on_map, refused, write_layer, write_raster
from skimage import measure


def test_denoise_removes_flecks_and_keeps_edges_type_and_mask():
    clean = np.full((2, 40, 1100), 1000, np.uint16)
    clean[:, 10:30, 1000:1050], clean[:, :, :5] = 3000, 0
    dirty = clean.copy()
    dirty[:, 20, 1023], dirty[:, 5, 500] = 10, 9000
    danqing.denoise(input=write_raster("p.tif", dirty, nodata=0), output="d.tif")
    with rasterio.open("d.tif") as result:
        assert (result.read() == clean).all()
        assert (result.dtypes[0], (result.dataset_mask() == 0).sum()) == ("uint16", 200)


def test_denoise_shows_no_seam(beam):
    danqing.denoise(input=beam.photo, output="d.tif")
    assert (band("d.tif") == remove_flecks(beam.rgb[:1], np.ones(beam.truth.shape, bool))[0]).mean() > 0.9999


def test_denoise_gives_an_extent_the_pixels_that_it_gives_the_whole(beam):
    danqing.denoise(input=beam.photo, output="whole.tif")
    west, south, east, north = on_map([shapely.box(300, 100, 1100, 300)])[0].bounds
    danqing.denoise(input=beam.photo, output="part.tif", extent=(west, east, south, north))
    assert (band("part.tif") == band("whole.tif")[100:300, 300:1100]).all()


def test_superpixels_are_numbered_once_and_follow_the_paint(beam):
    results = danqing.superpixels(input=beam.photo, output="s.tif", mosaic="m.tif")
    superpixels = band("s.tif").astype(int)
    assert measure.label(superpixels, connectivity=1).max() == superpixels.max() == results["count"]
    assert np.abs(band("m.tif") - beam.rgb[0].astype(int)).mean() < 9
    assert danqing.superpixels(input=beam.photo, output="s.tif", step=20, compactness=100)["count"] == pytest.approx(
        1200, rel=0.15
    )


def test_assess_accuracy_counts_every_pixel():
    classes = write_raster("c.tif", np.repeat([[0] * 6 + [5] * 3 + [255]], 10, 0).astype(np.uint8), nodata=255)
    samples = write_layer(
        "s.gpkg", on_map([shapely.box(0, 0, 5, 10), shapely.box(5, 0, 10, 10)]), code=[0, 5], kind=["a", "b"]
    )
    results = danqing.assess_accuracy(input=classes, samples=samples, class_field="code", report="r.html")
    assert results["confusion_matrix"] == [[50, 0], [10, 30]]
    assert [results[name] for name in ("overall_accuracy", "average_accuracy", "kappa")] == pytest.approx(
        [8 / 9, 0.875, 10 / 13]
    )
    assert results["precision"] == pytest.approx([5 / 6, 1])
    assert "88.9%" in Path("r.html").read_text("utf-8")
    refused(danqing.assess_accuracy, "none of the map's", input=classes, samples=samples, class_field="kind")


def test_assess_accuracy_matches_names_and_knows_training_samples(small):
    results = danqing.assess_accuracy(input=small.results["output"], samples=small.samples)
    assert results["overall_accuracy"] > 0.95
    assert "flatter" in results["notes"][0]
