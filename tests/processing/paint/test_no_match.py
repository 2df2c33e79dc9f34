"""A wrong pigment's name is worse than none."""

from pathlib import Path

import danqing
import numpy as np
import pandas as pd
import pytest
import shapely
from cubes import read, write_cube
from danqing.processing.spectra.pigment_names import chinese_name
from paints import BANDS, PIGMENTS, VISIBLE, board, measured, mixed, mural, spectra, table
from scenes import band, on_map, write_layer
from scipy import ndimage
from scipy.special import expit

NM = np.arange(410, 991, 10)
WHITE = np.full((1, len(NM)), 0.8)


def no_white():
    """Coloured paints, and a grey-green slate in four shades, the thinnest of which is pale and nearly flat."""
    dull = expit((NM - 410) / 25) * (1 + 0.08 * np.sin(NM / 60))
    slate = 0.2 + np.outer([0.02, 0.09, 0.2, 0.38], dull)
    names = [*PIGMENTS[:5], *(f"slate green--{shade}" for shade in range(1, 5))]
    return table("l.csv", np.r_[spectra(NM)[:5], slate], NM, name=names), slate


def test_a_white_against_a_library_with_no_white():
    library, slate = no_white()
    results = danqing.search_library(input=table("w.csv", WHITE, NM, name=["wall"]), library=library, output="o.csv")
    assert results["best_match"] is None and set(pd.read_csv("o.csv")["match"]) == {"no"}
    assert all("no match" in curve["name"] for curve in results["curves"])
    shaded = table("s.csv", 0.8 * slate[3:], NM, name=["wall"])
    assert danqing.search_library(input=shaded, library=library)["best_match"].startswith("slate green")
    assert danqing.search_library(colour="98,0,0", library=library)["best_match"] is None

    cube = write_cube("c.tif", np.r_[WHITE, slate[3:]].T[:, None].repeat(10, 1).repeat(10, 2).astype("f4"), NM)
    regions = write_layer("r.gpkg", on_map(shapely.box([0, 10], 0, [10, 20], 10)), name=["white", "slate"])
    for values in ({}, {"regions": regions}):
        danqing.match_library(input=cube, library=library, output="m.tif", matches="m.csv", **values)
        assert (band("m.tif")[:, :9] == 254).all() and (band("m.tif")[:, 10:] == 6).all()
        assert set(pd.read_csv("m.csv").fillna("")["best"]) == {"", "slate green"}
    danqing.match_library(input=cube, library=library, output="m.tif", max_misfit=90)
    assert (band("m.tif") == 6).all()


@pytest.mark.parametrize("nm", [VISIBLE, BANDS[::2]], ids=len)
def test_each_pigment_left_out_gets_no_match_and_the_rest_keep_their_names(nm):
    rng = np.random.default_rng(0)
    worn = 0.75 * (0.88 * spectra(nm) ** 1.1 + 0.12 * 0.35) + rng.normal(0, 0.002, (8, len(nm)))
    sought = table("s.csv", worn, nm, name=PIGMENTS)
    for absent in range(8):
        names = np.delete(PIGMENTS, absent)
        library = table("l.csv", np.delete(spectra(nm), absent, 0), nm, name=names)
        rows = danqing.search_library(input=sought, library=library, count=1)["matches"]
        assert {row[0]: row[2] for row in rows if row[5] == "yes"} == {name: name for name in names}


def test_a_search_shows_what_it_ranks_by():
    black = table("b.csv", 0.04 + 0.00001 * (NM[None] - 400), NM, name=["bone black"])
    others = np.r_[spectra(NM), 0.3 + 0.000075 * (NM[None] - 400)]
    danqing.search_library(input=black, library=table("l.csv", others, NM, name=[*PIGMENTS, "grey"]), output="o.csv")
    found = pd.read_csv("o.csv")
    assert found["name"][0] == "ink" and found["angle"].is_monotonic_increasing
    assert found.set_index("name")["plain_angle"].idxmin() == "grey"


def test_a_dark_noisy_place_of_few_bands_keeps_its_name():
    cube = spectra(BANDS)[5, :, None, None] + np.random.default_rng(0).normal(0, 0.02, (len(BANDS), 30, 60))
    corners = np.arange(0, 60, 3)
    places = write_layer("p.gpkg", on_map(shapely.box(corners, 3, corners + 3, 6)), name=corners)
    library = table("l.csv", spectra(BANDS), BANDS, name=PIGMENTS)
    values = {"input": write_cube("c.tif", cube.astype("f4"), BANDS), "samples": places, "library": library}
    rows = danqing.search_library(**values, count=1)["matches"]
    assert np.mean([(row[2], row[5]) == ("ink", "yes") for row in rows]) >= 0.9


def test_a_near_stranger_on_a_wall_is_unknown_and_has_no_shares():
    """Red lead is within the widest angle of cinnabar."""
    cube, truth, _ = mural(1)
    library = table("l.csv", np.delete(spectra(BANDS), 3, 0), BANDS, name=np.delete(PIGMENTS, 3))
    inside = ndimage.minimum_filter(truth, 3) == ndimage.maximum_filter(truth, 3)
    danqing.match_library(input=cube, library=library, output="m.tif")
    danqing.unmix_pigments(input=cube, library=library, output="s.tif", class_map="k.tif")
    for unknown in (band("m.tif") == 254, band("k.tif") == 254):
        assert unknown[inside & (truth == 3)].mean() > 0.9 and unknown[inside & (truth != 3)].mean() < 0.02
    assert (np.isnan(read("s.tif")) == (band("k.tif") == 254)).all()


