"""Cubes and tables of spectra as users bring them."""

import gzip
from pathlib import Path

import danqing
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from cubes import CHART, NM, chart_cube, listed, read, seen, write_cube, write_envi
from danqing.processing.spectra.tables import read_spectra
from scenes import refused, write_raster

CUBE, BANDS = chart_cube(), f"wavelength = {listed(NM)}"


def understood(source, **values):
    """The values and wavelengths, as the tools see them."""
    danqing.calibrate_reflectance(
        input=source, white=write_raster("one.tif", np.ones((len(NM), 1, 120), "f4")), output="u.tif", **values
    )
    return read("u.tif"), danqing.describe_raster(input="u.tif")["wavelengths"]


def assert_same(source, **values):
    found, wavelengths = understood(source, **values)
    assert wavelengths == pytest.approx(NM)
    assert np.allclose(found, CUBE, atol=1e-4)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize(("data", "ending"), [(".raw", ".hdr"), (".raw", ".raw.hdr"), ("", ".hdr")])
def test_envi_by_either_name(interleave, data, ending):
    write_envi("x", CUBE, BANDS, data, interleave, ending=ending)
    assert_same("x" + data)
    assert_same("x" + ending)


@pytest.mark.parametrize(
    "header",
    [
        f"Wavelength = {listed(NM / 1000)}\nwavelength units = µm",
        f"wavelength units = Unknown\nWAVELENGTH={listed(NM / 1000)}",
        f"; wavelength = {{1}}\nwavelength units = {{ nm }}\n{BANDS}\n;bands = 3",
        f"description = {{云冈石窟 第五窟\n 东壁 lines = 2}}\nwavelength units = Nanometer\n{BANDS}",
        f"history = {'x' * 12_000}\n{BANDS}",
    ],
)
def test_envi_headers(header):
    write_envi("x", CUBE, header, dtype=">f4", encoding="gbk" if "云" in header else "utf-8")
    assert_same("x.hdr")


def test_scale_bad_bands_ignored_values_order_and_place():
    stored = np.r_[(CUBE * 10_000).round(), np.full((1, 80, 120), 31_000)][::-1].copy()
    stored[:, 0, 0] = -1
    header = f"wavelength = {listed(np.r_[NM, 735][::-1])}\n"
    header += f"bbl = {listed([0] + [1] * len(NM))}\nreflectance scale factor = 10000\n"
    write_envi(
        "x",
        stored,
        header + "data ignore value = -1\nmap info = {UTM, 1, 1, 441371, 4855941, 0.04, 0.04, 15, North, WGS-84}",
        dtype="<i2",
    )
    described = danqing.describe_raster(input="x.raw")
    assert [described[key] for key in ("bad_bands", "scale", "values", "crs", "missing")] == [
        1,
        1e-4,
        "reflectance",
        "EPSG:32615",
        [],
    ]
    danqing.rectify(input="x.raw", corners="0,0 120,0 120,80 0,80", width=1.2, height=0.8, output="moved.tif")
    danqing.denoise(input="moved.tif", output="clean.tif")
    assert danqing.describe_raster(input="clean.tif")["wavelengths"] == NM.tolist()
    danqing.true_colour(input=write_cube("plain.tif", CUBE), output="c.tif", lab="expected.tif")
    for source in ("x.raw", "clean.tif"):
        danqing.true_colour(input=source, output="c.tif", lab="lab.tif")
        assert np.isnan(read("lab.tif")).sum() == 3
        assert np.nanmedian(np.abs(read("lab.tif") - read("expected.tif"))) < 0.02


def test_broken_envi():
    write_envi("x", CUBE, "wavelength = {400, 410}")
    refused(danqing.describe_raster, "lists 2 values for 34 bands", input="x.hdr")
    write_envi("x", CUBE, BANDS)
    refused(danqing.stack_bands, "is an input|must end", input="x.raw", output="x.hdr")
    Path("x.raw").write_bytes(bytes(1000))
    refused(danqing.describe_raster, "1000 bytes.*incomplete", input="x.hdr")
    Path("x.raw").unlink()
    refused(danqing.describe_raster, "only a header", input="x.hdr")


def test_netcdf():
    axes = {"wavelength": ("wavelength", NM / 1000, {"units": "um"}), "y": np.arange(80.0)[::-1], "x": np.arange(120.0)}
    cube = xr.Dataset({"reflectance": (("wavelength", "y", "x"), CUBE), "quality": (("y", "x"), CUBE[0])}, axes)
    cube["x"].attrs, cube["y"].attrs = {"axis": "X"}, {"axis": "Y"}
    cube.to_netcdf("c.nc", engine="scipy")
    assert_same("c.nc")


