import contextlib
import json
import shlex
import shutil
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from cubes import NM, grotto
from paints import BANDS, PIGMENTS, board, ladder, spectra, table
from PIL import Image
from scenes import NAMES, PLACE, band, write_raster


@pytest.fixture(scope="module")
def folder(qgis, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("desktop")
    shutil.copy(small.photo, folder)
    shutil.copy(small.samples, folder)
    bare = small.rgb.copy()
    bare[:, :, -3:] = 0
    write_raster(folder / "bare.tif", bare, crs=None)
    Image.fromarray(np.moveaxis(small.rgb, 0, -1)).save(folder / "plain.png")
    rows, columns = np.indices((160, 200))
    brushed = np.minimum(np.abs(rows - 60 - 12 * np.sin(columns / 30)), np.abs(rows - 130))
    grey = 200 - 150 * np.exp(-(brushed**2) / 4) + np.random.default_rng(0).normal(0, 2, rows.shape)
    write_raster(folder / "brush.tif", np.stack([grey.astype("u1")] * 3))
    with contextlib.chdir(folder):
        board()
        table("library.csv", spectra(BANDS), BANDS, name=PIGMENTS)
        ladder("ladder.csv", 5, 1, 1)
        for name in ("spectra", "wall", "white"):
            Path(name).mkdir()
        shutil.copy("library.csv", "spectra")
        for nm, values in zip(NM[::3], grotto(1)[0][::3], strict=True):
            write_raster(f"wall/{nm}nm.tif", (3000 * values.clip(0)).astype("u2"))
            write_raster(f"white/{nm}nm.tif", np.full(values.shape, 3000, "u2"))
    script = Path(__file__).with_name("in_desktop.py")
    # QGIS 3.40 itself crashes off screen, on asking for the clipboard.
    screen = ("xvfb-run", "-a", "env", "QT_QPA_PLATFORM=xcb") if qgis.prefix.name.endswith("3.40") else ()
    done = qgis.call(
        *screen,
        "timeout",
        "240",
        "qgis",
        "--nologo",
        "--noversioncheck",
        "--profiles-path",
        qgis.folder,
        "--code",
        script,
        FOLDER=str(folder),
        TESTS=str(script.parent),
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


@pytest.fixture
def found(folder):
    return json.loads((folder / "findings.json").read_text())


def test_no_slot_raises(found):
    assert found["raised"] == []


def test_choices_show_labels_and_give_values(found):
    labels = ["Random forest", "Spectral angle mapper (SAM)"]
    assert found["choices_in_a_dialog"] == {"shown": labels, "values": {"METHOD": "sam", "UNITS": "m", "PAPER": None}}
    assert found["choices_in_the_batch_table"] == ["Automatic (recommended)", labels[1], "sam"]
    assert found["choices_in_the_modeller"] == [*labels, "sam"]
    assert found["legends_in_a_dialog"] == [None, "caihua", "our legend.xlsx"]


def test_a_copied_command_runs(found, folder, qgis):
    assert "--LEGEND=stone" in found["copied_command"]
    assert qgis.call(*shlex.split(found["copied_command"])).returncode == 0
    assert (folder / "copied.csv").exists()


def test_an_error_says_where_the_dialog_has_a_parameter(found):
    assert found["pointer_to_a_parameter"].endswith("'Wavelengths, in nanometres', under Advanced Parameters.")


def test_the_menu(found):
    assert found["menu"] == [
        "Workbench…",
        "Segment a painting…",
        "Edit a Danqing model…",
        "Set up Danqing…",
        "Diagnose Danqing…",
    ]


def test_of_a_shared_geopackage_the_new_layer_is_loaded(found):
    assert found["shared_geopackage"] == ["site.gpkg|layername=site", "categorizedSymbol"]


def test_the_dialog_loads_styled_results(found):
    assert found["dialog"] == {
        "raster": [*NAMES, "unknown"],
        "polygons": [*NAMES, "unknown", "other"],
        "files": ["DXF", "OUTPUT", "POLYGONS", "REPORT"],
    }


def test_from_bands_to_weathering_by_dialogs(found):
    assert found["weathering_by_dialogs"] == {"classes": 4, "shown": [8, 6, 3], "titled": True}


def test_libraries_and_concentration_by_dialogs(found):
    assert found["pigments_by_dialogs"] == {
        "swatches": 8,
        "matched": sorted([*PIGMENTS[:7], "unknown"]),
        "recipe": True,
        "shares": 2,
        "predicted": True,
    }


def test_layers_that_are_not_in_a_file(found, folder, small):
    sampled = {"memory": 9, "selection": 3, "filter": 4, "unsaved": 5}
    assert found["layers_that_are_not_in_a_file"] == {how: count + 1 for how, count in sampled.items()}  # And unknown.
    assert (band(folder / "memory.tif") == small.classes).all()


def test_layer_properties(found, folder):
    assert found["layer_properties"] is None
    with rasterio.open(folder / "properties.tif") as result:
        assert (result.crs.to_epsg(), (result.read(1) == 255).sum()) == (4543, 720)


def test_the_modeller(found, folder):
    assert found["modeller"] is None
    assert set(gpd.read_file(folder / "modelled.gpkg")["name"]) == set(NAMES)


def test_the_batch_dialog(found, folder, small):
    assert found["batch"] is None
    assert all((band(folder / f"batch{row}.tif") == small.classes).all() for row in range(2))


def test_the_worker_stays_warm_and_dies_on_cancel(found, folder):
    assert found["warm_worker_and_cancel"] == {
        "warm": True,
        "message": "Stopped. Nothing was written.",
        "ended": True,
        "next": 10,
    }
    assert not [*folder.glob("cancelled*"), *folder.glob(".danqing*")]


def test_a_table_layer_as_input(found):
    assert found["table_layers"] == [8, 8]


def test_rectifying_by_four_clicks(found, folder):
    assert found["rectifying"] == {"image": "plain rectified", "step": 1, "in_view": True, "errors": [], "size": [2, 1]}


def test_teaching_by_clicking(found, folder, small):
    assert found["teaching"] == {
        "counts": [0, 1, 2, 1, 2, 1],
        "opacity": 0.5,
        "ringed": 1,
        "unsaved": False,
        "after_discarding": 1,
        "after_a_crash": True,
    }
    legend, preview = json.loads((folder / "legend.json").read_bytes()), band(folder / "taught.tif")
    names = {entry["code"]: entry["name"] for entry in legend}
    assert (np.vectorize(names.get)(preview) == NAMES[small.classes]).mean() > 0.99
    for entry in legend:
        sampled = small.rgb[:, small.rows, small.columns][:, NAMES[small.labels] == entry["name"]]
        assert np.abs(np.median(sampled, 1) - list(bytes.fromhex(entry["colour"][1:]))).max() < 8


def test_classes_are_merged_and_that_is_undone(found):
    assert found["merging"] == {"classes": [9, 8, 9], "same_samples": True, "moved": True}


def test_what_is_handed_over_is_what_the_preview_showed(found, folder):
    assert found["correcting"] == {"corrections": 3, "reopened": [9, 3, 2], "valid": True, "offered": True}
    assert found["handing_over"] == {"layout": ["Beam [% 1 %]", 2], "folders": 2}
    taught, corrected = band(folder / "taught.tif"), band(folder / "corrected.tif")
    assert (taught != corrected).sum() > 1000
    (code,) = np.unique(corrected[taught != corrected])
    assert (corrected[100:140, 300:340] == code).all() and (corrected[30, 50:150] == code).all()
    assert (band(folder / "photo_paints" / "photo_classes.tif") == corrected).all()
    endings = {path.name.removeprefix("photo") for path in (folder / "photo_paints").iterdir()}
    assert {".dxf", ".pdf", ".danqing", "_paints.gpkg", "_areas.csv", "_report.html", "_paints_work.gpkg"} <= endings


def test_a_line_is_traced_by_two_clicks(found, folder):
    assert found["tracing"] == {"traced": 1}
    (line,) = gpd.read_file(folder / "brush_lines" / "brush_lines.gpkg").geometry
    columns, rows = ~PLACE @ tuple(shapely.get_coordinates(line.segmentize(0.002)).T)
    assert np.ptp(columns) > 100 and np.abs(rows - 0.5 - 60 - 12 * np.sin((columns - 0.5) / 30)).max() < 1.5


def test_classes_and_work_are_carried_on(found):
    assert found["carrying_on"] == {"classes": 9, "marks": True, "earlier": [["red", "#aa0000"], 1, False]}


def test_mishaps_lose_no_work_unnoticed(found):
    assert found["mishaps"] == {"classes": 1, "counts": [0, 1], "cover": [False, 1], "saved": True, "told": True}
    assert found["reloading"] is True


def test_a_spectrum_is_looked_up(found):
    assert found["spectrum"] == "cinnabar"
