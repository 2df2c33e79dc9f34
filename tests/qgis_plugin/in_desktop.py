"""Run inside the QGIS desktop by `test_desktop.py`. Each step's findings, or its traceback, go to findings.json."""

import json
import os
import sys
import threading
import time
import traceback
from pathlib import Path

from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis import core
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface

import processing

sys.path.append(os.environ["TESTS"])
import dialogs_in_desktop
import workbench_in_desktop

SEGMENT = "danqing:segment_painting"
project = core.QgsProject.instance()


def here(name):
    return str(Path(os.environ["FOLDER"], name))


def loaded(layer):
    return project.addMapLayer(layer)


def segment(output, **values):
    return processing.run(
        SEGMENT, {"INPUT": here("photo.tif"), "SAMPLES": here("samples.gpkg"), "OUTPUT": here(output), **values}
    )


def spin(until):
    deadline = time.monotonic() + 40
    while not until():
        assert time.monotonic() < deadline
        QTest.qWait(20)


def menu():
    return [
        action.text()
        for entry in iface.pluginMenu().actions()
        if "Danqing" in entry.text()
        for action in entry.menu().actions()
    ]


def from_dialog(tool, **values):
    """Press Run, with the dialog's defaults and temporary outputs for all else."""
    window = processing.createAlgorithmDialog(f"danqing:{tool}", {name.upper(): values[name] for name in values})
    window.show()
    window.runButton().click()
    while not window.runButton().isEnabled():
        QTest.qWait(20)
    window.close()
    return window.results()


def named(name):
    (layer,) = project.mapLayersByName(name)
    return layer


def dialog():
    project.clear()
    photo, samples = (
        loaded(core.QgsRasterLayer(here("photo.tif"), "photo")),
        loaded(core.QgsVectorLayer(here("samples.gpkg"), "samples")),
    )
    results = from_dialog("segment_painting", input=photo, samples=samples)
    spin(project.layerTreeRoot().findLayer(named("photo · Class map")).isExpanded)
    return {
        "raster": [entry.label for entry in named("photo · Class map").renderer().classes()],
        "polygons": [entry.label() for entry in named("photo · Polygons").renderer().categories()],
        "files": sorted(name for name, value in results.items() if isinstance(value, str) and Path(value).exists()),
    }


def weathering_by_dialogs():
    project.clear()
    from_dialog("stack_bands", input=here("wall"))
    from_dialog("stack_bands", input=here("white"), register=False)
    from_dialog("calibrate_reflectance", input=named("wall · Cube"), white=named("white · Cube"))
    results = from_dialog("map_weathering", input=named("wall · Reflectance"), samples=here("spots1.gpkg"))
    return {
        "classes": len(named("wall · Class map").renderer().classes()),
        "shown": named("wall · Reflectance").renderer().usesBands(),
        "titled": "<h1>wall</h1>" in Path(results["REPORT"]).read_text("utf-8"),
    }


def pigments_by_dialogs():
    """No library and no model is typed in: each dialog offers the one that was just made."""
    project.clear()
    board = loaded(core.QgsRasterLayer(here("board.tif"), "board"))
    from_dialog("build_library", folder=here("spectra"))
    from_dialog("match_library", input=board)
    recipe = from_dialog("unmix_pigments", colour="#306090")["RECIPE"]
    from_dialog("train_concentration", input=here("ladder.csv"), compare=False)
    from_dialog("map_concentration", input=board)
    from_dialog("map_concentration", input=here("ladder.csv"))
    return {
        "swatches": named("spectra · Library").featureCount(),
        "matched": sorted(entry.label for entry in named("board · Class map").renderer().classes()),
        "recipe": "azurite" in recipe,
        "shares": named("board · Shares").bandCount(),
        "predicted": "predicted" in named("ladder · Shares").fields().names(),
    }


def layers_that_are_not_in_a_file():
    samples = loaded(core.QgsVectorLayer(here("samples.gpkg"), "samples"))
    counts = {"memory": segment("memory.tif", SAMPLES=samples.materialize(core.QgsFeatureRequest()))["CLASS_COUNT"]}
    samples.selectByExpression("class < 3")
    counts["selection"] = segment("x.tif", SAMPLES=core.QgsProcessingFeatureSourceDefinition(samples.id(), True))[
        "CLASS_COUNT"
    ]
    samples.setSubsetString("class < 4")
    counts["filter"] = segment("x.tif", SAMPLES=samples)["CLASS_COUNT"]
    samples.setSubsetString("")
    samples.startEditing()
    samples.deleteFeatures([feature.id() for feature in samples.getFeatures("class > 4")])
    counts["unsaved"] = segment("x.tif", SAMPLES=samples)["CLASS_COUNT"]
    samples.rollBack()
    return counts


