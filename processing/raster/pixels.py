"""Pixels that are read only when a window of them is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...algorithms.kernel import Array


@dataclass(frozen=True)
class Pixels:
    """An array (band, y, x) of which `read` gives all bands for some rows and columns."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[slice, slice], Array]

    def __len__(self) -> int:
        return self.shape[0]
