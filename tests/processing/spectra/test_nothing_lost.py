"""Whatever a table or a folder holds is read rightly, or named in the notes."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from cubes import write_cube
from danqing.processing.spectra.database import read_database
from danqing.processing.spectra.library import read_file
from paints import PIGMENTS, VISIBLE, ladder, spectra
from scenes import refused

NM = np.arange(400, 701, 10)
A, B = np.linspace(0.1, 0.6, 31).round(4), np.linspace(0.7, 0.3, 31).round(4)
BLACK = np.full(31, 1.2)
"""In percent."""


def save(name, *rows):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return name


def down(name, heading, *columns):
    return save(name, [heading], *zip(NM, *columns, strict=True))


def read(name):
    """Each swatch's name with its first value, and the remarks as one text."""
    swatches, remarks = read_file(Path(name), None)
    return [(swatch.name, round(swatch.values[0], 4)) for swatch in swatches], " ".join(remarks)


def built(source):
    Path("l.gpkg").unlink(missing_ok=True)
    notes = danqing.build_library(input=source, output="l.gpkg")["notes"]
    return {swatch.name: swatch.values[0] for swatch in read_database(Path("l.gpkg"))}, " ".join(notes)


@pytest.mark.parametrize("corner", ["nm", "Wavelength (nm)", "波长", "Longueur (nm)", ""])
@pytest.mark.parametrize("names", ["10200,10300", "401,420,455,470,510,530,600", "a,007", "10200"])
def test_numbers_are_names(corner, names):
    found, _ = read(down("t.csv", f"{corner},{names}", *[A] * len(names.split(","))))
    assert found == [(name, 0.1) for name in names.split(",")]


@pytest.mark.parametrize("heading", ["nm,R", "x,y", "nm,0", "Wavelength step,10\nnm,R", "Scans,25", "nm,R (abs)"])
def test_a_lone_spectrum_with_no_name_takes_its_files(heading):
    assert read(down("chalk.csv", heading, A)) == ([("chalk", 0.1)], "")


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        *((word, A / 20) for word in ("Std", "SD", "Error", "Energy", "dR/dλ")),
        *(("eV", 1239.8 / NM), ("E (eV)", (1239.8 / NM).round(2)), ("cm-1", 1e7 / NM), ("µm", NM / 1000)),
        *(("pixel", NM - 200), ("state", ["checked"] * 31), ("b", [""] * 31)),
    ],
)
def test_a_column_that_is_no_spectrum_is_noted(heading, values):
    found, remarks = read(down("t.csv", f"nm,a,{heading},c", A, values, B))
    assert found == [("a", 0.1), ("c", 0.7)]
    assert ("derivative" if heading == "dR/dλ" else f"'{heading}' in t.csv was left out") in remarks


@pytest.mark.parametrize("name", ["Total", "SD", "Std"])
def test_a_row_that_is_no_spectrum_is_noted(name):
    found, remarks = read(save("t.csv", ["name", *NM], ["a", *A], [name, *A / 20]))
    assert found == [("a", 0.1)] and f"'{name}' in t.csv was left out" in remarks


def test_a_rising_spectrum_does_not_stand_in_for_missing_wavelengths():
    table = save("t.csv", ["nm,a,b"], *(["", *pair] for pair in zip(A + 0.05, B, strict=True)))
    refused(danqing.build_library, "no row or column of wavelengths", input=table, output="l.gpkg")


def test_a_standard_is_a_swatch():
    assert read(down("t.csv", "nm,Sample,Std,Band", A, B, A))[0] == [("Sample", 0.1), ("Std", 0.7), ("Band", 0.1)]
    assert read(save("t.csv", ["name", *NM], ["STD", *A / 10], ["batch", *B]))[0] == [("STD", 0.01), ("batch", 0.7)]


def test_a_spectrum_in_two_forms_is_noted():
    found, remarks = read(down("t.csv", "nm,R,K/S", A, (1 - A) ** 2 / (2 * A)))
    assert found == [("t", 0.1)] and "K/S in t.csv was left out" in remarks


