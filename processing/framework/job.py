"""One run of one tool."""

import json
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

import dask

from ... import __version__
from ..georeferencing.grid import CELL
from .declaration import INPUTS, OUTPUTS, Tool, wrong_ending
from .feedback import Feedback
from .messages import tr
from .provenance import bare_name, without_places
from .staging import Staging

if TYPE_CHECKING:
    from ..raster.cluster import Cluster
    from ..raster.raster import Raster

LOCAL = ("threads", "synchronous")
T = TypeVar("T")
U = TypeVar("U")


class Job:
    """The parameters, as attributes, and the services of a run. An output's attribute is the place to write it."""

    def __init__(
        self, tool: Tool, values: dict[str, Any], feedback: Feedback, staging: Staging, stack: ExitStack
    ) -> None:
        self.tool, self.values, self.feedback, self.staging, self.stack = tool, values, feedback, staging, stack
        self.notes: list[str] = []
        self.styles: dict[str, str] = {}
        self._places = {name: staging.place(name) for name in staging.outputs}
        self.in_batch = staging.receipts is not None
        self.on_cluster = values.get("scheduler") not in (None, *LOCAL)
        # A cluster's workers read our copies of JPEGs and the like, and of our folders they can see only the outputs'.
        beside = next(iter(staging.folders.values()), None) if self.on_cluster else None
        self.scratch = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="danqing-", dir=beside, ignore_cleanup_errors=True))
        )
        self.sheet: Raster | None = None
        """Several images as one, in place of the input."""
        self.learn_only = False
        """Whether a tool that learns stops once it has its model."""
        self.temporary: Sequence[str] = ()
        """The outputs that QGIS has named, and not the user."""
        self.title: str | None = None
        """The input's name in QGIS, where its file may be a temporary one."""
        self.threads = values.get("workers") or min(os.cpu_count() or 1, 8)
        self._stage, self._shown = (0.0, 0.0, ""), (0.0, "")
        self._pool = ThreadPoolExecutor(self.threads)
        for folder in (self.scratch, *staging.folders.values()):
            feedback.scratch(folder)

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("values", ()):
            raise AttributeError(name)
        return self._places.get(name, self.values[name])

    def __reduce__(self) -> tuple[Any, ...]:
        return SimpleNamespace, (), self.values  # On a cluster a job is only its parameters.

    @cached_property
    def _cluster(self) -> "Cluster":
        from ..raster.cluster import Cluster

        return Cluster(self.scheduler, self.stack)

    @property
    def _files(self) -> dict[str, str | Path]:
        names = (parameter.name for parameter in self.tool.parameters if parameter.kind in INPUTS + OUTPUTS)
        return {name: self.values[name] for name in names if self.values[name] is not None}

    def public(self, text: str) -> str:
        """A message as it may stand in an output."""
        return without_places(text, self._files.values())

    @property
    def provenance(self) -> str:
        """The version and parameters as JSON. Files are named without their folders, since outputs get passed on."""
        given = {name: value for name, value in self.values.items() if value is not None}
        given |= {name: bare_name(source) for name, source in self._files.items()}
        given |= {"scheduler": "cluster"} if self.on_cluster else {}
        return json.dumps({"danqing": __version__, "tool": self.tool.name, "parameters": given}, ensure_ascii=False)

    def need_ending(self, name: str, endings: Sequence[str]) -> None:
        """For an output whose format follows from the input's. A temporary one is renamed, and any other refused."""
        if (path := self.values[name]).suffix.lower() not in endings:
            if name not in self.temporary:
                raise wrong_ending(name, path, endings)
            self.values[name] = self.staging.outputs[name] = path.with_suffix(endings[0])
            self._places[name] = self.staging.place(name)

    def note(self, text: str, /, **values: object) -> None:
        """Tell the user something, now and in the results."""
        if (told := tr(text, **values)) not in self.notes:
            self.notes.append(told)
            self.feedback.note(told)

    @property
    def reached(self) -> float:
        """The share of the run that is done when the present stage is."""
        return self._stage[1]

    def stage(self, doing: str, until: float) -> None:
        """Begin the part of the work after which the run is `until` done."""
        self._stage = (self.reached, max(until, self.reached), tr(doing))
        self.advance(0)

    def advance(self, share: float, detail: str = "") -> None:
        """The present stage is `share` done. A `detail` is shown in place of its name."""
        start, end, doing = self._stage
        self._shown = start + share * (end - start), detail or doing
        self.pulse()

    def creep(self) -> None:
        """One more of an unknown number of steps is done."""
        share, doing = self._shown
        self._shown = share + (self.reached - share) / 50, doing
        self.pulse()

    def pulse(self) -> None:
        """Tell of the progress again, which lets a wait be cancelled."""
        self.feedback.progress(*self._shown)

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """Map in this machine's threads, in order, holding only a few results at a time."""
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(self._pool.submit(function, item))
            if len(pending) > 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def each_cell(self, function: Callable[[T], U], cells: Sequence[T]) -> Iterator[U]:
        """Map over a raster's cells, in order and with progress, one Dask graph to a tile.

        A cube's cells are smaller than a picture's but as heavy, so a tile holds no more of them.
        """
        size, done = max(self.tile_size // CELL, 1) ** 2, 0
        tiles = [cells[start : start + size] for start in range(0, len(cells), size)]

        def compute(tile: Sequence[T]) -> Sequence[U]:
            tasks = (dask.delayed(function, traverse=False)(dask.delayed(cell, traverse=False)) for cell in tile)
            return dask.compute(*tasks, scheduler="sync")

        local = self.each if self.scheduler == "threads" else map
        for results in self._cluster.each(function, tiles, self.pulse) if self.on_cluster else local(compute, tiles):
            yield from results
            done += len(results)
            self.advance(done / len(cells))

    def stop(self) -> None:
        """End the threads, which lets go of the files that they have open."""
        self._pool.shutdown(cancel_futures=True)
