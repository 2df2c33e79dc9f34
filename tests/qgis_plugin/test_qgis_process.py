import json
import subprocess
import sys
import time
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from cubes import NM, chart_cube, grotto
from danqing.processing.framework.catalogue import all_tools
from paints import BANDS, PIGMENTS, ladder, mural, spectra, table
from scenes import band, hatches, on_map, write_layer, write_raster


def test_every_tool_is_listed_with_help(qgis):
    listed = json.loads(qgis.call("qgis_process", "--json", "list").stdout)["providers"]["danqing"]["algorithms"]
    assert set(listed) == {f"danqing:{name}" for name in (*all_tools(), "photograph_to_dxf", "bands_to_weathering")}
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


def test_pigments_and_concentration_need_no_more_compiling(qgis):
    cube, truth, samples = mural(1)
    known = {"input": cube, "samples": samples}
    table("spectra.csv", spectra(BANDS), BANDS, name=PIGMENTS)
    runs = [
        ("classify_pigments", {**known, "output": "c.tif"}),
        ("compare_methods", {**known, "repeats": 1, "report": "r.html"}),
        ("build_library", {"input": "spectra.csv", "output": "l.gpkg"}),
        ("match_library", {"input": cube, "library": "l.gpkg", "output": "m.tif"}),
        ("unmix_pigments", {"input": cube, "library": "l.gpkg", "output": "u.tif"}),
        ("unmix_pigments", {"colour": "50,20,20", "library": "l.gpkg", "output": "u.csv"}),
        ("train_concentration", {"input": ladder("l.csv", 6, 2, 1), "target": "concentration", "model": "m.danqing"}),
        ("map_concentration", {"input": "l.csv", "model": "m.danqing", "output": "p.csv"}),
        ("map_concentration", {"input": cube, "model": "m.danqing", "output": "p.tif"}),
    ]
    for tool, values in runs:
        done = qgis.attempt(tool, **values)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        assert "Preparing fast code" not in done.stdout, tool
    assert (band("c.tif") == truth)[truth < 7].mean() > 0.98
    assert np.median(np.nan_to_num(band("p.tif")[truth == 1])) > 0.8
    assert "Set up Danqing" in qgis.attempt("classify_ssjf", **known, output="n.tif").stderr


def test_a_batch_and_the_shipped_models(qgis, small):
    Path("in").mkdir()
    for i in range(7):
        write_raster(f"in/{i}.tif", small.rgb)
    values = {"tool": "segment_painting", "input": "in", "samples": small.samples, "polygons": "yes", "output": "out"}
    assert qgis.run("batch", **values)["DONE"] == 7
    assert (band("out/6.tif") == small.classes).mean() > 0.99
    Path("in/broken.tif").write_text("no picture")
    done = qgis.attempt("batch", **values)
    assert done.returncode != 0 and "broken.tif" in done.stderr
    outputs = "classes=c.tif", "polygons=p.gpkg", "dxf=d.dxf"
    qgis.call(
        "qgis_process",
        "run",
        "danqing:photograph_to_dxf",
        "--",
        f"INPUT={small.photo}",
        f"SAMPLES={small.samples}",
        *outputs,
    )
    assert hatches("d.dxf").sum() == pytest.approx(0.42 * 0.24, rel=1e-3)
    cube, truth, samples = grotto(1)
    Path("bands").mkdir()
    for nm, values in zip(NM[::3], cube[::3], strict=True):
        write_raster(f"bands/{nm}nm.tif", values)
    outputs = "cube=s.tif", "weathering=w.tif", "report=r.html"
    qgis.call("qgis_process", "run", "danqing:bands_to_weathering", "--", "INPUT=bands", f"SAMPLES={samples}", *outputs)
    assert (band("w.tif") == truth)[2:-2, 2:-2].mean() > 0.93


def test_the_tools_follow_qgis_language(fresh_qgis):
    with next(fresh_qgis.profile.glob("QGIS/QGIS*.ini")).open("a") as settings:
        settings.write("\n[locale]\noverrideFlag=true\nuserLocale=zh-Hans\n")
    assert "彩画分割" in fresh_qgis.call("qgis_process", "list").stdout
    done = fresh_qgis.attempt("unmix_pigments", {"DANQING_PYTHON": sys.executable}, library="l.csv", output="o.csv")
    assert "请给出要解混的输入" in done.stdout + done.stderr


def test_a_mistake_gets_its_message_and_no_output(qgis, small):
    done = qgis.attempt("vectorise", input=small.photo, output="p.gpkg")
    assert done.returncode != 0
    assert "a picture and not a class map" in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert not list(Path().iterdir())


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


def test_from_a_photograph_to_a_line_drawing_and_a_condition_survey(qgis, small):
    photo = {"input": small.photo}
    assert qgis.run("trace_lines", **photo, output="lines.gpkg")["LINE_COUNT"] > 0
    qgis.run("vectorise", input=small.results["output"], lines="lines.gpkg", regularise=True, output="drawing.pdf")
    qgis.run("map_cracks", **photo, output="cracks.gpkg")
    damage = {"legend": "caihua", "output": "d.tif", "polygons": "damage.gpkg", "sheet": "damage.pdf"}
    qgis.run("map_damage", **photo, samples=small.samples, **damage)
    qgis.run("measure_condition", input="damage.gpkg", lines="cracks.gpkg", output="quantities.csv")
    assert "paint loss" in Path("quantities.csv").read_text("utf-8-sig")
    qgis.run("map_change", **photo, reference=small.photo, output="change.tif")
    assert not band("change.tif").any()
