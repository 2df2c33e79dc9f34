"""Running a tool in a worker, and keeping that worker warm for the next run."""

from __future__ import annotations

import json
import threading
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from ..processing.framework.feedback import Feedback
from ..processing.framework.messages import tr
from ..processing.framework.protocol import answer, launch_command
from .child import Child
from .environment import WEIGHTS_SETTING, setting

_idle: dict[Path, Child] = {}
_lock = threading.Lock()


def stop_workers() -> None:
    """End the workers that are waiting."""
    with _lock:
        while _idle:
            _idle.popitem()[1].kill()


def _worker(python: Path) -> Child:
    """A waiting worker, or a new one, so that two dialogs can run at once."""
    with _lock:
        child = _idle.pop(python, None)
    if child and child.variables[WEIGHTS_SETTING] != setting(WEIGHTS_SETTING):
        child.kill()
    try:
        return child if child and child.process.poll() is None else Child(launch_command(python))
    except OSError as error:
        raise QgsProcessingException(tr("Cannot start {python}: {cause}", python=python, cause=error)) from None


def _rest(python: Path, child: Child) -> None:
    with _lock:
        if _idle.setdefault(python, child) is not child:
            child.kill()


class _Shown(Feedback):
    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self.feedback, self.doing = feedback, ""

    def progress(self, share: float, doing: str) -> None:
        self.feedback.setProgress(100 * share)
        if doing != self.doing:
            self.doing = doing
            self.feedback.setProgressText(doing)

    def note(self, text: str) -> None:
        self.feedback.pushWarning(text)


def run_tool(python: Path, request: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """The tool's results."""
    child = _worker(python)
    child.send(json.dumps(request))
    if message := answer(child.lines(feedback), _Shown(feedback)):
        _rest(python, child)
        if "error" in message:
            raise QgsProcessingException(message["error"])
        return dict(message["results"])
    if feedback.isCanceled():
        raise QgsProcessingException(tr("Stopped. Nothing was written."))
    raise QgsProcessingException(
        tr(
            "The tools' process ({python}) ended unexpectedly. If a module is missing, run 'Set up Danqing'; "
            "otherwise memory may have run out.\n{output}",
            python=python,
            output="".join(child.errors),
        )
    )
