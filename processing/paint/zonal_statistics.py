"""Means under each feature of a layer, gathered as cells go by. Features may overlap."""

from operator import attrgetter
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import Grid, blocks, moved, overlap, spanning, within
from ..images.cube import Cube, open_cube
from ..spectra.swatches import Swatch
from ..vector.image_field import meant_for
from ..vector.labels import CODE_FIELDS, NAME_FIELDS, OTHER_PROGRAMS, class_field, feature_labels, field_named
from ..vector.layers import Note, in_pixels, read_layer
from ..vector.legend import tidy
from ..vector.rasterize import Rasterizer


class Zones:
    """The features of `layer` on a grid, with their `sums` of so many values, and their `counts` of pixels.

    Windows count from the corner of `area`, if that is given. Of a layer for many images, only this `image`'s count.
    """

    def __init__(
        self, source: str, grid: Grid, depth: int, area: Window | None = None, image: str = "", note: Note | None = None
    ) -> None:
        layer = read_layer(source)
        if image and note:
            layer = layer[meant_for(layer, source, image, note)].reset_index(drop=True)
        self.layer: gpd.GeoDataFrame = layer
        parts, self.owners = in_pixels(layer, grid, source, image, note)
        if area:
            parts = moved(parts, Affine.translation(-area.col_off, -area.row_off))
        self.source, self.stencil = source, Rasterizer(parts)
        self.sums, self.counts = np.zeros((len(self.layer), depth)), np.zeros(len(self.layer), int)

    def names(self, field: str | None = None) -> list[str]:
        """Each feature's name, or else its number."""
        layer = self.layer
        if field:
            names = map(tidy, layer[class_field(layer, field, self.source)])
        elif usual := field_named(layer, *NAME_FIELDS, *CODE_FIELDS, *OTHER_PROGRAMS, "id"):
            names = map(attrgetter("name"), feature_labels(layer, usual, self.source, key=str, chosen=False))
        else:
            names = map(str, range(1, len(layer) + 1))
        return [name or str(number) for number, name in enumerate(names, 1)]

    def near(self, window: Window) -> Array:
        """The parts that may cover some of a window."""
        (top, bottom), (left, right) = window.toranges()
        return np.sort(self.stencil.tree.query(shapely.box(left, top, right, bottom)))

    def add(self, window: Window, values: Array, valid: Array) -> None:
        """Take in a cell's values (depth, rows, columns)."""
        for i in self.near(window):
            left, top, right, bottom = np.floor(self.stencil.parts[i].bounds)
            if part := overlap(window, spanning(top, left, bottom + 1, right + 1)):
                rows, columns = within(part, window).toslices()
                covered = (Rasterizer(self.stencil.parts[i : i + 1]).rasterize(part) >= 0) & valid[rows, columns]
                self.sums[self.owners[i]] += values[:, rows, columns][:, covered].sum(1, float)
                self.counts[self.owners[i]] += covered.sum()

    @property
    def means(self) -> Array:
        """(features, depth), and NaN for a feature on no data."""
        return np.where(self.counts[:, None], self.sums / np.maximum(self.counts, 1)[:, None], np.nan)


def zone_spectra(job: Job, cube: Cube, source: str) -> Zones:
    """The mean spectrum under each feature. The zones are on the grid of the outputs."""
    area = cube.raster.area
    zones = Zones(source, cube.raster.grid, cube.count, area, job.input, job.note)
    windows = [window for window in blocks(area, cube.side) if len(zones.near(within(window, area)))]
    for window, found in zip(windows, job.each_cell(cube.raster.read_wanted, windows), strict=True):
        zones.add(within(window, area), *cube.scaled(*found))
    if not zones.counts.any():
        raise UserError("No sample lies on a mapped pixel: all are on no-data, or outside the extent or mask.")
    if empty := np.count_nonzero(zones.counts == 0):
        job.note("Samples left out because they are on no-data: {count}.", count=empty)
    return zones


def zone_swatches(job: Job) -> list[Swatch]:
    """A swatch for each of the job's `samples` in its `input`, with the feature's fields."""
    cube = open_cube(job)
    if not job.samples:
        raise UserError("{path} is a picture. Give 'samples', with a polygon on each swatch.", path=job.input)
    wavelengths = cube.known_wavelengths()
    cube.check_reflectance(job)
    zones = zone_spectra(job, cube, job.samples)
    table = zones.layer.drop(columns=zones.layer.geometry.name)
    return [
        Swatch(name, wavelengths, mean, {str(field): tidy(table[field][i]) for field in table}, Path(job.input).name)
        for i, (name, mean) in enumerate(zip(zones.names(job.class_field), zones.means, strict=True))
        if zones.counts[i]
    ]
