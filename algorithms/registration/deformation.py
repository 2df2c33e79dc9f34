"""A plane transformation together with the smooth shifts that relief and a lens add to it, and resampling by both."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array, fast_kernel, inline

_NO_SHIFTS = np.zeros((2, 1, 1), np.float32)


@inline
def _between(place: float, count: int) -> tuple[int, int, float]:
    """The nodes on either side of a place, and the share of the second."""
    place = min(max(place, 0.0), count - 1.0)
    return int(place), min(int(place) + 1, count - 1), place - int(place)


@fast_kernel
def _places(matrix: Array, shifts: Array, xs: Array, ys: Array, columns: Array, rows: Array) -> Array:
    found = np.empty((2, len(ys), len(xs)))
    for i in range(len(ys)):
        above, below, down = _between(rows[i], shifts.shape[1])
        for j in range(len(xs)):
            left, right, across = _between(columns[j], shifts.shape[2])
            a, b, c, d = (1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across
            x = xs[j] + a * shifts[0, above, left] + b * shifts[0, above, right]
            x += c * shifts[0, below, left] + d * shifts[0, below, right]
            y = ys[i] + a * shifts[1, above, left] + b * shifts[1, above, right]
            y += c * shifts[1, below, left] + d * shifts[1, below, right]
            scale = 1 / (matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2])
            found[0, i, j] = (matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2]) * scale
            found[1, i, j] = (matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2]) * scale
    return found


class Deformation(NamedTuple):
    """Takes (x, y) of one picture to another's, with 0 at the corner of the first pixel: a shift, then the `matrix`.

    The `shifts` (2, rows, columns) are those at the middles of square cells of side `spacing`, from the `origin` on.
    """

    matrix: Array
    shifts: Array = _NO_SHIFTS
    spacing: float = 1.0
    origin: tuple[float, float] = (0.0, 0.0)

    @property
    def is_plane(self) -> bool:
        """Whether the matrix is all."""
        return np.array_equal(self.shifts, _NO_SHIFTS)

    def places(self, xs: Array, ys: Array) -> Array:
        """Where the crossings of these columns and rows land: (2, rows, columns)."""
        columns, rows = (xs - self.origin[0]) / self.spacing - 0.5, (ys - self.origin[1]) / self.spacing - 0.5
        return _places(np.ascontiguousarray(self.matrix), np.ascontiguousarray(self.shifts), xs, ys, columns, rows)

    def shifts_at(self, xs: Array, ys: Array) -> Array:
        """The shifts alone, at those crossings."""
        return (self._replace(matrix=np.eye(3)).places(xs, ys) - np.meshgrid(xs, ys)).astype(np.float32)

    def between(self, first: Array, second: Array) -> "Deformation":
        """For two pictures to whose pixels these matrices, each a magnification and a shift, take the present ones."""
        factor = float(first[0, 0])
        x, y, _ = first @ (*self.origin, 1)
        matrix = second @ self.matrix @ np.linalg.inv(first)
        if self.is_plane:
            return Deformation(matrix)
        return Deformation(matrix, self.shifts * np.float32(factor), self.spacing * factor, (x, y))


def middles(start: float, count: int, spacing: float = 1) -> Array:
    """Of a row of pixels or cells."""
    return start + (np.arange(count) + 0.5) * spacing


@inline
def _catmull_rom(t: float) -> tuple[float, float, float, float]:
    return ((2 - t) * t - 1) * t / 2, ((3 * t - 5) * t * t + 2) / 2, ((4 - 3 * t) * t + 1) * t / 2, (t - 1) * t * t / 2


@fast_kernel
def sampled(values: Array, valid: Array, places: Array) -> tuple[Array, Array]:
    """Bands (n, rows, columns) at `places` (2, ...) and their validity: bicubic, but the nearest pixel beside a gap."""
    found = np.zeros((len(values), places.shape[1], places.shape[2]), np.float32)
    known = np.zeros(places.shape[1:], np.bool_)
    height, width = valid.shape
    no_gaps = valid.all()
    for i in range(places.shape[1]):
        for j in range(places.shape[2]):
            x, y = places[0, i, j], places[1, i, j]
            if not (0 <= x < width and 0 <= y < height and valid[int(y), int(x)]):
                continue
            known[i, j] = True
            whole = 1.5 <= x < width - 1.5 and 1.5 <= y < height - 1.5
            left, top = int(x - 1.5), int(y - 1.5)
            if whole and not no_gaps:
                for k in range(16):
                    whole &= valid[top + k // 4, left + k % 4]
            if not whole:
                for band in range(len(values)):
                    found[band, i, j] = values[band, int(y), int(x)]
                continue
            a, b, c, d = _catmull_rom(x - 1.5 - left)
            down = _catmull_rom(y - 1.5 - top)
            first = np.uint64(left)  # Unsigned indices spare the checks for wrapping round.
            second, third, fourth = first + np.uint64(1), first + np.uint64(2), first + np.uint64(3)
            for band in range(len(values)):
                total = 0.0
                for k in range(4):
                    row = np.uint64(top + k)
                    outer = a * values[band, row, first] + d * values[band, row, fourth]
                    total += down[k] * (outer + b * values[band, row, second] + c * values[band, row, third])
                found[band, i, j] = total
    return found, known


def deformed(values: Array, valid: Array, deformation: Deformation, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The bands of a picture in memory, laid on a first picture of this shape, and their validity."""
    places = deformation.places(middles(0, shape[1]), middles(0, shape[0]))
    return sampled(np.ascontiguousarray(values, np.float32), np.ascontiguousarray(valid), places)
