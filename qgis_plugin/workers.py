"""Running a tool in a worker, and keeping that worker warm for the next run."""

from __future__ import annotations

import json
import threading
from pathlib import Path
from typing import Any
from weakref import WeakSet

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from ..processing.framework.feedback import Feedback
from ..processing.framework.messages import tr
from ..processing.framework.protocol import OVERTAKEN, answer, launch_command
from .child import Child
from .environment import WEIGHTS_SETTING, setting

_idle: dict[Path, Worker] = {}
_all: WeakSet[Worker] = WeakSet()
_lock = threading.Lock()


class LacksNetworkError(QgsProcessingException):
    """Set-up would mend it."""


class CrashError(QgsProcessingException):
    """The worker ended by itself."""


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


class Worker:
    """A process that runs one tool at a time. It is started when it is needed, and again if it has ended."""

    def __init__(self, gives_way: bool = False) -> None:
        self.child: Child | None = None
        self.gives_way = gives_way
        self.is_busy = False
        _all.add(self)

    def _started(self, python: Path) -> Child:
        command, child = launch_command(python), self.child
        if child and (child.process.args, child.variables[WEIGHTS_SETTING]) != (command, setting(WEIGHTS_SETTING)):
            child.kill()
        try:
            self.child = child if child and child.process.poll() is None else Child(command)
        except OSError as error:
            raise QgsProcessingException(tr("Cannot start {python}: {cause}", python=python, cause=error)) from None
        if self.gives_way:
            self.child.give_way()
        return self.child

    def run(self, python: Path, request: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
        """The tool's results."""
        self.is_busy = True
        try:
            child = self._started(python)
            child.send(json.dumps(request))
            message = answer(child.lines(feedback), _Shown(feedback))
        finally:
            self.is_busy = False
        if message and "error" in message:
            raise (LacksNetworkError if message.get("lacks_network") else QgsProcessingException)(message["error"])
        if message:
            return dict(message["results"])
        if feedback.isCanceled():
            raise QgsProcessingException(tr("Stopped. Nothing was written."))
        raise CrashError(
            tr(
                "The tools' process ({python}) ended unexpectedly. If a module is missing, run 'Set up Danqing'; "
                "otherwise memory may have run out.\n{output}",
                python=python,
                output="".join(child.errors),
            )
        )

    def overtake(self) -> None:
        """Let the tool know that nobody waits for it any more. Unlike cancelling, this leaves the worker warm."""
        if self.child:
            self.child.send(OVERTAKEN)

    def rest(self) -> None:
        """End the process, unless it is at work."""
        if self.child and not self.is_busy:
            self.child.kill()


def stop_workers() -> None:
    """End the workers that are waiting."""
    for worker in list(_all):
        worker.rest()


def run_tool(python: Path, request: dict[str, Any], feedback: QgsProcessingFeedback) -> dict[str, Any]:
    """The tool's results, from the waiting worker or else a new one, so that two dialogs can run at once."""
    with _lock:
        worker = _idle.pop(python, None) or Worker()
    try:
        return worker.run(python, request, feedback)
    finally:
        with _lock:
            if _idle.setdefault(python, worker) is not worker:
                worker.rest()
