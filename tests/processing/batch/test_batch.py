import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
from cubes import read
from danqing.processing.framework.staging import Staging
from paints import mural
from rasterio import Affine
from scenes import NAMES, PLACE, band, on_map, refused, write_layer, write_raster


def survey(small, count=3):
    """Photographs side by side on one wall. The second is of 16 bits, and the others are mirrored."""
    Path("in").mkdir()
    for i in range(count):
        rgb = small.rgb if i == 0 else small.rgb.astype("uint16") * 257 if i == 1 else small.rgb[:, ::-1]
        write_raster(f"in/梁 {i}.tif", rgb, transform=Affine.translation(i, 0) @ PLACE)


def times():
    return {path.name: path.stat().st_mtime_ns for path in Path("out").glob("*.tif")}


def test_one_model_from_samples_on_several_images(small):
    survey(small)
    points = gpd.GeoSeries(on_map(small.clicks))
    points[small.labels >= 4] = points.translate(1, 0)
    write_layer("s.gpkg", points, name=NAMES[small.labels], **{"class": small.labels})
    values = {"tool": "segment_painting", "input": "in", "output": "out", "samples": "s.gpkg", "polygons": "shp"}
    results = danqing.batch(**values, dxf=True)
    assert (results["done"], results["skipped"]) == (3, 0) and "梁 0.tif, 梁 1.tif." in results["notes"][-1]
    assert (band("out/梁 1.tif") == small.classes).mean() > 0.995
    assert (band("out/梁 2.tif")[::-1] == small.classes).mean() > 0.99
    assert set(gpd.read_file("out/梁 2_polygons.shp")["name"]) == set(NAMES) and Path("out/梁 2_dxf.dxf").exists()
    table = pd.read_csv(results["areas"])
    areas, totals = table.dropna(subset="class"), table[table["image"] == "Total"].set_index("name")["pixels"]
    assert areas.groupby("image")["pixels"].sum().tolist() == [420 * 240] * 3
    assert areas.groupby("image")["area"].sum().tolist() == pytest.approx([0.42 * 0.24] * 3, rel=5e-4)  # Four digits.
    assert totals.to_dict() == {**areas.groupby("name")["pixels"].sum(), "Total": 3 * 420 * 240}
    danqing.apply_model(input="in/梁 2.tif", model="out/model.danqing", output="again.tif")
    assert (band("again.tif") == band("out/梁 2.tif")).all()


def test_a_second_run_redoes_only_what_changed(small):
    survey(small)
    values = {"tool": "segment-painting", "input": "in/*.tif", "output": "out", "samples": small.samples}
    danqing.batch(**values)
    before = times()
    with rasterio.open("in/梁 0.tif") as shown:
        shown.stats()
    assert Path("in/梁 0.tif.aux.xml").exists()
    assert danqing.batch(**values, workers=1)["skipped"] == 3 and times() == before
    write_raster("in/梁 2.tif", small.rgb[:, :100], transform=Affine.translation(2, 0) @ PLACE)
    Path("out/梁 1.tif").unlink()
    assert danqing.batch(**values)["done"] == 2 and times()["梁 0.tif"] == before["梁 0.tif"]
    assert band("out/梁 2.tif").shape == (100, 420)
    assert danqing.batch(**values, min_area=30, polygons="yes")["done"] == 3


def test_samples_find_their_own_photograph_among_many_in_one_place(small):
    Path("in").mkdir()
    for name, rgb in (("a.png", small.rgb[:, ::-1, ::-1]), ("b.png", small.rgb), ("b.tif", small.rgb[::-1])):
        write_raster(f"in/{name}", rgb, driver="PNG" if "png" in name else "GTiff")
    results = danqing.batch(tool="segment_painting", input="in", output="out", samples=small.samples, model="m.danqing")
    assert "a.png" not in results["notes"][-1]
    gpd.read_file(small.samples).assign(image="b.png").to_file("s.gpkg")
    results = danqing.batch(tool="segment_painting", input="in", output="out", samples="s.gpkg", model="m.danqing")
    assert results["notes"][-1].endswith("from: b.png.") and (band("out/b_png.tif") == small.classes).mean() > 0.995
    page = Path("out/index.html").read_text("utf-8")
    assert page.index("<b>b_tif") < page.index("<b>b_png") and page.count("<img") == 6


