"""Instruments' own files, and the folders that they lie in."""

import struct
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from cubes import listed
from danqing.processing.spectra.cube_or_table import holds_spectra
from danqing.processing.spectra.library import read_file
from PIL import Image
from scenes import refused, write_layer

NM = np.arange(380, 781, 2)
RED = 0.05 + 0.7 / (1 + np.exp((600 - NM) / 20))
DARK, WHITE = 700 + 0 * NM, 4000 + 30.0 * NM
SAMPLE = DARK + RED * (WHITE - DARK)
AVANTES = "Integration time [ms]: 6.00\nAveraging Nr. [scans]: 79\nData measured with spectrometer [name]: 12\0\0\0\0\n"
SED = "Comment: \nRadiometric Calibration: RADIANCE\nUnits: W/m^2/sr/nm\nWavelength Range: 380,780\nData:\n"
OCEAN = "Jaz Data File\n>>>>>Begin Processed Spectral Data<<<<<\n"


def lines(mark, *columns):
    return "".join(mark.join(f"{value:.8g}" for value in row) + "\r\n" for row in zip(*columns, strict=True))


def wrapped(words, count=8):
    words = list(map(str, words))
    return "".join(" ".join(words[i : i + count]) + "\n" for i in range(0, len(words), count))


def cgats(fields, *records):
    data = "".join(map(wrapped, records))
    return f"BEGIN_DATA_FORMAT\n{wrapped(fields)}END_DATA_FORMAT\nBEGIN_DATA\n{data}END_DATA\n"


def asd(version=b"as7"):
    header = (version.ljust(186, b"\0") + b"\1\0\0\0\0" + struct.pack("<ffB4xH", 380, 2, 2, len(NM))).ljust(484, b"\0")
    if version == b"ASD":
        return header + RED.tobytes()
    return header + (RED * WHITE).tobytes() + b"\xff\xff" + bytes(18) + WHITE.tobytes()


SPECTRAL = ["SAMPLE_NAME", *(f"SPEC_{nm}" for nm in NM)]
TEXTS = {
    "avasoft8.TXT": AVANTES
    + "Wave   ;Sample   ;Dark     ;Reference;Reflectance\n[nm]   ;[counts] ;[counts] ;[counts] ;[%]\n\n"
    + lines("; ", NM, SAMPLE, DARK, WHITE, 100 * RED),
    "avasoft7.ttt": AVANTES
    + "Wave   ;Dark  ;Ref   ;Sample ;Transmittance\n[nm] ;[counts] ;[counts] ;[counts] ;[% transmittance] \n"
    + lines(";", NM, DARK, WHITE, SAMPLE, 100 * RED).replace(".", ","),
    "short.ttt": AVANTES + "Wave ;Transmittance\n[nm] ;[% transmittance]\n" + lines(";", NM, 100 * RED),
    "absorbed.tat": AVANTES
    + "Wave;Sample;Dark;Reference;Absorbance\n[nm];[counts];[counts];[counts];[A.U]\n"
    + lines(";", NM, SAMPLE, DARK, WHITE, -np.log10(RED)),
    "scope.txt": AVANTES
    + "Wave;Sample;Dark;Reference;Scope Corrected for Dark\n[nm];[counts];[counts];[counts];[counts]\n"
    + lines(";", NM, SAMPLE, DARK, WHITE, SAMPLE - DARK),
    "resaved.csv": "wavelength,sample,dark,reference,result\n" + lines(",", NM, SAMPLE, DARK, WHITE, 100 * RED),
    "bare.txt": lines(";", NM, SAMPLE, DARK, WHITE, 100 * RED),
    "no_ratio.sed": SED + "Wvl\tNorm. DN (Ref.)\tNorm. DN (Target)\n" + lines("\t", NM, WHITE / 1e4, RED * WHITE / 1e4),
    "channels.sed": SED
    + "Chan.#\tWvl\tRad. (Ref.)\tRad. (Target)\tReflect. [1.0]\n"
    + lines("\t", range(len(NM)), NM, WHITE, RED * WHITE, RED),
    "both.sed": SED
    + "Wvl\tRaw Counts (Ref.)\tRaw Counts (Target)\tRad. (Ref.)\tRad. (Target)\t-log Ref./Target\tReflect. %\n"
    + lines("\t", NM, WHITE, SAMPLE, WHITE / 1e5, RED * WHITE / 1e5, -np.log10(RED), 100 * RED),
    "darwin.sed": SED + "Wvl\tRad. (Ref.)\tRad. (Target)\tTgt./Ref. %\n" + lines("\t", NM, WHITE, SAMPLE, 100 * RED),
    "ratio.sed": SED + "Wvl\tReflect. %\n" + lines("\t", NM, 100 * RED),
    "opus.dpt": lines(",", NM[::-1], RED[::-1]),
    "plain.dat": lines("  ", NM, RED),
    "lambda.asc": "PE UV       SUBTECH     SPECTRUM    ASCII\n-1\nred.asc\n780 2\n#HDR\n-1\n#GR\nnm\nA\n1.0\n#DATA\n"
    + lines("\t", NM[::-1], -np.log10(RED[::-1])),
    "jasco.txt": "TITLE\t\nDATA TYPE\tULTRAVIOLET SPECTRUM\nORIGIN\tJASCO\nXUNITS\tNANOMETERS\nYUNITS\tABSORBANCE\n"
    "FIRSTX\t380\nNPOINTS\t201\nXYDATA\n" + lines("\t", NM, -np.log10(RED)),
    "probe.jaz": OCEAN + "W\tD\tR\tS\tP\n" + lines("\t", NM, DARK, WHITE, SAMPLE, 100 * RED),
    "hot.txt": OCEAN + lines("\t", NM, np.where(NM == 500, 900, 100 * RED)),
}


