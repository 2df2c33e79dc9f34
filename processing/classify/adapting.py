"""A model made ready for one photograph: its scale, white balance and context, and the samples that lie on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.protocol import Classifier, Labelling, Survey
from ...algorithms.kernel import Array
from ...algorithms.segmentation.painting import PaintingClassifier
from ...algorithms.segmentation.pinning import pin
from ...algorithms.segmentation.white_balance import NO_GAINS, Match, balanced, dominant_colours, match_colours
from ..framework.messages import UserError
from ..images.picture import Picture
from ..raster.chunks import Read
from ..raster.encoding import Encoding, Mode
from .describing import sides_on, tokens_of
from .model_file import Input, Model

PATCHES = 96
"""From which the colours of the photographs are judged."""

Label = Callable[[Array, Array, tuple[int, int]], Labelling]
"""Labels values (bands, rows, columns), given their validity, and the row and column at which they begin."""


def colour_survey(pictures: Sequence[Picture]) -> Survey:
    """Patches from all over the photographs, whatever their extent and mask."""
    surveys = [picture.survey(max(PATCHES // len(pictures), 8), wanted=False) for picture in pictures]
    values, valid, _ = zip(*surveys, strict=True)
    return np.concatenate(values, 1), np.concatenate(valid)


def _suits(picture: Picture, learnt_from: Input) -> bool:
    """Grey is often saved as a palette or as three equal bands."""
    if learnt_from.kind == "grey" and not picture.grey:
        return bool(np.ptp(picture.survey(32)[0], axis=0).max() <= 1)
    return picture.grey == (learnt_from.kind == "grey")


def as_learnt(picture: Picture, model: Model) -> Picture:
    """On the scale of the model's own picture; and, if it is that very picture, with the values that the model saw."""
    raster = picture.raster
    if model.method.spectral:
        raise UserError("This model is for spectral images, and not for photographs.")
    if not _suits(picture, model.input):
        raise UserError(
            "The model and {path} do not match: one is in colour and the other grey. Train a model on a picture of "
            "this kind.",
            path=raster.name,
        )
    if model.input.exposure:
        return picture.beside(model.input.exposure)
    if Path(raster.name).name == model.input.unconverted and raster.encoding.mode is Mode.RGB_OR_GREY:
        return replace(picture, raster=replace(raster, encoding=Encoding()))
    return picture


def colour_match(classifier: PaintingClassifier, picture: Picture) -> Match:
    """Between the photographs that a classifier learnt from and this one. The user is told of any gains."""
    if classifier.palette is None:
        return Match(NO_GAINS, 1, 1)
    seen = dominant_colours(*colour_survey([picture]))
    match = match_colours(classifier.palette, classifier.colour.paints.samples, seen)
    if (match.gains != 1).any():
        picture.raster.workspace.progress.note(
            "This picture's red, green and blue are {gains} times as strong as in the model's picture, and this was "
            "allowed for.",
            gains=", ".join(f"{gain:.2f}" for gain in match.gains),
        )
    return match


def anywhere(classifier: Classifier, values: Array, valid: Array, _corner: tuple[int, int]) -> Labelling:
    """The `Label` of a classifier to which the place makes no difference."""
    return classifier.label(values, valid)


def _all_unknown(unknown: int, _values: Array, valid: Array, _corner: tuple[int, int]) -> Labelling:
    return Labelling(np.where(valid, unknown, -1).astype(np.int16), np.zeros(valid.shape, np.uint8))


def held_to(
    classifier: PaintingClassifier, pins: tuple[Array, Array, Array], rgb: Array, valid: Array, corner: tuple[int, int]
) -> Labelling:
    """The `Label` of a classifier whose map must agree with the rows, columns and labels of some `pins`."""
    labelling, (rows, columns, labels) = classifier.label(rgb, valid, corner), pins
    pin(labelling, rgb, rows - corner[0], columns - corner[1], labels)
    return labelling


def _read_balanced(picture: Picture, gains: Array, window: Window) -> tuple[Array, Array]:
    rgb, valid = picture.read(window)
    return balanced(rgb, gains), valid


def _is_foreign(classifier: PaintingClassifier, match: Match) -> bool:
    """Whether a photograph is of something else than the model's own: by its colours, its context, or both a little."""
    if not classifier.context or not classifier.likeness:
        return match.is_foreign
    resemblance = classifier.context.resemblance(classifier.likeness)
    return match.is_foreign or resemblance < 0.3 or (resemblance < 0.52 and match.learnt < 0.75 and match.seen < 0.95)


def _for_foreign(classifier: PaintingClassifier, picture: Picture) -> Label:
    if not classifier.marks_unknown:  # To call it all sound would be a wrong answer.
        raise UserError(
            "{path} is not like the pictures that the model learnt from, even allowing for the lighting. Check that "
            "this is the right model, or give extra samples on this picture.",
            path=picture.raster.name,
        )
    picture.raster.workspace.progress.note(
        "{path} is not like the pictures that the model learnt from, even allowing for the lighting, so all of it is "
        "marked as unknown. Check that this is the right model, or give extra samples on this picture.",
        path=picture.raster.name,
    )
    return partial(_all_unknown, len(classifier.colour.specks))


def for_picture(model: Model, picture: Picture) -> tuple[Label, Read]:
    """What labels the photograph's chunks, and what reads them."""
    picture, classifier = as_learnt(picture, model), model.classifier
    if not isinstance(classifier, PaintingClassifier):
        return partial(anywhere, classifier), picture.read
    match = colour_match(classifier, picture)
    classifier = classifier.after_gains(match.gains)
    if context := classifier.context:
        sides = sides_on(picture, context.sides, model.input.pixel)
        classifier = classifier.in_context(tokens_of(picture, context.extractor, sides, match.gains))
    nowhere = np.empty(0, int)
    pins = model.pins.on(picture) if model.pins else (nowhere, nowhere, nowhere)
    if classifier.rejection and not len(pins[0]) and _is_foreign(classifier, match):
        return _for_foreign(classifier, picture), picture.read
    return partial(held_to, classifier, pins), partial(_read_balanced, picture, match.gains)
