"""The process in which QGIS and batches run the tools. It stays warm, and speaks as `protocol` says."""

import gc
import json
import os
import queue
import shutil
import threading
import traceback
from pathlib import Path
from typing import Any

from .catalogue import all_tools
from .feedback import Feedback
from .messages import UserError
from .protocol import OVERTAKEN
from .weights import LackingNetworkError


class _Pipe(Feedback):
    def __init__(self) -> None:
        # Libraries print, in C too. Only the protocol may reach the real standard output.
        self.stream, self.lock = os.fdopen(os.dup(1), "w"), threading.Lock()
        self.folders: list[Path] = []
        self.overtaken = False
        os.dup2(2, 1)

    def send(self, **message: Any) -> None:
        with self.lock:
            print(json.dumps(message), file=self.stream, flush=True)

    def progress(self, share: float, doing: str) -> None:
        self.send(progress=share, doing=doing)

    def note(self, text: str) -> None:
        self.send(note=text)

    def scratch(self, folder: Path) -> None:
        self.folders.append(folder)
        self.send(scratch=str(folder))

    def is_overtaken(self) -> bool:
        return self.overtaken


def _listen(descriptor: int, orders: "queue.Queue[str]", pipe: _Pipe) -> None:
    """Pass requests on. The input ends when QGIS does, however it does, and so must any work."""
    for line in os.fdopen(descriptor):
        pipe.overtaken = line.strip() == OVERTAKEN
        if not pipe.overtaken:
            orders.put(line)
    for folder in pipe.folders:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def serve() -> None:
    """Answer requests until standard input ends."""
    pipe, orders = _Pipe(), queue.Queue[str]()
    # On Windows, loading a library waits for any read that is pending on standard input. So that is moved aside.
    descriptor = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=(descriptor, orders, pipe), daemon=True).start()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Runs use no more, and starting the others takes time.
    gc.set_threshold(200_000)  # As in the command.
    from .running import run

    while request := json.loads(orders.get()):
        try:
            pipe.send(results=run(all_tools()[request.pop("tool")], feedback=pipe, **request))
        except UserError as error:
            pipe.send(error=str(error), lacks_network=isinstance(error, LackingNetworkError))
        except Exception:
            pipe.send(error=traceback.format_exc())
        pipe.folders.clear()
        gc.collect()  # Which also closes any file that is still open.
        gc.freeze()  # What is left is the libraries', and looking through it again would take longer than a small job.
