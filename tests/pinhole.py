"""Simulated cameras, with Brown's lens model and a camera's position, neither of which the product uses."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class Camera:
    """It looks at the wall's origin from a `distance`, turned by the `angles` about x, y and its own axis.

    The `focal` length is for 35 mm film. The wall is flat, or has a `radius` about a horizontal or `vertical` axis.
    """

    distance: float = 2.0
    angles: tuple = (0.2, -0.3, 0.04)
    focal: float = 28.0
    barrel: tuple = (0.0, 0.0)
    centre: tuple = (0.0, 0.0)
    radius: float = 0.0
    vertical: bool = False
    size: tuple = (600, 400)

    @property
    def turn(self):
        return Rotation.from_euler("xyz", self.angles).as_matrix()

    @property
    def reach(self):
        return np.hypot(*self.size) / 2

    def _stretch(self, ideal):
        squares = (ideal**2).sum(1, keepdims=True)
        return 1 + self.barrel[0] * squares + self.barrel[1] * squares**2

    def pixels(self, wall):
        """Columns and rows of places on the wall."""
        solid = np.c_[wall, np.zeros(len(wall))]
        if self.radius:
            around = int(not self.vertical)
            angle = solid[:, around] / self.radius
            solid[:, around], solid[:, 2] = self.radius * np.sin(angle), self.radius * (np.cos(angle) - 1)
        view = solid @ self.turn.T
        ideal = view[:, :2] / (self.distance - view[:, 2:]) * self.focal / 21.63
        return (ideal * self._stretch(ideal) + self.centre) * (self.reach, -self.reach) + np.array(self.size) / 2

    def wall(self, pixels):
        """The inverse of `pixels`, or NaN beside a cylinder."""
        ideal = seen = (pixels - np.array(self.size) / 2) / (self.reach, -self.reach) - self.centre
        for _ in range(20):
            ideal = seen / self._stretch(ideal)
        eye, rays = self.turn[2] * self.distance, np.c_[ideal * 21.63 / self.focal, -np.ones(len(ideal))] @ self.turn
        if not self.radius:
            return (eye - rays * eye[2] / rays[:, 2:])[:, :2]
        around = int(not self.vertical)
        start, way = eye[[around, 2]] + (0, self.radius), rays[:, [around, 2]]
        a, b = (way**2).sum(1), way @ start
        inside = b**2 - a * (start @ start - self.radius**2)
        hit = eye + rays * ((-b - np.sqrt(np.where(inside > 0, inside, np.nan))) / a)[:, None]
        hit[:, around] = self.radius * np.arctan2(hit[:, around], hit[:, 2] + self.radius)
        return hit[:, :2]

    def photograph(self, painting, width, height):
        """(rows, columns, 3) of a painting of this size in metres, whose middle is the origin."""
        wall = self.wall(np.indices(self.size[::-1])[::-1].reshape(2, -1).T + 0.5)
        places = (np.nan_to_num(wall, nan=99) / (width, -height) + 0.5)[:, ::-1] * painting.shape[:2] - 0.5
        bands = [ndimage.map_coordinates(painting[..., i].astype(float), places.T, order=1, cval=60) for i in range(3)]
        return np.stack(bands, -1).reshape(*self.size[::-1], 3).round().astype(np.uint8)


def lattice(width, height, columns, rows):
    """Places on the wall, row by row from the top left."""
    return np.stack(np.meshgrid(np.linspace(-0.5, 0.5, columns), np.linspace(0.5, -0.5, rows)), -1).reshape(-1, 2) * (
        width,
        height,
    )


def write_points(pixels, wall, path="points.csv"):
    np.savetxt(path, np.c_[pixels, wall], "%.9f", ",", header="column,row,x,y", comments="")
    return path
