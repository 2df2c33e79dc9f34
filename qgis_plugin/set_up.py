"""The algorithm that installs the tools' environment."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback, QgsProcessingOutputString

from ..processing.framework.declaration import Kind, Parameter
from ..processing.framework.messages import later, tr
from ..processing.framework.parameters import SET_UP
from ..processing.framework.protocol import launch_command
from ..processing.tools.set_up import set_up
from .described import Described
from .environment import MIRROR_SETTING, PYTHON_SETTING, interpreter, setting
from .installing import Installer, step
from .networks import Networks
from .news import NEWS
from .widgets import qgis_parameter
from .workers import stop_workers

PARAMETERS = (
    Parameter(
        "networks",
        Kind.CHOICE,
        "Neural networks (torch and the pretrained weights)",
        "By default your earlier choice is kept, or else the networks for any computer are installed. Without them, "
        "photographs are mapped less accurately.",
        choices=("cpu", "cuda", "no"),
        labels={
            "cpu": later("For any computer (about 1 GB)"),
            "cuda": later("For an NVIDIA graphics card (about 6 GB)"),
            "no": later("Do not install them"),
        },
    ),
    Parameter(
        "mirror",
        Kind.TEXT,
        "Package mirror",
        "The address of a PyPI index to download from. By default the one in QGIS's Processing settings is used.",
    ),
    *set_up.parameters,
    Parameter(
        "packages",
        Kind.FOLDER,
        "Folder of packages to install from",
        "On a computer with no internet connection, choose a folder of packages that were saved on another computer.",
    ),
    Parameter("save_packages", Kind.FOLDER_OUT, "Only save the packages, for another computer"),
)
HELP = later(
    "Download the libraries that the tools need, into a folder of their own in your QGIS profile, and prepare them "
    "for this computer. It takes a few minutes and about 2 GB, and changes nothing in QGIS itself."
)


class SetUp(Described):
    """`danqing:set_up`."""

    def __init__(self) -> None:
        super().__init__("set_up", "Set up Danqing", SET_UP, HELP)

    def createInstance(self) -> SetUp:
        return SetUp()

    def initAlgorithm(self, _: Any = None) -> None:
        for parameter in PARAMETERS:
            self.addParameter(qgis_parameter(parameter))
        self.addOutput(QgsProcessingOutputString("PYTHON", tr("The tools' Python")))

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        asked, mirror, weights, packages, _ = (
            self.parameterAsString(parameters, part.name.upper(), context) for part in PARAMETERS
        )
        try:
            installer = Installer(mirror or setting(MIRROR_SETTING), packages, feedback)
            networks = Networks(asked, weights, installer)
            if parameters.get("SAVE_PACKAGES"):
                installer.save(folder := self.parameterAsFileOutput(parameters, "SAVE_PACKAGES", context))
                networks.save(folder)
                return {"SAVE_PACKAGES": folder}
            stop_workers()
            if not setting(PYTHON_SETTING):
                installer.libraries(networks.chosen or "no")
            networks.install()
            feedback.setProgressText(tr("Preparing fast code for this computer"))
            if not step(launch_command(interpreter(), "installation.warm_up:warm_up"), {}, feedback, 100):
                raise QgsProcessingException(
                    tr("The tools do not run in {python}; the log above says why.", python=interpreter())
                )
        except OSError as error:
            raise QgsProcessingException(tr("Set-up failed: {cause}", cause=error)) from None
        NEWS.is_set_up.emit()
        feedback.pushInfo(
            tr("Danqing is ready. Its tools are in the Processing toolbox: try 'Draw a demo beam' first.")
        )
        return {"PYTHON": str(interpreter())}
