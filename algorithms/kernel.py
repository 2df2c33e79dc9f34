"""The one way in which hot loops are compiled."""

import importlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


def _import_array_maths() -> None:
    """Loading any kernel imports this part of Numba, which would import most of SciPy just to see if it has BLAS.

    The answer matters only to `np.convolve` and `np.correlate` inside a kernel, which also work without.
    """
    if (blas := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[blas] = cast(Any, None)  # Python's own way to make an import fail.
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


_import_array_maths()


def kernel(function: F) -> F:
    """Compile once and keep on disk. The GIL is released, so that chunks run side by side in threads."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def fast_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, so that they can use vector instructions."""
    fast = {"reassoc", "nsz", "contract"}
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fast)(function))


def inline(function: F) -> F:
    """A few lines that kernels call for each pixel. Inlining spares the reference counting of array arguments."""
    return cast(F, numba.njit(inline="always", error_model="numpy")(function))


int64 = cast(Callable[[Any], int], np.int64)
"""Widens a whole number inside a kernel, where `int` keeps its width."""
unsigned = cast(Callable[[Any], int], np.uint64)
"""An index that is known not to be negative, so that a kernel need not ask whether it counts from the end."""
