"""A plane and a cylinder as an ideal camera sees them.

Places (n, 2) on a surface are counted from amid its control points. Those in the picture are as for a `Lens`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..kernel import Array
from .homography import transformed

GRAZING = np.radians(80)
"""The angle of incidence from which a round surface is too foreshortened to keep."""


@dataclass(frozen=True)
class Plane:
    """The `terms` are the first eight of a homography from the plane to the picture."""

    terms: Array

    @property
    def _matrix(self) -> Array:
        return np.r_[self.terms, 1].reshape(3, 3)

    def projected(self, places: Array) -> Array:
        """Where places are in the picture, whether they can be seen or not."""
        return transformed(self._matrix, places)

    def located(self, seen: Array) -> Array:
        """The inverse of `projected`."""
        return transformed(np.linalg.inv(self._matrix), seen)

    def depths(self, places: Array) -> Array:
        """The distance in front of the camera, as a share of the origin's."""
        return np.asarray(places @ self.terms[6:] + 1)

    def band(self, incidence: float) -> tuple[float, float]:
        """The least and the greatest y that face the camera."""
        return -np.inf, np.inf


@dataclass(frozen=True)
class Cylinder:
    """Its places are unrolled: x runs along the axis, and y round the surface.

    The `terms` are the rotation vector, the origin's place in the picture, the logarithm of the scale there, and that
    of the focal length. Unlike a camera's position, these stay well conditioned from any distance.
    """

    terms: Array
    radius: float

    @cached_property
    def _rotation(self) -> Array:
        return np.asarray(Rotation.from_rotvec(self.terms[:3]).as_matrix())

    @property
    def focal_length(self) -> float:
        """In units of half the picture's diagonal."""
        return float(np.exp(self.terms[6].clip(-3, 12)))

    @property
    def _scale(self) -> float:
        return float(np.exp(self.terms[5].clip(-12, 12)))

    def _in_view(self, places: Array) -> Array:
        """(n, 3), with z from the origin's depth towards the camera."""
        angles = places[:, 1] / self.radius
        solid = np.c_[places[:, 0], self.radius * np.sin(angles), self.radius * (np.cos(angles) - 1)]
        return np.asarray(self._scale * solid @ self._rotation.T + (*self.terms[3:5], 0))

    def _from_axis(self, in_view: Array) -> Array:
        """Points (n, 3) of the view, with x along the axis and y and z counted from it."""
        return np.asarray((in_view - (*self.terms[3:5], 0)) @ self._rotation / self._scale + (0, 0, self.radius))

    def projected(self, places: Array) -> Array:
        """Where places are in the picture, whether they can be seen or not."""
        in_view = self._in_view(places)
        return np.asarray(in_view[:, :2] / (1 - in_view[:, 2:] / self.focal_length))

    def located(self, seen: Array) -> Array:
        """Where the rays through the picture first meet the surface. One that misses gives the nearest place."""
        through = self._from_axis(np.c_[seen, np.zeros(len(seen))])
        rays = np.c_[seen / self.focal_length, -np.ones(len(seen))] @ self._rotation
        squares = (rays[:, 1:] ** 2).sum(1, keepdims=True)
        nearest = through - rays * (through * rays)[:, 1:].sum(1, keepdims=True) / squares
        inside = self.radius**2 - (nearest[:, 1:] ** 2).sum(1, keepdims=True)
        x, y, z = (nearest - rays * np.sqrt(inside.clip(0) / squares)).T
        return np.c_[x, self.radius * np.arctan2(y, z)]

    def depths(self, places: Array) -> Array:
        """The distance in front of the camera, as a share of the origin's."""
        return np.asarray(1 - self._in_view(places)[:, 2] / self.focal_length)

    def band(self, incidence: float) -> tuple[float, float]:
        """The least and the greatest y that face the camera within this angle of `incidence`, seen along the axis."""
        _, y, z = self._from_axis(np.array([(0, 0, self.focal_length)]))[0]
        half = incidence - np.arcsin(min(self.radius * np.sin(incidence) / np.hypot(y, z), 1))
        facing = np.arctan2(y, z)
        return self.radius * (facing - half), self.radius * (facing + half)


Surface = Plane | Cylinder
