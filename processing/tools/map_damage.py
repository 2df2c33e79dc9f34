"""From an ordinary photograph and a few marks to a condition map."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, changed, parameter, tool
from ..framework.options import ClassMapOptions, RasterOptions, SampleOptions

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..classify.survey_samples import Marked
    from ..classify.train import Trained
    from ..framework.job import Job
    from ..framework.output import Output
    from ..images.picture import Picture

SMALLEST: float | None = parameter(
    Kind.NUMBER,
    "Smallest damage, in millimetres across",
    "Patches of damage that are smaller than this are left out. By default every patch of three pixels or more is "
    "kept.",
    least=0,
)


class _Options(ClassMapOptions, SampleOptions, RasterOptions):
    input: str = shared.PHOTO
    samples: str = changed(
        shared.SAMPLES,
        required=True,
        help="Put about 15 points or a few strokes on each kind of damage, and name them after it. Put more on "
        "undamaged surface, and name those 'sound'.",
    )
    class_field: str | None = shared.CLASS_FIELD
    legend: str | None = changed(
        shared.LEGEND,
        help="Choose a built-in legend, or a table of your own. By default the built-in legend that has your samples' "
        "names is used.",
    )
    smallest: float | None = SMALLEST
    output: Output = changed(
        ClassMapOptions.output, help="A raster with one class for sound surface, and one for each kind of damage."
    )
    polygons: Output | None = changed(
        ClassMapOptions.polygons, help="Only the damage is outlined. Different kinds of damage may overlap."
    )
    model: Output | None = shared.MODEL


def _learn(marked: Marked[Picture], options: _Options, job: Job) -> Trained:
    from ..classify.damage import learn_damage
    from ..classify.damage_samples import damage_marks

    marked = marked._replace(marks=damage_marks(marked.marks, options.legend, job.progress.note))
    return learn_damage(marked, options, options.model, bool(options.report), job.workspace)


def _train(options: _Options, images: Sequence[str], job: Job) -> Results:
    from ..classify.survey_samples import marked_survey
    from ..classify.train import finish_training
    from ..images.picture import open_picture

    job.progress.stage("Learning", 1)
    marked = marked_survey(images, open_picture, options, options, job.workspace)
    return finish_training(marked.images, _learn(marked, options, job), options.report)


@tool("Map damage", shared.CONDITION, _Options, _train, **shared.CLASS_FIGURES)
def map_damage(options: _Options, job: Job) -> Results:
    """Map paint loss, stains, crusts and other damage in an ordinary photograph of a mural, a beam or stone.

    Mark a few places on each kind of damage. Mark the undamaged surface too, in all its colours, under the one name
    'sound'. Where two kinds of damage overlap, mark the place as both. Anything that resembles none of the damage
    counts as sound.
    """
    from ..class_maps.kinds import without_smaller
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.predict import predict
    from ..classify.survey_samples import marked_image
    from ..images.picture import open_picture

    job.progress.stage("Learning", 0.3)
    picture = open_picture(options, job.workspace)
    options = without_smaller(options, options.smallest, picture.raster.grid)
    check_outputs(options, picture)
    model, accuracy, _ = _learn(marked_image(picture, options), options, job)
    return finish(picture, predict(model, picture), model.legend, accuracy, options.output, options)
