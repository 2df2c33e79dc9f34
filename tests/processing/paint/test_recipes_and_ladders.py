"""Ladders and libraries as people keep them give the right shares, or are refused."""

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from cubes import write_cube
from danqing.processing.spectra.compositions import composition_of
from danqing.processing.spectra.pigment_names import first_spellings
from paints import VISIBLE, measured, mixed, spectra, table
from scenes import band, refused

STEPS = np.linspace(0, 1, 6)
TRAIN = {"input": "l.csv", "model": "m.danqing"}


def tints(shares, pigment="azurite"):
    return mixed([pigment, "chalk"], np.c_[shares, 1 - np.array(shares)])


def predicted(values):
    results = danqing.map_concentration(input=table("t.csv", values), model="m.danqing", output="o.csv")
    return pd.read_csv("o.csv"), " ".join(results["notes"])


def unmixed(values, **options):
    results = danqing.unmix_pigments(input=table("t.csv", values), library="l.csv", output="o.csv", **options)
    return pd.read_csv("o.csv"), " ".join(results["notes"])


@pytest.mark.parametrize(
    "text",
    [
        "30% azurite + 70% chalk",
        "azurite 30% in chalk",
        "azurite 30%; chalk",
        "azurite (30 wt%), chalk (70 wt%)",
        "azurite 3/10; chalk 7/10",
        "azurite 3/10 + chalk 7/10",
        "azurite 300 mg; chalk 0.7 g",
        "3 parts of azurite, 7 parts chalk",
        "azurite:chalk 3:7",
        "azurite + chalk (3:7)",
        "azurite/chalk 30/70",
        "azurite30、chalk70",
    ],
)
def test_compositions_are_read(text):
    assert composition_of(text) == pytest.approx({"azurite": 0.3, "chalk": 0.7})


@pytest.mark.parametrize("name", ["Pigment Blue 29", "Eosin2PbWax", "2CuCO3·Cu(OH)2", "blue in oil"])
def test_a_name_with_numbers_is_a_pure_pigment(name):
    assert composition_of(name) == composition_of(f"{name}: 100%") == {name: 1}


@pytest.mark.parametrize(
    "text",
    [
        "azurite 30%",
        "azurite 3/10",
        "azurite 0.3",
        "azurite 30",
        "azurite 30 chalk 70",
        "azurite 30%; chalk 30%",
        "azurite 3 g; chalk 7 ml",
        "azurite 20-30; chalk 70",
        "azurite 3 + chalk",
    ],
)
def test_a_composition_that_leaves_a_share_open_is_refused(text):
    table("l.csv", tints([1, 0, 0.3]), name=["azurite", "chalk", "m"], composition=["", "", text])
    refused(danqing.unmix_pigments, "share of every pigment", library="l.csv", colour="50,0,0", output="o.csv")


def test_a_composition_without_amounts_is_noted():
    table("l.csv", tints([1, 0, 0.3]), name=["azurite", "chalk", "m"], composition=["", "", "azurite, chalk"])
    found, notes = unmixed(tints([0.4]))
    assert found["recipe"][0] == "chalk: 60.0%; azurite: 40.0%" and "'azurite, chalk', has no amounts: 1" in notes


def test_spellings_of_one_pigment():
    same = ["Lead White", "lead_white", "LeadWhite", "铅白", "铅白 lead white"]
    others = ["lead white 2", "carmine", "cochineal", "胭脂虫红", "1-11", "11-1"]
    assert list(first_spellings(same + others).values()) == ["Lead White"] * 5 + others


def test_a_pigment_is_not_split_by_its_spelling():
    recipes = ["", "", "azurite 20; chalk 80", "石青 50；白垩 50"]
    table("l.csv", tints([1, 0, 0.2, 0.5]), name=["Azurite", "Chalk", "a", "b"], composition=recipes)
    found, _ = unmixed(tints([0.05, 0.9]), saunderson="no", pigments="石青, CHALK")
    assert list(found.filter(like="share ")) == ["share Azurite", "share Chalk"]
    assert found["share Azurite"].tolist() == pytest.approx([0.05, 0.9], abs=0.02)
    table("l.csv", tints([1, 0.9, 0]), name=["Azurite", "石青", "chalk"])
    rows = danqing.search_library(input="t.csv", library="l.csv")["matches"]
    assert len(rows) == 2 * 2


@pytest.mark.parametrize("column", ["composition", "pigment"])
def test_two_ladders_in_one_table(column):
    names = np.repeat(["azurite", "malachite"], len(STEPS))
    stated = {column: [f"{name} + chalk" for name in names] if column == "composition" else names}
    table("l.csv", np.r_[tints(STEPS), tints(STEPS, "malachite")], concentration=np.tile(STEPS, 2), **stated)
    refused(danqing.train_concentration, "more than one ladder", **TRAIN)
    danqing.train_concentration(**TRAIN, target="石青")
    assert predicted(tints([0.25, 0.5]))[0]["predicted"].tolist() == pytest.approx([0.25, 0.5], abs=0.02)


