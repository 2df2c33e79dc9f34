"""Finishing a class map: raster, confidence, polygons, CAD drawing, area table and report."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from PIL import Image

from ...algorithms.kernel import Array
from ..drawing.formats import check_format, write_drawing
from ..framework.job import Job
from ..georeferencing.grid import Grid
from ..images.cube import Cube
from ..images.picture import Picture
from ..raster.geotiff import code_table, new_class_raster, new_raster
from ..raster.previews import Preview
from ..raster.surveying import empty
from ..report.html import Accuracy, Section, write_report
from ..tables.writing import write_table
from ..vector.legend import Legend
from ..vector.qml import attach_style, ramp_style
from .corrections import read_corrections
from .outlining import Cell, check_min_area, outline
from .revising import revised
from .stored_map import Chunks

PREVIEW = 2000


def check_outputs(job: Job, picture: Picture | Cube) -> None:
    """Refuse, before any training, settings with which the map could not be finished."""
    check_format(job, "dxf", picture.raster.grid.scale)
    check_min_area(job)


def _written(
    job: Job,
    cells: Chunks,
    picture: Picture | Cube,
    legend: Legend,
    counts: Array,
    sure: Array,
    preview: Preview,
    name: str,
) -> Iterator[Cell]:
    """Write each cell, add it to `counts`, to the summed confidence `sure` and to the `preview`, and pass it on."""
    grid, codes = picture.raster.area_grid, code_table(legend)
    with ExitStack() as stack:
        classes = job.values[name] and stack.enter_context(new_class_raster(job, name, grid, legend))
        sureness = job.values.get("confidence") and stack.enter_context(
            new_raster(job, job.confidence, grid, 1, np.float32, nodata=np.nan, zlevel=1)
        )
        for window, (labels, confidence, coverage) in cells:
            if classes:
                classes.write(codes.take(labels)[None], window=window)
            if sureness:
                sureness.write(np.where(labels < 0, np.nan, confidence / np.float32(100))[None], window=window)
            counts += np.bincount(labels.ravel() + 1, minlength=len(legend) + 1)[1:]
            sure += (confidence * (labels >= 0)).sum(dtype=np.uint32)
            preview.add(window, labels)
            yield window, labels, coverage
    if not counts.any():
        raise empty(picture.raster)
    if sureness:
        attach_style(job, "confidence", ramp_style({0: "#67000d", 0.5: "#ef3b2c", 0.8: "#fcbba1", 1: "#ffffff"}))


def _area_rows(legend: Legend, counts: Array, grid: Grid) -> list[dict[str, Any]]:
    return [
        {
            "class": code,
            "name": name,
            "colour": colour,
            "pixels": count,
            "area": count * grid.pixel_area,
            "share": count / int(counts.sum()),
        }
        for (code, name, colour), count in zip(legend, counts.tolist(), strict=True)
    ]


def map_image(preview: Array, legend: Legend) -> Image.Image:
    """Labels in their colours."""
    colours = np.array([*((*entry.rgb, 255) for entry in legend), (0, 0, 0, 0)], np.uint8)
    if len(colours) > 256:
        return Image.fromarray(colours[preview])
    image = Image.fromarray((preview % len(colours)).astype(np.uint8))
    image.putpalette(colours.tobytes(), "RGBA")
    return image


def finish(
    job: Job,
    picture: Picture | Cube,
    cells: Chunks,
    legend: Legend,
    accuracy: Accuracy | None,
    name: str = "output",
    sections: Sequence[Section] = (),
    **tables: Any,
) -> dict[str, Any]:
    """Write the outputs of `CLASS_MAP` that the job asks for, in one pass over the cells, and give the results.

    `name` is the parameter of the class raster, and `tables` go into the report and the results.
    """
    grid, results = picture.raster.area_grid, accuracy.results() if accuracy else {}
    if job.learn_only:
        if job.report:
            write_report(job, accuracy, sections=sections)
        return results
    corrections = read_corrections(job, picture.raster, legend) if job.values.get("corrections") else None
    legend = corrections.legend if corrections else legend
    is_shown = any(job.values[output] for output in (name, "polygons", "dxf", "areas", "report"))
    cells = revised(job, cells, grid, legend, corrections, job.min_area if is_shown else 0)
    job.stack.callback(cells.close)  # type: ignore[attr-defined]
    counts, preview = np.zeros(len(legend), np.int64), Preview(grid.shape, PREVIEW)
    job.stage("Mapping", max(0.75, job.reached + 0.05))
    written = _written(job, cells, picture, legend, counts, sure := np.zeros(1), preview, name)
    job.stack.callback(written.close)  # type: ignore[attr-defined]
    if drawn := [output for output in ("polygons", "dxf") if job.values[output]]:
        drawing = outline(job, written, grid, legend, 0.85, sieved=True)
        job.stage("Writing the outlines", 0.95)
        for output in drawn:
            write_drawing(job, output, drawing)
        results["polygon_count"] = len(drawing.polygons)
    else:
        deque(written, 0)
    areas = {"classes": (rows := _area_rows(legend, counts, grid)), "area_unit": grid.scale.area_unit, **tables}
    if job.areas:
        write_table(job.areas, [*rows[0], "unit"], ([*row.values(), grid.scale.area_unit] for row in rows))
    if job.report and accuracy:
        job.stage("Writing the report", 1)
        write_report(
            job,
            accuracy,
            {"Photograph": picture.reduced(job, PREVIEW)[0], "Class map": map_image(preview.values, legend)},
            sections=sections,
            **areas,
        )
    if "confidence" in job.values:
        results["mean_confidence"] = float(sure[0] / counts.sum() / 100)
    return {"class_count": len(legend), **results, **areas}
