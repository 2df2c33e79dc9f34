import contextlib
import json
import sqlite3
import struct
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from cubes import listed
from danqing.processing.spectra.compositions import composition_of
from hypothesis import given, settings
from hypothesis import strategies as st
from paints import PIGMENTS, VISIBLE, board, spectra, table
from scenes import refused, write_layer

NM = np.arange(350, 1001)
RED = spectra(NM)[2]


def lines(form, *columns):
    return "\r\n".join(form.format(*row) for row in zip(*columns, strict=True))


def instrument_files():
    white = 4000 + 3.0 * NM
    header = b"as7".ljust(186, b"\0") + b"\1\0\0\0\0" + struct.pack("<ffB4xH", 350, 1, 2, len(NM))
    sig = "/*** Spectra Vista SIG Data ***/\nname= a.sig\ndata= \n" + lines("{:.1f}  9.00  3.00  {:.2f}", NM, 100 * RED)
    wild = np.where(NM < 370, 900 * np.cos(NM), 100 * RED)
    ocean = "SpectraSuite Data File\n>>>>>Begin Processed Spectral Data<<<<<\n" + lines("{:.2f}\t{:.3f}", NM, wild)
    texts = {
        "en.sig": sig,
        "de.sig": sig.replace(".", ","),
        "a.sed": "Version: 2.3\nData:\nWvl\tRad. (Ref.)\tRad. (Target)\tTgt./Ref. %\n"
        + lines(" {:.1f}\t2.3E-002\t9.0E-004\t {:.4f}", NM, 100 * RED),
        "ocean.txt": ocean.replace(".", ",") + "\n>>>>>End Processed Spectral Data<<<<<\n",
        "asd.txt": "Wavelength;a.asd\n" + lines("{}; {:.6f} ", NM, np.where(NM == 999, -665, RED)),
        "splib07a_Red_1_ASDFRa_AREF.txt": " splib07a Record=1: Red\n"
        + lines(" {:.6e}", np.where(NM < 360, -1.23e34, RED)),
        "splib07a_Wavelengths_ASD.txt": " splib07a Record=2: Wavelengths\n" + lines(" {:.6e}", NM / 1000),
        "e.hdr": f"ENVI\nsamples = {len(NM)}\nlines = 1\nfile type = ENVI Spectral Library\ndata type = 2\n"
        "reflectance scale factor = 10000\nspectra names = { red }\nwavelength = " + listed(NM / 1000),
    }
    texts["r.spec.hdr"] = f"ENVI\nsamples = 1\nlines = 1\nbands = {len(NM)}\ndata type = 4\nwavelength = {listed(NM)}"
    return {name: text.encode() for name, text in texts.items()} | {
        "a.asd": header.ljust(484, b"\0") + (RED * white).tobytes() + b"\xff\xff" + bytes(18) + white.tobytes(),
        "r.spec": RED.astype("<f4").tobytes(),
        "e.sli": (RED * 10000).round().astype("<i2").tobytes(),
    }


def write_instruments(folder):
    Path(folder).mkdir(exist_ok=True)
    for name, data in instrument_files().items():
        Path(folder, name).write_bytes(data)


def test_every_instrument_gives_the_same_spectrum():
    write_instruments("files")
    Path("files/names.csv").write_text("number,name\n10620,cinnabar\n")
    results = danqing.build_library(folder="files", output="l.gpkg")
    assert results["swatch_count"] == 9 and "names.csv was left out, as it holds no spectra." in results["notes"]
    refused(danqing.build_library, "no row or column of wavelengths", input="files/names.csv", output="l.gpkg")
    for _, row in gpd.read_file("l.gpkg").iterrows():
        wavelengths, values = json.loads(row["wavelengths"]), json.loads(row["reflectance"])
        assert len(values) > 620 and values == pytest.approx(np.interp(wavelengths, NM, RED), abs=1e-4), row["source"]
    Path("files/splib07a_Wavelengths_ASD.txt").unlink()
    refused(danqing.build_library, "with 651 values beside it", input="files", output="l.gpkg")


