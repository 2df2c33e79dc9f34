"""Small plots for reports, drawn by matplotlib. Their text stays text, so the browser shows it in any script."""

import io
import threading
import warnings
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array

COLOURS = ("#222222", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999")
WIDTH, HEIGHT = 352, 216
"""In points. The page shows one as about a pixel."""
MOST_POINTS = 600
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "danqing",
    "text.parse_math": False,
    "font.size": 11,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "grid.color": "#e4e4e4",
    "axes.edgecolor": "#999999",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.bottom": False,
    "ytick.left": False,
}
_SETTINGS_IN_USE = threading.Lock()
"""matplotlib takes `svg.fonttype` only from settings that all threads share. They are put back after each plot."""


class Series(NamedTuple):
    """A line, or `dots`."""

    name: str
    x: Array
    y: Array
    dots: bool = False


class Plot(NamedTuple):
    """Each series comes with its colour. The page writes the title and the names under it, where long ones can wrap."""

    title: str
    labels: tuple[str, str]
    series: list[tuple[Series, str]]
    from_zero: bool

    def svg(self) -> str:
        """As an element of a page. Whatever settings the user has given matplotlib are neither used nor changed."""
        from matplotlib import style
        from matplotlib.figure import Figure

        file = io.StringIO()
        with _SETTINGS_IN_USE, style.context(_SETTINGS, after_reset=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # Its own font only measures the text.
            figure = Figure((WIDTH / 72, HEIGHT / 72))
            axes = figure.add_axes((0.16, 0.19, 0.8, 0.75), xlabel=self.labels[0], ylabel=self.labels[1])
            for series, colour in self.series:
                axes.plot(series.x, series.y, "o" if series.dots else "-", color=colour, markersize=3)
            axes.locator_params(nbins=6)
            if self.from_zero:
                axes.axhline(0, linewidth=0).sticky_edges.y.append(0)
            figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        text = file.getvalue()
        return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}">{text[text.index("<defs>") :]}'


def _thinned(series: Series) -> Series:
    points = np.c_[series.x, series.y]
    points = points[np.isfinite(points).all(1)]
    x, y = points[:: len(points) // MOST_POINTS + 1].T
    return series._replace(x=x, y=y)


def plot(title: str, labels: tuple[str, str], series: Sequence[Series], from_zero: bool = True) -> Plot:
    """With these `labels` for x and y. Values that are not finite are left out. Nothing is drawn until a report is."""
    return Plot(title, labels, list(zip(map(_thinned, series), cycle(COLOURS))), from_zero)
