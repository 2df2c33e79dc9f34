import sys
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import safetensors.numpy
import shapely
from cubes import read, write_cube
from danqing.processing.framework.methods import PLAIN_METHODS
from paints import BANDS, PIGMENTS, board, mural, spectra, table
from scenes import band, on_map, refused, write_layer, write_raster
from scipy import ndimage


def scores(path, truth):
    """The share right of the sampled pigments, and the share of the other that is unknown."""
    found = band(path)
    return (found == truth)[truth < 7].mean(), (found == 254)[truth == 7].mean()


def test_auto_keeps_thin_lines_and_owns_up_to_the_unknown():
    cube, truth, samples = mural(1)
    outputs = {"output": "c.tif", "confidence": "s.tif", "polygons": "p.gpkg", "dxf": "d.dxf", "report": "r.html"}
    results = danqing.classify_pigments(input=cube, samples=samples, **outputs)
    right, unknown = scores("c.tif", truth)
    assert right > 0.985 and unknown > 0.9
    assert (band("c.tif") == truth)[9::40].mean() > 0.95
    assert band("s.tif")[truth == 7].mean() < 0.1 < 0.8 < band("s.tif")[truth < 7].mean()
    assert set(gpd.read_file("p.gpkg")["name"]) == {*PIGMENTS[:7], "unknown"}
    red, green, blue = bytes.fromhex(results["classes"][1]["colour"][1:])
    assert green > max(red, blue)
    assert results["overall_accuracy"] > 0.95
    danqing.classify_pigments(input=cube, samples=samples, output="all.tif", unknown=False, model="m.danqing")
    danqing.apply_model(input=cube, model="m.danqing", output="again.tif")
    assert band("all.tif").max() == 6 and (band("again.tif") == band("all.tif")).all()


@pytest.mark.parametrize(("noise", "shade"), [(0, 0), (0, 0.3), (0.03, 0.1), (0.005, 0.4)])
def test_auto_at_any_noise_and_shade(noise, shade):
    cube, truth, samples = mural(2, noise=noise, shade=shade)
    danqing.classify_pigments(input=cube, samples=samples, output="c.tif")
    right, unknown = scores("c.tif", truth)
    assert right > 0.97 and unknown > 0.8


def test_counts_without_wavelengths_and_one_point_a_class():
    cube, truth, samples = mural(3)
    layer = gpd.read_file(samples).drop_duplicates("class")
    layer.set_geometry(layer.centroid).to_file("points.gpkg")
    raw = write_raster("raw.tif", (3000 * read(cube) + 200).astype("uint16"))
    results = danqing.classify_pigments(input=raw, samples="points.gpkg", output="c.tif", report="r.html")
    assert scores("c.tif", truth)[0] > 0.95
    assert "overall_accuracy" not in results


@pytest.mark.parametrize(("own", "other"), [(19, 19), (19, 100), (100, 16), (16, 19)])
def test_from_a_board_to_a_mural_under_another_camera(own, other):
    cube, samples = board(np.linspace(400, 940, own))
    danqing.classify_pigments(input=cube, samples=samples, output="b.tif", model="m.danqing")
    assert (band("b.tif") == np.arange(7).repeat(20)).all()
    cube, truth, _ = mural(4, np.linspace(400, 940, other))
    danqing.apply_model(input=cube, model="m.danqing", output="c.tif")
    right, unknown = scores("c.tif", truth)
    assert right > 0.97 and unknown > 0.8


def test_an_overlap_of_two_pigments_is_a_class():
    pure = spectra(BANDS)
    paints, truth = np.array([pure[0], (pure[0] + pure[4]) / 2, pure[4]]), np.tile([0, 1, 2, 0], (30, 1)).repeat(15, 1)
    cube = paints.T[:, truth] + np.random.default_rng(0).normal(0, 0.01, (len(BANDS), *truth.shape))
    points = on_map(shapely.points(np.repeat([7, 22, 37], 4), np.tile([4, 11, 18, 25], 3)))
    samples = write_layer("s.gpkg", points, **{"class": np.repeat([0, 1, 2], 4)})
    danqing.classify_pigments(input=write_cube("o.tif", cube.astype("f4"), BANDS), samples=samples, output="c.tif")
    assert (band("c.tif") == truth).mean() > 0.995


