"""Classed polygons, lines and points, ready for any of the formats."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from PIL import Image
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ...algorithms.outlines.overlay import covered_area
from ..framework.messages import tr
from ..georeferencing.grid import moved
from ..georeferencing.scale import Scale
from ..report.numbers import area_text
from ..vector.damage import SEVERITY_FIELDS, first_names, severity_order
from ..vector.layer_scale import UNIT_FIELD, at_scale
from ..vector.legend import LINE, POINT, POLYGON, Entry, Legend, Symbol, tidy
from .edges import Remains, Strokes, drawn_edges, shared_edges
from .stored_polygons import StoredPolygons

MARGIN = 0.04
"""The share of a drawing's length that is left around lines and points, whose symbols reach beyond them."""
PAPER_WIDTH = 390
"""Millimetres. A format that has no paper sizes its symbols as if the drawing were printed across an A3 sheet."""
INK = "#000000"
EDGE_WEIGHT, HAIRLINE = 0.18, 0.05
"""Millimetres on paper: of the polygons' edges in a line drawing, and between coloured fills."""
STROKE_WEIGHT = 0.25
"""Millimetres on paper. Traced lines lie too close together for the usual pen."""
DASH = (1.5, 1.0)
"""Millimetres on paper: the dash and the gap of an inferred line."""
FILL_OPACITY, PHOTO_OPACITY, PALE_PHOTO_OPACITY = 0.4, 0.6, 0.42
"""Of fills over a photograph; of one under bare lines, which would be lost in its dark parts; and under symbols."""
_YES = ("true", "1", "1.0", "t", "yes", "y", "是")


