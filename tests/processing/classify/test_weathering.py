from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from cubes import NM, chart_cube, colour, grotto, read, write_cube
from danqing.processing.tools.map_weathering import METHODS
from rasterio import Affine
from scenes import PLACE, band, on_map, refused, write_layer, write_raster
from sklearn.decomposition import PCA


def test_auto_is_not_fooled_by_shade_and_has_all_outputs():
    cube, truth, samples = grotto(1)
    outputs = {
        "output": "c.tif",
        "confidence": "s.tif",
        "polygons": "p.gpkg",
        "dxf": "d.dxf",
        "areas": "a.csv",
        "report": "r.html",
    }
    results = danqing.map_weathering(input=write_cube("g.tif", cube), samples=samples, **outputs)
    assert (band("c.tif") == truth).mean() > 0.97
    assert [row["colour"] for row in results["classes"]] == ["#ff0000", "#0000ff", "#00ffff", "#00ff00"]
    assert [row["share"] for row in results["classes"]] == pytest.approx(
        np.bincount(truth.ravel()) / truth.size, abs=0.01
    )
    assert shapely.coverage_is_valid(gpd.read_file("p.gpkg").geometry)
    assert "Feature importance" in Path("r.html").read_text("utf-8")
    assert results["overall_accuracy"] > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_saved_whole_and_ignores_tiles(method):
    cube, truth, samples = grotto(2)
    cube[:, :5, :5] = np.nan
    results = danqing.map_weathering(
        input=write_cube("g.tif", cube), samples=samples, method=method, output="c.tif", model="m.danqing"
    )
    found = band("c.tif")
    assert (found == truth).mean() > (0.4 if method == "delta_e_rf" else 0.65)
    assert (found == 255).sum() == 25
    assert sum(results["importance"].values()) == pytest.approx(1, abs=1e-6)
    assert min(results["importance"].values()) >= 0  # Shuffling noise, or a band that has a twin, costs nothing.
    danqing.apply_model(input="g.tif", model="m.danqing", output="again.tif")
    assert (band("again.tif") == found).all()
    danqing.apply_model(input=write_cube("part.tif", cube[:, :, 300:]), model="m.danqing", output="part-c.tif")
    assert (band("part-c.tif")[:, 12:] == found[:, 312:]).mean() > 0.9999


@pytest.mark.parametrize(
    ("method", "feature"), [("auto", "600 nm"), ("spectrum_rf", "600 nm"), ("pca_rf", "component 2")]
)
def test_the_one_feature_that_tells_the_classes_apart_is_the_most_important(method, feature):
    rng = np.random.default_rng(0)
    cube = 0.4 * rng.uniform(0.9, 1.1, (60, 80)) + rng.normal(0, 0.003, (len(NM), 60, 80))  # Light is component 1.
    cube[NM == 600, :, 40:] += 0.08
    samples = write_layer("s.gpkg", on_map(shapely.box([5, 45], 5, [35, 75], 55)), name=["sound", "salt"])
    values = {"input": write_cube("g.tif", cube.astype("f4")), "samples": samples, "output": "c.tif"}
    importance = danqing.map_weathering(**values, method=method)["importance"]
    assert importance.pop(feature) > 3 * max(importance.values())


def test_a_model_on_other_bands_or_another_scale(small):
    cube, _, samples = grotto(3)
    danqing.map_weathering(
        input=write_cube("g.tif", cube[::2], NM[::2]), samples=samples, output="c.tif", model="m.danqing"
    )
    other, truth, _ = grotto(4)
    values = {"model": "m.danqing", "output": "o.tif"}
    danqing.apply_model(input=write_cube("h.tif", other[::-1], NM[::-1]), **values)
    assert (band("o.tif") == truth).mean() > 0.95
    refused(danqing.apply_model, "lacks, between 400 and 480", input=write_cube("i.tif", other[10:], NM[10:]), **values)
    refused(danqing.apply_model, "Calibrate both", input=write_cube("j.tif", other * 4000), **values)
    refused(danqing.apply_model, "is a colour photograph.*Segment a painting", input=small.photo, **values)