def test_without_samples_one_palette_serves_and_stays(small):
    survey(small, 2)
    values = {"tool": "segment_painting", "input": "in", "output": "out", "classes": 9}
    danqing.batch(**values)
    assert (band("out/梁 0.tif") == band("out/梁 1.tif")).all()
    write_raster("in/new.tif", small.rgb[:, :50, :50])
    assert danqing.batch(**values)["skipped"] == 2


def test_cubes_and_tools_that_do_not_learn():
    Path("in").mkdir()
    cube, truth, samples = mural(1)
    shutil.move(cube, "in")
    danqing.batch(tool="classify_pigments", input="in", output="out", samples=samples)
    assert (band("out/mural1.tif") == truth)[truth < 7].mean() > 0.98
    danqing.batch(tool="true_colour", input="in", output="rgb", lab="yes")
    assert read("rgb/mural1_lab.tif").shape == read("rgb/mural1.tif").shape == (3, *truth.shape)


def test_mistakes_are_refused_once(small):
    survey(small, 1)
    values = {"input": "in", "output": "out"}
    Path("out/.danqing").mkdir(parents=True)
    refused(danqing.batch, "separate folder", tool="denoise", input="in", output="in")
    refused(danqing.batch, "has no parameter 'samples'", tool="denoise", samples=small.samples, **values)
    refused(danqing.batch, "'model' is missing", tool="apply_model", **values)
    refused(danqing.batch, "must end in", tool="segment_painting", polygons="kml", **values)
    refused(danqing.batch, "holds no images", tool="denoise", input="in/*.png", output="out")
    Path("mine.danqing").write_text("")
    refused(danqing.batch, "choose the tool apply_model", tool="segment_painting", model="mine.danqing", **values)


def test_a_batch_leaves_another_run_in_its_folder_alone(small):
    survey(small, 1)
    other = Staging({"output": Path("out/other.csv")}, [])
    other.place("output").write_text("under way")
    danqing.batch(tool="denoise", input="in", output="out")
    other.commit()
    assert Path("out/other.csv").read_text() == "under way"


def test_a_kill_and_a_broken_file(small):
    survey(small, 14)
    Path("in/梁 5.tif").write_bytes(Path("in/梁 5.tif").read_bytes()[:9000])
    danqing.segment_painting(input=small.photo, samples=small.samples, output="c.tif", model="m.danqing")
    command = [sys.executable, "-m", "danqing", "batch", "--tool=apply_model", "--model=m.danqing", "--workers=2"]
    command += ["--input=in", "--output=out", "--polygons=yes"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(list(Path("out").glob(".danqing/*.json"))) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    time.sleep(0.5)
    before = times()
    assert len(before) < 13 and all(band(f"out/{name}").shape == small.classes.shape for name in before)
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env={**os.environ, "PYTHONUTF8": "1"})
    assert done.returncode == 2 and "1 of 14 images could not be done: 梁 5.tif" in done.stderr
    assert len(times()) == 13 and len(times().items() & before.items()) >= 2
    assert "damaged" in Path("out/index.html").read_text("utf-8") and not list(Path("out").glob(".danqing-*"))


def test_large_outputs_have_overviews(small):
    wide = write_raster("wide.tif", np.tile(small.rgb[:, :60], 6))
    danqing.segment_painting(input=wide, classes=4, output="c.tif", confidence="s.tif")
    danqing.denoise(input=wide, output="n.tif")
    for name in ("c.tif", "s.tif", "n.tif"):
        with rasterio.open(name) as source:
            assert source.overviews(1) == [4, 8, 16] and source.profile["tiled"] and source.compression
    with rasterio.open("c.tif", overview_level=1) as source:
        assert set(np.unique(source.read())) == {1, 2, 3, 4}
