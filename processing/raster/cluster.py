"""Working through a raster's cells on a Dask cluster."""

import secrets
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Any, TypeVar

import cloudpickle
import distributed
import rasterio
from threadpoolctl import threadpool_limits

from ... import __version__
from ..framework.messages import UserError

T = TypeVar("T")
U = TypeVar("U")
PATIENCE = 120
"""Seconds to wait when the cluster has no worker left."""


def _opened(packed: bytes) -> Any:
    threadpool_limits(1, "blas")  # As here, so that sums are added up in the same order.
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    return _Kept(packed)


class _Kept:
    """A function that moves between workers as the bytes that it came in."""

    def __init__(self, packed: bytes) -> None:
        self.packed, self.function = packed, cloudpickle.loads(packed)

    def __reduce__(self) -> tuple[Any, ...]:
        return _opened, (self.packed,)


def _work(kept: _Kept, tile: Sequence[Any]) -> list[Any]:
    with rasterio.Env(GDAL_CACHEMAX=128 * 2**20):
        return [kept.function(cell) for cell in tile]


class Cluster:
    """A connection that lasts as long as the `stack`."""

    def __init__(self, address: str, stack: ExitStack) -> None:
        def version() -> str:  # Sent by value, since the worker may have no Danqing to find it in.
            try:
                return str(__import__("danqing").__version__)
            except (ImportError, AttributeError):
                return "-"

        try:
            self.client = stack.enter_context(distributed.Client(address, timeout=5, set_as_default=False))
            self.client.wait_for_workers(1, PATIENCE)
        except (OSError, ValueError) as error:
            raise UserError(
                "No Dask cluster with a worker answers at {address}: {cause}", address=address, cause=error
            ) from None
        if others := [
            worker for worker, found in self.client.run(version, on_error="ignore").items() if found != __version__
        ]:
            raise UserError(
                "These workers do not have Danqing {version}. Install it there: {workers}",
                version=__version__,
                workers=", ".join(others),
            )

    def _result(self, future: "distributed.Future[Any]", pulse: Callable[[], None]) -> Any:
        staffed = monotonic()
        while monotonic() - staffed < PATIENCE:
            with suppress(TimeoutError):
                return future.result(1)
            pulse()
            staffed = monotonic() if self.client.nthreads() else staffed
        raise UserError("The cluster has lost all its workers. Nothing was written.")

    def each(
        self, function: Callable[[T], U], tiles: Sequence[Sequence[T]], pulse: Callable[[], None]
    ) -> Iterator[list[U]]:
        """Map over each tile's cells, in order, with only a few tiles given out at a time.

        The function is the result of a task, and not scattered data, so the loss of any worker loses nothing for good.
        """
        key, pending = f"danqing-{secrets.token_hex(8)}", deque[Any]()
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # That a model makes a large graph.
                kept = self.client.submit(_opened, cloudpickle.dumps(function), key=key)
            ahead = 3 * sum(self.client.nthreads().values())
            for number, tile in enumerate(tiles):
                pending.append(self.client.submit(_work, kept, tile, key=f"{key}-{number}", priority=-number))
                if len(pending) > ahead:
                    yield self._result(pending.popleft(), pulse)
            while pending:
                yield self._result(pending.popleft(), pulse)
        except (UserError, distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise UserError(
                "The cluster could not do the work: {cause} Every worker must see the inputs and the outputs' folder "
                "under the same paths as here.",
                cause=error,
            ) from None
