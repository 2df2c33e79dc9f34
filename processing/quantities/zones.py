"""The zones that damage is totalled by, such as beams and bays."""

from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.kernel import Array
from ..drawing.added_lines import grid_over
from ..drawing.cad_coordinates import on_map_under
from ..drawing.drawing import Drawing
from ..framework.messages import UserError, tr
from ..georeferencing.grid import moved
from ..vector.image_field import on_image, placed_parts
from ..vector.labels import class_field, field_named
from ..vector.layers import Note, read_layer, single_parts
from ..vector.legend import POLYGON, tidy
from .fields import naming_fields

ZONE_FIELDS = ("zone", "区域", "分区", "部位", "构件", "构件名称", "name", "名称", "编号")


class PlacedZones(NamedTuple):
    """Single polygons on a drawing's map, and the index of each one's name."""

    polygons: Array
    labels: Array


class Zones:
    """A layer of polygons. Those of one name are one zone, and zones may overlap, as a beam does its bay."""

    def __init__(self, source: str, field: str | None) -> None:
        self.source, layer = source, read_layer(source)
        self.layer = layer[shapely.get_dimensions(layer.geometry.to_numpy()) == POLYGON].reset_index(drop=True)
        if self.layer.empty:
            raise UserError("{path} holds no polygons, so it has no zones.", path=source)
        self.by_image = field_named(layer, "image") is not None
        others = naming_fields(layer) or [name for name in layer if str(name).casefold() == "id"]
        field = field or field_named(layer, *ZONE_FIELDS) or (others[0] if len(others) == 1 else None)
        if not field and others and not field_named(layer, "label", "layer"):
            raise UserError(
                "Give 'zone_field', the field of {source} that names the zones. Its fields are: {fields}.",
                source=source,
                fields=", ".join(others),
            )
        stated = self.layer[class_field(layer, field, source)] if others or field else [""] * len(self.layer)
        names = [tidy(name) or tr("Zone {number}", number=number) for number, name in enumerate(stated, 1)]
        places = {name: i for i, name in enumerate(dict.fromkeys(names))}
        self.names, self._labels = list(places), np.array([places[name] for name in names])

    def placed(self, drawing: Drawing, image: str | None, note: Note) -> PlacedZones:
        """Those that are for an `image` of a batch, or else all. Of a single layer's, some must touch the surface."""
        own = on_image(self.layer, f"{image}.-") if image else np.ones(len(self.layer), bool)
        has_place = len(drawing.geometries) or drawing.surface
        if has_place:
            grid, layer = grid_over(drawing), on_map_under(self.layer, drawing)
            parts, owners = placed_parts(layer, own, grid, self.source, "", note, may_miss=bool(image))
            parts = moved(parts, grid.transform)
        if not has_place or not len(parts):
            parts, index = single_parts(self.layer.geometry.to_numpy()[own])
            owners = np.flatnonzero(own)[index]
        kept = shapely.get_dimensions(parts) == POLYGON
        return PlacedZones(parts[kept], self._labels[owners[kept]])
