"""The polygons of a map of change, and its before-and-after page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import rasterio
import shapely
from PIL import Image, ImageDraw
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.sensitivity import SPOT
from ..class_maps.kinds import outline_of
from ..class_maps.outlining import outline
from ..drawing.drawing import Drawing
from ..framework.messages import tr
from ..framework.options import OutlineOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..georeferencing.grid import Grid, blocks, grown, moved, overlap
from ..raster.previews import Preview
from ..raster.raster import Raster
from ..raster.surveying import reduced
from ..report.html import Section
from ..report.numbers import area_text
from .change import BLOCK, CHANGED, Evened, change_legend
from .two_dates import srgb_bytes

WHOLE, CLOSE, CLOSE_UPS = 1400, 280, 12


def new_previews(raster: Raster) -> list[Preview]:
    """For small copies of the earlier and the later date, with the four bytes of RGBA in each value."""
    return [Preview(raster.area_grid.shape, WHOLE, np.int32) for _ in range(2)]


def changed_polygons(written: Output, raster: Raster, options: OutlineOptions, compared_area: float) -> Drawing:
    """Of the map that has been `written`, the largest first. What is unchanged has none."""
    grid, legend = raster.area_grid, change_legend()

    def chunks() -> Iterator[tuple[Window, Array, None]]:
        with rasterio.open(written.path) as source:
            for window in blocks(grid.whole):
                yield window, source.read(1, window=window, masked=True).astype(np.int16).filled(-1), None

    sieved = OutlineOptions(smoothing=options.smoothing, min_area=0, regularise=False)
    drawing, _ = outline(chunks(), grid, legend, sieved, raster.workspace, until=0.9)
    drawing = replace(drawing, surface=outline_of(drawing))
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


def _close_up(dates: Evened, area: Window) -> tuple[list[Image.Image], int]:
    """Both dates in an area, and the factor by which they were reduced."""
    part = replace(dates.raster, area=area)
    found = [reduced(part, partial(srgb_bytes, read), CLOSE, BLOCK) for read in (dates.earlier, dates.later)]
    return [image for image, _ in found], found[0][1]


def _views(images: list[Image.Image], factor: int, area: Window, polygons: Array) -> list[tuple[str, Image.Image]]:
    """Both dates of an area, and the later with `polygons`, which are in pixels. Small images are enlarged."""
    zoom = max(CLOSE / max(images[0].size), 1)
    before, after = (image.resize((round(image.width * zoom), round(image.height * zoom))) for image in images)
    marked = after.copy()
    pen = ImageDraw.Draw(marked)
    for ring in shapely.get_rings(polygons):
        points = (shapely.get_coordinates(ring) - (area.col_off, area.row_off)) * zoom / factor
        pen.line(points.ravel().tolist(), change_legend()[CHANGED].colour, 2)
    return [(tr("Earlier"), before), (tr("Later"), after), (tr("Later, with the changes outlined"), marked)]


def before_and_after(dates: Evened, previews: Sequence[Preview], drawing: Drawing) -> list[Section]:
    """The whole wall, and its largest changes from close by."""
    raster = dates.raster
    polygons = moved(drawing.geometries, ~raster.grid.transform)
    whole = [Image.fromarray(preview.values[..., None].view(np.uint8)) for preview in previews]
    sections = [Section(tr("Before and after"), pictures=_views(whole, previews[0].step, raster.area, polygons))]
    for number, polygon in enumerate(polygons[:CLOSE_UPS], 1):
        around = raster.grid.window_of(drawing.geometries[number - 1 : number])
        around = around or raster.area  # A polygon always lies on the raster.
        area = overlap(grown(around, max(around.width, around.height, 48) // 2), raster.area)
        text = tr(
            "{area} {unit}, at column {x:.0f} and row {y:.0f} of the earlier image.",
            area=area_text(polygon.area * raster.grid.pixel_area),
            unit=raster.grid.scale.area_unit,
            x=polygon.centroid.x,
            y=polygon.centroid.y,
        )
        views = _views(*_close_up(dates, area), area, np.array([polygon]))
        sections.append(Section(tr("Change {number}", number=number), text, pictures=views))
    return sections
