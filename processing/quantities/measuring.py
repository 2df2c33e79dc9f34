"""The quantities of one surface. Where areas overlap, every total counts the ground that they cover once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from ...algorithms.outlines.overlay import cells, clipped, covered_area, dissolved
from ..drawing.drawing import Drawing
from ..framework.messages import tr
from ..framework.names import meaning
from ..georeferencing.grid import moved
from ..vector.damage import is_sound
from ..vector.legend import LINE, POLYGON
from .surface import ROUNDING, surveyed_polygons
from .zones import PlacedZones

ALL, IN_ZONES, OUTSIDE = -1, -2, -3
"""In place of the index of a zone: everywhere, in any zone, and in none. `ALL` also stands for a kind or a severity."""
KEYS = ["zone", "kind", "severity"]
SLIVER = 1e-6
"""A smaller share of a feature is what rounding leaves across a border that it only touches."""


def is_damage(name: str) -> bool:
    """What a tool could not class is not known to be damage."""
    return not is_sound(name) and meaning(name) not in ("unknown", tr("unknown"))


def _sizes(shapes: Array) -> Array:
    """The area of a polygon, the length of a line, and 1 for a point."""
    dimensions = shapely.get_dimensions(shapes)
    return np.choose(dimensions, [np.ones(len(shapes)), shapely.length(shapes), shapely.area(shapes)])


def _by_zone(shapes: Array, zones: PlacedZones) -> Iterator[tuple[int, Array, Array]]:
    """For one cell: a zone, the size of each part of the shapes in it, and the index of each part's shape."""
    yield ALL, _sizes(shapes), np.arange(len(shapes))
    tree = shapely.STRtree(shapes)
    for zone, area in zip(zones.labels.tolist(), zones.polygons, strict=True):
        near = tree.query(area)
        parts, index = clipped(shapes[near], area)
        yield zone, _sizes(parts), near[index]


def _unions(polygons: Array, kinds: Array, severities: Array) -> tuple[Array, Array]:
    """Polygons that cover each severity of each kind, each kind, and all; and the kind and the severity of each."""
    pairs, groups = np.unique(np.c_[kinds, severities], axis=0, return_inverse=True)
    by_severity, groups = dissolved(polygons, groups.ravel())
    by_kind, own_kinds = dissolved(by_severity, pairs[groups, 0])
    everything, _ = dissolved(by_kind, np.zeros(len(by_kind), int))
    keys = np.r_[pairs[groups], np.c_[own_kinds, np.full(len(by_kind), ALL)], np.full((len(everything), 2), ALL)]
    return np.concatenate([by_severity, by_kind, everything]), keys


def _merged_zones(polygons: Array, labels: Array) -> PlacedZones:
    """For one cell: a single shape for each zone, and one for all of them."""
    found = np.unique(labels)
    areas = np.empty(len(found) + bool(len(found)), object)
    areas[: len(found)] = [shapely.union_all(polygons[labels == label]) for label in found]
    areas[len(found) :] = shapely.union_all(areas[: len(found)])
    return PlacedZones(areas, np.r_[found, IN_ZONES][: len(areas)])


