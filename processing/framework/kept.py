"""What a warm worker keeps from one run for the next, so that the workbench can answer a click at once."""

import uuid
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

from .datasets import raster_files, stated_beside
from .declaration import InMemory

T = TypeVar("T")


def version(source: str) -> Hashable:
    """Equal for two looks at a raster only if none of its files has changed. One that is no file is never the same."""
    path = Path(source.split("|", maxsplit=1)[0]).absolute()
    states = [] if isinstance(source, InMemory) else [(file, file.stat()) for file in raster_files(path)]
    stamps = tuple((file, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for file, state in states)
    return (str(source), stamps, *stated_beside(path)) if stamps else uuid.uuid4()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write a file that other workers look for at `path`, so that they never see it half written."""
    unfinished = path.with_name(uuid.uuid4().hex)
    try:
        yield unfinished
        if not path.exists():  # Another worker was quicker, and may have it open.
            unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


class Kept(Generic[T]):
    """The values that were last used, up to `most` in all by their `weight`. The newest is kept whatever it weighs."""

    def __init__(self, most: float, weight: Callable[[T], float] = lambda _: 1) -> None:
        self._most, self._weight = most, weight
        self._values: dict[Hashable, T] = {}
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """The value under a key, which is made if there is none. It must hold no open file, and never be changed."""
        value = self._values.get(key)
        if value is None:
            value = make()
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            while len(self._values) > 1 and sum(map(self._weight, self._values.values())) > self._most:
                del self._values[next(iter(self._values))]
        return value