def assert_red(swatch):
    assert len(swatch.values) >= len(NM) - 2
    assert swatch.values == pytest.approx(np.interp(swatch.wavelengths, NM, RED), abs=1e-6)


@pytest.mark.parametrize("name", TEXTS)
def test_an_instruments_text(name):
    Path(name).write_bytes(TEXTS[name].encode())
    (swatch,), _ = read_file(Path(name), None)
    assert holds_spectra(name) and swatch.name == Path(name).stem
    assert_red(swatch)


@pytest.mark.parametrize(
    "text",
    [
        AVANTES + "Wave ;Sample\n[nm] ;[counts]\n" + lines(";", NM, 100 * RED),
        SED + "Wvl\tRad. (Target)\n" + lines("\t", NM, RED),
    ],
)
def test_readings_with_no_white_are_refused(text):
    Path("raw.txt").write_text(text)
    refused(danqing.build_library, "no white reference", input="raw.txt", output="l.gpkg")


def test_cgats_wrapped_and_with_further_tables():
    first = cgats(SPECTRAL, ['"deep red"', *RED * 100], ["dim", *RED * 100])
    calibration = cgats(["RGB_I", "RGB_R"], [0, 0], [1, 1])
    paired = cgats(["SAMPLE_NAME", *["SPECTRAL_NM", "SPECTRAL_DEC"] * len(NM)], ["third", *np.c_[NM, RED].ravel()])
    Path("c.txt").write_text(f"CGATS.17\n{first}\nCAL\n{calibration}{paired}")
    swatches, _ = read_file(Path("c.txt"), None)
    assert [swatch.name for swatch in swatches] == ["deep red", "dim", "third"]
    for swatch in swatches:
        assert_red(swatch)
    Path("dark.ti3").write_text("CTI3\n" + cgats(SPECTRAL, ["ink", *RED]))
    assert read_file(Path("dark.ti3"), None)[0][0].values == pytest.approx(RED / 100)
    Path("cut.txt").write_text(first[:-200])
    refused(danqing.build_library, "incomplete", input="cut.txt", output="l.gpkg")


