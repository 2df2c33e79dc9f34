"""Places to sample. Each is a row of four figures: its row and column in the file, its label, and its confidence."""

import numpy as np
import pandas as pd

from ...algorithms.classification.protocol import TrainingSet, required
from ...algorithms.classification.uncertainty_sampling import spread_out, uncertain_places
from ...algorithms.kernel import Array
from ..images.picture import Picture
from ..vector.legend import has_own_colour
from ..vector.samples import Marks
from .model_file import Model
from .predict import predict


def sampled_places(training: TrainingSet) -> Array:
    """Those that are samples already, and so have no confidence."""
    return np.c_[required(training.places), training.labels, np.full(len(training.labels), np.nan)]


def own_fields(marks: Marks, labels: Array, count: int) -> dict[str, Array]:
    """The codes and colours that the user's layer gave its classes, for points of which the first `count` are its own.

    The other points have none, since their names are only guesses that the user may change.
    """
    stated = {"class": marks.coded, "colour": any(map(has_own_colour, marks.legend))}
    entries = [marks.legend[label] for label in labels[:count]]
    table = pd.DataFrame(
        [(one.code, one.colour if has_own_colour(one) else None) for one in entries], columns=[*stated]
    )
    table = table.convert_dtypes().reindex(range(len(labels)))
    return {name: table[name].array for name in stated if stated[name]}


def least_sure(model: Model, picture: Picture, count: int) -> Array:
    """Uncertainty sampling: `count` places, well apart, where the model's map is least sure."""
    area = picture.raster.area
    picture.raster.workspace.progress.stage("Looking for uncertain places", 1)
    found = []
    for window, labelling in predict(model, picture, whole_blocks=True):
        places = uncertain_places(labelling.labels, labelling.confidence, count)
        places[:, :2] += area.row_off + window.row_off, area.col_off + window.col_off
        found.append(places)
    return spread_out(np.concatenate(found), count)
