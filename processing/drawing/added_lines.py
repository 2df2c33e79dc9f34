"""A layer of traced or drawn lines, added to a drawing of outlines."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio.transform import from_bounds
from shapely import affinity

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
from ..vector.legend import LINE, POLYGON, Entry, Legend, Symbol, tidy
from ..vector.legend_files import Damage, read_legend, spelling
from .drawing import INK, Drawing

AROUND_DAMAGE = 200
"""A wall may be this many times as large as its patches of damage, and have its cracks anywhere."""


def grid_over(drawing: Drawing, enlargement: float = 1) -> Grid:
    """Layers are laid on grids, so this stands for the drawing's place."""
    place = affinity.scale(drawing.frame[0], enlargement, enlargement)
    return Grid(1, 1, from_bounds(*place.bounds, 1, 1), drawing.crs, drawing.scale)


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


def _in_keeping(entry: Entry, drawing: Drawing, kinds: dict[str, Damage]) -> Entry:
    """Cracks get the legend's symbol, and painted lines stay as they are. Among fills, lines are plain."""
    if kind := kinds.get(spelling(entry.name)):
        return entry._replace(colour=kind.colour, symbol=kind.symbol)
    if entry.drawn_as.pattern and not drawing.has_symbols:
        return entry._replace(symbol=Symbol(entry.drawn_as.line_weight))
    return entry


def _stroke_fields(layer: gpd.GeoDataFrame, lines: Drawing, owners: Array, severity: str) -> pd.DataFrame:
    """`width`, `inferred` and any `severity`. The lines may have been traced before the picture had its true scale."""
    scale = layer_scale(layer)
    own = Drawing(layer.geometry.to_numpy(), np.zeros(len(layer), int), [], None, scale, pd.DataFrame(layer))
    stretch = 1 if scale.unit == lines.scale.unit == "m" else lines.scale.x / scale.x
    widths = own.widths[owners] * stretch
    fields = {"width": np.where(widths > 0, widths, np.nan), "inferred": own.inferred[owners]}
    if own.severity_field:
        names, which = own.severities
        fields[severity] = np.array(names, object)[which[owners]]
    return pd.DataFrame(fields)


def with_lines(drawing: Drawing, options: DrawingOptions, workspace: Workspace, grid: Grid | None = None) -> Drawing:
    """The drawing with the layer `options.lines`, in classes of their own. `grid` is that of its picture, if known."""
    if not options.lines or not (len(drawing.geometries) or drawing.surface):
        return drawing
    grid = grid or grid_over(drawing, AROUND_DAMAGE if drawing.has_symbols else 1)
    image = options.input if isinstance(options, RasterOptions) else ""
    layer, parts, owners = placed_lines(options.lines, grid, image, workspace)
    for area in _wanted_areas(drawing, options, grid, workspace):
        parts, index = single_parts(_cut(parts, shapely.union_all(area)))
        is_line = shapely.get_dimensions(parts) == LINE
        parts, owners = parts[is_line], owners[index[is_line]]
    legend, labels = _classes(layer, options.lines)
    used, labels = np.unique(labels[owners], return_inverse=True)
    kinds = read_legend(options.legend) if options.legend and drawing.has_symbols else {}
    legend = [_in_keeping(legend[label], drawing, kinds) for label in used]
    lines = Drawing(parts, labels, legend, drawing.crs, drawing.scale)
    attributes = _stroke_fields(layer, lines, owners, drawing.severity_field or "severity")
    return drawing.joined(replace(lines, attributes=attributes))


def _cut(lines: Array, area: shapely.Geometry) -> Array:
    shapely.prepare(area)
    cut = lines.copy()
    crossing = ~shapely.covers(area, lines)
    cut[crossing] = shapely.intersection(lines[crossing], area)
    return cut
