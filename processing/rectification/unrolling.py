"""Unrolling a round beam or column of known radius."""

from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.registration.adjustment import Adjustment, FocalPrior, with_lens
from ...algorithms.registration.homography import transformed
from ...algorithms.registration.projection import Projection
from ...algorithms.registration.resection import expected_error, likeliest_blunder_on_cylinder, resections
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..georeferencing.scale import Scale
from .lens_correction import surface_matrix
from .options import ControlOptions
from .photograph import Photograph

HALF_DIAGONAL = 21.63
"""Of 35 mm film, in millimetres."""
USUAL_LENS = FocalPrior(35 / HALF_DIAGONAL, 0.5)
"""Most photographs are taken at 20 to 60 mm."""
PARALLEL_VIEW = FocalPrior(1e4, 0.03)
DOUBTFUL = 0.003
"""An expected error of this share of the way that the points reach round the surface is worth a note."""
_TURNS = {"horizontal": np.eye(3), "vertical": np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)])}


class _View(NamedTuple):
    """The points for one direction of the axis, and the cameras that fit them."""

    axis: str
    to_surface: Array
    places: Array
    cameras: list[Adjustment]


class Unrolling(NamedTuple):
    """The mapping; and in metres the error to expect between the control points, and how far it `misses` each.

    The misses are measured across the line of sight, since near the outline a pixel reaches far round the surface.
    The surface's own places and `radius` are in a `unit` of so many metres.
    """

    projection: Projection
    expected_error: float
    misses: Array
    unit: float
    radius: float
    prior: FocalPrior

    def note_doubt(self, progress: Progress) -> None:
        """Say so if the points leave the bulge of the surface in doubt."""
        if self.expected_error > DOUBTFUL * self.unit * np.ptp(self.projection.fitted.places[:, 1]):
            progress.note(
                "Between the control points, expect errors of about {error:.1f} mm. To lessen them, give the "
                "'focal_length', or add points half way round between the others.",
                error=1000 * self.expected_error,
            )

    def likeliest_blunder(self) -> int:
        """The index of a control point."""
        fitted = self.projection.fitted
        return likeliest_blunder_on_cylinder(fitted.places, fitted.seen, self.radius, self.prior)


def _prior(control: ControlOptions, photograph: Photograph) -> FocalPrior:
    if control.focal_length == 0:
        return PARALLEL_VIEW
    stated = control.focal_length or photograph.focal_length
    return FocalPrior(stated / HALF_DIAGONAL, 0.03) if stated else USUAL_LENS


def _is_mirrored(places: Array, seen: Array) -> bool:
    """As a ceiling's plan is."""
    return bool(np.linalg.det((places - places.mean(0)).T @ (seen - seen.mean(0))) < 0)


def _likelier(views: list[_View], progress: Progress) -> _View:
    """The axis that fits clearly better or, failing one, that along which the points reach further."""
    best, *others = sorted(views, key=lambda view: view.cameras[0].cost)
    if not others or (len(best.places) >= 6 and others[0].cameras[0].cost > 9 * best.cameras[0].cost):
        return best
    longer = max(views, key=lambda view: np.ptp(view.places[:, 0]))
    if longer.axis == "horizontal":
        progress.note("The surface was taken for a beam, whose axis runs along x. For a column, give 'axis' vertical.")
    else:
        progress.note(
            "The surface was taken for a column, whose axis runs along y. For a beam, give 'axis' horizontal."
        )
    return longer


def unrolling(
    source: Array, target: Array, scale: Scale, photograph: Photograph, control: ControlOptions, progress: Progress
) -> Unrolling:
    """Fit points whose `target` was measured along the axis and round the surface."""
    centred, unit = surface_matrix(target, scale)
    seen = transformed(photograph.to_picture, source)
    if _is_mirrored(transformed(centred, target), seen):
        centred = np.diag([-1, 1, 1]) @ centred
    radius, prior = (control.radius or 0) / unit, _prior(control, photograph)
    views = []
    for axis in _TURNS if control.axis == "auto" else [control.axis]:
        places = transformed(_TURNS[axis] @ centred, target)
        if np.ptp(places[:, 1]) < 1.05 * np.pi * radius and (cameras := resections(places, seen, radius, prior)):
            views.append(_View(axis, _TURNS[axis] @ centred, places, cameras))
    if not views:
        width, height = np.ptp(target, axis=0) * (scale.x, scale.y)
        raise UserError(
            "No photograph could show these points, which span {width:.3g} by {height:.3g} m: the cylinder's girth is "
            "{girth:.3g} m, and less than half of it can be seen at once. Check the points, the 'axis', and that "
            "'radius' is in metres.",
            width=width,
            height=height,
            girth=2 * np.pi * radius * unit,
        )
    view = _likelier(views, progress)
    fitted = with_lens(view.cameras[0]) if control.lens else view.cameras[0]
    error = expected_error(fitted, view.cameras[1:])
    misses = fitted.residuals * unit * np.linalg.norm(view.places.std(0)) / np.linalg.norm(seen.std(0))
    projection = Projection(fitted, photograph.to_picture, view.to_surface)
    return Unrolling(projection, error * unit, misses, unit, radius, prior)
