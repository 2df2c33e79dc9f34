"""From a network's coarse mask to a smooth outline on the photograph's own edge.

First each pixel near the mask's edge takes the side whose colours nearby are like its own, by kernel density. That
brings back notches and corners. Then the outline moves along its normals to the steepest change of colour, between
pixels and at full resolution. Where the photograph shows no edge, neither step moves the outline.
"""

from collections.abc import Callable

import numpy as np
import shapely
from scipy import ndimage
from skimage import measure

from ..kernel import Array, fast_kernel

Sample = Callable[[Array], Array]
"""The photograph's colours (..., 3) at x and y (..., 2), in pixels."""
BAND, NEIGHBOURHOOD = 1.5, 5.0
"""In the mask's cells: how far from its edge a pixel may change sides, and how far off colours are compared."""
COLOUR_SPREAD = 12.0
"""Levels, within which two colours are alike."""
COLOUR_WEIGHT, SUREST, ROUNDS = 2.0, 4.0, 3
"""Colour counts so much against the network's logits, which are cut off at so much."""
FAINTEST = 1.5
"""The change of colour, in levels to a pixel, that pulls an outline as hard as its own place holds it."""
TOLERANCE = 0.1
"""Pixels, within which vertices are left out."""
_STEPS, _PULL = np.arange(-2.5, 2.6, 0.5), 0.7
"""Where colours are taken along a normal, and how far from the outline an edge pulls at it."""
_BORDER = 4


@fast_kernel
def _colour_evidence(rgb: Array, shares: Array, rows: Array, columns: Array, reach: int) -> Array:
    """For these pixels, the log of how much commoner their colour is nearby inside the mask than outside it."""
    height, width = shares.shape
    evidence, stride = np.empty(len(rows), np.float32), max(reach // 4, 1)
    for i in range(len(rows)):
        row, column = rows[i], columns[i]
        like_inside = like_outside = 0.0
        inside = outside = 1e-3
        for y in range(row - reach, row + reach + 1, stride):
            for x in range(column - reach, column + reach + 1, stride):
                if 0 <= y < height and 0 <= x < width and (y != row or x != column):
                    distance = 0.0
                    for band in range(3):
                        distance += (rgb[y, x, band] - rgb[row, column, band]) ** 2
                    likeness = 1 / (1 + distance / COLOUR_SPREAD**2) ** 2
                    share = shares[y, x]
                    inside += share
                    outside += 1 - share
                    like_inside += likeness * share
                    like_outside += likeness * (1 - share)
        evidence[i] = np.log((like_inside / inside + 1e-3) / (like_outside / outside + 1e-3))
    return evidence


@fast_kernel
def bilinear(rgb: Array, xy: Array) -> Array:
    """The colours (n, 3) of a picture (3, rows, columns) at columns and rows (n, 2) that lie within it."""
    colours = np.empty((len(xy), 3), np.float32)
    for i in range(len(xy)):
        left, top = int(xy[i, 0]), int(xy[i, 1])
        right, bottom = min(left + 1, rgb.shape[2] - 1), min(top + 1, rgb.shape[1] - 1)
        across, down = xy[i, 0] - left, xy[i, 1] - top
        for band in range(3):
            upper = (1 - across) * rgb[band, top, left] + across * rgb[band, top, right]
            lower = (1 - across) * rgb[band, bottom, left] + across * rgb[band, bottom, right]
            colours[i, band] = (1 - down) * upper + down * lower
    return colours


def by_colour(logits: Array, rgb: Array, cell: float) -> Array:
    """Logits (rows, columns) whose zero follows the colours (rows, columns, 3). They came from `cell`s of pixels."""
    mask, width = logits > 0, max(BAND * cell, 2)
    window = 2 * round(width) + 1
    rows, columns = np.nonzero(ndimage.maximum_filter(mask, window) & ~ndimage.minimum_filter(mask, window))
    colours, reach = rgb.astype(np.float32), max(round(NEIGHBOURHOOD * cell), 4)
    field = prior = logits.astype(np.float32).clip(-SUREST, SUREST)
    for _ in range(ROUNDS):
        shares = (0.5 + field / 2).clip(0, 1)
        field = prior.copy()
        field[rows, columns] += COLOUR_WEIGHT * _colour_evidence(colours, shares, rows, columns, reach)
        field = ndimage.gaussian_filter(field.clip(-2, 2), np.clip(cell / 2, 0.5, 1), truncate=2)
    return np.asarray(field)


def zero_rings(field: Array) -> list[Array]:
    """The closed lines, as x and y (n, 2), around where a field is positive. At its border they run outside it."""
    padded = np.pad(np.pad(field, _BORDER, "edge"), 1, constant_values=-1)
    return [ring[:-1, ::-1] - _BORDER - 0.5 for ring in measure.find_contours(padded, 0) if len(ring) > 4]


def _evenly(ring: Array, spacing: float) -> Array:
    closed = np.vstack([ring, ring[:1]])
    along = np.r_[0, np.hypot(*np.diff(closed, axis=0).T).cumsum()]
    wanted = np.linspace(0, along[-1], max(round(along[-1] / spacing), 8), endpoint=False)
    return np.stack([np.interp(wanted, along, values) for values in closed.T], 1)


def _along(values: Array, sigma: float) -> Array:
    return np.asarray(ndimage.gaussian_filter1d(values, sigma, 0, mode="wrap"))


def snapped(ring: Array, sample: Sample, scale: float) -> Array:
    """A ring (n, 2) that is within about `scale` pixels of an edge, moved onto it by mean shift along its normals."""
    ring = _evenly(ring, scale)
    tangents = _along(np.roll(ring, -1, 0) - np.roll(ring, 1, 0), 1)
    normals = tangents[:, ::-1] * (scale, -scale) / np.hypot(*tangents.T)[:, None].clip(1e-9)
    profiles = _along(sample(ring[:, None] + _STEPS[:, None] * normals[:, None]), 1)
    slopes, places = profiles[:, 2:] - profiles[:, :-2], _STEPS[1:-1]
    steepness = np.einsum("psb,psb->ps", slopes, slopes) / 3
    shifts = np.zeros(len(ring))
    for _ in range(3):
        pulls = steepness * np.exp(-0.5 * ((places - shifts[:, None]) / _PULL) ** 2)
        shifts = _along(pulls @ places, 1) / (_along(pulls.sum(1), 1) + len(places) * FAINTEST**2)
    moved = ring + shifts[:, None] * normals
    smooth = _along(moved, 1)
    return np.asarray(smooth + _along(moved - smooth, 1))  # Twicing: plain smoothing would shrink small rings.


def on_edge(ring: Array, sample: Sample, reduction: float) -> Array:
    """A ring that was found in a picture reduced so many times, on the edge in the full one."""
    for scale in np.geomspace(reduction, 1, 1 + int(np.ceil(np.log(reduction) / np.log(3)))):
        ring = snapped(ring, sample, scale)
    return ring


def enclosed(rings: list[Array]) -> shapely.Geometry:
    """The valid area inside rings of the kind that `zero_rings` gives, whose holes run the other way round."""
    lines = [shapely.simplify(shapely.linearrings(ring), TOLERANCE, preserve_topology=False) for ring in rings]
    lines = [shapely.linearrings(line.coords) for line in lines if len(line.coords) > 3]
    area = shapely.Polygon()
    for line in sorted(lines, key=lambda line: -shapely.Polygon(line).area):
        inside = shapely.make_valid(shapely.Polygon(line), method="structure", keep_collapsed=False)
        area = area.union(inside) if line.is_ccw else area.difference(inside)
    return area
