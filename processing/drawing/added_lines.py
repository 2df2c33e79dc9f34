"""A layer of traced or drawn lines, added to a drawing of outlines."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.transform import from_bounds

from ...algorithms.kernel import Array
from ..framework.messages import UserError, tr
from ..framework.options import DrawingOptions, RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid, moved
from ..vector.image_field import on_image, placed_parts, read_parts
from ..vector.labels import CODE_FIELDS, NAME_FIELDS, OTHER_PROGRAMS, field_named, read_labels
from ..vector.layer_scale import layer_scale
from ..vector.layer_styles import stated_symbols
from ..vector.layers import read_layer, single_parts
from ..vector.legend import LINE, POLYGON, Entry, Legend, tidy
from .drawing import INK, Drawing


def _grid_over(drawing: Drawing) -> Grid:
    """Layers are laid on grids, so this stands for the drawing's place."""
    return Grid(1, 1, from_bounds(*drawing.frame[0].bounds, 1, 1), drawing.crs, drawing.scale)


def placed_lines(source: str, grid: Grid, image: str, workspace: Workspace) -> tuple[gpd.GeoDataFrame, Array, Array]:
    """The layer, its single lines on the grid's map, and the row of each. Only in a batch may there be none."""
    layer = read_layer(source)
    own = shapely.get_dimensions(layer.geometry.to_numpy()) == LINE
    if not own.any():
        raise UserError("{path} holds no lines. Give 'lines' a layer such as 'Trace lines' writes.", path=source)
    if workspace.in_batch:
        own &= on_image(layer, image)
    parts, owners = placed_parts(layer, own, grid, source, image, workspace.progress.note, workspace.in_batch)
    is_line = shapely.get_dimensions(parts) == LINE
    return layer, moved(parts[is_line], grid.transform), owners[is_line]


def _wanted_areas(drawing: Drawing, options: DrawingOptions, grid: Grid, workspace: Workspace) -> list[Array]:
    """Polygons on the map that lines are cut to: the extent, the mask, and in a batch the image."""
    if not isinstance(options, RasterOptions):
        return []
    areas = [drawing.frame] if workspace.in_batch else []
    if options.extent:
        west, east, south, north = options.extent
        areas.append(np.array([shapely.box(west, south, east, north)]))
    if options.mask:
        parts = read_parts(options.mask, grid, options.input, lambda *_, **__: None, workspace.in_batch)
        areas += [moved(parts[shapely.get_dimensions(parts) == POLYGON], grid.transform)] * bool(len(parts))
    return areas


def _classes(layer: gpd.GeoDataFrame, source: str) -> tuple[Legend, Array]:
    """Lines need no class, and are black unless the layer gives them a colour."""
    unnamed = Entry(0, tr("line"), INK)
    field = field_named(layer, *NAME_FIELDS, *CODE_FIELDS, *OTHER_PROGRAMS)
    if not field or not any(map(tidy, layer[field].unique())):
        return [unnamed], np.zeros(len(layer), int)
    legend, labels, _ = read_labels(layer, None, source, key=str)
    symbols = stated_symbols(source)
    is_coloured = field_named(layer, "colour", "color")
    legend = [
        entry._replace(colour=entry.colour if is_coloured else INK, symbol=symbols.get(entry.name)) for entry in legend
    ]
    return [*legend, unnamed], np.where(labels < 0, len(legend), labels)


def _stroke_fields(layer: gpd.GeoDataFrame, lines: Drawing, owners: Array) -> pd.DataFrame:
    """`width` and `inferred`. The lines may have been traced before the picture was given its true scale."""
    scale = layer_scale(layer)
    own = Drawing(layer.geometry.to_numpy(), np.zeros(len(layer), int), [], None, scale, pd.DataFrame(layer))
    stretch = 1 if scale.unit == lines.scale.unit == "m" else lines.scale.x / scale.x
    widths = own.widths[owners] * stretch
    return pd.DataFrame({"width": np.where(widths > 0, widths, np.nan), "inferred": own.inferred[owners]})


def with_lines(drawing: Drawing, options: DrawingOptions, workspace: Workspace, grid: Grid | None = None) -> Drawing:
    """The drawing with the layer `options.lines`, in classes of their own. `grid` is that of its picture, if known."""
    if not options.lines or not len(drawing.geometries):
        return drawing
    grid = grid or _grid_over(drawing)
    image = options.input if isinstance(options, RasterOptions) else ""
    layer, parts, owners = placed_lines(options.lines, grid, image, workspace)
    for area in _wanted_areas(drawing, options, grid, workspace):
        parts, index = single_parts(_cut(parts, shapely.union_all(area)))
        is_line = shapely.get_dimensions(parts) == LINE
        parts, owners = parts[is_line], owners[index[is_line]]
    legend, labels = _classes(layer, options.lines)
    used, labels = np.unique(labels[owners], return_inverse=True)
    lines = Drawing(parts, labels, [legend[label] for label in used], drawing.crs, drawing.scale)
    return drawing.joined(replace(lines, attributes=_stroke_fields(layer, lines, owners)))


def _cut(lines: Array, area: shapely.Geometry) -> Array:
    shapely.prepare(area)
    cut = lines.copy()
    crossing = ~shapely.covers(area, lines)
    cut[crossing] = shapely.intersection(lines[crossing], area)
    return cut
