"""Labelled features laid on a raster: samples, reference data and corrections."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import later
from ..framework.progress import Progress
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK, Grid, blocks
from .image_field import meant_for, placed_parts
from .labels import read_labels
from .layers import read_layer
from .legend import Legend
from .rasterize import Rasterizer

T = TypeVar("T")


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

    def of_classes(self, kept: Array) -> "Marks":
        """With only these entries of the legend, given by rising indices. They must include all that are marked."""
        return Marks([self.legend[i] for i in kept], self.parts, np.searchsorted(kept, self.labels), self.coded)

    def pixels(self, area: Window, progress: Progress, side: int = BLOCK) -> Iterator[tuple[Window, Pixels]]:
        """The pixels covered in each block that has any. One that two classes claim is left out, and counted."""
        order = np.argsort(self.labels, kind="stable")
        rasterizer = Rasterizer(self.parts[order])
        disputed = 0
        for window in blocks(area, side):
            rows, columns, last, first = rasterizer.covered(window)
            agreed = self.labels[order[first]] == self.labels[order[last]]
            disputed += int(np.count_nonzero(~agreed))
            if agreed.any():
                yield window, Pixels(rows, columns, self.labels[order[last]], order[last]).where(agreed)
        _note_disputed(disputed, progress)

    def map_blocks(self, function: Callable[[Window, Array], T], area: Window, workspace: Workspace) -> Iterator[T]:
        """What a function makes of each block near a mark and of its labels, which are -1 but for the `pixels`."""
        order = np.argsort(self.labels, kind="stable")
        rasterizer, labels = Rasterizer(self.parts[order]), np.append(self.labels[order], -1).astype(np.int32)

        def work(window: Window) -> tuple[T, int]:
            first, last = labels.take(rasterizer.outermost(window))
            last[disputed := first != last] = -1
            return function(window, last), int(np.count_nonzero(disputed))

        total = 0
        for result, disputed in workspace.each(work, filter(rasterizer.reaches, blocks(area, BLOCK))):
            total += disputed
            yield result
        _note_disputed(total, workspace.progress)


def _note_disputed(count: int, progress: Progress) -> None:
    if count:
        progress.note("Pixels left out because they have two different labels: {count}.", count=count)


def read_marks(source: str, field: str | None, grid: Grid, image: str, workspace: Workspace) -> Marks:
    """The samples that a layer has for an `image`."""
    layer = read_layer(source)
    own = meant_for(layer, source, image, workspace.progress.note)
    marks, labels = marks_of(layer, own, source, field, grid, image, workspace.progress)
    used = np.unique(labels[own & (labels >= 0)])
    return marks.of_classes(used) if len(used) else marks


def marks_of(
    layer: gpd.GeoDataFrame,
    own: Array,
    source: str,
    field: str | None,
    grid: Grid,
    image: str,
    progress: Progress,
    may_miss: bool = False,
) -> tuple[Marks, Array]:
    """The `own` features of a layer, and every feature's label. Says what of them cannot be used.

    The legend is the whole layer's, so that a class has one code on all images.
    """
    legend, labels, coded = read_labels(layer, field, source, note=progress.note)
    parts, owners = placed_parts(layer, own, grid, source, image, progress.note, may_miss)
    inside = shapely.intersects(shapely.box(0, 0, grid.width, grid.height), parts)
    placed = len(set(owners))
    left_out = {
        later("Features left out because they are for another image: {count}."): np.count_nonzero(~own),
        later("Features left out because they have no label: {count}."): np.count_nonzero(labels[own] < 0),
        later("Features left out because they have no geometry: {count}."): placed and own.sum() - placed,
        later("Features left out because they are outside the raster: {count}."): (
            (placed or own.sum()) - len(set(owners[inside]))
        ),
    }
    for text, count in left_out.items():
        if count:
            progress.note(text, count=count)
    kept = inside & (labels[owners] >= 0)
    return Marks(legend, parts[kept], labels[owners[kept]], coded), labels


def thinned(pixels: Pixels, most: int, seed: int) -> Pixels:
    """At most `most` pixels of each class, taken from its features in turn. The choice depends on place alone."""
    luck = pd.util.hash_array((pixels.rows.astype(np.int64) << 28 | pixels.columns) ^ seed << 32)
    table = pd.DataFrame({"label": pixels.labels, "group": pixels.groups, "luck": luck}).sort_values("luck")
    table["turn"] = table.groupby("group").cumcount()
    chosen = table[table["turn"] < most].sort_values(["label", "turn", "luck"]).groupby("label").head(most)
    return pixels.where(chosen.index.to_numpy())
