"""Registering a cube's bands as they are read."""

from dataclasses import replace

import numpy as np
from rasterio.windows import Window
from scipy import ndimage

from ...algorithms.kernel import Array
from ...algorithms.registration.alignment import translation
from ...algorithms.registration.bands import Registration, edges_of, patch_centres, register
from ...algorithms.registration.deformation import Deformation, sampled
from ..georeferencing.grid import grown
from ..images.cube import Cube, saturation_of
from ..raster.chunks import Read
from ..raster.raster import Raster
from ..raster.resampling import warped
from ..raster_formats.gdal_reader import one_band
from .deforming import laid, largest_move, places_in, with_flow

EDGE_REACH = 12


def _edges(raster: Raster, band: int) -> Read:
    """Reads one band's edges, at about the contrast of a photograph's L*."""
    alone = replace(raster, pixels=one_band(raster, raster.bands[band]), bands=(0,), alpha=None)

    def read(window: Window) -> tuple[Array, Array]:
        values, valid = alone.read(grown(window, EDGE_REACH))
        core = np.s_[EDGE_REACH:-EDGE_REACH, EDGE_REACH:-EDGE_REACH]
        return 10 * edges_of(values[0], valid)[None, *core], ndimage.minimum_filter(valid, 11)[core]

    return read


def _deformations(raster: Raster, found: Registration) -> list[Deformation]:
    """Each band's matrix and, where that is not enough, the optical flow that it leaves."""
    deformations, whole = [Deformation(matrix) for matrix in found.matrices], raster.grid.whole
    for band, anchor in found.bent.items():
        if band in found.lost:
            deformations[band] = deformations[anchor]
            continue
        first = laid(_edges(raster, anchor), whole, deformations[anchor])
        deformations[band] = with_flow(first, _edges(raster, band), whole, deformations[band], whole, raster.workspace)
    return deformations


def _as_stored(values: Array, dtype: np.dtype[np.generic]) -> Array:
    if dtype.kind != "f":
        limits = np.iinfo(dtype.name)
        values = values.astype(float).round().clip(limits.min, limits.max)
    return values.astype(dtype)


def registered(cube: Cube, saturation: float | None) -> tuple[Read, float]:
    """Reads stored values with every band on the middle one; and the furthest, in pixels, that any had to move."""
    raster, workspace = cube.raster, cube.raster.workspace
    if min(raster.grid.shape) < 64:
        workspace.progress.note(
            "The picture is under 64 pixels across, which is too small to register. The bands were left as they are."
        )
        return raster.read, 0.0
    centres, side = patch_centres(raster.grid.shape, cube.count)
    patches, usable = raster.around(centres[:, 1], centres[:, 0], side)
    found = register(patches, usable, centres.astype(float), workspace.each)
    if found.lost:
        workspace.progress.note(
            "These bands show too little to be registered, and moved with their neighbours: {numbers}.",
            numbers=", ".join(str(band + 1) for band in sorted(found.lost)),
        )
    deformations = _deformations(raster, found)
    furthest = max(largest_move(np.eye(3), one, raster.grid.whole) for one in deformations)
    reach = int(furthest + max(np.abs(one.shifts).max() for one in deformations)) + 5
    saturated = saturation_of(raster, saturation)

    def read(window: Window) -> tuple[Array, Array]:
        outer = grown(window, reach)
        values, valid = raster.read(outer)
        valid &= ~saturated(values)  # Once blended with its neighbours, a saturated pixel could not be told.
        to_outer = translation(-outer.col_off, -outer.row_off)

        def moved(band: Array, deformation: Deformation) -> tuple[Array, Array]:
            if not deformation.is_plane:
                places = places_in(deformation, window) - np.array([outer.col_off, outer.row_off])[:, None, None]
                bent, known = sampled(band[None].astype(np.float32), valid, places)
                return _as_stored(bent, band.dtype), known

            def part(seen: Window) -> tuple[Array, Array]:
                return band[None, *seen.toslices()], valid[seen.toslices()]

            return warped(part, Window(0, 0, outer.width, outer.height), to_outer @ deformation.matrix, window)

        bands, known = zip(*map(moved, values, deformations), strict=True)
        return np.concatenate(bands), np.all(known, 0)

    return read, furthest
