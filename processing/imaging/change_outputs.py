"""The polygons of a map of change, and its before-and-after page."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import rasterio
import shapely
from PIL import Image, ImageDraw
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.evening import srgb_of
from ...algorithms.registration.sensitivity import SPOT
from ..class_maps.outlining import outline
from ..drawing.drawing import Drawing
from ..framework.messages import tr
from ..framework.options import OutlineOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..georeferencing.grid import Grid, blocks, grown, moved, overlap
from ..raster.chunks import Read
from ..raster.raster import Raster
from ..raster.surveying import reduced
from ..report.html import Section
from ..report.numbers import area_text
from .change import BLOCK, CHANGED, Evened, change_legend

WHOLE, CLOSE, CLOSE_UPS = 1400, 280, 12


def changed_polygons(written: Output, raster: Raster, options: OutlineOptions, compared_area: float) -> Drawing:
    """Of the map that has been `written`, the largest first. What is unchanged has none."""
    grid, legend = raster.area_grid, change_legend()

    def chunks() -> Iterator[tuple[Window, Array, None]]:
        with rasterio.open(written.path) as source:
            for window in blocks(grid.whole):
                yield window, source.read(1, window=window, masked=True).astype(np.int16).filled(-1), None

    sieved = OutlineOptions(smoothing=options.smoothing, min_area=0, regularise=False)
    drawing = outline(chunks(), grid, legend, sieved, raster.workspace, until=0.9)
    polygons = drawing.geometries[drawing.labels == CHANGED]
    polygons = polygons[np.argsort(-shapely.area(polygons), kind="stable")]
    labels = np.zeros(len(polygons), int)
    return replace(drawing, geometries=polygons, labels=labels, legend=[legend[CHANGED]], surveyed_area=compared_area)


def note_sensitivity(least: float | None, grid: Grid, progress: Progress) -> None:
    """Tell what the `least_difference` means."""
    millimetres = 1000 * SPOT * float(np.sqrt(grid.pixel_area))
    size = f"{round(millimetres, 2):g} mm" if grid.scale.unit == "m" else f"{SPOT} px"
    if least is None:
        progress.note(
            "Test spots {size} across were not found reliably, however strong. The pictures are too small or too "
            "unlike, so real changes may be missing from the map.",
            size=size,
        )
    else:
        progress.note(
            "Nine in ten test spots {size} across were found where their colour differed by ΔE {least:g}. A fainter or "
            "smaller change may be missing from the map.",
            size=size,
            least=least,
        )


def _bytes(read: Read, window: Window) -> tuple[Array, Array]:
    lab, valid = read(window)
    return (srgb_of(lab) * 255 + 0.5).clip(0, 255).astype(np.uint8), valid


def _views(dates: Evened, area: Window, polygons: Array, longest: int) -> list[tuple[str, Image.Image]]:
    """Both dates in an area, and the later with `polygons`, which are in pixels. A small area is enlarged."""
    part = replace(dates.raster, area=area)
    (before, factor), (after, _) = (
        reduced(part, partial(_bytes, read), longest, BLOCK) for read in (dates.earlier, dates.later)
    )
    zoom = max(CLOSE / max(before.size), 1)
    size = round(before.width * zoom), round(before.height * zoom)
    before, after = before.resize(size), after.resize(size)
    marked = after.copy()
    pen = ImageDraw.Draw(marked)
    for ring in shapely.get_rings(polygons):
        points = (shapely.get_coordinates(ring) - (area.col_off, area.row_off)) * zoom / factor
        pen.line(points.ravel().tolist(), change_legend()[CHANGED].colour, 2)
    return [(tr("Earlier"), before), (tr("Later"), after), (tr("Later, with the changes outlined"), marked)]


def before_and_after(dates: Evened, drawing: Drawing) -> list[Section]:
    """The whole wall, and its largest changes from close by."""
    raster = dates.raster
    polygons = moved(drawing.geometries, ~raster.grid.transform)
    sections = [Section(tr("Before and after"), pictures=_views(dates, raster.area, polygons, WHOLE))]
    for number, polygon in enumerate(polygons[:CLOSE_UPS], 1):
        around = raster.grid.window_of(drawing.geometries[number - 1 : number])
        area = overlap(grown(around, max(around.width, around.height, 48) // 2), raster.area)
        text = tr(
            "{area} {unit}, at column {x:.0f} and row {y:.0f} of the earlier image.",
            area=area_text(polygon.area * raster.grid.pixel_area),
            unit=raster.grid.scale.area_unit,
            x=polygon.centroid.x,
            y=polygon.centroid.y,
        )
        views = _views(dates, area, np.array([polygon]), CLOSE)
        sections.append(Section(tr("Change {number}", number=number), text, pictures=views))
    return sections
