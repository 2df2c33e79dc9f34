"""Which interpreter runs the tools."""

from __future__ import annotations

import hashlib
import os
import sys
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsApplication, QgsProcessingException

from ..processing.framework.messages import tr
from ..processing.framework.weights import WEIGHTS_VARIABLE
from .computers import COMPUTERS

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "qgis_plugin" / "models"
PYTHON_SETTING, MIRROR_SETTING, WEIGHTS_SETTING = "DANQING_PYTHON", "DANQING_MIRROR", WEIGHTS_VARIABLE


def setting(name: str) -> str:
    """The environment variable of this name or, failing that, the provider's setting."""
    return str(os.environ.get(name) or ProcessingConfig.getSetting(name) or "").strip()


def home() -> Path:
    """The folder in the QGIS profile that outlives upgrades of the plugin."""
    return Path(QgsApplication.qgisSettingsDirPath(), "danqing")


def own_environment() -> Path:
    """The folder of the environment for these libraries and versions. It is whole once it holds the file `ready`."""
    lists = [ROOT / "requirements.txt", *(computer.lock for computer in COMPUTERS)]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in lists)).hexdigest()
    return home() / f"python-{digest[:8]}"


def borrowing() -> Path:
    """A file that exists while the environment stands on QGIS's own Python."""
    return home() / "on-qgis-python"


def python_in(environment: Path) -> Path:
    """A virtual environment's interpreter."""
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def is_ready() -> bool:
    """Whether there is an interpreter to try."""
    return bool(setting(PYTHON_SETTING)) or (
        (own_environment() / "ready").exists() and python_in(own_environment()).exists()
    )


def interpreter() -> Path:
    """The interpreter that the user named, or that of the plugin's own environment."""
    if not is_ready() and any(home().glob("python-*/ready")):
        raise QgsProcessingException(
            tr("This version of Danqing needs other libraries. Run 'Set up Danqing' (danqing:set_up) once more.")
        )
    if not is_ready():
        raise QgsProcessingException(
            tr(
                "Danqing's libraries are not installed yet. Choose Plugins > Danqing > Set up Danqing, or run "
                "'qgis_process run danqing:set_up'."
            )
        )
    return Path(setting(PYTHON_SETTING) or python_in(own_environment()))
