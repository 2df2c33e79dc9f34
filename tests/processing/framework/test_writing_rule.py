"""A run changes what the user named, and companions that are still as Danqing wrote them. Nothing else."""

import errno
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import rasterio
import rasterio.shutil
import shapely
from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.declaration import OUTPUTS
from danqing.processing.spectra.database import read_database
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from paints import BANDS, PIGMENTS, ladder, mural, spectra, table
from PIL import Image
from scenes import CRS, NAMES, band, on_map, refused, write_layer, write_raster

STEMS = ("site", "a;b", "new!final", "梁 1", "x.tif", "[1]", "-o", "a#b?c", "100%", "gpkg_x", "it's")
BESIDE = (".qml", ".prj", ".jpg", ".jgw", "_photo.jpg", "_photo_2.jpg", ".gpkg.aux.xml", ".err", ".bak", ".txt", ".tfw")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def inputs(small, tmp_path_factory):
    """For each tool that writes, the least that it can run on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("inputs"))
        cube, _, spots = mural(1)
        ladder("ladder.csv", 6, 1, 1)
        table("library.csv", spectra(BANDS), BANDS, name=PIGMENTS)
        danqing.train_concentration(input="ladder.csv", model="c.danqing")
        write_layer("click.gpkg", on_map(small.clicks[:1]), name=["motif"])
    with rasterio.open(small.photo) as source:
        bounds = [source.bounds[side] for side in (0, 2, 1, 3)]
    made, photo = small.results, {"input": small.photo}
    with rasterio.open(folder / cube) as source:
        corner = (source.bounds.left, source.xy(0, 40)[0], source.xy(40, 0)[1], source.bounds.top)
    spectral, library = {"input": folder / cube, "extent": corner}, {"library": folder / "library.csv"}
    return {
        "segment_painting": {**photo, "samples": small.samples, "underlay": small.photo},
        "map_damage": {**photo, "samples": small.samples},
        "measure_condition": {"input": made["polygons"]},
        "map_change": {**photo, "reference": small.photo},
        "map_cracks": photo,
        "preview_map": {**photo, "samples": small.samples, "draft": True},
        "outline_region": {**photo, "samples": small.samples, "points": folder / "click.gpkg"},
        "outline_object": {**photo, "samples": folder / "click.gpkg", "view": bounds},
        "copy_legend": {"legend": "mural"},
        "apply_model": {**photo, "model": made["model"]},
        "suggest_samples": {**photo, "model": made["model"]},
        "superpixels": {**photo, "step": 20, "compactness": 10},
        "denoise": photo,
        "trace_lines": {**photo, "underlay": small.photo},
        "colour_difference": {**photo, "reference_lab": "50,0,0", "min_area": 400},
        "rectify": {**photo, "corners": "0,0 99,0 99,99 0,99", "width": 1, "height": 1},
        "vectorise": {"input": made["output"], "underlay": small.photo},
        "export_cad": {"input": made["polygons"], "underlay": small.photo},
        "assess_accuracy": {"input": made["output"], "samples": small.samples},
        "demo_beam": {"length": 0.5},
        "true_colour": spectral,
        "principal_components": spectral,
        "stack_bands": {**spectral, "register": False},
        "calibrate_reflectance": {**spectral, "white": folder / cube},
        "classify_pigments": {**spectral, "samples": folder / spots},
        "map_weathering": {**spectral, "samples": folder / spots},
        "compare_methods": {**spectral, "samples": folder / spots, "methods": "sam", "repeats": 1},
        "match_library": spectral | library,
        "unmix_pigments": spectral | library,
        "search_library": {**library, "colour": "50,0,0"},
        "build_library": {"input": folder / "library.csv"},
        "train_concentration": {"input": folder / "ladder.csv", "compare": False},
        "map_concentration": {**spectral, "model": folder / "c.danqing"},
    }


# The networks write through the same steps as classify_pigments, and the chart tools as true_colour.
UNTRIED = {"classify_ssjf", "classify_attention_vit", "calibrate_colour", "reconstruct_reflectance", "batch"}
WRITERS = [name for name, tool in all_tools().items() if any(part.kind in OUTPUTS for part in tool.parameters)]


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in UNTRIED])
@settings(max_examples=3, phases=[Phase.generate])
@given(st.data())
def test_every_other_byte_stays_as_it_was(inputs, name, data):
    folder = Path(tempfile.mkdtemp(dir="."), data.draw(st.sampled_from(("done!", "a;b", "现场 2027")))).absolute()
    stem, outputs = data.draw(st.sampled_from(STEMS[1:] + STEMS[:1])), {}
    for parameter in all_tools()[name].parameters:
        endings = [ending for ending in parameter.choices if ending not in (".dwg", ".*")]
        endings = [".tif"] if ".tif" in endings else endings
        if parameter.kind in OUTPUTS and parameter.name not in ("averages", "extended_model"):
            path = folder / (stem + data.draw(st.sampled_from(endings)))
            outputs[parameter.name] = path.with_stem(parameter.name) if path in outputs.values() else path
    folder.mkdir()
    shapefiles = {path.with_suffix(".prj") for path in outputs.values() if path.suffix == ".shp"}
    for other in (stem, "final", "b", "a"):
        for path in {folder / (other + ending) for ending in BESIDE} - shapefiles:
            path.write_text(f"the user's {path.name}")
    write_layer("final.shp", [shapely.Point(0, 0)])
    before = contents(".")
    for _ in range(1 + (name in ("vectorise", "export_cad", "build_library"))):
        getattr(danqing, name)(**inputs[name], **outputs)
    after = {path.absolute(): found for path, found in contents(".").items()}
    assert {path: after.get(path.absolute()) for path in before} == before
    assert all(after[path] for path in outputs.values())
    assert all(path.parent == folder for path in after.keys() - {path.absolute() for path in before})


def rows(path, table):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(f'SELECT * FROM "{table}"').fetchall()


@pytest.mark.parametrize("held", ["raster", "layer", "styles", "library"])
def test_a_geopackage_keeps_all_but_the_one_layer(small, held):
    layer = "site"
    if held == "raster":
        rasterio.shutil.copy(small.photo, "site.gpkg", driver="GPKG", TILE_FORMAT="PNG")
        other, layer = "site", "site_2"
    elif held == "library":
        danqing.build_library(input=table("l.csv", spectra(BANDS), BANDS, name=PIGMENTS), output="site.gpkg")
        other = "swatches"
    else:
        other = "walls" if held == "layer" else "layer_styles"
        write_layer("site.gpkg", [shapely.Point(0, 0)], layer="walls" if held == "layer" else "site")
        if held == "styles":
            styles = gpd.pd.DataFrame({"f_table_name": ["site"], "styleQML": ["<qgis/>"]})
            pyogrio.write_dataframe(styles, "site.gpkg", "layer_styles")
    before = rows("site.gpkg", other)
    for _ in range(2):
        danqing.vectorise(input=small.results["output"], output="site.gpkg")
    assert before and rows("site.gpkg", other) == before
    assert gpd.read_file("site.gpkg", layer=layer).area.sum() == pytest.approx(0.42 * 0.24)
    assert {name for name, _ in pyogrio.list_layers("site.gpkg")} <= {layer, other}
    assert not Path("site.qml").exists(), "QGIS would draw the other layers by it too"
    if held == "raster":
        assert (band("site.gpkg") == small.rgb[0]).all()


def test_a_damaged_geopackage_is_left_for_repair(small):
    Path("site.gpkg").write_bytes(Path(small.samples).read_bytes()[:5000])
    refused(danqing.vectorise, "was left as it is", input=small.results["output"], output="site.gpkg")


def test_a_style_is_replaced_only_while_it_is_ours(small):
    small.segment(output="site.tif")
    small.segment(output="site.tif", samples=None, classes=3)
    assert "paint 3" in Path("site.qml").read_text()
    danqing.vectorise(input=small.results["output"], output="site.shp")
    assert "paint 3" in Path("site.qml").read_text(), "the raster still needs it"
    Path("site.qml").write_text(edited := Path("site.qml").read_text().replace("paint 3", "gold"))
    assert "site.qml is your own" in small.segment(output="site.tif")["notes"][-1]
    assert Path("site.qml").read_text() == edited
    small.segment(output="other.tif")
    danqing.denoise(input=small.photo, output="other.tif")
    assert not Path("other.qml").exists(), "it would draw the photograph as classes"
    Path("wall.jpg").touch()
    small.segment(output="wall.tif")
    assert not Path("wall.qml").exists()


def test_an_underlay_goes_round_the_users_photograph(small):
    Path("wall_photo.jpg").write_text("the original")
    for _ in range(2):
        danqing.export_cad(input=small.results["polygons"], underlay=small.photo, output="wall.dxf")
    (definition,) = ezdxf.readfile("wall.dxf").objects.query("IMAGEDEF")
    with Image.open(definition.dxf.filename) as underlay:
        assert np.abs(np.asarray(underlay)[..., 0].astype(int) - small.rgb[0]).mean() < 5
    assert Path("wall_photo.jpg").read_text() == "the original" and len(list(Path().glob("wall_photo*"))) == 2


def test_a_shapefile_shares_its_name_with_a_picture(small):
    Image.fromarray(small.rgb.transpose(1, 2, 0)).save("beam.jpg")
    Path("beam.jgw").write_text("0.001\n0\n0\n-0.001\n573200.0005\n2781899.9995\n")
    Path("beam.prj").write_text(stated := rasterio.CRS.from_string(CRS).to_wkt())
    for crs in (None, None, CRS):
        small.segment(input="beam.jpg", polygons="beam.shp", crs=crs, unknown=False)
        assert Path("beam.prj").read_text() == stated and set(gpd.read_file("beam.shp")["name"]) == set(NAMES)
    samples = small.write_samples("next.gpkg", "EPSG:4544")
    refused(small.segment, "beam.prj", input="beam.jpg", samples=samples, polygons="beam.shp", crs="EPSG:4544")
    Path("table.dbf").write_text("the user's table")
    refused(small.segment, "table.dbf", polygons="table.shp")


def test_two_runs_that_add_to_one_library():
    commands = [
        [sys.executable, "-m", "danqing", "build-library", "--output=l.gpkg", f"--input={source}"]
        for i in range(3)
        if (source := table(f"{i}.csv", spectra(BANDS), BANDS, name=[f"{name} {i}" for name in PIGMENTS]))
    ]
    assert [run.wait() for run in [subprocess.Popen(command) for command in commands]] == [0, 0, 0]
    assert len({swatch.name for swatch in read_database(Path("l.gpkg"))}) == 3 * len(PIGMENTS)


def test_a_library_that_is_edited_during_the_run_keeps_the_edit():
    class Editing(danqing.Feedback):
        def progress(self, share, doing):
            if share == 1:
                with closing(sqlite3.connect("l.sqlite")) as connection, connection:
                    connection.execute("UPDATE swatches SET grain_size = 'fine'")

    danqing.build_library(input=(source := table("l.csv", spectra(BANDS), BANDS, name=PIGMENTS)), output="l.sqlite")
    with pytest.raises(danqing.UserError, match="changed by another program"):
        danqing.build_library(input=source, output="l.sqlite", feedback=Editing())
    assert {swatch.field("grain_size") for swatch in read_database(Path("l.sqlite"))} == {"fine"}


@pytest.mark.parametrize("length", [248, 300])
def test_a_name_that_is_too_long(small, length):
    refused(small.segment, "too long", output="x" * length + ".tif")


def test_an_earlier_output_on_a_read_only_disk(small, monkeypatch):
    def rename(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    Path("classes.tif").write_text("earlier")
    monkeypatch.setattr(Path, "rename", rename)
    refused(small.segment, "Read-only file system")


def survey(small, folder="in"):
    Path(folder).mkdir(parents=True)
    write_raster(f"{folder}/beam.tif", small.rgb)
    return {"tool": "apply_model", "model": small.results["model"], "input": folder, "output": "out"}


def test_a_batch_goes_round_the_users_files(small):
    values = survey(small, "job/jpg") | {"tool": "segment_painting", "model": None, "output": "job", "dxf": "yes"}
    for name in ("beam.tif", "areas.csv", "index.html", "model.html", "model.danqing", "beam_polygons.dbf"):
        Path("job", name).write_text("the user's")
    before = contents(".")
    for done in (1, 0):
        results = danqing.batch(**values, samples=small.samples, polygons="shp")
        assert results["done"] == done and contents(".").items() >= before.items()
    assert (band("job/beam (2).tif") == small.classes).mean() > 0.995 and Path("job/beam_polygons (2).shp").exists()
    assert Path(results["areas"]).name == "areas (2).csv" and not list(Path("job").glob("*(3)*"))


def test_a_batch_among_its_own_inputs(small):
    values = survey(small, "site/east") | {"input": "site/**/*.tif", "output": "site"}
    write_raster("site/east_beam.tif", small.rgb[:, ::-1])
    write_raster("site/east_beam_confidence.tif", small.rgb[:, :, ::-1])
    before = contents(".")
    assert [danqing.batch(**values, confidence="yes")["done"] for _ in range(2)] == [3, 0]
    assert contents(".").items() >= before.items() and len(list(Path("site").glob("*.tif"))) == 2 + 6


@pytest.mark.parametrize("ending", ["gpkg", "shp"])
def test_edits_outlast_every_kind_of_rerun(small, ending):
    values = survey(small) | {"polygons": ending}
    danqing.batch(**values)
    polygons = Path(f"out/beam_polygons.{ending}")
    gpd.read_file(polygons).assign(name="edited").to_file(polygons)
    shutil.copytree("in", "copied", copy_function=shutil.copy)
    assert danqing.batch(**values | {"input": "copied"})["skipped"] == 1
    assert "has been edited" in danqing.batch(**values, dxf="yes")["notes"][0] and Path("out/beam_dxf.dxf").exists()
    for smoothing in (0, 2):
        assert danqing.batch(**values, smoothing=smoothing)["done"] == 1
    assert set(gpd.read_file(polygons)["name"]) == {"edited"}
    assert set(gpd.read_file(polygons.with_stem("beam_polygons (2)"))["name"]) == set(NAMES)
    assert sorted(path.name for path in Path("out").glob("*.tif")) == ["beam.tif"] and not list(
        Path("out").glob("*(3)*")
    )


def test_a_batch_stops_when_it_is_cancelled(small):
    class Cancelling(danqing.Feedback):
        def progress(self, share, doing):
            if doing.startswith("Image 1"):
                raise danqing.UserError("cancelled")

    with pytest.raises(danqing.UserError, match=r"^cancelled"):
        danqing.batch(**survey(small), feedback=Cancelling())


def test_a_batch_shows_no_folder_and_nothing_that_is_masked(small):
    values = survey(small, "client 张/top secret") | {"report": "yes"}
    Path(values["input"], "cut.tif").write_bytes(Path(small.photo).read_bytes()[:9000])
    Path(values["input"], "empty.png").touch()
    mask = write_layer(Path(values["input"], "mask.gpkg"), on_map([shapely.box(0, 0, 99, 99)]))
    with suppress(danqing.UserError):
        danqing.batch(**values | {"input": Path(values["input"]).absolute()}, mask=mask.absolute())
    page = Path("out/index.html").read_text("utf-8")
    assert "cut.tif" in page and "empty.png" in page and page.count("<img") == 1
    for path, found in contents("out").items():
        assert not any(word.encode() in found for word in ("client", "secret", Path.cwd().name)), path


def test_polygons_that_get_no_style_still_know_their_classes(small):
    write_layer("site.gpkg", [shapely.Point(0, 0)], layer="walls")
    danqing.vectorise(input=small.results["output"], output="site.gpkg")
    with closing(sqlite3.connect("site.gpkg")) as connection, connection:
        for (trigger,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            connection.execute(f'DROP TRIGGER "{trigger}"')
        connection.execute("UPDATE site SET class = 1 - class WHERE class < 2")
    danqing.export_cad(input="site.gpkg|layername=site", output="out.gpkg")
    before, after = (
        gpd.read_file(path).groupby("name")["area"].sum() for path in (small.results["polygons"], "out.gpkg")
    )
    assert after[NAMES[:2]].tolist() == pytest.approx(before[NAMES[1::-1]].tolist(), rel=0.02)


def test_the_files_behind_a_layer_are_inputs_too(small):
    Path("folder").mkdir()
    for name in ("folder/x.shp", "w.gpkg", "UP.shp"):
        small.write_samples(name)
    for part in Path().glob("UP.*"):
        part.rename(part.name.upper())
    source = '<OGRVRTLayer name="w"><SrcDataSource relativeToVRT="1">w.gpkg</SrcDataSource></OGRVRTLayer>'
    Path("w.vrt").write_text(f"<OGRVRTDataSource>{source}</OGRVRTDataSource>")
    for samples, polygons in (("folder", "folder/x.shp"), ("w.vrt", "w.gpkg"), ("UP.SHP", "UP.shp")):
        refused(small.segment, "is an input|needs the name", samples=samples, polygons=polygons)
    small.segment(polygons="UP.SHP")
    assert len(list(Path().glob("UP.[dD]??"))) == 1 and len(gpd.read_file("UP.SHP")) == small.results["polygon_count"]


def test_a_batch_knows_another_batchs_results_and_a_renamed_class(small):
    values = survey(small, "site/east") | {"input": "site/**/*.tif"}
    assert [danqing.batch(**values | {"output": f"site/{name}"})["done"] for name in "ab"] == [1, 1]
    names = Path("site/a/east_beam.tif.aux.xml")
    names.write_text(names.read_text().replace(f">{NAMES[0]}<", ">overpaint<"))
    danqing.batch(**values | {"output": "site/a"}, min_area=9)
    assert "overpaint" in names.read_text() and Path("site/a/east_beam (2).tif").exists()
