from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from cubes import read, write_cube
from danqing.processing.spectra.compositions import composition_of
from paints import BANDS, PIGMENTS, VISIBLE, ladder, measured, mixed, mural, spectra, table
from scenes import band, hatches, on_map, refused, write_layer
from scipy import ndimage


def predicted(source, model="m.danqing"):
    danqing.map_concentration(input=source, model=model, output="out.csv")
    return pd.read_csv("out.csv")


def rmse(found, true="concentration"):
    return 100 * np.sqrt(np.square(found["predicted"] - found[true]).mean(skipna=False))


def test_auto_is_accurate_and_knows_how_accurate():
    results = danqing.train_concentration(input=ladder("l.csv", 11, 5, 1), model="m.danqing")
    found = predicted(ladder("t.csv", 21, 20, 2))
    assert rmse(found) < 0.8 and 0.5 < results["rmse"] / rmse(found) < 2
    assert 0.85 <= found["concentration"].between(found["low_90"], found["high_90"]).mean() <= 0.96
    foreign = predicted(table("f.csv", spectra(VISIBLE), name=PIGMENTS)).set_index("name")["predicted"]
    assert list(foreign.dropna().round(1).items()) == [("malachite", 1), ("orpiment", 0)]


@pytest.mark.parametrize(
    ("method", "most"), [("boa_frnn", 2), ("kubelka_munk", 4), ("frnn", 4), ("boa_svm", 3), ("svm", 8), ("bp", 8)]
)
def test_the_published_method_and_its_rivals(method, most, monkeypatch):
    monkeypatch.setattr("danqing.algorithms.mixing.tuning.TRIALS", 10)
    values = {"target": "Concentration", "method": method, "model": "m.danqing", "report": "r.html", "compare": False}
    danqing.train_concentration(input=ladder("l.csv", 11, 2, 1), **values)
    found = predicted(ladder("t.csv", 21, 5, 2))
    assert rmse(found) < most and found["predicted"].between(0, 1).all()
    assert ("The search" in Path("r.html").read_text("utf-8")) == method.startswith("boa")


def test_the_report_has_the_papers_table(monkeypatch):
    monkeypatch.setattr("danqing.algorithms.mixing.tuning.TRIALS", 8)
    results = danqing.train_concentration(input=ladder("l.csv", 7, 1, 1), model="m.danqing", report="r.html")
    assert "whole steps" in results["accuracy_method"]
    assert all(f"<td>{name}<" in Path("r.html").read_text("utf-8") for name in ("auto", "boa_frnn", "svm", "bp"))


def test_every_form_of_a_table_gives_the_same_model():
    clean, test = pd.read_csv(ladder("l.csv", 6, 2, 1)), ladder("t.csv", 5, 1, 2)
    percent = (100 * clean).round(3).rename(columns=lambda name: f"{name} nm" if name.isdigit() else "浓度 (%)")
    percent.to_csv("a.csv", sep=";", decimal=",", index=False, encoding="gbk")
    percent.to_excel("b.xlsx", index=False, startrow=2)
    clean.T.to_csv("c.tsv", sep="\t", header=False, encoding="utf-16")
    clean.assign(concentration=[f"{100 * share:.0f}%" for share in clean["concentration"]]).to_csv("d.csv", index=False)
    danqing.build_library(input="a.csv", output="e.gpkg")
    found = []
    for name in ("l.csv", "a.csv", "b.xlsx", "c.tsv", "d.csv", "e.gpkg"):
        notes = danqing.train_concentration(input=name, model="m.danqing")["notes"]
        assert any("as percent" in note for note in notes) == (name[0] in "abd")
        found.append(predicted(test)["predicted"].tolist())
    assert found[1:] == [found[0]] * 5