@pytest.mark.parametrize("name", ["wall5_{nm}nm.tif", "2024-{index}-{nm}.tif", "band {index}.tif"])
def test_a_folder_of_bands(name):
    Path("石窟").mkdir()
    for index, (nm, band) in enumerate(zip(NM, CUBE, strict=True), 1):
        write_raster(Path("石窟", name.format(nm=nm, index=index)), band)
    values = {} if "nm}" in name else {"wavelengths": "400-730"}
    for _ in range(2):
        danqing.stack_bands(input="石窟", output="石窟/cube.tif", register=False, **values)
    assert_same("石窟/cube.tif")
    assert_same("石窟", **values)
    write_raster("石窟/white.tif", CUBE[0])
    refused(danqing.stack_bands, "not named like.*white.tif", input="石窟", output="c.tif")


def test_no_colour_is_invented():
    for cube, cause in (
        (write_raster("a.tif", CUBE), "Give 'wavelengths'"),
        (write_cube("b.tif", CUBE[10:], NM[10:]), "no bands in 420-500 nm"),
        (write_cube("c.tif", (CUBE * 4000).astype(np.uint16)), "raw counts.*Calibrate reflectance"),
        (write_cube("d.tif", CUBE * 100), "reflectance_scale"),
    ):
        refused(danqing.true_colour, cause, input=cube, output="o.tif")
        refused(danqing.colour_difference, cause, input=cube, reference_lab="50,0,0", output="o.tif")
        assert danqing.describe_raster(input=cube)["missing"]
    refused(danqing.true_colour, "each of the 34 bands", input="a.tif", output="o.tif", wavelengths=[400, 500])
    danqing.true_colour(input="a.tif", output="a-rgb.tif", wavelengths=NM)
    danqing.true_colour(input="d.tif", output="d-rgb.tif", reflectance_scale=100)
    assert np.abs(read("a-rgb.tif") - read("d-rgb.tif").astype(int)).max() <= 1


