"""What must hold in every tool that takes a table of spectra: each is given the same table, saved in every way."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import xlwt
from cubes import read, write_cube
from paints import PIGMENTS, VISIBLE, ladder, spectra

TABLE = pd.DataFrame(spectra(VISIBLE).round(4), [f"颜料 {name}" for name in PIGMENTS], VISIBLE).rename_axis("name")


def every_form(table):
    table.to_csv("plain.csv")
    Path("marked.csv").write_bytes(table.add_prefix("R").to_csv().replace("R700", "R700,notes").encode("utf-8-sig"))
    percent = (100 * table).add_suffix("nm").to_csv(sep=";", decimal=",", float_format="%.2f")
    Path("percent.csv").write_bytes(f"色卡的光谱反射率\n\n{percent};;\n".encode("gbk"))
    table.T[::-1].rename_axis("name").to_csv("columns.tsv", sep="\t", encoding="utf-16")
    table.to_excel("new.xlsx", startrow=2)
    sheet = (book := xlwt.Workbook()).add_sheet("光谱")
    for row, cells in enumerate([["name", *VISIBLE.tolist()], *table.reset_index().to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save("old.xls")
    heading, rows = table.add_prefix("SPECTRAL_NM_").to_csv(sep=" ", lineterminator="\n").split("\n", 1)
    cgats = f"CGATS.17\nBEGIN_DATA_FORMAT\n{heading}\nEND_DATA_FORMAT\nBEGIN_DATA\n{rows}END_DATA\n"
    Path("cgats.txt").write_text(cgats, "utf-8")
    Path("stated.dat").write_text("Reflectance (%)\n" + (100 * table).add_suffix("[nm]").to_csv(), "utf-8")
    absorbance = -np.log10(table.T.set_axis(1e7 / VISIBLE)).rename_axis("name")
    Path("derived.asc").write_text("X units: cm-1\nY units: log(1/R)\n" + absorbance.to_csv(), "utf-8")
    return (
        "plain.csv",
        "stated.dat",
        "derived.asc",
        "marked.csv",
        "percent.csv",
        "columns.tsv",
        "new.xlsx",
        "old.xls",
        "cgats.txt",
    )


def built(table):
    Path("o.gpkg").unlink(missing_ok=True)
    danqing.build_library(input=table, output="o.gpkg")
    return gpd.read_file("o.gpkg")[["name", "wavelengths", "reflectance"]].to_numpy().tolist()


def searched(table):
    return [row[:4] for row in danqing.search_library(input=table, library=table)["matches"]]


def matched(table):
    return danqing.match_library(input="c.tif", library=table, output="o.tif")["best_matches"]


def unmixed(table):
    danqing.unmix_pigments(input=table, library=table, output="o.csv")
    return pd.read_csv("o.csv")["recipe"].tolist()


def measured(table):
    if not Path("m.danqing").exists():
        danqing.train_concentration(input=ladder("l.csv", 5, 1, 1), model="m.danqing")
    danqing.map_concentration(input=table, model="m.danqing", output="o.csv")
    return pd.read_csv("o.csv")["predicted"].fillna(-1).tolist()


def calibrated(table):
    white = write_cube("w.tif", np.ones((len(VISIBLE), 8, 64), "f4"), VISIBLE)
    danqing.calibrate_reflectance(input="c.tif", white=white, white_spectrum=table, output="o.tif")
    return read("o.tif").tolist()


@pytest.mark.parametrize("use", [built, searched, matched, unmixed, measured, calibrated])
def test_every_form_gives_the_same(use):
    write_cube("c.tif", spectra(VISIBLE).T[:, None].repeat(8, 1).repeat(8, 2).astype("f4"), VISIBLE)
    plain, *others = every_form(TABLE[:1] if use is calibrated else TABLE)  # A white has one spectrum.
    expected = use(plain)
    assert expected and {name: use(name) for name in others} == dict.fromkeys(others, expected)
