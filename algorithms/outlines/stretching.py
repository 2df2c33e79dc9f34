"""Arcs as points that any transformation can move, and back. Paths are arrays of (x, y, bulge), as in CAD."""

import numpy as np

from ..kernel import Array

FIT = 0.01
"""The most for stretch times the cube of a piece's sweep. The pieces then stray by about 2e-4 of the radius."""


def split_arcs(path: Array, closed: bool, stretch: float) -> tuple[Array, Array, Array]:
    """Cut each arc into pieces so short that they are still nearly arcs once x and y are scaled apart by `stretch`.

    Gives the places of the ends and middles of the pieces, the vertex that each follows, and which are middles.
    """
    starts = path[:, 0] + 1j * path[:, 1]
    chords = np.roll(starts, -1) - starts
    sweeps = 4 * np.arctan(path[:, 2]) * (chords != 0)
    if not closed:
        sweeps[-1] = 0
    pieces = np.ceil(np.abs(sweeps) / min((FIT / stretch) ** (1 / 3), np.pi)).astype(int)
    counts = np.maximum(2 * pieces, 1)
    owners = np.repeat(np.arange(len(path)), counts)
    steps = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    sweep = np.where(sweeps, sweeps, 1)[owners]
    along = np.expm1(1j * sweep * steps / counts[owners]) / np.expm1(1j * sweep)
    places = starts[owners] + chords[owners] * along
    return np.c_[places.real, places.imag], owners, steps % 2 == 1


def joined_arcs(places: Array, middles: Array) -> Array:
    """The path whose arcs each pass through one of the `middles` of `split_arcs`."""
    points = places[:, 0] + 1j * places[:, 1]
    turns = np.angle((np.roll(points, -1) - points) * np.conj(points - np.roll(points, 1)))
    bulges = np.roll(np.where(middles, np.tan(turns / 2), 0), -1)
    return np.asarray(np.c_[places, bulges][~middles])