@pytest.mark.parametrize("method", PLAIN_METHODS)
def test_every_plain_method_is_saved_whole_and_ignores_tiles(method):
    cube, truth, samples = mural(5, shape=(140, 600))
    danqing.classify_pigments(input=cube, samples=samples, method=method, output="c.tif", model="m.danqing")
    right, unknown = scores("c.tif", truth)
    assert right > 0.7 and unknown > 0.8
    danqing.apply_model(input=cube, model="m.danqing", output="again.tif")
    assert (band("again.tif") == band("c.tif")).all()
    danqing.apply_model(input=cube, model="m.danqing", output="part.tif", extent="573200.1,573200.55,2781899.9,2781900")
    assert (band("part.tif") == band("c.tif")[:100, 100:550]).all()


@pytest.mark.parametrize("tool", ["classify_ssjf", "classify_attention_vit"])
def test_the_networks_learn_and_show_their_loss(tool):
    class Watching(danqing.Feedback):
        def progress(self, share, doing):
            seen.add(doing)

    (cube, truth, samples), seen = mural(6), set()
    values = {"input": cube, "samples": samples, "epochs": 5, "feedback": Watching()}
    getattr(danqing, tool)(**values, output="c.tif", model="m.danqing", report="r.html")
    right, unknown = scores("c.tif", truth)
    assert right > 0.93 and unknown > 0.8
    assert any(text.startswith("Epoch 5, loss") for text in seen)
    danqing.apply_model(input=cube, model="m.danqing", output="again.tif", workers=1)
    assert (band("again.tif") == band("c.tif")).all()


def test_a_network_is_seeded_and_can_be_cancelled():
    class Cancelling(danqing.Feedback):
        def progress(self, share, doing):
            if "Epoch" in doing:
                raise KeyboardInterrupt

    cube, samples = board()
    values = {"input": cube, "samples": samples, "output": "c.tif", "schedule": "paper", "epochs": 2}
    with pytest.raises(KeyboardInterrupt):
        danqing.classify_ssjf(**values, feedback=Cancelling())
    assert not Path("c.tif").exists()
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        danqing.classify_ssjf(**values, seed=seed, model=name)
    a, b, c = (safetensors.numpy.load_file(name)["network.joint.0.weight"] for name in "abc")
    assert (a == b).all() and (a != c).any()


def test_without_torch_the_networks_say_how_to_add_it(monkeypatch):
    cube, samples = board()
    values = {"input": cube, "samples": samples, "output": "c.tif"}
    danqing.classify_pigments(**values, method="lstm", epochs=1, model="m.danqing")
    monkeypatch.setitem(sys.modules, "torch", None)
    refused(danqing.classify_ssjf, r"danqing\[networks\]", **values)
    refused(danqing.apply_model, r"danqing\[networks\]", input=cube, model="m.danqing", output="c.tif")
    assert danqing.classify_pigments(**values)["class_count"] == 8


def test_a_model_that_does_not_fit_or_is_damaged():
    cube, samples = board()
    danqing.classify_pigments(input=cube, samples=samples, output="c.tif", model="m.danqing")
    short = write_cube("short.tif", read(cube)[:10], BANDS[:10])
    refused(danqing.apply_model, "lacks, between 700 and 940", input=short, model="m.danqing", output="c.tif")
    Path("cut.danqing").write_bytes(Path("m.danqing").read_bytes()[:-9])
    refused(danqing.apply_model, "damaged", input=cube, model="cut.danqing", output="c.tif")
    refused(danqing.map_concentration, "Apply a model", input=cube, model="m.danqing", output="c.tif")


def test_match_library_by_pixel_and_by_region():
    cube, truth, samples = mural(7)
    nm = np.arange(380, 1001, 5)
    shades = np.concatenate([spectra(nm)[:7] ** power for power in (1, 0.8)])
    library = table("l.csv", shades, nm, name=[f"{name}--{shade}" for shade in (1, 2) for name in PIGMENTS[:7]])
    outputs = {"output": "c.tif", "runner_up": "second.tif", "matches": "m.csv", "report": "r.html"}
    danqing.match_library(input=cube, library=library, **outputs)
    assert (band("c.tif") == truth + 1)[truth < 7].mean() > 0.85
    assert (band("c.tif") == 254)[truth == 7].mean() > 0.8
    assert np.median(band("second.tif")[truth == 2]) == 4
    assert Path("r.html").read_text("utf-8").count("<svg") == 8
    danqing.match_library(input=cube, library=library, regions=samples, **outputs)
    found = pd.read_csv("m.csv")
    assert len(found) == 56 and (found["name"] == found["best"]).all()
    assert (found["best"] != found["runner_up"]).all()
    raw = write_cube("raw.tif", (3000 * read(cube)).astype("int16"), BANDS)
    refused(danqing.match_library, "raw counts", input=raw, library=library, output="c.tif")
    refused(
        danqing.match_library, "too few bands", input=cube, library=table("i.csv", shades, nm + 600), output="c.tif"
    )


