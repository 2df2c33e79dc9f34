"""Maps of shares: the rasters of measurements, and a class map made from them in the same pass."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ..class_maps.outputs import finish
from ..framework.job import Job
from ..framework.messages import UserError, tr
from ..images.cube import Cube
from ..raster.geotiff import new_floats
from ..raster.previews import Preview
from ..raster.raster import Read
from ..report.html import Accuracy, Section
from ..spectra.pigment_names import bilingual
from ..vector.legend import Legend
from ..vector.qml import attach_style, ramp_style
from ..vector.writing import write_layer
from .zonal_statistics import Zones

SHARE_RAMP = {0: "#fff7ec", 0.25: "#fdd49e", 0.5: "#fc8d59", 0.75: "#d7301f", 1: "#7f0000"}


class Measure(NamedTuple):
    """An output raster: its parameter, the names of its bands, their rows among the values, and its style."""

    parameter: str
    names: list[str]
    rows: slice
    ramp: dict[float, str]


def _picture(shares: Array) -> Image.Image:
    grey = Image.fromarray((255 * np.nan_to_num(shares).clip(0, 1)).astype(np.uint8))
    picture = ImageOps.colorize(grey, SHARE_RAMP[0], SHARE_RAMP[1], SHARE_RAMP[0.5])
    picture.putalpha(Image.fromarray(np.isfinite(shares)).convert("L"))
    return picture


def _write_averages(job: Job, zones: Zones, measures: Sequence[Measure]) -> None:
    layer, means = (
        zones.layer.rename(columns={name: f"{name}_" for name in zones.layer if name.lower() == "fid"}),
        zones.means,
    )
    columns = {"pixels": zones.counts}
    for measure in measures:
        prefix = "" if measure.parameter == "output" or len(measure.names) == 1 else "sd_"
        columns |= {prefix + name: values for name, values in zip(measure.names, means[:, measure.rows].T, strict=True)}
    for name, values in columns.items():
        taken = {str(column).casefold() for column in layer} | {"fid", "geom"}
        layer[next(tried for n in range(99) if (tried := name + "_" * n).casefold() not in taken)] = values
    write_layer(job, "averages", layer)


def map_shares(
    job: Job,
    cube: Cube,
    read: Read,
    solve: Callable[[Array], Array],
    measures: Sequence[Measure],
    classify: Callable[[Array], tuple[Array, Array]],
    legend: Legend,
    how: str,
) -> dict[str, Any]:
    """`solve` takes the spectra (bands, n) that `read` gives to values (rows, n), shares first.

    From those, `classify` gives label and confidence.
    """
    if bool(job.zones) != bool(job.averages):
        raise UserError("'zones' and 'averages' go together: the polygons, and the layer to write for them.")
    grid, depth, pigments = cube.raster.area_grid, max(measure.rows.stop for measure in measures), measures[0].names
    zones, counts = (
        job.zones and Zones(job.zones, cube.raster.grid, depth, cube.raster.area, job.input, job.note),
        np.zeros(2, int),
    )
    previews, pictures = [Preview(grid.shape, 700, np.float32) for _ in pigments], list[tuple[str, Image.Image]]()

    def solved(window: Window) -> tuple[Array, Array, Labelling]:
        bands, valid = read(window)
        valid = valid & cube.raster.wanted(window)
        values = np.full((depth, *valid.shape), np.nan, np.float32)
        if valid.all():
            values[:] = solve(bands.reshape(len(bands), -1))[:depth].reshape(values.shape)
        elif valid.any():
            values[:, valid] = solve(bands[:, valid])[:depth]
        labels, confidence = classify(values)
        return (
            values,
            valid,
            Labelling(
                np.where(valid, labels, -1).astype(np.int16), (100 * np.nan_to_num(confidence) + 0.5).astype(np.uint8)
            ),
        )

    def cells() -> Iterator[tuple[Window, Labelling]]:
        with ExitStack() as stack:
            asked = [measure for measure in measures if job.values[measure.parameter]]
            writers = [
                stack.enter_context(new_floats(job, getattr(job, measure.parameter), grid, measure.names))
                for measure in asked
            ]
            for window, (values, valid, labelling) in cube.raster.map(job, solved, cube.side):
                answered = np.isfinite(values[0])
                for measure, write in zip(asked, writers, strict=True):
                    write(window, values[measure.rows], valid)
                for preview, shares in zip(previews, values, strict=False):
                    preview.add(window, shares)
                if zones:
                    zones.add(window, values, answered)
                counts[:] += valid.sum(), answered.sum()
                yield window, labelling
        if counts[1] < counts[0]:
            job.note(
                "{share:.1%} of the pixels are no mixture of these pigments, and have no concentration.",
                share=1 - counts[1] / counts[0],
            )
        for measure in asked:
            attach_style(job, measure.parameter, ramp_style(measure.ramp))
        if job.report:
            pictures.extend(
                (bilingual(name), _picture(preview.values)) for name, preview in zip(pigments, previews, strict=True)
            )

    section = Section(tr("Shares"), tr("From pale, for none, to dark red, for all."), pictures=pictures)
    results = finish(job, cube, cells(), legend, Accuracy(how, None, legend), "class_map", [section])
    if zones:
        _write_averages(job, zones, measures)
    return {**results, "pigments": pigments, "answered": float(counts[1] / counts[0])}
