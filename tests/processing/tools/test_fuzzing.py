"""The project's own parsers, on damaged files and odd text: each reads what it is given, or refuses it in words.

A parser that refused everything would pass that, so each is also given harmless changes, and must read those rightly.
"""

import os
from contextlib import suppress
from pathlib import Path

import danqing
import numpy as np
import pytest
import rasterio
from cubes import listed, read, write_cube
from danqing.processing.spectra.library import read_file
from hypothesis import example, given, settings
from hypothesis import strategies as st
from paints import VISIBLE, spectra
from scenes import write_raster

TRIES = settings(max_examples=int(os.environ.get("DANQING_FUZZ", "100")))
FEWER = settings(max_examples=TRIES.max_examples // 5)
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
LIBRARY_HEADER = (
    "ENVI \n samples = 7 \n lines = 2 \n bands = 1 \n file type = ENVI Spectral Library \n data type = 4 \n "
    f"reflectance scale factor = 1 \n spectra names = {{ a , b }} \n wavelength = {listed(NM)}"
)
ROWS = [["name", "concentration", "composition", *NM]] + [
    [f"s{i}", i / 2, "a+b", *row] for i, row in enumerate(spectra(NM)[:3].round(3))
]
POINTS = "column , row , x (mm) , y (m) , enable \n 0 , 0 , 0 , 1 , 1 \n 9 , 0 , 900 , 1 , 1 \n 9 , 9 , 900 , 0 , 1"


def edited(text, edits):
    """With some of its words replaced."""
    words = text.split(" ")
    for place, word in edits:
        words[place % len(words)] = word
    return " ".join(words)


@st.composite
def saved(draw, lines, padding=("",)):
    """The bytes of `lines` as some editor might save them: with empty lines, `padding` and any line ending."""
    lines = [line + draw(st.sampled_from(padding)) for line in lines]
    for place in draw(st.lists(st.integers(1, len(lines)), max_size=2)):
        lines.insert(place, "")
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    return (ending.join(lines) + ending * draw(st.integers(0, 2))).encode()


@st.composite
def retyped_header(draw, header):
    """An ENVI header with its keys in any order and case, with comments, and with its lists wrapped."""
    first, *entries = header.split(" \n ")
    lines = [first]
    for entry in draw(st.permutations([*entries, "; a comment", "sensor type = Unknown"])):
        key, equals, value = entry.partition(" = ")
        key = draw(st.sampled_from([key, key.upper(), key.title()]))
        equals = equals and draw(st.sampled_from([" = ", "=", "   = "]))
        lines.append(key + equals + value.replace(" , ", draw(st.sampled_from([",", ", ", ",\n  "]))))
    return draw(saved(lines, ("", " ")))


@st.composite
def retyped_table(draw, rows):
    """A table with any separator, decimal mark, notation, quoting and encoding."""
    mark = draw(st.sampled_from(",;\t"))
    point = "." if mark == "," else draw(st.sampled_from(".,"))
    notation = draw(st.sampled_from(["{:g}", "{:.4f}", "{:.5E}"]))

    def cell(value):
        text = notation.format(value).replace(".", point) if isinstance(value, float) else str(value)
        return draw(st.sampled_from(["{}", " {}", "{} ", '"{}"'])).format(text)

    titles = draw(st.sampled_from([[], ["Cave 85, east wall"], ["# exported 2027-01-04"]]))
    data = draw(saved([*titles, *(mark.join(map(cell, row)) for row in rows)]))
    return data.decode().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


def library_of(source):
    swatches, _ = read_file(Path(source), None)
    assert [swatch.wavelengths.tolist() for swatch in swatches] == [NM.tolist()] * len(swatches)
    return [swatch.name for swatch in swatches], np.array([swatch.values for swatch in swatches])


@FEWER
@given(retyped_header(HEADER))
def test_a_retyped_envi_header_gives_the_same_cube(header):
    counts = np.arange(84, dtype="<i2")
    Path("c.raw").write_bytes(counts.tobytes())
    Path("c.hdr").write_bytes(header)
    danqing.stack_bands(input="c.hdr", output="o.tif", register=False)
    with rasterio.open("o.tif") as cube:
        assert (cube.crs.to_epsg(), cube.res) == (32648, (0.1, 0.1))
        values = cube.read() * np.reshape(cube.scales, (-1, 1, 1))
    assert values == pytest.approx(counts.reshape(3, 7, 4).swapaxes(0, 1) / 1000)


@FEWER
@given(retyped_header(LIBRARY_HEADER))
def test_a_retyped_envi_header_gives_the_same_library(header):
    Path("l.sli").write_bytes(spectra(NM)[:2].astype("<f4").tobytes())
    Path("l.hdr").write_bytes(header)
    assert library_of("l.hdr") == (["a", "b"], pytest.approx(spectra(NM)[:2], abs=1e-5))


@TRIES
@given(retyped_table(ROWS) | retyped_table(list(zip(*ROWS, strict=True))))
def test_a_retyped_table_gives_the_same_spectra(table):
    Path("t.csv").write_bytes(table)
    assert library_of("t.csv") == (["s0", "s1", "s2"], pytest.approx(spectra(NM)[:3].round(3)))


@FEWER
@given(retyped_table([line.strip().split(" , ") for line in POINTS.split("\n")]))
def test_retyped_control_points_give_the_same_place(table):
    Path("p.csv").write_bytes(table)
    danqing.rectify(input=write_raster("p.tif", np.eye(9, dtype="u1")), points="p.csv", output="o.tif")
    with rasterio.open("o.tif") as rectified:
        assert tuple(rectified.bounds) == pytest.approx((0, 0, 0.9, 1), abs=0.11)


@FEWER
@given(st.sampled_from([",", ", ", " , ", ";", " ", "，"]), st.sampled_from(["{}", " {} ", "({})"]))
def test_a_retyped_colour_is_the_same_colour(mark, form):
    grey = write_raster("g.tif", np.full((3, 3, 3), 119, "u1"))  # L* 50
    danqing.colour_difference(
        input=grey, reference_lab=form.format(mark.join(["50", "3", "-4"])), formula="76", output="o.tif"
    )
    assert read("o.tif") == pytest.approx(5, abs=0.02)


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
    Path("l.hdr").write_text(edited(LIBRARY_HEADER, edits), "utf-8")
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
@given(st.integers(1, 3), st.integers(3, 9), st.sampled_from(ODD) | st.text(max_size=3), st.booleans())
def test_one_spoilt_value_changes_no_other(row, column, word, turned):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = word
    rows = zip(*rows, strict=True) if turned else rows
    Path("t.csv").write_text("\n".join(",".join(map(str, cells)) for cells in rows), "utf-8")
    try:
        swatches, _ = read_file(Path("t.csv"), None)
    except danqing.UserError:
        assert word not in ("", " ", "nan", "0", "1", "*")
        return
    assert [swatch.name for swatch in swatches] == ["s0", "s1", "s2"]
    for cells, swatch in zip(ROWS[1:], swatches, strict=True):
        expected = dict(zip(NM, cells[3:], strict=True))
        if cells is ROWS[row]:
            del expected[NM[column - 3]]
        assert expected.items() <= dict(zip(swatch.wavelengths, swatch.values, strict=True)).items()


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
