"""Pixels that are read only when a window of them is asked for."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from xarray.core import indexing

from ...algorithms.kernel import Array


class _Backend(xr.backends.BackendArray):
    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any], read: Callable[[slice, slice], Array]) -> None:
        self.shape, self.dtype, self.read = shape, dtype, read

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC, self._window)

    def _window(self, key: tuple[slice, slice, slice]) -> Array:
        rows, columns = (slice(*part.indices(size)[:2]) for part, size in zip(key[1:], self.shape[1:], strict=True))
        return self.read(rows, columns)[key[0]]


def lazy_pixels(shape: tuple[int, ...], dtype: np.dtype[Any], read: Callable[[slice, slice], Array]) -> xr.DataArray:
    """An array (band, y, x) of which `read` gives all bands for some rows and columns."""
    return xr.DataArray(xr.Variable(("band", "y", "x"), indexing.LazilyIndexedArray(_Backend(shape, dtype, read))))
