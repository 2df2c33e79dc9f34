"""Where rasters are opened and worked on. It knows nothing of a tool's parameters or outputs."""

import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from .feedback import Feedback
from .progress import Progress

LOCAL = ("threads", "synchronous")
T = TypeVar("T")
U = TypeVar("U")


@dataclass
class Workspace:
    """A scratch folder, threads and open files, which all end with the `stack`."""

    progress: Progress = field(default_factory=lambda: Progress(Feedback()))
    stack: ExitStack = field(default_factory=ExitStack)
    protect: Callable[[Iterable[str | Path]], None] = lambda _: None
    """Takes the files that an input turns out to be made of, so that no output replaces them."""
    workers: int | None = None
    scheduler: str = "threads"
    tile_size: int = 1024
    shared_folder: Path | None = None
    """One that a cluster's workers can see."""
    in_batch: bool = False
    """Whether the layers that come with an image may be meant for other images."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Workspace, ()  # A cluster's workers only read.

    @property
    def threads(self) -> int:
        """How many work at once on this machine."""
        return self.workers or min(os.cpu_count() or 1, 8)

    @property
    def on_cluster(self) -> bool:
        """Whether the scheduler is an address."""
        return self.scheduler not in LOCAL

    @cached_property
    def scratch(self) -> Path:
        """A temporary folder. A cluster's workers read the copies in it."""
        parent = self.shared_folder if self.on_cluster else None
        folder = tempfile.TemporaryDirectory(prefix="danqing-", dir=parent, ignore_cleanup_errors=True)
        path = Path(self.stack.enter_context(folder))
        self.progress.feedback.scratch(path)
        return path

    @cached_property
    def pool(self) -> ThreadPoolExecutor:
        """This machine's threads."""
        return ThreadPoolExecutor(self.threads)

    @cached_property
    def background(self) -> ThreadPoolExecutor:
        """Where Dask's scheduler waits on the `pool`, for each of the three graphs that may be in flight."""
        return ThreadPoolExecutor(3)

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """Map in this machine's threads, in order, holding only a few results at a time."""
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(self.pool.submit(function, item))
            if len(pending) > 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def ahead(self, items: Iterator[T]) -> Iterator[T]:
        """Have one of the threads make the next item, which is never None, while this one is used.

        Making it may call `each`, which then needs a second thread.
        """
        item = next(items, None)
        while item is not None:
            coming = self.pool.submit(next, items, None).result if self.threads > 1 else partial(next, items, None)
            yield item
            del item
            item = coming()

    def stop(self) -> None:
        """End the threads, which lets go of the files that they have open."""
        self.pool.shutdown(cancel_futures=True)
        self.background.shutdown(cancel_futures=True)
