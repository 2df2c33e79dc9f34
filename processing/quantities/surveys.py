"""The layers that are measured, each as a drawing of one surface."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio import Affine
from rasterio.crs import CRS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...algorithms.kernel import Array
from ..drawing.drawing import Drawing
from ..drawing.reading import read_drawing
from ..framework.declaration import InMemory
from ..framework.files import listed
from ..framework.messages import UserError, later, tr
from ..framework.parameters import LAYERS
from ..framework.progress import Progress
from ..georeferencing.grid import moved
from ..georeferencing.scale import Scale, is_picture_crs, scale_of
from ..vector.damage import GENERAL_KIND_FIELDS, KIND_FIELDS
from ..vector.labels import CODE_FIELDS, NAME_FIELDS, OTHER_PROGRAMS, field_named
from ..vector.layer_scale import with_unit_field
from ..vector.layer_styles import recorded_area
from ..vector.layers import read_layer
from ..vector.legend import LINE, POLYGON
from ..vector.sources import literal, parsed_source
from .fields import naming_fields
from .surface import surveyed_outline

_USUAL_FIELDS = (*NAME_FIELDS, *CODE_FIELDS, *OTHER_PROGRAMS, *KIND_FIELDS, *GENERAL_KIND_FIELDS)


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


def _if_empty(source: str) -> Drawing | None:
    """For a layer with no features, as that of a photograph with no damage is. `read_drawing` tells of all faults."""
    if isinstance(source, InMemory) or Path((parts := parsed_source(source)).path).suffix.lower() not in LAYERS:
        return None
    with suppress(DataSourceError, DataLayerError, ValueError), warnings.catch_warnings(action="ignore"):
        is_plain = parts.layer is not None or len(pyogrio.list_layers(literal(parts.path))) == 1
        info = pyogrio.read_info(literal(parts.path), parts.layer)
        if is_plain and info["features"] == 0:
            crs = CRS.from_user_input(info["crs"]) if info["crs"] else None
            scale = Scale(1, 1, "px") if not crs or crs.is_geographic else scale_of(crs, 0, 0)
            surveyed = recorded_area(source, scale)
            return Drawing(np.empty(0, object), np.empty(0, int), [], crs, scale, surveyed_area=surveyed)
    return None


def _with_kinds(source: str, progress: Progress) -> tuple[str, str | None]:
    """A layer that names its kinds of damage, and the field that does, unless `read_drawing` will know that itself."""
    layer = read_layer(source)
    if field_named(layer, *_USUAL_FIELDS):
        return source, None
    if fields := naming_fields(layer):
        if len(fields) == 1:
            progress.note("The kinds of damage were taken from the field '{field}'.", field=fields[0])
        return source, fields[0] if len(fields) == 1 else None
    is_line = shapely.get_dimensions(layer.geometry.to_numpy()) == LINE
    return InMemory.of(with_unit_field(layer.assign(name=np.where(is_line, tr("crack"), tr("damage"))))), "name"


def _features(drawing: Drawing) -> Array:
    """A number for each geometry, which the parts of a feature share. An inferred stretch is part of its stroke."""
    features = np.empty(0, int) if drawing.attributes is None else pd.factorize(drawing.attributes.index)[0]
    if not drawing.inferred.any():
        return features
    lines = np.flatnonzero(drawing.dimensions == LINE)
    ends = shapely.get_point(drawing.geometries[lines, None], [0, -1]).ravel()
    touching = shapely.STRtree(ends).query(ends, "dwithin", drawing.paper_millimetre(Affine.identity()) / 1000)
    one, other = lines[touching // 2]
    continues = drawing.inferred[one] & (drawing.labels[one] == drawing.labels[other])
    pairs = features[one[continues]], features[other[continues]]
    links = coo_array((np.ones(continues.sum()), pairs), (len(features),) * 2)
    return np.asarray(connected_components(links)[1][features])


@dataclass
class Reader:
    """Reads layers of damage. `pixel_size`, in metres, is for those that have no true scale of their own."""

    pixel_size: float | None
    progress: Progress
    _is_used: bool = False
    _contradicted_by: tuple[str, float] | None = None

    def _at_true_scale(self, source: str, field: str | None) -> Drawing:
        size = self.pixel_size
        try:
            drawing = _if_empty(source) or read_drawing(source, field, None, self.progress)
        except UserError:
            if not size:
                raise
            # A wall that is said to be in degrees can be read only with a size. Any other fault is raised again.
            drawing = read_drawing(source, field, size, self.progress)
        if not size:
            return drawing
        if drawing.scale.unit == "m" and not np.isclose(drawing.scale.x, size, rtol=1e-3, atol=0):
            self._contradicted_by = source, drawing.scale.x
            return drawing
        self._is_used = True
        if drawing.to_cad and drawing.scale.unit != "m":  # The size is that of the DXF's own unit.
            size *= drawing.to_cad.a
        return drawing.rescaled(Scale(size, size, "m"))

    def read(self, source: str, field: str | None) -> Drawing:
        """One layer, with the attributes of a `Survey`. It may be empty."""
        named, field = (source, field) if field or _if_empty(source) else _with_kinds(source, self.progress)
        drawing = self._at_true_scale(named, field)
        if Path(parsed_source(source).path).suffix.lower() == ".dxf":
            self.progress.note(
                "In a DXF, an outline that lies wholly inside another is cut out of it. If kinds lie on one another, "
                "measure a GeoPackage or a Shapefile."
            )
        severities, which = drawing.severities
        attributes = pd.DataFrame({"severity": np.array(severities, object)[which], "feature": _features(drawing)})
        return replace(drawing, attributes=attributes, surface=surveyed_outline(source, drawing))

    def read_lines(self, source: str) -> Drawing:
        """A second layer, without its polygons. They may well be zones, and are not to be taken for damage."""
        drawing = self.read(source, None)
        kept = drawing.dimensions != POLYGON
        if kept.all() or drawing.attributes is None:
            return drawing
        if not kept.any():
            raise UserError(
                "{path} holds only polygons, so it cannot be given as 'lines'. If they are zones, give it as 'zones'. "
                "If they are damage, put both layers into one folder and give that.",
                path=source,
            )
        self.progress.note("Polygons in 'lines' that were not counted: {count}.", count=np.count_nonzero(~kept))
        attributes = drawing.attributes[kept].assign(feature=lambda table: pd.factorize(table["feature"])[0])
        return replace(drawing, geometries=drawing.geometries[kept], labels=drawing.labels[kept], attributes=attributes)

    def check_pixel_size(self) -> None:
        """When all have been read. If no layer needed it, either it or the layer's own scale is a mistake."""
        if not self._contradicted_by:
            return
        if self._is_used:
            self.progress.note("'pixel_size' was used only for the layers that have no true scale of their own.")
            return
        source, size = self._contradicted_by
        raise UserError(
            "{path} already has a true scale: one of its units is {size:.6g} m. Leave 'pixel_size' out. If that scale "
            "is wrong, give the layer the right coordinate system, or map the picture again with the right size.",
            path=source,
            size=size,
        )


