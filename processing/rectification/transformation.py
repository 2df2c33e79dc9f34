"""The transformation that puts a photograph or drawing on the wall."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ...algorithms.registration.bending import linearised
from ...algorithms.registration.distortion import depths, footprint, landed_size
from ...algorithms.registration.homography import transformed
from ...algorithms.registration.projection import Projection
from ..framework.declaration import Results
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..georeferencing.grid import Grid, moved
from ..georeferencing.scale import Scale, scale_of
from ..tables.writing import write_table

BOW = 1e-5
"""The share of the control points' span by which a drawn side may leave the curve that it is bent into."""


def nothing_on_the_surface() -> UserError:
    """The error for a drawing that lies beside the beam."""
    return UserError("Nothing of the drawing lies on the round surface. Check the control points and the 'radius'.")


class Transformation(NamedTuple):
    """From the input's coordinates to the wall's: the matrix and its kind, the control points, the wall's system.

    With a lens or a cylinder, the `projection` takes the place of the matrix.
    """

    matrix: Array
    kind: str
    source: Array
    target: Array
    crs: CRS
    projection: Projection | None = None
    expected_error: float | None = None
    """In metres, between the control points on a cylinder."""

    def to_wall(self, points: Array) -> Array:
        """Points (n, 2) of the input."""
        return self.projection.to_wall(points) if self.projection else transformed(self.matrix, points)

    def to_input(self, points: Array) -> Array:
        """Points (n, 2) of the wall."""
        return self.projection.to_input(points) if self.projection else transformed(np.linalg.inv(self.matrix), points)

    @property
    def residuals(self) -> Array:
        """Where each point lands, less where it should."""
        return np.asarray(self.to_wall(self.source) - self.target)

    @property
    def scale(self) -> Scale:
        """Of the wall's system, amid the control points."""
        return scale_of(self.crs, *self.target.mean(0))

    @property
    def tolerance(self) -> float:
        """For bent lines, in the wall's units."""
        return float(BOW * np.hypot(*np.ptp(self.target, axis=0)))

    @property
    def lens_distortion(self) -> float:
        """What is removed, in percent at the picture's corners. A barrel's is negative."""
        return 100 * self.projection.fitted.lens.distortion if self.projection else 0.0

    def folds(self, points: Array) -> bool:
        """Whether any of the points lies beyond the horizon of a flat wall."""
        ahead = self.projection.depths(points) if self.projection else depths(self.matrix, points, self.source.mean(0))
        return bool((ahead <= 0).any())

    def kept_of(self, drawn: Array, progress: Progress) -> shapely.Geometry | None:
        """What to cut geometries to, or None if they all lie on the wall."""
        if self.projection and self.projection.is_round:
            kept = self.projection.round_part()
            shapely.prepare(kept)
            if shapely.covers(kept, drawn[shapely.is_geometry(drawn) & ~shapely.is_empty(drawn)]).all():
                return None
            progress.note("Whatever lies beside the round surface, or where it curves out of sight, was left out.")
            return kept
        if self.folds(shapely.get_coordinates(drawn)):
            raise UserError(
                "Part of the drawing lies beyond the horizon of this fit. Clip it, or check the control points."
            )
        return None

    def footprint(self, grid: Grid) -> Array:
        """Points on the wall around all that is worth keeping of a picture."""
        outline = shapely.box(0, 0, grid.width, grid.height).segmentize(max(grid.shape) / 200)
        frame = moved(np.array([outline]), grid.transform)[0]
        if self.projection:
            return self.projection.footprint(frame)
        return footprint(self.matrix, shapely.get_coordinates(frame), self.source)

    def pixel_size(self, pixels: Affine) -> float:
        """The side on the wall of one of the input's `pixels`, amid the control points."""
        sides = np.array(pixels.column_vectors[:2])
        if not self.projection:
            return landed_size(self.matrix, self.source.mean(0), sides)
        centre = self.to_input(self.target.mean(0, keepdims=True))[0]
        return landed_size(linearised(self.to_wall, centre, np.abs(sides).max()), centre, sides)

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
            "lens_distortion": self.lens_distortion,
            "expected_error": self.expected_error,
            "point_residuals": distances.tolist(),
        }
