import contextlib
import json
import shutil
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from cubes import NM, grotto
from paints import BANDS, PIGMENTS, board, ladder, spectra, table
from PIL import Image
from scenes import NAMES, band, write_raster


@pytest.fixture(scope="module")
def folder(qgis, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("desktop")
    shutil.copy(small.photo, folder)
    shutil.copy(small.samples, folder)
    bare = small.rgb.copy()
    bare[:, :, -3:] = 0
    write_raster(folder / "bare.tif", bare, crs=None)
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
        "200",
        "qgis",
        "--nologo",
        "--noversioncheck",
        "--profiles-path",
        qgis.folder,
        "--code",
        script,
        FOLDER=str(folder),
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return folder


@pytest.fixture
def found(folder):
    return json.loads((folder / "findings.json").read_text())


def test_the_menu(found):
    assert found["menu"] == [
        "Teach by clicking…",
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


def test_teaching_by_clicking(found, folder, small):
    assert found["panel"] == {"added": [0, 1, 0], "reopened": 9, "reused": 9, "nearest": "cinnabar"}
    legend, clicked = json.loads((folder / "legend.json").read_bytes()), band(folder / "clicked.tif")
    names = np.array(["", *(entry["name"] for entry in legend)])
    assert (names[clicked] == NAMES[small.classes]).mean() > 0.995
    with Image.open(folder / "preview.png") as preview, rasterio.open(folder / "clicked.tif") as source:
        assert (np.asarray(preview) == clicked).mean() > 0.995
        assert bytes(source.colormap(1)[1][:3]).hex() == legend[0]["colour"][1:]
