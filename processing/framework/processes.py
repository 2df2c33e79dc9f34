"""Worker processes, for work that threads would do by turns: many small images, and compilation."""

import json
import queue
import subprocess  # nosec B404
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .messages import UserError


class Processes:
    """Each is a worker like QGIS's: it ends with this process, and a file that crashes it takes down nothing else."""

    def __init__(self) -> None:
        self.idle, self.all = queue.SimpleQueue[subprocess.Popen[str]](), list[subprocess.Popen[str]]()

    def _helper(self) -> "subprocess.Popen[str]":
        with suppress(queue.Empty):
            return self.idle.get_nowait()
        command = [sys.executable, "-P", str(Path(__file__).with_name("launch.py")), "framework.worker:serve"]
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        apart: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
        helper = subprocess.Popen(command, text=True, **apart, **pipes)  # nosec B603
        self.all.append(helper)
        return helper

    def run(self, tool: str, values: dict[str, Any], receipts: str | None = None) -> dict[str, Any]:
        """As `running.run`, from any thread."""
        helper, request = self._helper(), {"tool": tool, "values": values, "receipts": receipts}
        with suppress(OSError):
            print(json.dumps(request, default=str), file=helper.stdin, flush=True)
        for message in map(json.loads, helper.stdout or ()):
            if message.keys() & {"results", "error"}:
                self.idle.put(helper)
                if "error" in message:
                    raise UserError("{cause}", cause=message["error"])
                return dict(message["results"])
        raise UserError("The process that worked on it ended unexpectedly. Memory may have run out.")

    def stop(self) -> None:
        """A worker whose input ends removes its unfinished files, and exits."""
        for helper in self.all:
            with suppress(OSError), helper:
                if helper.stdin:
                    helper.stdin.close()
                helper.wait()
