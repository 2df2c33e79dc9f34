"""From an orthophoto to a class map and its outlines."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import ClassMapOptions, RasterOptions, SampleOptions

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..classify.survey_samples import Marked
    from ..classify.train import Trained
    from ..framework.job import Job
    from ..framework.output import Output
    from ..images.picture import Picture

METHODS = ("auto", "missa_svm", "ssa_svm", "pso_svm", "woa_svm", "soa_svm", "ga_pso_svm", "pso_rf")


class _Options(ClassMapOptions, SampleOptions, RasterOptions):
    input: str = shared.PHOTO
    samples: str | None = shared.SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    classes: int | None = shared.CLASSES
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "auto is the most accurate. It goes by colour and, where that is not enough, by a pretrained network. "
        "missa_svm is the published method: SLIC superpixels, and a support vector machine tuned by improved sparrow "
        "search. The others tune it by plain sparrow search (ssa), particle swarm (pso), whale (woa), seagull (soa) or "
        "genetic particle swarm (ga_pso); pso_rf is a random forest.",
        "auto",
        choices=METHODS,
    )
    unknown: bool = parameter(
        Kind.SWITCH,
        "Mark unsampled paints as unknown",
        "For the method auto, with samples. Otherwise every pixel gets the nearest class.",
        True,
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

    Click about 15 points on each colour, in light and in shade, and name each point's paint. Gilding that looks like
    several colours is one class: click on all its looks. To record paint loss, sample it as a class, on small patches
    too. With no samples the paints are found for you.
    """
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.predict import predict
    from ..classify.survey_samples import marked_image
    from ..images.picture import open_picture

    job.progress.stage("Learning the paints", 0.15)
    picture = open_picture(options, job.workspace)
    check_outputs(options, picture)
    model, accuracy, _ = _learn(marked_image(picture, options), options, job)
    return finish(picture, predict(model, picture), model.legend, accuracy, options.output, options)
