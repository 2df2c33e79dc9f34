"""Colour differences from a reference, and their grades."""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np
import pyogrio
from pyogrio.errors import DataSourceError
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.colour.difference import GRADE_BREAKS, delta_e
from ...algorithms.kernel import Array
from ..framework.job import Job
from ..framework.messages import UserError, later, tr
from ..images.colours import Colours, comparable, open_colours
from ..raster.geotiff import new_floats
from ..raster.raster import Read
from ..vector.image_field import read_parts
from ..vector.legend import Entry, Legend
from ..vector.qml import attach_style, ramp_style
from ..vector.sources import literal
from ..vector.typed import typed_lab
from .chart import typical

_GRADES = {
    later("trace (0-0.5)"): "#ffffe5",
    later("slight (0.5-1.5)"): "#fee391",
    later("noticeable (1.5-3)"): "#feb24c",
    later("appreciable (3-6)"): "#fc6a32",
    later("large (6-12)"): "#d41020",
    later("very large (over 12)"): "#67001f",
}


def grades() -> Legend:
    """The six classes of ΔE."""
    return [Entry(code, tr(name), colour) for code, (name, colour) in enumerate(_GRADES.items(), 1)]


def _is_layer(source: str) -> bool:
    path = source.split("|")[0]
    try:
        return path.lower().endswith(".json") or any(kind for _, kind in pyogrio.list_layers(literal(path)))
    except DataSourceError:
        return False


class Comparison(NamedTuple):
    """The input's colours, and their reference: one Lab colour, or an earlier image and how far it was moved."""

    colours: Colours
    reference: Array | Read
    moved: float | None = None


def read_reference(job: Job, colours: Colours) -> Comparison:
    """From the job's `reference` or `reference_lab`."""
    if bool(job.reference) == bool(job.reference_lab):
        raise UserError("Give one reference: a layer that marks sound surface, an earlier image, or 'reference_lab'.")
    if job.reference_lab:
        return Comparison(colours, typed_lab(job, "reference_lab"))
    if not _is_layer(job.reference):
        from .two_dates import laid_on

        colours, earlier = comparable(job, colours, open_colours(job, "reference"))
        return Comparison(colours, *laid_on(job, colours, earlier, job.align))
    grid = colours.source.raster.grid
    sound = typical(colours.read, grid, read_parts(job.reference, grid, job.input, job.note), colours.side)
    if sound is None:
        raise UserError("All of {path} is on no-data.", path=job.reference)
    return Comparison(colours, sound)


def graded(
    job: Job, colours: Colours, reference: Array | Read, totals: Array
) -> Generator[tuple[Window, Labelling], None, None]:
    """Write ΔE to the job's `output`, add its sum and count to `totals`, and give the grades cell by cell."""
    raster = colours.source.raster

    def measure(window: Window) -> tuple[Array, Array]:
        lab, valid = colours.read(window)
        before, known = reference(window) if callable(reference) else (reference, True)
        found, labels = delta_e(before, lab, job.formula), np.zeros(valid.shape, np.int16)
        for least in GRADE_BREAKS:
            labels += found >= least
        return found, np.where(valid & known & raster.wanted(window), labels, np.int16(-1))

    with new_floats(job, job.output, raster.area_grid, [f"Delta E {job.formula}"]) as write:
        for window, (found, labels) in raster.map(job, measure, colours.side):
            write(window, found[None], valid := labels >= 0)
            totals += found.sum(where=valid, dtype=float), np.count_nonzero(valid)
            yield window, Labelling(labels, np.zeros(labels.shape, np.uint8))
    attach_style(job, "output", ramp_style(dict(zip((0, *GRADE_BREAKS), _GRADES.values(), strict=True))))
