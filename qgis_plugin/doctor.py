"""The diagnosis, from QGIS's side and then from the tools' own."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsProcessingException, QgsProcessingFeedback, QgsProcessingOutputString

from ..processing.framework.messages import tr
from ..processing.framework.protocol import launch_command
from ..processing.tools.doctor import doctor
from .child import Child
from .described import Described
from .environment import interpreter


class Doctor(Described):
    """`danqing:doctor`."""

    def __init__(self) -> None:
        super().__init__(doctor.name, doctor.label, doctor.group, doctor.help)

    def createInstance(self) -> Doctor:
        return Doctor()

    def initAlgorithm(self, _: Any = None) -> None:
        self.addOutput(QgsProcessingOutputString("DESCRIPTION", tr("Findings")))

    def processAlgorithm(self, _: Any, __: Any, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        python = interpreter()
        try:
            child = Child(launch_command(python, "installation.diagnosis:report"), merged=True)
        except OSError as error:
            raise QgsProcessingException(tr("Cannot start {python}: {cause}", python=python, cause=error)) from None
        findings = "\n".join([f"QGIS {Qgis.version()}", *child.lines(feedback)])
        if child.process.returncode:
            raise QgsProcessingException(findings)
        feedback.pushInfo(findings)
        return {"DESCRIPTION": findings}
