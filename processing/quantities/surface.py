"""The surface that was looked at, of which the damage is a share."""

import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from ...algorithms.kernel import Array
from ..drawing.drawing import Drawing
from ..framework.declaration import InMemory
from ..vector.damage import is_sound
from ..vector.legend import OUTLINE_TAG, POLYGON
from ..vector.sources import literal, parsed_source

ROUNDING = 0.02
"""The share by which a smoothed outline's area may differ from that of its pixels."""


def _recorded_outline(source: str) -> shapely.Geometry | None:
    if isinstance(source, InMemory) or Path((parts := parsed_source(source)).path).suffix.lower() != ".gpkg":
        return None
    with suppress(KeyError, TypeError, shapely.errors.GEOSException), warnings.catch_warnings(action="ignore"):
        text = pyogrio.read_info(literal(parts.path), parts.layer)["layer_metadata"][OUTLINE_TAG]
        return shapely.make_valid(shapely.from_wkt(text), method="structure", keep_collapsed=False)
    return None


def surveyed_outline(source: str, drawing: Drawing) -> shapely.Geometry | None:
    """The outline that a layer records, unless the layer has since been moved or reprojected away from it."""
    outline = _recorded_outline(source) if drawing.surveyed_area else None
    if not outline or not drawing.surveyed_area:
        return None
    shapely.prepare(outline)
    has_area = abs(outline.area * drawing.scale.x * drawing.scale.y / drawing.surveyed_area - 1) < ROUNDING
    is_in_place = 2 * shapely.intersects(outline, drawing.geometries).sum() >= len(drawing.geometries)
    return outline if has_area and is_in_place else None


def _is_fully_drawn(drawing: Drawing) -> bool:
    """Whether the sound surface is drawn up to the damage, and not only as a few patches here and there."""
    sound = np.array([is_sound(entry.name) for entry in drawing.legend], bool)[drawing.labels]
    is_area = drawing.dimensions == POLYGON
    if not (sound & is_area).any():
        return False
    damage = drawing.geometries[is_area & ~sound]
    # The sound polygons are the large ones, so it is they that are prepared.
    touched = np.unique(shapely.STRtree(damage).query(drawing.geometries[is_area & sound], "intersects")[1])
    return bool(2 * shapely.area(damage[touched]).sum() >= shapely.area(damage).sum())


def surveyed_polygons(drawing: Drawing) -> Array | None:
    """Single polygons on the map that cover all that was looked at. None if the layer does not show where that is."""
    if drawing.surface:
        shapely.prepare(drawing.surface)
        added = drawing.polygons[~shapely.covers(drawing.surface, drawing.polygons)]
        return np.concatenate([shapely.get_parts(drawing.surface), added])
    return drawing.polygons if not drawing.surveyed_area and _is_fully_drawn(drawing) else None
