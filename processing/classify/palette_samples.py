"""Samples for pictures that have none: typical points on each paint of their palette."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ...algorithms.classification.patches import stacked
from ...algorithms.classification.protocol import PATCH
from ...algorithms.kernel import Array
from ..framework.messages import UserError, tr
from ..georeferencing.grid import overlap, spanning
from ..images.picture import Picture
from ..vector.legend import Entry, Legend
from ..vector.samples import Pixels

PATCHES, LEAST_PATCHES = 300, 8
"""Surveyed in all the pictures together, and in each of them."""


def _without_extent(picture: Picture) -> Picture:
    """All that the mask lets through. A palette found there is the same for every part that is mapped."""
    raster = picture.raster
    area = raster.grid.whole
    if raster.stencil:
        left, top, right, bottom = shapely.total_bounds(raster.stencil.parts).round(4)
        area = overlap(area, spanning(top, left, np.ceil(bottom), np.ceil(right))) or area
    return replace(picture, raster=replace(raster, area=area))


def _survey(pictures: Sequence[Picture]) -> tuple[Array, Array, Array]:
    """Patches from each picture in proportion to its area, their validity, and each one's (top, left, picture)."""
    areas = np.array([picture.raster.area.width * picture.raster.area.height for picture in pictures])
    counts = np.maximum(PATCHES * areas // areas.sum(), LEAST_PATCHES).tolist()
    patches, valid, windows = zip(*map(Picture.survey, pictures, counts), strict=True)
    corners = [(window.row_off, window.col_off, index) for index, own in enumerate(windows) for window in own]
    return np.concatenate(patches, 1), np.concatenate(valid), np.array(corners)


def palette_samples(
    pictures: Sequence[Picture], classes: int | None, seed: int, within_extent: bool
) -> tuple[Legend, Pixels, Array]:
    """So many `classes` of paint, or as many as can be told apart; their samples; and the index of each's picture."""
    from ...algorithms.segmentation.palette import find_palette
    from ...algorithms.segmentation.shades import REACH

    raster = pictures[0].raster
    patches, valid, corners = _survey(pictures if within_extent else list(map(_without_extent, pictures)))
    rows, columns, labels = find_palette(stacked(patches, REACH), stacked(valid, REACH), classes, seed)
    count = int(labels.max()) + 1
    if count < 2:
        raise UserError("{path} is nearly all one colour, so there is nothing to tell apart.", path=raster.name)
    if classes and count < classes:
        raster.workspace.progress.note("The picture has only {count} colours.", count=count)
    patch, rows = np.divmod(rows, PATCH + REACH)
    tops, lefts, owners = corners[patch].T
    legend = [Entry(code, tr("paint {code}", code=code), "") for code in range(1, count + 1)]
    return legend, Pixels(tops + rows, lefts + columns, labels, np.arange(len(labels))), owners
