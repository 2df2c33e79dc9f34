"""The map of one view, as the workbench shows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import RasterOptions
from ..preview.options import ViewOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output

_DRAFT_PIXELS, _MOST_EXACT, _REDUCED_PIXELS = 150_000, 12_000_000, 2_000_000


class _Options(ViewOptions):
    extent: tuple[float, float, float, float] | None = changed(RasterOptions.extent, advanced=False)
    draft: bool = parameter(
        Kind.SWITCH,
        "Quick draft",
        "It is coarse, learns from a part of each stroke, and never waits for the network.",
        False,
    )
    doubts: int = parameter(Kind.INTEGER, "Number of doubtful places to list", "", 0, least=0, most=1000, advanced=True)
    output: Output = shared.raster_output("Preview", "The class map of the extent.")


@tool("Preview a map", shared.CHECKING, _Options, class_count="Classes")
def preview_map(options: _Options, job: Job) -> Results:
    """Map one part of a photograph quickly, to see what the samples and corrections will give.

    An extent of up to 12 megapixels gets the very pixels that a run on the whole photograph gives. A larger one is
    shown at a lower resolution. The results also list the samples that contradict their class.
    """
    from ..preview.lesson import learn
    from ..preview.unpacked import open_unpacked
    from ..preview.view import map_view
    from ..preview.writing import listed_classes, listed_contradictions, write_view

    unpacked = open_unpacked(options, options.cache, job.workspace)
    raster = unpacked.picture.raster
    lesson, legend = learn(unpacked, options, options.draft)
    is_large = raster.area.width * raster.area.height > _MOST_EXACT
    most = _DRAFT_PIXELS if options.draft else _REDUCED_PIXELS if is_large else None
    view = map_view(unpacked, lesson, legend, options, most)
    context = lesson.classifier.context
    return {
        "doubts": write_view(options.output, view, options.doubts),
        "class_count": len(view.legend),
        "classes": listed_classes(view.legend, lesson),
        "contradictions": listed_contradictions(raster.grid, legend, lesson),
        "context": context and context.extractor,
        "exact": most is None,
    }