class Underlay(NamedTuple):
    """An RGB image, and the transform from its pixels to the map."""

    image: Image.Image
    transform: Affine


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
    filled: bool = True
    """Whether polygons are drawn in their colours. If not, only their `edges` are, at `EDGE_WEIGHT`."""
    underlay: Underlay | None = None
    """The photograph that goes under it. Fills are then `FILL_OPACITY` opaque."""
    surface: shapely.Geometry | None = None
    """A polygon on the map that is shown even where nothing is drawn on it."""
    surveyed_area: float | None = None
    """The true area of all that was looked at, sound or not. A GeoPackage records it, for shares of damage."""
    is_combined: bool = False
    """Whether lines were added to its polygons, so that the `edges` are drawn in place of their own outlines."""
    stored: StoredPolygons | None = None
    """Polygons that wait on disk, in place of any `geometries`. They count in `kinds`, `amounts` and `extent`."""
    pixel: float | None = None
    """A length on the map of which a hundredth does not matter to the polygons, if one is known."""
    measured: "Drawing | None" = None
    """The drawing that it was generalised from, whose `amounts` and `extent` it states."""
    to_cad: Affine | None = None
    """From the map to the DXF that it was read from, if that has a scale, a unit or an origin of its own."""

    def loaded(self) -> "Drawing":
        """With the `stored` polygons as its geometries."""
        if not self.stored:
            return self
        geometries, labels = map(np.concatenate, zip(*self.stored.polygons(), strict=True))
        return replace(self, geometries=geometries, labels=labels, stored=None, pixel=self.stored.pixel)

    def batches(self) -> Iterator["Drawing"]:
        """All its features, as drawings that are small enough to hold."""
        if not self.stored:
            yield self
            return
        for geometries, labels in self.stored.polygons():
            yield replace(self, geometries=geometries, labels=labels, stored=None)

    @property
    def polygon_count(self) -> int:
        """Whether they are `stored` or not."""
        return int(self.stored.counts.sum() if self.stored else np.count_nonzero(self.dimensions == POLYGON))

    @cached_property
    def has_symbols(self) -> bool:
        """Whether it is a condition map, whose polygons may overlap and are drawn with patterns."""
        return any(entry.drawn_as.pattern for entry in self.legend)

    @property
    def photo_opacity(self) -> float:
        """Of the `underlay`."""
        return PALE_PHOTO_OPACITY if self.has_symbols else 1 if self.filled else PHOTO_OPACITY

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

    def _attribute(self, name: str) -> pd.Series:
        """The values of a field, in any case. They are missing if there is none."""
        table = pd.DataFrame() if self.attributes is None else self.attributes
        found = (values for field, values in table.items() if str(field).casefold() == name)
        return next(found, pd.Series(np.full(len(self.geometries), np.nan)))

    @cached_property
    def widths(self) -> Array:
        """Each line's true width, from the attribute `width`. It is 0 where that is unknown."""
        widths = pd.to_numeric(self._attribute("width"), errors="coerce").to_numpy(float, na_value=0)
        return np.where((self.dimensions == LINE) & np.isfinite(widths), widths.clip(0), 0)

    @cached_property
    def inferred(self) -> Array:
        """Which geometries are lines that bridge a loss, by the attribute `inferred`. They are drawn dashed."""
        stated = self._attribute("inferred").astype(str).str.casefold().isin(_YES).to_numpy(bool)
        return np.asarray(stated & (self.dimensions == LINE))

    @property
    def severity_field(self) -> str | None:
        """The first attribute with one of the usual names for it."""
        fields = [] if self.attributes is None else list(map(str, self.attributes))
        return next((field for name in SEVERITY_FIELDS for field in fields if field.casefold() == name), None)

    @cached_property
    def severities(self) -> tuple[list[str], Array]:
        """The severities from the slightest on, and the index of each geometry's. One that is not given is empty."""
        which, values = pd.factorize(self._attribute((self.severity_field or "severity").casefold()))
        names = first_names([*map(tidy, values), ""], None)
        ordered = sorted(set(names), key=severity_order)
        places = {name: i for i, name in enumerate(ordered)}
        return ordered, np.array([places[name] for name in names])[which]

    @cached_property
    def _strokes(self) -> Strokes:
        """A line reaches to its borders, and beyond by the error of those, which goes with the finest lines' width.

        One with no width reaches as far as its pen does on paper.
        """
        is_line = self.dimensions == LINE
        widths = self.widths[is_line] / np.sqrt(self.scale.x * self.scale.y)
        millimetre = self.paper_millimetre(Affine.identity())
        slack = 0.5 * np.quantile(widths[widths > 0], 0.25) if widths.any() else 0
        reaches = np.where(widths > 0, widths / 2 + slack, Symbol().line_weight / 2 * millimetre)
        return Strokes(self.geometries[is_line], reaches.clip(millimetre / 50, 20 * millimetre))

    def left_by_strokes(self, edges: Array) -> Remains:
        """What the drawing's lines do not already draw of some edges, which are lines on the map.

        A painted line has two borders in a class map, and both give way to its centre line.
        """
        if LINE in self.dimensions and len(edges):
            return self._strokes.remains(edges)
        return Remains(edges, np.arange(len(edges)), np.ones(len(edges), bool))

    @cached_property
    def edges(self) -> Array:
        """The polygons' edges as lines on the map: each once, and less those that the drawing's lines draw."""
        return self.left_by_strokes(shared_edges(self.polygons)).lines

    def edge_batches(self) -> Iterator[Array]:
        """The `edges`, also of `stored` polygons, in numbers that are small enough to hold."""
        return (drawn_edges(rings) for rings, _ in self.stored.rings()) if self.stored else iter([self.edges])

    def joined(self, other: "Drawing") -> "Drawing":
        """With the features of another drawing on the same map. Its classes stay apart, and get the next codes."""
        if not len(other.geometries):
            return self
        first = max((entry.code for entry in self.legend), default=0) + 1
        added = [entry._replace(code=code) for code, entry in enumerate(other.legend, first)]
        tables = [
            pd.DataFrame(index=range(len(one.geometries)))
            if one.attributes is None
            else one.attributes.convert_dtypes()
            for one in (self, other)
        ]
        return replace(
            self,
            geometries=np.concatenate([self.geometries, other.geometries]),
            labels=np.concatenate([self.labels, other.labels + len(self.legend)]),
            legend=[*self.legend, *added],
            attributes=pd.concat(tables, ignore_index=True),
        )

    def rescaled(self, scale: Scale) -> "Drawing":
        """The same coordinates at another true scale, with the lines' widths and the surveyed area to match."""
        if scale == self.scale:
            return self
        growth = scale.x * scale.y / (self.scale.x * self.scale.y)
        attributes = self.attributes
        if attributes is not None and self.widths.any():
            width = self._attribute("width")
            if pd.api.types.is_numeric_dtype(width):
                attributes = attributes.assign(**{str(width.name): width * np.where(self.widths > 0, growth**0.5, 1)})
        surveyed = self.surveyed_area and self.surveyed_area * growth
        return replace(self, scale=scale, attributes=attributes, surveyed_area=surveyed)

    def with_edges(self) -> "Drawing":
        """With its `edges` as lines of a class of their own, and without the polygons unless they are `filled`."""
        entry = Entry(0, tr("outline"), INK, Symbol(line_weight=HAIRLINE if self.filled else EDGE_WEIGHT))
        whole = self.joined(Drawing(self.edges, np.zeros(len(self.edges), int), [entry], self.crs, self.scale))
        if self.filled:
            return whole
        kept = whole.dimensions != POLYGON
        used, labels = np.unique(whole.labels[kept], return_inverse=True)
        legend = [whole.legend[label] for label in used]
        attributes = None if whole.attributes is None else whole.attributes[kept]
        return Drawing(whole.geometries[kept], labels, legend, self.crs, self.scale, attributes)

    @cached_property
    def kinds(self) -> dict[int, list[int]]:
        """For each class that is drawn, the dimensions of its geometries, the highest first."""
        if self.stored:
            return {label: [POLYGON] for label in np.flatnonzero(self.stored.counts).tolist()}
        return {
            label: np.unique(self.dimensions[self.labels == label])[::-1].tolist()
            for label in np.unique(self.labels).tolist()
        }

    def amounts(self, label: int) -> dict[int, str]:
        """By dimension: the area of a class's polygons, the length of its lines and the number of its points."""
        if self.measured:
            return self.measured.amounts(label)
        own = self.labels == label
        area = self.areas[own].sum()
        if self.stored:
            area = self.stored.areas[label] * self.scale.x * self.scale.y
        elif self.has_symbols:
            area = covered_area(self.geometries[own & (self.dimensions == POLYGON)]) * self.scale.x * self.scale.y
        amounts = {
            POLYGON: f"{area_text(area)} {self.scale.area_unit}",
            LINE: f"{area_text(self.lengths[own].sum())} {self.scale.unit}",
            POINT: f"× {np.count_nonzero(self.dimensions[own] == POINT)}",
        }
        return {dimension: amounts[dimension] for dimension in self.kinds[label]}

    def caption(self, label: int) -> str:
        """The name of a class, with its `amounts`."""
        return "   ".join([self.legend[label].name, *self.amounts(label).values()])

    @cached_property
    def extent(self) -> Array:
        """West, south, east and north of the geometries and the `surface`. An empty drawing lies at 0, 0."""
        if self.measured:
            return self.measured.extent
        if self.stored:
            return self.stored.extent
        shown = self.geometries if self.surface is None else np.append(self.geometries, self.surface)
        return np.asarray(shapely.total_bounds(shown)) if len(shown) else np.zeros(4)

    @cached_property
    def frame(self) -> Array:
        """The one rectangle on the map that holds everything. It has a width and a height, even around one point."""
        west, south, east, north = self.extent
        longest = max((east - west) * self.scale.x, (north - south) * self.scale.y)
        margin = (MARGIN * longest or 0.5) if (self.dimensions < POLYGON).any() or not longest else 0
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
        west, south = self.extent[:2] if local else (0, 0)
        return Affine.scale(self.scale.x * factor, self.scale.y * factor) @ Affine.translation(-west, -south)

    def placed(self, dimension: int, transform: Affine) -> tuple[Array, Array]:
        """The geometries of one dimension under a transform, and their labels."""
        chosen = self.dimensions == dimension
        return moved(self.geometries[chosen], transform), self.labels[chosen]

    def layer(self) -> gpd.GeoDataFrame:
        """With `class`, `name` and `colour`; `area` for polygons and `length` for lines; and the attributes."""
        labels = self.labels.astype(int)
        table = {
            "class": np.array([entry.code for entry in self.legend], np.int32)[labels],
            "name": np.array([entry.name for entry in self.legend], str)[labels],
            "colour": np.array([entry.colour for entry in self.legend], str)[labels],
        }
        if POLYGON in self.dimensions:
            table["area"] = self.areas
        if LINE in self.dimensions or not len(labels):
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