@pytest.mark.parametrize("stored", ["", 0, "=B2/2"])
def test_formulas_that_were_never_worked_out(stored):
    pd.DataFrame({"nm": NM, "a": A, "b": stored}).to_excel("t.xlsx", index=False)
    found, remarks = read("t.xlsx")
    assert found == [("a", 0.1)] and "'b' in t.xlsx" in remarks and "formulas" in remarks


@pytest.mark.parametrize(
    "title", ["Swatches for K/S fitting", "Reflectance for K/S", "用于K/S拟合的色卡", "K/S model set"]
)
def test_a_title_that_only_mentions_a_quantity(title):
    assert read(down("t.csv", f"{title}\nnm,a,b", A, B)) == ([("a", 0.1), ("b", 0.7)], "")


@pytest.mark.parametrize("title", ["K/S of the swatches", "K/S from reflectance", "K/S for azurite"])
def test_a_title_that_states_a_quantity(title):
    assert read(down("t.csv", f"{title}\nnm,a", (1 - A) ** 2 / (2 * A)))[0] == [("a", 0.1)]


@pytest.mark.parametrize(
    ("heading", "cause"),
    [("nm,log(K/S)", "logarithm"), ("nm,ln F(R)", "logarithm"), ("Values for K/S\nnm,a", "Give them the heading")],
)
def test_a_doubtful_quantity_is_refused(heading, cause):
    refused(danqing.build_library, cause, input=down("t.csv", heading, A), output="l.gpkg")


def test_a_black_in_a_long_table_of_percent():
    rows = [
        [name, *pair] for name, values in (("a", 100 * A), ("black", BLACK)) for pair in zip(NM, values, strict=True)
    ]
    assert read(save("t.csv", ["name,nm,reflectance"], *rows))[0] == [("a", 0.1), ("black", 0.012)]


def test_a_black_among_files_in_percent():
    down("f/a.csv", "nm,a", 100 * A)
    down("f/b.csv", "nm,b", A)
    down("f/chalk.csv", "nm,chalk", 0.9 + 0 * A)
    down("f/black.csv", "nm,black", BLACK)
    found, notes = built("f")
    assert found == {"a": 0.1, "b": 0.1, "chalk": 0.9}
    assert "black.csv was left out" in notes and "chalk.csv was read as fractions" in notes and "b.csv" not in notes
    down("f/black.csv", "nm,%R", BLACK)
    down("f/white.csv", "nm,Reflectance (0-1)", BLACK)
    assert built("f")[0] == found | {"black": 0.012, "white": 1.2}


def test_a_black_among_sheets_in_percent():
    with pd.ExcelWriter("t.xlsx") as book:
        for name, values in (("a", 100 * A), ("black", BLACK)):
            pd.DataFrame({"nm": NM, name: values}).to_excel(book, sheet_name=name, index=False)
    found, notes = built("t.xlsx")
    assert found == {"a": 0.1} and "t.xlsx (black) was left out" in notes


@pytest.mark.parametrize("order", [["name", "rep", "nm", "R"], ["nm", "name", "rep", "R"]])
def test_interleaved_replicates(order):
    measured = [("a", 1, A), ("a", 2, B), ("b", 1, A / 2), ("b", 2, B / 2)]
    rows = [(name, rep, nm, values[i]) for i, nm in enumerate(NM) for name, rep, values in measured]
    pd.DataFrame(rows, columns=["name", "rep", "nm", "R"])[order].to_csv("t.csv", index=False)
    swatches, _ = read_file(Path("t.csv"), None)
    assert [(s.name, int(s.fields["rep"]), s.values.tolist()) for s in swatches] == [
        (name, rep, pytest.approx(values)) for name, rep, values in measured
    ]


