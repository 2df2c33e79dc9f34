"""Finishing a class map: raster, confidence, polygons, CAD drawing, sheet, area table and report."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from importlib import import_module
from typing import Any

import numpy as np
from PIL import Image
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ..drawing.formats import check_drawings, write_drawing, write_features
from ..framework.declaration import Results
from ..framework.options import ClassMapOptions, MapOptions, OutlineOptions, ShareMapOptions
from ..framework.output import Output
from ..georeferencing.grid import Grid
from ..images.cube import Cube
from ..images.picture import Picture
from ..raster.geotiff import code_table, new_class_raster, new_raster
from ..raster.previews import Preview
from ..raster.raster import Raster
from ..raster.surveying import empty
from ..report.area_table import write_areas
from ..report.html import Accuracy, Section, write_report
from ..vector.legend import Legend
from ..vector.qml import attach_style, ramp_style
from .borders import Borders
from .corrections import read_corrections
from .kinds import by_kind, is_condition_legend
from .outlining import check_outlines, stored_outline
from .revising import revised
from .stored_map import Chunks

PREVIEW = 2000


def _drawings(options: MapOptions) -> list[Output]:
    return [output for output in (options.dxf, options.sheet) if output]


def check_outputs(options: MapOptions, image: Picture | Cube) -> None:
    """Refuse, before any training, settings with which the map could not be finished."""
    check_drawings(_drawings(options), options, image)
    check_outlines(options)


class _Tally:
    """Each class's pixels, their summed confidence and a small copy of the map, gathered as its chunks go by."""

    def __init__(self, grid: Grid, legend: Legend) -> None:
        self.grid = grid
        self.legend = legend
        self.counts = np.zeros(len(legend), np.int64)
        self.percents = 0
        self.borders = Borders(grid.shape)
        self.preview = Preview(grid.shape, PREVIEW)

    def add(self, window: Window, chunk: Labelling) -> None:
        self.counts += np.bincount(chunk.labels.ravel() + 1, minlength=len(self.legend) + 1)[1:]
        self.percents += int((chunk.confidence * (chunk.labels >= 0)).sum(1, np.uint32).sum())
        self.preview.add(window, chunk.labels)
        self.borders.add(window, chunk.labels)

    def mean_confidence(self) -> float:
        return self.percents / int(self.counts.sum()) / 100

    def area_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "class": entry.code,
                "name": entry.name,
                "colour": entry.colour,
                "pixels": count,
                "area": count * self.grid.pixel_area,
                "share": count / int(self.counts.sum()),
            }
            for entry, count in zip(self.legend, self.counts.tolist(), strict=True)
        ]


def _written(
    chunks: Chunks, raster: Raster, tally: _Tally, classes: Output | None, confidence: Output | None
) -> Generator[tuple[Window, Labelling]]:
    """Write each chunk to those of the two rasters that are wanted, add it to the `tally`, and pass it on."""
    grid = raster.area_grid
    codes = code_table(tally.legend)
    with ExitStack() as stack:
        class_file = classes and stack.enter_context(new_class_raster(classes, grid, tally.legend))
        confidence_file = confidence and stack.enter_context(
            new_raster(confidence, grid, 1, np.float32, nodata=np.nan, zlevel=1)
        )
        for window, chunk in chunks:
            if class_file:
                class_file.write(codes.take(chunk.labels)[None], window=window)
            if confidence_file:
                shares = np.where(chunk.labels < 0, np.nan, chunk.confidence / np.float32(100))
                confidence_file.write(shares[None], window=window)
            tally.add(window, chunk)
            yield window, chunk
    if not tally.counts.any():
        raise empty(raster)
    if confidence:
        attach_style(confidence, ramp_style({0: "#67000d", 0.5: "#ef3b2c", 0.8: "#fcbba1", 1: "#ffffff"}))


def map_image(preview: Array, legend: Legend) -> Image.Image:
    """Labels in their colours."""
    colours = np.array([*((*entry.rgb, 255) for entry in legend), (0, 0, 0, 0)], np.uint8)
    if len(colours) > 256:
        return Image.fromarray(colours[preview])
    image = Image.fromarray((preview % len(colours)).astype(np.uint8))
    image.putpalette(colours.tobytes(), "RGBA")
    return image


def finish(
    image: Picture | Cube,
    chunks: Chunks,
    legend: Legend,
    accuracy: Accuracy | None,
    output: Output | None,
    options: MapOptions,
    sections: Sequence[Section] = (),
    **tables: Any,
) -> Results:
    """Write the class raster `output` and those of the `options`, in one pass over the chunks, and give the results.

    The chunks come in reading order, and their size changes nothing. `tables` go into the report and the results.
    """
    raster = image.raster
    grid = raster.area_grid
    workspace = raster.workspace
    progress = workspace.progress
    results: Results = {}

    mapped = len(legend)
    corrections = read_corrections(options, raster, legend)
    legend = corrections.legend if corrections else legend
    drawings = _drawings(options)
    drawn = options.polygons or drawings
    is_shown = output or drawn or options.areas or options.report
    min_area = options.min_area if is_shown else 0
    tally = _Tally(grid, legend)
    if options.dxf:  # It takes as long as mapping a small picture does, which leaves Python itself idle.
        workspace.pool.submit(import_module, "ezdxf")
    progress.stage("Mapping", max(0.75, progress.reached + 0.05))
    with (
        closing(revised(chunks, grid, legend, corrections, min_area, options.smoothing, workspace)) as final,
        closing(_written(final, raster, tally, output, options.confidence)) as written,
    ):
        if drawn:
            sieved = OutlineOptions(smoothing=options.smoothing, min_area=0, regularise=options.regularise)
            labels = ((window, chunk.labels, chunk.coverage) for window, chunk in written)
            drawing, departure = stored_outline(labels, grid, legend, sieved, workspace, until=0.85)
            results |= departure
            if is_condition_legend(legend):
                drawing = by_kind(drawing.loaded(), int(tally.counts.sum()) * grid.pixel_area)
            progress.stage("Writing the outlines", 0.95)
            if options.polygons:
                write_features(options.polygons, drawing, workspace)
            if drawings:
                write_drawing(drawings, drawing, options, workspace, image)
            results["polygon_count"] = drawing.polygon_count
        else:
            deque(written, 0)

    if accuracy:
        accuracy = accuracy.over_map(tally.counts[:mapped], tally.borders.pairs / tally.counts.sum())
        results |= accuracy.results()
    rows = tally.area_rows()
    tables = {"classes": rows, "area_unit": grid.scale.area_unit, **tables}
    if options.areas:
        write_areas(options.areas.path, [row | {"unit": grid.scale.area_unit} for row in rows])
    if options.report and accuracy:
        progress.stage("Writing the report", 1)
        pictures = {"Photograph": image.reduced(PREVIEW)[0], "Class map": map_image(tally.preview.values, legend)}
        write_report(options.report, accuracy, pictures, sections=sections, **tables)
    if isinstance(options, ClassMapOptions | ShareMapOptions):  # The others are measured, and have no confidence.
        results["mean_confidence"] = tally.mean_confidence()
    return {"class_count": len(legend), **results, **tables}
