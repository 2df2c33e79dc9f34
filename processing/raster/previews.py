"""A small copy of a map, gathered as its chunks go by."""

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array


class Preview:
    """Every `step`th pixel, so that no side of `values` is over `longest`."""

    def __init__(self, shape: tuple[int, int], longest: int, dtype: type = np.int16) -> None:
        self.step = -(-max(shape) // longest)
        self.values: Array = np.full([-(-size // self.step) for size in shape], -1, dtype)

    def add(self, window: Window, values: Array) -> None:
        """Take in a chunk."""
        small = values[-window.row_off % self.step :: self.step, -window.col_off % self.step :: self.step]
        top, left = -(-window.row_off // self.step), -(-window.col_off // self.step)
        self.values[top : top + small.shape[0], left : left + small.shape[1]] = small
