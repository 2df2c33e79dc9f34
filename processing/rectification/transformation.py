"""The transformation that puts a photograph or drawing on the wall, from the user's control points or corners."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ...algorithms.registration.distortion import depths, mirrors
from ...algorithms.registration.homography import POINTS_NEEDED, UnderdeterminedError, fit_transformation, transformed
from ..framework.declaration import Results
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..georeferencing.control_points import ControlPoints, read_control_points
from ..georeferencing.grid import AS_SHOWN
from ..georeferencing.scale import Scale, scale_of
from ..tables.writing import write_table
from ..vector.layers import read_layer
from .blunders import check_residuals
from .options import ControlOptions
from .wall_system import wall_system


class Transformation(NamedTuple):
    """From the input's coordinates to the wall's: the matrix and its kind, the control points, the wall's system."""

    matrix: Array
    kind: str
    source: Array
    target: Array
    crs: CRS

    @property
    def residuals(self) -> Array:
        """Where each point lands, less where it should."""
        return np.asarray(transformed(self.matrix, self.source) - self.target)

    @property
    def scale(self) -> Scale:
        """Of the wall's system, amid the control points."""
        return scale_of(self.crs, *self.target.mean(0))

    def folds(self, points: Array) -> bool:
        """Whether any of the points lies beyond the horizon."""
        return bool((depths(self.matrix, points, self.source.mean(0)) <= 0).any())

    def write_residuals(self, path: Path) -> None:
        """With the columns of QGIS's georeferencer."""
        rows = np.c_[self.source, self.target, self.residuals, np.hypot(*self.residuals.T)].tolist()
        write_table(path, ("sourceX", "sourceY", "mapX", "mapY", "dX", "dY", "residual"), rows)

    def results(self) -> Results:
        """The kind of fit, and how well it meets the control points."""
        distances = np.hypot(*self.residuals.T)
        return {
            "fit": self.kind,
            "rms_residual": float(np.sqrt(np.mean(distances**2))),
            "largest_residual": float(distances.max()),
            "point_residuals": distances.tolist(),
        }


def _typed_points(text: str) -> Array:
    """Pairs of numbers, however they are parted. There are none if anything else is in the text."""
    try:
        return np.array(re.split(r"[\s,;()\[\]]+", text.strip("()[] ")), float).reshape(-1, 2)
    except ValueError:
        return np.empty((0, 2))


def _corners(control: ControlOptions) -> ControlPoints:
    if not (control.width and control.height):
        raise UserError("With four corners, give the true 'width' and 'height' in metres as well.")
    if control.corner_layer:
        source = shapely.get_coordinates(read_layer(control.corner_layer).geometry)
    else:
        source = _typed_points(control.corners or "")
    source = source[:-1] if len(source) == 5 and (source[0] == source[-1]).all() else source
    if len(source) != 4 or not np.isfinite(source).all():
        raise UserError(
            "Give exactly four corners, as x,y x,y x,y x,y or as a layer: top left, top right, bottom right, bottom "
            "left."
        )
    target = np.array([(0, 1), (1, 1), (1, 0), (0, 0)]) * (control.width, control.height)
    return ControlPoints(source, target, in_pixels=False, crs=None, in_metres=True)


def _on_input(points: ControlPoints, bounds: Array, pixels: Affine, typed: bool, progress: Progress) -> Array:
    """Read places as coordinates or as columns and rows, whichever puts them on the input.

    Where both do, corners that were `typed` are read in the way that has them in order, which is clockwise.
    """
    x, y = points.source.T
    rows = -y if (y <= 0).all() else y  # The georeferencer counts rows downwards from 0.
    as_pixels = np.stack(pixels @ (x, rows), 1)
    reach = shapely.box(*bounds).buffer(0.25 * np.hypot(*(bounds[2:] - bounds[:2])))
    readings = [as_pixels, points.source] if points.in_pixels else [points.source, as_pixels]
    inside = [
        shapely.intersects_xy(shapely.box(*bounds), reading).sum() + shapely.intersects_xy(reach, reading).sum()
        for reading in readings
    ]
    if not max(inside):
        raise UserError(
            "None of the control points lies on the input, which spans x {west:.10g} to {east:.10g}, y {south:.10g} "
            "to {north:.10g}.",
            **dict(zip(("west", "south", "east", "north"), bounds, strict=True)),
        )
    if typed and pixels != AS_SHOWN and inside[0] == inside[1]:
        in_order = [not shapely.LinearRing(reading).is_ccw for reading in (points.source, as_pixels)]
        if in_order == [False, True] and shapely.Polygon(as_pixels).is_valid:
            progress.note("The corners were read as columns and rows, since as coordinates they are out of order.")
            return as_pixels
    return readings[int(inside[1] > inside[0])]


def _kind(fit: str, count: int, fullest: str) -> str:
    """The kind of transformation for `count` points, of which there must be enough."""
    kind = fit if fit != "auto" else fullest if count >= 4 else "affine" if count == 3 else "similarity"
    if count < POINTS_NEEDED[kind]:
        raise UserError(
            "The {kind} fit needs {needed} control points, and there are {count}.",
            kind=kind,
            needed=POINTS_NEEDED[kind],
            count=count,
        )
    return kind


def _fitted(source: Array, target: Array, kind: str, crs: CRS) -> Transformation:
    # A degree of longitude is shorter than one of latitude, so the fit is made in true lengths.
    scale = scale_of(crs, *target.mean(0))
    aspect = np.array([scale.x / scale.y, 1, 1])
    try:
        matrix = fit_transformation(source, target * aspect[:2], kind) / aspect[:, None]
    except UnderdeterminedError:
        raise UserError(
            "The control points are collinear: too many lie on one line or one spot for the {kind} fit. Spread them "
            "over the picture.",
            kind=kind,
        ) from None
    return Transformation(matrix, kind, source, target, crs)


def fitted_transformation(
    control: ControlOptions, bounds: Array, progress: Progress, pixels: Affine = AS_SHOWN, fullest: str = "projective"
) -> Transformation:
    """Fit the control points or corners, for an input with these `bounds` whose pixels lie as `pixels` says.

    The `auto` fit is the `fullest` kind when there are four points or more.
    """
    if sum(map(bool, (control.points, control.corners, control.corner_layer))) != 1:
        raise UserError("Give either a file of control points, or four corners with the width and height.")
    points = read_control_points(control.points) if control.points else _corners(control)
    count = len(points.source)
    kind = _kind(control.fit, count, fullest)
    source = _on_input(points, bounds, pixels, bool(control.corners), progress)
    crs, target = wall_system(points, control.target_crs, progress)
    transformation = _fitted(source, target, kind, crs)
    if control.points and count > POINTS_NEEDED[kind]:
        scale = np.array([transformation.scale.x, transformation.scale.y])
        check_residuals(points.source, source, target * scale, transformation.residuals * scale, kind, progress)
    mirrored = mirrors(transformation.matrix, source.mean(0))
    if transformation.folds(source) or (mirrored and not control.points):
        raise UserError(
            "The points fold or mirror the picture, so they are out of order. Corners go: top left, top right, bottom "
            "right, bottom left."
        )
    if mirrored:
        progress.note(
            "These control points mirror the picture. That is right for a ceiling drawn as a plan; otherwise check "
            "whether x and y are swapped."
        )
    if count == POINTS_NEEDED[kind]:
        progress.note(
            "With only {count} points the {kind} fit is exact, so its residuals say nothing of the accuracy.",
            count=count,
            kind=kind,
        )
    return transformation