@given(st.sampled_from(sorted(instrument_files())), st.integers(0, 700), st.integers(0, 9000), st.binary(max_size=6))
@settings(max_examples=120)
def test_a_damaged_file_is_read_or_refused(name, start, length, junk):
    write_instruments("files")
    data = instrument_files()[name]
    Path("files", name).write_bytes(data[:start] + junk + data[start + length % 7 ** (length % 6) :])
    with contextlib.suppress(danqing.UserError):
        assert danqing.search_library(library=f"files/{name}", output="o.csv")["matches"] == []


@pytest.mark.parametrize("name", ["l.gpkg", "l.sqlite"])
def test_a_library_is_extended_without_loss(name):
    first = table("a.csv", spectra(VISIBLE)[:4], Name=["=1+1", *PIGMENTS[1:4]], 粒径="40 µm", maker="<b>Li</b>")
    danqing.build_library(input=first, output=name)
    with contextlib.closing(sqlite3.connect(name)) as connection, connection:
        connection.execute("ALTER TABLE swatches ADD COLUMN shelf TEXT DEFAULT 'A1'")
    cube, samples = board()
    assert danqing.build_library(input=cube, samples=samples, output=name, source="board of 2027")["added"] == 7
    results = danqing.build_library(input=first, output=name, report="r.html")
    assert (results["added"], results["swatch_count"]) == (0, 11)
    rows = gpd.read_file(name, layer="swatches")
    assert rows.loc[0, ["name", "grain_size", "source", "shelf"]].tolist() == ["=1+1", "40 µm", "a.csv", "A1"]
    assert json.loads(rows["other_fields"][0]) == {"maker": "<b>Li</b>"}
    assert rows["lab_l"][1] == pytest.approx(rows["lab_l"][5], abs=0.5)
    assert rows["colour"][2] in Path("r.html").read_text("utf-8")


def test_an_interrupted_import_leaves_the_library_as_it_was():
    class Cancelling(danqing.Feedback):
        def progress(self, share, doing):
            if share == 1:
                raise KeyboardInterrupt

    write_layer("l.gpkg", [shapely.Point(0, 0)], layer="mine")
    danqing.build_library(input=table("a.csv", spectra(VISIBLE)[:4]), output="l.gpkg")
    before = Path("l.gpkg").read_bytes()
    with pytest.raises(KeyboardInterrupt):
        danqing.build_library(input=table("b.csv", spectra(VISIBLE)[4:]), output="l.gpkg", feedback=Cancelling())
    assert Path("l.gpkg").read_bytes() == before
    assert pyogrio.list_layers("l.gpkg")[:, 0].tolist() == ["mine", "swatches"]
    Path("text.gpkg").write_text("notes")
    refused(danqing.build_library, "not a swatch library", input="a.csv", output="text.gpkg")


def test_searching_by_colour_by_spectrum_and_by_place():
    danqing.build_library(input=table("a.csv", spectra(VISIBLE), name=PIGMENTS), output="l.gpkg")
    assert danqing.search_library(library="l.gpkg", colour="#306090", report="r.html")["best_match"] == "azurite"
    write_instruments("files")
    assert danqing.search_library(library="l.gpkg", input="files/a.asd", report="r.html")["best_match"] == "cinnabar"
    cube, samples = board()
    danqing.search_library(library="l.gpkg", input=cube, samples=samples, count=1, output="o.csv")
    found = pd.read_csv("o.csv")
    assert found["sought"].tolist() == found["name"].tolist() == PIGMENTS[:7]


def test_recipes_from_a_table_of_their_own():
    table("a.csv", spectra(VISIBLE)[:3], name=["1A_b", "1A_ob", "1A_ow"])
    Path("r.txt").write_text("1A\tred-white-black|10-90-0\n")
    danqing.build_library(input="a.csv", recipes="r.txt", output="l.gpkg")
    assert gpd.read_file("l.gpkg")["composition"].tolist() == ["", *["red-white-black|10-90-0"] * 2]


@pytest.mark.parametrize(
    "text",
    ["red 10; white 90", "red:0,1 + white:0,9", "red=1, white=9", "red-white-ink|10-90-0", "red：10%、white：90%"],
)
def test_compositions_as_people_write_them(text):
    assert composition_of(text) == pytest.approx({"red": 0.1, "white": 0.9})


@given(st.text("ab 1.,:;+|-%0", max_size=20))
def test_any_composition_is_whole_or_empty(text):
    shares = composition_of(text)
    assert not shares or sum(shares.values()) == pytest.approx(1)