def test_doubtful_ladders_are_refused():
    clean, train = pd.read_csv(ladder("l.csv", 6, 1, 1)), danqing.train_concentration
    clean.assign(concentration=1.5 * clean["concentration"]).to_csv("a.csv", index=False)
    refused(train, "Give 'concentration_unit'", input="a.csv", model="m.danqing")
    refused(train, "within 0 to 1", input="a.csv", model="m.danqing", concentration_unit="fraction")
    refused(train, "has: concentration", input="l.csv", target="ochre", model="m.danqing")
    clean.iloc[[0, -1]].to_csv("b.csv", index=False)
    refused(train, "at least 3", input="b.csv", model="m.danqing")
    train(input="l.csv", model="m.danqing")
    clean.iloc[:, :20].to_csv("c.csv", index=False)
    refused(danqing.map_concentration, "lacks, between 590 and 700", input="c.csv", model="m.danqing", output="o.csv")
    refused(danqing.map_concentration, "must end in .csv", input="l.csv", model="m.danqing", output="o.tif")
    refused(danqing.apply_model, "Map concentration", input="l.csv", model="m.danqing", output="o.tif")


def test_three_pigments():
    rng, names = np.random.default_rng(0), ["azurite", "cinnabar", "chalk"]
    steps = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]).repeat(2, 0) / 4
    table("l.csv", measured(rng, mixed(names, steps, [0.5, 1, 2])), azurite=steps[:, 0], cinnabar=steps[:, 1])
    danqing.train_concentration(input="l.csv", target="azurite, cinnabar", model="m.danqing")
    true = rng.dirichlet([1, 1, 1], 50)
    found = predicted(table("t.csv", measured(rng, mixed(names, true, [0.5, 1, 2])))).filter(like="predicted ")
    assert np.sqrt(np.square(found.to_numpy() - true).mean()) < 0.015
    assert found.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)


def films(path, shares):
    grounds = {"_ob": 0.05, "_ow": 0.85}
    rows = [
        mixed(["cinnabar", "chalk"], np.array([c, 1 - c]), [0.4, 3], ground)
        for c in shares
        for ground in grounds.values()
    ]
    recipes = np.repeat([f"cinnabar {100 * c}; chalk {100 - 100 * c}" for c in shares], 2)
    return table(path, np.array(rows), name=[f"{c}{end}" for c in shares for end in grounds], composition=recipes)


def test_thin_films_over_black_and_white():
    films("l.csv", [0, 0.1, 1])
    assert danqing.train_concentration(input="l.csv", target="cinnabar", model="m.danqing")["rmse"] is None
    assert predicted(films("t.csv", [0.5]))["predicted"].tolist() == pytest.approx([0.5, 0.5], abs=0.08)
    results = danqing.unmix_pigments(input="t.csv", library="l.csv", output="u.csv", saunderson="no")
    assert results["method_used"] == "finite"
    assert pd.read_csv("u.csv")["share cinnabar"].tolist() == pytest.approx([0.5, 0.5], abs=0.03)


