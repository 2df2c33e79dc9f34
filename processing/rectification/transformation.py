"""The transformation that puts a photograph or drawing on the wall, from the user's control points or corners."""

import re
from typing import NamedTuple

import numpy as np
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ...algorithms.registration.homography import POINTS_NEEDED, UnderdeterminedError, fit_transformation, transformed
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.control_points import ControlPoints, read_control_points
from ..georeferencing.grid import AS_SHOWN
from ..georeferencing.scale import scale_of
from ..vector.layers import read_layer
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

    def depth(self, points: Array) -> Array:
        """How far points are from the horizon of a projective fit, as a share of the control points' distance."""
        return np.asarray(
            (points @ self.matrix[2, :2] + self.matrix[2, 2])
            / (self.source.mean(0) @ self.matrix[2, :2] + self.matrix[2, 2] or 1e-30)
        )


def _corners(job: Job) -> ControlPoints:
    if not (job.width and job.height):
        raise UserError("With four corners, give the true 'width' and 'height' in metres as well.")
    try:
        source = (
            shapely.get_coordinates(read_layer(job.corner_layer).geometry)
            if job.corner_layer
            else np.array(re.split(r"[\s,;()\[\]]+", job.corners.strip("()[] ")), float).reshape(-1, 2)
        )
    except UserError:
        raise
    except ValueError:
        source = np.empty((0, 2))
    source = source[:-1] if len(source) == 5 and (source[0] == source[-1]).all() else source
    if len(source) != 4 or not np.isfinite(source).all():
        raise UserError(
            "Give exactly four corners, as x,y x,y x,y x,y or as a layer: top left, top right, bottom right, bottom "
            "left."
        )
    target = np.array([(0, 1), (1, 1), (1, 0), (0, 0)]) * (job.width, job.height)
    return ControlPoints(source, target, in_pixels=False, crs=None, in_metres=True)


def _on_input(points: ControlPoints, bounds: Array, pixels: Affine) -> Array:
    """Read places as coordinates or as columns and rows, whichever puts them on the input."""
    x, y = points.source.T
    as_pixels = np.stack(
        pixels @ (x, -y if (y <= 0).all() else y), 1
    )  # The georeferencer counts rows downwards from 0.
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
    return readings[int(inside[1] > inside[0])]


def fitted_transformation(
    job: Job, bounds: Array, pixels: Affine = AS_SHOWN, fullest: str = "projective"
) -> Transformation:
    """Fit the job's `points` or corners, for an input with these `bounds` whose pixels lie as `pixels` says.

    The `auto` fit is the `fullest` kind when there are four points or more.
    """
    if sum(map(bool, (job.points, job.corners, job.corner_layer))) != 1:
        raise UserError("Give either a file of control points, or four corners with the width and height.")
    points = read_control_points(job.points) if job.points else _corners(job)
    count = len(points.source)
    kind = job.fit if job.fit != "auto" else fullest if count >= 4 else "affine" if count == 3 else "similarity"
    if count < POINTS_NEEDED[kind]:
        raise UserError(
            "The {kind} fit needs {needed} control points, and there are {count}.",
            kind=kind,
            needed=POINTS_NEEDED[kind],
            count=count,
        )
    source = _on_input(points, bounds, pixels)
    crs, target = wall_system(points, job.target_crs, job.note)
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
    transformation = Transformation(matrix, kind, source, target, crs)
    mirrored = np.linalg.det(matrix) * (source.mean(0) @ matrix[2, :2] + matrix[2, 2]) < 0
    if (transformation.depth(source) <= 0).any() or (mirrored and not job.points):
        raise UserError(
            "The points fold or mirror the picture, so they are out of order. Corners go: top left, top right, bottom "
            "right, bottom left."
        )
    if mirrored:
        job.note(
            "These control points mirror the picture. That is right for a ceiling drawn as a plan; otherwise check "
            "whether x and y are swapped."
        )
    if count == POINTS_NEEDED[kind]:
        job.note(
            "With only {count} points the {kind} fit is exact, so its residuals say nothing of the accuracy.",
            count=count,
            kind=kind,
        )
    return transformation
