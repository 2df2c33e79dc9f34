"""The files that one dialog hands on to the next."""

import os
from pathlib import Path

from qgis.core import QgsSettings


def hand_on(thing: str, path: str) -> None:
    """Keep the model or library that was last used, for the next dialog that wants one."""
    QgsSettings().setValue(f"danqing/{thing}", path and str(Path(path).absolute()))


def handed_on(thing: str) -> str:
    """That file, if it is still there."""
    path = str(QgsSettings().value(f"danqing/{thing}", ""))
    return path if path and os.path.exists(path) else ""  # noqa: PTH110  (it never raises)