def test_compare_methods():
    cube, truth, samples = mural(8)
    reference = write_raster("truth.tif", truth.astype("uint8"), nodata=7)
    values = {"input": cube, "samples": samples, "report": "r.html", "repeats": 2}
    results = danqing.compare_methods(**values, methods="auto, MDC, lstm", epochs=1, reference=reference, table="t.csv")
    auto, mdc, _ = results["methods"]
    assert auto["map_accuracy"] > 0.97 and auto["overall_accuracy"] >= mdc["overall_accuracy"]
    assert auto["rmse"] < mdc["rmse"] and auto["psnr"] > mdc["psnr"] and 1 > auto["ssim"] > mdc["ssim"]
    assert "blocks" in results["accuracy_method"] and len(pd.read_csv("t.csv")) == 3
    assert Path("r.html").read_text("utf-8").count("<img") == 5
    assert "flatter" in danqing.compare_methods(**values, methods="sam", split="random")["accuracy_method"]
    refused(danqing.compare_methods, "It takes: all, auto", **values, methods="auto,magic")
    moved = write_raster("moved.tif", truth[1:].astype("uint8"), transform=rasterio.Affine.scale(2))
    refused(danqing.compare_methods, "same pixels", **values, reference=moved)


def test_dust_does_not_turn_a_pigment_into_its_paler_likeness():
    cube, truth, _ = mural(7)
    pale = spectra(BANDS)[:5] ** 0.85 * np.linspace(0.95, 1.05, len(BANDS))
    names = [*PIGMENTS, *(f"like {name}" for name in PIGMENTS[:5])]
    values = {"input": cube, "library": table("l.csv", np.r_[spectra(BANDS), pale], BANDS, name=names)}
    right, inside = {}, (ndimage.minimum_filter(truth, 3) == ndimage.maximum_filter(truth, 3)) & (truth < 5)
    for measure in ("auto", "sam"):
        danqing.match_library(**values, output="c.tif", measure=measure)
        right[measure] = (band("c.tif") == truth + 1)[inside].mean()
    assert right["auto"] > 0.85 and 1 - right["auto"] < (1 - right["sam"]) / 2


def test_a_model_of_a_sound_cube_maps_one_with_a_dead_band():
    cube, truth, samples = mural(1, np.arange(400, 941, 20), noise=0.003)
    danqing.classify_pigments(input=cube, samples=samples, output="c.tif", model="m.danqing")
    values = read(cube)
    values[9] = 0
    danqing.apply_model(input=write_cube("d.tif", values, np.arange(400, 941, 20)), model="m.danqing", output="c.tif")
    assert scores("c.tif", truth)[0] > 0.98


def test_a_band_that_is_zero_nearly_everywhere_is_kept():
    values = read(mural(1)[0])
    values[3], values[3, 1, 1] = 0, 0.5
    assert danqing.describe_raster(input=write_cube("d.tif", values, BANDS))["wavelengths"] == BANDS.tolist()


def test_an_earlier_model_that_learnt_from_a_band_of_zeros_gives_the_same_map(monkeypatch):
    cube, _, samples = mural(1)
    values = read(cube)
    values[:2] = 0
    cube = write_cube("d.tif", values, BANDS)
    with monkeypatch.context() as earlier:
        earlier.setattr("danqing.processing.images.cube.dead_bands", lambda _, bands, __: bands < 0)
        danqing.classify_pigments(input=cube, samples=samples, output="a.tif", model="m.danqing")
    with safetensors.safe_open("m.danqing", "numpy") as file:
        header = {key: value for key, value in file.metadata().items() if key != "zero_bands"}
    safetensors.numpy.save_file(safetensors.numpy.load_file("m.danqing"), "old.danqing", header)
    danqing.apply_model(input=cube, model="old.danqing", output="b.tif")
    assert (band("a.tif") == band("b.tif")).all()
    danqing.classify_pigments(input=mural(1)[0], samples=samples, output="a.tif", model="m.danqing")
    refused(danqing.apply_model, "lacks, between 400 and 430", input=cube, model="m.danqing", output="b.tif")