def test_a_table_keeps_the_nearest_recipe_apart_from_the_answer():
    library = table("l.csv", spectra(VISIBLE)[[0, 2, 6]], name=["azurite", "cinnabar", "chalk"])
    sought = np.r_[spectra(VISIBLE)[1:2], mixed(["azurite", "chalk"], np.array([[0.3, 0.7]]))]
    danqing.unmix_pigments(input=table("t.csv", sought), library=library, output="u.csv", pigments="石青，白垩")
    stranger, tint = (row for _, row in pd.read_csv("u.csv").iterrows())
    assert stranger["match"] == "no" and stranger[["recipe", "share azurite"]].isna().all()
    assert "%" in stranger["nearest_recipe"] and stranger["delta_e"] > 10
    assert (tint["recipe"], tint["recipe_chinese"]) == ("chalk: 70.0%; azurite: 30.0%", "白垩: 70.0%; 石青: 30.0%")


def test_a_thin_tint_is_found_among_many_pigments():
    nm, rng = VISIBLE[::3], np.random.default_rng(0)
    others = 0.1 + 0.6 * np.exp(-(((nm - np.linspace(400, 720, 12)[:, None]) / 45) ** 2))
    pure = np.r_[spectra(nm)[[6, 0]], others]
    names = ["white", "blue", *(f"other {letter}" for letter in "abcdefghijkl")]
    scattering = np.r_[1.5, 0.1, rng.uniform(0.1, 3, 12)][:, None]

    def films(path, recipes):
        s = recipes @ scattering
        a = 1 + recipes @ (scattering * (1 - pure) ** 2 / (2 * pure)) / s
        through = np.sqrt(a * a - 1) / np.tanh(np.sqrt(a * a - 1) * s)
        seen = [(1 - ground * (a - through)) / (a - ground + through) for ground in (0.05, 0.85)]
        texts = ["; ".join(f"{n}: {share}" for n, share in zip(names, row, strict=True) if share) for row in recipes]
        labels = [f"{i}{end}" for end in ("_ob", "_ow") for i in range(len(recipes))]
        return table(path, np.concatenate(seen), nm, name=labels, composition=2 * texts)

    alone = np.eye(len(names))
    library = films("l.csv", np.r_[alone, 0.1 * alone[1:] + 0.9 * alone[0]])
    sought = films("t.csv", 0.5 * alone[1:] + 0.5 * alone[0])
    danqing.unmix_pigments(input=sought, library=library, output="u.csv", saunderson="no")
    found = pd.read_csv("u.csv")
    assert [found[f"share {name}"][i] for i, name in enumerate(names[1:])] == pytest.approx([0.5] * 13, abs=0.05)


def test_a_brown_and_a_black_are_not_a_dark_ochre():
    def paint(share):
        ends = np.array([0.05 + 0.14 * expit((VISIBLE - 590) / 15), 0.08 + 0.29 * expit((VISIBLE - 500) / 20)])
        ratio = np.c_[share, 1 - share] @ ((1 - ends) ** 2 / (2 * ends))
        return 1 + ratio - np.sqrt(ratio**2 + 2 * ratio)

    rng, steps = np.random.default_rng(0), np.linspace(0, 1, 6).repeat(2)
    ladder = table("l.csv", measured(rng, paint(steps)), concentration=steps)
    danqing.train_concentration(input=ladder, model="m.danqing")
    brown = 0.05 + 0.11 * expit((VISIBLE - 605) / 38)
    blacks = 0.05 + rng.normal(0, 0.004, (50, len(VISIBLE)))
    dusty = 0.7 * (0.85 * paint(np.linspace(0, 1, 50)) + 0.15 * 0.3) + rng.normal(0, 0.003, blacks.shape)
    danqing.map_concentration(input=table("t.csv", np.r_[[brown], blacks, dusty]), model="m.danqing", output="o.csv")
    assert pd.read_csv("o.csv")["predicted"].notna().tolist() == [False] * 51 + [True] * 50


@pytest.mark.parametrize(
    ("name", "chinese"),
    [
        ("azurite natural fine (10200)", "石青"),
        ("Malachite HS254.3B", "石绿"),
        ("red lead--minium", "铅丹"),
        ("Lead_White_GDS796", "铅白"),
        ("CobaltBlue", "钴蓝"),
        ("ultramarine ash", "群青灰"),
        ("ultramarine violet--medium", "群青紫"),
        ("cadmium orange no.2--vermilion", "镉橙"),
        ("verona green earth--imitation", ""),
        ("vermilion hue", ""),
        ("green cinnabar", ""),
        ("thioindigo red", ""),
        ("azurite 30; chalk 70", ""),
    ],
)
def test_chinese_names(name, chinese):
    assert chinese_name(name) == chinese


@pytest.mark.parametrize(("language", "shown"), [("en", "cinnabar"), ("zh_CN", "朱砂 cinnabar")])
def test_results_show_chinese_names(language, shown, monkeypatch):
    monkeypatch.setenv("DANQING_LANGUAGE", language)
    cube, samples = board()
    library = table("l.csv", spectra(BANDS), BANDS, name=PIGMENTS)
    results = danqing.match_library(input=cube, library=library, regions=samples, output="m.tif", report="r.html")
    assert {row["class"]: (row["name"], row["chinese_name"]) for row in results["classes"]}[3] == (shown, "朱砂")
    assert [results["best_matches"][2][key] for key in ("best", "best_chinese")] == ["cinnabar", "朱砂"]
    assert "朱砂 cinnabar" in Path("r.html").read_text("utf-8")
    results = danqing.search_library(input=cube, samples=samples, library=library)
    assert (results["best_match"], results["best_match_chinese"]) == ("azurite", "石青")
