"""Choosing and checking the transformation that puts a photograph or drawing on the wall."""

from functools import partial

import numpy as np
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ...algorithms.registration.adjustment import chance_of_gain
from ...algorithms.registration.distortion import mirrors
from ...algorithms.registration.homography import (
    POINTS_NEEDED,
    UnderdeterminedError,
    fit_transformation,
    likeliest_blunder,
)
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..georeferencing.scale import scale_of
from .blunders import check_residuals, note_outlier
from .given_points import given_points, on_input
from .lens_correction import on_plane
from .options import ControlOptions
from .photograph import Photograph
from .transformation import Transformation
from .unrolling import unrolling
from .wall_system import wall_system

NEGLIGIBLE = 2e-4
"""A residual of this share of the points' span is not worth a drawing's arcs."""


def _kind(control: ControlOptions, count: int) -> str:
    """The kind of transformation for `count` points, of which there must be enough."""
    if control.radius and (control.fit != "auto" or count < 4):
        raise UserError("Unrolling needs four control points or more, and 'fit' must be left on automatic (auto).")
    fullest = "projective" if count >= 4 else "affine" if count == 3 else "similarity"
    kind = fullest if control.fit == "auto" else control.fit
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


def _plainest(source: Array, target: Array, crs: CRS) -> Transformation:
    """The affine fit, unless the points show perspective."""
    affine = _fitted(source, target, "affine", crs)
    try:
        projective = _fitted(source, target, "projective", crs)
    except UserError:
        return affine
    span = np.hypot(*np.ptp(target, axis=0))
    if np.abs(affine.residuals).max() < NEGLIGIBLE * span:
        return affine
    before, after = (((fit.residuals / span) ** 2).sum() for fit in (affine, projective))
    return affine if len(source) > 4 and chance_of_gain(before, after, 2, source.size - 8) > 0.01 else projective


def _check_order(fit: Transformation, are_corners: bool, progress: Progress) -> None:
    mirrored = mirrors(fit.matrix, fit.source.mean(0))
    if fit.folds(fit.source) or (mirrored and are_corners):
        raise UserError(
            "The points fold or mirror the picture, so they are out of order. Corners go: top left, top right, bottom "
            "right, bottom left."
        )
    if mirrored:
        progress.note(
            "These control points mirror the picture. That is right for a ceiling drawn as a plan; otherwise check "
            "whether x and y are swapped."
        )


def _flat(
    fit: Transformation, given: Array, control: ControlOptions, photograph: Photograph, progress: Progress
) -> Transformation:
    """The fit to a flat wall, checked, and with a lens if the points show one."""
    projection = None
    if control.fit in ("auto", "projective") and len(given) >= 6 and not fit.folds(fit.source):
        projection = on_plane(fit.matrix, fit.source, fit.target, fit.scale, photograph, control.lens)
        fit = fit._replace(kind="projective", projection=projection) if projection.fitted.free else fit
    if len(given) > POINTS_NEEDED[fit.kind]:
        metres = np.array([fit.scale.x, fit.scale.y])
        suspect = partial(likeliest_blunder, fit.source, fit.target * metres, fit.kind)
        fits = check_residuals(given, fit.target * metres, fit.residuals * metres, fit.kind, suspect, progress)
        if fits and projection:
            note_outlier(given, projection.fitted, control.lens, progress)
    _check_order(fit, not control.points, progress)
    if len(given) == POINTS_NEEDED[fit.kind]:
        progress.note(
            "With only {count} points the {kind} fit is exact, so its residuals say nothing of the accuracy.",
            count=len(given),
            kind=fit.kind,
        )
    return fit


def _round(
    fit: Transformation, given: Array, control: ControlOptions, photograph: Photograph, progress: Progress
) -> Transformation:
    """The fit to a cylinder, checked, in place of the plane `fit` to the same points."""
    _check_order(fit, not control.points, progress)
    unrolled = unrolling(fit.source, fit.target, fit.scale, photograph, control, progress)
    target = fit.target * (fit.scale.x, fit.scale.y)
    suspect = unrolled.likeliest_blunder if len(given) > 5 else None
    if check_residuals(given, target, unrolled.misses, "cylinder", suspect, progress):
        note_outlier(given, unrolled.projection.fitted, control.lens, progress)
        unrolled.note_doubt(progress)
    return fit._replace(kind="cylinder", projection=unrolled.projection, expected_error=unrolled.expected_error)


def fitted_transformation(
    control: ControlOptions, photograph: Photograph, progress: Progress, prefer_affine: bool = False
) -> Transformation:
    """Fit the control points or corners that were marked on a photograph."""
    points = given_points(control)
    kind = _kind(control, len(points.source))
    source = on_input(points, photograph, control, progress)
    crs, target = wall_system(points, control.target_crs, progress)
    if control.radius:
        plane = _fitted(source, target, "affine" if control.points else kind, crs)
        fit = _round(plane, points.source, control, photograph, progress)
    else:
        is_open = prefer_affine and control.fit == "auto" and kind == "projective"
        plane = _plainest(source, target, crs) if is_open else _fitted(source, target, kind, crs)
        fit = _flat(plane, points.source, control, photograph, progress)
    if fit.lens_distortion:
        progress.note(
            "The control points show lens distortion, of {percent:.2g}% at the picture's corners. It was removed.",
            percent=fit.lens_distortion,
        )
    if fit.projection and photograph.guessed:
        progress.note(
            "The drawing was assumed to cover its whole photograph. If it does not, give the 'photograph', so that "
            "both are rectified alike."
        )
    return fit
