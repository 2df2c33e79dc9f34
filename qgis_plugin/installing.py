"""Building the tools' environment with uv, from an index or from a folder of packages."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QUrl

from ..processing.framework.messages import tr
from . import computers
from .child import Child
from .environment import ROOT, borrowing, home, own_environment, python_in
from .proxy import proxy_variables
from .wheels import WheelSource

NEEDED = {"no": 2, "cpu": 3, "cuda": 12}
"""Gigabytes that a new environment takes with uv's cache, by the choice of networks."""
USUAL_INDEX = "https://pypi.org/simple"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
HUB_CLIENT = ("huggingface-hub", "socksio")
_QGIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_RUN_PIP = "import runpy, sys; sys.path[:0] = {folders!a}; runpy.run_module('pip', run_name='__main__')"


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


def _saved_for() -> str:
    """The version of Python that packages are saved for: that of QGIS, if the lock serves it."""
    return _QGIS_PYTHON if _QGIS_PYTHON in computers.this_computer().pythons else "3.12"


def _linux_cpu_torch() -> str:
    return f"torch=={computers.LINUX.versions()['torch']}+cpu"


def _need_room(gigabytes: float) -> None:
    if (free := shutil.disk_usage(home()).free / 1e9) < gigabytes:
        raise QgsProcessingException(
            tr(
                "Set-up needs {needed} GB, and the disk that holds {folder} has {free:.1f} GB free.",
                needed=gigabytes,
                folder=home(),
                free=free,
            )
        )


