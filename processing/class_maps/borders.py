"""How much border a class map has."""

import numpy as np
from rasterio.windows import Window

from ...algorithms.kernel import Array


class Borders:
    """Counts the `pairs` of neighbouring pixels in different classes, as chunks of any size go by in reading order."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.pairs = 0
        self._left, self._above = np.full(shape[0], -1, np.int16), np.full(shape[1], -1, np.int16)

    def add(self, window: Window, labels: Array) -> None:
        """The next chunk. The edge of no-data is no border."""
        rows, columns = window.toslices()
        sides = (self._above[columns], labels[0]), (self._left[rows], labels[:, 0])
        for one, other in (*sides, (labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
            self.pairs += int(np.count_nonzero((one != other) & (one | other >= 0)))
        self._above[columns], self._left[rows] = labels[-1], labels[:, -1]
