"""From a click on a map to the region under it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..preview.options import ViewOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(ViewOptions):
    points: str = parameter(Kind.LAYER, "Points", "Each point picks the region that it lies in.", required=True)
    output: Output = parameter(Kind.LAYER_OUT, "Regions", required=True, choices=shared.LAYERS)


@tool("Outline a region of a map", shared.CHECKING, _Options, polygon_count="Number of polygons")
def outline_region(options: _Options, job: Job) -> Results:
    """Find the region of one class under each point, in the map that the samples and corrections give.

    The outlines follow the edges of the pixels. Give them another name and use them as corrections: unlike points,
    they then cover the same pixels however the samples change.
    """
    from ..preview.lesson import learn
    from ..preview.region import write_regions
    from ..preview.unpacked import open_unpacked

    unpacked = open_unpacked(options, options.cache, job.workspace)
    return {
        "polygon_count": write_regions(options.output, options.points, unpacked, *learn(unpacked, options), options)
    }
