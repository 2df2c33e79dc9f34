"""Building the tools' environment with uv, from an index or from a folder of packages."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager, QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..processing.messages import tr
from .child import Child
from .environment import ROOT, borrowing, home, own_environment, python_in

NEEDED = {"no": 2, "cpu": 3, "cuda": 12}
"""Gigabytes that a new environment takes with uv's cache, by the choice of networks."""
TORCH, CPU_INDEX = "torch>=2.5", "https://download.pytorch.org/whl/cpu"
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


def step(command: list[Any], variables: dict[str, str], feedback: QgsProcessingFeedback, until: float) -> bool:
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
    beside, prefix = Path(sys.executable).parent, Path(sys.prefix)
    places = prefix / "python.exe", prefix / "bin/python3", prefix.parent / "MacOS/python", beside / "bin/python3"
    return [path for path in places if path.is_file()][:1]


class Installer:
    """From the `mirror` or the usual index or, with `packages`, from that folder alone."""

    def __init__(self, mirror: str, packages: str, feedback: QgsProcessingFeedback) -> None:
        self.mirror, self.packages, self.feedback, self.folder = mirror, packages, feedback, own_environment()
        self.variables = {"UV_SYSTEM_CERTS": "1", **proxy_variables()}
        self.variables.update(dict.fromkeys(("UV_DEFAULT_INDEX", "PIP_INDEX_URL") if mirror else (), mirror))
        self.variables.update({"UV_OFFLINE": "1"} if packages else {})
        self.source = ["--no-index", "--find-links", packages] if packages else []
        home().mkdir(parents=True, exist_ok=True)

    def _pip(self, until: float, *arguments: Any) -> bool:
        """QGIS's own Python, which does need QGIS's variables."""
        commands = ([python, "-c", _PIP, *arguments, "--only-binary=:all:"] for python in _qgis_pythons())
        return any(step(command, {**os.environ, **self.variables}, self.feedback, until) for command in commands)

    def _failed(self, text: str, fetching: bool = True) -> QgsProcessingException:
        if shutil.disk_usage(home()).free < 2**28:
            text = tr("The disk that holds {folder} is full. Free some space, and run set-up again.", folder=home())
        elif self.packages and fetching:
            text = tr(
                "The folder of packages lacks something; the log above says what. Save it again with the same Danqing, "
                "QGIS and kind of computer as here."
            )
        return QgsProcessingException(text)

    def _uv(self, until: float, *arguments: Any) -> bool:
        """uv from the path or from an earlier set-up, or else fetched by pip into a folder of our own."""
        target = home() / "uv"
        search = os.pathsep.join([str(target / "bin"), str(target / "Scripts"), os.environ.get("PATH", "")])
        if not shutil.which("uv", path=search):
            self.feedback.setProgressText(tr("Fetching the installer"))
            shutil.rmtree(draft := home() / "uv-draft", ignore_errors=True)
            if self._pip(10, "install", *self.source, "--target", draft, "uv"):
                shutil.rmtree(target, ignore_errors=True)
                draft.rename(target)
        if not (uv := shutil.which("uv", path=search)):
            raise self._failed(
                tr(
                    "The installer uv could not be fetched; the log above says why. Check the network and QGIS's proxy "
                    "settings, give a package mirror, or install uv yourself."
                )
            )
        return step([uv, *arguments], self.variables, self.feedback, until)

    def _add(self, until: float, *arguments: Any) -> bool:
        return self._uv(
            until, "pip", "install", "--python", python_in(self.folder), "--compile-bytecode", *self.source, *arguments
        )

    def _works(self) -> bool:
        """An upgrade of QGIS or of the system may have taken away the Python that the environment stands on."""
        python = python_in(self.folder)
        return python.exists() and step([python, "-c", "import sqlite3, ssl"], {}, self.feedback, 10)

    def _stands_on(self, python: Path | str) -> bool:
        """Make an empty environment, and try it."""
        shutil.rmtree(self.folder, ignore_errors=True)
        borrowing().unlink(missing_ok=True)
        if python != PYTHONS:
            borrowing().touch()
        if not self._uv(15, "venv", "--no-project", "--python", python, self.folder):
            return False
        # OSGeo4W's Python finds OpenSSL and SQLite through a file that no virtual environment reads.
        if python != PYTHONS and (root := os.environ.get("OSGEO4W_ROOT")):
            line = f"import os; os.add_dll_directory({str(Path(root, 'bin'))!a})"
            (self.folder / "Lib" / "site-packages" / "osgeo4w.pth").write_text(line)
        return self._works()

    def _make_environment(self) -> None:
        """uv takes a Python that is installed, or downloads one.

        QGIS's is the last resort, as its upgrades replace it; but it is the one that packages were saved for.
        """
        self.feedback.setProgressText(tr("Making a Python environment"))
        own: list[Path | str] = [*_qgis_pythons()] if sys.version_info[1] >= 11 else []
        if not any(map(self._stands_on, (*own, PYTHONS) if self.packages else (PYTHONS, *own))):
            raise self._failed(
                tr(
                    "No Python was found that the tools can use, and none could be downloaded. Install Python "
                    "{version} from python.org, and run set-up again.",
                    version=f"3.{sys.version_info[1] if own else 12}",
                ),
                fetching=False,
            )

    def libraries(self, networks: str) -> None:
        """The environment is whole only once it has the file `ready`, and older ones stay until then."""
        if not ((self.folder / "ready").exists() and self._works()):
            shutil.rmtree(self.folder, ignore_errors=True)  # What an earlier attempt left counts as free.
            if (free := shutil.disk_usage(home()).free / 1e9) < NEEDED[networks]:
                raise QgsProcessingException(
                    tr(
                        "Set-up needs {needed} GB, and the disk that holds {folder} has {free:.1f} GB free.",
                        needed=NEEDED[networks],
                        folder=home(),
                        free=free,
                    )
                )
            self._make_environment()
        self.feedback.setProgressText(tr("Installing the libraries"))
        if not self._add(50, "-r", ROOT / "requirements.txt"):
            raise self._failed(
                tr(
                    "The libraries could not be installed; the log above says why. Check the network and the free disk "
                    "space, or give a package mirror."
                )
            )
        (self.folder / "ready").touch()
        for old in set(home().glob("python-*")) - {self.folder}:
            shutil.rmtree(old, ignore_errors=True)

    def torch(self, networks: str, changed: bool) -> None:
        """PyPI's build is for CUDA on Linux, and for the processor or Apple's GPU elsewhere."""
        usual = self.packages or sys.platform == "darwin" or (networks == "cuda") == (sys.platform == "linux")
        options = [] if usual else ["--torch-backend", "cpu" if networks == "cpu" else "auto"]
        self.feedback.setProgressText(tr("Installing the networks"))
        if not self._add(60, *options, *["--reinstall-package", "torch"] * changed, TORCH):
            raise self._failed(
                tr(
                    "torch could not be installed; the log above says why. This build comes from PyTorch's own site. "
                    "If "
                    "that cannot be reached, choose the other build, or use a folder of packages. The other tools work."
                )
            )

    def save(self, folder: str, networks: str) -> None:
        """Download all that set-up needs, for a computer like this one with no network."""
        self.feedback.setProgressText(tr("Saving the packages"))
        version = ["--python-version", "3.12"] if sys.version_info[1] < 11 else []
        download = ["download", "--dest", folder, *version]
        index = ["--index-url", CPU_INDEX] if networks == "cpu" and sys.platform == "linux" else []
        saved = self._pip(60, *download, "-r", ROOT / "requirements.txt", "uv")
        if not saved or (networks != "no" and not self._pip(100, *download, *index, TORCH)):
            raise self._failed(tr("The packages could not be saved; the log above says why."))
