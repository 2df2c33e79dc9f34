from pathlib import Path

import danqing
import numpy as np
import pandas as pd
import pytest
import shapely
from cubes import CHART, NM, chart_cube, colour, read, waves, write_cube
from danqing.algorithms.colour.colorimetry import encoded, lab_of, linear, srgb_to_xyz, xyz_weights
from danqing.algorithms.colour.difference import delta_e
from danqing.processing.tools.reconstruct_reflectance import METHODS
from scenes import on_map, refused, write_layer, write_raster
from scipy import ndimage

CUBE, LAMP = chart_cube(), np.linspace(1500, 3500, len(NM))[:, None, None]


def counts(name, values):
    return write_cube(name, values.round().clip(0, 4095).astype(np.uint16))


def outline(turned=False):
    return write_layer("chart.gpkg", on_map([shapely.box(0, 0, *((80, 120) if turned else (120, 80)))]))


def test_bands_are_registered_to_a_fraction_of_a_pixel():
    rng, centre = np.random.default_rng(0), np.array([150, 300])
    first, second = (ndimage.gaussian_filter(np.sign(waves(rng, (300, 600), 5)), 1) for _ in range(2))
    truth = np.stack([2000 + 600 * (np.cos(turn) * first + np.sin(turn) * second) for turn in np.linspace(0, 3, 7)])
    Path("bands").mkdir()
    for i, band in enumerate(truth):
        zoom, shift = 1 + 0.002 * (i - 3), rng.uniform(-4, 4, 2) * (i != 3)
        seen = ndimage.affine_transform(band, (zoom, zoom), centre * (1 - zoom) + shift, mode="nearest")
        write_raster(f"bands/{400 + 50 * i}nm.tif", (seen + rng.normal(0, 10, seen.shape)).astype(np.uint16))
    results = danqing.stack_bands(input="bands", output="c.tif")
    for found, band in zip(read("c.tif"), truth, strict=True):
        inner = np.s_[10:-10, 10:-10]
        slopes = np.stack([slope[inner].ravel() for slope in np.gradient(band)], 1)
        assert np.hypot(*np.linalg.lstsq(slopes, (found - band)[inner].ravel())[0]) < 0.2
        assert np.abs(found - band)[inner].mean() < 20
    assert 2 < results["largest_shift"] < 8


@pytest.mark.parametrize("kind", ["frames", "lines", "panel"])
def test_reflectance_from_references(kind):
    y, x = np.indices((80, 120))
    light = LAMP * {"frames": 1 - (x + y) / 500, "lines": 1 - x / 400, "panel": np.ones(x.shape)}[kind]
    dark, scene, rows = np.broadcast_to(100 + x % 7, CUBE.shape), CUBE.copy(), 80 if kind == "frames" else 9
    scene[:, :10, :10], scene[5, 50, 50] = 0.9, 9
    white = {"white": counts("w.tif", (0.9 * light + dark)[:, :rows])}
    if kind == "panel":
        white = {"panel": write_layer("p.gpkg", on_map([shapely.box(1, 1, 9, 9)]))}
    values = {
        "input": counts("s.tif", scene * light + dark),
        "dark": counts("d.tif", dark[:, :rows]),
        "white_reflectance": 0.9,
    }
    assert danqing.calibrate_reflectance(**values, **white, output="r.tif")["masked_pixels"] == 1
    scene[:, 50, 50] = np.nan
    assert np.allclose(read("r.tif"), scene, atol=0.002, equal_nan=True)


def test_wrong_references():
    values = {"input": counts("s.tif", CUBE * LAMP + 100), "output": "r.tif"}
    white, dark = counts("w.tif", 0 * CUBE + LAMP), counts("d.tif", 0 * CUBE + 100)
    refused(danqing.calibrate_reflectance, "not swapped", **values, white=dark, dark=white)
    refused(danqing.calibrate_reflectance, "saturated", **values, white=counts("b.tif", 0 * CUBE + 9999))
    refused(danqing.calibrate_reflectance, "other bands", **values, white=write_cube("o.tif", CUBE[:9], NM[:9]))
    refused(danqing.calibrate_reflectance, "one white reference", **values)


