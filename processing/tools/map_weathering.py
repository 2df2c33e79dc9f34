"""From a spectral image of stone to a map of salt and dust."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import AUTOMATIC, Kind, Results, changed, parameter, tool
from ..framework.options import SampleOptions, SpectralMapOptions

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..classify.survey_samples import Marked
    from ..classify.train import Trained
    from ..framework.job import Job
    from ..framework.output import Output
    from ..images.cube import Cube
    from ..images.picture import Picture
    from ..raster.raster import Raster

_LABELS = {
    "auto": AUTOMATIC,
    "delta_e_pca_rf": "Random forest on ΔE and principal components (published)",
    "spectrum_rf": "Random forest on the whole spectrum",
    "pca_rf": "Random forest on principal components",
    "delta_e_rf": "Random forest on ΔE",
    "delta_e_pca_knn": "k-nearest neighbours on ΔE and principal components",
    "delta_e_pca_bp": "Back-propagation network on ΔE and principal components",
    "delta_e_pca_rbf": "Radial basis function network on ΔE and principal components",
}
METHODS = tuple(_LABELS)


class _Options(SpectralMapOptions, SampleOptions):
    samples: str = changed(
        shared.SAMPLES,
        required=True,
        help="Mark about ten points or small polygons on each kind of surface, including undamaged stone.",
    )
    class_field: str | None = shared.CLASS_FIELD
    method: str = parameter(
        Kind.CHOICE,
        "Method",
        "The automatic method is the most accurate. The published method and its variants are offered for comparison.",
        "auto",
        choices=_LABELS,
    )
    model: Output | None = shared.MODEL


def _learn(marked: Marked[Cube], options: _Options, job: Job) -> Trained:
    from ...algorithms.classification import registry
    from ..classify.class_colours import in_weathering_colours
    from ..classify.cross_validation import cross_validated_accuracy
    from ..classify.train import Trained, train
    from ..classify.training_set import cube_samples

    method = registry.METHODS[registry.WEATHERING][options.method]
    samples = cube_samples(marked, options.seed)
    samples = samples._replace(legend=in_weathering_colours(samples.legend))
    if registry.DELTA_E in method.features:
        samples = samples._replace(training=replace(samples.training, colour_weights=marked.images[0].colour_weights()))
    model = train(method, samples, options.model)
    accuracy = cross_validated_accuracy(model, samples, job.workspace) if options.report else None
    return Trained(model, accuracy)


def _is_photograph(raster: Raster, options: _Options) -> bool:
    """Three colours have no spectrum's shape to go by, so the default treats them as 'Map damage' does."""
    from ..images.picture import is_picture

    return options.method == "auto" and not options.wavelengths and is_picture(raster)


def _learn_photographs(marked: Marked[Picture], options: _Options, job: Job) -> Trained:
    from ..classify.damage import learn_damage

    return learn_damage(marked, options, options.model, bool(options.report), job.workspace)


def _train(options: _Options, images: Sequence[str], job: Job) -> Results:
    from ..classify.survey_samples import marked_survey
    from ..classify.train import finish_training
    from ..images.cube import open_cube
    from ..images.picture import open_picture

    job.progress.stage("Learning", 1)
    marked = marked_survey(images, open_cube, options, options, job.workspace)
    if all(_is_photograph(cube.raster, options) for cube in marked.images):
        photographs = marked_survey(images, open_picture, options, options, job.workspace)
        return finish_training(photographs.images, _learn_photographs(photographs, options, job), options.report)
    return finish_training(marked.images, _learn(marked, options, job), options.report)


@tool("Map weathering", shared.COLOUR, _Options, _train, **shared.CLASS_FIGURES)
def map_weathering(options: _Options, job: Job) -> Results:
    """Map kinds and grades of weathering, such as salt and dust, from a spectral image and a few samples of each.

    Sample the undamaged stone as a class too. The automatic method compares the shapes of the spectra, so the shadows
    of a carved relief do not mislead it. An ordinary colour photograph is mapped in the same way as by 'Map damage'.
    """
    from ..class_maps.outputs import check_outputs, finish
    from ..classify.predict import predict
    from ..classify.survey_samples import marked_image
    from ..classify.training_report import feature_importance
    from ..images.cube import as_cube
    from ..images.finished_maps import unless_class_map
    from ..images.opening import open_raster
    from ..images.picture import as_picture

    job.progress.stage("Learning", 0.2)
    raster = unless_class_map(open_raster(options, job.workspace))
    if _is_photograph(raster, options):
        picture = as_picture(raster)
        check_outputs(options, picture)
        model, accuracy, _ = _learn_photographs(marked_image(picture, options), options, job)
        return finish(picture, predict(model, picture), model.legend, accuracy, options.output, options)
    cube = as_cube(raster, options)
    check_outputs(options, cube)
    model, accuracy, _ = _learn(marked_image(cube, options), options, job)
    importance = feature_importance(model, cube)
    return finish(cube, predict(model, cube), model.legend, accuracy, options.output, options, importance=importance)
