"""Classed polygons, lines and points, ready for any of the formats."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ..georeferencing.grid import moved
from ..georeferencing.scale import Scale
from ..report.numbers import area_text
from ..vector.layer_scale import UNIT_FIELD, at_scale
from ..vector.legend import LINE, POINT, POLYGON, Legend, tidy

MARGIN = 0.04
"""The share of a drawing's length that is left around lines and points, whose symbols reach beyond them."""
PAPER_WIDTH = 390
"""Millimetres. A format that has no paper sizes its symbols as if the drawing were printed across an A3 sheet."""


@dataclass(frozen=True)
class Drawing:
    """Single polygons, lines and points in map coordinates. Each has an index into the legend, and any attributes."""

    geometries: Array
    labels: Array
    legend: Legend
    crs: CRS | None
    scale: Scale
    attributes: pd.DataFrame | None = None
    """A row for each geometry. An index that has a name holds the features' keys."""

    @cached_property
    def dimensions(self) -> Array:
        """`POINT`, `LINE` or `POLYGON`, for each geometry."""
        return np.asarray(shapely.get_dimensions(self.geometries))

    @property
    def polygons(self) -> Array:
        """Without the lines and points."""
        return self.geometries[self.dimensions == POLYGON]

    @cached_property
    def areas(self) -> Array:
        """Each geometry's true area, which is 0 for lines and points."""
        return np.asarray(shapely.area(self.geometries) * self.scale.x * self.scale.y)

    @cached_property
    def lengths(self) -> Array:
        """Each line's true length, and 0 for polygons and points."""
        lengths = np.zeros(len(self.geometries))
        lengths[self.dimensions == LINE] = shapely.length(self.placed(LINE, self.to_true_size(local=False))[0])
        return lengths

    @cached_property
    def kinds(self) -> dict[int, list[int]]:
        """For each class that is drawn, the dimensions of its geometries, the highest first."""
        return {
            label: np.unique(self.dimensions[self.labels == label])[::-1].tolist()
            for label in np.unique(self.labels).tolist()
        }

    def caption(self, label: int) -> str:
        """The name of a class, with the area of its polygons, the length of its lines and the number of its points."""
        own = self.labels == label
        amounts = {
            POLYGON: f"{area_text(self.areas[own].sum())} {self.scale.area_unit}",
            LINE: f"{area_text(self.lengths[own].sum())} {self.scale.unit}",
            POINT: f"× {np.count_nonzero(self.dimensions[own] == POINT)}",
        }
        return "   ".join([self.legend[label].name, *(amounts[dimension] for dimension in self.kinds[label])])

    @cached_property
    def frame(self) -> Array:
        """The one rectangle on the map that holds everything. It has a width and a height, even around one point."""
        west, south, east, north = shapely.total_bounds(self.geometries)
        longest = max((east - west) * self.scale.x, (north - south) * self.scale.y)
        margin = (MARGIN * longest or 0.5) if (self.dimensions < POLYGON).any() else 0
        across, up = margin / self.scale.x, margin / self.scale.y
        return np.array([shapely.box(west - across, south - up, east + across, north + up)])

    def bounds(self, transform: Affine) -> Array:
        """West, south, east and north of the `frame` under a transform."""
        return np.asarray(shapely.total_bounds(moved(self.frame, transform)))

    def paper_millimetre(self, transform: Affine) -> float:
        """Its length under a transform, by `PAPER_WIDTH`."""
        west, south, east, north = self.bounds(transform)
        return float(max(east - west, north - south) / PAPER_WIDTH)

    def to_true_size(self, factor: float = 1, local: bool = True) -> Affine:
        """From the map to true lengths times `factor`, if `local` counted from the geometries' lower left corner."""
        west, south = shapely.total_bounds(self.geometries)[:2] if local else (0, 0)
        return Affine.scale(self.scale.x * factor, self.scale.y * factor) @ Affine.translation(-west, -south)

    def placed(self, dimension: int, transform: Affine) -> tuple[Array, Array]:
        """The geometries of one dimension under a transform, and their labels."""
        chosen = self.dimensions == dimension
        return moved(self.geometries[chosen], transform), self.labels[chosen]

    def layer(self) -> gpd.GeoDataFrame:
        """With `class`, `name` and `colour`; `area` for polygons and `length` for lines; and the attributes."""
        table = {
            "class": np.array([entry.code for entry in self.legend], np.int32)[self.labels],
            "name": np.array([entry.name for entry in self.legend])[self.labels],
            "colour": np.array([entry.colour for entry in self.legend])[self.labels],
        }
        if POLYGON in self.dimensions:
            table["area"] = self.areas
        if LINE in self.dimensions:
            table["length"] = self.lengths
        others = {} if self.attributes is None else dict(_beside(table, self.attributes))
        layer = gpd.GeoDataFrame(table | others, geometry=self.geometries)
        if self.attributes is not None:
            layer.index = self.attributes.index
        return at_scale(layer, self.crs, self.scale)


def _is_restated(table: dict[str, Array], field: str, values: pd.Series) -> bool:
    """Whether the table's column of that name has measured these values anew, or has the same ones."""
    if field not in table:
        return False
    if field in ("area", "length") and pd.api.types.is_numeric_dtype(values):
        return True
    return all(tidy(theirs) in ("", tidy(ours)) for theirs, ours in zip(values, table[field], strict=True))


def _beside(table: dict[str, Array], attributes: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each attribute that says more than the table does. One whose name is taken, in any case, gets a number."""
    taken = {*table, "geometry", UNIT_FIELD}
    for field, values in attributes.reset_index(drop=True).items():
        if not _is_restated(table, field.casefold(), values):
            names = (field if number == 1 else f"{field}_{number}" for number in count(1))
            name = next(name for name in names if name.casefold() not in taken)
            taken.add(name.casefold())
            yield name, values
