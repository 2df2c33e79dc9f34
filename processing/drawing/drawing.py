"""Classed polygons, ready for any of the formats."""

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ..georeferencing.grid import moved
from ..georeferencing.scale import Scale
from ..report.html import area_text
from ..vector.layer_scale import at_scale
from ..vector.legend import Legend


@dataclass(frozen=True)
class Drawing:
    """Single polygons in map coordinates, each with an index into the legend."""

    polygons: Array
    labels: Array
    legend: Legend
    crs: CRS | None
    scale: Scale

    @cached_property
    def areas(self) -> Array:
        """Each polygon's true area."""
        return np.asarray(shapely.area(self.polygons) * self.scale.x * self.scale.y)

    @property
    def captions(self) -> dict[int, str]:
        """For each class that is drawn, its name and area."""
        totals = np.bincount(self.labels, self.areas)
        return {
            i: f"{self.legend[i].name}   {area_text(totals[i])} {self.scale.area_unit}"
            for i in np.unique(self.labels).tolist()
        }

    def to_true_size(self, factor: float = 1, local: bool = True) -> Affine:
        """From the map to true lengths times `factor`, if `local` counted from the lower left corner."""
        west, south = shapely.total_bounds(self.polygons)[:2] if local else (0, 0)
        return Affine.scale(self.scale.x * factor, self.scale.y * factor) @ Affine.translation(-west, -south)

    def placed(self, transform: Affine) -> Array:
        """The polygons under a transform."""
        return moved(self.polygons, transform)

    def layer(self) -> gpd.GeoDataFrame:
        """The polygons with `class`, `name`, `colour` and `area`."""
        codes, names, colours = (np.array(column)[self.labels] for column in zip(*self.legend, strict=True))
        table = {"class": codes.astype(np.int32), "name": names, "colour": colours, "area": self.areas}
        return at_scale(gpd.GeoDataFrame(table, geometry=self.polygons), self.crs, self.scale)
