"""Writing millions of numbers as text, which Python would take minutes over."""

from collections.abc import Sequence

import numpy as np

from ..kernel import Array, kernel
from .ragged import bounds_of

_MINUS, _POINT, _ZERO = b"-.0"
_LONGEST = 21


@kernel
def _spelt(table: Array, decimals: Array, leads: Array, lead_bounds: Array) -> tuple[Array, Array]:
    text = np.empty(len(table) * (len(leads) + _LONGEST * len(decimals)), np.uint8)
    offsets, digits, scales = np.empty(table.size + 1, np.int64), np.empty(_LONGEST, np.uint8), 10.0**decimals
    filled, ten = 0, np.uint64(10)
    for row in range(len(table)):
        for column in range(len(decimals)):
            offsets[row * len(decimals) + column] = filled
            if np.isnan(table[row, column]):
                continue
            for k in range(lead_bounds[column], lead_bounds[column + 1]):
                text[filled], filled = leads[k], filled + 1
            number, places, count = np.uint64(abs(table[row, column]) * scales[column] + 0.5), decimals[column], 0
            if number and table[row, column] < 0:
                text[filled], filled = _MINUS, filled + 1
            while places and not number % ten:
                number, places = number // ten, places - 1
            while number or count <= places:
                digits[count], number, count = _ZERO + np.int64(number % ten), number // ten, count + 1
            for k in range(count - 1, -1, -1):
                if k == places - 1:
                    text[filled], filled = _POINT, filled + 1
                text[filled], filled = digits[k], filled + 1
    offsets[-1] = filled
    return text[:filled], offsets


def spelt(table: Array, leads: Sequence[bytes], decimals: Sequence[int]) -> tuple[bytes, Array]:
    """A table's numbers as one text, and where in it each cell begins, row by row, and the last one ends.

    A number follows its column's lead, and has at most its `decimals`, with 18 digits in all. NaN is left out with
    its lead.
    """
    joined = np.frombuffer(b"".join(leads), np.uint8).copy()
    lead_bounds = bounds_of(np.array([len(lead) for lead in leads]))
    text, offsets = _spelt(np.ascontiguousarray(table, float), np.array(decimals, np.int64), joined, lead_bounds)
    return text.tobytes(), offsets