def envi(name, kind, samples, bands, more):
    Path(name).write_bytes(RED.astype("<f4").tobytes())
    header = f"ENVI\nsamples = {samples}\nlines = 1\nbands = {bands}\ndata type = 4\nfile type = ENVI {kind}\n{more}\n"
    Path(name).with_suffix(".hdr").write_text(header)


def test_an_envi_library_in_wavenumbers():
    envi("l.dat", "Spectral Library", len(NM), 1, f"wavelength units = Wavenumber\nwavelength = {listed(1e7 / NM)}")
    assert holds_spectra("l.dat")
    assert read_file(Path("l.dat"), None)[0][0].wavelengths == pytest.approx(NM, abs=0.01)


def test_a_folder_names_all_that_it_skips():
    Path("site").mkdir()
    for name in ("avasoft7.ttt", "opus.dpt", "plain.dat", "lambda.asc"):
        Path("site", name).write_text(TEXTS[name])
    Path("site/wall.000").write_bytes(asd(b"ASD"))
    Path("site/wall.001").write_bytes(asd())
    wavenumbers = np.arange(4000, 399, -4)
    skipped = {
        "ftir.dpt": lines(",", wavenumbers, 0.3 + 0 * wavenumbers),
        "ftir.csv": "cm-1,%T\n" + lines(",", wavenumbers, 80 + 0 * wavenumbers),
        "xrf.csv": "keV,counts\n" + lines(",", NM / 100, SAMPLE),
        "dark.trt": AVANTES + "Wave ;Sample\n[nm] ;[counts]\n" + lines(";", NM, DARK),
        "notes.txt": "Cave 85, east wall",
        "probe.RFL8": "binary",
    }
    for name, text in skipped.items():
        Path("site", name).write_text(text)
    Image.new("RGB", (8, 8)).save("site/spot.jpg")
    write_layer("site/spots.gpkg", [shapely.Point(0, 0)])
    notes = danqing.build_library(folder=str(Path("site").absolute()), output="l.gpkg")["notes"]
    names = ["avasoft7", "lambda", "opus", "plain", "wall.000", "wall.001"]
    assert gpd.read_file("l.gpkg")["name"].tolist() == names
    assert {note.split()[0] for note in notes if "was left out" in note} == {*skipped, "spot.jpg", "spots.gpkg"}
    assert not any("site" in note for note in notes)


def test_a_near_infrared_file_in_a_folder_stops_nothing():
    Path("site").mkdir()
    Path("site/red.csv").write_text(lines(",", NM, RED))
    Path("site/blue.csv").write_text(lines(",", NM, RED[::-1]))
    Path("site/binder.csv").write_text(lines(",", 3 * NM, RED))
    results = danqing.search_library(input="site/red.csv", library="site")
    assert results["best_match"] == "red"
    assert "binder.csv was left out, as it has only infrared, unlike the others." in results["notes"]
    assert danqing.build_library(folder="site", output="l.gpkg")["swatch_count"] == 3


@pytest.mark.parametrize(
    ("pictures", "spectra"),
    [
        (["spot.png"], True),
        ([f"IMG_{1000 + i}.jpg" for i in range(5)], True),
        ([f"{nm}nm.jpg" for nm in (450, 550, 650)], False),
        ([f"band_{i}.tif" for i in range(5)], False),
        (["cube.mat", "preview.png"], False),
    ],
)
def test_a_folder_of_pictures_and_one_table(pictures, spectra):
    for name in pictures:
        Path(name).touch()
    Path("notes.txt").write_text("Exposure 20 ms")
    assert not holds_spectra(".")
    Path("panel.csv").write_text(lines(",", NM, RED))
    assert holds_spectra(".") == spectra


def test_rasters_with_the_endings_of_text():
    envi("cube.dat", "Standard", 1, len(NM), f"wavelength = {listed(NM)}")
    Path("cube.csv").write_text(lines(",", NM, RED))
    Path("grid.asc").write_text("ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n")
    assert [holds_spectra(name) for name in ("cube.dat", "cube.hdr", "grid.asc", ".", "cube.csv")] == [False] * 4 + [
        True
    ]
