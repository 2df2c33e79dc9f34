"""Zonal statistics: means under each feature of a layer, gathered as chunks go by. Features may overlap."""

from operator import attrgetter

import geopandas as gpd
import numpy as np
import shapely
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.provenance import bare_name
from ..georeferencing.grid import blocks, moved, overlap, spanning, within
from ..images.cube import Cube
from ..raster.chunks import chunk_side, map_windows
from ..raster.raster import Raster
from ..spectra.swatches import Swatch
from ..vector.image_field import meant_for
from ..vector.labels import CODE_FIELDS, NAME_FIELDS, OTHER_PROGRAMS, class_field, feature_labels, field_named
from ..vector.layers import in_pixels, read_layer
from ..vector.legend import tidy
from ..vector.rasterize import Rasterizer


class Zones:
    """The features of a `layer` that are meant for a raster, with `sums` of so many values and `counts` of pixels.

    Windows are those of the outputs.
    """

    def __init__(self, source: str, raster: Raster, depth: int) -> None:
        note = raster.workspace.progress.note
        layer = read_layer(source, keyed=True)
        self.source = source
        self.note = note
        self.layer: gpd.GeoDataFrame = layer[meant_for(layer, source, raster.name, note)]
        parts, self.owners = in_pixels(self.layer, raster.grid, source, raster.name, note)
        self.stencil = Rasterizer(moved(parts, Affine.translation(-raster.area.col_off, -raster.area.row_off)))
        self.sums = np.zeros((len(self.layer), depth))
        self.counts = np.zeros(len(self.layer), int)

    def names(self, field: str | None = None) -> list[str]:
        """Each feature's name, or else its number."""
        layer = self.layer
        if field:
            names = map(tidy, layer[class_field(layer, field, self.source)])
        elif usual := field_named(layer, *NAME_FIELDS, *CODE_FIELDS, *OTHER_PROGRAMS, "id"):
            names = map(
                attrgetter("name"), feature_labels(layer, usual, self.source, key=str, chosen=False, note=self.note)
            )
        else:
            names = map(str, range(1, len(layer) + 1))
        return [name or str(number) for number, name in enumerate(names, 1)]

    def near(self, window: Window) -> Array:
        """The parts that may cover some of a window."""
        (top, bottom), (left, right) = window.toranges()
        return np.sort(self.stencil.tree.query(shapely.box(left, top, right, bottom)))

    def add(self, window: Window, values: Array, valid: Array) -> None:
        """Take in a chunk's values (depth, rows, columns)."""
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


def zone_spectra(cube: Cube, source: str) -> Zones:
    """The mean spectrum under each feature. Only the chunks that have features are read."""
    raster, workspace = cube.raster, cube.raster.workspace
    zones = Zones(source, raster, cube.count)
    every = blocks(raster.area, chunk_side(workspace.tile_size, len(raster.pixels)))
    windows = [window for window in every if len(zones.near(within(window, raster.area)))]
    for window, found in zip(windows, map_windows(raster.read_wanted, windows, workspace), strict=True):
        zones.add(within(window, raster.area), *cube.scaled(*found))
    if not zones.counts.any():
        raise UserError("No sample lies on a mapped pixel: all are on no-data, or outside the extent or mask.")
    if not zones.counts.all():
        empty = [name for name, count in zip(zones.names(), zones.counts, strict=True) if not count]
        workspace.progress.note(
            "Features left out because they are outside the picture or on no-data: {count}. Among them are: {names}.",
            count=len(empty),
            names=", ".join(empty[:10]),
        )
    return zones


def zone_swatches(cube: Cube, samples: str | None, field: str | None) -> tuple[list[Swatch], Array]:
    """A swatch for each of the `samples` that lies on the cube, with the feature's fields; and its count of pixels."""
    if not samples:
        raise UserError("{path} is a picture. Give 'samples', with a polygon on each swatch.", path=cube.raster.name)
    wavelengths = cube.known_wavelengths()
    cube.check_reflectance()
    zones = zone_spectra(cube, samples)
    names, means = zones.names(field), zones.means
    table = zones.layer.drop(columns=zones.layer.geometry.name)
    source = bare_name(cube.raster.name)
    swatches = [
        Swatch(names[i], wavelengths, means[i], {str(column): tidy(table[column].iloc[i]) for column in table}, source)
        for i in np.flatnonzero(zones.counts)
    ]
    return swatches, zones.counts[zones.counts > 0]
