"""Labelled features laid on a raster: samples, reference data and corrections."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..job import Job
from ..messages import later
from .burning import Stencil
from .grid import CELL, Grid, cells
from .labels import field_named, read_labels
from .layers import in_pixels, read_layer
from .legend import Legend


class Pixels(NamedTuple):
    """Labelled pixels, and the feature that each belongs to. A multi-point counts as its points."""

    rows: Array
    columns: Array
    labels: Array
    groups: Array

    def where(self, chosen: Array) -> "Pixels":
        """Some of the pixels."""
        return Pixels(*(part[chosen] for part in self))


@dataclass(frozen=True)
class Marks:
    """Single geometries in pixel coordinates, in the layer's order, each with an index into the legend."""

    legend: Legend
    parts: Array
    labels: Array
    coded: bool

    def pixels(self, job: Job, area: Window, side: int = CELL) -> Iterator[tuple[Window, Pixels]]:
        """The pixels covered in each cell that has any. One that two classes claim is left out, and counted."""
        order = np.argsort(self.labels, kind="stable")
        stencil, disputed = Stencil(self.parts[order]), 0
        for window in cells(area, side):
            rows, columns, last, first = stencil.covered(window)
            agreed = self.labels[order[first]] == self.labels[order[last]]
            disputed += int(np.count_nonzero(~agreed))
            if agreed.any():
                yield window, Pixels(rows, columns, self.labels[order[last]], order[last]).where(agreed)
        if disputed:
            job.note("Pixels left out because they have two different labels: {count}.", count=disputed)


def read_marks(job: Job, source: str, field: str | None, grid: Grid, likely: str | None = None) -> Marks:
    """Read a labelled layer, and say what in it cannot be used. With no `field`, the `likely` one is tried first."""
    layer = read_layer(source)
    legend, labels, coded = read_labels(layer, field or (likely and field_named(layer, likely)), source)
    parts, owners = in_pixels(layer, grid, source)
    inside = shapely.intersects(shapely.box(0, 0, grid.width, grid.height), parts)
    for text, count in (
        (later("Features left out because they have no label: {count}."), np.count_nonzero(labels < 0)),
        (later("Features left out because they have no geometry: {count}."), len(layer) - len(set(owners))),
        (
            later("Features left out because they are outside the raster: {count}."),
            len(set(owners) - set(owners[inside])),
        ),
    ):
        if count:
            job.note(text, count=count)
    kept = inside & (labels[owners] >= 0)
    return Marks(legend, parts[kept], labels[owners[kept]], coded)


def thinned(pixels: Pixels, most: int, seed: int) -> Pixels:
    """At most `most` pixels of each class, taken from its features in turn. The choice depends on place alone."""
    luck = pd.util.hash_array((pixels.rows.astype(np.int64) << 28 | pixels.columns) ^ seed << 32)
    table = pd.DataFrame({"label": pixels.labels, "group": pixels.groups, "luck": luck}).sort_values("luck")
    table["turn"] = table.groupby("group").cumcount()
    chosen = table[table["turn"] < most].sort_values(["label", "turn", "luck"]).groupby("label").head(most)
    return pixels.where(chosen.index.to_numpy())
