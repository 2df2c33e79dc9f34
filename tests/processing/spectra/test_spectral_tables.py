"""Tables of spectra: what their headings state, where their wavelengths lie, and what is missing from them."""

import json
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from danqing.processing.spectra.library import read_file
from danqing.processing.spectra.tables import read_spectra
from hypothesis import given
from hypothesis import strategies as st

NM = np.arange(400, 701, 10)
BLACK = np.linspace(1.5, 1.9, len(NM)).round(4)
"""In percent."""


def red(nm=NM):
    return (0.05 + 0.7 / (1 + np.exp((600 - np.asarray(nm)) / 20))).round(5)


def rows(*cells, mark=","):
    return "".join(mark.join(map(str, row)) + "\n" for row in cells)


def columns(*cells, mark=","):
    return rows(*zip(*cells, strict=True), mark=mark)


def read(text, name="t.csv", white=None):
    Path(name).write_text(text, "utf-8-sig")
    return read_file(Path(name), white)[0]


def assert_red(swatch, nm=NM):
    assert swatch.wavelengths == pytest.approx(nm, abs=1e-3)
    assert swatch.values == pytest.approx(red(nm), abs=1e-4)


def test_a_black_in_percent_is_black():
    Path("black.csv").write_text("nm,%R\n" + columns(NM, BLACK))
    danqing.build_library(input="black.csv", output="l.gpkg")
    (row,) = gpd.read_file("l.gpkg").to_dict("records")
    assert (row["name"], round(row["lab_l"])) == ("black", 14)
    assert json.loads(row["reflectance"]) == pytest.approx(BLACK / 100)


@pytest.mark.parametrize("scale", [1, 0.4])
@pytest.mark.parametrize(
    "form",
    [
        *(
            lambda values, heading=heading: f"{heading}\n" + columns(NM, values)
            for heading in (
                *("nm,%R", "nm,R%", "nm,R (%)", "nm,% Reflectance", "nm,Reflectance [%]", "波长,反射率（％）"),
                *("nm,reflectance_percent", "nm,ink (%)", "nm,ink\nnm,%", "Unit: %\nnm,ink", "单位：%\n波长,墨"),
                *("Y Units: Reflectance (percent)", "Percent reflectance of ink\nnm,ink", '"Wavelength nm.","R%"'),
            )
        ),
        lambda values: columns(NM, [f"{value}%" for value in values]),
        lambda values: "Reflectance (%),,\nnm,a,b\n" + columns(NM, values, values),
        lambda values: "nm,%R,\n,a,b\n" + columns(NM, values, values),
        lambda values: "Wavelength (nm) Reflectance (%)\n" + columns(NM, values, mark=" "),
        lambda values: rows(["%R", *NM], ["ink", *values]),
        lambda values: rows(["光谱反射率(%)"], ["name", *NM], ["ink", *values]),
        lambda values: rows(["name", *(f"%R{nm}" for nm in NM)], ["ink", *values]),
        lambda values: rows(["name", *(f"{nm}nm (%)" for nm in NM)], ["ink", *values]),
        lambda values: rows(["name", "data", *NM], ["ink", "%R", *values]),
        lambda values: rows(["name", *NM], ["", *"%" * len(NM)], ["ink", *values]),
    ],
)
def test_percent_is_believed_however_it_is_stated(form, scale):
    swatches = read(form((scale * BLACK).round(6)))
    assert [swatch.values for swatch in swatches] == [pytest.approx(scale * BLACK / 100)] * max(len(swatches), 1)


@pytest.mark.parametrize(
    "text",
    [
        "nm,cinnabar 50%\n" + columns(NM, red()),
        "nm,A,T\n" + columns(NM, red(), red()),
        "nm,ABS plastic,50% red\n" + columns(NM, red(), red()),
        "nm,Sample,Reference\n" + columns(NM, red(), red()),
        "Reflectance of 50% mixtures\nnm,a\n" + columns(NM, red()),
        "Humidity: 45 %\nAbsorbance correction: off\nnm,a\n" + columns(NM, red()),
        "nm,a\nconcentration (%),50\n" + columns(NM, red()),
        rows(["concentration (%)", *NM], [50, *red()]),
        rows(["%", *NM], [50, *red()]),
        rows(["name", "share", "unit", *NM], ["a", 50, "%", *red()]),
        rows(["name", "absorbance", *NM], ["a", 0.3, *red()]),
        rows(["name", "note", *NM], ["a", "has an absorbance band near here", *red()]),
    ],
    ids=lambda text: text[:25],
)
def test_words_about_other_things_change_nothing(text):
    for swatch in read(text):
        assert_red(swatch)


