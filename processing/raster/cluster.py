"""Working through a raster's chunks on a Dask cluster."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from time import monotonic
from typing import Any

import cloudpickle
import distributed
import rasterio
from threadpoolctl import threadpool_limits

from ... import __version__
from ..framework.messages import UserError
from ..framework.workspace import Workspace
from .streaming import Graph, Pending

PATIENCE = 120
"""Seconds to wait when the cluster has no worker left."""


class _Shared:
    """A function that all tasks call. It moves between workers as the bytes that it came in."""

    def __init__(self, packed: bytes) -> None:
        threadpool_limits(1, "blas")  # As here, so that sums are added up in the same order.
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        self.packed, self.function = packed, cloudpickle.loads(packed)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Shared, (self.packed,)

    def __call__(self, argument: Any) -> Any:
        with rasterio.Env(GDAL_CACHEMAX=128 * 2**20):
            return self.function(argument)


def _connected(workspace: Workspace) -> distributed.Client:
    """A client, for as long as the workspace lasts, of a cluster whose workers have this very Danqing."""

    def version() -> str:  # Sent by value, since the worker may have no Danqing to find it in.
        try:
            return str(__import__("danqing").__version__)
        except (ImportError, AttributeError):
            return "-"

    address = workspace.scheduler
    try:
        client = workspace.stack.enter_context(distributed.Client(address, timeout=5, set_as_default=False))
        client.wait_for_workers(1, PATIENCE)
    except (OSError, ValueError) as error:
        raise UserError(
            "No Dask cluster with a worker answers at {address}: {cause}", address=address, cause=error
        ) from None
    others = [worker for worker, found in client.run(version, on_error="ignore").items() if found != __version__]
    if others:
        raise UserError(
            "These workers do not have Danqing {version}. Install it there: {workers}",
            version=__version__,
            workers=", ".join(others),
        )
    return client


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (UserError, distributed.KilledWorker, distributed.CancelledError, OSError) as error:
        raise UserError(
            "The cluster could not do the work: {cause} Every worker must see the inputs and the outputs' folder "
            "under the same paths as here.",
            cause=error,
        ) from None


class Cluster:
    """Dask's distributed scheduler.

    The `shared` functions, which hold the model, are sent once. Each is the result of a task, and not scattered data,
    so the loss of any worker loses nothing for good.
    """

    def __init__(self, shared: Graph, workspace: Workspace) -> None:
        self.client, self.progress = _connected(workspace), workspace.progress
        self.priority = 0
        with _explained(), warnings.catch_warnings(action="ignore", category=UserWarning):  # Of a large model.
            self.threads = max(sum(self.client.nthreads().values()), 1)
            self.shared = {
                key: self.client.submit(_Shared, cloudpickle.dumps(function), key=key)
                for key, function in shared.items()
            }
        self.ahead = 2 * self.threads + 1

    def submit(self, tasks: Graph) -> list[Pending]:
        """Start the tasks, behind those that were given before."""
        self.priority -= 1
        with _explained():
            futures = self.client.get(self.shared | tasks, list(tasks), sync=False, priority=self.priority)
        return [partial(self._result, future) for future in futures]

    def _result(self, future: "distributed.Future[Any]") -> Any:
        staffed = monotonic()
        with _explained():
            while monotonic() - staffed < PATIENCE:
                with suppress(TimeoutError):
                    return future.result(1)
                self.progress.pulse()
                if self.client.nthreads():
                    staffed = monotonic()
            raise UserError("The cluster has lost all its workers. Nothing was written.")
