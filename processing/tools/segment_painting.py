"""From an orthophoto to a class map and its outlines."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import AUTOMATIC, Kind, Results, parameter, tool
from ..framework.options import ClassMapOptions, RasterOptions, SampleOptions

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..classify.survey_samples import Marked
    from ..classify.train import Trained
    from ..framework.job import Job
    from ..framework.output import Output
    from ..images.picture import Picture

_LABELS = {
    "auto": AUTOMATIC,
    "missa_svm": "MISSA-SVM: improved sparrow search (published)",
    "ssa_svm": "SSA-SVM: sparrow search",
    "pso_svm": "PSO-SVM: particle swarm",
    "woa_svm": "WOA-SVM: whale optimisation",
    "soa_svm": "SOA-SVM: seagull optimisation",
    "ga_pso_svm": "GA-PSO-SVM: genetic particle swarm",
    "pso_rf": "PSO-RF: random forest, particle swarm",
}
METHODS = tuple(_LABELS)
_MUCH_UNKNOWN = 0.1


class _Options(ClassMapOptions, SampleOptions, RasterOptions):
    input: str = shared.PHOTO
    samples: str | None = shared.SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    classes: int | None = shared.CLASSES
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "The automatic method is the most accurate. It tells paints apart by their colour, and adds a pretrained "
        "network where colour is not enough. The others classify SLIC superpixels, as in the published method, and are "
        "offered for comparison.",
        "auto",
        choices=_LABELS,
    )
    unknown: bool = parameter(
        Kind.SWITCH,
        "Mark unsampled paints as unknown",
        "This applies to the automatic method with samples. If it is off, every pixel is given the nearest class, "
        "even where it resembles none of the samples.",
        True,
        advanced=True,
    )
    model: Output | None = shared.MODEL


def _learn(marked: Marked[Picture], options: _Options, job: Job) -> Trained:
    from ...algorithms.classification import registry
    from ..classify.cross_validation import cross_validated_accuracy
    from ..classify.train import Trained, train
    from ..classify.training_set import MOST_PICTURE_SAMPLES, picture_samples

    method = registry.METHODS[registry.PAINTING][options.method]
    is_auto = method.name == "auto"
    samples = picture_samples(marked, options, most=None if is_auto else MOST_PICTURE_SAMPLES)
    unknown = options.unknown and is_auto and samples.by_user
    samples = samples._replace(training=replace(samples.training, unknown=unknown))
    model = train(method, samples, options.model)
    accuracy = cross_validated_accuracy(model, samples, job.workspace) if options.report else None
    return Trained(model, accuracy)


def _train(options: _Options, images: Sequence[str], job: Job) -> Results:
    from ..classify.survey_samples import marked_survey
    from ..classify.train import finish_training
    from ..images.picture import open_picture

    job.progress.stage("Learning the paints", 1)
    marked = marked_survey(images, open_picture, options, options, job.workspace)
    return finish_training(marked.images, _learn(marked, options, job), options.report)


@tool("Segment a painting", shared.PAINTING, _Options, _train, **shared.CLASS_FIGURES)
def segment_painting(options: _Options, job: Job) -> Results:
    """Turn an orthophoto of painted work into a class map, polygons and a CAD drawing.

    Put about 15 points on each paint, in light and in shade, and name each point after its paint. Gilding may look like
    several colours: give it one name, and put points on each of its shades. To record paint loss, sample it as a class
    too, including some small patches. If you give no samples, the paints are found for you.
    """
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.predict import predict
    from ..classify.survey_samples import marked_image
    from ..images.picture import open_picture

    job.progress.stage("Learning the paints", 0.15)
    picture = open_picture(options, job.workspace)
    check_outputs(options, picture)
    model, accuracy, _ = _learn(marked_image(picture, options), options, job)
    results = finish(picture, predict(model, picture), model.legend, accuracy, options.output, options)
    last = results["classes"][len(model.legend) - 1]
    if options.samples and options.unknown and options.method == "auto" and last["share"] > _MUCH_UNKNOWN:
        job.progress.note(
            "{share:.0f}% of the map is like none of the samples, and is marked as unknown. Put samples there, or turn "
            "'unknown' off to give every pixel the nearest class.",
            share=100 * last["share"],
        )
    return results
