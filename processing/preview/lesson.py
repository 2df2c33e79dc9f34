"""What the samples teach, kept for as long as they stay the same."""

import uuid
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.classification import registry
from ...algorithms.classification.protocol import Described, required
from ...algorithms.features.tokens import FILTER_BANK, NETWORK, Tokens, token_sides
from ...algorithms.kernel import Array
from ...algorithms.segmentation.painting import PaintingClassifier
from ..classify.class_colours import in_weathering_colours, median_colours
from ..classify.contradictions import contradicting, pinned
from ..classify.damage import as_damage
from ..classify.damage_samples import damage_marks
from ..classify.describing import Source
from ..classify.survey_samples import Marked, marked_image
from ..classify.training_set import MOST_PICTURE_SAMPLES, Samples, picture_samples
from ..framework.kept import Kept
from ..framework.weights import lacking
from ..images.picture import Picture
from ..vector.legend import Legend, completed, with_unknown
from .options import ViewOptions
from .unpacked import Unpacked

DRAFT_SAMPLES = 120
"""Pixels that a draft learns from in all, unless there are more clicks and strokes than that."""
DRAFT_SURVEY_STEP = 7
"""A draft judges the classes' shares from every so many of the usual points."""


class Lesson(NamedTuple):
    """A classifier, and the `tokens` that it needs, if any. `name` tells it from every other.

    `pins` are the rows, columns and labels that the map must agree with. `odd` has the row, column, label and likelier
    label of each sample that contradicts its class. `colours` are those of each class's samples.
    """

    name: str
    classifier: PaintingClassifier
    tokens: Tokens | None
    pins: tuple[Array, Array, Array]
    odd: Array
    colours: list[str]
    notes: list[str]


_lessons = Kept[Lesson](2)


def _source(picture: Picture) -> Source:
    return Source(picture, FILTER_BANK if lacking() else NETWORK, token_sides(picture.raster.grid.shape))


def _learnt(samples: Samples, folder: Path | None, draft: bool) -> Lesson:
    """A `draft` never waits for tokens, and goes by colour until they are in the `folder`."""
    training, (picture,) = samples.training, samples.pictures
    progress, describe = picture.raster.workspace.progress, required(training.describe)
    told = len(progress.notes)

    def described(places: Array) -> Described:
        _source(picture).tokens(folder)
        found, some = describe(places), slice(None, None, DRAFT_SURVEY_STEP if draft else 1)
        return found._replace(survey=found.survey[some], survey_colours=found.survey_colours[some])

    if draft:
        is_ready = _source(picture).is_in(folder)
        classifier = PaintingClassifier.draft(replace(training, describe=described if is_ready else None))
    else:
        method = registry.METHODS[registry.PAINTING]["auto"]
        classifier = PaintingClassifier.fit(replace(training, describe=described), method)
    odd = np.empty((0, 4), int)
    if held_out := classifier.held_out:
        found = np.c_[required(training.places), training.labels, held_out.chances.argmax(1)]
        odd = found[contradicting(training.groups, held_out)]
    return Lesson(
        uuid.uuid4().hex,
        classifier,
        _source(picture).tokens(folder) if classifier.context else None,
        pinned(samples, classifier.held_out).on(picture),
        odd,
        median_colours(training),
        progress.notes[told:],
    )


def learn(unpacked: Unpacked, options: ViewOptions, draft: bool = False) -> tuple[Lesson, Legend]:
    """As 'Segment a painting' or 'Map damage' does; or, for a `draft`, roughly and from few pixels."""
    picture, is_damage = unpacked.picture, options.subject == "damage"
    progress = picture.raster.workspace.progress
    progress.stage("Learning", 0.5)
    marks = marked_image(picture, options).marks
    (own,) = damage_marks(marks, options.legend, progress.note) if is_damage else marks

    def learnt() -> Lesson:
        each_feature = min(np.bincount(own.labels).max(initial=0), MOST_PICTURE_SAMPLES)
        most = max(DRAFT_SAMPLES // len(own.legend), each_feature, 8) if draft else None
        samples = picture_samples(Marked([picture], [own]), options, most=most)
        if is_damage:
            samples = as_damage(samples)
        else:
            samples = samples._replace(training=replace(samples.training, unknown=True))
        return _learnt(samples, unpacked.file.parent if options.cache else None, draft)

    taught = *shapely.to_wkb(own.parts), own.labels.tobytes(), *(entry.name for entry in own.legend)
    ready = draft and _source(picture).is_in(unpacked.file.parent)
    lesson = _lessons.get((unpacked.file, taught, is_damage, options.seed, draft, ready, lacking()), learnt)
    for note in lesson.notes:
        progress.pass_on(note)
    legend = completed(own.legend, lesson.colours)
    return lesson, in_weathering_colours(legend) if is_damage else with_unknown(legend)
