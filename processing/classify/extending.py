"""Adding samples from a new photograph to a stored model."""

from dataclasses import replace

import numpy as np

from ...algorithms.segmentation.painting import PaintingClassifier
from ...algorithms.segmentation.white_balance import balanced
from ..class_maps.kinds import is_condition_legend
from ..framework.messages import UserError
from ..framework.output import Output
from ..images.cube import Cube
from ..images.picture import Picture
from ..vector.damage import in_words_of
from ..vector.legend import matched, with_unknown
from ..vector.samples import read_marks
from .adapting import as_learnt, colour_match, colour_survey
from .contradictions import pinned
from .describing import describe
from .model_file import Model, save_model
from .pins import Pins
from .training_set import extra_samples


def extended(
    model: Model, image: Picture | Cube, source: str | None, field: str | None, seed: int, output: Output | None
) -> Model:
    """The model with the samples of the layer `source`, if there is one; saved, if there is an `output`.

    Classes are matched by name. The model keeps its own white balance, into which the samples are brought.
    """
    if not source:
        if output:
            raise UserError("'extended_model' needs extra samples. Give 'samples', or leave it out.")
        return model
    if image.raster.workspace.in_batch:
        raise UserError(
            "Extra samples belong to one photograph. Run 'Apply a model' on that one, and give its 'extended_model' to "
            "the batch."
        )
    classifier = model.classifier
    if not isinstance(classifier, PaintingClassifier) or not isinstance(image, Picture):
        raise UserError(
            "Extra samples can be added only to a model of photographs by the method auto. Train a new model on all "
            "the samples instead."
        )
    picture = as_learnt(image, model)
    raster, match = picture.raster, colour_match(classifier, picture)
    gains = match.gains
    marks = read_marks(source, field, raster.grid, raster.name, raster.workspace)
    samples = extra_samples(picture, marks, model.input, seed)
    known = model.legend[:-1] if classifier.marks_unknown else model.legend
    theirs = in_words_of(known, samples.legend) if is_condition_legend(known) else samples.legend
    legend, indices = matched(known, theirs, marks.coded)
    if added := [entry.name for entry in legend[len(known) :]]:
        raster.workspace.progress.note("These classes are new to the model: {names}.", names=", ".join(added))
    like = (classifier.context.extractor, classifier.context.sides) if classifier.context else None
    training = replace(
        samples.training,
        patches=balanced(samples.training.patches, gains),
        labels=np.array(indices)[samples.training.labels],
        survey=colour_survey([picture]) if match.is_foreign else None,
        describe=lambda _: describe([picture], samples.located(), model.input.pixel, like, gains),
    )
    taught = classifier.extended(training)
    pins = pinned(samples._replace(training=training, legend=legend), taught.held_out)
    if model.pins:
        pins = Pins.joined([model.pins.apart_from(picture, *samples.located()[1:]), pins])
    legend = with_unknown(legend) if classifier.marks_unknown else legend
    model = Model(model.method, taught, legend, model.input, pins)
    if output:
        save_model(output, model)
    return model
