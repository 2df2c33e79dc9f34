"""Making a map agree with a sample at the sample's own place."""

import numpy as np
import scipy

from ..classification.protocol import Labelling
from ..kernel import Array

RADIUS = 5
ALIKE = 14.0
"""In grey levels: how near to a sample's colour that of a neighbour must be, to go with it."""
_ROWS, _COLUMNS = np.indices((2 * RADIUS + 1,) * 2) - RADIUS
_DISTANCE = np.hypot(_ROWS, _COLUMNS)


def _claimed(labels: Array, rgb: Array, label: int) -> Array:
    """The pixels of a square that the sample in its middle takes for its class."""
    near = np.where(labels == label, _DISTANCE, np.inf)
    if near.min() < 3:  # The click just missed its paint, which then reaches out to it.
        row, column = _ROWS.flat[near.argmin()], _COLUMNS.flat[near.argmin()]
        return np.asarray(_DISTANCE + np.hypot(_ROWS - row, _COLUMNS - column) < near.min() + 0.7)
    apart = np.linalg.norm(rgb - rgb[:, RADIUS, RADIUS, None, None].astype(np.float32), axis=0) / 3**0.5
    pieces, _ = scipy.ndimage.label((apart < ALIKE) & (_DISTANCE <= RADIUS) | (_DISTANCE <= 1))
    return np.asarray(pieces == pieces[RADIUS, RADIUS])


def pin(labelling: Labelling, rgb: Array, rows: Array, columns: Array, labels: Array) -> None:
    """Give each sample that the map disagrees with a small spot of its class, in place.

    Samples within `RADIUS` of the edge of the picture (3, rows, columns) are passed over, as they are in its halo.
    """
    height, width = labelling.labels.shape
    inside = (np.minimum(rows, columns) >= RADIUS) & (rows < height - RADIUS) & (columns < width - RADIUS)
    rows, columns, labels = rows[inside], columns[inside], labels[inside]
    for row, column, label in np.c_[rows, columns, labels][labelling.labels[rows, columns] != labels]:
        square = np.s_[row - RADIUS : row + RADIUS + 1, column - RADIUS : column + RADIUS + 1]
        own = labelling.labels[square]
        claimed = _claimed(own, rgb[:, *square], label) & (own >= 0)
        own[claimed] = label
        labelling.confidence[square][claimed] = 50
        if labelling.coverage is not None:
            labelling.coverage[square][claimed] = 255
    labelling.labels[rows, columns] = labels  # One sample's spot may have covered another.
