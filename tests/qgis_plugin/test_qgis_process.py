import json
import subprocess
import sys
import time
from pathlib import Path

import geopandas as gpd
import pytest
import rasterio
import shapely
from cubes import NM, chart_cube, grotto
from danqing.processing.catalogue import all_tools
from scenes import band, hatches, on_map, write_layer, write_raster


def test_every_tool_is_listed_with_help(qgis):
    listed = json.loads(qgis.call("qgis_process", "--json", "list").stdout)["providers"]["danqing"]["algorithms"]
    assert set(listed) == {f"danqing:{name}" for name in (*all_tools(), "set_up")}
    assert all(algorithm["short_description"] and algorithm["group"] for algorithm in listed.values())


def test_the_whole_job(qgis, beam):
    outputs = {
        "output": "c.tif",
        "polygons": "p.shp",
        "dxf": "d.dxf",
        "areas": "a.csv",
        "report": "r.html",
        "model": "m.danqing",
    }
    results = qgis.run("segment_painting", input=beam.photo, samples=beam.samples, class_field="name", **outputs)
    assert (band("c.tif") == beam.classes).all()
    assert results["POLYGON_COUNT"] == len(gpd.read_file("p.shp")) == beam.results["polygon_count"]
    assert hatches("d.dxf").sum() == pytest.approx(0.48, rel=1e-4)
    assert all(Path(results[name.upper()]).exists() for name in outputs)
    qgis.run(
        "apply_model",
        input=beam.photo,
        model="m.danqing",
        output="again.tif",
        extent="573200.1,573200.3,2781899.7,2781899.9",
    )
    assert (band("again.tif") == beam.classes[100:300, 100:300]).all()


def test_the_other_tools_need_no_more_compiling(qgis):
    runs = [
        ("demo_beam", {"length": 0.5, "output": "b.tif", "samples": "s.gpkg"}),
        ("suggest_samples", {"input": "b.tif", "output": "t.gpkg"}),
        ("denoise", {"input": "b.tif", "output": "n.tif"}),
        ("superpixels", {"input": "b.tif", "output": "x.tif"}),
        ("segment_painting", {"input": "b.tif", "samples": "s.gpkg", "method": "missa_svm", "output": "c.tif"}),
        ("assess_accuracy", {"input": "c.tif", "samples": "s.gpkg", "class_field": "name", "report": "r.html"}),
        ("vectorise", {"input": "c.tif", "output": "v.gpkg", "min_area": 20}),
        ("vectorise", {"input": "c.tif", "output": "v.svg"}),
        ("export_cad", {"input": "v.gpkg", "output": "v.dxf", "units": "mm", "hatches": "false"}),
        (
            "rectify",
            {"input": "b.tif", "corners": "0,0 500,0 500,400 0,400", "width": 1, "height": 0.8, "output": "r.tif"},
        ),
    ]
    for tool, values in runs:
        done = qgis.attempt(tool, **values)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        assert "Preparing fast code" not in done.stdout, tool
        assert Path(values.get("output", "r.html")).exists()
    assert len(hatches("v.dxf")) == 0
    with rasterio.open("r.tif") as result:
        assert tuple(result.bounds) == pytest.approx((0, 0, 1, 0.8))


def test_from_band_images_to_a_weathering_map(qgis):
    cube, truth, samples = grotto(1)
    cube[:, :80, :120], cube[:, -12:, -12:] = 0.8 * chart_cube(), 0.9
    Path("bands").mkdir()
    for nm, values in zip(NM, cube, strict=True):
        write_raster(f"bands/{nm}nm.tif", (3000 * values.clip(0)).astype("uint16"))
    panel, chart = (
        write_layer(f"{i}.gpkg", on_map([shapely.box(*box)]))
        for i, box in enumerate([(550, 150, 556, 156), (0, 0, 120, 80)])
    )
    assert qgis.run("stack_bands", input="bands", output="raw.tif")["LARGEST_SHIFT"] < 0.5
    assert "400-730 nm" in qgis.run("describe_raster", input="raw.tif")["DESCRIPTION"]
    qgis.run("calibrate_reflectance", input="raw.tif", panel=panel, white_reflectance=0.9, output="r.tif")
    assert (
        qgis.run("reconstruct_reflectance", input="raw.tif", samples=chart, method="polynomial", output="e.tif")["RMSE"]
        < 0.05
    )
    assert qgis.run("principal_components", input="r.tif", output="p.tif")["TOTAL_EXPLAINED"] > 0.95
    qgis.run("denoise", input="r.tif", method="mnf", output="n.tif")
    qgis.run("true_colour", input="n.tif", output="rgb.tif")
    assert qgis.run("calibrate_colour", input="rgb.tif", samples=chart, output="cc.tif")["DELTA_E"] < 2
    assert (
        qgis.run("colour_difference", input="r.tif", reference="rgb.tif", formula="76", output="d.tif", grades="g.tif")[
            "MEAN_DIFFERENCE"
        ]
        < 5
    )
    assert qgis.run("colour_difference", input="r.tif", reference=panel, output="d.tif")["MEAN_DIFFERENCE"] > 20
    clear = gpd.read_file(samples).cx[573200.13:, :]
    clear.to_file("clear.gpkg")
    qgis.run("map_weathering", input="r.tif", samples="clear.gpkg", output="w.tif", polygons="w.gpkg")
    assert (band("w.tif") == truth)[2:-12, 130:-2].mean() > 0.95


def test_a_mistake_gets_its_message_and_no_output(qgis, small):
    done = qgis.attempt("vectorise", input=small.photo, output="p.gpkg")
    assert done.returncode != 0
    assert "a picture and not a class map" in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert not list(Path().iterdir())


def test_before_set_up_and_with_a_named_python(fresh_qgis, small):
    done = fresh_qgis.attempt("denoise", input=small.photo, output="n.tif")
    assert done.returncode != 0
    assert "danqing:set_up" in done.stdout + done.stderr
    fresh_qgis.run("demo_beam", variables={"DANQING_PYTHON": sys.executable}, length=0.5, output="b.tif")
    assert band("b.tif").shape == (400, 500)


def test_a_mirror_without_uv_is_named(fresh_qgis, tmp_path):
    done = fresh_qgis.attempt("set_up", mirror=(tmp_path / "mirror").as_uri())
    assert done.returncode != 0
    assert "package mirror" in done.stdout + done.stderr


def test_work_dies_with_qgis(qgis, beam):
    photo = write_raster("p.tif", beam.rgb)
    values = f"INPUT={photo}", f"SAMPLES={beam.samples}", "METHOD=pso_rf", "OUTPUT=c.tif"
    with subprocess.Popen(
        qgis.command("qgis_process", "run", "danqing:segment_painting", "--", *values), env=qgis.variables
    ) as process:
        while not list(Path().glob(".danqing-*")):
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    for _ in range(100):
        time.sleep(0.1 * bool(list(Path().glob(".danqing-*"))))
    assert [path.name for path in Path().iterdir()] == ["p.tif"]
