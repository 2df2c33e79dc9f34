"""Classes that colour cannot tell apart, with the real pretrained network and without it."""

from pathlib import Path

import danqing
import numpy as np
import pytest
import safetensors.numpy
import shapely
from danqing.algorithms.classification.registry import METHODS, PAINTING
from danqing.processing.classify import describing
from danqing.processing.classify.model_file import load_model
from danqing.processing.framework.kept import Kept
from rasterio import Affine
from scenes import PLACE, band, on_map, refused, textured_wall, wall_clicks, write_layer, write_raster
from scipy import ndimage


def segmented(rgb, truth, **values):
    return danqing.segment_painting(
        input=write_raster("p.tif", rgb), samples=wall_clicks(truth), output="c.tif", **values
    )


def test_the_network_tells_textures_apart_and_thin_lines_survive(monkeypatch, tmp_path):
    rgb, truth = textured_wall()
    results = segmented(rgb, truth, model="m.danqing", report="r.html")
    found = band("c.tif")
    assert load_model("m.danqing").classifier.context.extractor == "dinov2" and not results["notes"]
    assert (found == truth).mean() > 0.93
    assert (found[truth == 3] == 3).mean() > 0.95 and (truth[found == 3] == 3).mean() > 0.95
    assert results["accuracy_low"] < (found == truth).mean() < results["accuracy_high"]

    monkeypatch.setattr(describing, "_tokens", Kept(1))
    danqing.apply_model(input="p.tif", model="m.danqing", output="again.tif", workers=1)
    assert (band("again.tif") == found).all()

    other, its_truth = textured_wall(seed=1)
    cast = (other * np.array([1.15, 1, 0.6])[:, None, None]).astype(np.uint8)
    danqing.apply_model(input=write_raster("next.tif", cast), model="m.danqing", output="next_classes.tif")
    assert (band("next_classes.tif") == its_truth).mean() > 0.9

    monkeypatch.setenv("DANQING_WEIGHTS", str(tmp_path / "none"))
    refused(danqing.apply_model, "pretrained network.*set-up", input="p.tif", model="m.danqing", output="c.tif")


def test_flat_paint_never_pays_for_the_network(small, monkeypatch):
    monkeypatch.setattr(describing, "find_tokens", None)
    small.segment(model="m.danqing", report="r.html")
    assert load_model("m.danqing").classifier.context is None


def test_without_weights_a_filter_bank_serves_and_the_user_is_told_once(no_weights):
    rgb, truth = textured_wall()
    results = segmented(rgb, truth, model="m.danqing", report="r.html")
    assert (band("c.tif") == truth).mean() > 0.9
    assert len([note for note in results["notes"] if "set-up" in note]) == 1
    assert not danqing.apply_model(input="p.tif", model="m.danqing", output="again.tif")["notes"]
    assert (band("again.tif") == band("c.tif")).all()


def test_blocks_leave_no_seam_and_an_extent_changes_nothing(no_weights):
    rgb, truth = textured_wall(120, 1300)
    segmented(rgb, truth, model="m.danqing")
    found, classifier = band("c.tif"), load_model("m.danqing").classifier
    ready = classifier.in_context(next(reversed(describing._tokens._values.values())))
    whole = ready.label(np.pad(rgb, ((0, 0), (16, 16), (16, 16))), np.pad(truth > 0, 16), (-16, -16)).labels
    assert (whole[16:-16, 16:-16] + 1 == found)[:, 990:1060].mean() > 0.995
    (west, north), (east, south) = PLACE @ (1000, 30), PLACE @ (1100, 90)
    danqing.apply_model(input="p.tif", model="m.danqing", output="part.tif", extent=(west, east, south, north))
    assert (band("part.tif") == found[30:90, 1000:1100]).all()


def test_tokens_keep_their_true_size_at_another_resolution(no_weights):
    rgb, truth = textured_wall()
    segmented(rgb, truth, model="m.danqing")
    finer = write_raster("f.tif", ndimage.zoom(rgb, (1, 2, 2), order=1), transform=PLACE @ Affine.scale(0.5))
    danqing.apply_model(input=finer, model="m.danqing", output="f_classes.tif")
    assert (band("f_classes.tif")[::2, ::2] == truth).mean() > 0.88


def test_extra_samples_add_a_class_to_a_model_with_context(no_weights):
    rgb, truth = textured_wall()
    segmented(rgb, truth, model="m.danqing")
    rgb[:, 5:40, 110:160], truth[5:40, 110:160] = np.array([170, 40, 40])[:, None, None], 4
    patch = write_layer("x.gpkg", on_map([shapely.box(115, 10, 150, 30)]), name=["repair"])
    danqing.apply_model(input=write_raster("n.tif", rgb), model="m.danqing", samples=patch, output="n_classes.tif")
    found = band("n_classes.tif")
    assert (found[truth == 4] == 4).mean() > 0.97 and (found == truth).mean() > 0.88


def test_a_context_whose_arrays_do_not_fit_is_damage(no_weights):
    segmented(*textured_wall(), model="m.danqing")
    arrays = safetensors.numpy.load(Path("m.danqing").read_bytes())
    for name in (name for name in arrays if name.startswith("context/")):
        with pytest.raises((ValueError, LookupError)):
            METHODS[PAINTING]["auto"].restore(arrays | {name: arrays[name][:-1]}, 3, 4)
