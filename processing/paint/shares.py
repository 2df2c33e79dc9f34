"""Maps of shares: the rasters of measurements, and a class map made from them in the same pass."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ..class_maps.outputs import finish
from ..framework.declaration import Results
from ..framework.messages import UserError, tr
from ..framework.options import ShareMapOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..images.cube import Cube
from ..raster.chunks import Chunk, Read
from ..raster.geotiff import new_floats
from ..raster.previews import Preview
from ..report.html import Accuracy, Section
from ..spectra.pigment_names import bilingual
from ..vector.legend import Legend
from ..vector.qml import attach_style, ramp_style
from ..vector.writing import write_layer
from .zonal_statistics import Zones

SHARE_RAMP = {0: "#fff7ec", 0.25: "#fdd49e", 0.5: "#fc8d59", 0.75: "#d7301f", 1: "#7f0000"}


class Measure(NamedTuple):
    """A raster that may be wanted: the names of its bands, their rows among the values, and its style."""

    output: Output | None
    names: list[str]
    rows: slice
    ramp: dict[float, str]


def _picture(shares: Array) -> Image.Image:
    grey = Image.fromarray((255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8))
    picture = ImageOps.colorize(grey, SHARE_RAMP[0], SHARE_RAMP[1], SHARE_RAMP[0.5])
    picture.putalpha(Image.fromarray(np.isfinite(shares)).convert("L"))
    return picture


def _write_averages(output: Output, zones: Zones, measures: Sequence[Measure], progress: Progress) -> None:
    layer = zones.layer.copy()
    columns = {"pixels": zones.counts}
    for measure in measures:
        prefix = "" if measure is measures[0] or len(measure.names) == 1 else "sd_"
        means = zones.means[:, measure.rows].T
        columns |= {prefix + name: values for name, values in zip(measure.names, means, strict=True)}
    for name, values in columns.items():
        taken = {str(column).casefold() for column in layer} | {"fid", "geom"}
        spellings = (name + "_" * n for n in range(99))
        layer[next(spelling for spelling in spellings if spelling.casefold() not in taken)] = values
    write_layer(output, layer, progress)


def map_shares(
    cube: Cube,
    read: Read,
    solve: Callable[[Array], Array],
    measures: Sequence[Measure],
    classify: Callable[[Array], tuple[Array, Array]],
    legend: Legend,
    how: str,
    options: ShareMapOptions,
) -> Results:
    """`solve` takes the spectra (bands, n) that `read` gives to values (rows, n). The first measure is the shares.

    From those values, `classify` gives label and confidence.
    """
    if bool(options.zones) != bool(options.averages):
        raise UserError(
            "'zones' and 'averages' go together. Give both the polygons to average over, and the layer to write the "
            "averages to."
        )
    raster, grid = cube.raster, cube.raster.area_grid
    progress = raster.workspace.progress
    pigments = measures[0].names
    depth = max(measure.rows.stop for measure in measures)
    zones = Zones(options.zones, raster, depth) if options.zones else None
    previews = [Preview(grid.shape, 700, np.float32) for _ in pigments]
    pictures: list[tuple[str, Image.Image]] = []
    answered = total = 0

    def solved(chunk: Chunk) -> tuple[Array, Array, Labelling]:
        bands = chunk.values[:, *chunk.core]
        valid = chunk.valid[chunk.core] & chunk.wanted
        values = np.full((depth, *valid.shape), np.nan, np.float32)
        if valid.all():
            values[:] = solve(bands.reshape(len(bands), -1))[:depth].reshape(values.shape)
        elif valid.any():
            values[:, valid] = solve(bands[:, valid])[:depth]
        labels, confidence = classify(values)
        percents = (100 * np.nan_to_num(confidence) + 0.5).astype(np.uint8)
        return values, valid, Labelling(np.where(valid, labels, -1).astype(np.int16), percents)

    def chunks() -> Iterator[tuple[Window, Labelling]]:
        nonlocal answered, total
        with ExitStack() as stack:
            writers = [
                (stack.enter_context(new_floats(output, grid, names)), rows)
                for output, names, rows, _ in measures
                if output
            ]
            # Products of matrices round by their sizes, which can tip a choice of pigments. So the blocks are fixed.
            for window, (values, valid, labelling) in raster.map_chunks(solved, read, block=cube.side):
                known = np.isfinite(values[0])
                for write, rows in writers:
                    write(window, values[rows], valid)
                for preview, shares in zip(previews, values, strict=False):
                    preview.add(window, shares)
                if zones:
                    zones.add(window, values, known)
                answered += int(known.sum())
                total += int(valid.sum())
                yield window, labelling
        # The report is written as soon as the last chunk has gone by, and must have this note and these pictures.
        if answered < total:
            progress.note(
                "{share:.1%} of the pixels are like no mixture that is known, and have no concentration.",
                share=1 - answered / total,
            )
        if options.report:
            pictures.extend(zip(map(bilingual, pigments), (_picture(one.values) for one in previews), strict=True))

    section = Section(
        tr("Shares"),
        tr("Pale means none of the pigment, and dark red means nothing but that pigment."),
        pictures=pictures,
    )
    results = finish(cube, chunks(), legend, Accuracy(how, None, legend), options.class_map, options, [section])
    for measure in measures:
        if measure.output:
            attach_style(measure.output, ramp_style(measure.ramp))
    if zones and options.averages:
        _write_averages(options.averages, zones, measures, progress)
    return {**results, "pigments": pigments, "answered": answered / total}
