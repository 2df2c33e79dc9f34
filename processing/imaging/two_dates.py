"""Laying an earlier image of a wall on a later one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.registration.alignment import LEAST_PATCHES, Alignment, align, align_whole, patch_side
from ...algorithms.registration.bands import largest_shift
from ...algorithms.registration.orientation import possible_turns
from ..framework.messages import UserError
from ..georeferencing.grid import AS_SHOWN
from ..images.colours import Colours
from ..raster.chunks import Read
from ..raster.raster import Raster
from ..raster.resampling import matrix_of, sharply_warped, warped
from ..raster.surveying import reduced, survey

OVERVIEW, PATCHES = 512, 30


def _unplaced(later: Raster, earlier: Raster) -> bool:
    return bool(later.grid.transform == earlier.grid.transform == AS_SHOWN)


def _stated_places(later: Raster, earlier: Raster) -> list[Array]:
    """The matrices from the later image's pixels to the earlier's that the files allow, the likeliest first."""
    ours, theirs = later.grid, earlier.grid
    turns = possible_turns(ours.shape, later.encoding.orientation, theirs.shape, earlier.encoding.orientation)
    if _unplaced(later, earlier) and turns:
        return turns
    in_pixels = "px" in (ours.scale.unit, theirs.scale.unit)
    if (ours.crs and theirs.crs and ours.crs != theirs.crs) or (in_pixels and ours.shape != theirs.shape):
        raise UserError(
            "{path} cannot be laid on the input: it has another coordinate system, or another size and no "
            "georeferencing. Rectify both to the same wall coordinates.",
            path=earlier.name,
        )
    if not ours.window_of(np.array([shapely.box(*theirs.bounds)])):
        raise UserError(
            "{path} does not overlap the input. Rectify both to the same wall coordinates.", path=earlier.name
        )
    return [matrix_of(~theirs.transform @ ours.transform)]


def _lightness(colours: Colours) -> Read:
    def read(window: Window) -> tuple[Array, Array]:
        lab, valid = colours.read(window)
        return lab[:1], valid

    return read


def _overview(colours: Colours) -> tuple[tuple[Array, Array], Array]:
    """The whole image's L* and validity, reduced, and the matrix from those pixels to the image's."""
    raster = colours.source.raster

    def as_bytes(window: Window) -> tuple[Array, Array]:
        lab, valid = colours.read(window)
        return (lab[:1] * 2.55 + 0.5).clip(0, 255).astype(np.uint8).repeat(3, 0), valid

    whole = replace(raster, area=raster.grid.whole, stencil=None)
    image, factor = reduced(whole, as_bytes, OVERVIEW, colours.side)
    pixels = np.asarray(image)
    return (pixels[..., 0] / np.float32(2.55), pixels[..., 3] == 255), np.diag([factor, factor, 1.0])


def _shared_area(later: Raster, earlier: Raster) -> Window:
    """Of the later image. The extent and the mask play no part, so that they change no pixel's result."""
    if _unplaced(later, earlier):
        return later.grid.whole
    return later.grid.window_of(np.array([shapely.box(*earlier.grid.bounds)]))


def _attempts(later: Colours, earlier: Colours, places: list[Array]) -> Iterator[tuple[Array, Alignment]]:
    """Each place with its refinement. If none holds, they are tried again from overviews, which means reading all."""
    ours, theirs = later.source.raster, earlier.source.raster
    area = _shared_area(ours, theirs)
    side = min(patch_side((area.height, area.width)), later.side)
    windows = survey(replace(ours, area=area, stencil=None, bands=ours.bands[:1]), PATCHES, side)[2]
    lightness, valid = map(np.stack, zip(*ours.workspace.each(_lightness(later), windows), strict=True))
    corners = np.array([(window.col_off, window.row_off) for window in windows])

    def sample(matrix: Array, side: int) -> tuple[Array, Array]:
        values, known = warped(_lightness(earlier), theirs.grid.whole, matrix, Window(0, 0, side, side))
        return values[0], known

    def refined(start: Array) -> Alignment:
        return align(lightness[:, 0], valid, corners, sample, start, ours.workspace.each)

    tried = []
    for place in places:
        tried.append(refined(place))
        yield place, tried[-1]
    if any(found.holds for found in tried) or all(found.detailed < LEAST_PATCHES for found in tried):
        return
    first, enlarge = _overview(later)
    second, other_enlarge = _overview(earlier)
    for place in places:
        rough = align_whole(first, second, np.linalg.inv(other_enlarge) @ place @ enlarge)
        if rough.holds:
            yield place, refined(other_enlarge @ rough.matrix @ np.linalg.inv(enlarge))


def _aligned(later: Colours, earlier: Colours, places: list[Array]) -> tuple[Array, Array]:
    """The place that fits best, and its refinement."""
    attempts = []
    for place, found in _attempts(later, earlier, places):
        attempts.append((place, found))
        if found.holds and found.likeness > 0.9:
            break
    holding = [attempt for attempt in attempts if attempt[1].holds]
    if holding:
        place, found = max(holding, key=lambda attempt: attempt[1].likeness)
        return place, found.matrix
    if attempts[0][1].testable:
        raise UserError(
            "{path} does not show the same detail as the input in the same place, and no shift or slight turn makes it "
            "do so. Rectify both to the same wall coordinates. If they are aligned and the surface has wholly changed, "
            "switch 'align' off.",
            path=earlier.source.raster.name,
        )
    later.source.raster.workspace.progress.note(
        "The images have too little detail to check their alignment, and were compared as they lie."
    )
    return places[0], places[0]


def laid_on(later: Colours, earlier: Colours, refine: bool) -> tuple[Read, float]:
    """Reads the earlier image's Lab on the later's grid; and how many pixels at most it moved from its stated place."""
    ours, theirs = later.source.raster, earlier.source.raster
    places = _stated_places(ours, theirs)
    place, matrix = _aligned(later, earlier, places) if refine else (places[0], places[0])
    shift = largest_shift(np.linalg.inv(place) @ matrix, *_shared_area(ours, theirs).toranges())
    moved = float(np.round(shift, 2))
    if _unplaced(ours, theirs) and not np.allclose(place, np.eye(3)):
        ours.workspace.progress.note("The reference was turned to lie as the input does.")
    if moved:
        ours.workspace.progress.note(
            "The reference was moved by up to {moved:.1f} pixels to align it with the input.", moved=moved
        )
    read, whole = earlier.read, theirs.grid.whole
    if np.allclose(matrix, np.eye(3), rtol=0, atol=1e-6):
        return read, moved
    return lambda window: sharply_warped(read, whole, matrix, window), moved
