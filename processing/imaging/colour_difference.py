"""Colour differences from a reference, and their grades."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyogrio
from pyogrio.errors import DataSourceError
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.colour.difference import GRADE_BREAKS, delta_e, grade_of
from ...algorithms.kernel import Array
from ..framework.declaration import InMemory
from ..framework.messages import UserError, later, tr
from ..framework.options import LightOptions, RasterOptions
from ..framework.output import Output
from ..images.colours import PLANES, Colours, as_colours, comparable
from ..images.opening import open_source
from ..raster.chunks import Chunk, Read
from ..raster.geotiff import new_floats
from ..vector.legend import Entry, Legend
from ..vector.qml import attach_style, ramp_style
from ..vector.sources import literal
from .chart import mean_under_layer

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


def is_layer(source: str) -> bool:
    """Whether a reference is a vector layer, and not an image."""
    if isinstance(source, InMemory):
        return type(source.data).__name__ == "GeoDataFrame"
    path = source.split("|")[0]
    try:
        return path.lower().endswith(".json") or any(kind for _, kind in pyogrio.list_layers(literal(path)))
    except DataSourceError:
        return False


@dataclass
class Comparison:
    """The input's colours, and their reference: one Lab colour, or an earlier image and how far it was moved."""

    colours: Colours
    reference: Array | Read
    moved: float | None = None
    _total: float = field(default=0.0, init=False)
    _count: int = field(default=0, init=False)

    def graded(self, output: Output, formula: str) -> Generator[tuple[Window, Labelling], None, None]:
        """Write ΔE by a `formula`, and give the grades chunk by chunk."""
        raster, reference = self.colours.source.raster, self.reference

        def measure(chunk: Chunk) -> tuple[Array, Array]:
            before, known = reference(chunk.window) if callable(reference) else (reference, True)
            found = delta_e(before, chunk.values, formula)
            return found, np.where(chunk.valid & known & chunk.wanted, grade_of(found), np.int16(-1))

        with new_floats(output, raster.area_grid, [f"Delta E {formula}"]) as write:
            for window, (found, labels) in raster.map_chunks(measure, self.colours.read, bands=PLANES):
                valid = labels >= 0
                write(window, found[None], valid)
                self._total += float(found.sum(where=valid, dtype=float))
                self._count += int(np.count_nonzero(valid))
                yield window, Labelling(labels, np.zeros(labels.shape, np.uint8))
        attach_style(output, ramp_style(dict(zip((0, *GRADE_BREAKS), _GRADES.values(), strict=True))))

    def results(self) -> dict[str, Any]:
        """Once all is `graded`."""
        return {
            "mean_difference": self._total / self._count,
            "largest_shift": self.moved,
            "reference_lab": None if callable(self.reference) else self.reference.tolist(),
        }


def with_sound_surface(colours: Colours, layer: str) -> Comparison:
    """Against the image's own colour under a layer."""
    sound = mean_under_layer(colours.source.raster, colours.read, layer, colours.side)
    if sound is None:
        raise UserError("All of {path} is on no-data.", path=layer)
    return Comparison(colours, sound)


def with_earlier(colours: Colours, name: str, light: LightOptions, options: RasterOptions, align: bool) -> Comparison:
    """Against an earlier image. The input's `options` overrule it only if it states no wavelengths."""
    from .two_dates import laid_on

    raster = open_source(name, colours.source.raster.workspace, wavelengths=options.wavelengths)
    earlier = as_colours(raster, light, options if raster.header.wavelengths is None else None)
    colours, earlier = comparable(colours, earlier)
    return Comparison(colours, *laid_on(colours, earlier, align))