def shared_geopackage():
    Path(here("site.gpkg")).write_bytes(Path(here("samples.gpkg")).read_bytes())
    before = set(project.mapLayers())
    values = {"INPUT": here("memory.tif"), "OUTPUT": here("site.gpkg")}
    processing.runAndLoadResults("danqing:vectorise", values)
    (layer,) = (project.mapLayer(key) for key in set(project.mapLayers()) - before)
    return [Path(layer.source()).name, layer.renderer().type()]


def layer_properties():
    photo = core.QgsRasterLayer(here("bare.tif"), "bare")
    photo.setCrs(core.QgsCoordinateReferenceSystem("EPSG:4543"))
    photo.dataProvider().setUserNoDataValue(1, [core.QgsRasterRange(0, 0)])
    segment("properties.tif", INPUT=photo)


def modeller():
    model = core.QgsProcessingModelAlgorithm("beam", "tests")
    source = core.QgsProcessingModelChildParameterSource
    first, second = (
        core.QgsProcessingModelChildAlgorithm(SEGMENT),
        core.QgsProcessingModelChildAlgorithm("danqing:vectorise"),
    )
    first.setChildId("first")
    first.addParameterSources("INPUT", [source.fromStaticValue(here("photo.tif"))])
    first.addParameterSources("SAMPLES", [source.fromStaticValue(here("samples.gpkg"))])
    second.setChildId("second")
    second.addParameterSources("INPUT", [source.fromChildOutput("first", "OUTPUT")])
    output = core.QgsProcessingModelOutput("outlines")
    output.setChildId("second")
    output.setChildOutputName("OUTPUT")
    second.setModelOutputs({"outlines": output})
    for child in (first, second):
        model.addChildAlgorithm(child)
    model.updateDestinationParameters()
    processing.run(model, {model.destinationParameterDefinitions()[0].name(): here("modelled.gpkg")})


def batch():
    window = BatchAlgorithmDialog(
        core.QgsApplication.processingRegistry().createAlgorithmById(SEGMENT), iface.mainWindow()
    )
    panel = window.mainWidget()
    while panel.batchRowCount() < 2:
        panel.addRow(1)
    for row in range(2):
        values = {"INPUT": here("photo.tif"), "SAMPLES": here("samples.gpkg")}
        for wrapper in filter(None, panel.wrappers[row]):
            if wrapper.parameterDefinition().name() in values:
                wrapper.setParameterValue(
                    values[wrapper.parameterDefinition().name()], processing.tools.dataobjects.createContext()
                )
        panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column["OUTPUT"]).setValue(here(f"batch{row}.tif"))
    window.runAlgorithm()
    while not window.runButton().isEnabled():
        core.QgsApplication.processEvents()
    window.close()


def table_layers():
    """A table that is open in QGIS is read from its file."""
    table = loaded(core.QgsVectorLayer(here("library.csv"), "table"))
    values = {"INPUT": table, "OUTPUT": here("library.gpkg")}
    added = processing.run("danqing:build_library", values)["ADDED"]
    return [added, core.QgsVectorLayer(here("library.gpkg")).featureCount()]


def warm_worker_and_cancel():
    from danqing.qgis_plugin import workers

    segment("x.tif")
    (worker,) = (one.child for one in workers._idle.values())
    segment("x.tif")
    found = {"warm": [one.child for one in workers._idle.values()] == [worker]}
    feedback = core.QgsProcessingFeedback()
    threading.Timer(1, feedback.cancel).start()
    try:
        processing.run(
            SEGMENT,
            {"INPUT": here("photo.tif"), "METHOD": "pso_rf", "OUTPUT": here("cancelled.tif")},
            feedback=feedback,
        )
    except core.QgsProcessingException as error:
        found["message"] = str(error)
    return {**found, "ended": worker.process.poll() is not None, "next": segment("x.tif")["CLASS_COUNT"]}


def main():
    findings = {"raised": []}
    # QGIS would show an error in a slot in a window, and wait.
    sys.excepthook = lambda *error: findings["raised"].append("".join(traceback.format_exception(*error)))
    for step in (
        menu,
        dialog,
        weathering_by_dialogs,
        pigments_by_dialogs,
        layers_that_are_not_in_a_file,
        shared_geopackage,
        layer_properties,
        modeller,
        batch,
        table_layers,
        warm_worker_and_cancel,
        *dialogs_in_desktop.STEPS,
        *workbench_in_desktop.STEPS,
    ):
        try:
            findings[step.__name__] = step()
        except Exception:
            findings[step.__name__] = traceback.format_exc()
        Path(here("findings.json")).write_text(json.dumps(findings))
    os._exit(0)


QTimer.singleShot(0, main)