def _overlaid(shapes: Array, features: pd.DataFrame, zones: PlacedZones) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `area` that is covered, by `KEYS`; and the `size` of each `shape` in each `zone`."""
    kinds, severities = features["kind"].to_numpy(), features["severity"].to_numpy()
    areas, sizes = [np.empty((0, 4))], [np.empty((0, 3))]
    for parts, owners in cells(np.concatenate([shapes, zones.polygons])):
        is_zone = owners >= len(shapes)
        own_zones = _merged_zones(parts[is_zone], zones.labels[owners[is_zone] - len(shapes)])
        parts, owners = parts[~is_zone], owners[~is_zone]
        for zone, size, index in _by_zone(parts, own_zones):
            sizes.append(np.c_[np.full(len(size), zone), owners[index], size])
        is_area = shapely.get_dimensions(parts) == POLYGON
        unions, keys = _unions(parts[is_area], kinds[owners[is_area]], severities[owners[is_area]])
        for zone, size, index in _by_zone(unions, own_zones):
            areas.append(np.c_[np.full(len(size), zone), keys[index], size])
    return (
        pd.DataFrame(np.concatenate(areas), columns=[*KEYS, "area"]).astype(dict.fromkeys(KEYS, int)),
        pd.DataFrame(np.concatenate(sizes), columns=["zone", "shape", "size"]).astype({"zone": int, "shape": int}),
    )


def _with_outside(table: pd.DataFrame, keys: list[str], value: str) -> pd.DataFrame:
    """Summed by the zone and the `keys`, and with the rest that lies in no zone."""
    everywhere, inside = table[table["zone"] == ALL], table[table["zone"] == IN_ZONES]
    outside = pd.concat([everywhere, inside.assign(**{value: -inside[value]})]).assign(zone=OUTSIDE)
    return pd.concat([table, outside]).groupby(["zone", *keys], as_index=False)[value].sum()


def _counted(sizes: pd.DataFrame, shapes: Array, features: pd.DataFrame) -> pd.DataFrame:
    """`count` and `length` by `KEYS`. A feature counts once in each zone that it reaches into."""
    sizes = sizes[sizes["size"] > SLIVER * _sizes(shapes)[sizes["shape"]]]
    is_line = shapely.get_dimensions(shapes)[sizes["shape"]] == LINE
    table = features.iloc[sizes["shape"]].assign(
        zone=sizes["zone"].to_numpy(), length=sizes["size"].to_numpy() * is_line
    )
    levels = pd.concat([table, table.assign(severity=ALL), table.assign(kind=ALL, severity=ALL)])
    return levels.groupby(KEYS).agg(count=("feature", "nunique"), length=("length", "sum"))


def _surface_areas(drawing: Drawing, zones: PlacedZones) -> dict[int, float]:
    """What shares are taken of: the part of each zone that was looked at. The zones are at true size."""
    areas = {int(zone): covered_area(zones.polygons[zones.labels == zone]) for zone in np.unique(zones.labels)}
    if len(zones.polygons):
        areas[IN_ZONES] = covered_area(zones.polygons)
    if (surveyed := surveyed_polygons(drawing)) is not None:
        alike = pd.DataFrame(0, range(len(surveyed)), KEYS[1:])
        seen, _ = _overlaid(moved(surveyed, drawing.to_true_size()), alike, zones)
        seen = seen[seen["kind"] == ALL].groupby("zone")["area"].sum()
        return {zone: float(seen.get(zone, 0)) for zone in (*areas, ALL)}
    if not drawing.surveyed_area:
        return areas
    if areas.get(IN_ZONES, 0) > (1 + ROUNDING) * drawing.surveyed_area:
        # Some zones reach beyond what was looked at, and nothing says which.
        areas = dict.fromkeys(areas, np.nan)
    return areas | {ALL: drawing.surveyed_area}


def measure(drawing: Drawing, zones: PlacedZones) -> pd.DataFrame:
    """`count`, `area`, `length` and the zone's `surface`, by `KEYS`: indices of zones, the legend and the severities.

    Every zone has its row for `ALL` damage, even if there is none in it.
    """
    to_true = drawing.to_true_size()
    everything = moved(drawing.geometries, to_true)
    zones = zones._replace(polygons=moved(zones.polygons, to_true))
    damaged = np.array([is_damage(entry.name) for entry in drawing.legend], bool)[drawing.labels]
    numbers = np.empty(0, int) if drawing.attributes is None else drawing.attributes["feature"].to_numpy(int)
    features = pd.DataFrame({"kind": drawing.labels, "severity": drawing.severities[1], "feature": numbers})[damaged]
    shapes = everything[damaged]

    areas, sizes = _overlaid(shapes, features, zones)
    counted = _counted(_with_outside(sizes, ["shape"], "size"), shapes, features)
    table = counted.join(_with_outside(areas, KEYS[1:], "area").set_index(KEYS))
    surfaces = _surface_areas(drawing, zones)
    totals = pd.MultiIndex.from_tuples([(zone, ALL, ALL) for zone in {*surfaces, ALL}], names=KEYS)
    table = table.reindex(table.index.union(totals)).fillna(0).reset_index()
    return table.assign(area=table["area"].clip(0), surface=table["zone"].map(surfaces))
