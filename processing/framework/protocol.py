"""The client's side of a talk with a worker, for QGIS and for a batch alike.

A request is one line of JSON: "tool", and the arguments of `running.run`. The worker answers with any number of
{"progress", "doing"}, {"note"} and {"scratch"}, and then one {"results"} or {"error", "lacks_network"}. Meanwhile the
client may send the line `OVERTAKEN`.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .feedback import Feedback

WORKER = "framework.worker:serve"
OVERTAKEN = "overtaken"


def launch_command(python: str | Path, entry: str = WORKER) -> list[str]:
    """The command that calls `folder.module:function` of the processing layer."""
    return [str(python), "-P", str(Path(__file__).with_name("launch.py")), entry]


def answer(lines: Iterable[str], feedback: Feedback) -> dict[str, Any] | None:
    """A worker's last message. If it ends before that, its unfinished files are removed and there is none."""
    folders = []
    for line in lines:
        message = json.loads(line) if line.startswith("{") else {}
        if "progress" in message:
            feedback.progress(message["progress"], message["doing"])
        elif "note" in message:
            feedback.note(message["note"])
        elif "scratch" in message:
            folders.append(message["scratch"])
        elif message:
            return message
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    return None
