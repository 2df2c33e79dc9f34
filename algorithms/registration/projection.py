"""The mapping both ways between an input's coordinates and the wall's, through a surface and a lens."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..kernel import Array
from .adjustment import Adjustment
from .distortion import NEAREST_HORIZON
from .homography import transformed
from .surfaces import GRAZING, Cylinder


@dataclass(frozen=True)
class Projection:
    """Two affine matrices take the input's coordinates to the picture's, and the wall's to those of the surface."""

    fitted: Adjustment
    to_picture: Array
    to_surface: Array

    @property
    def is_round(self) -> bool:
        """Whether the surface is a cylinder."""
        return isinstance(self.fitted.surface, Cylinder)

    def _places(self, points: Array) -> Array:
        return self.fitted.located(transformed(self.to_picture, points))

    def to_wall(self, points: Array) -> Array:
        """Points (n, 2) of the input that show the surface."""
        return transformed(np.linalg.inv(self.to_surface), self._places(points))

    def to_input(self, points: Array) -> Array:
        """Points (n, 2) of the wall, or NaN for those that the camera could not see."""
        places = transformed(self.to_surface, points)
        low, high = self.fitted.surface.band(np.pi / 2)
        hidden = (places[:, 1] < low) | (places[:, 1] > high) | (self.fitted.surface.depths(places) <= 0)
        seen = self.fitted.projected(np.where(hidden[:, None], np.nan, places))
        return transformed(np.linalg.inv(self.to_picture), seen)

    def depths(self, points: Array) -> Array:
        """How far off the wall is at points of the input, as a share of its middle's distance. Negative: no wall."""
        return self.fitted.surface.depths(self._places(points))

    @property
    def _furthest(self) -> float:
        return max(1 / NEAREST_HORIZON, 1.01 * float(self.fitted.surface.depths(self.fitted.places).max()))

    def round_part(self) -> shapely.Geometry:
        """The part of the input that shows the cylinder, neither grazingly nor much further off than the points."""
        surface, control = self.fitted.surface, self.fitted.places
        low, high = surface.band(GRAZING)
        with_points = min(low, control[:, 1].min()), max(high, control[:, 1].max())
        low, high = np.clip(with_points, *surface.band(np.pi / 2))
        around = np.linspace(low, high, 200)
        # Depth is linear along the axis.
        start, next_on = (surface.depths(np.c_[np.full_like(around, along), around]) for along in (0, 1))
        slope = (next_on - start).mean() or 1e-12
        ends = np.clip((np.array([[0.05], [self._furthest]]) - start) / slope, -1e4, 1e4)
        ring = np.r_[np.c_[ends[0], around], np.c_[ends[1], around][::-1]]
        ideal = shapely.make_valid(shapely.Polygon(surface.projected(ring)), method="structure")
        near = (ideal & shapely.box(-4, -4, 4, 4)).segmentize(0.01)
        to_input = np.linalg.inv(self.to_picture)
        return shapely.transform(near, lambda points: transformed(to_input, self.fitted.lens.distorted(points)))

    def footprint(self, frame: shapely.Polygon) -> Array:
        """Points on the wall around all that is worth keeping of a picture, whose `frame` has many vertices."""
        if self.is_round:
            return self.to_wall(shapely.get_coordinates(frame & self.round_part()))
        rim = shapely.get_coordinates(frame)
        depths = self.depths(rim)
        return self.to_wall(rim[(depths > 0) & (depths < self._furthest)])
