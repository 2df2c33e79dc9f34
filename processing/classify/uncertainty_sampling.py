"""The places where a model is least sure, which are the most useful to sample next."""

import numpy as np
from scipy import ndimage

from ...algorithms.kernel import Array
from ..class_maps.stored_map import Chunks

BLOCK = 32


def least_sure(cells: Chunks, count: int) -> Array:
    """(row, column, label, confidence) of `count` places inside regions, spread out, the classes taking turns."""
    found = [np.empty((0, 4))]
    for window, (labels, confidence, _) in cells:
        # A doubtful edge pixel or fleck teaches nothing; a doubtful patch does.
        inside = (ndimage.minimum_filter(labels, 3) == ndimage.maximum_filter(labels, 3)) & (labels >= 0)
        sure = np.where(inside, ndimage.uniform_filter(confidence.astype(np.float32), 3), np.inf)
        sure = np.pad(sure, [(0, -size % BLOCK) for size in sure.shape], constant_values=np.inf)
        blocks = (
            sure.reshape(len(sure) // BLOCK, BLOCK, -1, BLOCK).swapaxes(1, 2).reshape(len(sure) // BLOCK, -1, BLOCK**2)
        )
        rows, columns = np.indices(blocks.shape[:2]) * BLOCK + np.divmod(blocks.argmin(2), BLOCK)
        rows, columns = (part[np.isfinite(blocks.min(2))] for part in (rows, columns))
        places = np.c_[
            rows + window.row_off, columns + window.col_off, labels[rows, columns], sure[rows, columns] / 100
        ]
        found.append(places[np.argsort(places[:, 3], kind="stable")[: 4 * count]])
    places, picked = np.concatenate(found), [np.empty((0, 4))]
    doubt = 1.001 - places[:, 3]
    while len(picked) <= count and doubt.any():
        picked.append(places[None, doubt.argmax()])
        doubt *= np.where(places[:, 2] == picked[-1][0, 2], 0.8, 1) * (
            np.hypot(*(places[:, :2] - picked[-1][0, :2]).T) > BLOCK / 2
        )
    return np.concatenate(picked)
