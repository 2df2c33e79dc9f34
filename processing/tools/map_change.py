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
        shared.CUBE, label="Later image", help="A photograph or a reflectance cube, from about the same place."
    )
    reference: str = parameter(
        Kind.RASTER,
        "Earlier image",
        "The results lie on this one. In a batch: a folder whose images have the same names as the later ones.",
        required=True,
    )
    smallest: float | None = parameter(
        Kind.NUMBER, "Smallest change, in millimetres across", "Smaller patches are left out.", least=0
    )
    caution: float = parameter(
        Kind.NUMBER,
        "Caution",
        "2 asks for twice the difference before anything counts as changed. Less than 1 finds fainter changes, and "
        "more false ones.",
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
    output: Output = shared.raster_output("Map of change", "0 is unchanged, and 1 is changed.")
    polygons: Output | None = changed(MapOptions.polygons, help="Of the changes only, the largest first.")
    dxf: Output | None = changed(MapOptions.dxf, usual=False)
    report: Output | None = changed(shared.REPORT, help="Before and after, with the largest changes from close by.")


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
    changed_share="Changed share of what both dates show",
    least_difference="Least ΔE that would have been found",
)
def map_change(options: _Options, job: Job) -> Results:
    """Map what has changed between two photographs or cubes of one wall, such as new losses, cracks and stains.

    The later image is aligned with the earlier by itself, even where the wall is not flat. Light, shade, white balance
    and sharpness are evened out with no chart. The least change that would have been found is stated. Two images of
    different walls are refused.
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
