"""Small plots for reports. They are SVG, so the browser draws names in any script."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array

WIDTH, HEIGHT = 290, 170
COLOURS = ("#222222", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999")


class Series(NamedTuple):
    """A line, or `dots`."""

    name: str
    x: Array
    y: Array
    dots: bool = False


class Plot(NamedTuple):
    """What the template draws: ticks as (place, text), and series as (name, colour, points, dots)."""

    title: str
    labels: tuple[str, str]
    ticks: list[list[tuple[float, str]]]
    series: list[tuple[str, str, list[list[float]], bool]]


def _ticks(values: Array) -> Array:
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    span = high - low or 1
    steps = 10 ** np.floor(np.log10(span / 6)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps >= span / 6)]
    return np.arange(np.floor(low / step + 1e-9), np.ceil((low + span) / step - 1e-9) + 1) * step


def plot(title: str, labels: tuple[str, str], series: Sequence[Series], from_zero: bool = True) -> Plot:
    """With these `labels` for x and y. Values that are not finite are left out."""
    points = [xy[np.isfinite(xy).all(1)] for xy in (np.c_[one.x, one.y] for one in series)]
    every = np.concatenate(points)
    ticks = _ticks(every[:, 0]), _ticks(np.append(every[:, 1], [0] * from_zero))
    start, scale = np.array([axis[0] for axis in ticks]), np.array([WIDTH, HEIGHT]) / [np.ptp(axis) for axis in ticks]
    marks = [[((tick - start[i]) * scale[i], f"{round(tick, 10):g}") for tick in axis] for i, axis in enumerate(ticks)]
    drawn = [
        (one.name, COLOURS[i % len(COLOURS)], ((xy[:: len(xy) // 600 + 1] - start) * scale).round(1).tolist(), one.dots)
        for i, (one, xy) in enumerate(zip(series, points, strict=True))
    ]
    return Plot(title, labels, marks, drawn)
