"""What must hold in every tool that takes a cube: each is given the same hard files."""

from pathlib import Path

import danqing
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from cubes import listed, read, write_cube, write_envi
from paints import BANDS, PIGMENTS, ladder, mural, spectra, table
from scenes import PLACE, band, keeps_the_earlier, on_map, refused, write_layer

HOSTILE = "=SUM(A1)<script>"


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("given"))
        cube, _, samples = mural(1, shape=(100, 140))
        values = (read(cube).clip(0.001) * 1e4).round()
        danqing.train_concentration(input=ladder("l.csv", 5, 1, 1), model="c.danqing")
        danqing.classify_pigments(input=cube, samples=samples, output="o.tif", model="p.danqing")
        library = table("library.csv", spectra(BANDS), BANDS, name=[HOSTILE, *PIGMENTS[1:]])
        panel = write_layer("panel.gpkg", on_map([shapely.box(60, 60, 70, 70)]))
        files = {"samples": samples, "library": library, "panel": panel, "c": "c.danqing", "p": "p.danqing"}
        return values, {name: Path(path).absolute() for name, path in files.items()}


CUBE_TOOLS = {
    "apply_model": {"model": "p"},
    "calibrate_reflectance": {"panel": "panel"},
    "classify_pigments": {"samples": "samples"},
    "colour_difference": {"reference": "panel"},
    "map_concentration": {"model": "c"},
    "map_weathering": {"samples": "samples"},
    "match_library": {"library": "library"},
    "principal_components": {},
    "denoise": {"method": "spectral"},
    "true_colour": {},
    "unmix_pigments": {"library": "library"},
}


@pytest.mark.parametrize("tool", CUBE_TOOLS)
def test_a_cube_as_cameras_save_it(tool, given):
    """Whole numbers with a scale, in BIL and micrometres, out of order, with a bad band and ignored pixels."""
    values, files = given[0].copy(), given[1]
    run, others = getattr(danqing, tool), {name: files.get(key, key) for name, key in CUBE_TOOLS[tool].items()}
    values[:, :3, :5] = np.nan
    run(input=write_cube("clean.tif", (values / 1e4).astype("f4"), BANDS), output="a.tif", **others)
    header = f"wavelength = {listed(np.r_[BANDS[::-1], 555] / 1000)}\nbbl = {listed([1] * len(BANDS) + [0])}\n"
    header += "reflectance scale factor = 10000\ndata ignore value = -1\n"
    header += "map info = {Arbitrary, 1, 1, 573200, 2781900, 0.001, 0.001}"
    write_envi("壁画 é", np.nan_to_num(np.r_[values[::-1], 0 * values[:1] + 7], nan=-1), header, ".bil", "bil", ">i2")
    run(input="壁画 é.hdr", output="结果 é.tif", **others)
    with rasterio.open("a.tif") as clean, rasterio.open("结果 é.tif") as hard:
        assert np.isclose(clean.read(), hard.read(), atol=0.01, equal_nan=True).mean() > 0.995
        assert hard.transform.almost_equals(PLACE) and not hard.dataset_mask()[:3, :5].any()
    Path("壁画 é.bil").write_bytes(Path("壁画 é.bil").read_bytes()[:-2])
    refused(run, "incomplete", input="壁画 é.hdr", output="a.tif", **others)
    refused(run, "no-data", input=write_cube("none.tif", np.nan * values.astype("f4"), BANDS), output="a.tif", **others)


@pytest.mark.parametrize("tool", CUBE_TOOLS)
@pytest.mark.parametrize(("gap", "nodata"), [(np.nan, np.nan), (-32768, -32768), (-9999, None), (0, None)])
def test_a_dead_band_is_left_out_and_a_dead_pixel_is_no_data(tool, gap, nodata, given):
    values, files = (given[0] / 1e4).astype("f4"), given[1]
    run, others = getattr(danqing, tool), {name: files.get(key, key) for name, key in CUBE_TOOLS[tool].items()}
    holed = np.r_[values, np.full_like(values[:1], gap)]
    values[:, :3, :5], holed[4, :3, :5] = np.nan, gap or np.nan
    run(input=write_cube("clean.tif", values, BANDS), output="a.tif", **others)
    results = run(input=write_cube("dead.tif", holed, np.r_[BANDS, 1400], nodata=nodata), output="b.tif", **others)
    assert f"hold no values, and were left out: {len(holed)}." in str(results["notes"])
    with rasterio.open("a.tif") as clean, rasterio.open("b.tif") as dead:
        assert np.isclose(clean.read(), dead.read(), atol=0.01, equal_nan=True).mean() > 0.995
        assert not dead.dataset_mask()[:3, :5].any()


@pytest.mark.parametrize("tool", CUBE_TOOLS)
def test_a_cancel_or_an_output_in_use_keeps_the_earlier_one(tool, given):
    values, files = given
    others = {name: files.get(key, key) for name, key in CUBE_TOOLS[tool].items()}
    keeps_the_earlier(getattr(danqing, tool), input=write_cube("c.tif", (values / 1e4).astype("f4"), BANDS), **others)


@pytest.mark.parametrize("tool", CUBE_TOOLS)
def test_extent_mask_and_a_single_pixel(tool, given):
    values, files = given
    run, others = getattr(danqing, tool), {name: files.get(key, key) for name, key in CUBE_TOOLS[tool].items()}
    others |= {"input": write_cube("clean.tif", (values / 1e4).astype("f4"), BANDS), "output": "a.tif"}
    run(**others, mask=write_layer("m.gpkg", on_map([shapely.Polygon([(10, 20), (90, 20), (10, 80)])])))
    with rasterio.open("a.tif") as result:
        assert result.shape == (60, 80) and not result.dataset_mask()[-20:, -20:].any()
    run(**others, extent="573200.05,573200.051,2781899.95,2781899.951")
    assert band("a.tif").shape == (1, 1)


def test_a_librarys_names_stay_text(given):
    values, files = given
    cube = write_cube("c.tif", (values / 1e4).astype("f4"), BANDS)
    outputs = {"output": "o.tif", "areas": "a.csv", "report": "r.html", "dxf": "d.dxf"}
    danqing.match_library(input=cube, library=files["library"], matches="m.csv", **outputs)
    danqing.unmix_pigments(input=files["library"], library=files["library"], output="u.csv")
    danqing.search_library(library=files["library"], colour="#306090", output="s.csv")
    for name in ("a.csv", "m.csv", "u.csv", "s.csv"):
        cells = pd.read_csv(name, header=None, dtype=str).fillna("").to_numpy().ravel()
        assert any(HOSTILE in cell for cell in cells) and not any(cell.startswith("=") for cell in cells), name
    assert "<script>" not in Path("r.html").read_text("utf-8")
