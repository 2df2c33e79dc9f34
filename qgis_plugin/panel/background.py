"""Running tools without freezing the window, when only the latest request matters."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.PyQt.QtCore import QObject, pyqtSignal


class Background(QObject):
    """Work that is overtaken before it starts is dropped. What has started finishes, so that the worker stays warm."""

    done, failed = pyqtSignal(object), pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self._pool, self._latest, self.feedback = ThreadPoolExecutor(1), 0, QgsProcessingFeedback()

    def start(self, work: Callable[[QgsProcessingFeedback], Any]) -> None:
        """`done` or `failed` follows, unless there is a later request by then."""
        self._latest += 1
        self._pool.submit(self._run, work, self._latest, self.feedback)

    def _run(self, work: Callable[[QgsProcessingFeedback], Any], number: int, feedback: QgsProcessingFeedback) -> None:
        try:
            if number == self._latest and (result := work(feedback)) and number == self._latest:
                self.done.emit(result)
        except (QgsProcessingException, RuntimeError, OSError) as error:
            if number == self._latest:
                self.failed.emit(str(error))

    def stop(self) -> None:
        """Drop everything, the work in hand too."""
        self._latest += 1
        self.feedback.cancel()
        self.feedback = QgsProcessingFeedback()
