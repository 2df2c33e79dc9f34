"""Reading the clicks, strokes and boxes on objects, and which of them belong together."""

import dataclasses
from dataclasses import dataclass, replace
from itertools import count

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from ...algorithms.segmentation.prompting import Click, Prompt
from ..framework.messages import UserError, tr
from ..framework.names import meaning
from ..raster.raster import Raster
from ..vector.image_field import meant_for, on_image, placed_parts
from ..vector.labels import class_field, field_named, read_labels
from ..vector.layers import Note, read_layer
from ..vector.legend import LINE, POLYGON, Entry, Legend, spare_colour, tidy

OUTSIDE = ("outside", "外部", "排除")
OBJECT_FIELDS = ("object", "对象")
MOST_CLICKS, CLICKS_ON_STROKE = 200, 5
_UNNAMED, _EXCLUDING = -1, -2
_NOT_PASSED_ON = ("name", "class", "colour", "area", "length", "object", "image", "fid", "layer")
"""Fields that an outline has anew, or that are true only of the mark."""


@dataclass(frozen=True)
class Marked:
    """The `shapes` on one object, in pixels and in the layer's order, and whether each is `inside` it."""

    label: int
    number: str
    """As the user gave it, or empty."""
    shapes: tuple[shapely.Geometry, ...]
    inside: tuple[bool, ...]
    rows: tuple[int, ...] = ()
    """Those of the layer that mark it as inside."""

    def joined(self, other: "Marked") -> "Marked":
        """With the marks of another too."""
        shapes, inside = self.shapes + other.shapes, self.inside + other.inside
        return replace(self, shapes=shapes, inside=inside, rows=self.rows + other.rows)

    def polygons(self, inside: bool) -> list[shapely.Geometry]:
        """Its boxes, or the areas that are cut out of it."""
        pairs = zip(self.shapes, self.inside, strict=True)
        return [shape for shape, side in pairs if side == inside and shapely.get_dimensions(shape) == POLYGON]

    @property
    def prompt(self) -> Prompt:
        """For the network. Several boxes count as the one around them all."""
        boxes = self.polygons(inside=True)
        pairs = zip(self.shapes, self.inside, strict=True)
        clicks = [Click(x, y, side) for shape, side in pairs if shape not in boxes for x, y in _places(shape).tolist()]
        clicks = list(dict.fromkeys(clicks))
        if len(clicks) > MOST_CLICKS:
            raise UserError(
                "One object has {count} clicks, and the most is {most}. Give each object its own number in the field "
                "'object'.",
                count=len(clicks),
                most=MOST_CLICKS,
            )
        if boxes:
            return Prompt(tuple(clicks), tuple(shapely.total_bounds(boxes).tolist()))
        first = next(click for click in clicks if click.inside)
        return Prompt(tuple(dict.fromkeys([first, *clicks])))


@dataclass(frozen=True)
class Marks:
    """The marked `objects`, and the marks named outside that do not say which object they are for."""

    legend: Legend
    objects: list[Marked]
    exclusions: list[Marked]
    fields: pd.DataFrame = dataclasses.field(default_factory=pd.DataFrame)
    """The user's other fields, such as `severity`, with a row for each feature of the layer."""


def _places(shape: shapely.Geometry) -> Array:
    """A stroke counts as a few clicks along it, and any other shape as one."""
    if shapely.get_dimensions(shape) == LINE:
        shares = (np.arange(CLICKS_ON_STROKE) + 0.5) / CLICKS_ON_STROKE
        return np.asarray(shapely.get_coordinates(shapely.line_interpolate_point(shape, shares, normalized=True)))
    return np.asarray(shapely.get_coordinates(shapely.point_on_surface(shape)))


def _labels(layer: gpd.GeoDataFrame, field: str | None, source: str, note: Note) -> tuple[Legend, Array]:
    """Each feature's index in the legend, or `_UNNAMED` or `_EXCLUDING`. Objects need no names."""
    try:
        named = any(map(tidy, layer[class_field(layer, field, source)]))
    except UserError:
        cells = layer.drop(columns=layer.geometry.name).to_numpy().ravel()
        if field or any(meaning(tidy(cell)) in OUTSIDE for cell in cells):
            raise
        named = False
    if not named:
        return [], np.full(len(layer), _UNNAMED)
    legend, labels, _ = read_labels(layer, field, source, note=note)
    is_object = np.array([meaning(entry.name) not in OUTSIDE for entry in legend])
    indices = np.append(np.where(is_object, is_object.cumsum() - 1, _EXCLUDING), _UNNAMED)
    return [entry for entry, kept in zip(legend, is_object, strict=True) if kept], indices[labels]