def test_rs_heading_with_no_corner():
    assert read(save("t.csv", NM, ["a", *A], ["b", *B]))[0] == [("a", 0.1), ("b", 0.7)]
    assert read(save("t.csv", NM, [1, *A], [2, *B]))[0] == [("1", 0.1), ("2", 0.7)]
    assert read(save("t.csv", ["name", *NM], [1, "a", *A], [2, "b", *B]))[0] == [("a", 0.1), ("b", 0.7)]
    with pytest.raises(danqing.UserError, match="not have as many cells"):
        read(save("t.csv", ["id", *NM], [1, *A, 0.5], [2, *B, 0.5]))


@pytest.mark.parametrize("nm", [NM, np.arange(400, 2501, 70)])
def test_a_year_before_the_wavelengths(nm):
    save("t.csv", ["name,L*,a*,b*,2019", *nm], ["a,50,1,2,1", *A])
    (swatch,), _ = read_file(Path("t.csv"), None)
    assert (swatch.fields["2019"], swatch.wavelengths.tolist()) == ("1", nm.tolist())


def test_subfolders_are_named_and_a_pattern_reads_them():
    down("f/blues/azurite.csv", "nm,R", B)
    refused(danqing.build_library, "subfolders", input="f", output="l.gpkg")
    down("f/chalk.csv", "nm,R", A)
    found, notes = built("f")
    assert found == {"chalk": 0.1} and "not read: blues." in notes
    assert built("f/**/*") == ({"azurite": 0.7, "chalk": 0.1}, "")


def pigments(name):
    return save(name, ["name", *VISIBLE], *([name, *row] for name, row in zip(PIGMENTS, spectra(VISIBLE), strict=True)))


def test_our_own_results_are_no_part_of_a_folder():
    library = pigments("f/pigments.csv")
    wall = save("wall.csv", ["name", *NM], ["wall", *A])
    cube = write_cube("c.tif", spectra(VISIBLE).T[:, None].repeat(8, 1).repeat(8, 2).astype("f4"), VISIBLE)
    danqing.unmix_pigments(input=wall, library=library, output="f/recipes.csv")
    danqing.search_library(input=library, library=library, output="f/matches.csv")
    danqing.train_concentration(input=ladder("l.csv", 5, 1, 1), model="m.danqing")
    danqing.map_concentration(input=wall, model="m.danqing", output="f/shares.csv")
    danqing.principal_components(input=cube, output="p.tif", table="f/loadings.csv", count=1)
    found, notes = built("f")
    assert list(found) == list(PIGMENTS)
    assert all(f"{name}.csv was left out" in notes for name in ("recipes", "matches", "shares", "loadings"))
    assert built("f/recipes.csv")[0] == {"wall": 0.1}


def test_the_users_columns_are_kept_beside_ours():
    wall = save("wall.csv", ["name,recipe,match,input_match", *VISIBLE], ["x,mine,maybe,old", *spectra(VISIBLE)[0]])
    danqing.unmix_pigments(input=wall, library=pigments("p.csv"), output="o.csv")
    (row,) = pd.read_csv("o.csv").to_dict("records")
    assert (row["input_recipe"], row["input_input_match"], row["input_match"]) == ("mine", "maybe", "old")
    assert row["match"] == "yes" and next(iter(PIGMENTS)) in row["recipe"]


def test_results_name_the_spectra_that_their_files_name():
    down("f/east.csv", "nm,R", A)
    down("f/west.csv", "nm,R", B)
    danqing.unmix_pigments(input="f", library=pigments("p.csv"), output="o.csv")
    assert pd.read_csv("o.csv")["name"].tolist() == ["east", "west"]


def test_a_corrected_table_is_told_that_its_fields_differ():
    def notes(cells):
        table = save("t.csv", ["name,pigment,concentration,colour", *NM], [cells, *A], ["S2,ochre,,", *B])
        return " ".join(danqing.build_library(input=table, output="l.gpkg")["notes"])

    notes("S1,smalt,0.3,blue")
    assert "differ" not in notes("S1,smalt,0.3,blue")
    assert "kept: S1 (pigment, concentration)." in notes("S1,azurite,0.4,blue")
    assert "kept: S1 (colour)." in notes("S1,smalt,0.3,grey")
    assert gpd.read_file("l.gpkg")["pigment"].tolist() == ["smalt", "ochre"]