class Installer:
    """The locked versions, from the `mirror` or the usual index or, with `packages`, from that folder alone."""

    def __init__(self, mirror: str, packages: str, feedback: QgsProcessingFeedback) -> None:
        self.mirror = mirror or os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("PIP_INDEX_URL", "")
        if Path(self.mirror).is_absolute():
            self.mirror = Path(self.mirror).as_uri()
        self.packages = packages
        self.feedback = feedback
        self.folder = own_environment()
        index = self.mirror or USUAL_INDEX
        self.wheels = WheelSource(index, packages, feedback)
        self.variables = {"UV_SYSTEM_CERTS": "1", **proxy_variables(index)}
        if self.mirror:
            self.variables.update(UV_DEFAULT_INDEX=self.mirror, PIP_INDEX_URL=self.mirror)
        if self.mirror.startswith("http://"):  # pip would pass over it.
            self.variables["PIP_TRUSTED_HOST"] = QUrl(self.mirror).host()
        if packages:
            self.variables["UV_OFFLINE"] = "1"
        home().mkdir(parents=True, exist_ok=True)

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
        return step([self.wheels.uv(), *arguments], self.variables, self.feedback, until)

    def _computer(self) -> computers.Computer | None:
        """The kind that the environment's Python takes wheels for, which on a Mac need not be the kind of QGIS's."""
        child = Child([str(python_in(self.folder)), "-I", computers.__file__], merged=True)
        answer = list(child.lines(self.feedback))
        for computer in computers.COMPUTERS:
            if computer.name in answer:
                return computer
        self.feedback.pushConsoleInfo("\n".join(answer))
        return None

    def _add(self, until: float, *arguments: Any) -> bool:
        """Install locked versions. Nothing is built, since users have no compiler."""
        computer = self._computer()
        if not computer:
            return False
        # These are addresses because uv would split a path at its spaces.
        options = ["--constraints", computer.lock.as_uri(), "--only-binary=:all:", "--compile-bytecode"]
        if self.packages:
            options += ["--no-index", "--find-links", Path(self.packages).resolve().as_uri()]
        return self._uv(until, "pip", "install", "--python", python_in(self.folder), *options, *arguments)

    def _works(self) -> bool:
        """An upgrade of QGIS or of the system may have taken away the Python that the environment stands on."""
        python = python_in(self.folder)
        if not python.exists() or not step([python, "-c", "import sqlite3, ssl"], {}, self.feedback, 10):
            return False
        return self._computer() is not None

    def _stands_on(self, python: Path | str) -> bool:
        """Make an empty environment on QGIS's interpreter or on any of these versions, and try it."""
        shutil.rmtree(self.folder, ignore_errors=True)
        borrowing().unlink(missing_ok=True)
        if isinstance(python, Path):
            borrowing().touch()
        if not self._uv(15, "venv", "--no-project", "--python", python, self.folder):
            return False
        # OSGeo4W's Python finds OpenSSL and SQLite through a file that no virtual environment reads.
        if isinstance(python, Path) and (root := os.environ.get("OSGEO4W_ROOT")):
            line = f"import os; os.add_dll_directory({str(Path(root, 'bin'))!a})"
            (self.folder / "Lib" / "site-packages" / "osgeo4w.pth").write_text(line)
        return self._works()

    def _make_environment(self) -> None:
        """uv takes a Python that is installed, or downloads one.

        QGIS's is the last resort, as its upgrades replace it; but it is the one that packages were saved for.
        """
        self.feedback.setProgressText(tr("Making a Python environment"))
        pythons = computers.this_computer().pythons
        others: list[Path | str] = [f">={pythons[0]},<={pythons[-1]}.99"]
        if sys.platform == "darwin" or self.packages:
            others.insert(0, _saved_for())  # On a Mac this has wheels for either processor.
        own = _qgis_pythons() if _saved_for() == _QGIS_PYTHON else []
        candidates = [*own, *others] if self.packages else [*others, *own]
        if not any(map(self._stands_on, candidates)):
            raise self._failed(
                tr(
                    "No Python was found that the tools can use, and none could be downloaded. Install Python "
                    "{version} from python.org, and run set-up again.",
                    version=_saved_for(),
                ),
                fetching=False,
            )

    def _is_whole(self) -> bool:
        return (self.folder / "ready").exists() and self._works()

    def libraries(self, networks: str) -> None:
        """The environment is whole only once it has the file `ready`, and older ones stay until then."""
        if not self._is_whole():
            shutil.rmtree(self.folder, ignore_errors=True)  # What an earlier attempt left counts as free.
            _need_room(NEEDED[networks])
            self._make_environment()
        self.feedback.setProgressText(tr("Installing the libraries"))
        if not self._add(50, "-r", ROOT / "requirements.txt"):
            raise self._failed(
                tr(
                    "The libraries could not be installed; the log above says why. Check the network and the free disk "
                    "space, or give a package mirror. A Mac needs macOS 13 or later."
                )
            )
        (self.folder / "ready").touch()
        for old in set(home().glob("python-*")) - {self.folder}:
            shutil.rmtree(old, ignore_errors=True)

    def has_torch(self) -> bool:
        """Whether there is a torch for this kind of computer. If not, the user is told."""
        computer = self._computer() if python_in(self.folder).exists() else None
        if "torch" in (computer or computers.this_computer()).versions():
            return True
        self.feedback.pushWarning(
            tr("There is no torch for Intel Macs, so the networks are left out. The other tools work.")
        )
        return False

    def _torch_builds(self, networks: str) -> list[list[str]]:
        """uv's arguments for each place to try. PyPI's build is for CUDA on Linux, and for the processor elsewhere."""
        if self.packages or sys.platform == "darwin" or (networks == "cuda") == (sys.platform == "linux"):
            return [["torch"]]
        if networks == "cuda":
            return [["--torch-backend", "auto", "torch"]]
        # Mirrors of PyTorch's site are plain lists of wheels, which is what this variable of pip's names.
        lists = os.environ.get("PIP_FIND_LINKS", "").split()
        mirrored = [["--find-links", wheels, _linux_cpu_torch()] for wheels in lists]
        return [*mirrored, ["--torch-backend", "cpu", "torch"]]

    def torch(self, networks: str, changed: bool) -> None:
        """Install torch and the hub's client. With `changed`, a build of the other kind is replaced."""
        if not any(self.folder.glob("[Ll]ib/**/site-packages/torch")):
            _need_room(NEEDED[networks] - NEEDED["no"] + 0.5)  # Half a torch would be worse than none.
        again = ["--reinstall-package", "torch"] if changed else []
        builds = self._torch_builds(networks)
        self.feedback.setProgressText(tr("Installing the networks"))
        if not any(self._add(60, *again, *build, *HUB_CLIENT) for build in builds):
            raise self._failed(
                tr(
                    "torch could not be installed; the log above says why. This build comes from PyTorch's own site. "
                    "If that cannot be reached, choose the other build, or use a folder of packages. The other tools "
                    "work."
                )
            )

    def _download(self, until: float, folder: str, *wanted: Any) -> None:
        """uv cannot save wheels, so pip does, on QGIS's own Python, which needs QGIS's variables."""
        folders = [str(self.wheels.unpacked(name)) for name in ("pip", "pysocks")]
        options = ["--dest", folder, "--constraint", computers.this_computer().lock, "--only-binary=:all:"]
        if _saved_for() != _QGIS_PYTHON:
            options += ["--python-version", _saved_for()]
        for python in _qgis_pythons():
            command = [python, "-c", _RUN_PIP.format(folders=folders), "download", *options, *wanted]
            if step(command, {**os.environ, **self.variables}, self.feedback, until):
                return
        raise self._failed(tr("The packages could not be saved; the log above says why."))

    def save(self, folder: str) -> None:
        """Download all that set-up needs but the networks, for a computer like this one with no network."""
        self.feedback.setProgressText(tr("Saving the packages"))
        self._download(50, folder, "-r", ROOT / "requirements.txt", "uv")

    def save_torch(self, folder: str, networks: str) -> None:
        """Add torch and the hub's client to the saved packages."""
        wanted = ["torch"]
        if networks == "cpu" and computers.this_computer() == computers.LINUX:
            # That site lacks the locked versions of what torch needs, so it only adds to the index.
            wanted = ["--extra-index-url", CPU_INDEX, _linux_cpu_torch()]
        self._download(80, folder, *wanted, *HUB_CLIENT)

    def python_with_hub_client(self) -> Path:
        """For saving the weights. Where nothing is set up, this is an environment that has nothing else."""
        if not self._is_whole():
            self._make_environment()
        if not self._add(90, *HUB_CLIENT):
            raise self._failed(tr("The packages could not be saved; the log above says why."))
        return python_in(self.folder)
