"""The algorithm that installs the tools' environment."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from qgis.core import (
    QgsNetworkAccessManager,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..processing.messages import tr
from .child import Child, launch_command
from .described import Described
from .environment import MIRROR_SETTING, PYTHON_SETTING, ROOT, home, interpreter, own_environment, python_in, setting
from .workers import stop_workers

PYTHONS = ">=3.11,<3.15"
# Not every QGIS has pip installed, but nearly every Python carries its wheel.
_PIP = """
import pathlib, runpy, sys, sysconfig
sys.path += map(str, pathlib.Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled").glob("pip*.whl"))
runpy.run_module("pip", run_name="__main__")
"""


def proxy_variables() -> dict[str, str]:
    """QGIS's proxy, as other programs take it."""
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.fallbackProxy()
    if not proxy.hostName():
        return {}
    scheme = "socks5" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    return dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}")


def _step(command: list[Any], variables: dict[str, str], feedback: QgsProcessingFeedback, until: float) -> bool:
    """Run a program, with its output in the log and the bar creeping towards `until`. True if it succeeded."""
    child = Child([str(part) for part in command], variables, merged=True)
    for line in child.lines(feedback):
        feedback.pushConsoleInfo(line)
        feedback.setProgress(feedback.progress() + (until - feedback.progress()) / 8)
    if feedback.isCanceled():
        raise QgsProcessingException(tr("Set-up was stopped. Run it again to go on."))
    return child.process.returncode == 0


def _qgis_pythons() -> list[Path]:
    """QGIS's own interpreter. `sys.executable` is QGIS itself on Windows and macOS."""
    places = Path(sys.prefix, "python.exe"), Path(sys.prefix, "bin/python3"), Path(sys.executable).with_name("python")
    return [path for path in places if path.is_file()][:1]


def _find_uv(variables: dict[str, str], feedback: QgsProcessingFeedback) -> str:
    """uv from the path or from an earlier set-up, or else fetched by pip into a folder of our own."""
    target = home() / "uv"
    search = os.pathsep.join([str(target / "bin"), str(target / "Scripts"), os.environ.get("PATH", "")])
    for python in () if shutil.which("uv", path=search) else _qgis_pythons():
        command = [python, "-c", _PIP, "install", "--upgrade", "--only-binary=:all:", "--target", target, "uv"]
        _step(command, {**os.environ, **variables}, feedback, 10)  # This Python does need QGIS's variables.
    if found := shutil.which("uv", path=search):
        return found
    raise QgsProcessingException(
        tr(
            "The installer uv could not be fetched; the log above says why. Check the network and QGIS's proxy "
            "settings, give a package mirror, or install uv yourself."
        )
    )


def _install(mirror: str, feedback: QgsProcessingFeedback) -> None:
    folder = own_environment()
    home().mkdir(parents=True, exist_ok=True)
    variables = {"UV_SYSTEM_CERTS": "1", **proxy_variables()}
    variables.update(dict.fromkeys(("UV_DEFAULT_INDEX", "PIP_INDEX_URL") if mirror else (), mirror))
    feedback.setProgressText(tr("Fetching the installer"))
    uv = _find_uv(variables, feedback)
    feedback.setProgressText(tr("Making a Python environment"))
    # uv takes a Python that is installed, or downloads one. QGIS's own is the last resort: its upgrades replace it.
    for python in () if python_in(folder).exists() else (PYTHONS, *_qgis_pythons()):
        shutil.rmtree(folder, ignore_errors=True)
        if _step([uv, "venv", "--no-project", "--python", python, folder], variables, feedback, 15):
            break
    feedback.setProgressText(tr("Installing the libraries"))
    install = [
        uv,
        "pip",
        "install",
        "--python",
        python_in(folder),
        "--compile-bytecode",
        "-r",
        ROOT / "requirements.txt",
    ]
    if not _step(install, variables, feedback, 60):
        raise QgsProcessingException(
            tr(
                "The libraries could not be installed; the log above says why. Check the network and the free disk "
                "space, or give a package mirror."
            )
        )
    (folder / "ready").touch()
    for old in set(home().glob("python-*")) - {folder}:
        shutil.rmtree(old, ignore_errors=True)


class SetUp(Described):
    """`danqing:set_up`."""

    def __init__(self) -> None:
        super().__init__(
            "set_up",
            "Set up Danqing",
            "Set-up",
            "Download the libraries that the tools need, into a folder of their own in your QGIS profile, and prepare "
            "them for this computer. It takes a few minutes and about 1 GB, and changes nothing in QGIS itself.",
        )

    def createInstance(self) -> SetUp:
        return SetUp()

    def initAlgorithm(self, _: Any = None) -> None:
        label = tr("Package mirror (the address of a PyPI index; by default that in the provider's settings)")
        self.addParameter(QgsProcessingParameterString("MIRROR", label, optional=True))
        self.addOutput(QgsProcessingOutputString("PYTHON", tr("The tools' Python")))

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        stop_workers()
        try:
            if not setting(PYTHON_SETTING):
                _install(self.parameterAsString(parameters, "MIRROR", context) or setting(MIRROR_SETTING), feedback)
            feedback.setProgressText(tr("Preparing fast code for this computer"))
            if not _step(launch_command(interpreter(), "warm_up:warm_up"), {}, feedback, 100):
                raise QgsProcessingException(
                    tr("The tools do not run in {python}; the log above says why.", python=interpreter())
                )
        except OSError as error:
            raise QgsProcessingException(tr("Set-up failed: {cause}", cause=error)) from None
        return {"PYTHON": str(interpreter())}
