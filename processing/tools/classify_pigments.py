"""From a spectral image and a few samples to a pigment map."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.methods import BASELINE_NETWORKS, PLAIN_METHODS
from ..framework.options import PigmentMapOptions

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ...algorithms.classification.registry import Method
    from ..classify.survey_samples import Marked
    from ..classify.train import Trained
    from ..framework.job import Job
    from ..images.cube import Cube


class _Options(PigmentMapOptions):
    samples: str = shared.PIGMENT_SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "The automatic method is the most accurate. The others are standard methods, offered for comparison. The last "
        "four are neural networks, which must have been installed at set-up.",
        "auto",
        choices=PLAIN_METHODS | BASELINE_NETWORKS,
    )


def _learn(marked: Marked[Cube], method: Method, options: PigmentMapOptions, job: Job) -> Trained:
    from ..classify.class_colours import in_pigment_colours
    from ..classify.cross_validation import cross_validated_accuracy, hold_out_accuracy
    from ..classify.train import Trained, network_settings, train
    from ..classify.training_report import loss_section, spectra_section
    from ..classify.training_set import cube_samples
    from ..images.picture import is_picture

    if is_picture((first := marked.images[0]).raster) and first.wavelengths is None:
        job.progress.note(
            "{path} is a colour photograph, in which pigments of one colour cannot be told apart. 'Segment a "
            "painting' is the tool made for photographs.",
            path=first.raster.name,
        )
    samples = cube_samples(marked, options.seed)
    training = replace(samples.training, unknown=options.unknown, network=network_settings(options, job.progress))
    samples = samples._replace(training=training, legend=in_pigment_colours(samples.legend, training, samples.input))
    if method.needs_torch:
        job.progress.stage("Training the network", 0.6)
    model = train(method, samples, options.model)
    sections = [spectra_section(samples)]
    if history := model.classifier.history:
        return Trained(model, hold_out_accuracy(model.classifier, samples), [*sections, loss_section(history)])
    accuracy = cross_validated_accuracy(model, samples, job.workspace) if options.report else None
    return Trained(model, accuracy, sections)


def _begin(name: str, job: Job) -> Method:
    """The method of this name, if it can run here."""
    from ...algorithms.classification import registry
    from ..framework.extras import need_torch

    method = registry.METHODS[registry.PIGMENTS][name]
    if method.needs_torch:
        need_torch()
    job.progress.stage("Learning the pigments", 0.05 if method.needs_torch else 0.25)
    return method


def map_pigments(name: str, options: PigmentMapOptions, job: Job) -> Results:
    """The steps of every tool that classifies pigments, by the method of this name."""
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.predict import predict
    from ..classify.survey_samples import marked_image
    from ..images.cube import open_cube

    method = _begin(name, job)
    cube = open_cube(options, job.workspace)
    check_outputs(options, cube)
    model, accuracy, sections = _learn(marked_image(cube, options), method, options, job)
    return finish(cube, predict(model, cube), model.legend, accuracy, options.output, options, sections)


def train_pigments(name: str, options: PigmentMapOptions, images: Sequence[str], job: Job) -> Results:
    """As `map_pigments`, but it learns from several images and maps none."""
    from ..classify.survey_samples import marked_survey
    from ..classify.train import finish_training
    from ..images.cube import open_cube

    method = _begin(name, job)
    marked = marked_survey(images, open_cube, options, options, job.workspace)
    return finish_training(marked.images, _learn(marked, method, options, job), options.report)


def _train(options: _Options, images: Sequence[str], job: Job) -> Results:
    return train_pigments(options.method, options, images, job)


@tool("Classify pigments", shared.PIGMENTS, _Options, _train, **shared.CLASS_FIGURES)
def classify_pigments(options: _Options, job: Job) -> Results:
    """Map pigments in a multispectral or hyperspectral image, from a few samples of each pigment.

    The automatic method keeps thin lines, and allows for shade, dust and the thickness of the paint. Anything that
    resembles none of the samples is marked as unknown. You can also take the samples from a painted reference board,
    save the model, and use 'Apply a model' on the mural.
    """
    return map_pigments(options.method, options, job)