def test_two_ladders_that_are_not_named():
    steps = np.linspace(0, 1, 11)
    table("l.csv", np.r_[tints(steps), tints(steps, "malachite")], concentration=np.tile(steps, 2))
    refused(danqing.train_concentration, "several ladders", **TRAIN)


@pytest.mark.parametrize(
    "columns",
    [
        {"azurite": 10 * STEPS, "chalk": 10 - 10 * STEPS},
        {"azurite": STEPS / 2, "chalk": (1 - STEPS) / 2},
        {"azurite (g)": STEPS * (2 + STEPS), "chalk (g)": (1 - STEPS) * (2 + STEPS)},
        {"azurite (mg/g)": 1000 * STEPS, "chalk (mg/g)": 1000 - 1000 * STEPS},
    ],
)
def test_a_ladder_in_parts_or_grams(columns):
    table("l.csv", tints(STEPS), **columns)
    assert danqing.train_concentration(**TRAIN, target="azurite, chalk")["pigments"] == ["azurite", "chalk"]
    assert predicted(tints([0.3]))[0]["predicted"][0] == pytest.approx(0.3, abs=0.02)


def test_amounts_that_give_no_share_are_refused():
    table("l.csv", tints(STEPS), azurite=STEPS * (5 + STEPS), chalk=(1 - STEPS) * (5 + STEPS))
    refused(danqing.train_concentration, "shares of a whole, or amounts", **TRAIN, target="azurite, chalk")
    for unit in ("g", "mg/ml", "mol/L"):
        table("l.csv", tints(STEPS), **{f"concentration ({unit})": 50 * STEPS})
        refused(danqing.train_concentration, "not a share of the whole", **TRAIN)


@pytest.mark.parametrize(("unit", "share"), [("mg/g", 0.05), ("‰", 0.05), ("µg/g", 5e-5), ("wt%", 0.5), ("w/w", 0.5)])
def test_a_heading_states_the_unit(unit, share):
    danqing.build_library(input=table("a.csv", tints([0.3]), **{f"concentration ({unit})": [50]}), output="l.gpkg")
    assert gpd.read_file("l.gpkg")["concentration"][0] == pytest.approx(share)


@pytest.mark.parametrize("method", ["auto", "svm"])
def test_a_ladder_is_not_followed_far_beyond_its_range(method):
    rng, steps = np.random.default_rng(0), np.linspace(0, 0.4, 9).repeat(3)
    table("l.csv", measured(rng, tints(steps)), concentration=steps)
    assert "from 0.0% to 40.0%" in " ".join(danqing.train_concentration(**TRAIN, method=method)["notes"])
    true = np.repeat([0.25, 0.48, 0.9, 1], 20)
    found, notes = predicted(measured(rng, tints(true)))
    assert found["predicted"].notna().tolist() == (true < 0.5).tolist() and "from 0.0% to 40.0%" in notes
    assert ((found["low_90"] <= true) & (true <= found["high_90"]))[true == 0.48].mean() >= 0.85


def test_one_short_spectrum_costs_the_others_nothing():
    def cut(values):
        return np.r_[values, np.where(VISIBLE > 550, np.nan, values[-1:])]

    table("l.csv", cut(tints(STEPS)), concentration=[*STEPS, 1])
    danqing.train_concentration(**TRAIN)
    found, notes = predicted(cut(tints([0.3])))
    assert found["predicted"].tolist() == pytest.approx([0.3, np.nan], abs=0.02, nan_ok=True)
    assert "lack too many bands" in notes and "like no mixture" not in notes
    table("l.csv", tints([1, 0]), name=["azurite", "chalk"])
    found, notes = unmixed(cut(tints([0.3])))
    assert found["match"].fillna("").tolist() == ["yes", ""] and found["delta_e"][0] < 0.1


@pytest.mark.parametrize("most", [0.002, 0.01, 0.05])
def test_no_match_has_a_residual_over_the_limit(most):
    table("l.csv", spectra(VISIBLE)[[0, 6]], name=["azurite", "chalk"])
    greys = np.linspace(1, 0.4, 7)[:, None] * spectra(VISIBLE)[6]
    found, _ = unmixed(greys, max_residual=most)
    matched = found["match"] == "yes"
    assert matched[0] and (found["residual"][matched] <= most).all()
    assert most > 0.01 or not matched[found["delta_e"] > 10].any()


def test_the_table_of_classes_names_what_the_map_does():
    """The mean of a thin and a thick shade is nearer to another entry than to either."""
    shades = spectra(VISIBLE)[0] ** np.array([[0.7], [1.3]])
    table("l.csv", np.r_[shades, shades.mean(0, keepdims=True)], pigment=["azurite", "azurite", "smalt"])
    cube = write_cube("c.tif", shades.T[:, None].repeat(20, 1).repeat(20, 2).astype("f4"), VISIBLE)
    rows = danqing.match_library(input=cube, library="l.csv", output="m.tif", denoise=False)["best_matches"]
    assert (band("m.tif") == 1).all()
    assert [(row["name"], row["best"], row["runner_up"]) for row in rows] == [("azurite", "azurite", "smalt")]
