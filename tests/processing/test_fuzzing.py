"""The project's own parsers, on damaged files and odd text: each reads what it is given, or refuses it in words."""

import os
from contextlib import suppress
from pathlib import Path

import danqing
import numpy as np
import pytest
from cubes import listed, write_cube
from hypothesis import example, given, settings
from hypothesis import strategies as st
from paints import VISIBLE, spectra
from scenes import write_raster

TRIES = settings(max_examples=int(os.environ.get("DANQING_FUZZ", "100")))
ODD = [
    *(
        "",
        " ",
        "0",
        "-1",
        "1",
        "2",
        "6",
        "1.5",
        "1,5",
        "1e99",
        "1e-99",
        "1e999",
        "9" * 25,
        "nan",
        "inf",
        "-0",
        "٣",
        "²",
    ),
    *("{", "}", "{}", "{ 1 }", "=", ",", ";", "\t", "\n", '"', "\0", "%", "|", "+", "nm", "红", "*", "400", "400-400"),
]
EDITS = st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(ODD) | st.text(max_size=3)), min_size=1, max_size=3)
NM = VISIBLE[::5]
HEADER = (
    "ENVI \n samples = 4 \n lines = 3 \n bands = 7 \n header offset = 0 \n data type = 2 \n interleave = bil \n "
    "byte order = 0 \n reflectance scale factor = 1000 \n data ignore value = -1 \n bbl = { 1 , 1 , 1 , 1 , 1 , 1 , 1 "
    "} \n "
    "data gain values = { 1 , 1 , 1 , 1 , 1 , 1 , 1 } \n data offset values = { 0 , 0 , 0 , 0 , 0 , 0 , 0 } \n "
    "map info = { UTM , 1 , 1 , 500 , 900 , 0.1 , 0.1 , 48 , North , WGS-84 } \n "
    f"wavelength = {{ {' , '.join(map(str, NM))} }}"
)
ROWS = [["name", "concentration", "composition", *NM]] + [
    [f"s{i}", i / 2, "a+b", *row] for i, row in enumerate(spectra(NM)[:3].round(3))
]
POINTS = "column , row , x (mm) , y , enable \n 0 , 0 , 0 , 1 , 1 \n 9 , 0 , 900 , 1 , 1 \n 9 , 9 , 900 , 0 , 1"


def edited(text, edits):
    """With some of its words replaced."""
    words = text.split(" ")
    for place, word in edits:
        words[place % len(words)] = word
    return " ".join(words)


@TRIES
@given(EDITS)
@example([(HEADER.split(" ").index("0.1"), "0")])
@example([(HEADER.split(" ").index("gain") + 4, "1e99")])
def test_an_envi_header(edits):
    Path("c.raw").write_bytes(np.arange(84, dtype="<i2").tobytes())
    Path("c.hdr").write_text(edited(HEADER, edits), "utf-8")
    with suppress(danqing.UserError):
        facts = danqing.describe_raster(input="c.hdr")
        assert 0 < facts["width"] * facts["height"] * facts["bands"] <= 168 and 0 < facts["pixel_size"] < np.inf
        danqing.true_colour(input="c.hdr", output="o.tif")


@TRIES
@given(EDITS)
def test_the_header_of_an_envi_library(edits):
    Path("l.sli").write_bytes(spectra(NM)[:2].astype("<f4").tobytes())
    text = "ENVI \n samples = 7 \n lines = 2 \n bands = 1 \n file type = ENVI Spectral Library \n data type = 4 \n "
    text += f"reflectance scale factor = 1 \n spectra names = {{ a , b }} \n wavelength = {listed(NM)}"
    Path("l.hdr").write_text(edited(text, edits), "utf-8")
    with suppress(danqing.UserError):
        assert danqing.search_library(library="l.hdr", colour="50,0,0", report="r.html")["matches"]


@TRIES
@given(EDITS, st.sampled_from(",;\t"), st.booleans())
def test_a_table_of_spectra(edits, mark, turned):
    rows = zip(*ROWS, strict=True) if turned else ROWS
    Path("t.csv").write_text(edited(" \n ".join(f" {mark} ".join(map(str, row)) for row in rows), edits), "utf-8")
    Path("l.sqlite").unlink(missing_ok=True)
    with suppress(danqing.UserError):
        assert danqing.build_library(input="t.csv", output="l.sqlite", report="r.html")["swatch_count"] > 0
        danqing.unmix_pigments(input="t.csv", library="l.sqlite", output="o.csv", theory="single_constant")


@TRIES
@given(EDITS)
def test_control_points(edits):
    Path("p.csv").write_text(edited(POINTS, edits), "utf-8")
    with suppress(danqing.UserError):
        results = danqing.rectify(input=write_raster("p.tif", np.eye(9, dtype="u1")), points="p.csv", output="o.tif")
        assert np.isfinite(results["rms_residual"])


@pytest.mark.parametrize(
    ("tool", "name", "text"),
    [
        ("true_colour", "wavelengths", "400 , 450 , 500 , 550 , 600 , 650 , 700"),
        ("true_colour", "wavelengths", "400 - 700"),
        ("true_colour", "extent", "573200 , 573201 , 2781899 , 2781900"),
        ("colour_difference", "reference_lab", "50 , 1 , -2"),
        ("rectify", "corners", "0 , 0 3 , 0 3 , 3 0 , 3"),
    ],
)
@settings(max_examples=TRIES.max_examples // 3)
@given(EDITS)
def test_typed_values(tool, name, text, edits):
    cube = write_cube("c.tif", np.full((7, 3, 3), 0.5, "f4"), NM)
    size = {"width": 1, "height": 1} if tool == "rectify" else {}
    with suppress(danqing.UserError):
        assert Path(
            getattr(danqing, tool)(input=cube, output="o.tif", **size, **{name: edited(text, edits)})["output"]
        ).exists()
