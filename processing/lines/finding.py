"""From a picture, and perhaps samples or rough paths, to its strokes."""

from ...algorithms.lines.calibration import bold_enough, least_boldness
from ...algorithms.lines.stitching import with_junctions
from ...algorithms.lines.strokes import Stroke
from ..framework.options import RasterOptions
from ..images.picture import Picture, open_picture
from ..raster.surveying import survey
from ..vector.samples import read_marks
from .options import CentreLineOptions, LineOptions
from .settings import Kind, Settings, surveyed
from .teaching import Lesson, named, taught
from .tracing import drawn_once, trace


def read_lesson(picture: Picture, options: CentreLineOptions) -> Lesson | None:
    """The samples, on the picture that they were drawn on."""
    if not options.samples:
        return None
    workspace = picture.raster.workspace
    if options.sampled_image:
        other = {"input": options.sampled_image, "extent": None, "mask": None}
        picture = open_picture(RasterOptions(**vars(options) | other), workspace)
    raster = picture.raster
    return Lesson(picture, read_marks(options.samples, options.class_field, raster.grid, raster.name, workspace))


def choose_settings(
    picture: Picture, lesson: Lesson | None, plain: Kind, options: LineOptions
) -> tuple[Settings, list[Stroke]]:
    """For the kinds that the samples name, with their examples; or else for the `plain` kind."""
    if lesson and lesson.wanted:
        survey(picture.raster, 8, 32)  # Raises if there is only no-data.
        return taught(picture, lesson, options.line_width, options.detail, plain.demands)
    return surveyed(picture, plain, options.line_width, options.detail), []


def find_strokes(settings: Settings, lesson: Lesson | None, examples: list[Stroke], detail: float) -> list[Stroke]:
    """All the wanted lines, each once."""
    strokes = []
    for kind, found in enumerate(trace(settings)):
        least = least_boldness(found, [example for example in examples if example.kind == kind])
        strokes += bold_enough(found, least / detail)
    if lesson:
        strokes = named(strokes, lesson, settings, examples)
    return with_junctions(drawn_once(strokes, settings))
