"""The algorithm that installs the tools' environment."""

from __future__ import annotations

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
from .uv import PYPI, find_uv
from .workers import stop_workers

PYTHONS = ">=3.11,<3.15"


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


def _install(mirror: str, feedback: QgsProcessingFeedback) -> None:
    folder = own_environment()
    home().mkdir(parents=True, exist_ok=True)
    variables = {"UV_SYSTEM_CERTS": "1", "UV_NO_CONFIG": "1", "UV_DEFAULT_INDEX": mirror or PYPI, **proxy_variables()}
    feedback.setProgressText(tr("Fetching the installer"))
    uv = find_uv(mirror or PYPI, feedback)
    feedback.setProgressText(tr("Making a Python environment"))
    # uv takes a Python that is installed, or downloads one. QGIS's own is the last resort: its upgrades replace it.
    own = [path for path in (Path(sys.prefix, "python.exe"), Path(sys.prefix, "bin/python3")) if path.exists()]
    for python in () if python_in(folder).exists() else (PYTHONS, *own):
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