def test_counts_suit_the_default_but_give_no_colour():
    cube, truth, samples = grotto(5)
    values = {
        "input": write_raster("g.tif", (cube.clip(0) * 3000).astype(np.uint16)),
        "samples": samples,
        "output": "c.tif",
    }
    refused(danqing.map_weathering, "raw counts", **values, method="delta_e_pca_rf", wavelengths="400-730")
    danqing.map_weathering(**values)
    assert (band("c.tif") == truth).mean() > 0.96


def test_true_colour_of_the_chart():
    danqing.true_colour(input=write_cube("c.tif", chart_cube()), output="rgb.tif", lab="lab.tif")
    patches = colour.CCS_COLOURCHECKERS["BabelColor Average"]
    expected = colour.XYZ_to_sRGB(colour.xyY_to_XYZ(list(patches.data.values())), patches.illuminant).clip(0, 1) * 255
    assert np.abs(read("rgb.tif")[:, 10::20, 10::20].reshape(3, -1).T - expected).mean() < 2
    assert danqing.colour_difference(input="lab.tif", reference="c.tif", output="d.tif")["mean_difference"] < 1e-4
    danqing.colour_difference(input="rgb.tif", reference="lab.tif", output="d.tif")
    assert np.median(band("d.tif")) < 0.3


def test_principal_components():
    cube = chart_cube()
    results = danqing.principal_components(input=write_cube("c.tif", cube), output="p.tif", table="t.csv")
    expected = PCA(3).fit(spectra := cube.reshape(len(NM), -1).T.astype(float))
    assert results["explained_variance"] == pytest.approx(expected.explained_variance_ratio_, abs=1e-5)
    assert np.allclose(np.abs(read("p.tif").reshape(3, -1).T), np.abs(expected.transform(spectra)), atol=1e-4)


def test_grades_from_a_lab_value_and_from_a_sound_spot():
    lightness = 50 + np.array([0, 1, 2, 4, 8, 20]).repeat(10)
    cube = write_cube("c.tif", np.broadcast_to(((lightness + 16) / 116) ** 3, (len(NM), 30, 60)).astype("f4"))
    spot = write_layer("s.gpkg", on_map([shapely.Point(4, 9)]))
    for reference in ({"reference_lab": "50,0,0"}, {"reference_lab": (50, 0, 0)}, {"reference": spot}):
        results = danqing.colour_difference(
            input=cube, **reference, formula=76, output="d.tif", grades="g.tif", polygons="p.gpkg", report="r.html"
        )
        assert np.allclose(band("d.tif"), lightness - 50, atol=1e-3)
        assert band("g.tif")[0, ::10].tolist() == gpd.read_file("p.gpkg")["class"].tolist() == [1, 2, 3, 4, 5, 6]
        assert [row["area"] for row in results["classes"]] == pytest.approx([3e-4] * 6)
    refused(danqing.colour_difference, "one reference", input=cube, output="x.tif")
    refused(danqing.colour_difference, "three numbers", input=cube, output="x.tif", reference_lab="50,5,1,2")


def test_an_earlier_photograph_on_another_grid(small):
    earlier = small.rgb[:, 20:, 30:].copy()
    earlier[:, 100:120, 100:120] = 255
    before = write_raster("e.tif", earlier, transform=PLACE @ Affine.translation(30, 20))
    danqing.colour_difference(input=small.photo, reference=before, output="d.tif")
    found = band("d.tif")
    assert (np.isnan(found).sum(), (found > 0.01).sum()) == (240 * 420 - earlier[0].size, 400)
    far = write_raster("f.tif", earlier, transform=PLACE @ Affine.translation(9000, 0))
    refused(danqing.colour_difference, "does not overlap", input=small.photo, reference=far, output="x.tif")
