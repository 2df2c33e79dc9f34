"""What has changed on a wall between two dates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import CubeOptions, LightOptions, MapOptions, RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output
    from ..imaging.two_dates import TwoDates


class _Options(MapOptions, CubeOptions):
    input: str = changed(
        shared.CUBE,
        label="Later image",
        help="A photograph or a reflectance image, taken from about the same position as the earlier one.",
    )
    reference: str = parameter(
        Kind.RASTER,
        "Earlier image",
        "The results are drawn in this image's coordinates. In a batch, give a folder whose images have the same "
        "names as the later ones.",
        required=True,
    )
    smallest: float | None = parameter(
        Kind.NUMBER,
        "Smallest change, in millimetres across",
        "Changed patches that are smaller than this are left out. The picture must have a true scale or a pixel size.",
        least=0,
    )
    caution: float = parameter(
        Kind.NUMBER,
        "Caution",
        "At 2, a difference must be twice as large to count as a change. Below 1, fainter changes are found, but so "
        "are more false ones.",
        1.0,
        least=0.5,
        most=10,
        advanced=True,
    )
    align: bool = parameter(
        Kind.SWITCH,
        "Align the images",
        "Switch this off to compare two images just as they lie, even if they do not match.",
        True,
        advanced=True,
    )
    extent: tuple[float, float, float, float] | None = changed(
        RasterOptions.extent, help="Work on this rectangle only, in the earlier image's coordinates."
    )
    pixel_size: float | None = changed(shared.PIXEL_SIZE, label="Pixel size of the earlier image, in metres")
    regularise: bool = False
    output: Output = shared.raster_output(
        "Map of change", "A pixel is 1 where the wall has changed, and 0 where it has not."
    )
    polygons: Output | None = changed(
        MapOptions.polygons, help="The outlines of the changed areas, with the largest first."
    )
    dxf: Output | None = changed(MapOptions.dxf, usual=False)
    report: Output | None = changed(
        shared.REPORT, help="A web page that shows both dates, with close-ups of the largest changes."
    )


def _opened(options: _Options, job: Job) -> TwoDates:
    """The earlier date first. The extent, the mask and the pixel size are its own."""
    from ..images.colours import as_colours, comparable
    from ..images.opening import open_raster
    from ..imaging.change import earlier_of
    from ..imaging.two_dates import TwoDates

    reference = earlier_of(options.input, options.reference, job.workspace.in_batch)
    earlier = _Options(**vars(options) | {"input": reference})
    later = _Options(**vars(options) | {"extent": None, "mask": None, "pixel_size": None})
    light = LightOptions(illuminant="d65", observer="2")
    return TwoDates(*comparable(*(as_colours(open_raster(one, job.workspace), light, one) for one in (earlier, later))))


@tool(
    "Map change",
    shared.CONDITION,
    _Options,
    changed_area="Changed area",
    changed_share="Changed share of the area that both images show",
    least_difference="Smallest colour change that can be detected, ΔE",
)
def map_change(options: _Options, job: Job) -> Results:
    """Map what has changed between two photographs or spectral images of one wall, such as new losses, cracks and
    stains.

    The later image is aligned with the earlier one automatically, even where the wall is not flat. Differences in
    lighting, shade, white balance and sharpness are evened out, and no colour chart is needed. The log states the
    faintest change that could be detected. Images of two different walls are refused.
    """
    from contextlib import closing

    from ...algorithms.registration.change import fit_usual
    from ...algorithms.registration.sensitivity import least_difference
    from ..class_maps.kinds import without_smaller
    from ..class_maps.outputs import check_outputs, finish
    from ..drawing.formats import write_drawing, write_features
    from ..imaging.change import CHANGED, change_legend, evened
    from ..imaging.change_outputs import before_and_after, changed_polygons, new_previews, note_sensitivity
    from ..report.html import write_report

    job.progress.stage("Aligning the two dates", 0.35)
    pair = _opened(options, job)
    image = pair.first.source
    options = without_smaller(options, options.smallest, image.raster.grid)
    check_outputs(options, image)
    placement = pair.placement(options.align)

    job.progress.stage("Evening out the light", 0.4)
    dates = evened(pair, placement)
    patches = dates.patches(pair.area)
    usual = fit_usual(patches)
    least = least_difference(patches, usual, options.caution, job.workspace.each)
    note_sensitivity(least, image.raster.grid, job.progress)

    undrawn = _Options(**vars(options) | dict.fromkeys(("polygons", "dxf", "sheet", "report")))
    previews = new_previews(image.raster) if options.report else []
    with closing(dates.changes(usual, options.caution, previews)) as chunks:
        results = finish(image, chunks, change_legend(), None, options.output, undrawn)
    classes = results["classes"]
    drawings = [output for output in (options.dxf, options.sheet) if output]
    if options.polygons or drawings or options.report:
        drawing = changed_polygons(options.output, image.raster, options, sum(row["area"] for row in classes))
        results["polygon_count"] = len(drawing.geometries)
        if options.polygons:
            write_features(options.polygons, drawing, job.workspace)
        if drawings:
            write_drawing(drawings, drawing, options, job.workspace, image)
        if options.report:
            job.progress.stage("Writing the report", 1)
            sections = before_and_after(dates, previews, drawing)
            write_report(options.report, None, sections=sections, classes=classes, area_unit=results["area_unit"])
    changes = classes[CHANGED]
    return results | {"changed_area": changes["area"], "changed_share": changes["share"], "least_difference": least}