def _is_on_earth(crs: CRS | None) -> bool:
    return bool(crs and (crs.is_geographic or crs.is_projected))


def _is_in_pixels(drawing: Drawing) -> bool:
    """Whether its coordinates are a picture's, and only its scale makes metres of them."""
    return (not drawing.crs or is_picture_crs(drawing.crs)) and drawing.scale.unit == "m" and drawing.scale.x != 1


def _on_map_of(first: Drawing, other: Drawing) -> Drawing:
    if first.scale.unit != other.scale.unit and "m" in (first.scale.unit, other.scale.unit):
        raise UserError("One layer has a true scale and another has none. Give 'pixel_size' for the one that has none.")
    if _is_in_pixels(first) and _is_in_pixels(other) and abs(other.scale.x / first.scale.x - 1) > 1e-3:
        raise UserError(
            "The layers of one picture disagree about its scale: a pixel is {one:.6g} m in one, and {other:.6g} m in "
            "another. Run 'Export to CAD' on the wrong one with the right 'pixel_size', and save it as a GeoPackage. "
            "If they are of different pictures, measure them apart.",
            one=first.scale.x,
            other=other.scale.x,
        )
    shapes = np.array([*other.geometries, other.surface], object)
    if first.crs and other.crs and _is_on_earth(first.crs) and _is_on_earth(other.crs):
        shapes = gpd.GeoSeries(shapes, crs=other.crs.to_wkt()).to_crs(first.crs.to_wkt()).to_numpy()
    else:
        shapes = moved(shapes, Affine.scale(other.scale.x / first.scale.x, other.scale.y / first.scale.y))
    return replace(other, geometries=shapes[:-1], surface=shapes[-1])


def pooled(drawings: list[Drawing]) -> Drawing:
    """Layers of one surface as one drawing, on the first one's map. What any of them looked at has been surveyed."""
    whole, *others = sorted(drawings, key=lambda drawing: not len(drawing.geometries))
    for other in others:
        if len(other.geometries) and other.attributes is not None:
            numbered = other.attributes.assign(feature=other.attributes["feature"] + len(whole.geometries))
            whole = whole.joined(_on_map_of(whole, replace(other, attributes=numbered)))
    surveyed = [one for one in drawings if one.surveyed_area and one.scale.unit == whole.scale.unit]
    outlines = [_on_map_of(whole, one).surface for one in surveyed if one.surface]
    surface = shapely.union_all(outlines) if 0 < len(outlines) == len(surveyed) else None
    return replace(
        whole, surface=surface, surveyed_area=max((one.surveyed_area or 0 for one in surveyed), default=None)
    )


def _image_of(file: Path) -> str:
    """A batch names an image's main output after it, and adds an ending for its polygons."""
    return file.stem.removesuffix("_polygons")


def surveys_of(files: list[Path], field: str | None, reader: Reader) -> Iterator[Survey]:
    """One for each image. Its areas and its lines may be in two files; any other namesakes are surfaces apart."""
    by_image: dict[str, list[Path]] = {}
    for file in files:
        by_image.setdefault(_image_of(file), []).append(file)
    root = next(parent for parent in files[0].parents if all(parent in file.parents for file in files))
    for number, (image, own) in enumerate(by_image.items()):
        drawings = [reader.read(str(file), field) for file in own]
        with_areas = Counter(POLYGON in drawing.dimensions or bool(drawing.surveyed_area) for drawing in drawings)
        if max(with_areas.values()) == 1:
            yield Survey(image, pooled(drawings))
        else:
            reader.progress.note(
                later("Several layers are named {name}. Each was counted as a surface of its own."), name=image
            )
            yield from (Survey(file.relative_to(root).as_posix(), one) for file, one in zip(own, drawings, strict=True))
        reader.progress.advance((number + 1) / len(by_image))
