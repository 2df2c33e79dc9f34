"""One run of one tool."""

import json
import os
import tempfile
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import dask
import rasterio
from numba.core import event
from threadpoolctl import threadpool_limits

from .. import __version__
from .declaration import INPUTS, OUTPUTS, Tool
from .feedback import Feedback
from .messages import UserError, tr
from .staging import Staging

T = TypeVar("T")
U = TypeVar("U")


class _FirstCompilation(event.Listener):
    def __init__(self, feedback: Feedback) -> None:
        self.feedback, self.told = feedback, False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            self.feedback.note(tr("Preparing fast code for this computer. This takes up to a minute, and only once."))

    def on_end(self, _: event.Event) -> None:
        pass


class Job:
    """The parameters, as attributes, and the services of a run. An output's attribute is the place to write it."""

    def __init__(
        self, tool: Tool, values: dict[str, Any], feedback: Feedback, staging: Staging, stack: ExitStack
    ) -> None:
        self.tool, self.values, self.feedback, self.staging, self.stack = tool, values, feedback, staging, stack
        self.notes: list[str] = []
        self.styles: dict[str, str] = {}
        self.scratch = Path(
            stack.enter_context(tempfile.TemporaryDirectory(prefix="danqing-", ignore_cleanup_errors=True))
        )
        self.threads = values.get("workers") or min(os.cpu_count() or 1, 8)
        self._places = {name: staging.place(path) for name, path in staging.outputs.items()}
        self._stage = (0.0, 0.0, "")
        self._pool = ThreadPoolExecutor(self.threads)
        for folder in (self.scratch, *staging.folders.values()):
            feedback.scratch(folder)

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("values", ()):
            raise AttributeError(name)
        return self._places.get(name, self.values[name])

    @property
    def provenance(self) -> str:
        """The version and parameters as JSON. Files are named without their folders, since outputs get passed on."""
        files = {parameter.name for parameter in self.tool.parameters if parameter.kind in INPUTS + OUTPUTS}
        given = {
            name: Path(value).name if name in files else value
            for name, value in self.values.items()
            if value is not None
        }
        return json.dumps({"danqing": __version__, "tool": self.tool.name, "parameters": given}, ensure_ascii=False)

    def note(self, text: str, /, **values: object) -> None:
        """Tell the user something, now and in the results."""
        self.notes.append(tr(text, **values))
        self.feedback.note(self.notes[-1])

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
        self.feedback.progress(start + share * (end - start), detail or doing)

    def each(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        """Map in this machine's threads, in order, holding only a few results at a time."""
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(self._pool.submit(function, item))
            if len(pending) > 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def each_cell(self, function: Callable[[T], U], cells: Sequence[T], side: int) -> Iterator[U]:
        """Map over a raster's cells of `side` pixels, in order and with progress, one Dask graph to a tile."""
        if self.scheduler not in ("threads", "synchronous"):
            raise UserError("'scheduler' cannot be {value!r}. It takes: threads, synchronous.", value=self.scheduler)
        remaining, size = iter(cells), max(self.tile_size // side, 1) ** 2
        tasks = (dask.delayed(function, traverse=False)(dask.delayed(cell, traverse=False)) for cell in remaining)
        tiles = iter(lambda: list(islice(tasks, size)), [])
        done = 0
        for results in (self.each if self.scheduler == "threads" else map)(
            lambda tile: dask.compute(*tile, scheduler="sync"), tiles
        ):
            yield from results
            done += len(results)
            self.advance(done / len(cells))

    def stop(self) -> None:
        """End the threads, which lets go of the files that they have open."""
        self._pool.shutdown(cancel_futures=True)


def run(
    tool: Tool, values: dict[str, Any], feedback: Feedback | None = None, protected: Iterable[str] = ()
) -> dict[str, Any]:
    """Run a tool. The results are the outputs' paths, the tool's figures, `notes`, and QGIS `styles` for the outputs.

    No output may replace an input, or a file in `protected`.
    """
    values, feedback = tool.checked(values), feedback or Feedback()
    given = [parameter for parameter in tool.parameters if values[parameter.name] is not None]
    sources = [*protected, *(values[parameter.name] for parameter in given if parameter.kind in INPUTS)]
    outputs = {parameter.name: values[parameter.name] for parameter in given if parameter.kind in OUTPUTS}
    staging = Staging(outputs, [Path(source.split("|")[0]) for source in sources])
    try:
        with ExitStack() as stack:
            stack.enter_context(rasterio.Env(GDAL_CACHEMAX=128 * 2**20))
            stack.enter_context(threadpool_limits(1, "blas"))  # Tiles already fill the cores.
            stack.enter_context(
                warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning)
            )
            stack.enter_context(event.install_listener("numba:compile", _FirstCompilation(feedback)))
            job = Job(tool, values, feedback, staging, stack)
            try:
                figures = tool.steps(job)
            finally:
                job.stop()
        feedback.progress(1, tr("Done"))
        staging.commit()
    except Exception as error:
        staging.check_space(error)
        if isinstance(error, OSError):
            raise UserError("A file could not be read or written: {cause}", cause=error.__cause__ or error) from error
        raise
    finally:
        staging.discard()
    return {**{name: str(path) for name, path in outputs.items()}, **figures, "notes": job.notes, "styles": job.styles}