ABSORBANCE, KS = -np.log10(red()), (1 - red()) ** 2 / (2 * red())


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        *((name, ABSORBANCE) for name in ("Absorbance", "Abs", "Abs.", "log(1/R)", "Log10 (1/R)", "吸光度", "OD")),
        *((name, KS) for name in ("K/S", "F(R)", "Kubelka-Munk", "red K/S")),
        ("Reflectance x 10000", red() * 10000),
    ],
)
def test_other_quantities_become_reflectance(heading, values):
    assert_red(*read(f"nm,{heading}\n" + columns(NM, values)))
    assert_red(*read(rows([heading], ["name", *NM], ["red", *values])))


def test_a_spectrum_given_twice_is_read_once():
    assert_red(*read("nm,Reflectance,Absorbance,SD,%T\n" + columns(NM, red(), ABSORBANCE, red() / 50, red())))
    heading = ["name", *(f"R{nm}" for nm in NM), *(f"K/S {nm}" for nm in NM)]
    assert_red(*read(rows(heading, ["red", *red(), *KS])))


@pytest.mark.parametrize(
    ("heading", "values", "cause"),
    [
        ("Transmittance", red(), "transmittance"),
        ("%T", 100 * red(), "transmittance"),
        ("Radiance", red(), "radiance"),
        ("Intensity (a.u.)", red(), "counts"),
        ("ink", BLACK, "'%R'"),
        ("ink", 9000 * red(), "not reflectance"),
    ],
)
def test_what_is_not_reflectance_is_refused(heading, values, cause):
    with pytest.raises(danqing.UserError, match=cause):
        read(f"nm,{heading}\n" + columns(NM, values))


def test_paints_that_are_named_like_raw_readings():
    swatches = read("Reflectance (%)\nnm,Sample,White,Radiance blue,Wave blue\n" + columns(NM, *[100 * red()] * 4))
    assert [swatch.name for swatch in swatches] == ["Sample", "White", "Radiance blue", "Wave blue"]


def test_the_given_white_overrules_the_file():
    assert_red(*read("nm,%R\n" + columns(NM, red()), white=1))


def test_one_glint_does_not_make_a_table_percent():
    Path("t.csv").write_text(columns(NM, np.where(NM == 700, 2.4, red())))
    (swatch,), remarks = read_file(Path("t.csv"), None)
    assert_red(swatch, NM[:-1])
    assert remarks == ["Values in t.csv were left out because they are impossible for reflectance: 1."]


FULL = np.arange(350, 2501, 5)
DRY = FULL[((FULL < 1340) | (FULL > 1460)) & ((FULL < 1780) | (FULL > 1980))]


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "written",
    [
        np.r_[400:1001:10, 1000:1701:10],
        np.r_[400:551:50, 550:701:50],
        np.r_[1700:999:-10, 1000:399:-10],
        np.r_[400:1011:10, 980:1701:10],
        np.r_[175:800:5],
        np.r_[1000:2501:10],
        np.r_[350:1340, 1460:1780, 1980:2400],
        DRY,
        np.array(sorted(FULL, key=str)),
    ],
    ids=["join", "short join", "falling join", "overlap", "ultraviolet", "infrared", "water", "dry", "as text"],
)
def test_joins_ranges_and_gaps(written, turned):
    layout = columns if turned else rows
    assert_red(*read(layout(["name", *written], ["red", *red(written)])), np.unique(written))


@pytest.mark.parametrize(
    "form", ["{}[nm]", "{} (nm)", "nm{}", "X{}", "SPEC_{}", "band_{}", "{}纳米", "{}nm(SCI)", "λ{}"]
)
def test_wavelengths_as_headings(form):
    assert_red(*read(rows(["name", *map(form.format, NM)], ["red", *red()])))


@pytest.mark.parametrize(
    ("heading", "axis"),
    [
        ("Wavelength (Å)", NM * 10),
        ("Angstroms", NM * 10),
        ("µm", NM / 1000),
        ("Wavenumber", 1e7 / NM),
        ("cm⁻¹", 1e7 / NM),
        ("波数(1/cm)", 1e7 / NM),
        ("Energy (eV)", 1239.841984 / NM),
    ],
)
def test_the_unit_of_the_axis(heading, axis):
    assert_red(*read(columns([heading, *axis], ["red", *red()])))
    assert_red(*read(rows([heading, *axis], ["red", *red()])))


def test_thousands_in_wavelengths():
    assert_red(*read(columns([f"{nm:,}" for nm in FULL], red(FULL), mark="\t")), FULL)


