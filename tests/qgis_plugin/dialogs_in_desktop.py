"""Steps for `in_desktop.py`: choices show their labels and give their values, wherever QGIS asks for one."""

import os
from pathlib import Path

from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.modeler.ModelerParametersDialog import ModelerParametersDialog
from qgis import core
from qgis.PyQt.QtWidgets import QComboBox, QMenu
from qgis.utils import iface

import processing

PIGMENTS = "danqing:classify_pigments"


def _algorithm(name):
    return core.QgsApplication.processingRegistry().createAlgorithmById(name)


def _choose(box, value):
    """Gives the labels before and after."""
    before = box.currentText()
    box.setCurrentIndex(box.findData(value))
    return [before, box.currentText()]


def choices_in_a_dialog():
    """The dialog opens with a value, as from the history."""
    window = processing.createAlgorithmDialog(PIGMENTS, {"METHOD": "forest"})
    wrappers = window.mainWidget().wrappers
    shown = _choose(wrappers["METHOD"].wrappedWidget(), "sam")
    values = {name: wrappers[name].parameterValue() or None for name in ("METHOD", "UNITS", "PAPER")}
    window.close()
    return {"shown": shown, "values": values}


def choices_in_the_batch_table():
    window = BatchAlgorithmDialog(_algorithm(PIGMENTS), iface.mainWindow())
    (wrapper,) = (
        one for one in window.mainWidget().wrappers[0] if one and one.parameterDefinition().name() == "METHOD"
    )
    found = [*_choose(wrapper.wrappedWidget(), "sam"), wrapper.parameterValue()]
    window.close()
    return found


def choices_in_the_modeller():
    """A step with a saved value is opened and changed."""
    model, step = core.QgsProcessingModelAlgorithm(), core.QgsProcessingModelChildAlgorithm(PIGMENTS)
    step.setChildId("step")
    step.addParameterSources("METHOD", [core.QgsProcessingModelChildParameterSource.fromStaticValue("forest")])
    model.addChildAlgorithm(step)
    window = ModelerParametersDialog(_algorithm(PIGMENTS), model, "step")
    (box,) = (box for box in window.findChildren(QComboBox) if box.findData("forest") >= 0)
    shown = _choose(box, "sam")
    (source,) = window.createAlgorithm().parameterSources()["METHOD"]
    window.close()
    return [*shown, source.staticValue()]


def legends_in_a_dialog():
    """The values with nothing chosen, with a built-in legend, and with a file."""
    window = processing.createAlgorithmDialog("danqing:export_cad", {})
    wrapper = window.mainWidget().wrappers["LEGEND"]
    found = [wrapper.parameterValue() or None]
    _, caihua, *_ = wrapper.wrappedWidget().findChild(QMenu).actions()
    caihua.trigger()
    found.append(wrapper.parameterValue())
    wrapper.wrappedWidget().setText("our legend.xlsx")
    found.append(wrapper.parameterValue())
    window.close()
    return found


def copied_command():
    """What 'Copy as qgis_process command' gives. It writes copied.csv."""
    window = processing.createAlgorithmDialog(
        "danqing:copy_legend", {"OUTPUT": str(Path(os.environ["FOLDER"], "copied.csv"))}
    )
    _choose(window.mainWidget().wrappers["LEGEND"].wrappedWidget(), "stone")
    command, _ = window.algorithm().asQgisProcessCommand(
        window.createProcessingParameters(), window.processingContext()
    )
    window.close()
    return command


def pointer_to_a_parameter():
    """The last line of an error that names a parameter."""
    values = {"INPUT": str(Path(os.environ["FOLDER"], "photo.tif")), "OUTPUT": "TEMPORARY_OUTPUT"}
    try:
        processing.run("danqing:true_colour", values)
    except core.QgsProcessingException as error:
        return str(error).splitlines()[-1]
    return None


STEPS = (
    choices_in_a_dialog,
    choices_in_the_batch_table,
    choices_in_the_modeller,
    legends_in_a_dialog,
    copied_command,
    pointer_to_a_parameter,
)
