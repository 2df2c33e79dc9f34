"""The photograph that control points were marked on, as far as it is known."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..georeferencing.grid import AS_SHOWN, Grid
from ..raster.raster import Raster
from ..raster.resampling import matrix_of

UNMOVED = Affine.identity()


class Photograph(NamedTuple):
    """Its bounds and how its pixels lie, in the input's coordinates, and the 35 mm focal length that it states.

    `to_picture` counts places from its middle in halves of its diagonal. It is `guessed` from a drawing's bounds.
    """

    bounds: Array
    pixels: Affine
    to_picture: Array
    focal_length: float | None = None
    guessed: bool = False
    from_map: Affine = UNMOVED
    """From the photograph's coordinates to those of a DXF that has a scale, a unit or an origin of its own."""


def _centred(width: float, height: float) -> Affine:
    """From a rectangle's lower left corner."""
    return Affine.scale(2 / (np.hypot(width, height) or 1)) @ Affine.translation(-width / 2, -height / 2)


def photograph_of(raster: Raster) -> Photograph:
    """Of the whole raster, whatever part of it is wanted."""
    grid = raster.grid
    to_picture = Affine.scale(1, -1) @ _centred(grid.width, grid.height) @ ~grid.transform
    stated = re.match(r"[1-9]\d{0,3}\b", raster.tags.get("EXIF_FocalLengthIn35mmFilm", ""))
    return Photograph(grid.bounds, grid.transform, matrix_of(to_picture), float(stated[0]) if stated else None)


def _lies_on(bounds: Array, grid: Grid) -> bool:
    """Whether a fair share of a drawing is on a picture. One that fits into a pixel is in other units."""
    pixel = abs(grid.transform.determinant) ** 0.5
    drawn = shapely.box(*bounds + np.array([-1, -1, 1, 1]) * pixel / 100)
    is_speck = 0 < (bounds[2:] - bounds[:2]).max() < 2 * pixel
    return not is_speck and bool(drawn.intersection(shapely.box(*grid.bounds)).area > 0.1 * drawn.area)


def photograph_under(bounds: Array, given: Raster | None, from_map: Affine = UNMOVED) -> Photograph:
    """That of a drawing with these bounds: the one that was `given`, or else one that the drawing would just fill."""
    if given is None:
        to_picture = _centred(*bounds[2:] - bounds[:2]) @ Affine.translation(*-bounds[:2])
        return Photograph(bounds, from_map @ AS_SHOWN, matrix_of(to_picture), guessed=True, from_map=from_map)
    for moving in (from_map, UNMOVED):  # The photograph may have been placed in the drawing's own coordinates.
        grid = replace(given.grid, transform=moving @ given.grid.transform)
        if _lies_on(bounds, grid):
            return photograph_of(replace(given, grid=grid))._replace(from_map=moving)
    raise UserError(
        "The drawing does not lie on {path}. Give the photograph that it was drawn on, in the same coordinates.",
        path=given.name,
    )
