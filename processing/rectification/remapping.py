"""Reading a raster on the wall's grid, through a mapping that is no homography."""

import numpy as np
from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.bending import Mapping
from ...algorithms.registration.warp import lattice_of, remap
from ..georeferencing.grid import grown, overlap, spanning
from ..raster.chunks import Read


def remapped(
    read: Read, area: Window, pixels: Affine, to_input: Mapping, wall: Affine, window: Window, nearest: bool = False
) -> tuple[Array, Array]:
    """A window of the `wall`'s grid, from what `read` gives within `area` of a raster whose `pixels` lie so."""
    shape = int(window.height), int(window.width)
    lattice = lattice_of(shape) + np.array([window.col_off, window.row_off]) + 0.5
    on_input = to_input(np.stack(wall @ tuple(lattice.reshape(-1, 2).T), 1))
    places = np.stack(~pixels @ tuple(on_input.T), 1)
    known = places[np.isfinite(places).all(1)].clip(-1e8, 1e8)
    seen = overlap(grown(spanning(*known.min(0)[::-1], *known.max(0)[::-1]), 3), area) if len(known) else None
    seen = seen or Window(-9, -9, 2, 2)  # Outside the raster, so nothing is valid.
    places -= (seen.col_off + 0.5, seen.row_off + 0.5)
    return remap(*read(seen), places.reshape(lattice.shape), shape, nearest)