@pytest.mark.parametrize("form", ["rows", "percent", "columns", "excel", "cgats", "micrometres"])
def test_tables_of_spectra(form):
    table, path = pd.DataFrame(CHART, [f"色块{i}" for i in range(24)], NM).rename_axis("name"), Path("t.csv")
    if form == "rows":
        table.add_prefix("R").to_csv(path, encoding="utf-8-sig")
    elif form == "percent":
        path.write_text(
            "色卡的光谱反射率\n\n"
            + (100 * table).add_suffix("nm").to_csv(sep=";", decimal=",", float_format="%.4f")
            + ";;\n",
            "gbk",
        )
    elif form == "columns":
        table.T[::-1].to_csv(path, sep="\t", encoding="utf-16")
    elif form == "micrometres":
        table.T.set_axis(NM / 1000).to_csv(path)
    elif form == "excel":
        table.to_excel(path := Path("t.xlsx"), startrow=2)
    else:
        heading, rows = table.add_prefix("SPECTRAL_NM_").to_csv(sep=" ").split("\n", 1)
        path.write_text(
            f"CGATS.17\nBEGIN_DATA_FORMAT\n{heading}\nEND_DATA_FORMAT\nNUMBER_OF_SETS 24\nBEGIN_DATA\n{rows}END_DATA\n",
            "utf-8",
        )
    names, wavelengths, values, *_ = read_spectra(path)
    assert (names[3], wavelengths.tolist()) == (["色块3"], NM.tolist())
    assert np.allclose(values, CHART, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"tiled": True, "blockxsize": 32, "blockysize": 16},
        {"blockysize": 7, "endianness": "big"},
        {"blockysize": 1, "bigtiff": "yes"},
        {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "lzw"},
        {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True},
        {"nbits": 12},
        {"interleave": "band"},
    ],
)
def test_every_layout_of_a_tiff_cube_gives_the_same_pixels(options):
    values = np.random.default_rng(0).integers(4000, size=(9, 45, 70), dtype="uint16")
    values[:, :16, :16] = 0
    path = write_cube("c.tif", values, NM[:9], **options)
    danqing.stack_bands(input=path, output="o.tif", register=False, extent="573200.003,573201,2781899,2781899.995")
    assert (read("o.tif") == values[:, 5:, 3:]).all()
    Path(path).write_bytes(Path(path).read_bytes()[:9000])
    refused(danqing.stack_bands, "damaged|incomplete", input=path, output="o.tif", register=False)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_envi_frame_offsets(interleave):
    header = f"{BANDS}\nheader offset = 5\nmajor frame offsets = {{6, 3}}\nminor frame offsets = {{1, 2}}"
    write_envi("x", CUBE, header, interleave=interleave)
    frames = CUBE.transpose({"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}[interleave])
    padded = (b"before" + b"".join(b"(" + line.tobytes() + b"))" for line in frame) + b"end" for frame in frames)
    Path("x.raw").write_bytes(b"start" + b"".join(padded))
    assert_same("x.hdr")


@pytest.mark.parametrize(
    ("header", "stored"),
    [
        ("reflectance scale factor = 0", CUBE),
        (f"data reflectance gain values = {listed([0.5] * 34)}\ndata gain values = {listed([7] * 34)}", 2 * CUBE),
        (f"data reflectance gain values = {listed([0.5] * 34)}\nreflectance scale factor = 100", 200 * CUBE),
        (f"data reflectance gain values = {listed([1e-4] * 34)}\nreflectance scale factor = 10000", 1e4 * CUBE),
        (f"data reflectance offset values = {listed([-0.1] * 34)}", CUBE + 0.1),
    ],
    ids=["no scale", "gains", "gains and scale", "the scale twice", "offsets"],
)
def test_envi_gains(header, stored):
    write_envi("x", stored, f"{BANDS}\n{header}")
    assert_same("x.hdr")


@pytest.mark.parametrize(("data", "header"), [(".dat", "file compression = 1"), (".raw.gz", "")])
def test_gzipped_envi(data, header):
    write_envi("x", CUBE, f"{BANDS}\n{header}", data)
    packed = gzip.compress(Path("x" + data).read_bytes())
    Path("x" + data).write_bytes(packed)
    assert_same("x.hdr")
    assert_same("x" + data)
    Path("x" + data).write_bytes(packed[:-99])
    refused(danqing.describe_raster, "incomplete", input="x.hdr")


@pytest.mark.parametrize("data", [".cue", ".float"])
def test_envi_data_with_a_cameras_own_ending(data):
    write_envi("x", CUBE, BANDS, data)
    Path("x.png").write_bytes(bytes(CUBE.nbytes + 1))
    assert_same("x.hdr")


def test_an_envi_header_beside_a_tiff():
    write_raster("x.tif", CUBE)
    write_envi("x", CUBE, f"{BANDS}\nfile type = TIFF")
    Path("x.raw").unlink()
    assert_same("x.hdr")


def test_esri_headers():
    counts = (CUBE * 4000).astype(">u2")
    counts.transpose(1, 0, 2).tofile("x.bil")
    header = "BYTEORDER M\nLAYOUT BIL\nNROWS 80\nNCOLS 120\nNBANDS 34\n"
    Path("x.hdr").write_text(header + "NBITS 16\nULXMAP 10.5\nULYMAP 99.5\nXDIM 1\nYDIM 1\n", "utf-8")
    for name in ("x.hdr", "x.bil"):
        values, cube = seen(name)
        assert (values == counts).all()
        assert cube.raster.grid.bounds.tolist() == [10, 20, 130, 100]
    wavelengths = "\n".join(map(str, NM))
    Path("x.hdr").write_text(f"{header}NBITS 12\nWAVELENGTHS\n{wavelengths}\nWAVELENGTHS_END\n", "utf-8")
    values, cube = seen("x.bil")
    assert (values == counts).all()
    assert cube.wavelengths.tolist() == NM.tolist()


@pytest.mark.parametrize(("encoding", "name"), [("gbk", "云冈石窟坐标系"), ("cp1252", "Système_façade")])
def test_an_envi_system_with_a_local_name(encoding, name):
    wkt = rasterio.CRS.from_epsg(32649).to_wkt(version="WKT1_ESRI").replace("WGS_1984_UTM_Zone_49N", name)
    header = f"map info = {{{name}, 1, 1, 441371, 4855941, 0.04, 0.04, units=Meters}}\n"
    write_envi("x", CUBE, header + f"coordinate system string = {{{wkt}}}", encoding=encoding)
    grid = seen("x.hdr")[1].raster.grid
    assert name in grid.crs.to_wkt()
    assert (grid.transform.c, grid.pixel_area) == (441371, pytest.approx(0.0016))


@pytest.mark.parametrize(("scale", "masked"), [(4095, 1), (10_000, 0)])
def test_saturation_is_seen_through_a_scale_factor_that_is_the_sensors_range(scale, masked):
    counts = CUBE * 3000
    counts[5, 7, 7] = 4095
    header = f"{BANDS}\nreflectance scale factor = {scale}"
    write_envi("x", counts, header, dtype="<i2")
    write_envi("white", np.full((34, 1, 120), 3000), header, dtype="<i2")
    assert danqing.calibrate_reflectance(input="x.hdr", white="white.hdr", output="r.tif")["masked_pixels"] == masked
    assert np.allclose(read("r.tif")[:, 8:], CUBE[:, 8:], atol=1e-3)


def test_a_source_as_qgis_names_it():
    values = np.arange(12, dtype="u1").reshape(1, 3, 4)
    write_raster("x.tif", values, nodata=5)
    Path("x.tfw").write_text("2\n0\n0\n-2\n1\n5\n", "utf-8")
    assert np.isnan(seen("x.tif")[0]).sum() == 1
    found, cube = seen("x.tif|option:GEOREF_SOURCES=WORLDFILE|nodata=none")
    assert (found == values).all()
    assert cube.raster.grid.bounds.tolist() == [0, 0, 8, 6]
    refused(danqing.denoise, "is an input", input="x.tif|option:NUM_THREADS=2", output="x.tif")
