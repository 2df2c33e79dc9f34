"""From a click or a box to the outline of an object."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import DrawingOptions, MapOptions, RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(DrawingOptions, RasterOptions):
    input: str = shared.PHOTO
    samples: str | None = changed(
        shared.SAMPLES,
        label="Clicks or boxes",
        help="A point or a stroke on each object, or a box around it. More points add to an object, and points named "
        "outside take away from it.",
    )
    class_field: str | None = shared.CLASS_FIELD
    object_field: str | None = parameter(
        Kind.FIELD,
        "Field with the object's number",
        "Marks that have the same value in this field belong to one object. By default it is the field named object.",
        parent="samples",
        advanced=True,
    )
    legend: str | None = shared.LEGEND
    pixel_size: float | None = shared.PIXEL_SIZE
    view: tuple[float, float, float, float] | None = parameter(
        Kind.EXTENT,
        "Part that the network looks at",
        "By default the tool chooses a view around each object. One view for all is quicker, but small objects come "
        "out less well. With a view and no clicks, the tool only prepares that view for its next run.",
        advanced=True,
    )
    output: Output = shared.DRAWING
    dxf: Output | None = changed(MapOptions.dxf, usual=False)
    sheet: Output | None = MapOptions.sheet


@tool("Outline objects", shared.OUTLINES, _Options, object_count="Number of objects", total_area="Total area")
def outline_object(options: _Options, job: Job) -> Results:
    """Outline a loss, a stain or a motif from a click on it or a box around it.

    A pretrained network finds each object, and the outline is then fitted to the photograph's own edge. If an outline
    lacks a part, add a point there. If it has too much, add a point named outside. The tool needs the networks, which
    'Set up Danqing' installs.
    """
    from ...algorithms.outlines.overlay import covered_area
    from ..drawing.formats import check_drawings, write_drawing
    from ..framework.messages import UserError
    from ..framework.weights import SAM2, needed_weights
    from ..images.picture import open_picture
    from ..objects.layer import as_drawing, find_objects
    from ..objects.marks import Marks, read_objects
    from ..objects.outlining import prepare
    from ..objects.views import Viewer, load_network, window_of
    from ..vector.damage import symbolised

    if not options.samples and not options.view:
        raise UserError("Give 'samples': a layer with a point on each object, or a box around it.")
    weights = needed_weights(SAM2)
    picture = open_picture(options, job.workspace)
    raster = picture.raster
    outputs = [output for output in (options.output, options.dxf, options.sheet) if output]
    check_drawings(outputs, options, picture)
    window = window_of(options.view, raster) if options.view else None
    marks = Marks([], [], [])
    if options.samples:
        marks = read_objects(options.samples, options.class_field, options.object_field, raster)
    legend = symbolised(marks.legend, options.legend, job.progress.note) if options.legend else marks.legend
    job.progress.stage("Outlining the objects", 0.95)
    viewer = Viewer(load_network(weights), picture)
    if window and not options.samples:
        prepare(viewer, window)
    drawing = as_drawing(find_objects(viewer, marks, window), legend, marks.fields, raster)
    write_drawing(outputs, drawing, options, job.workspace, picture)
    return {
        "object_count": 0 if drawing.attributes is None else drawing.attributes["object"].nunique(),
        "total_area": covered_area(drawing.polygons) * drawing.scale.x * drawing.scale.y,
        "area_unit": drawing.scale.area_unit,
    }