@pytest.mark.parametrize("mark", ["------", "", "NaN", "#N/A", "—", "-9999"])
def test_missing_cells(mark):
    cells = [mark, mark, *red()[2:9], mark, *red()[10:]]
    for layout in (rows, columns):
        gappy, whole = read(layout(["name", *NM], ["a", *cells], ["b", *red()]))
        assert_red(gappy, np.delete(NM, [0, 1, 9]))
        assert_red(whole)
        bridged = read_spectra("t.csv")
        assert bridged.values == pytest.approx(np.stack([red()[2:]] * 2), abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "a,,b,\nWavelength (nm),%R,Wavelength (nm),%R\n" + columns(NM, 100 * red(), NM, 50 * red()) + "\nScan rate,600",
        "name,nm,R\n" + columns("a" * 31, NM, red()) + columns("b" * 31, NM, red() / 2),
        "name,nm,R\n" + "".join(rows(["a", nm, red(nm)], ["b", nm, red(nm) / 2]) for nm in NM),
        "nm,a\n" + columns(NM, red()) + "\nnm,b\n" + columns(NM, red() / 2),
        rows(["name", *NM], ["a", *red()], [], ["name", "note", *NM[::-1]], ["b", "", *red()[::-1] / 2], ["By Li"]),
        rows(["name", *NM], ["a", *red()], ["b", *red() / 2], ["Total", *red() * 1.5]),
        "nm,a,b,state\n" + columns(NM, red(), red() / 2, ["checked"] * 31),
        "a\tb\n" + columns(NM, red(), red() / 2, mark="\t"),
        "# nm a b\n" + columns(NM, red(), red() / 2, mark=" "),
        ",nm,a,b\n" + columns(range(31), NM, red(), red() / 2),
    ],
    ids=[
        "pairs",
        "long",
        "long by wavelength",
        "stacked",
        "second heading",
        "total",
        "remarks",
        "no corner",
        "comment",
        "index",
    ],
)
def test_layouts(text):
    first, second = read(text)
    assert (first.name, second.name) == ("a", "b")
    assert_red(first)
    assert_red(second._replace(values=2 * second.values))


def test_sample_numbers_are_not_taken_for_wavelengths():
    swatches = read(columns(["nm", *NM], *([number, *red()] for number in range(1001, 1121))))
    assert len(swatches) == 120
    assert_red(swatches[-1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (columns(NM, red()).replace("550,", "55O,"), "Line 16 .* '55O'"),
        ("nm,a\n" + columns(NM, red()).replace("400,", "400,about "), "Line 2 "),
        (columns(NM, red()).replace("550,", "650,"), "no row or column"),
        ("nm,a\n" + columns(NM, red()).replace("700,", "7000,"), "no row or column"),
        (rows(["name", *NM], ["a", *red()], ["b", *red()[:20]]), "Line 3 "),
        (columns(NM, red(), red())[:-9], "Line 31 "),
        (columns(range(4000, 399, -8), red(range(4000, 399, -8))), "wavenumbers"),
        ("Wavelength,R\n" + columns(10 * NM, NM / 1000 - 0.2), "ångströms"),
        ("id,width\n" + columns(range(1000, 1200), [0.5] * 200), "no row or column"),
    ],
    ids=["letter", "word", "slip", "stray zero", "short row", "cut off", "infrared", "no unit", "numbering"],
)
def test_slips_are_refused(text, cause):
    with pytest.raises(danqing.UserError, match=cause):
        read(text)


def test_every_sheet_of_a_workbook():
    def sheet(name, values):
        return pd.DataFrame([values], [name], NM).rename_axis("name")

    with pd.ExcelWriter("b.xlsx") as book:
        pd.DataFrame({"about": ["Cave 85"]}).to_excel(book, sheet_name="Read me")
        sheet("a", red()).to_excel(book, sheet_name="East")
        sheet("b", 100 * red()).T.to_excel(book, sheet_name="West")
        sheet("c", ABSORBANCE).to_excel(book, sheet_name="Absorbance")
    swatches, remarks = read_file(Path("b.xlsx"), None)
    assert [(s.name, s.fields["sheet"]) for s in swatches] == [("a", "East"), ("b", "West"), ("c", "Absorbance")]
    for swatch in swatches:
        assert_red(swatch)
    assert "The sheet 'Read me' of b.xlsx holds no spectra." in remarks
    sheet("a", red()).rename_axis("%R").to_excel("formatted.xlsx")
    with pytest.raises(danqing.UserError, match="formatted as percent"):
        read_file(Path("formatted.xlsx"), None)


@given(st.lists(st.integers(0, 10000), min_size=62, max_size=62), st.booleans(), st.sampled_from(",;\t "))
def test_any_stated_values_come_back(hundredths, turned, mark):
    percent = np.reshape(hundredths, (2, 31)) / 100
    table = (columns if turned else rows)(["name", *NM], ["a", *percent[0]], ["b", *percent[1]], mark=mark)
    swatches = read("Reflectance (%)\n" + table)
    assert [swatch.name for swatch in swatches] == ["a", "b"]
    assert np.stack([swatch.values for swatch in swatches]) == pytest.approx(percent / 100)
