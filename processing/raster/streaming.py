"""Computing a Dask array's blocks in order, a few at a time: on threads, synchronously or on a cluster.

`compute` would make the whole graph and hold every result. Here the graph stays a formula (one `Blockwise` layer), of
which Dask's scheduler is given only the tasks that are next, while the caller is busy with the results before them.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from itertools import islice
from typing import Any, Protocol
from uuid import uuid4

import dask
import dask.array as da
import dask.threaded
import numpy as np
from dask.blockwise import optimize_blockwise

from ..framework.workspace import Workspace

Graph = dict[Any, Any]
Pending = Callable[[], Any]
"""Waits for one result, and gives it."""


class Scheduler(Protocol):
    """One of Dask's. It already has the functions that all tasks share."""

    threads: int
    ahead: int
    """With no more results than this pending, it is given more tasks."""

    def submit(self, tasks: Graph) -> list[Pending]:
        """Start the tasks."""


class _Synchronous:
    threads, ahead = 1, 0

    def __init__(self, shared: Graph) -> None:
        self.shared = shared

    def submit(self, tasks: Graph) -> list[Pending]:
        return [lambda: dask.get(self.shared | tasks, list(tasks))[0]]


class _Threads:
    def __init__(self, shared: Graph, workspace: Workspace) -> None:
        self.shared, self.workspace = shared, workspace
        self.threads, self.ahead = workspace.threads, 2 * workspace.threads

    def _compute(self, tasks: Graph, results: dict[Any, Future[Any]]) -> None:
        """Each result is handed over as it comes, since waiting for the slowest task would leave threads idle."""

        def hand_over(key: Any, result: Any, *_: Any) -> None:
            if key in results:
                results.pop(key).set_result(result)

        # Only this callback. The global ones, such as a notebook's progress bar, cannot follow several graphs at once.
        callbacks = [(None, None, None, hand_over, None)]
        try:
            dask.threaded.get(self.shared | tasks, list(tasks), pool=self.workspace.pool, callbacks=callbacks)
        except BaseException as error:
            for unfinished in results.values():
                unfinished.set_exception(error)

    def submit(self, tasks: Graph) -> list[Pending]:
        results = {key: Future[Any]() for key in tasks}
        pending: list[Pending] = [future.result for future in results.values()]
        self.workspace.background.submit(self._compute, tasks, results)
        return pending


def _scheduler(shared: Graph, workspace: Workspace) -> Scheduler:
    if workspace.on_cluster:
        from .cluster import Cluster

        return Cluster(shared, workspace)
    return _Threads(shared, workspace) if workspace.scheduler == "threads" else _Synchronous(shared)


class _Source:
    """What Dask needs to take a function of slices for an array."""

    dtype = np.dtype(object)

    def __init__(self, block_at: Callable[..., Any], shape: tuple[int, ...]) -> None:
        self.block_at, self.shape, self.ndim = block_at, shape, len(shape)

    def __call__(self, slices: tuple[slice, ...]) -> Any:
        return self.block_at(*slices)


def lazy_blocks(block_at: Callable[..., Any], sizes: tuple[tuple[int, ...], ...]) -> da.Array:
    """A Dask array with blocks of these sizes, each of which is what `block_at` gives for a slice along every axis."""
    source = _Source(block_at, tuple(map(sum, sizes)))
    meta = np.empty((0,) * source.ndim, object)
    return da.from_array(source, sizes, name=f"chunks-{uuid4().hex}", getitem=operator.call, meta=meta)


def stream_blocks(function: Callable[[Any], Any], array: da.Array, workspace: Workspace) -> Iterator[Any]:
    """What a function makes of each of an array's `lazy_blocks`, in reading order and with progress."""
    name = f"danqing-{uuid4().hex}"
    shared_function = dask.delayed(function, name=f"function-{name}", traverse=False)
    mapped = da.map_blocks(operator.call, shared_function, array, name=name, meta=array._meta)
    layers = dict(optimize_blockwise(mapped.dask, [(mapped.name,)]).layers)
    formula = layers.pop(mapped.name)
    shared = {key: dask.get(layer, key) for layer in layers.values() for key in layer}
    scheduler = _scheduler(shared, workspace)

    waiting = ((mapped.name, *index) for index in np.ndindex(mapped.numblocks))
    pending: deque[Pending] = deque()
    for done in range(1, mapped.npartitions + 1):
        while len(pending) <= scheduler.ahead and (keys := list(islice(waiting, scheduler.threads))):
            tasks, _ = formula.cull(set(keys), ())
            pending += scheduler.submit({key: tasks[key] for key in keys})
        yield pending.popleft()()
        workspace.progress.advance(done / mapped.npartitions)