def test_a_cube_gives_maps_averages_and_drawings():
    danqing.train_concentration(input=ladder("l.csv", 11, 3, 1), model="m.danqing")
    share, nm, rng = np.linspace(0, 1, 600), np.arange(395, 800, 5), np.random.default_rng(0)
    cube = mixed(["malachite", "orpiment"], np.c_[share, 1 - share], [0.6, 1], nm=nm).T[:, None].repeat(30, 1)
    cube[:, :5] = spectra(nm)[2, :, None, None]
    cube = write_cube("c.tif", (cube * 0.95 + rng.normal(0, 0.005, cube.shape)).astype("f4"), nm)
    zones = write_layer("z.gpkg", on_map(shapely.box([0, 0], 0, [600, 300], 30)), name=["all", "left"])
    outputs = {"uncertainty": "u.tif", "class_map": "k.tif", "polygons": "p.shp", "dxf": "d.dxf", "report": "r.html"}
    results = danqing.map_concentration(
        input=cube, model="m.danqing", output="s.tif", zones=zones, averages="a.gpkg", **outputs
    )
    shares = read("s.tif")
    assert np.isnan(shares[:, :5]).all() and results["answered"] == pytest.approx(5 / 6, abs=0.005)
    assert np.nanmax(np.abs(shares.sum(0) - 1)) < 1e-5 and np.nanmin(shares) >= 0
    assert np.sqrt(np.nanmean(np.square(shares[0] - share))) < 0.03
    assert (np.abs(shares[0] - share) < 1.645 * band("u.tif"))[5:].mean() > 0.8
    assert gpd.read_file("a.gpkg")["concentration"].tolist() == pytest.approx([0.5, 0.25], abs=0.02)
    assert np.median(band("k.tif")[5:, 60::120], 0).tolist() == [1, 2, 3, 4, 5] and len(hatches("d.dxf")) == 6
    assert Path("s.qml").exists()
    danqing.map_concentration(input=cube, model="m.danqing", output="again.tif", workers=1, tile_size=10)
    assert np.array_equal(read("again.tif"), shares, equal_nan=True)


@pytest.mark.parametrize("shade", [0, 0.15])
@pytest.mark.parametrize("nm", [BANDS, np.linspace(410, 940, 16), VISIBLE[::5]], ids=len)
def test_a_camera_of_few_bands_on_a_dusty_wall(nm, shade):
    danqing.train_concentration(input=ladder("l.csv", 11, 2, 1), model="m.danqing")
    cube, truth, _ = mural(1, nm, shade=shade)
    danqing.map_concentration(input=cube, model="m.danqing", output="s.tif")
    inside = ndimage.minimum_filter(truth, 3) == ndimage.maximum_filter(truth, 3)
    share, truth = band("s.tif")[inside], truth[inside]
    # The limits that refuse other paints also refuse some true pixels where deep shade comes on top of dust: 6% of
    # the orpiment with 16 bands, and 7% with 7. Those pixels are no-data, and never wrong.
    least = 0.9 if shade and len(nm) < len(BANDS) else 0.95
    assert (share[truth == 1] > 0.8).mean() > least and (share[truth == 4] < 0.1).mean() > least
    assert np.nanmin(share[truth == 1]) > 0.8 and np.nanmax(share[truth == 4]) < 0.1
    assert np.isnan(share[(truth != 1) & (truth != 4)]).mean() > 0.99
    refused(danqing.map_concentration, "lacks", input=mural(1, nm + 40)[0], model="m.danqing", output="s.tif")


@pytest.mark.parametrize("decoys", [0, 40])
def test_unmixing_picks_the_few_pigments(decoys):
    rng = np.random.default_rng(1)
    others = 0.1 + 0.6 * np.exp(-(((VISIBLE - rng.uniform(350, 750, (decoys, 1))) / 25) ** 2))
    library = table("l.csv", np.r_[spectra(VISIBLE), others], name=[*PIGMENTS, *(f"decoy {i}" for i in range(decoys))])
    true = np.zeros((3, 8))
    true[0, [0, 4]], true[1, 2], true[2, [1, 3, 6]] = (0.3, 0.7), 1, (0.2, 0.2, 0.6)
    danqing.unmix_pigments(input=table("t.csv", mixed(PIGMENTS, true)), library=library, output="u.csv")
    found = pd.read_csv("u.csv")
    assert found["recipe"][:2].tolist() == ["orpiment: 70.0%; azurite: 30.0%", "cinnabar: 100.0%"]
    assert found["share chalk"][2] == pytest.approx(0.6, abs=0.01) and found["delta_e"].max() < 0.1
    cube = mixed(PIGMENTS, true).T[:, None].repeat(20, 1).repeat(20, 2) + rng.normal(0, 0.002, (31, 20, 60))
    outputs = {"output": "s.tif", "residual": "r.tif", "class_map": "k.tif", "polygons": "p.gpkg"}
    results = danqing.unmix_pigments(input=write_cube("c.tif", cube.astype("f4"), VISIBLE), library=library, **outputs)
    shares = dict(zip(results["pigments"], read("s.tif"), strict=True))
    assert np.median(shares["azurite"][:, :20]) == pytest.approx(0.3, abs=0.02)
    assert np.median(band("k.tif")[:, 10::20], 0).tolist() == [5, 3, 7] and np.median(band("r.tif")) < 0.004