def _numbered(marks: list[Marked], note: Note) -> list[Marked]:
    """The marks that share a number, as one. It takes the first name among them."""
    groups: dict[str, list[Marked]] = {}
    for mark in marks:
        groups.setdefault(meaning(mark.number), []).append(mark)
    objects = []
    for whole, *others in groups.values():
        labels = [mark.label for mark in (whole, *others) if mark.label >= 0]
        if len(set(labels)) > 1:
            note("The marks of object {number} have different names. The first was used.", number=whole.number)
        for other in others:
            whole = whole.joined(other)
        if any(whole.inside):
            objects.append(replace(whole, label=labels[0] if labels else _UNNAMED))
        else:
            note("Object {number} has only marks named outside, so it was left out.", number=whole.number)
    return objects


def _into_boxes(objects: list[Marked]) -> list[Marked]:
    """A click or a stroke with no number joins the smallest box around it, unless the two have different names."""
    boxes = np.array([shapely.union_all(marked.polygons(inside=True)) for marked in objects], object)
    tree, kept = shapely.STRtree(boxes), dict(enumerate(objects))
    for index, marked in enumerate(objects):
        if marked.number or not boxes[index].is_empty:
            continue
        around = tree.query(shapely.union_all(marked.shapes), "covered_by")
        fitting = [i for i in around if _UNNAMED in (marked.label, kept[i].label) or marked.label == kept[i].label]
        if fitting:
            box = min(fitting, key=lambda i: boxes[i].area)
            kept[box] = replace(kept[box].joined(kept.pop(index)), label=max(marked.label, kept[box].label))
    return list(kept.values())


def _with_plain_name(legend: Legend, objects: list[Marked]) -> tuple[Legend, list[Marked]]:
    """Objects that have no name are called "object"."""
    if all(marked.label >= 0 for marked in objects):
        return legend, objects
    names = [meaning(entry.name) for entry in legend]
    label = names.index(meaning(tr("object"))) if meaning(tr("object")) in names else len(legend)
    if label == len(legend):
        code = next(code for code in count(1) if code not in {entry.code for entry in legend})
        legend = [*legend, Entry(code, tr("object"), spare_colour(code))]
    return legend, [replace(marked, label=label) if marked.label < 0 else marked for marked in objects]


def _other_fields(layer: gpd.GeoDataFrame, *used: str | None) -> pd.DataFrame:
    ours = [field for field in layer if field in (*used, layer.geometry.name) or field.casefold() in _NOT_PASSED_ON]
    return pd.DataFrame(layer.drop(columns=ours))


def read_objects(source: str, name_field: str | None, number_field: str | None, raster: Raster) -> Marks:
    """The marks that a layer has for a picture. Each feature is an object, unless its number or a box joins it to more.

    In a batch a picture may have none.
    """
    layer, grid, workspace = read_layer(source), raster.grid, raster.workspace
    note = workspace.progress.note
    number_field = class_field(layer, number_field, source) if number_field else field_named(layer, *OBJECT_FIELDS)
    numbers = list(map(tidy, layer[number_field])) if number_field else [""] * len(layer)
    only_numbers = number_field and not name_field and not {*map(meaning, numbers)} & {*OUTSIDE}
    named = layer.drop(columns=number_field) if only_numbers else layer
    legend, labels = _labels(named, name_field, source, note)
    fields = _other_fields(layer, number_field, class_field(named, name_field, source) if legend else None)
    own = on_image(layer, raster.name) if workspace.in_batch else meant_for(layer, source, raster.name, note)
    parts, owners = placed_parts(layer, own, grid, source, raster.name, note, may_miss=workspace.in_batch)
    parts = shapely.intersection(parts, shapely.box(0, 0, grid.width, grid.height))
    shapes: dict[int, list[shapely.Geometry]] = {}
    for part, owner in zip(parts, owners.tolist(), strict=True):
        if not part.is_empty:
            shapes.setdefault(owner, []).append(part)
    if (missed := np.count_nonzero(own) - len(shapes)) and not workspace.in_batch:
        note("Features left out because they are outside the raster: {count}.", count=missed)
    inside = (labels != _EXCLUDING).tolist()
    features = [
        Marked(int(labels[i]), numbers[i], tuple(found), (inside[i],) * len(found), (i,) if inside[i] else ())
        for i, found in sorted(shapes.items())
    ]
    loose = [mark for mark in features if not mark.number]
    objects = _numbered([mark for mark in features if mark.number], note)
    objects = _into_boxes(objects + [mark for mark in loose if any(mark.inside)])
    if not objects and not workspace.in_batch:
        raise UserError(
            "All the marks in {source} are named outside. Add a point or a box on an object.", source=source
        )
    return Marks(*_with_plain_name(legend, objects), [mark for mark in loose if not any(mark.inside)], fields)
