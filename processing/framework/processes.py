"""Worker processes, for work that threads would do by turns: many small images, and compilation."""

import json
import queue
import subprocess  # nosec B404
import sys
from contextlib import suppress
from typing import Any

from .feedback import Feedback
from .messages import UserError
from .protocol import answer, launch_command


class Processes:
    """Each is a worker like QGIS's: it ends with this process, and a file that crashes it takes down nothing else."""

    def __init__(self) -> None:
        self.idle, self.all = queue.SimpleQueue[subprocess.Popen[str]](), list[subprocess.Popen[str]]()

    def _worker(self) -> "subprocess.Popen[str]":
        with suppress(queue.Empty):
            return self.idle.get_nowait()
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        apart: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
        worker = subprocess.Popen(launch_command(sys.executable), text=True, **apart, **pipes)  # nosec B603
        self.all.append(worker)
        return worker

    def run(self, tool: str, values: dict[str, Any], receipts: str | None = None) -> dict[str, Any]:
        """As `running.run`, from any thread."""
        worker, request = self._worker(), {"tool": tool, "values": values, "receipts": receipts}
        with suppress(OSError):
            print(json.dumps(request, default=str), file=worker.stdin, flush=True)
        if not (message := answer(worker.stdout or (), Feedback())):
            raise UserError("The process that worked on this image ended unexpectedly. Memory may have run out.")
        self.idle.put(worker)
        if "error" in message:
            raise UserError("{cause}", cause=message["error"])
        return dict(message["results"])

    def stop(self) -> None:
        """A worker whose input ends removes its unfinished files, and exits."""
        for worker in self.all:
            with suppress(OSError), worker:
                if worker.stdin:
                    worker.stdin.close()
                worker.wait()