def test_shade_and_dust_make_no_pigment_unknown():
    cube, truth, _ = mural(1, shade=0.25)
    library = table("l.csv", spectra(BANDS)[:5], BANDS, name=PIGMENTS[:5])
    danqing.unmix_pigments(input=cube, library=library, output="s.tif", class_map="k.tif")
    inside = ndimage.minimum_filter(truth, 3) == ndimage.maximum_filter(truth, 3)
    assert (band("k.tif") == 254)[inside & (truth < 5)].mean() < 0.05
    assert (band("k.tif") == 254)[inside & (truth == 7)].mean() > 0.9


def test_a_dusty_wall_of_pure_paints_gets_its_own_palette_from_a_large_library():
    rng = np.random.default_rng(0)
    decoys = spectra(BANDS)[rng.integers(8, size=(60, 2))].mean(1) * rng.uniform(0.7, 1.1, (60, 1))
    decoys *= 1 + 0.15 * np.sin(BANDS / 60 + rng.uniform(0, 7, (60, 1)))
    library = table("l.csv", np.r_[spectra(BANDS), decoys], BANDS, name=[*PIGMENTS, *(f"d{i}" for i in range(60))])
    assert set(PIGMENTS) <= set(danqing.unmix_pigments(input=mural(1)[0], library=library, output="s.tif")["pigments"])


def test_two_constants_come_from_tints():
    names, scattering = ["azurite", "cinnabar", "chalk"], [0.3, 1, 3]
    known = np.r_[np.eye(3), [[0.5, 0, 0.5], [0, 0.3, 0.7]]]
    recipes = ["+".join(f"{name}:{share}" for name, share in zip(names, row, strict=True)) for row in known]
    values = {"input": table("t.csv", mixed(names, np.array([[0.6, 0.2, 0.2]]), scattering)), "output": "u.csv"}
    values |= {"library": table("l.csv", mixed(names, known, scattering), composition=recipes), "saunderson": "no"}
    assert danqing.unmix_pigments(**values)["method_used"] == "two_constant"
    assert pd.read_csv("u.csv")["share azurite"][0] == pytest.approx(0.6, abs=0.02)
    danqing.unmix_pigments(**values, theory="single_constant")
    assert pd.read_csv("u.csv")["share azurite"][0] < 0.4
    table("l.csv", spectra(VISIBLE), name=PIGMENTS)
    refused(danqing.unmix_pigments, "only pure pigments", **values, theory="two_constant")


def test_a_recipe_for_a_colour():
    library = table("l.csv", spectra(VISIBLE), name=PIGMENTS)
    danqing.build_library(input=table("t.csv", mixed(["cinnabar", "chalk"], np.array([[0.2, 0.8]]))), output="t.gpkg")
    lab = gpd.read_file("t.gpkg").iloc[0][["lab_l", "lab_a", "lab_b"]].tolist()
    results = danqing.unmix_pigments(library=library, colour=lab, output="r.csv")
    assert composition_of(results["recipe"]) == pytest.approx({"chalk": 0.8, "cinnabar": 0.2}, abs=0.005)
    assert results["delta_e"] < 0.1
    assert (
        danqing.unmix_pigments(library=library, colour="#00ff00", pigments="ink, chalk", output="r.csv")["delta_e"] > 20
    )
    refused(danqing.unmix_pigments, "no pigment 'gold'", library=library, colour=lab, pigments="gold", output="r.csv")
