"""A layer of traced or drawn lines, added to a drawing of outlines."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.transform import from_bounds
from shapely import affinity

from ...algorithms.kernel import Array
from ..framework.messages import UserError, tr
from ..framework.options import DrawingOptions, RasterOptions
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid, moved
from ..georeferencing.scale import Scale, is_picture_crs
from ..vector.image_field import on_image, placed_parts, read_parts
from ..vector.labels import CODE_FIELDS, NAME_FIELDS, OTHER_PROGRAMS, field_named, read_labels
from ..vector.layer_scale import crs_of, layer_scale
from ..vector.layer_styles import stated_symbols
from ..vector.layers import EmptyLayerError, read_layer, single_parts
from ..vector.legend import LINE, POLYGON, Entry, Legend, Symbol, tidy
from ..vector.legend_files import Damage, read_legend, spelling
from .cad_coordinates import on_map_under
from .drawing import INK, Drawing

AROUND_DAMAGE = 200
"""A wall may be this many times as large as its patches of damage, and have its cracks anywhere."""


def grid_over(drawing: Drawing, enlargement: float = 1) -> Grid:
    """Layers are laid on grids, so this stands for the drawing's place."""
    place = affinity.scale(drawing.frame[0], enlargement, enlargement)
    return Grid(1, 1, from_bounds(*place.bounds, 1, 1), drawing.crs, drawing.scale)


def _read_lines(source: str) -> gpd.GeoDataFrame | None:
    """None for an empty layer, as tracing gives for a picture without lines."""
    try:
        return read_layer(source)
    except EmptyLayerError:
        return None


def _picture_scale(layer: gpd.GeoDataFrame, crs: CRS | None) -> Scale | None:
    """The true scale of lines that are in the very coordinates of a drawing in `crs`, if they state one."""
    own, scale = crs_of(layer), layer_scale(layer)
    is_shared = not own or is_picture_crs(own) or (own == crs and not own.is_geographic)
    return scale if is_shared and scale.unit == "m" and scale.x == scale.y and "metres" not in layer.attrs else None


def scale_with_lines(scale: Scale, crs: CRS | None, source: str | None, workspace: Workspace) -> Scale:
    """An input's scale or, if it has no true one, that of the lines which were traced on the same picture.

    The pictures of a batch share one layer of lines, and need not share a scale.
    """
    if not source or scale.unit == "m" or workspace.in_batch:
        return scale
    layer = _read_lines(source)
    stated = None if layer is None else _picture_scale(layer, crs)
    if stated:
        workspace.progress.note(
            "The input has no true scale, so it takes that of the lines: {size:.6g} m to a unit.", size=stated.x
        )
    return stated or scale


def check_lines(source: str, grid: Grid, image: str, workspace: Workspace) -> None:
    """Refuse, before the work, lines that could not be added after it."""
    if (layer := _read_lines(source)) is not None:
        _placed(layer, source, grid, image, workspace)


def _placed(layer: gpd.GeoDataFrame, source: str, grid: Grid, image: str, workspace: Workspace) -> tuple[Array, Array]:
    """The layer's single lines on the grid's map, and the row of each. Only in a batch may there be none."""
    own = shapely.get_dimensions(layer.geometry.to_numpy()) == LINE
    if not own.any():
        raise UserError("{path} holds no lines. Give 'lines' a layer such as 'Trace lines' writes.", path=source)
    if workspace.in_batch:
        own &= on_image(layer, image)
    parts, owners = placed_parts(layer, own, grid, source, image, workspace.progress.note, workspace.in_batch)
    is_line = shapely.get_dimensions(parts) == LINE
    return moved(parts[is_line], grid.transform), owners[is_line]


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
    is_true = scale.unit == lines.scale.unit == "m" and not _picture_scale(layer, lines.crs)
    stretch = 1 if is_true else lines.scale.x / scale.x
    widths = own.widths[owners] * stretch
    fields = {"width": np.where(widths > 0, widths, np.nan), "inferred": own.inferred[owners]}
    if own.severity_field:
        names, which = own.severities
        fields[severity] = np.array(names, object)[which[owners]]
    return pd.DataFrame(fields)


def _note_other_scale(layer: gpd.GeoDataFrame, drawing: Drawing, workspace: Workspace) -> None:
    stated = _picture_scale(layer, drawing.crs)
    if drawing.scale.unit != "m" and layer_scale(layer).unit == "m":
        workspace.progress.note(
            "The lines have a true scale, but the input has none, so the drawing has none. Give 'pixel_size'."
        )
    elif stated and not np.isclose(stated.x, drawing.scale.x, rtol=1e-3, atol=0):
        workspace.progress.note(
            "The lines were made at {theirs:.6g} m to a unit, and the input is at {ours:.6g} m. The input's scale was "
            "used for both.",
            theirs=stated.x,
            ours=drawing.scale.x,
        )


def _are_new(lines: Array, drawing: Drawing, workspace: Workspace) -> Array:
    """Which of the lines the drawing does not hold yet, as it does if it was combined with them before."""
    held = drawing.geometries[drawing.dimensions == LINE]
    ours, theirs = shapely.STRtree(held).query(lines)
    tolerance = drawing.paper_millimetre(Affine.identity()) / 1000
    is_new = np.ones(len(lines), bool)
    is_new[ours[shapely.equals_exact(lines[ours], held[theirs], tolerance)]] = False
    if not is_new.all():
        workspace.progress.note(
            "Lines that the input already holds were not added again: {count}.", count=np.count_nonzero(~is_new)
        )
    return is_new


def with_lines(drawing: Drawing, options: DrawingOptions, workspace: Workspace, grid: Grid | None = None) -> Drawing:
    """The drawing with the layer `options.lines`, in classes of their own. `grid` is that of its picture, if known."""
    if not options.lines or not (len(drawing.geometries) or drawing.surface):
        return drawing
    grid = grid or grid_over(drawing, AROUND_DAMAGE if drawing.has_symbols else 1)
    image = options.input if isinstance(options, RasterOptions) else ""
    layer = _read_lines(options.lines)
    if layer is None:
        workspace.progress.note(
            "{path} is empty, so no lines were added. If you are still editing it, save it first.", path=options.lines
        )
        return drawing
    layer = on_map_under(layer, drawing)
    parts, owners = _placed(layer, options.lines, grid, image, workspace)
    _note_other_scale(layer, drawing, workspace)
    is_new = _are_new(parts, drawing, workspace)
    parts, owners = parts[is_new], owners[is_new]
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
    return replace(drawing.joined(replace(lines, attributes=attributes)), is_combined=True)


def _cut(lines: Array, area: shapely.Geometry) -> Array:
    shapely.prepare(area)
    cut = lines.copy()
    crossing = ~shapely.covers(area, lines)
    cut[crossing] = shapely.intersection(lines[crossing], area)
    return cut
