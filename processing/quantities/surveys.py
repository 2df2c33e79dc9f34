"""The layers that are measured, each as a drawing of one surface."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio import Affine
from rasterio.crs import CRS

from ..drawing.drawing import Drawing
from ..drawing.reading import read_drawing
from ..framework.declaration import InMemory
from ..framework.files import listed
from ..framework.messages import UserError, later
from ..framework.parameters import LAYERS
from ..framework.progress import Progress
from ..georeferencing.grid import moved
from ..georeferencing.scale import Scale, scale_of
from ..vector.layer_styles import recorded_area
from ..vector.legend import POLYGON
from ..vector.sources import literal, parsed_source


class Survey(NamedTuple):
    """The damage of one surface. Its attributes are `severity`, and `feature`, which parts of one feature share."""

    name: str
    drawing: Drawing


def layer_files(source: str, but: str | None) -> list[Path] | None:
    """The layers of a pattern, or of a folder and those in it, less the one of `but`. None for a single layer."""
    if isinstance(source, InMemory) or listed(source) is None:
        return None
    found = listed(str(Path(source, "**", "*")) if Path(source).is_dir() else source) or []
    left_out = but and Path(parsed_source(but).path).resolve()
    files = [file for file in found if file.suffix.lower() in LAYERS and file.resolve() != left_out]
    if not files:
        raise UserError("{path} holds no layers ({endings}).", path=source, endings=", ".join(LAYERS))
    return files


def _if_empty(source: str, unit_size: float | None) -> Drawing | None:
    """For a layer with no features, as that of a photograph with no damage is. `read_drawing` tells of all faults."""
    if isinstance(source, InMemory) or Path((parts := parsed_source(source)).path).suffix.lower() not in LAYERS:
        return None
    with suppress(DataSourceError, DataLayerError, ValueError), warnings.catch_warnings(action="ignore"):
        is_plain = parts.layer is not None or len(pyogrio.list_layers(literal(parts.path))) == 1
        info = pyogrio.read_info(literal(parts.path), parts.layer)
        if is_plain and info["features"] == 0:
            crs = CRS.from_user_input(info["crs"]) if info["crs"] else None
            scale = Scale(1, 1, "px") if not crs or crs.is_geographic else scale_of(crs, 0, 0)
            scale = Scale(unit_size, unit_size, "m") if unit_size else scale
            surveyed = recorded_area(source, scale)
            return Drawing(np.empty(0, object), np.empty(0, int), [], crs, scale, surveyed_area=surveyed)
    return None


def read_damage(source: str, field: str | None, unit_size: float | None, progress: Progress) -> Drawing:
    """One layer, with the attributes of a `Survey`. It may be empty."""
    drawing = _if_empty(source, unit_size) or read_drawing(source, field, unit_size, progress)
    if Path(parsed_source(source).path).suffix.lower() == ".dxf":
        progress.note(
            "In a DXF, an outline that lies wholly inside another is cut out of it. If kinds lie on one another, "
            "measure a GeoPackage or a Shapefile."
        )
    severities, which = drawing.severities
    features = np.empty(0, int) if drawing.attributes is None else pd.factorize(drawing.attributes.index)[0]
    attributes = pd.DataFrame({"severity": np.array(severities, object)[which], "feature": features})
    return replace(drawing, attributes=attributes)


def _is_on_earth(crs: CRS | None) -> bool:
    return bool(crs and (crs.is_geographic or crs.is_projected))


def _on_map_of(first: Drawing, other: Drawing) -> Drawing:
    if first.scale.unit != other.scale.unit and "m" in (first.scale.unit, other.scale.unit):
        raise UserError("One layer has a true scale and another has none. Give 'pixel_size', which then holds for all.")
    if first.crs and other.crs and _is_on_earth(first.crs) and _is_on_earth(other.crs):
        geometries = gpd.GeoSeries(other.geometries, crs=other.crs.to_wkt()).to_crs(first.crs.to_wkt()).to_numpy()
    else:
        geometries = moved(other.geometries, Affine.scale(other.scale.x / first.scale.x, other.scale.y / first.scale.y))
    return replace(other, geometries=geometries)


def pooled(drawings: list[Drawing]) -> Drawing:
    """Layers of one surface as one drawing, on the first one's map."""
    whole, *others = sorted(drawings, key=lambda drawing: not len(drawing.geometries))
    for other in others:
        if len(other.geometries) and other.attributes is not None:
            numbered = other.attributes.assign(feature=other.attributes["feature"] + len(whole.geometries))
            whole = whole.joined(_on_map_of(whole, replace(other, attributes=numbered)))
    areas = (one.surveyed_area for one in drawings if one.surveyed_area and one.scale.unit == whole.scale.unit)
    return replace(whole, surveyed_area=max(areas, default=None))


def _image_of(file: Path) -> str:
    """A batch names an image's main output after it, and adds an ending for its polygons."""
    return file.stem.removesuffix("_polygons")


def surveys_of(files: list[Path], field: str | None, unit_size: float | None, progress: Progress) -> Iterator[Survey]:
    """One for each image. Its areas and its lines may be in two files; any other namesakes are surfaces apart."""
    by_image: dict[str, list[Path]] = {}
    for file in files:
        by_image.setdefault(_image_of(file), []).append(file)
    root = next(parent for parent in files[0].parents if all(parent in file.parents for file in files))
    for number, (image, own) in enumerate(by_image.items()):
        drawings = [read_damage(str(file), field, unit_size, progress) for file in own]
        with_areas = Counter(POLYGON in drawing.dimensions or bool(drawing.surveyed_area) for drawing in drawings)
        if max(with_areas.values()) == 1:
            yield Survey(image, pooled(drawings))
        else:
            progress.note(
                later("Several layers are named {name}. Each was counted as a surface of its own."), name=image
            )
            yield from (Survey(file.relative_to(root).as_posix(), one) for file, one in zip(own, drawings, strict=True))
        progress.advance((number + 1) / len(by_image))
