"""Running tools without freezing the window."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...processing.framework.messages import tr
from ..environment import interpreter
from ..workers import CrashError, Worker

Results = dict[str, Any]


@dataclass(eq=False)
class _Request:
    python: Path
    message: dict[str, Any]
    then: Callable[[Results], None]
    otherwise: Callable[[Exception], None]
    topic: str
    feedback: QgsProcessingFeedback


class _Told(QgsProcessingFeedback):
    def __init__(self, tell: Callable[[str, float], None]) -> None:
        super().__init__()
        self.tell, self.doing = tell, ""
        self.progressChanged.connect(lambda percent: tell(self.doing, percent))

    def setProgressText(self, text: str) -> None:
        self.doing = text
        self.tell(text, self.progress())


class Lane(QObject):
    """A worker of its own, which keeps what it has prepared. Its answers come in order, on the main thread."""

    advanced, changed = pyqtSignal(str, float), pyqtSignal()
    """What it is doing and how far it is, in percent; and that it has more or fewer requests."""
    _answered = pyqtSignal(object, object)

    def __init__(self, gives_way: bool = False) -> None:
        super().__init__()
        self.worker, self._pool = Worker(gives_way), ThreadPoolExecutor(1)
        self._wanted: list[_Request] = []
        self._running: _Request | None = None
        self._answered.connect(self._deliver)

    @property
    def is_busy(self) -> bool:
        """Whether any answer is awaited."""
        return bool(self._wanted)

    def has(self, topic: str) -> bool:
        """Whether an answer on this topic is awaited."""
        return any(request.topic == topic for request in self._wanted)

    def ask(
        self,
        tool: str,
        values: dict[str, Any],
        then: Callable[[Results], None],
        otherwise: Callable[[Exception], None],
        topic: str = "",
    ) -> None:
        """Of the requests on one `topic`, only the last is answered. Those with none are all answered."""
        try:
            python = interpreter()
        except QgsProcessingException as error:
            otherwise(error)
            return
        if topic:
            self.drop(topic)
        request = _Request(python, {"tool": tool, "values": values}, then, otherwise, topic, _Told(self.advanced.emit))
        self._wanted.append(request)
        self._pool.submit(self._run, request)
        self.changed.emit()

    def drop(self, topic: str) -> None:
        """Answer no request on this topic that has been made so far."""
        self._wanted = [request for request in self._wanted if request.topic != topic]
        if (running := self._running) and running.topic == topic:
            self.worker.overtake()
        self.changed.emit()

    def stop(self) -> None:
        """End the worker. Every request that is still open fails."""
        wanted, self._wanted = self._wanted, []
        if running := self._running:
            running.feedback.cancel()
        self._pool.submit(self.worker.rest)
        for request in wanted:
            request.otherwise(QgsProcessingException(tr("Stopped. Nothing was written.")))
        self.changed.emit()

    def _run(self, request: _Request) -> None:
        self._running = request
        run = partial(self.worker.run, request.python, request.message, request.feedback)
        try:
            if request in self._wanted:
                try:
                    results = run()
                except CrashError:  # The click is worth one more try, in a new worker.
                    results = run()
                self._answered.emit(request, results)
        except QgsProcessingException as error:
            self._answered.emit(request, error)
        finally:
            self._running = None

    def _deliver(self, request: _Request, answer: Results | Exception) -> None:
        if request in self._wanted:
            self._wanted.remove(request)
            if isinstance(answer, Exception):
                request.otherwise(answer)
            else:
                request.then(answer)
            self.changed.emit()
