"""Measuring a colour chart, a panel or any other marked place in a raster."""

from itertools import zip_longest

import numpy as np
import shapely

from ...algorithms.colour.colorimetry import science
from ...algorithms.kernel import Array
from ...algorithms.spectral.chart import Chart, patch_layouts, trimmed_mean
from ..framework.messages import UserError
from ..framework.names import code_in, meaning
from ..framework.options import ChartOptions
from ..georeferencing.grid import Grid, blocks, grown, overlap, spanning
from ..raster.chunks import Read
from ..raster.raster import Raster
from ..spectra.tables import Spectra, read_spectra
from ..vector.image_field import read_parts
from ..vector.rasterize import Rasterizer
from ..vector.samples import Marks, read_marks

Layout = list[tuple[Array, Array]]
"""Each patch's geometries and its spectrum."""


def _mean_under(read: Read, grid: Grid, parts: Array, side: int = 256) -> Array | None:
    """The trimmed mean of the valid pixels under geometries, if there are any. A point takes 5 by 5."""
    parts = np.where(shapely.get_dimensions(parts) == 0, shapely.buffer(parts, 2.49, cap_style="square"), parts)
    left, top, right, bottom = shapely.total_bounds(parts)
    area = overlap(grown(spanning(top, left, bottom, right), 1), grid.whole)
    step = int(shapely.area(parts).sum() // 20_000) + 1
    rasterizer, found = Rasterizer(parts), []
    for window in blocks(area, side) if area else ():
        inside = rasterizer.rasterize(window) >= 0
        if inside.any():
            values, valid = read(window)
            found.append(values[:, inside & valid][:, ::step].astype(float))
    return trimmed_mean(np.concatenate(found, 1)) if any(part.size for part in found) else None


def _parts(layer: str, raster: Raster) -> Array:
    return read_parts(layer, raster.grid, raster.name, raster.workspace.progress.note)


def mean_under_layer(raster: Raster, read: Read, layer: str, side: int) -> Array | None:
    """The trimmed mean of what `read` gives under a layer, in windows of a `side`. None if nothing there is valid."""
    return _mean_under(read, raster.grid, _parts(layer, raster), side)


def _colorchecker() -> Spectra:
    patches = science().SDS_COLOURCHECKERS["BabelColor Average"]
    return Spectra(
        [[name] for name in patches],
        next(iter(patches.values())).wavelengths,
        np.stack([patch.values for patch in patches.values()]),
    )


def _possible_layouts(parts: Array, spectra: Array) -> list[Layout]:
    """Of 24 patches, from their outline or from points on the corner ones."""
    hull = shapely.multipoints(shapely.get_coordinates(parts)).convex_hull
    corners = shapely.get_coordinates(shapely.orient_polygons(hull))[:-1]
    if len(corners) != 4:
        raise UserError(
            "Mark the chart with a polygon of four corners around its patches, or with a point on each corner patch."
        )
    by_columns = spectra.reshape(6, 4, -1).swapaxes(0, 1).reshape(24, -1)  # As many charts' files are ordered.
    return [
        list(zip(patches[:, None], ordered, strict=True))
        for patches in patch_layouts(corners, margin=0.5 if len(parts) == 1 else 0.0)
        for ordered in (spectra, by_columns)
    ]


def _row_called(label: str, table: Spectra) -> int:
    """The first column that has the label decides: an identifier, and not some later column of sizes."""
    columns = zip_longest(*table.names, fillvalue="")
    matches = ([i for i, cell in enumerate(column) if meaning(cell) == meaning(label)] for column in columns)
    named = next(filter(None, matches), [])
    row = named[0] if len(named) == 1 else (code_in(label) or 0) - 1
    if not 0 <= row < len(table.values):
        raise UserError(
            "The chart has no single patch called '{name}'. Label each with its name in the table, or its number "
            "from 1 to {count}.",
            name=label,
            count=len(table.values),
        )
    return row


def _labelled_layout(marks: Marks, table: Spectra) -> Layout:
    return [
        (marks.parts[marks.labels == i], table.values[_row_called(entry.name, table)])
        for i, entry in enumerate(marks.legend)
    ]


def _measured(read: Read, grid: Grid, layout: Layout, wavelengths: Array) -> Chart:
    seen, spectra = [], []
    for parts, spectrum in layout:
        values = _mean_under(read, grid, parts) if len(parts) else None
        if values is not None:
            seen.append(values)
            spectra.append(spectrum)
    return Chart(np.array(seen), wavelengths, np.array(spectra))


def read_chart(raster: Raster, read: Read, options: ChartOptions) -> Chart:
    """The chart as `read` gives it. Patches that it finds invalid are left out."""
    table = read_spectra(options.chart) if options.chart else _colorchecker()
    parts = _parts(options.samples, raster)
    if len(parts) in (1, 4) and len(table.values) == 24:
        layouts = _possible_layouts(parts, table.values)
    else:
        marks = read_marks(options.samples, options.class_field, raster.grid, raster.name, raster.workspace)
        layouts = [_labelled_layout(marks, table)]
    charts = (_measured(read, raster.grid, layout, table.wavelengths) for layout in layouts)
    chart = max(charts, key=lambda chart: chart.likeness)
    if len(chart.seen) < 8:
        raise UserError(
            "Only {count} patches of the chart are marked, in the picture and not overexposed. At least 8 are needed.",
            count=len(chart.seen),
        )
    if chart.likeness < 0.7:
        raise UserError(
            "What is marked does not look like the chart: its light and dark patches are elsewhere. Check the marks "
            "and their labels."
        )
    if lost := len(layouts[0]) - len(chart.seen):
        raster.workspace.progress.note(
            "Patches left out because they are overexposed or on no-data: {count}.", count=lost
        )
    return chart
