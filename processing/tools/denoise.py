"""The published reconstruction filter, on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import parameters as shared
from ..declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..job import Job


@tool(
    "Denoise",
    shared.IMAGES,
    Parameter("input", Kind.RASTER, "Picture", "Any number of bands.", required=True),
    Parameter(
        "radius",
        Kind.INTEGER,
        "Radius, in pixels",
        "Spots too narrow for a disc of this radius go.",
        1,
        least=1,
        most=16,
    ),
    Parameter("output", Kind.RASTER_OUT, "Denoised picture", required=True, choices=shared.TIFF),
    *shared.RASTER_OPTIONS,
)
def denoise(job: Job) -> dict[str, Any]:
    """Remove bright and dark flecks without blurring any outline, by opening and closing by reconstruction."""
    from rasterio.windows import Window

    from ...algorithms.kernel import Array
    from ...algorithms.segmentation.labelling import HALO
    from ...algorithms.segmentation.reconstruction import remove_flecks
    from ..reading.grid import grown
    from ..reading.picture import empty, open_picture
    from ..reading.raster import open_raster
    from ..writing.geotiff import new_copy

    raster = open_raster(job)
    read, like = raster.read, raster
    if raster.colour_table:
        picture = open_picture(job)
        read, like = picture.read, picture.as_rgb()

    def clean(window: Window) -> tuple[Array, Array]:
        values, valid = read(grown(window, HALO))
        return remove_flecks(values, valid, job.radius)[:, HALO:-HALO, HALO:-HALO], valid[
            HALO:-HALO, HALO:-HALO
        ] & raster.wanted(window)

    job.stage("Removing flecks", 1)
    found = False
    with new_copy(job, like, raster.area_grid) as write:
        for window, (values, valid) in raster.map(job, clean):
            write(window, values, valid)
            found |= bool(valid.any())
    if not found:
        raise empty(raster)
    return {}
