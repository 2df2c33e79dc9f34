"""A process outside QGIS, which takes nothing of QGIS's own libraries with it."""

from __future__ import annotations

import os
import queue
import signal
import subprocess  # nosec B404
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Callable

from qgis.core import QgsProcessingFeedback

from .environment import WEIGHTS_SETTING, borrowing, setting

_FOREIGN = (
    "PYTHON",
    "PROJ_",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
    "GEOTIFF_CSV",
    "LD_LIBRARY_PATH",
    "DYLD_",
    "QT_",
    "VIRTUAL_ENV",
    "__PYVENV",
)


def clean_environment() -> dict[str, str]:
    """This process's variables without those that point at QGIS's Python, GDAL, PROJ and Qt, and with our own."""
    variables = {name: value for name, value in os.environ.items() if not name.upper().startswith(_FOREIGN)}
    if root := variables.get("OSGEO4W_ROOT"):  # Windows finds libraries along the path.
        folders = [part for part in variables.get("PATH", "").split(os.pathsep) if not Path(part).is_relative_to(root)]
        variables["PATH"] = os.pathsep.join(folders + [str(Path(root, "bin"))] * borrowing().exists())
    return {**variables, "PYTHONUTF8": "1", WEIGHTS_SETTING: setting(WEIGHTS_SETTING)}


class Child:
    """A running program whose output is read line by line. `errors` keeps the end of its standard error."""

    def __init__(self, command: list[str], variables: dict[str, str] | None = None, merged: bool = False) -> None:
        self.variables = {**clean_environment(), **(variables or {})}
        self.process = subprocess.Popen(  # nosec B603
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merged else subprocess.PIPE,
            env=self.variables,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.errors: deque[str] = deque(maxlen=15)
        self._sending = threading.Lock()
        self._lines: queue.Queue[str] = queue.Queue()
        for stream, keep in ((self.process.stdout, self._lines.put), (self.process.stderr, self.errors.append)):
            if stream:
                threading.Thread(target=self._drain, args=(stream, keep), daemon=True).start()

    @staticmethod
    def _drain(stream: IO[str], keep: Callable[[str], None]) -> None:
        with stream:
            for line in stream:
                keep(line)
        keep("")

    def give_way(self) -> None:
        """Let other programs have the processor first. It has no effect on Windows."""
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.process.pid, 15)

    def send(self, line: str) -> None:
        """Write a line to the program. If it has ended, `lines` will tell."""
        with suppress(OSError, ValueError), self._sending:
            print(line, file=self.process.stdin, flush=True)

    def lines(self, feedback: QgsProcessingFeedback) -> Iterator[str]:
        """The lines, until the program ends or the user cancels, which ends it."""
        while not feedback.isCanceled():
            with suppress(queue.Empty):
                if not (line := self._lines.get(timeout=0.05)):
                    self.process.wait()
                    break
                yield line.rstrip()
        self.kill()

    def kill(self) -> None:
        """End the program now, with any that it started."""
        if self.process.poll() is None:
            if sys.platform == "win32":
                self.process.kill()  # The launcher of a virtual environment takes its interpreter with it.
            else:
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        if self.process.stdin:
            with suppress(OSError):
                self.process.stdin.close()
