"""References whose headers differ from the scene's."""

import danqing
import numpy as np
import pandas as pd
import pytest
from cubes import listed, read, write_envi
from scenes import refused

NM = np.linspace(400, 700, 7)
SCALE = "reflectance scale factor = 4095"


def frame(stem, count, header="", dtype="<i2"):
    write_envi(stem, np.full((7, 6, 8), count), f"wavelength = {listed(NM)}\n{header}", dtype=dtype)
    return f"{stem}.hdr"


def capture(**others):
    usual = {"input": frame("s", 1200), "white": frame("w", 2200), "dark": frame("d", 200), "output": "r.tif"}
    return usual | others


def assert_half(**others):
    danqing.calibrate_reflectance(**capture(**others))
    assert read("r.tif") == pytest.approx(0.5, abs=1e-5)


@pytest.mark.parametrize("header", [SCALE, f"data gain values = {listed(NM)}\ndata offset values = {listed(NM)}"])
@pytest.mark.parametrize(("name", "count"), [("input", 1200), ("white", 2200), ("dark", 200)])
def test_a_scale_in_only_one_header(name, count, header):
    assert_half(**{name: frame("x", count, header)})


def test_floats_beside_scaled_counts():
    scene = frame("x", 1200, SCALE)
    assert_half(input=scene, white=frame("y", 2200 / 4095, dtype="<f4"))
    refused(danqing.calibrate_reflectance, "both headers", **capture(input=scene, white=frame("y", 2200, dtype="<f4")))


@pytest.mark.parametrize("levels", [(11.5, 21.5, 1.5), (0.5, 0.9, 0.1)], ids=["faint counts", "scaled already"])
def test_a_dark_frame_is_scaled_as_the_scene_is(levels):
    counts = dict(zip(("input", "white", "dark"), levels, strict=True))
    assert_half(**{name: frame(name, count, SCALE, "<f4") for name, count in counts.items()})


@pytest.mark.parametrize("key", ["tint", "shutter"])
def test_stated_exposures_are_allowed_for(key):
    assert_half(input=frame("x", 1200, f"{key} = 20"), white=frame("y", 1200, f"{key} = 10.0"))
    assert_half(input=frame("x", 1200, f"{key} = 20"))


def test_another_gain_is_refused():
    values = capture(input=frame("x", 1200, "gain = 0"), white=frame("y", 2200, "gain = 6"))
    refused(danqing.calibrate_reflectance, "gain of 6", **values)


def test_the_whites_table_must_hold_one_spectrum():
    pd.DataFrame({"nm": NM, "SRT-50": 0.5, "SRT-99": 0.99}).to_csv("both.csv", index=False)
    refused(danqing.calibrate_reflectance, "holds 2 spectra", **capture(white_spectrum="both.csv"))
    pd.DataFrame({"nm": NM, "SRT-50": 0.5}).to_csv("one.csv", index=False)
    assert_half(white=frame("y", 1200), white_spectrum="one.csv")