@pytest.mark.parametrize("method", METHODS)
def test_reflectance_is_reconstructed_from_a_chart_either_way_up(method):
    camera = np.exp(-(((NM - np.linspace(420, 700, 6)[:, None]) / 35) ** 2))
    seen = np.einsum("cb,byx->cyx", camera, np.rot90(CUBE, axes=(1, 2))) * 500
    results = danqing.reconstruct_reflectance(
        input=write_raster("s.tif", seen.astype("f4")),
        samples=outline(True),
        method=method,
        output="r.tif",
        validation="v.csv",
    )
    error = np.sqrt(np.mean((read("r.tif")[2:] - np.rot90(CUBE, axes=(1, 2))) ** 2))
    assert error < 0.04
    assert 0.005 < results["rmse"] == pytest.approx(pd.read_csv("v.csv")["rmse"].min())
    assert danqing.describe_raster(input="r.tif")["wavelengths"] == list(range(380, 731, 10))


def test_a_chart_of_ones_own_with_labelled_patches():
    pd.DataFrame(CHART[:18], [f"P{i}" for i in range(18)], NM).to_csv("t.csv")
    rows, columns = np.divmod(np.arange(18), 6)
    points = on_map(shapely.points(20 * columns + 10, 20 * rows + 10))
    values = {
        "input": write_raster("s.tif", CUBE[::4]),
        "chart": "t.csv",
        "output": "r.tif",
        "method": "pseudo_inverse",
    }
    danqing.reconstruct_reflectance(**values, samples=write_layer("p.gpkg", points, name=[f"p{i}" for i in range(18)]))
    assert np.abs(read("r.tif") - CUBE).mean() < 0.01
    refused(
        danqing.reconstruct_reflectance,
        "does not look like",
        **values,
        samples=write_layer("p.gpkg", points, name=np.roll(np.arange(1, 19), 5)),
    )


def test_two_dates_in_different_light_agree_after_calibration():
    camera = colour.MSDS_CAMERA_SENSITIVITIES["Nikon 5100 (NPL)"][NM].T
    others = np.sqrt(CHART * np.roll(CHART, 7, 0))
    scene = np.concatenate([CUBE, chart_cube(others)], 1)
    for name, lamp, gain, contrast in (("a", "D65", 0.8, 1), ("b", "D50", 0.45, 1.15)):
        response = camera * colour.SDS_ILLUMINANTS[lamp][NM] / (camera @ colour.SDS_ILLUMINANTS["D65"][NM])[:, None]
        photo = (255 * encoded((gain * np.einsum("cb,byx->cyx", response, scene)) ** contrast)).round().astype(np.uint8)
        results = danqing.calibrate_colour(
            input=write_raster(f"{name}.tif", photo), samples=outline(), output=f"{name}c.tif"
        )
        found = lab_of(srgb_to_xyz(), linear(read(f"{name}c.tif") / 65535))
        assert delta_e(lab_of(xyz_weights(NM), scene), found)[80:].mean() < 1.5
        assert results["delta_e"] < results["delta_e_before"] / 3
    before, after = (
        danqing.colour_difference(input=f"a{c}.tif", reference=f"b{c}.tif", output="d.tif")["mean_difference"]
        for c in ("", "c")
    )
    assert (before > 10, after < 1) == (True, True)


@pytest.mark.parametrize("method", ["spectral", "mnf"])
def test_spectral_noise_is_reduced(method):
    noisy = CUBE + np.random.default_rng(0).normal(0, 0.03, CUBE.shape).astype("f4")
    danqing.denoise(input=write_cube("n.tif", noisy), method=method, output="d.tif")
    assert (read("d.tif") - CUBE).std() < 0.7 * 0.03
    assert danqing.describe_raster(input="d.tif")["wavelengths"] == NM.tolist()


def test_a_charts_table_may_run_down_the_columns():
    pd.DataFrame(CHART[np.arange(24).reshape(4, 6).T.ravel()], columns=NM).to_csv("t.csv")
    danqing.reconstruct_reflectance(
        input=write_raster("s.tif", CUBE[::4]),
        samples=outline(),
        chart="t.csv",
        method="pseudo_inverse",
        output="r.tif",
    )
    assert np.abs(read("r.tif") - CUBE).mean() < 0.01


def test_noisy_bands_that_are_already_registered_do_not_drift():
    rng = np.random.default_rng(0)
    signal = np.sign(waves(rng, (70, 90), 4)) * np.hanning(120)[:, None, None] ** 2
    cube = write_raster("c.tif", (signal + rng.normal(0, 0.05, signal.shape)).astype("f4"))
    assert danqing.stack_bands(input=cube, output="s.tif")["largest_shift"] < 0.7
