"""Nothing is lost, and nothing is left half written."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import danqing
import pyogrio
import pytest
import rasterio.shutil
import shapely
from danqing.processing.framework.command import main
from scenes import band, refused, write_layer


def test_an_input_is_never_replaced(small):
    shutil.copy(small.photo, "p.tif")
    shutil.copy(small.samples, "s.gpkg")
    Path("link.tif").symlink_to("p.tif")
    rasterio.shutil.copy("p.tif", "p.vrt", driver="VRT")
    for values in (
        {"input": "p.tif", "output": "link.tif"},
        {"input": "p.vrt", "output": "p.tif"},
        {"samples": "s.gpkg|layername=samples", "polygons": "s.gpkg"},
    ):
        refused(small.segment, "is an input", **values)
    refused(small.segment, "Two outputs", confidence="classes.tif")


def test_a_new_output_replaces_the_old_and_its_side_files(small):
    for name in ("classes.tif", "classes.tif.ovr", "p.shp", "p.qix"):
        Path(name).write_text("old")
    small.segment(polygons="p.shp")
    assert (band("classes.tif") == small.classes).all()
    assert not [*Path().glob("*.ovr"), *Path().glob("*.qix"), *Path().glob(".danqing*")]


def test_the_other_layers_of_a_geopackage_are_kept(small):
    for name in ("walls", "notes"):
        write_layer("site.gpkg", [shapely.Point(0, 0)], layer=name)
    for _ in range(2):
        small.segment(polygons="site.gpkg")
    assert {name for name, _ in pyogrio.list_layers("site.gpkg")} == {"walls", "notes", "site"}
    assert pyogrio.read_info("site.gpkg", layer="site")["features"] == small.results["polygon_count"]


def test_an_output_that_is_open_elsewhere(small):
    Path("p.gpkg").write_text("being edited")
    Path("p.gpkg-wal").touch()
    refused(small.segment, "open in another program", polygons="p.gpkg")


@pytest.mark.parametrize("at", [0.1, 0.5, 0.9, 1])
def test_stopping_keeps_the_earlier_output(beam, at):
    class Stop(danqing.Feedback):
        def progress(self, share, doing):
            if share >= at:
                raise danqing.UserError("stopped")

    Path("classes.tif").write_text("earlier")
    refused(beam.segment, "stopped", feedback=Stop(), polygons="p.gpkg", dxf="d.dxf", report="r.html")


@pytest.mark.parametrize(("limit", "extra"), [(4_000, []), (60_000, ["--polygons=p.gpkg"]), (60_000, ["--dxf=d.dxf"])])
def test_running_out_of_room_keeps_the_earlier_output(small, limit, extra):
    resource = pytest.importorskip("resource")

    def cramped():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert small.results, "compiled code must be on disk first"
    Path("c.tif").write_text("earlier")
    command = [
        sys.executable,
        "-m",
        "danqing",
        "segment-painting",
        f"--input={small.photo}",
        "--output=c.tif",
        f"--samples={small.samples}",
        *extra,
    ]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cramped)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    assert "written" in done.stderr
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("c.tif", "earlier")]


def test_the_command_prints_json(small, capsys):
    assert (
        main(
            [
                "segment-painting",
                "--input",
                str(small.photo),
                "--samples",
                str(small.samples),
                "--class-field",
                "name",
                "--output",
                "c.tif",
                "--json",
            ]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["classes"] == small.results["classes"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("vectorise --input a.tif", "--output"),
        ("vectorise --input a.tif --output b.txt", "must end in .gpkg"),
        ("vectorise --input a.tif --output b.gpkg --smoothing nan", "number from 0 to 4"),
        ("vectorise --input a.tif --output b.gpkg --extent -1,-2,3", "xmin,xmax,ymin,ymax"),
        ("segment-painting --input a.tif --output b.tif --method best", "auto = Automatic (recommended); missa_svm"),
        ("segment-painting --input a.tif --output b.tif --classes 2.5", "whole number"),
        ("denoise --input a.tif --output b.tif", "no file a.tif"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(arguments, cause, capsys):
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
